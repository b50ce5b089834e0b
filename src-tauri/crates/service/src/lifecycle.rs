//! Starting and ending the service.

use crate::approval_ui::ApprovalUiLauncher;
use crate::builtins::BuiltInTools;
use crate::instance_lock::InstanceLock;
use crate::socket::Socket;
use crate::{Service, Shared};
use postern_api::{Home, Result, Topic};
use postern_audit::{Audit, RetentionSettings};
use postern_credentials::oauth::OAuthManager;
use postern_credentials::{DesktopSession, HttpTokens, KeyLocator, Redactor, SecretManager};
use postern_gateway::{Gateway, GatewayDependencies};
use postern_mcp_server::McpServer;
use postern_process::Spawner;
use postern_process::sandbox::Sandboxes;
use postern_store::FileWatcher;
use postern_supervisor::{LoginShell, PinStore, PoolDependencies, ServerPool};
use postern_workspace::{ConfigEditor, ConfigFiles, TrustStore};
use std::sync::Arc;
use std::time::Duration;
use tokio_util::task::TaskTracker;

/// Lets a recursive delete finish before its files are recreated.
const RESTORE_DEBOUNCE: Duration = Duration::from_millis(100);

/// Runs the service until it is stopped. `listening` is called once it can be reached.
pub fn serve(home: Home, listening: &dyn Fn()) -> Result<()> {
    let mut lock = InstanceLock::acquire(&home)?;
    let redactor = Arc::<Redactor>::default();
    let log_guard = crate::logging::start_logging(&home, redactor.clone())?;
    raise_file_limit();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let service: Shared = Box::leak(Box::new(Service::open(home, redactor)?));
        service.gateway.set_tool_provider(Box::new(BuiltInTools(service)));
        service.mcp_server.set_token_resolver(Box::new(&service.chat.runs));
        service.file_watcher.start(|path| {
            if crate::knowledge::is_note_path(path) {
                service.events.publish(Topic::Knowledge);
                service.events.publish(Topic::Workspaces);
            }
        })?;
        service.config_files.start().await;
        service.note_reviews.migrate_existing_notes(service).await?;
        let socket = Socket::bind(&service.home)?;
        let stop_signal = stop_signal()?;
        tokio::spawn(service.login_shell.load_environment());
        service.apply_retention().await;
        service.audit.start_background_thread()?;
        service.mcp_server.reconcile_endpoint();
        tokio::spawn(follow_changes(service));
        let clock = tokio::spawn(crate::tasks::clock::keep(service));
        tracing::info!(version = env!("CARGO_PKG_VERSION"), pid = std::process::id(), "service started");
        listening();
        tokio::select! {
            () = serve_socket(service, socket, &mut lock) => {}
            () = service.stop.notified() => {}
            () = stop_signal => {}
        }
        clock.abort();
        service.chat.close().await;
        service.servers.stop_all().await;
        postern_store::wait_until_idle(&service.unsaved).await;
        // Lets the calls that this failed record so, and tell their callers.
        drop(
            tokio::time::timeout(Duration::from_millis(200), postern_store::wait_until_idle(&service.busy))
                .await,
        );
        tokio::task::yield_now().await;
        service.audit.flush_journal().await
    })?;
    runtime.shutdown_timeout(Duration::from_millis(500));
    tracing::info!("service stopped");
    drop(log_guard);
    drop(lock);
    Ok(())
}

impl Service {
    pub(crate) async fn apply_retention(&self) {
        let config = self.config_files.get_user_file();
        let settings =
            RetentionSettings { keep_days: config.settings.keep_days, max_mb: config.settings.audit_max_mb };
        self.audit.set_retention(config.fault.is_none().then_some(settings)).await;
    }

