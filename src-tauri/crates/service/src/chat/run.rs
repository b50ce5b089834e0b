//! The runs that are under way. Their tokens are known only by their hashes, and only until they end.

use crate::Shared;
use parking_lot::Mutex;
use postern_api::wire::Context;
use postern_api::{ChatMessage, Error, RunState, RunSummary};
use postern_config::AgentEntry;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use tokio::sync::watch;

const MAX_REPLY_LENGTH: usize = 8 << 20;

#[derive(Default)]
pub struct Runs {
    under_way: Mutex<HashMap<u64, Arc<Run>>>,
    /// Held while one begins, so that a conversation never gets two.
    pub(super) beginning: tokio::sync::Mutex<()>,
}

pub struct Run {
    pub(crate) service: Shared,
    pub id: u64,
    pub conversation: u64,
    pub agent: Arc<AgentEntry>,
    /// What each of its connections is a caller with.
    pub context: Context,
    pub is_for_task: bool,
    /// Its task has a schedule.
    pub repeats: bool,
    pub token_hash: OnceLock<String>,
    live: watch::Sender<Live>,
    unsaid: Mutex<PendingText>,
}

pub struct Live {
    pub message: ChatMessage,
    is_stopped: bool,
    /// Its backend has ended, and its message is stored.
    pub is_over: bool,
}

#[derive(Default)]
struct PendingText {
    /// It may be the start of a secret.
    held: String,
    new_paragraph: bool,
}

impl Runs {
    pub fn get(&self, id: u64) -> Option<Arc<Run>> {
        self.under_way.lock().get(&id).cloned()
    }

    pub fn find(&self, which: impl Fn(&Run) -> bool) -> Option<Arc<Run>> {
        self.under_way.lock().values().find(|run| which(run)).cloned()
    }

    pub(super) fn add(&self, run: Arc<Run>) {
        self.under_way.lock().insert(run.id, run);
    }

    /// Its token goes with it.
    pub(super) fn remove(&self, run: &Run) {
        self.under_way.lock().remove(&run.id);
        run.service.mcp_server.reconcile_endpoint();
        run.token_hash.get().into_iter().for_each(|hash| run.service.redactor.remove_rotating_values(hash));
        run.live.send_modify(|live| live.is_over = true);
    }

    pub(super) async fn interrupt_all(&self) {
        let all: Vec<_> = self.under_way.lock().values().cloned().collect();
        all.iter().for_each(|run| run.end(RunState::Interrupted, None));
        futures_util::future::join_all(all.iter().map(|run| run.over())).await;
    }
}

impl Run {
    pub(super) fn new(
        service: Shared,
        id: u64,
        conversation: u64,
        agent: Arc<AgentEntry>,
        context: Context,
        task: Option<&postern_api::Task>,
        message: ChatMessage,
    ) -> Self {
        let live = watch::Sender::new(Live { message, is_stopped: false, is_over: false });
        Self {
            service,
            id,
            conversation,
            agent,
            context,
            is_for_task: task.is_some(),
            repeats: task.is_some_and(|task| task.timing.is_some()),
            token_hash: OnceLock::new(),
            live,
            unsaid: Mutex::default(),
        }
    }

    pub fn follow(&self) -> watch::Receiver<Live> {
        self.live.subscribe()
    }

    pub fn message(&self) -> ChatMessage {
        self.live.borrow().message.clone()
    }

    pub fn state(&self) -> RunState {
        self.live.borrow().message.run.as_ref().map_or(RunState::Done, |run| run.state)
    }

    /// Why its calls are refused.
    pub fn update(&self, change: impl FnOnce(&mut RunSummary)) {
        self.live.send_modify(|live| live.message.run.as_mut().map(change).unwrap_or_default());
    }

    /// Stops its backend. The first end counts, and a question that it has asked stands.
    pub fn end(&self, state: RunState, error: Option<Error>) {
        if self.state() == RunState::Running {
            self.update(|run| (run.state, run.error) = (state, error));
        }
        self.live.send_modify(|live| live.is_stopped = true);
    }

    /// Ends when its backend should.
    pub(super) async fn stopping(&self) {
        drop(self.follow().wait_for(|live| live.is_stopped).await);
    }

    pub(super) async fn ended(&self) {
        let has_ended =
            |live: &Live| live.message.run.as_ref().is_none_or(|run| run.state != RunState::Running);
        drop(self.follow().wait_for(has_ended).await);
    }

    pub async fn over(&self) {
        drop(self.follow().wait_for(|live| live.is_over).await);
    }

    pub(super) fn say(&self, text: &str) {
        let mut unsaid = self.unsaid.lock();
        let mask = self.service.redactor.get_mask();
        let mut text = mask.apply(&(std::mem::take(&mut unsaid.held) + text)).into_owned();
        unsaid.held = text.split_off(mask.unfinished_from(&text));
        self.publish(&mut unsaid, &text);
    }

    pub(super) fn pause(&self) {
        let mut unsaid = self.unsaid.lock();
        let held = std::mem::take(&mut unsaid.held);
        self.publish(&mut unsaid, &held);
        unsaid.new_paragraph = true;
    }

    fn publish(&self, unsaid: &mut PendingText, text: &str) {
        if self.live.borrow().message.text.len() + text.len() > MAX_REPLY_LENGTH {
            return self.end(RunState::Failed, Some(Error::failed("its reply is over the limit of 8 MiB")));
        }
        if !text.is_empty() {
            self.live.send_modify(|Live { message, .. }| {
                if std::mem::take(&mut unsaid.new_paragraph) && !message.text.is_empty() {
                    message.text += "\n\n";
                }
                message.text += text;
            });
        }
    }
}

impl Run {
    /// Returns the run on whose behalf `caller` acts.
    pub fn of_caller(caller: &postern_gateway::Caller) -> Option<&Self> {
        let run: &dyn std::any::Any = caller.restrictions.run.as_deref()?;
        run.downcast_ref()
    }
}

impl postern_gateway::RunContext for Run {
    fn get_id(&self) -> u64 {
        self.id
    }

    fn get_agent(&self) -> &Arc<AgentEntry> {
        &self.agent
    }

    fn get_refusal_reason(&self) -> Option<&'static str> {
        match self.state() {
            RunState::Running => None,
            RunState::Waiting => Some("this run waits for the user's answer; end your turn now"),
            _ => Some("this run has ended"),
        }
    }
}

impl postern_mcp_server::TokenResolver for &Runs {
    fn find_run(&self, token_hash: &str) -> Option<(Context, Arc<dyn postern_gateway::RunContext>)> {
        let run = self.find(|run| run.token_hash.get().is_some_and(|hash| hash == token_hash))?;
        Some((run.context.clone(), run))
    }

    fn has_tokens(&self) -> bool {
        self.find(|run| run.token_hash.get().is_some()).is_some()
    }
}
