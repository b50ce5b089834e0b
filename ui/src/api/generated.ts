// Generated from the `postern-api` crate by `make types`. Do not edit.

/**
 * Pins the definitions with these digests.
 */
export type AcceptChanges = { name: string, digests: Array<string>, };

export type AdviseDeferring = Record<symbol, never>;

export type AgentList = { agents: Array<AgentSummary>,
/**
 * Those that an agent's `tool_groups` can name.
 */
groups: Array<ToolGroup>, };

/**
 * A starting point for an agent.
 */
export type AgentPreset = { name: string, title: string, about: string, spec: AgentSpec,
/**
 * Its program, or its provider's variable, was found on this machine.
 */
found: boolean, own_tools: boolean, };

/**
 * What is absent has its default. A key that the backend does not use must be absent.
 */
export type AgentSpec = { backend: Backend, profile?: string | null, tool_groups?: Array<string> | null, instructions?: string | null,
/**
 * Seconds that one run may take.
 */
timeout?: number | null,
/**
 * With a `base_url` it is `openai` unless given.
 */
provider?: Provider | null, model?: string | null, base_url?: string | null,
/**
 * Without it and without a `base_url`, the provider's usual variable.
 */
api_key?: string | null,
/**
 * Requests to the model in one run.
 */
max_steps?: number | null, command?: string | null, args?: Array<string> | null, env?: { [key in string]: string } | null,
/**
 * Names of variables that the program does not inherit. `*` matches any run of characters.
 */
clear_env?: Array<string> | null, mcp_config_arg?: string | null, strict_arg?: string | null, strict?: boolean | null, };

export type AgentSummary = { name: string, layer: Layer,
/**
 * Absent while its table has a problem.
 */
spec: AgentSpec | null,
/**
 * The command line, or the model and where it is.
 */
target: string,
/**
 * It may have shell and file tools of its own, which do not pass the gate.
 */
own_tools: boolean, problem: ApiError | null, };

/**
 * Grants the host of a recorded call whose tool ends in `network:connect`: to its sandboxed server, or
 * else to its profile.
 */
export type AllowBlockedHost = { call: number, };

/**
 * The first answer wins; a later one fails as `not-found`. Denying a missed call dismisses it.
 */
export type AnswerApproval = { id: string, answer: ApprovalAnswer, };

export type ApiError = { code: ErrorCode, message: string,
/**
 * What would mend it.
 */
fix: Fix | null,
/**
 * The input that is wrong, when a form can point at it: `name`, `command`, `url`, `arguments`.
 */
field: string | null,
/**
 * What the server last wrote before it failed.
 */
last_lines: Array<string>, };

/**
 * What a command sends before its reply.
 */
export type ApiEvent = { "kind": "changed", topics: Array<Topic>, } | { "kind": "step", step: Step, } | { "kind": "waiting", approval: string, } | { "kind": "progress", done: number, total: number, } | { "kind": "preparing", stage: ModelStage, done: number, total: number, } | { "kind": "browse", url: string, } | { "kind": "text", text: string, };

/**
 * Applies it and what it needs, or nothing. If its changes are no longer those of `digest`, this fails as `stale`.
 */
export type ApplyProposal = { id: string, digest: string, };

export type Approval = { id: string, at: number, expires: number, client: string, run: number | null, profile: string, workspace: string | null, tool: string,
/**
 * Why it asks.
 */
reason: string,
/**
 * It asks whatever was answered before, so "for an hour" counts as once.
 */
every_time: boolean,
/**
 * JSON text, whole, with stored secrets masked.
 */
arguments: string, };

export type ApprovalAnswer = { "kind": "deny", note: string | null, } | { "kind": "once" } | { "kind": "hour" } | { "kind": "always", offer: Offer, };

export type ApprovalDetails = { approval: Approval, description: string,
/**
 * Every argument, in order.
 */
fields: Array<ArgumentField>,
/**
 * Old text against new, where the arguments are an edit. Empty otherwise.
 */
diff: Array<DiffLine>,
/**
 * The changes that would really allow this call, narrowest first.
 */
offers: Array<Offer>, };

export type ApprovalQueue = {
/**
 * Oldest first.
 */
waiting: Array<Approval>,
/**
 * Nobody answered in time. Allowing one lets that exact call through once, if it is retried.
 */
missed: Array<Approval>, grants: Array<Grant>, };

export type ArchiveWorkspace = { root: string, archived: boolean, };

export type ArgumentField = { name: string, kind: FieldKind, text: string, };

export type ArgumentInfo = {
/**
 * As a condition's `arg` names it.
 */
path: string,
/**
 * Its JSON type; for a list, that of its items.
 */
kind: string, description: string, choices: unknown[],
/**
 * The tests that suit it, likeliest first.
 */
tests: Array<TestKind>, };

/**
 * Like `watch`, and tells the service that a person is shown the approvals for as long as it runs.
 */
export type Attend = Record<symbol, never>;

/**
 * What there is to filter by, and how much is kept.
 */
export type AuditSummary = { clients: Array<string>, servers: Array<string>, profiles: Array<string>, workspaces: Array<string>, calls: number, oldest: number | null, bytes: number, keep_days: number, max_mb: number, };

export type Backend = "model" | "acp" | "cli";

/**
 * One call through the gate. `id` names a tool, a prompt, or `mcp.SERVER.resource:read`.
 */
export type Call = { id: string,
/**
 * A JSON object, as text so that large numbers survive.
 */
arguments: string, };

export type CallFilter = { server?: string, tool?: string, client?: string, run?: number, profile?: string, workspace?: string, decision?: Verdict,
/**
 * `refused` finds missed calls too.
 */
outcome?: Outcome, since?: number, until?: number,
/**
 * Each word must start a word of the tool's id, the arguments or the result.
 */
text?: string, };

export type CallRecord = { summary: CallSummary, arguments: Payload | null, result: Payload | null, };

export type CallReply = {
/**
 * The result as the server sent it, as JSON text. A refusal is a result with `isError`.
 */
result: string, outcome: Outcome,
/**
 * Why the server could not be reached, with what would mend it.
 */
failure: ApiError | null, };

export type CallSummary = { id: number, at: number, client: string,
/**
 * The same for all calls of one connection.
 */
connection: number,
/**
 * The message that made the call, where the client marks it.
 */
turn: string | null,
/**
 * The run of one of Postern's agents that made it.
 */
run: number | null, profile: string, workspace: string | null, tool: string,
/**
 * The start of the arguments.
 */
preview: string, decision: Verdict, reason: string, outcome: Outcome, duration_us: number | null, read_only: boolean,
/**
 * A guard or a pin decided it, and no profile had a say.
 */
guarded: boolean, };

