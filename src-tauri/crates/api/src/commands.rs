//! Every command, with its input and its reply. A command without a handler does not compile.

use crate::Result;
use crate::types::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use ts_rs::TS;

pub trait Command: Into<Request> {
    type Reply: DeserializeOwned;
}

macro_rules! commands {
    ($(trait $group:ident {$(
        $(#[$doc:meta])*
        $method:ident: $input:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? } -> $reply:ty;
    )*})*) => {
        $($(
            $(#[$doc])*
            #[derive(Serialize, Deserialize, TS)]
            pub struct $input { $($(#[$field_doc])* pub $field: $type),* }

            impl Command for $input {
                type Reply = $reply;
            }

            impl From<$input> for Request {
                fn from(input: $input) -> Self {
                    Self::$input(Box::new(input))
                }
            }
        )*)*

        #[derive(Serialize, Deserialize, TS)]
        #[serde(tag = "command", content = "input", rename_all = "snake_case")]
        pub enum Request { $($($input(Box<$input>),)*)* }

        /// What each command answers with.
        #[derive(TS)]
        pub struct Replies { $($(pub $method: $reply,)*)* }

        $(pub trait $group {
            $(fn $method(&self, input: $input) -> impl Future<Output = Result<$reply>> + Send;)*
        })*

        impl Request {
            pub async fn dispatch<H: Sync $(+ $group)*>(self, handler: &H) -> Result<Box<RawValue>> {
                match self {
                    $($(Self::$input(input) => Ok(to_raw_value(&handler.$method(*input).await?)?),)*)*
                }
            }
        }
    };
}

commands! {
    trait ServiceCommands {
        status: Status {} -> ServiceStatus;
        stop: Stop {} -> ();
        /// Asks the service to make way for a newer one. True if it stops now, false if it stops once idle.
        retire: Retire {} -> bool;
        /// Never answers: it sends a `changed` event whenever something is worth fetching again.
        watch: Watch {} -> ();
        /// Ends the command that was sent with this ticket.
        cancel: Cancel { ticket: String } -> ();
        /// Refuses every call until it is undone, also across a restart.
        set_paused: SetPaused { paused: bool } -> ();
    }

    trait CheckCommands {
        /// Checks what Postern needs of this machine. Sends each step as an event when it is done.
        doctor: Doctor {} -> Vec<Step>;
        check_config: CheckConfig {} -> ConfigReport;
    }

    trait ServerCommands {
        /// Starts nothing, unless `check` is set.
        list_servers: ListServers { check: bool } -> Vec<ServerSummary>;
        /// With `connect`, starts the server and fails if that fails. Without, answers from the stored lists.
        describe_server: DescribeServer { name: String, connect: bool } -> ServerDetails;
        /// Stops the server and forgets its failure. It starts again on its next use.
        stop_server: StopServer { name: String } -> ();
        /// Tests the connection. Sends each step as an event when it is done.
        diagnose: Diagnose { name: String } -> Vec<Step>;
        server_log: ServerLog { name: String } -> Vec<LogLine>;
    }

    trait EntryCommands {
        /// The entry as it is written, to edit and pass to `save_server`.
        read_server: ReadServer { name: String } -> ServerDraft;
        /// Reads the first server in anything typed or pasted, and suggests a name.
        draft_server: DraftServer { line: String } -> ServerDraft;
        /// Checks a draft and says what saving it would do.
        preview_server: PreviewServer { draft: ServerDraft } -> ServerPreview;
        /// Moves values that look secret to the store, and grants a remote server's host.
        save_server: SaveServer { draft: ServerDraft, replace: bool } -> ServerPreview;
        remove_server: RemoveServer { name: String } -> UndoToken;
        undo: Undo { token: UndoToken } -> ();
        enable_server: EnableServer { name: String, enabled: bool } -> ();
        grant_host: GrantHost { host: String } -> ();
        /// Grants the host of a recorded call whose tool ends in `network:connect`: to its sandboxed server, or
        /// else to its profile.
        allow_blocked_host: AllowBlockedHost { call: u64 } -> ();
        /// Adds a variable to the entry's `inherit_env`.
        pass_variable: PassVariable { name: String, variable: String } -> ();
    }

    trait CallCommands {
        /// One call through the gate. `id` names a tool, a prompt, or `mcp.SERVER.resource:read`.
        call: Call {
            id: String,
            /// A JSON object, as text so that large numbers survive.
            arguments: String,
        } -> CallReply;
        check_policy: CheckPolicy { id: String, arguments: String } -> Decision;
    }

    trait AccessCommands {

        list_secrets: ListSecrets {} -> SecretList;
        set_secret: SetSecret { name: String, value: String } -> ();
        remove_secret: RemoveSecret { name: String } -> ();
        /// Writes `[secrets] store = "file"`.
        use_file_store: UseFileStore {} -> ();
        /// The token is bound to the profile and workspace that this command is sent with.
        create_token: CreateToken { name: String, discovery: bool } -> NewToken;
        list_tokens: ListTokens {} -> Vec<TokenSummary>;
        revoke_token: RevokeToken { name: String } -> ();
    }

    trait ImportCommands {
        /// `only` names the items of a dry run that are wanted. It starts nothing.
        import_servers: ImportServers { source: ImportSource, only: Option<Vec<String>>,
            /// The digests of the dry run's items. If the source has changed since, this fails as `stale`.
            #[ts(optional)]
            shown: Option<Vec<String>>, dry_run: bool } -> ImportReport;
        }

    trait FormCommands {
        /// Fetches the registry, unless that was done within a day. Sends `progress`, with no total.
        sync_catalog: SyncCatalog { force: bool } -> ();
        /// Searches the built-in list and what has been fetched. It sends no request.
        search_catalog: SearchCatalog { words: String, limit: u32 } -> CatalogPage;
        read_form: ReadForm { source: FormSource } -> ServerForm;
        /// Gives the draft for `save_server`. An error's `field` is the key of the answer that is wrong.
        fill_form: FillForm { source: FormSource, answers: indexmap::IndexMap<String, Vec<String>> } -> ServerDraft;
    }

    trait ClientCommands {
        /// Reads each client's files afresh.
        list_clients: ListClients {} -> Vec<ClientSummary>;
        connect_client: ConnectClient {
            name: String,
            /// Without it, the sender's.
            profile: Option<String>,
            /// Takes the servers that Postern has out of the user's own config of that client.
            remove_imported: bool,
            /// Tells the client not to ask about Postern's tools.
            pre_approve: bool,
            dry_run: bool,
        } -> Vec<FileChange>;
        disconnect_client: DisconnectClient { name: String, dry_run: bool } -> Vec<FileChange>;
    }

    trait SignInCommands {
        /// One for each remote server that can be used.
        list_sign_ins: ListSignIns {} -> Vec<SignInSummary>;
        /// Sends a `browse` event, and answers once the browser has come back. One that the window began
        /// goes on when the command is cancelled, since the window may be closed meanwhile.
        sign_in: SignIn { name: String } -> ();
        /// Takes the address that the browser ended on. Answers with the server's name.
        finish_sign_in: FinishSignIn { url: String } -> String;
        cancel_sign_in: CancelSignIn { name: String } -> ();
        /// Deletes the tokens, and asks the provider to revoke them.
        sign_out: SignOut { name: String } -> SignedOut;
    }

    trait ActivityCommands {
        /// Newest first. `before` is the id of the last call of the page before.
        list_calls: ListCalls { filter: CallFilter, before: Option<u64>, limit: u32 } -> Vec<CallSummary>;
        /// The same page with arguments and results.
        list_records: ListRecords { filter: CallFilter, before: Option<u64>, limit: u32 } -> Vec<CallRecord>;
        read_call: ReadCall { id: u64 } -> CallRecord;
        /// Each server's calls in each of the last 24 hours, oldest first.
        server_activity: ServerActivity {} -> Vec<ServerCalls>;
        /// Equal spans from the filter's `since` (else the oldest call) to its `until` (else now).
        chart_calls: ChartCalls { filter: CallFilter, buckets: u32 } -> Vec<ChartBucket>;
        summarize_audit: SummarizeAudit {} -> AuditSummary;
        set_retention: SetRetention { keep_days: u32, max_mb: u32 } -> ();
        /// Sends the export as `text` events, oldest call first, with `progress`. Answers with the count.
        export_calls: ExportCalls { filter: CallFilter, format: ExportFormat } -> u64;
    }

    trait ProfileCommands {
        list_profiles: ListProfiles {} -> Vec<ProfileSummary>;
        /// The profile's table in that layer's file. It is empty if the file has none.
        read_profile: ReadProfile { name: String, layer: Layer } -> ProfileDraft;
        preview_profile: PreviewProfile { draft: ProfileDraft } -> ProfileTree;
        /// `base` is what `read_profile` gave; if the file no longer says that, this fails as `stale`.
        /// Without it a new profile is made, which is also how one is copied.
        save_profile: SaveProfile { draft: ProfileDraft, base: Option<ProfileSpec> } -> ();
        /// Its tokens follow. Clients that are started with the old name are refused.
        rename_profile: RenameProfile { name: String, layer: Layer, to: String } -> ();
        remove_profile: RemoveProfile { name: String, layer: Layer } -> UndoToken;
        /// Changes the saved profile at once; without a name, every profile of the user's.
        change_profile: ChangeProfile { name: Option<String>, changes: Vec<ProfileChange> } -> ();
        /// The arguments of the tools that a rule's `tool` names.
        list_arguments: ListArguments { tool: String } -> Vec<ArgumentInfo>;
        /// `check_policy`, under a draft.
        check_draft: CheckDraft { draft: ProfileDraft, id: String, arguments: String } -> Decision;
    }

    trait ReplayCommands {
        /// Decides the past calls that the filter finds again, under a draft. Sends `progress`.
        replay_draft: ReplayDraft { draft: ProfileDraft, filter: CallFilter } -> ReplayReport;
        /// `text` is either a config, under which past calls are decided again, or an export as JSON
        /// Lines, whose calls are decided under the sender's profile.
        replay_file: ReplayFile { path: String, text: String } -> ReplayReport;
        /// The narrowest profile that allows the calls that the filter finds and that really ran.
        suggest_profile: SuggestProfile { filter: CallFilter } -> ProfileSpec;
        /// The changes to its profile that would give a past call this verdict. Apply one with `change_profile`.
        offer_changes: OfferChanges { call: u64, then: Verdict } -> Vec<Offer>;
    }

    trait ApprovalCommands {
        list_approvals: ListApprovals {} -> ApprovalQueue;
        describe_approval: DescribeApproval { id: String } -> ApprovalDetails;
        /// The first answer wins; a later one fails as `not-found`. Denying a missed call dismisses it.
        answer_approval: AnswerApproval { id: String, answer: ApprovalAnswer } -> ();
        revoke_grant: RevokeGrant { id: String } -> ();
        /// Like `watch`, and tells the service that a person is shown the approvals for as long as it runs.
        attend: Attend {} -> ();
    }

    trait SearchCommands {
        /// Among the sender's deferred tools; with `all`, or if it has none, among all that it can see. With `wait`
        /// it waits for the model, if that is switched on, and sends `preparing`.
        search_tools: SearchTools { words: String, limit: u32, all: bool, wait: bool } -> ToolSearch;
        read_search: ReadSearch {} -> SearchStatus;
        /// Writes `[search] semantic`. The model is fetched by the next search, also if it failed before.
        set_semantic: SetSemantic { semantic: bool } -> ();
        advise_deferring: AdviseDeferring {} -> DeferralAdvice;
        defer_servers: DeferServers { names: Vec<String>, deferred: bool } -> ();
    }

    trait AgentCommands {
        list_agents: ListAgents {} -> AgentList;
        list_presets: ListPresets {} -> Vec<AgentPreset>;
        /// Moves a key, and variables that look secret, to the store.
        save_agent: SaveAgent { name: String, layer: Layer, spec: AgentSpec, replace: bool } -> ();
        remove_agent: RemoveAgent { name: String, layer: Layer } -> UndoToken;
    }

    trait ChatCommands {
        /// Newest first: the sender's workspace's, or all if it has none. With `text`, those that have its words.
        list_conversations: ListConversations { text: String, limit: u32 } -> Vec<Conversation>;
        /// Its last messages, or those before the message `before`.
        read_conversation: ReadConversation { id: u64, before: Option<u64>, limit: u32 } -> ConversationPage;
        rename_conversation: RenameConversation { id: u64, title: String } -> ();
        /// Stops its run. It can be undone, with `removed` false, until the service ends.
        remove_conversation: RemoveConversation { id: u64, removed: bool } -> ();
        /// Begins a run, which goes on whether or not anyone follows it, or does a `/` command. A command that is
        /// wrong fails as `invalid`, with its usage, and nothing is kept. Filling a prompt may wait for an approval.
        send_message: SendMessage {
            /// Without it, a new one is begun in the sender's workspace.
            conversation: Option<u64>,
            /// Without it, the conversation's, else the one named `default`, else the only one.
            agent: Option<String>,
            /// Without it, the conversation's, else the agent's.
            profile: Option<String>,
            text: String,
        } -> Sent;
        /// Sends the reply from its start as `text` events, and answers with the whole message once the agent is done.
        follow_run: FollowRun { run: u64, stop_on_leaving: bool } -> ChatMessage;
        stop_run: StopRun { run: u64 } -> ();
        /// `/mcp …`, and the prompts that the sender's profile can use.
        list_chat_commands: ListChatCommands {} -> Vec<ChatCommand>;
    }

    trait TaskCommands {
        /// Newest first: the sender's workspace's, or all if it has none. With `text`, those that have its words.
        list_tasks: ListTasks { text: String } -> Vec<Task>;
        /// `read_conversation` has its comments, and `remove_conversation` removes it.
        read_task: ReadTask { id: u64 } -> Task;
        /// Without `id`, a new one in the sender's workspace. A new schedule is in the sender's time zone.
        save_task: SaveTask { id: Option<u64>, draft: TaskDraft } -> Task;
        /// Open, done or failed. It stops its run.
        mark_task: MarkTask { id: u64, state: TaskState } -> ();
        run_task: RunTask { id: u64,
            /// For this run, instead of the task's.
            #[ts(optional)]
            profile: Option<String> } -> Sent;
        /// If the task waits for an answer, this is it, and the agent goes on. Else `reply` is the comment itself.
        comment_task: CommentTask { id: u64, text: String,
            #[ts(optional)]
            profile: Option<String> } -> Sent;
        preview_schedule: PreviewSchedule { schedule: String } -> Timing;
    }

    trait KnowledgeCommands {
        /// Those of the sender's workspace, which must be trusted. With `text`, those that it finds.
        list_notes: ListNotes { text: String } -> Knowledge;
        /// Without `replaces`, a new one. If that file has changed since, this fails as `stale`.
        /// `fact` is the queued one that it is made from.
        save_note: SaveNote { replaces: Option<NoteVersion>, draft: NoteDraft, fact: Option<u64> } -> Note;
        list_facts: ListFacts {} -> Vec<Fact>;
        /// It can be undone until the service ends.
        dismiss_fact: DismissFact { id: u64, dismissed: bool } -> ();
    }

    trait ProposalCommands {
        /// Oldest first: all of one conversation, or the pending ones of everyone.
        list_proposals: ListProposals { conversation: Option<u64> } -> Vec<Proposal>;
        read_proposal: ReadProposal { id: String } -> Proposal;
        /// Applies it and what it needs, or nothing. If its changes are no longer those of `digest`, this fails as `stale`.
        apply_proposal: ApplyProposal { id: String, digest: String } -> ();
        reject_proposal: RejectProposal { id: String } -> ();
    }

    trait ReviewCommands {
        list_changes: ListChanges { name: String } -> Vec<ToolChange>;
        /// Pins the definitions with these digests.
        accept_changes: AcceptChanges { name: String, digests: Vec<String> } -> ();
        /// Those with a stored decision, and those that callers have been in since the service started.
        list_workspaces: ListWorkspaces {} -> Vec<WorkspaceSummary>;
        /// For the workspace that this command is sent with.
        read_trust: ReadTrust {} -> TrustReport;
        trust_workspace: TrustWorkspace { digest: String } -> ();
        revoke_trust: RevokeTrust { root: String } -> ();
        archive_workspace: ArchiveWorkspace { root: String, archived: bool } -> ();
    }
}
