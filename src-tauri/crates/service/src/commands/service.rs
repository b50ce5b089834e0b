use super::Command;
use postern_api::*;
use postern_store::path_to_string;

impl ServiceCommands for Command {
    async fn status(&self, _: Status) -> Result<ServiceStatus> {
        let service = self.service;
        Ok(ServiceStatus {
            running: true,
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            home: path_to_string(service.home.path()),
            executable: path_to_string(&service.executable),
            url: service.mcp_server.get_port().map(|port| format!("http://127.0.0.1:{port}/mcp")),
            http_problem: service.mcp_server.get_listen_error(),
            audit_problem: service.audit.get_last_error(),
            clients: service.gateway.callers.clients.lock().values().cloned().collect(),
            paused: *service.paused.get(),
        })
    }

    async fn set_paused(&self, SetPaused { paused }: SetPaused) -> Result<()> {
        self.service.paused.update(|stored| Ok(std::mem::replace(stored, paused))).await?;
        self.service.events.invalidate(Topic::Status);
        Ok(())
    }

    async fn stop(&self, _: Stop) -> Result<()> {
        self.service.stop.notify_one();
        Ok(())
    }

    async fn retire(&self, _: Retire) -> Result<bool> {
        let service = self.service;
        let now = service.busy.is_empty();
        tokio::spawn(async move {
            postern_store::wait_until_idle(&service.busy).await;
            service.stop.notify_one();
        });
        Ok(now)
    }

    async fn watch(&self, _: Watch) -> Result<()> {
        let mut changes = self.service.events.subscribe();
        self.emit(Event::Changed { topics: Topic::ALL.into() }).await;
        loop {
            self.emit(Event::Changed { topics: changes.next().await }).await;
        }
    }

    async fn cancel(&self, input: Cancel) -> Result<()> {
        self.service.tickets.lock().get(&input.ticket).into_iter().for_each(|cancel| cancel.notify_one());
        Ok(())
    }
}