/**
 * Ends the command that was sent with this ticket.
 */
export type Cancel = { ticket: string, };

export type CancelSignIn = { name: string, };

export type CatalogEntry = { name: string, title: string, description: string, version: string, link: string | null,
/**
 * The ways to run it. Empty if Postern knows none.
 */
ways: Array<string>, built_in: boolean, deprecated: boolean, };

export type CatalogPage = {
/**
 * Built-in ones first.
 */
entries: Array<CatalogEntry>, url: string,
/**
 * When the registry was last fetched whole.
 */
synced: number | null,
/**
 * How many of its entries are here.
 */
size: number, };

export type ChangeKind = "new" | "changed" | "reworded";

/**
 * Changes the saved profile at once; without a name, every profile of the user's.
 */
export type ChangeProfile = { name: string | null, changes: Array<ProfileChange>, };

export type ChartBucket = {
/**
 * Its start.
 */
at: number, calls: number,
/**
 * Refused or missed; they are among `calls`.
 */
refused: number, };

/**
 * Equal spans from the filter's `since` (else the oldest call) to its `until` (else now).
 */
export type ChartCalls = { filter: CallFilter, buckets: number, };

/**
 * What can be typed after a `/`.
 */
export type ChatCommand = {
/**
 * Such as `/mcp.github.review`.
 */
name: string,
/**
 * Such as `NUMBER [FOCUS]`.
 */
arguments: string, description: string, };

export type ChatMessage = { id: number, at: number, role: Role,
/**
 * An agent's is Markdown, and the others are plain. While its run is under way, `follow_run` has more.
 */
text: string,
/**
 * The `/` command that gave this text.
 */
typed: string | null,
/**
 * The agent or client that wrote a comment on a task, outside any run of that task.
 */
author: string | null, run: RunSummary | null, };

export type CheckConfig = Record<symbol, never>;

/**
 * `check_policy`, under a draft.
 */
export type CheckDraft = { draft: ProfileDraft, id: string, arguments: string, };

export type CheckPolicy = { id: string, arguments: string, };

export type ClientSummary = { name: string, title: string, installed: boolean,
/**
 * Its file has Postern's entry now.
 */
connected: boolean,
/**
 * It has a connection to the service now.
 */
running: boolean, profile: string | null, files: Array<string>,
/**
 * The servers that it still reaches directly.
 */
ungated: Array<UngatedServer>,
/**
 * The servers that its profile lets it reach through Postern.
 */
reaches: Array<string>, last_call: number | null, can_pre_approve: boolean,
/**
 * What the user must do for a change to take effect.
 */
advice: string, problem: string | null, };

/**
 * If the task waits for an answer, this is it, and the agent goes on. Else `reply` is the comment itself.
 */
export type CommentTask = { id: number, text: string, profile?: string, };

/**
 * It has exactly one test; `min` and `max` count as one.
 */
export type Condition = {
/**
 * A dotted path into the arguments.
 */
arg: string, not?: boolean, equals?: unknown, one_of?: unknown[], glob?: string, regex?: string, min?: number, max?: number, inside?: string, host?: Array<string>, command?: string, sql?: Sql, };

export type ConfigReport = { files: Array<string>, problems: Array<Problem>,
/**
 * Things that load but probably do not do what was meant.
 */
warnings: Array<Problem>, };

export type ConnectClient = { name: string,
/**
 * Without it, the sender's.
 */
profile: string | null,
/**
 * Takes the servers that Postern has out of the user's own config of that client.
 */
remove_imported: boolean,
/**
 * Tells the client not to ask about Postern's tools.
 */
pre_approve: boolean, dry_run: boolean, };

export type ConnectedClient = { name: string, profile: string, workspace: string | null, };

export type Conversation = { id: number, title: string,
/**
 * Those of its last run.
 */
agent: string | null, profile: string | null, workspace: string | null, updated: number,
/**
 * That of its last run.
 */
state: RunState | null,
/**
 * The text around what a search found.
 */
snippet: string | null, };

export type ConversationPage = { conversation: Conversation,
/**
 * Oldest first.
 */
messages: Array<ChatMessage>,
/**
 * There are messages before these.
 */
earlier: boolean, };

/**
 * The token is bound to the profile and workspace that this command is sent with.
 */
export type CreateToken = { name: string, discovery: boolean, };

export type Decision = { decision: Verdict, reason: string, };

export type DeferServers = { names: Array<string>, deferred: boolean, };

export type DeferralAdvice = {
/**
 * The large servers that are not deferred, the largest first.
 */
servers: Array<string>,
/**
 * The connected clients that search tools themselves, and whose profile does not say `deferred = false`.
 * While there are any, deferring is not offered: a second search would cost them more than it saves.
 */
self_searching: Array<string>, };

export type DescribeApproval = { id: string, };

/**
 * With `connect`, starts the server and fails if that fails. Without, answers from the stored lists.
 */
export type DescribeServer = { name: string, connect: boolean, };

/**
 * Tests the connection. Sends each step as an event when it is done.
 */
export type Diagnose = { name: string, };

export type DiffKind = "same" | "added" | "removed" | "gap" | "heading";

export type DiffLine = { kind: DiffKind, text: string, };

export type DisconnectClient = { name: string, dry_run: boolean, };

/**
 * It can be undone until the service ends.
 */
export type DismissFact = { id: number, dismissed: boolean, };

/**
 * Checks what Postern needs of this machine. Sends each step as an event when it is done.
 */
export type Doctor = Record<symbol, never>;

/**
 * Reads the first server in anything typed or pasted, and suggests a name.
 */
export type DraftServer = { line: string, };

export type EnableServer = { name: string, enabled: boolean, };

export type ErrorCode = "invalid" | "not-found" | "exists" | "stale" | "config" | "secrets" | "server" | "cancelled" | "unavailable" | "unresponsive" | "failed";

/**
 * Sends the export as `text` events, oldest call first, with `progress`. Answers with the count.
 */
export type ExportCalls = { filter: CallFilter, format: ExportFormat, };

export type ExportFormat = "jsonl" | "csv";

/**
 * Something that a run found worth keeping, until the user makes a note of it or dismisses it.
 */
export type Fact = { id: number, at: number, conversation: number, by: string, text: string,
/**
 * A later run found that it no longer holds.
 */
stale: boolean,
/**
 * The note that it would make.
 */
note: NoteDraft, };

export type FieldKind = "text" | "path" | "url" | "shell" | "sql" | "json";

export type FileChange = { file: string,
/**
 * With secrets hidden.
 */
diff: Array<DiffLine>,
/**
 * What cannot be put back.
 */
problem: string | null, };

/**
 * Gives the draft for `save_server`. An error's `field` is the key of the answer that is wrong.
 */
