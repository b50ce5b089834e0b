//! Starts the desktop app when a call needs approval and no window or terminal is attached.

use futures_util::future::BoxFuture;
use postern_credentials::DesktopSession;
use postern_gateway::{ApprovalPresenter, Approvals};
use postern_process::Env;
use postern_supervisor::LoginShell;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

const WINDOW_START_TIMEOUT: Duration = Duration::from_secs(8);

pub struct ApprovalUiLauncher {
    /// The `postern` binary, which is in the same directory as the desktop app.
    executable: PathBuf,
    home: postern_api::Home,
    desktop_session: Arc<DesktopSession>,
    login_shell: Arc<LoginShell>,
    start_lock: tokio::sync::Mutex<()>,
}

impl ApprovalPresenter for ApprovalUiLauncher {
    fn ensure_approval_ui<'a>(
        &'a self,
        approvals: &'a Approvals,
        caller_env: &'a Env,
    ) -> BoxFuture<'a, bool> {
        Box::pin(self.wait_for_subscriber(approvals, caller_env))
    }
}

impl ApprovalUiLauncher {
    pub fn new(
        executable: PathBuf,
        home: postern_api::Home,
        desktop_session: Arc<DesktopSession>,
        login_shell: Arc<LoginShell>,
    ) -> Self {
        Self { executable, home, desktop_session, login_shell, start_lock: tokio::sync::Mutex::default() }
    }

    async fn wait_for_subscriber(&self, approvals: &Approvals, caller_env: &Env) -> bool {
        let _start_guard = self.start_lock.lock().await;
        let approver_attached = approvals.subscriber_added.notified();
        if !approvals.subscribers.is_empty() {
            return true;
        }
        let Some(mut window) = self.start_window(caller_env) else { return false };
        let start_failed = async {
            // The process exits successfully at once if another instance is running, which may still attach.
            if window.wait().await.is_ok_and(|status| status.success()) {
                tokio::time::sleep(WINDOW_START_TIMEOUT).await;
            }
        };
        tokio::select! {
            () = approver_attached => true,
            () = start_failed => false,
            () = tokio::time::sleep(WINDOW_START_TIMEOUT) => false,
        }
    }

    fn start_window(&self, caller_env: &Env) -> Option<tokio::process::Child> {
        let session = self.desktop_session.get_variables(caller_env);
        let has_display = !cfg!(target_os = "linux")
            || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| session.contains_key(*name));
        if !has_display {
            return None;
        }
        let program =
            self.executable.with_file_name(format!("postern-desktop{}", std::env::consts::EXE_SUFFIX));
        let mut command = tokio::process::Command::new(program);
        if let Some(login) = self.login_shell.get_loaded_environment().filter(|_| cfg!(unix)) {
            command.env_clear().envs(&login.env);
        }
        command.arg(postern_api::BACKGROUND_FLAG).envs(session).env("POSTERN_HOME", self.home.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
    }
}
