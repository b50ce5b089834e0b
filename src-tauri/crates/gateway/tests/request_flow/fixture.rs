//! A gateway in a temporary home, with one caller and the fake server declared as `fake`.

use crate::fake_server::FakeServer;
use futures_util::future::BoxFuture;
use postern_api::wire::Context;
use postern_api::{CallFilter, Event, Home, Outcome, Verdict};
use postern_audit::Audit;
use postern_credentials::oauth::OAuthManager;
use postern_credentials::{DesktopSession, KeyLocator, Redactor, SecretManager};
use postern_gateway::{
    ApprovalPresenter, Approvals, CallKind, CallRequest, CallTarget, Caller, CallerRestrictions, Gateway,
    GatewayDependencies, ReplyChannel, execute_call,
};
use postern_mcp::Object;
use postern_process::sandbox::Sandboxes;
use postern_process::{Env, LoginEnvironment, Spawner};
use postern_store::{EventBus, JsonStore, path_to_string};
use postern_supervisor::{LoginShell, PinStore, PoolDependencies, ServerPool};
use postern_workspace::{ConfigFiles, TrustStore};
use std::sync::Arc;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

pub struct Fixture {
    pub gateway: &'static Gateway,
    pub server: Arc<FakeServer>,
    caller: Arc<Caller>,
    audit: Arc<Audit>,
    config_files: Arc<ConfigFiles>,
    home: Home,
    _directory: tempfile::TempDir,
}

pub struct RunningCall {
    events: mpsc::Receiver<Event>,
    task: JoinHandle<Outcome>,
}

struct AttachedUi;

impl ApprovalPresenter for AttachedUi {
    fn ensure_approval_ui<'a>(&'a self, _: &'a Approvals, _: &'a Env) -> BoxFuture<'a, bool> {
        Box::pin(async { true })
    }
}

impl Fixture {
    /// `profile` is the TOML of the table `[profile.default]`.
    pub async fn new(profile: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let home = Home::open(&directory.path().join(".postern")).unwrap();
        let server = FakeServer::start().await;
        write_config(&home, &server, profile);

        let dependencies = create_dependencies(&home);
        let audit = dependencies.audit.clone();
        let config_files = dependencies.config_files.clone();
        let gateway = Gateway::new(dependencies);
        let env = Env::from([("HOME".to_owned(), path_to_string(directory.path()))]);
        let context = Context { name: "test".to_owned(), env, ..Context::default() };
        let caller = Caller::new(gateway, context, CallerRestrictions::default()).unwrap();
        Self { gateway, server, caller, audit, config_files, home, _directory: directory }
    }

    pub fn replace_profile(&self, profile: &str) {
        write_config(&self.home, &self.server, profile);
        self.config_files.refresh(None);
    }

    pub fn start_call(&self, tool_name: &str) -> RunningCall {
        let caller = self.caller.clone();
        let target = CallTarget::Id(format!("mcp.fake.{tool_name}"));
        let request = CallRequest::new_non_interactive(&caller, CallKind::Tool, target, Object::default());
        let (event_sender, events) = mpsc::channel(1);
        let task = tokio::spawn(async move {
            execute_call(&caller, request, &mut ReplyChannel::for_command(event_sender)).await.1
        });
        RunningCall { events, task }
    }

    /// Returns the tool ID, verdict and outcome of each recorded call, oldest first.
    pub async fn list_records(&self) -> Vec<(String, Verdict, Outcome)> {
        let summaries = self.audit.list_summaries(CallFilter::default(), None, 100).await.unwrap();
        summaries.into_iter().rev().map(|call| (call.tool, call.decision, call.outcome)).collect()
    }
}

impl RunningCall {
    pub async fn wait_for_approval_id(&mut self) -> String {
        match self.events.recv().await {
            Some(Event::Waiting { approval }) => approval,
            _ => panic!("the call ended without waiting for approval"),
        }
    }

    pub async fn wait_for_outcome(self) -> Outcome {
        self.task.await.unwrap()
    }
}

fn write_config(home: &Home, server: &FakeServer, profile: &str) {
    let address = server.address;
    let text = format!(
        "[mcp_servers.fake]\nurl = 'http://{address}/mcp'\n[network]\nservers = ['{address}']\n[profile.default]\n{profile}\n"
    );
    let temporary_path = home.path().join("config.tmp");
    std::fs::write(&temporary_path, text).unwrap();
    std::fs::rename(temporary_path, home.config()).unwrap();
}

fn create_dependencies(home: &Home) -> GatewayDependencies {
    let data_directory = home.folder("data").unwrap();
    let run_directory = home.folder("run").unwrap();
    // Nothing in these tests starts a child process.
    let executable = home.path().join("nonexistent");
    let events = Arc::<EventBus>::default();
    let redactor = Arc::<Redactor>::default();
    let config_files = Arc::new(ConfigFiles::new(home.config(), Arc::default(), events.clone()));
    let trust = Arc::new(TrustStore::open(&data_directory, config_files.clone(), events.clone()).unwrap());
    let desktop_session = Arc::new(DesktopSession::open(&run_directory));
    let key_locator = KeyLocator {
        config_files: config_files.clone(),
        desktop_session: desktop_session.clone(),
        executable: executable.clone(),
        key_file: data_directory.join("secrets.key"),
    };
    let secrets =
        SecretManager::open(&data_directory, key_locator, redactor.clone(), events.clone()).unwrap();
    let audit =
        Audit::open(home.folder("audit").unwrap(), &data_directory, events.clone(), Box::new(Arc::default))
            .unwrap();
    let login_shell =
        Arc::new(LoginShell::with_environment(LoginEnvironment { env: Env::new(), problem: None }));
    let sandboxes = Arc::new(Sandboxes::new(executable.clone(), run_directory.clone(), &run_directory));
    let pins = Arc::new(PinStore::new(home.folder("data/pins").unwrap(), redactor.clone(), events.clone()));
    let servers = ServerPool::new(PoolDependencies {
        home: home.clone(),
        events: events.clone(),
        config_files: config_files.clone(),
        trust: trust.clone(),
        secrets: secrets.clone(),
        oauth: OAuthManager::new(secrets.clone(), redactor.clone(), events.clone(), TaskTracker::new()),
        redactor: redactor.clone(),
        desktop_session,
        login_shell: login_shell.clone(),
        spawner: Spawner::default(),
        sandboxes: sandboxes.clone(),
        pins: pins.clone(),
        audit: audit.clone(),
        pending_writes: TaskTracker::new(),
    })
    .unwrap();
    GatewayDependencies {
        home: home.clone(),
        executable,
        events,
        config_files,
        trust,
        secrets,
        redactor,
        servers,
        pins,
        audit,
        login_shell,
        spawner: Spawner::default(),
        sandboxes,
        approval_presenter: Box::new(AttachedUi),
        paused: Arc::new(JsonStore::new(data_directory.join("paused.json"), false)),
        busy: TaskTracker::new(),
    }
}