export type FillForm = { source: FormSource, answers: { [key in string]: Array<string> }, };

/**
 * Takes the address that the browser ended on. Answers with the server's name.
 */
export type FinishSignIn = { url: string, };

export type Fix = { "kind": "grant-host", host: string, } | { "kind": "set-secret", name: string, } | { "kind": "use-file-store" } | { "kind": "pass-variable", server: string, variable: string, } | { "kind": "enable-server", server: string, } | { "kind": "trust-workspace", root: string, } | { "kind": "sign-in", server: string, } | { "kind": "edit-config", file: string, line: number | null, };

/**
 * Sends the reply from its start as `text` events, and answers with the whole message once the agent is done.
 */
export type FollowRun = { run: number, stop_on_leaving: boolean, };

export type FormField = { key: string, label: string, description: string, kind: InputKind, required: boolean,
/**
 * It is masked, and goes to the secret store.
 */
secret: boolean, multiple: boolean, choices: Array<string>, default: Array<string>, };

export type FormSource = { "kind": "catalog", name: string, way: number, } | { "kind": "bundle", path: string, };

export type FoundTool = { id: string,
/**
 * Absent for one of Postern's own.
 */
server: string | null,
/**
 * What its server calls it.
 */
name: string, description: string,
/**
 * What a call that no condition matches gets.
 */
access: Verdict, };

/**
 * An answer that still stands. It ends with the service.
 */
export type Grant = { id: string, client: string, tool: string, profile: string, workspace: string | null,
/**
 * It is good for one retry of one exact call.
 */
exact: boolean, expires: number, };

export type GrantHost = { host: string, };

export type ImportItem = {
/**
 * Its name in Postern.
 */
name: string, was_named: string,
/**
 * Names what is shown, so that importing it imports nothing that took its place.
 */
digest: string,
/**
 * The clients that have it.
 */
sources: Array<string>, remote: boolean, preview: ServerPreview, options: ServerOptions,
/**
 * What the client had denied or approved, by the id of the server or a tool.
 */
levels: { [key in string]: Level },
/**
 * Postern has it already, so only its denies are carried over.
 */
exists: boolean,
/**
 * It is from a project's own file, which someone else may have written.
 */
in_project_file: boolean, };

export type ImportProblem = { server: string | null, message: string,
/**
 * Nothing is lost: it says what becomes of a key.
 */
harmless: boolean, };

export type ImportReport = { items: Array<ImportItem>, problems: Array<ImportProblem>,
/**
 * The profile that gets the levels.
 */
profile: string, };

/**
 * `only` names the items of a dry run that are wanted. It starts nothing.
 */
export type ImportServers = { source: ImportSource, only: Array<string> | null,
/**
 * The digests of the dry run's items. If the source has changed since, this fails as `stale`.
 */
shown?: Array<string>, dry_run: boolean, };

export type ImportSource = { "kind": "clients" } | { "kind": "text", text: string, path: string | null, } | { "kind": "file", path: string, };

/**
 * Which of the caller's variables a local server gets: all, or the named ones.
 */
export type Inherit = boolean | Array<string>;

export type InputKind = "text" | "number" | "flag" | "file" | "folder";

export type Knowledge = { folder: string,
/**
 * Pinned ones first, then by title; for a search, the best first.
 */
notes: Array<Note>, types: Array<NoteType>,
/**
 * The files that cannot be read, and why.
 */
problems: Array<string>,
/**
 * The ids of pinned notes that changed outside Postern. Runs get their reviewed copy, if there is one.
 */
unreviewed: Array<string>,
/**
 * The profiles whose clients are not offered the `knowledge` tools.
 */
unshared: Array<string>, };

export type Layer = "user" | "workspace";

export type Level = "allow" | "ask-writes" | "deny-writes" | "ask" | "deny";

/**
 * Where the level of a tool is set.
 */
export type LevelSource = "tool" | "server" | "profile";

export type ListAgents = Record<symbol, never>;

export type ListApprovals = Record<symbol, never>;

/**
 * The arguments of the tools that a rule's `tool` names.
 */
export type ListArguments = { tool: string, };

/**
 * Newest first. `before` is the id of the last call of the page before.
 */
export type ListCalls = { filter: CallFilter, before: number | null, limit: number, };

export type ListChanges = { name: string, };

/**
 * `/mcp …`, and the prompts that the sender's profile can use.
 */
export type ListChatCommands = Record<symbol, never>;

/**
 * Reads each client's files afresh.
 */
export type ListClients = Record<symbol, never>;

/**
 * Newest first: the sender's workspace's, or all if it has none. With `text`, those that have its words.
 */
export type ListConversations = { text: string, limit: number, };

export type ListFacts = Record<symbol, never>;

/**
 * Those of the sender's workspace, which must be trusted. With `text`, those that it finds.
 */
export type ListNotes = { text: string, };

export type ListPresets = Record<symbol, never>;

export type ListProfiles = Record<symbol, never>;

/**
 * Oldest first: all of one conversation, or the pending ones of everyone.
 */
export type ListProposals = { conversation: number | null, };

/**
 * The same page with arguments and results.
 */
export type ListRecords = { filter: CallFilter, before: number | null, limit: number, };

export type ListSecrets = Record<symbol, never>;

/**
 * Starts nothing, unless `check` is set.
 */
export type ListServers = { check: boolean, };

/**
 * One for each remote server that can be used.
 */
export type ListSignIns = Record<symbol, never>;

/**
 * Newest first: the sender's workspace's, or all if it has none. With `text`, those that have its words.
 */
export type ListTasks = { text: string, };

export type ListTokens = Record<symbol, never>;

/**
 * Those with a stored decision, and those that callers have been in since the service started.
 */
export type ListWorkspaces = Record<symbol, never>;

export type LogLine = {
/**
 * Counts up from the service's start.
 */
number: number, at: number,
/**
 * Written by Postern about the server, not by the server.
 */
note: boolean, text: string, };

/**
 * Open, done or failed. It stops its run.
 */
export type MarkTask = { id: number, state: TaskState, };

export type ModelStage = "downloading" | "reading";

/**
 * Shown once: only its hash is stored.
 */
export type NewToken = { token: string, url: string,
/**
 * For clients that cannot set a header.
 */
url_with_token: string,
/**
 * Why the endpoint does not listen.
 */
problem: string | null, };

export type Note = {
/**
 * Its file's name, without `.md`.
 */
id: string, updated: number,
/**
 * Names the file's present text.
 */
digest: string, title: string, type: string,
/**
 * It goes into each run's context.
 */
pinned: boolean,
/**
 * It stays on disk, and no agent or client sees it.
 */
retired: boolean,
/**
 * Markdown.
 */
text: string, };