    fn open(home: Home, redactor: Arc<Redactor>) -> Result<Self> {
        let data = home.folder("data")?;
        let (executable, sockets) = (std::env::current_exe()?, home.socket_path()?.with_file_name(""));
        // What a killed service left.
        drop(std::fs::remove_dir_all(home.path().join(postern_gateway::TEMP_DIRECTORY)));
        let events = Arc::<postern_store::EventBus>::default();
        let file_watcher = Arc::<FileWatcher>::default();
        let config_files = Arc::new(ConfigFiles::new(home.config(), file_watcher.clone(), events.clone()));
        let trust = Arc::new(TrustStore::open(&data, config_files.clone(), events.clone())?);
        let desktop_session = Arc::new(DesktopSession::open(&home.folder("run")?));
        let key_locator = KeyLocator {
            config_files: config_files.clone(),
            desktop_session: desktop_session.clone(),
            executable: executable.clone(),
            key_file: data.join("secrets.key"),
        };
        let secrets = SecretManager::open(&data, key_locator, redactor.clone(), events.clone())?;
        let unsaved = TaskTracker::new();
        let oauth = OAuthManager::new(secrets.clone(), redactor.clone(), events.clone(), unsaved.clone());
        let audit_redactor = redactor.clone();
        let get_mask = Box::new(move || audit_redactor.get_diagnostic_mask());
        let audit = Audit::open(home.folder("audit")?, &data, events.clone(), get_mask)?;
        let spawner = Spawner::default();
        let login_shell = Arc::new(LoginShell::new(spawner.clone()));
        let sandboxes = Arc::new(Sandboxes::new(executable.clone(), sockets, &home.folder("run")?));
        let pins = Arc::new(PinStore::new(home.folder("data/pins")?, redactor.clone(), events.clone()));
        let servers = ServerPool::new(PoolDependencies {
            home: home.clone(),
            events: events.clone(),
            config_files: config_files.clone(),
            trust: trust.clone(),
            secrets: secrets.clone(),
            oauth: oauth.clone(),
            redactor: redactor.clone(),
            desktop_session: desktop_session.clone(),
            login_shell: login_shell.clone(),
            spawner: spawner.clone(),
            sandboxes: sandboxes.clone(),
            pins: pins.clone(),
            audit: audit.clone(),
            pending_writes: unsaved.clone(),
        })?;
        let paused = Arc::new(postern_store::JsonStore::open(data.join("paused.json"))?);
        let busy = TaskTracker::new();
        let approval_ui = ApprovalUiLauncher::new(
            executable.clone(),
            home.clone(),
            desktop_session.clone(),
            login_shell.clone(),
        );
        let gateway = Gateway::new(GatewayDependencies {
            home: home.clone(),
            executable: executable.clone(),
            events: events.clone(),
            config_files: config_files.clone(),
            trust: trust.clone(),
            secrets: secrets.clone(),
            redactor: redactor.clone(),
            servers: servers.clone(),
            pins: pins.clone(),
            audit: audit.clone(),
            login_shell: login_shell.clone(),
            spawner: spawner.clone(),
            sandboxes: sandboxes.clone(),
            approval_presenter: Box::new(approval_ui),
            paused: paused.clone(),
            busy: busy.clone(),
        });
        let tokens = Arc::new(HttpTokens::open(&data)?);
        let mcp_server =
            McpServer::new(gateway, tokens.clone(), config_files.clone(), redactor.clone(), events.clone());
        Ok(Self {
            sandboxes,
            build: postern_api::wire::Build::of(&executable),
            executable,
            config_editor: ConfigEditor::new(config_files.clone(), trust.clone()),
            config_files,
            file_watcher,
            note_reviews: crate::note_reviews::NoteReviews::open(&data)?,
            trust,
            secrets,
            redactor,
            oauth,
            desktop_session,
            servers,
            spawner,
            audit,
            events,
            chat: crate::chat::Chat::new(&home)?,
            proposal_lock: Default::default(),
            tokens,
            pins,
            paused,
            gateway,
            mcp_server,
            undo: Default::default(),
            tickets: Default::default(),
            busy,
            unsaved,
            catalog: Default::default(),
            client_files: crate::client_files::ClientFiles::open(&data)?,
            login_shell,
            stop: Default::default(),
            home,
        })
    }
}

async fn follow_changes(service: Shared) {
    let mut changes = service.events.subscribe();
    loop {
        let topics = changes.next().await;
        if topics.contains(&Topic::Config) || topics.contains(&Topic::Secrets) {
            service.servers.reconcile();
            service.mcp_server.reconcile_endpoint();
        }
        if topics.contains(&Topic::Config) {
            service.apply_retention().await;
            tokio::spawn(service.audit.prune());
        }
    }
}

/// Accepts connections, and recreates the socket and the lock files if they are deleted. Returns if the home is.
async fn serve_socket(service: Shared, mut socket: Socket, lock: &mut InstanceLock) {
    let mut changes = service.file_watcher.subscribe();
    loop {
        let socket_path = service.home.socket_path().unwrap_or_default();
        for path in [&socket_path, &service.home.service_lock_path()] {
            if let Some(directory) = path.parent().filter(|_| cfg!(unix)) {
                service.file_watcher.watch_directory(directory);
            }
        }
        let wait_for_change = async {
            _ = changes.changed().await;
            tokio::time::sleep(RESTORE_DEBOUNCE).await;
        };
        tokio::select! {
            () = socket.accept(service) => {}
            () = wait_for_change => {}
        }
        if lock.is_home_deleted_or_replaced(&service.home) {
            return;
        }
        if let Err(error) = lock.restore_files(&service.home).and_then(|()| socket.restore(&service.home)) {
            tracing::error!(%error, "cannot restore the service's socket and lock");
        }
    }
}

/// Each client takes two descriptors and each server three, and macOS starts a process with 256.
fn raise_file_limit() {
    #[cfg(unix)]
    {
        use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
        if let Ok((soft, hard)) = getrlimit(RLIMIT_NOFILE)
            && let Err(error) = setrlimit(RLIMIT_NOFILE, soft.max(hard.min(10_240)), hard)
        {
            tracing::warn!(%error, limit = soft, "cannot raise the limit on open files");
        }
    }
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
