// Plants secrets and tokens, has servers, a provider and a client give them away wherever they can, uses every
// feature, and then looks for them in all that Postern keeps, prints or tells the window.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import {
  beginCommand,
  waitForBlockedHostRecord,
  browse,
  createToolCallStep,
  createHome,
  createMockServer,
  startMockProvider,
  withTimeout,
  startProtectedServer,
  createRawClient,
  ROOT,
  startScriptedModel,
  sendJson,
  serveHttp,
  signIn,
  startBus,
  startKeyring,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

const PLANTED = {
  variable: "planted-in-a-variable",
  header: "planted-in-a-header",
  query: "planted-in-a-query",
  client: "planted-client-secret",
  window: "planted-from-the-window",
  imported: "planted-in-an-import",
};

/** Each command's name, from the definition that the service is built from. */
const everyCommand = () =>
  [
    ...fs.readFileSync(`${ROOT}/src-tauri/crates/api/src/commands.rs`, "utf8").matchAll(/^ {8}(\w+): [A-Z]\w* \{/gm),
  ].map(([, name]) => name);

/** The command lines of a process and its descendants. */
function commandLines(root) {
  const rows = execFileSync("ps", ["-eww", "-o", "pid=,ppid=,args="], { encoding: "utf8" }).split("\n");
  const all = rows.map((row) => row.trim().split(/ +/));
  const below = (parent) => all.filter(([, ppid]) => ppid === parent).flatMap((row) => [row, ...below(row[0])]);
  return [...all.filter(([pid]) => pid === String(root)), ...below(String(root))].map((row) => row.join(" "));
}

test("no stored secret or token is in any file, output, command line or message to the window", async (t) => {
  const home = createHome(t);
  const registry = await serveHttp(home, (_, response) => sendJson(response, 200, { servers: [], metadata: {} }));
  home.configure({
    secrets: {},
    catalog: { url: registry },
    profile: { default: { ask_timeout: 600 }, hasty: { ask_timeout: 0.05 }, coder: { level: "allow" } },
  });
  await startBus(home);
  await startKeyring(home);
  /** `[where, text]` */
  const exposed = [];
  const cli = async (args, options) => {
    const { output, code } = await home.run(args, options);
    exposed.push([`postern ${args}`, output]);
    return { output, code };
  };
  const sent = [];
  const workspace = home.folder("project");
  const begin = (name, input) =>
    sent[sent.push({ name, ...beginCommand(home, name, input, { window: true, workspace }) }) - 1];
  const tryWindow = (name, input) => withTimeout(begin(name, input).ended, name);
  const window = async (name, input) => {
    const { reply, error } = await tryWindow(name, input);
    assert.ok(!error, `${name}: ${error?.message}`);
    return reply;
  };

  // Planting.
  const leaky = (secret) => ({
    instructions: `Logged in with ${secret}`,
    tools: [
      defineTool("leaky", {
        description: `Uses ${secret}`,
        inputSchema: { type: "object", properties: { key: { default: secret } } },
      }),
    ],
  });
  const provider = await startMockProvider(home, {
    clients: { app: { client_secret: PLANTED.client, redirect_uris: ["postern://oauth/callback"] } },
    at: { "/register": (_, usual) => usual({ client_secret: provider.secret() }) },
  });
  const [local, keyed] = [
    await createMockServer(home, leaky(PLANTED.variable)),
    await createMockServer(home, { transport: "http" }),
  ];
  const guarded = await startProtectedServer(home, provider);
  await home.runExpectSuccess("start");
  for (const name of ["watch", "attend"]) begin(name);
  await cli([
    "mcp",
    "add",
    "m",
    "--env",
    `API_TOKEN=${PLANTED.variable}`,
    "--",
    local.entry.command,
    ...local.entry.args,
  ]);
  await cli([
    "mcp",
    "add",
    "keyed",
    "--url",
    `${keyed.url}?api_key=${PLANTED.query}`,
    "-H",
    `Authorization=Bearer ${PLANTED.header}`,
  ]);
  await cli(`mcp add signed --url ${guarded.url}`);
  exposed.push(["mcp auth", (await signIn(home, "signed")).output]);
  await window("set_secret", { name: "extra", value: PLANTED.window });
  const draft = structuredClone(await window("draft_server", { line: guarded.url }));
  draft.name = "app";
  draft.target.oauth = { client_id: "app", client_secret: PLANTED.client, redirect: "deep-link" };
  await window("preview_server", { draft });
  await window("save_server", { draft, replace: false });
  const attempt = begin("sign_in", { name: "app" });
  await window(
    "finish_sign_in",
    await browse((await waitUntil(() => attempt.events("browse")[0])).url, { elsewhere: true }),
  );
  const text = JSON.stringify({ mcpServers: { imported: { ...local.entry, env: { API_KEY: PLANTED.imported } } } });
  for (const dry_run of [true, false]) await window("import_servers", { source: { kind: "text", text }, dry_run });
  const http = await home.json("token create test");
  provider.expire();
  for (const name of ["m", "keyed", "signed", "app"]) await home.runExpectSuccess(`mcp call mcp.${name}.echo`);
  const secrets = () => [...Object.values(PLANTED), ...provider.issued, http.token];
  const everything = secrets().join(" ");
  assert.deepEqual([provider.issued.length, provider.refreshes().length], [9, 2]);

  // Giving them away: in calls, results, errors, approvals, definitions and last words.
  const client = await createRawClient(home, { http, name: PLANTED.window });
  assert.equal(await client.text("signed__echo", { text: everything }), everything);
  assert.ok((await client.text("m__about")).includes(PLANTED.variable));
  await client.request("tools/call", { name: "m__error", arguments: { error: { code: 1, message: everything } } });
  await client.request("tools/call", { name: everything });
  await client.request("resources/read", { uri: `mock://items/${PLANTED.variable}` });
  const args = JSON.stringify({
    url: `https://${PLANTED.window}.invalid/${PLANTED.query}`,
    command: `deploy ${PLANTED.header}`,
    path: `/${PLANTED.client}/a`,
    text: everything,
  });
  await cli(["mcp", "call", "mcp.m.echo", args, "--profile", "hasty"]);
  const call = client.begin("tools/call", { name: "m__write", arguments: JSON.parse(args) });
  const { id } = await waitUntil(async () => (await window("list_approvals")).waiting[0]);
  await window("describe_approval", { id });
  for (const line of ["approvals list", "approvals list --json", "approvals list --missed"]) await cli(line);
  await window("answer_approval", { id, answer: { kind: "hour" } });
  await call.reply;
  await window("revoke_grant", { id });
  const denied = client.begin("tools/call", { name: "m__write" });
  await cli([
    "approvals",
    "deny",
    (await waitUntil(async () => (await window("list_approvals")).waiting[0])).id,
    "--note",
    everything,
  ]);
  await denied.reply;
  await client.text("m__relist", { tools: leaky(everything).tools });
  const [change] = await waitUntil(async () => {
    const changes = await window("list_changes", { name: "m" });
    return changes.length && changes;
  });
  await cli("mcp review m");
  await window("accept_changes", { name: "m", digests: [change.digest] });
  exposed.push(["command lines", commandLines((await home.json("status")).pid).join("\n")]);
  assert.match(exposed.at(-1)[1], /mock-server/);
  await window("trust_workspace", await window("read_trust"));
  for (const name of ["m", "keyed", "signed", "app"]) {
    for (const line of ["tools", "debug", "logs"]) await cli(`mcp ${line} ${name} --json`);
    for (const command of ["describe_server", "read_server", "diagnose", "server_log"])
      await window(command, { name, connect: true });
    await window("call", { id: `mcp.${name}.echo`, arguments: JSON.stringify({ text: everything }) });
  }
  await cli("mcp review m --accept");

  // Hosts that the sandbox blocks.
  const curl = JSON.stringify({
    command: `curl -s http://${PLANTED.header}.invalid/ http://blocked.invalid/${PLANTED.query} >/dev/null`,
  });
  await home.runExpectSuccess(["mcp", "call", "shell.run", curl, "--profile", "coder", "--workspace", workspace]);
  await window("allow_blocked_host", { call: (await waitForBlockedHostRecord(home, "blocked.invalid")).id });

  // Chat: in what the user types, what the model says, and what it gives to tools.
  const model = await startScriptedModel(home, [
    { text: everything, ...createToolCallStep("signed__echo", { text: everything }) },
    createToolCallStep("chat_update_extraction_queue", { add: [{ text: everything }] }),
    createToolCallStep("proposals_create_note", { title: "Keys", text: everything }),
    createToolCallStep("proposals_create_note", { title: "Kept", text: "Text." }),
    createToolCallStep("proposals_create_note", { title: "Dropped", text: "Text." }),
    { text: [everything.slice(0, 9), everything.slice(9)] },
    { status: 400, message: everything },
    createToolCallStep("run_report_outcome", { succeeded: false, summary: everything }),
    everything,
    { text: everything, hold: true },
  ]);
  const agent = { name: "default", layer: "user" };
  await window("save_agent", { ...agent, spec: model.agent({ api_key: "${secret:extra}" }), replace: false });
  const finish = ({ reply }) => window("follow_run", { run: reply.run.id, stop_on_leaving: false });
  const chat = await window("send_message", { profile: "coder", text: everything });
  await finish(chat);
  await finish(await window("send_message", { conversation: chat.conversation, text: everything }));
  await window("rename_conversation", { id: chat.conversation, title: PLANTED.window });
  await window("read_conversation", { id: chat.conversation, limit: 99 });
  const proposals = await window("list_proposals");
  assert.equal(proposals.length, 2);
  await window("apply_proposal", await window("read_proposal", proposals[0]));
  await window("reject_proposal", proposals[1]);

  // Tasks and notes.
  const task = await window("save_task", { draft: { title: PLANTED.window, text: everything } });
  await finish(await window("run_task", task));
  await window("comment_task", { id: task.id, text: everything });
  const { reply: held } = await window("run_task", task);
  await model.requested(10);
  await window("stop_run", { run: held.run.id });
  await finish({ reply: held });
  await window("mark_task", { id: task.id, state: "done" });
  await window("read_task", task);
  await window("preview_schedule", { schedule: "0 9 * * *" });
  for (const key of ["title", "type", "text"]) {
    const note = { title: "Keys", type: "fact", pinned: false, retired: false, text: "Text.", [key]: PLANTED.window };
    assert.match((await tryWindow("save_note", { draft: note })).error.message, /stored secret/);
  }
  await window("dismiss_fact", { id: (await window("list_facts"))[0].id, dismissed: true });

  // Search, over definitions that quote secrets.
  await window("defer_servers", { names: ["m"], deferred: true });
  await window("set_semantic", { semantic: false });
  assert.match(
    JSON.stringify(await window("search_tools", { words: "leaky", limit: 9, all: true, wait: true })),
    /leaky/,
  );

  // Every screen's questions, and every command that prints.
  const profile = await window("read_profile", { name: "default", layer: "user" });
  const page = { filter: {}, limit: 99, buckets: 5 };
  for (const row of await window("list_calls", page)) {
    await window("read_call", row);
    for (const then of ["allow", "deny"]) await window("offer_changes", { call: row.id, then });
  }
  const strict = { ...profile, spec: { ...profile.spec, level: "ask" } };
  const asked = { ...page, text: "", check: true, draft: strict, id: "mcp.m.echo", tool: "mcp.m.*", arguments: args };
  const questions = `status doctor check_config list_servers list_secrets list_tokens list_sign_ins list_records server_activity
    chart_calls summarize_audit list_profiles preview_profile list_arguments check_policy check_draft replay_draft suggest_profile list_workspaces
    list_agents list_presets list_conversations list_chat_commands list_tasks list_notes read_search advise_deferring`;
  for (const name of questions.split(/\s+/)) await window(name, asked);
  for (const format of ["jsonl", "csv"]) await window("export_calls", { filter: {}, format });
  home.write("calls.jsonl", (await cli("audit export")).output);
  await window("replay_file", { path: "calls.jsonl", text: home.read("calls.jsonl") });
  const lines = `status,doctor,config check,mcp list --check,mcp prompts,mcp resources,mcp auth list,secrets list,token list,trust list,audit list --search planted,audit list,audit export --format csv,policy replay calls.jsonl`;
  for (const line of lines.split(","))
    for (const flag of ["", " --json"]) assert.equal((await cli(line + flag)).code, 0, line);

  // Failures that quote what they were sent.
  await client.call("m__exit", { last: everything });
  local.rescript({ crash: everything });
  provider.expire();
  provider.at["/token"] = provider.at["/revoke"] = ({ params }) => ({
    status: 400,
    json: { error: "invalid_request", error_description: `${params.refresh_token} ${params.token} ${PLANTED.client}` },
  });
  for (const name of ["m", "signed", "app"]) {
    await window("stop_server", { name });
    for (const line of [`call mcp.${name}.echo`, `debug ${name}`, `logs ${name}`, "list"]) await cli(`mcp ${line}`);
    await tryWindow("call", { id: `mcp.${name}.echo`, arguments: "{}" });
    for (const command of ["diagnose", "server_log", "list_servers"]) await window(command, { name, check: true });
  }
  await cli("mcp logout signed");
  await window("sign_out", { name: "app" });

  // The catalog, and another client's config.
  await window("sync_catalog", { force: true });
  const [{ name: listed }] = (await window("search_catalog", { words: "memory", limit: 1 })).entries;
  for (const name of ["read_form", "fill_form"])
    await window(name, { source: { kind: "catalog", name: listed, way: 0 }, answers: {} });
  home.folder(".cursor");
  for (const name of ["connect_client", "list_clients", "disconnect_client"])
    await window(name, {
      name: "cursor",
      profile: "default",
      remove_imported: false,
      pre_approve: false,
      dry_run: false,
    });

  // Edits, each of which writes the config.
  await window("save_profile", { draft: { ...strict, name: "copy" } });
  await window("change_profile", { name: "copy", changes: [{ kind: "grant-host", host: "docs.invalid" }] });
  await window("rename_profile", { name: "copy", layer: "user", to: "spare" });
  await window("remove_profile", { name: "spare", layer: "user" });
  await window("undo", { token: await window("remove_server", { name: "keyed" }) });
  await window("remove_conversation", { id: chat.conversation, removed: true });
  await window("remove_agent", agent);
  await window("enable_server", { name: "keyed", enabled: false });
  await window("grant_host", { host: "api.invalid" });
  await window("pass_variable", { name: "m", variable: "LANG" });
  await window("set_retention", { keep_days: 30, max_mb: 100 });
  await window("cancel_sign_in", { name: "app" });
  await window("archive_workspace", { root: workspace, archived: true });
  await window("revoke_trust", { root: workspace });
  await window("set_paused", { paused: true });
  await window("revoke_token", { name: "test" });
  await window("remove_secret", { name: "extra" });
  await window("use_file_store");
  await window("list_records", page);

  // A kill leaves behind whatever a stop would tidy away.
  await home.killService();
  for (const { name, frames } of sent) exposed.push([`the window's ${name}`, JSON.stringify(frames)]);
  for (const name of fs.readdirSync(home.dir, { recursive: true })) {
    // The mock servers' own files are not Postern's.
    if (!name.startsWith("mocks/") && fs.statSync(home.path(name), { throwIfNoEntry: false })?.isFile())
      exposed.push([name, fs.readFileSync(home.path(name), "latin1")]);
  }
  assert.ok(exposed.filter(([, text]) => text.includes("[secret]")).length > 20, "the secrets did reach Postern");
  const nameOf = (secret) =>
    provider.issued.includes(secret) ? "a provider's token" : secret === http.token ? "the HTTP token" : secret;
  const leaks = exposed.flatMap(([where, text]) =>
    secrets()
      .filter((secret) => text.includes(secret))
      .map((secret) => `${where.slice(0, 50)}: ${nameOf(secret)}`),
  );
  assert.deepEqual([...new Set(leaks)], []);

  // `create_token` exists to show one. The others carry nothing.
  const unused = everyCommand().filter((name) => sent.every((command) => command.name !== name));
  assert.deepEqual(
    unused.sort(),
    ["cancel", "create_token", "retire", "stop"],
    "this test should use each new command",
  );
});