export type NoteDraft = { title: string, type: string,
/**
 * It goes into each run's context.
 */
pinned: boolean,
/**
 * It stays on disk, and no agent or client sees it.
 */
retired: boolean,
/**
 * Markdown.
 */
text: string, };

export type NoteType = { name: string, description: string,
/**
 * Retired ones aside.
 */
notes: number, };

export type NoteVersion = { id: string, digest: string, };

/**
 * Sign-in settings. All are optional: what is left out is discovered.
 */
export type OAuth = { client_id?: string, client_secret?: string,
/**
 * The https address of a client metadata document that the user hosts.
 */
metadata_url?: string, scope?: string,
/**
 * `deep-link`, or a loopback URL such as `http://localhost:8123/callback`.
 */
redirect?: string, resource?: Resource,
/**
 * The provider to accept although the server names another.
 */
issuer?: string,
/**
 * Go on with a provider that does not say that it supports PKCE.
 */
assume_pkce?: boolean,
/**
 * Added to the address of the sign-in page.
 */
params?: { [key in string]: string }, };

/**
 * One narrow change to a profile.
 */
export type Offer = { label: string, change: ProfileChange, };

/**
 * The changes to its profile that would give a past call this verdict. Apply one with `change_profile`.
 */
export type OfferChanges = { call: number, then: Verdict, };

export type Outcome = "running" | "ok" | "error" | "refused" | "failed" | "timed-out" | "cancelled" | "interrupted" | "missed";

/**
 * Adds a variable to the entry's `inherit_env`.
 */
export type PassVariable = { name: string, variable: string, };

/**
 * JSON text with secrets masked. It is absent for a server with `record = "metadata"`.
 */
export type Payload = { text: string,
/**
 * The full size in bytes.
 */
size: number,
/**
 * `text` is only the start, and so is not valid JSON.
 */
cut: boolean, };

export type PreviewProfile = { draft: ProfileDraft, };

export type PreviewSchedule = { schedule: string, };

/**
 * Checks a draft and says what saving it would do.
 */
export type PreviewServer = { draft: ServerDraft, };

export type Problem = { file: string, line: number | null, key: string | null, message: string, };

export type ProfileChange = { "kind": "add-rule", rule: Rule, } | { "kind": "set-level", id: string, level: Level, } | { "kind": "grant-host", host: string, } | { "kind": "add-group", group: string, };

/**
 * A profile's table in one file, saved or not.
 */
export type ProfileDraft = { name: string, layer: Layer, spec: ProfileSpec, };

/**
 * A `[profile.NAME]` table. What is absent is inherited.
 */
export type ProfileSpec = { level: Level | null,
/**
 * Only these, as `mcp.NAME`.
 */
servers: Array<string> | null,
/**
 * Whether all its servers are deferred, or none. Without it, each server's entry says.
 */
deferred?: boolean | null,
/**
 * The groups of Postern's own tools that are offered. `coder` has all of them unless it says otherwise.
 */
builtins?: Array<string> | null,
/**
 * What the built-ins may reach besides the workspace.
 */
folders?: Array<string> | null,
/**
 * What `shell` and `git` run in: `standard` unless it says otherwise.
 */
sandbox?: Sandbox | null, hosts: Array<string> | null, env: { [key in string]: string },
/**
 * Seconds.
 */
ask_timeout: number | null,
/**
 * Whether to ask by elicitation when no window or terminal is connected. Unset: over stdio yes, over HTTP no.
 */
approve_in_client?: boolean | null,
/**
 * By the id of a server or a tool.
 */
levels: { [key in string]: Level }, rules: Array<Rule>, };

export type ProfileSummary = { name: string,
/**
 * Absent while the profile has a problem.
 */
level: Level | null,
/**
 * It exists without being written, so it cannot be renamed, and removing it only resets it.
 */
preset: boolean,
/**
 * The files that it is written in.
 */
layers: Array<Layer>, problem: string | null, };

/**
 * What a draft comes to, together with the other layer.
 */
export type ProfileTree = { level: Level,
/**
 * The servers, then the groups of Postern's own tools.
 */
servers: Array<ServerNode>,
/**
 * Why this machine has no sandbox.
 */
sandbox_problem: string | null,
/**
 * One for each of the draft's rules, in order.
 */
rules: Array<RuleNote>,
/**
 * Why it cannot be saved. The tree then leaves out the rules and hosts that are not valid.
 */
problem: string | null, };

export type PromptArgument = { name: string, description: string, required: boolean, };

export type PromptInfo = { id: string, name: string, description: string, arguments: Array<PromptArgument>, };

export type Proposal = { id: string, at: number,
/**
 * The agent or the client that made it.
 */
by: string, conversation: number | null, run: number | null,
/**
 * Such as "Add the server time".
 */
title: string,
/**
 * The agent's own words.
 */
reason: string | null, state: ProposalState,
/**
 * The titles of the proposals that are applied before it, in one step with it. `changes` has theirs too.
 */
needs: Array<string>,
/**
 * While it is pending, what applying it would do now. Later, what it did or would have done.
 */
changes: Array<ProposedChange>,
/**
 * What a diff makes easy to miss: a program that will run, a secret that it gets.
 */
cautions: Array<string>,
/**
 * Why it cannot be applied now.
 */
problem: string | null,
/**
 * Names the changes that are shown, so that applying them applies no others.
 */
digest: string, };

export type ProposalState = "pending" | "approved" | "rejected" | "superseded";

export type ProposedChange = {
/**
 * A file's path, or the name of what else is changed.
 */
target: string, diff: Array<DiffLine>, };

export type Provider = "anthropic" | "openai" | "gemini";

export type ReadCall = { id: number, };

/**
 * Its last messages, or those before the message `before`.
 */
export type ReadConversation = { id: number, before: number | null, limit: number, };

export type ReadForm = { source: FormSource, };

/**
 * The profile's table in that layer's file. It is empty if the file has none.
 */
export type ReadProfile = { name: string, layer: Layer, };

export type ReadProposal = { id: string, };

export type ReadSearch = Record<symbol, never>;

/**
 * The entry as it is written, to edit and pass to `save_server`.
 */
export type ReadServer = { name: string, };

/**
 * `read_conversation` has its comments, and `remove_conversation` removes it.
 */
export type ReadTask = { id: number, };

/**
 * For the workspace that this command is sent with.
 */
export type ReadTrust = Record<symbol, never>;

export type Recording = "full" | "metadata";

export type RejectProposal = { id: string, };

export type RemoveAgent = { name: string, layer: Layer, };

/**
 * Stops its run. It can be undone, with `removed` false, until the service ends.
 */
