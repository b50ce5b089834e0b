//! A run from its message to its end.

use super::host::GatewayHost;
use super::{Run, conversations, launch, messages};
use crate::{Shared, tasks};
use postern_agents::{HistoryMessage, Turn};
use postern_api::{ChatMessage, Error, ErrorCode, Result, Role, RunState, RunSummary, Sent, Topic};
use postern_config::AgentEntry;
use postern_gateway::{Caller, CallerRestrictions};
use postern_store::path_to_string;
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_TIMEOUT_SECONDS: f64 = 3600.0;
/// For a backend that is told to stop.
const STOP_GRACE_PERIOD: Duration = Duration::from_secs(1);
/// For an agent to finish its sentence after it has asked a question.
const GRACE_AFTER_QUESTION: Duration = Duration::from_secs(60);
const SAVE_INTERVAL: Duration = Duration::from_millis(200);
const MAX_HISTORY_MESSAGE_COUNT: u32 = 1000;
const MAX_SCHEDULED_HISTORY_MESSAGE_COUNT: u32 = 10;

pub struct Start {
    /// Without it, a new one.
    pub conversation: Option<u64>,
    pub agent: Arc<AgentEntry>,
    pub opening: Opening,
}

pub enum Opening {
    Message {
        text: String,
        typed: Option<String>,
    },
    /// The conversation's task is handed to the agent.
    Task {
        by_schedule: bool,
    },
}

/// Stores the message and begins its run, with the workspace, profile and environment of `sender`.
pub async fn begin(service: Shared, sender: &Caller, start: Start) -> Result<Sent> {
    sender.get_routing_table().await.profile.as_ref()?;
    let context =
        postern_api::wire::Context { name: start.agent.name.clone(), is_window: false, ..sender.context() };
    // A task of its own: a sender that leaves halfway must not leave a run stored that nothing works on.
    tokio::spawn(store_and_launch(service, context, sender.workspace().map(path_to_string), start))
        .await
        .map_err(Error::failed)?
}

async fn store_and_launch(
    service: Shared,
    context: postern_api::wire::Context,
    workspace: Option<String>,
    start: Start,
) -> Result<Sent> {
    let (Start { conversation, agent, opening }, runs) = (start, &service.chat.runs);
    let _beginning = runs.beginning.lock().await;
    if let Some(earlier) = runs.find(|run| Some(run.conversation) == conversation) {
        if earlier.state() == RunState::Running {
            return Err(Error::new(
                ErrorCode::Exists,
                "the agent is still at work in this conversation; wait for it, or stop it",
            ));
        }
        earlier.end(RunState::Done, None);
        earlier.over().await;
    }
    service.secrets.initialize_redactor(&context.env).await;
    let id = service.audit.allocate_connection_id();
    let summary = RunSummary {
        id,
        agent: agent.name.clone(),
        profile: context.scope.profile.clone().unwrap_or_default(),
        state: RunState::Running,
        calls: 0,
        missed: 0,
        own_tools: postern_agents::presets::has_own_tools(&agent.spec),
        question: None,
        report: None,
        error: None,
    };
    let by_schedule = matches!(opening, Opening::Task { by_schedule: true });
    let (role, kept, typed, text) = match opening {
        Opening::Message { text, typed } => (
            Role::User,
            service.redactor.redact(&text),
            typed.map(|typed| service.redactor.redact(&typed)),
            text,
        ),
        Opening::Task { .. } => {
            let note = if by_schedule { "Started by its schedule." } else { "Started by the user." };
            (Role::Note, note.into(), None, "Work on the task now.".into())
        }
    };
    let store = move |database: &rusqlite::Connection| {
        let create =
            || conversations::create(database, typed.as_ref().unwrap_or(&kept), workspace.as_deref());
        let conversation = conversation.map_or_else(create, Ok)?;
        let history = messages::page(
            database,
            conversation,
            None,
            if by_schedule { MAX_SCHEDULED_HISTORY_MESSAGE_COUNT } else { MAX_HISTORY_MESSAGE_COUNT },
        )?;
        messages::add(database, conversation, role, kept, typed)?;
        // In one step with the run, so that a crash neither loses nor repeats it.
        tasks::store::begin_run(database, conversation, by_schedule)?;
        Ok((
            conversation,
            history,
            messages::add_run(database, conversation, summary)?,
            tasks::store::find(database, conversation)?,
        ))
    };
    let (conversation, history, reply, task) = service.chat.change(service, store).await?;
    let said = |message: &ChatMessage| HistoryMessage {
        by_agent: message.run.is_some(),
        text: messages::in_words(message),
    };
    let turn = Turn {
        instructions: agent
            .spec
            .instructions
            .iter()
            .cloned()
            .chain(task.as_ref().map(tasks::briefing))
            .collect(),
        history: history.iter().map(said).filter(|said| !said.text.is_empty()).collect(),
        message: text,
    };
    let run = Arc::new(Run::new(service, id, conversation, agent, context, task.as_ref(), reply.clone()));
    runs.add(run.clone());
    tokio::spawn(work(run, turn));
    Ok(Sent { conversation, reply })
}

