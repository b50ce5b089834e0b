use super::Command;
use super::slash::Slash;
use crate::chat::conversations::missing;
use crate::chat::{self, Opening, Run, Start, conversations, messages};
use postern_api::*;
use postern_config::sensitive;
use postern_store::path_to_string;
use std::collections::HashSet;
use std::sync::Arc;

const MAX_MESSAGE_LENGTH: usize = 8 << 20;

impl ChatCommands for Command {
    async fn list_conversations(
        &self,
        ListConversations { text, limit }: ListConversations,
    ) -> Result<Vec<Conversation>> {
        let workspace = self.caller.workspace().map(path_to_string);
        self.service
            .chat
            .with(move |database| conversations::list(database, workspace.as_deref(), &text, limit))
            .await
    }

    async fn read_conversation(
        &self,
        ReadConversation { id, before, limit }: ReadConversation,
    ) -> Result<ConversationPage> {
        let conversation = self.conversation(id).await?;
        let mut messages = self
            .service
            .chat
            .with(move |database| messages::page(database, id, before, limit.saturating_add(1)))
            .await?;
        let earlier = messages.drain(..messages.len().saturating_sub(limit as usize)).count() > 0;
        self.count_calls(messages.iter_mut().filter_map(|message| message.run.as_mut()).collect()).await?;
        Ok(ConversationPage { conversation, messages, earlier })
    }

    async fn rename_conversation(&self, RenameConversation { id, title }: RenameConversation) -> Result<()> {
        let title = Some(conversations::title_of(&self.service.redactor.redact(&title)))
            .filter(|title| !title.is_empty());
        self.set(id, "title", title.ok_or_else(|| Error::invalid("the title is empty").in_field("title"))?)
            .await
    }

    async fn remove_conversation(
        &self,
        RemoveConversation { id, removed }: RemoveConversation,
    ) -> Result<()> {
        if let Some(run) = self.service.chat.runs.find(|run| removed && run.conversation == id) {
            self.stop_run(StopRun { run: run.id }).await?;
        }
        self.set(id, "removed", removed).await
    }

    async fn send_message(
        &self,
        SendMessage { conversation, agent, profile, text }: SendMessage,
    ) -> Result<Sent> {
        if text.trim().is_empty() || text.len() > MAX_MESSAGE_LENGTH {
            let reason =
                if text.len() > MAX_MESSAGE_LENGTH { "is over the limit of 8 MiB" } else { "is empty" };
            return Err(Error::invalid(format!("the message {reason}")).in_field("text"));
        }
        let (caller, agent) = chat::sender(self.service, &self.caller, conversation, agent, profile).await?;
        let there = self.as_caller(caller);
        let (agent, text, typed) = match Slash::read(&text) {
            Some(Slash::Mcp(words)) => {
                return there.note(conversation, &text, there.mcp_command(words).await?).await;
            }
            Some(Slash::Prompt(name, words)) => {
                // A mistake in the command is told first, and no prompt is fetched for nobody.
                let call = there.prompt_call(name, words).await?;
                (agent?, there.call_for_text(call).await?, Some(text.trim().to_owned()))
            }
            None => (agent?, text, None),
        };
        chat::begin(
            self.service,
            &there.caller,
            Start { conversation, agent, opening: Opening::Message { text, typed } },
        )
        .await
    }

    async fn follow_run(&self, FollowRun { run: id, stop_on_leaving }: FollowRun) -> Result<ChatMessage> {
        let stored = async || {
            let message = self.service.chat.with(move |database| messages::of_run(database, id)).await?;
            message.ok_or_else(|| Error::not_found(format!("there is no run {id}")))
        };
        let mut message = match self.service.chat.runs.get(id) {
            Some(run) => {
                let _stop = stop_on_leaving.then(|| StopWhenDropped(run.clone()));
                self.relay(&run).await;
                stored()
                    .await
                    .ok()
                    .filter(|kept| kept.run == run.message().run)
                    .unwrap_or_else(|| run.message())
            }
            None => {
                let message = stored().await?;
                self.emit(Event::Text { text: message.text.clone() }).await;
                message
            }
        };
        self.count_calls(message.run.iter_mut().collect()).await.map(|()| message)
    }

    async fn stop_run(&self, StopRun { run }: StopRun) -> Result<()> {
        if let Some(run) = self.service.chat.runs.get(run) {
            run.end(RunState::Stopped, None);
            run.over().await;
        }
        Ok(())
    }

    async fn list_chat_commands(&self, _: ListChatCommands) -> Result<Vec<ChatCommand>> {
        Ok(self.chat_commands(&*self.caller.get_routing_table().await))
    }
}

struct StopWhenDropped(Arc<Run>);

impl Drop for StopWhenDropped {
    fn drop(&mut self) {
        self.0.end(RunState::Stopped, None);
    }
}

impl Command {
    async fn conversation(&self, id: u64) -> Result<Conversation> {
        self.service
            .chat
            .with(move |database| conversations::find(database, id))
            .await?
            .ok_or_else(|| missing(id))
    }

    async fn set(
        &self,
        id: u64,
        column: &'static str,
        value: impl rusqlite::ToSql + Send + 'static,
    ) -> Result<()> {
        let found = self
            .service
            .chat
            .change(self.service, move |database| conversations::set(database, id, column, value));
        found.await?.then_some(()).ok_or_else(|| missing(id))
    }

    async fn note(&self, conversation: Option<u64>, typed: &str, text: String) -> Result<Sent> {
        let (typed, text) = (
            self.service.redactor.redact(&sensitive::redacted_text(typed.trim())),
            self.service.redactor.redact(&text),
        );
        let workspace = self.caller.workspace().map(path_to_string);
        let store = move |database: &rusqlite::Connection| {
            let conversation = conversation
                .map_or_else(|| conversations::create(database, &typed, workspace.as_deref()), Ok)?;
            Ok(Sent {
                conversation,
                reply: messages::add(database, conversation, Role::Note, text, Some(typed))?,
            })
        };
        self.service.chat.change(self.service, store).await
    }

    pub(super) async fn count_calls(&self, runs: Vec<&mut RunSummary>) -> Result<()> {
        let counts = self.service.audit.count_run_calls(runs.iter().map(|run| run.id).collect()).await?;
        runs.into_iter().zip(counts).for_each(|(run, counts)| (run.calls, run.missed) = counts);
        Ok(())
    }

    /// Sends the reply as it grows, and each approval that the run waits for, until it is over.
    async fn relay(&self, run: &Run) {
        let (mut live, mut changes) = (run.follow(), self.service.events.subscribe());
        let text = async {
            let mut sent = 0;
            loop {
                let (text, is_over) = {
                    let live = live.borrow_and_update();
                    (live.message.text[sent..].to_owned(), live.is_over)
                };
                sent += text.len();
                if !text.is_empty() {
                    self.emit(Event::Text { text }).await;
                }
                if is_over || live.changed().await.is_err() {
                    return;
                }
            }
        };
        let approvals = async {
            let mut told = HashSet::new();
            loop {
                for approval in self.service.gateway.approvals.get_queue().waiting {
                    if approval.run == Some(run.id) && told.insert(approval.id.clone()) {
                        self.emit(Event::Waiting { approval: approval.id }).await;
                    }
                }
                while !changes.next().await.contains(&Topic::Approvals) {}
            }
        };
        tokio::select! {
            () = text => {}
            () = approvals => {}
        }
    }
}