export type RemoveConversation = { id: number, removed: boolean, };

export type RemoveProfile = { name: string, layer: Layer, };

export type RemoveSecret = { name: string, };

export type RemoveServer = { name: string, };

export type RenameConversation = { id: number, title: string, };

/**
 * Its tokens follow. Clients that are started with the old name are refused.
 */
export type RenameProfile = { name: string, layer: Layer, to: string, };

/**
 * Decides the past calls that the filter finds again, under a draft. Sends `progress`.
 */
export type ReplayDraft = { draft: ProfileDraft, filter: CallFilter, };

/**
 * `text` is either a config, under which past calls are decided again, or an export as JSON
 * Lines, whose calls are decided under the sender's profile.
 */
export type ReplayFile = { path: string, text: string, };

export type ReplayReport = {
/**
 * Calls that a guard refused are not counted, since no profile changes them.
 */
total: number, changed: number,
/**
 * Calls whose record was cut or masked.
 */
unknown: number,
/**
 * The newest 500 changed calls, and as many unknown ones.
 */
calls: Array<ReplayedCall>, };

export type ReplayedCall = { call: CallSummary,
/**
 * Absent if it cannot be known.
 */
now: Decision | null, };

/**
 * What each command answers with.
 */
export type Replies = { status: ServiceStatus, stop: null, retire: boolean, watch: null, cancel: null, set_paused: null, doctor: Array<Step>, check_config: ConfigReport, list_servers: Array<ServerSummary>, describe_server: ServerDetails, stop_server: null, diagnose: Array<Step>, server_log: Array<LogLine>, read_server: ServerDraft, draft_server: ServerDraft, preview_server: ServerPreview, save_server: ServerPreview, remove_server: UndoToken, undo: null, enable_server: null, grant_host: null, allow_blocked_host: null, pass_variable: null, call: CallReply, check_policy: Decision, list_secrets: SecretList, set_secret: null, remove_secret: null, use_file_store: null, create_token: NewToken, list_tokens: Array<TokenSummary>, revoke_token: null, import_servers: ImportReport, sync_catalog: null, search_catalog: CatalogPage, read_form: ServerForm, fill_form: ServerDraft, list_clients: Array<ClientSummary>, connect_client: Array<FileChange>, disconnect_client: Array<FileChange>, list_sign_ins: Array<SignInSummary>, sign_in: null, finish_sign_in: string, cancel_sign_in: null, sign_out: SignedOut, list_calls: Array<CallSummary>, list_records: Array<CallRecord>, read_call: CallRecord, server_activity: Array<ServerCalls>, chart_calls: Array<ChartBucket>, summarize_audit: AuditSummary, set_retention: null, export_calls: number, list_profiles: Array<ProfileSummary>, read_profile: ProfileDraft, preview_profile: ProfileTree, save_profile: null, rename_profile: null, remove_profile: UndoToken, change_profile: null, list_arguments: Array<ArgumentInfo>, check_draft: Decision, replay_draft: ReplayReport, replay_file: ReplayReport, suggest_profile: ProfileSpec, offer_changes: Array<Offer>, list_approvals: ApprovalQueue, describe_approval: ApprovalDetails, answer_approval: null, revoke_grant: null, attend: null, search_tools: ToolSearch, read_search: SearchStatus, set_semantic: null, advise_deferring: DeferralAdvice, defer_servers: null, list_agents: AgentList, list_presets: Array<AgentPreset>, save_agent: null, remove_agent: UndoToken, list_conversations: Array<Conversation>, read_conversation: ConversationPage, rename_conversation: null, remove_conversation: null, send_message: Sent, follow_run: ChatMessage, stop_run: null, list_chat_commands: Array<ChatCommand>, list_tasks: Array<Task>, read_task: Task, save_task: Task, mark_task: null, run_task: Sent, comment_task: Sent, preview_schedule: Timing, list_notes: Knowledge, save_note: Note, list_facts: Array<Fact>, dismiss_fact: null, list_proposals: Array<Proposal>, read_proposal: Proposal, apply_proposal: null, reject_proposal: null, list_changes: Array<ToolChange>, accept_changes: null, list_workspaces: Array<WorkspaceSummary>, read_trust: TrustReport, trust_workspace: null, revoke_trust: null, archive_workspace: null, };

/**
 * What an agent said with `run.report_outcome`.
 */
export type Report = { succeeded: boolean, summary: string, };