async fn work(run: Arc<Run>, turn: Turn) {
    let (service, seconds) = (run.service, run.agent.spec.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS));
    let _task_token = service.busy.token();
    let backend = async {
        let caller =
            Caller::new(service.gateway, run.context.clone(), CallerRestrictions::of_run(run.clone()))?;
        launch::run(&GatewayHost { run: run.clone(), caller }, turn).await
    };
    let cut_off = async {
        if tokio::time::timeout(Duration::from_secs_f64(seconds), run.ended()).await.is_err() {
            let reason = format!("it was not done within its `timeout` of {seconds} s");
            run.end(RunState::Failed, Some(Error::failed(reason)));
        }
        drop(tokio::time::timeout(GRACE_AFTER_QUESTION, run.stopping()).await);
        run.end(RunState::Done, None);
        tokio::time::sleep(STOP_GRACE_PERIOD).await;
    };
    let (finish, finished) = tokio::sync::oneshot::channel();
    let keeper = tokio::spawn(keep_saved(run.clone(), finished));
    let outcome = tokio::select! {
        outcome = Box::pin(backend) => outcome,
        () = cut_off => Ok(()),
    };
    run.pause();
    match outcome {
        Ok(()) => run.end(RunState::Done, None),
        Err(error) => {
            let message = service.redactor.redact(&format!("agent `{}`: {}", run.agent.name, error.message));
            let last_lines =
                error.last_lines.iter().map(|line| service.redactor.redact_diagnostic(line)).collect();
            run.end(RunState::Failed, Some(Error { message, last_lines, ..error }));
        }
    }
    drop(finish);
    drop(keeper.await);
    service.chat.runs.remove(&run);
    service.events.publish(Topic::Chat);
    if run.is_for_task && run.state() == RunState::Waiting {
        // The desktop program notifies the user.
        tokio::spawn(async move { service.gateway.ensure_approval_ui(&run.context.env).await });
    }
}

/// Stores the message as it grows, so that a crash costs only its last words, and once more at the end.
async fn keep_saved(run: Arc<Run>, mut finished: tokio::sync::oneshot::Receiver<()>) {
    let (service, mut live, mut saved, mut is_last) = (run.service, run.follow(), run.message().run, false);
    while !is_last {
        let mut message = tokio::select! {
            biased;
            _ = &mut finished => { is_last = true; run.message() }
            _ = live.changed() => run.message(),
        };
        message.text = service.redactor.redact(&message.text);
        let is_news = std::mem::replace(&mut saved, message.run.clone()) != message.run;
        match service.chat.with(move |database| messages::save(database, &message)).await {
            Ok(()) if is_news && !is_last => service.events.publish(Topic::Chat),
            Ok(()) => {}
            Err(error) => {
                run.end(RunState::Failed, None);
                run.update(|run| (run.state, run.error) = (RunState::Failed, Some(error)));
            }
        }
        if !is_last && tokio::time::timeout(SAVE_INTERVAL, &mut finished).await.is_ok() {
            finished = tokio::sync::oneshot::channel().1;
        }
    }
}