export type Request = { "command": "status", "input": Status } | { "command": "stop", "input": Stop } | { "command": "retire", "input": Retire } | { "command": "watch", "input": Watch } | { "command": "cancel", "input": Cancel } | { "command": "set_paused", "input": SetPaused } | { "command": "doctor", "input": Doctor } | { "command": "check_config", "input": CheckConfig } | { "command": "list_servers", "input": ListServers } | { "command": "describe_server", "input": DescribeServer } | { "command": "stop_server", "input": StopServer } | { "command": "diagnose", "input": Diagnose } | { "command": "server_log", "input": ServerLog } | { "command": "read_server", "input": ReadServer } | { "command": "draft_server", "input": DraftServer } | { "command": "preview_server", "input": PreviewServer } | { "command": "save_server", "input": SaveServer } | { "command": "remove_server", "input": RemoveServer } | { "command": "undo", "input": Undo } | { "command": "enable_server", "input": EnableServer } | { "command": "grant_host", "input": GrantHost } | { "command": "allow_blocked_host", "input": AllowBlockedHost } | { "command": "pass_variable", "input": PassVariable } | { "command": "call", "input": Call } | { "command": "check_policy", "input": CheckPolicy } | { "command": "list_secrets", "input": ListSecrets } | { "command": "set_secret", "input": SetSecret } | { "command": "remove_secret", "input": RemoveSecret } | { "command": "use_file_store", "input": UseFileStore } | { "command": "create_token", "input": CreateToken } | { "command": "list_tokens", "input": ListTokens } | { "command": "revoke_token", "input": RevokeToken } | { "command": "import_servers", "input": ImportServers } | { "command": "sync_catalog", "input": SyncCatalog } | { "command": "search_catalog", "input": SearchCatalog } | { "command": "read_form", "input": ReadForm } | { "command": "fill_form", "input": FillForm } | { "command": "list_clients", "input": ListClients } | { "command": "connect_client", "input": ConnectClient } | { "command": "disconnect_client", "input": DisconnectClient } | { "command": "list_sign_ins", "input": ListSignIns } | { "command": "sign_in", "input": SignIn } | { "command": "finish_sign_in", "input": FinishSignIn } | { "command": "cancel_sign_in", "input": CancelSignIn } | { "command": "sign_out", "input": SignOut } | { "command": "list_calls", "input": ListCalls } | { "command": "list_records", "input": ListRecords } | { "command": "read_call", "input": ReadCall } | { "command": "server_activity", "input": ServerActivity } | { "command": "chart_calls", "input": ChartCalls } | { "command": "summarize_audit", "input": SummarizeAudit } | { "command": "set_retention", "input": SetRetention } | { "command": "export_calls", "input": ExportCalls } | { "command": "list_profiles", "input": ListProfiles } | { "command": "read_profile", "input": ReadProfile } | { "command": "preview_profile", "input": PreviewProfile } | { "command": "save_profile", "input": SaveProfile } | { "command": "rename_profile", "input": RenameProfile } | { "command": "remove_profile", "input": RemoveProfile } | { "command": "change_profile", "input": ChangeProfile } | { "command": "list_arguments", "input": ListArguments } | { "command": "check_draft", "input": CheckDraft } | { "command": "replay_draft", "input": ReplayDraft } | { "command": "replay_file", "input": ReplayFile } | { "command": "suggest_profile", "input": SuggestProfile } | { "command": "offer_changes", "input": OfferChanges } | { "command": "list_approvals", "input": ListApprovals } | { "command": "describe_approval", "input": DescribeApproval } | { "command": "answer_approval", "input": AnswerApproval } | { "command": "revoke_grant", "input": RevokeGrant } | { "command": "attend", "input": Attend } | { "command": "search_tools", "input": SearchTools } | { "command": "read_search", "input": ReadSearch } | { "command": "set_semantic", "input": SetSemantic } | { "command": "advise_deferring", "input": AdviseDeferring } | { "command": "defer_servers", "input": DeferServers } | { "command": "list_agents", "input": ListAgents } | { "command": "list_presets", "input": ListPresets } | { "command": "save_agent", "input": SaveAgent } | { "command": "remove_agent", "input": RemoveAgent } | { "command": "list_conversations", "input": ListConversations } | { "command": "read_conversation", "input": ReadConversation } | { "command": "rename_conversation", "input": RenameConversation } | { "command": "remove_conversation", "input": RemoveConversation } | { "command": "send_message", "input": SendMessage } | { "command": "follow_run", "input": FollowRun } | { "command": "stop_run", "input": StopRun } | { "command": "list_chat_commands", "input": ListChatCommands } | { "command": "list_tasks", "input": ListTasks } | { "command": "read_task", "input": ReadTask } | { "command": "save_task", "input": SaveTask } | { "command": "mark_task", "input": MarkTask } | { "command": "run_task", "input": RunTask } | { "command": "comment_task", "input": CommentTask } | { "command": "preview_schedule", "input": PreviewSchedule } | { "command": "list_notes", "input": ListNotes } | { "command": "save_note", "input": SaveNote } | { "command": "list_facts", "input": ListFacts } | { "command": "dismiss_fact", "input": DismissFact } | { "command": "list_proposals", "input": ListProposals } | { "command": "read_proposal", "input": ReadProposal } | { "command": "apply_proposal", "input": ApplyProposal } | { "command": "reject_proposal", "input": RejectProposal } | { "command": "list_changes", "input": ListChanges } | { "command": "accept_changes", "input": AcceptChanges } | { "command": "list_workspaces", "input": ListWorkspaces } | { "command": "read_trust", "input": ReadTrust } | { "command": "trust_workspace", "input": TrustWorkspace } | { "command": "revoke_trust", "input": RevokeTrust } | { "command": "archive_workspace", "input": ArchiveWorkspace };

/**
 * What tokens are asked for: another name than the server's own, or with `false` none.
 */
export type Resource = boolean | string;

export type ResourceInfo = {
/**
 * A URI, or a URI template.
 */
uri: string, template: boolean, name: string, description: string, mime_type: string | null, };

/**
 * Asks the service to make way for a newer one. True if it stops now, false if it stops once idle.
 */
export type Retire = Record<symbol, never>;

export type RevokeGrant = { id: string, };

export type RevokeToken = { name: string, };

export type RevokeTrust = { root: string, };

export type Role = "user" | "agent" | "note";

export type Rule = {
/**
 * A tool's id, in which `*` matches any run of characters.
 */
tool: string, then: Verdict,
/**
 * All must hold.
 */
when: Array<Condition>, };

export type RuleNote = { sentence: string,
/**
 * It is not valid.
 */
problem: string | null,
/**
 * It is valid, but tests an argument that its tool does not have.
 */
warning: string | null, };

export type RunState = "running" | "waiting" | "done" | "failed" | "stopped" | "interrupted";

/**
 * An agent's work on one message.
 */
export type RunSummary = {
/**
 * What the audit's `run` holds.
 */
id: number, agent: string, profile: string, state: RunState,
/**
 * How many calls of it the audit has.
 */
calls: number,
/**
 * How many of them asked for an approval that nobody gave in time, and so were refused.
 */
missed: number,
/**
 * The agent may have had shell and file tools of its own, whose use is not among the calls.
 */
own_tools: boolean,
/**
 * What it asked with `run.request_input`.
 */
question: string | null, report: Report | null, error: ApiError | null, };

export type RunTask = { id: number,
/**
 * For this run, instead of the task's.
 */
profile?: string, };

/**
 * Ordered from the most open to the strictest.
 */
export type Sandbox = "off" | "standard" | "strict";

/**
 * Moves a key, and variables that look secret, to the store.
 */
export type SaveAgent = { name: string, layer: Layer, spec: AgentSpec, replace: boolean, };

/**
 * Without `replaces`, a new one. If that file has changed since, this fails as `stale`.
 * `fact` is the queued one that it is made from.
 */
export type SaveNote = { replaces: NoteVersion | null, draft: NoteDraft, fact: number | null, };

/**
 * `base` is what `read_profile` gave; if the file no longer says that, this fails as `stale`.
 * Without it a new profile is made, which is also how one is copied.
 */
export type SaveProfile = { draft: ProfileDraft, base: ProfileSpec | null, };

/**
 * Moves values that look secret to the store, and grants a remote server's host.
 */
export type SaveServer = { draft: ServerDraft, replace: boolean, };

/**
 * Without `id`, a new one in the sender's workspace. A new schedule is in the sender's time zone.
 */
export type SaveTask = { id: number | null, draft: TaskDraft, };

/**
 * Whose behalf a command is sent on. What is left out is found from the sender's folder.
 */
export type Scope = { workspace: string | null, profile: string | null, };

/**
 * Searches the built-in list and what has been fetched. It sends no request.
 */
export type SearchCatalog = { words: string, limit: number, };

export type SearchStatus = {
/**
 * `[search] semantic`.
 */
semantic: boolean,
/**
 * Its name on Hugging Face, or a folder.
 */
model: string,
/**
 * Why the model could not be had the last time that it was needed.
 */
problem: string | null, };

/**
 * Among the sender's deferred tools; with `all`, or if it has none, among all that it can see. With `wait`
 * it waits for the model, if that is switched on, and sends `preparing`.
 */
export type SearchTools = { words: string, limit: number, all: boolean, wait: boolean, };

export type SecretList = { store: SecretStore, secrets: Array<SecretSummary>, };

export type SecretStore = "keyring" | "file";

export type SecretSummary = { name: string,
/**
 * The servers and profiles that refer to it.
 */
used_by: Array<string>,
/**
 * Postern made it for itself, so it cannot be set by hand.
 */
managed: boolean,
/**
 * It holds the tokens of this server's sign-in.
 */
sign_in: string | null, };

/**
 * Begins a run, which goes on whether or not anyone follows it, or does a `/` command. A command that is
 * wrong fails as `invalid`, with its usage, and nothing is kept. Filling a prompt may wait for an approval.
 */
export type SendMessage = {
/**
 * Without it, a new one is begun in the sender's workspace.
 */
conversation: number | null,
/**
 * Without it, the conversation's, else the one named `default`, else the only one.
 */
agent: string | null,
/**
 * Without it, the conversation's, else the agent's.
 */
profile: string | null, text: string, };

export type Sent = { conversation: number,
/**
 * The agent's message, or the note that a command gave.
 */
reply: ChatMessage, };

/**
 * Each server's calls in each of the last 24 hours, oldest first.
 */
export type ServerActivity = Record<symbol, never>;

export type ServerCalls = { server: string, hours: Array<number>, };

export type ServerDetails = { summary: ServerSummary,
/**
 * The name and version that the server gives itself.
 */
identity: string | null,
/**
 * The protocol revision in use.
 */
revision: string | null, instructions: string | null, tools: Array<ToolInfo>, prompts: Array<PromptInfo>, resources: Array<ResourceInfo>, };

export type ServerDraft = { name: string, layer: Layer, target: Target, options: ServerOptions,
/**
 * Its secrets are in the config's syntax too, where `$$` is a dollar. Typed ones are taken as they are.
 */
escaped?: boolean,
/**
 * Values for its `${secret:NAME}` references. They are stored under names of its own.
 */
secrets?: { [key in string]: string },
/**
 * An `.mcpb` file, which is unpacked when this is saved.
 */
bundle?: string, };

export type ServerForm = { title: string, description: string, version: string,
/**
 * What must be installed for it to run.
 */
needs: Array<string>,
/**
 * The command line or URL, with only the defaults filled in.
 */
target: string, fields: Array<FormField>, };

export type ServerLog = { name: string, };

export type ServerNode = { id: string, name: string, state: ServerState,
/**
 * False until it has been connected once.
 */
listed: boolean,
/**
 * For a group of Postern's own tools, what it is for.
 */
built_in: string | null,
/**
 * It is among the profile's `servers`, or its `builtins`.
 */
in_reach: boolean, level: Level, source: LevelSource,
/**
 * Its tools, its prompts, and the reading of its resources.
 */
tools: Array<ToolNode>, };

/**
 * The other keys of an entry. What is absent has its default. Times are in seconds.
 */
export type ServerOptions = { enabled?: boolean,
/**
 * Its tools are found through `tools.search` instead of listed, unless the profile says otherwise.
 */
deferred?: boolean, inherit_env?: Inherit,
/**
 * How long a call may go without a reply or progress.
 */
timeout?: number, start_timeout?: number,
/**
 * How long it stays up after its last caller left.
 */
idle_timeout?: number, review_changes?: boolean, shared?: boolean, roots?: boolean, workspaces?: Array<string>, record?: Recording,
/**
 * A local server's. With it the server never starts outside one.
 */
sandbox?: Sandbox,
/**
 * What it may write in the sandbox, besides the workspace.
 */
folders?: Array<string>,
/**
 * What it may read although the sandbox would hide it.
 */
read_folders?: Array<string>,
/**
 * What it may reach from the sandbox, besides its profile's hosts.
 */
hosts?: Array<string>, };

export type ServerPreview = {
/**
 * The exact command line or URL, with secrets as references.
 */
target: string,
/**
 * The names under which values go to the secret store.
 */
secrets: Array<string>,
/**
 * Secrets that are stored already, and that it would get.
 */
reads_secrets: Array<string>,
/**
 * Secrets that it needs and that have no value yet.
 */
unset_secrets: Array<string>,
/**
 * Its variables, headers and folder, with secrets as references.
 */
details: Array<string>,
/**
 * The host that is granted.
 */
host: string | null, file: string, };

export type ServerState = "idle" | "starting" | "connected" | "disabled" | "needs-sign-in" | "untrusted" | "blocked" | "failed" | "invalid";

export type ServerSummary = { name: string, layer: Layer,
/**
 * A workspace's server that takes the place of the user's of the same name.
 */
replaces_user: boolean, state: ServerState, problem: string | null, fix: Fix | null, last_lines: Array<string>, enabled: boolean, remote: boolean, sandbox: Sandbox | null,
/**
 * It is reached with a sign-in's token.
 */
signed_in: boolean,
/**
 * The command line or URL, without secrets.
 */
target: string,
/**
 * Unknown until the server has been connected once.
 */
tools: number | null,
/**
 * About how many tokens its tools' definitions take in a prompt.
 */
context_tokens: number | null,
/**
 * Under the sender's profile, its tools are found by search and take no room in a prompt.
 */
deferred: boolean,
/**
 * How many of its tools are new or changed, and wait for review.
 */
changes: number, };

export type ServiceStatus = { running: boolean, pid: number, version: string, home: string,
/**
 * The `postern` binary, which a client starts with the argument `stdio`.
 */
executable: string,
/**
 * The HTTP endpoint, while it listens.
 */
url: string | null,
/**
 * Why the HTTP endpoint does not listen although a token exists.
 */
http_problem: string | null,
/**
 * Why calls cannot be moved into the audit database at present.
 */
audit_problem: string | null, clients: Array<ConnectedClient>,
/**
 * Every call is refused.
 */
paused: boolean, };

/**
 * Refuses every call until it is undone, also across a restart.
 */
export type SetPaused = { paused: boolean, };

export type SetRetention = { keep_days: number, max_mb: number, };

export type SetSecret = { name: string, value: string, };

/**
 * Writes `[search] semantic`. The model is fetched by the next search, also if it failed before.
 */
export type SetSemantic = { semantic: boolean, };

/**
 * Sends a `browse` event, and answers once the browser has come back. One that the window began
 * goes on when the command is cancelled, since the window may be closed meanwhile.
 */
export type SignIn = { name: string, };

export type SignInStatus = "signed-in" | "expired" | "signed-out";

export type SignInSummary = {
/**
 * The server's.
 */
name: string, status: SignInStatus,
/**
 * The server has asked for a sign-in, or its entry says that it will.
 */
needed: boolean, issuer: string | null, scopes: Array<string>,
/**
 * When the access token ends.
 */
expires: number | null,
/**
 * There is a refresh token, so it goes on past `expires`.
 */
renews: boolean, };

/**
 * Deletes the tokens, and asks the provider to revoke them.
 */
export type SignOut = { name: string, };

export type SignedOut = {
/**
 * There were tokens to delete.
 */
had_tokens: boolean,
/**
 * The provider has confirmed that they no longer work.
 */
revoked: boolean,
/**
 * Why it could not be told.
 */
problem: string | null, };

export type Sql = "read-only";

export type Status = Record<symbol, never>;

export type Step = { step: string, ok: boolean, detail: string, fix: Fix | null, };

export type Stop = Record<symbol, never>;

export type StopRun = { run: number, };

/**
 * Stops the server and forgets its failure. It starts again on its next use.
 */
export type StopServer = { name: string, };

/**
 * The narrowest profile that allows the calls that the filter finds and that really ran.
 */
export type SuggestProfile = { filter: CallFilter, };

export type SummarizeAudit = Record<symbol, never>;

/**
 * Fetches the registry, unless that was done within a day. Sends `progress`, with no total.
 */
export type SyncCatalog = { force: boolean, };

/**
 * How a server is reached. Values may hold variables.
 */
export type Target = { "kind": "local", command: string, args: Array<string>, env: { [key in string]: string }, cwd: string | null, } | { "kind": "remote", url: string, headers: { [key in string]: string }, oauth: OAuth | null, };

/**
 * A conversation with a title, a state and perhaps a schedule. Its messages are its comments.
 */
export type Task = {
/**
 * Also its conversation's.
 */
id: number, state: TaskState, workspace: string | null, updated: number,
/**
 * Its schedule in words, with the next times.
 */
timing: Timing | null, last_run: RunSummary | null,
/**
 * What its scheduled runs keep from one to the next, as JSON text.
 */
memory: string | null, title: string, text: string,
/**
 * Without it, the one named `default`, else the only one.
 */
agent: string | null,
/**
 * Without it, the agent's.
 */
profile: string | null,
/**
 * A cron expression of five fields.
 */
schedule: string | null, };

export type TaskDraft = { title: string, text: string,
/**
 * Without it, the one named `default`, else the only one.
 */
agent: string | null,
/**
 * Without it, the agent's.
 */
profile: string | null,
/**
 * A cron expression of five fields.
 */
schedule: string | null, };

export type TaskState = "open" | "running" | "waiting" | "done" | "failed";

export type TestKind = "equals" | "one_of" | "glob" | "regex" | "range" | "inside" | "host" | "command" | "sql";

export type Timing = { description: string,
/**
 * Such as `Europe/Berlin`.
 */
zone: string,
/**
 * Empty for a task that was marked done, which is not run again until it is reopened.
 */
next: Array<number>, };

export type TokenSummary = { name: string, profile: string, workspace: string | null,
/**
 * It lists and never calls.
 */
discovery: boolean, created: number, };

export type ToolChange = { id: string, kind: ChangeKind, diff: Array<DiffLine>,
/**
 * Names the definition that is shown, so that accepting it accepts no later one.
 */
digest: string, };

export type ToolGroup = { name: string, summary: string, };

export type ToolInfo = {
/**
 * As rules name it: `mcp.SERVER.TOOL`.
 */
id: string, name: string, title: string | null, description: string, input_schema: Record<string, unknown>, read_only: boolean,
/**
 * What the profile says to a call that no condition matches.
 */
access: Decision,
/**
 * Why some or all clients are not offered this tool.
 */
withheld: string | null, };

export type ToolNode = { id: string, name: string,
/**
 * The start of its description.
 */
summary: string, read_only: boolean, level: Level, source: LevelSource,
/**
 * What a call that no condition matches gets.
 */
access: Verdict,
/**
 * No call could get through, so callers do not see it.
 */
hidden: boolean,
/**
 * How many rules apply to it.
 */
rules: number,
/**
 * It is new or changed, and waits for review.
 */
unreviewed: boolean, };

export type ToolSearch = {
/**
 * The best first.
 */
tools: Array<FoundTool>,
/**
 * Why only words were searched, although the model is switched on.
 */
note: string | null,
/**
 * The time of the search itself, once its index was there.
 */
duration_us: number, };

export type Topic = "status" | "config" | "servers" | "logs" | "secrets" | "activity" | "tokens" | "approvals" | "workspaces" | "clients" | "chat" | "knowledge";

/**
 * What trusting the workspace's config, as it now is, would put in force.
 */
export type TrustReport = { file: string,
/**
 * Names the config that is shown, so that trusting it trusts no later one.
 */
digest: string, servers: Array<TrustServer>,
/**
 * The hosts that it grants.
 */
hosts: Array<string>,
/**
 * The stored secrets that it would get.
 */
secrets: Array<string>,
/**
 * What its profiles set, one line each.
 */
permissions: Array<string>,
/**
 * Against the trusted copy; for an untrusted workspace, the whole file as added.
 */
diff: Array<DiffLine>,
/**
 * The pinned notes that are new or changed since they were reviewed, each under a heading.
 */
notes_diff: Array<DiffLine>, problems: Array<Problem>, root: string, state: TrustState, archived: boolean, has_config: boolean, };

export type TrustServer = { name: string, remote: boolean,
/**
 * The exact command line or URL.
 */
target: string,
/**
 * Its other keys, as written: variables, headers, folder.
 */
details: Array<string>, replaces_user: boolean,
/**
 * What the user's own profiles already say about a server of this name.
 */
inherits: Array<string>, };

export type TrustState = "trusted" | "untrusted" | "changed";

export type TrustWorkspace = { digest: string, };

export type Undo = { token: UndoToken, };

export type UndoToken = number;

export type UngatedServer = { name: string, file: string,
/**
 * Postern has the same server.
 */
imported: boolean, };

/**
 * Writes `[secrets] store = "file"`.
 */
export type UseFileStore = Record<symbol, never>;

/**
 * Ordered from the most open to the strictest.
 */
export type Verdict = "allow" | "ask" | "deny";

/**
 * Never answers: it sends a `changed` event whenever something is worth fetching again.
 */
export type Watch = Record<symbol, never>;

export type WorkspaceSummary = { root: string, state: TrustState, archived: boolean, has_config: boolean, };
