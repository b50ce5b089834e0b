// A workspace's to-do list: from the command line, in a run, through the `tasks` tools and by proposal.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  beginCommand,
  createToolCallStep,
  sendCommand,
  expectCommandError,
  callToolForJson,
  createHomeWithProject,
  waitForApproval,
  POSTERN,
  createRawClient,
  repeatResults,
  createTaskCommands,
  runTurn,
  waitUntil,
} from "../../support/index.mjs";

/** Its next time is months away, whenever the tests run. */
const RARELY = `0 0 1 ${((new Date().getMonth() + 6) % 12) + 1} *`;
const ASK = createToolCallStep("run_request_input", { question: "Which colour?" });
const report = (succeeded) => createToolCallStep("run_report_outcome", { succeeded, summary: "It is as it is." });
const profile = (keys) => ({ profile: { default: { level: "allow", ask_timeout: 0, ...keys } } });
const thread = (task) => task.comments.map(({ role, text }) => `${role}: ${text}`);
const titles = (found) => found.map(({ title }) => title).sort();

/** A client in the project whose profile has these groups. */
async function withClient(t, builtins, keys) {
  const made = await createHomeWithProject(t, { config: profile({ builtins, ...keys }) });
  return { ...made, client: await createRawClient(made.home, made.here) };
}

test("add, change, comment, find, finish and remove", async (t) => {
  const { home, here, model, tasks } = await createHomeWithProject(t);
  assert.match((await home.run("tasks", here)).output, /No tasks/);
  const { id } = await home.json(["tasks", "add", " Paint\nthe  fence ", "--text", "-"], { ...here, input: "- twice" });
  await tasks.add("Mow");
  await tasks.runExpectSuccess("edit", id, "--agent", "default", "--profile", "read-only");
  await tasks.runExpectSuccess("comment", id, "Grün, please.");
  await home.runExpectSuccess("restart");
  const task = await tasks.show(id);
  assert.deepEqual(
    [task.title, task.text, task.agent, task.profile, task.state, thread(task)],
    ["Paint the fence", "- twice", "default", "read-only", "open", ["user: Grün, please."]],
  );
  assert.match(await tasks.runExpectSuccess("show", id), /\(open\): Paint the fence.*- twice.*Grün, please\./s);
  for (const words of [["FENCE"], ["twice"], ["grün", "paint"]])
    assert.deepEqual(titles(await tasks.json("list", ...words)), ["Paint the fence"]);
  assert.deepEqual(await tasks.json("list", "%"), []);

  const cleared = await tasks.json("edit", id, "--text", "", "--agent", "", "--profile", "");
  assert.deepEqual([cleared.title, cleared.text, cleared.agent, cleared.profile], ["Paint the fence", "", null, null]);
  await tasks.runExpectSuccess("done", id);
  assert.equal(await tasks.state(id), "done");
  await tasks.runExpectSuccess("reopen", id);
  assert.equal(await tasks.state(id), "open");
  await tasks.runExpectSuccess("remove", id);
  assert.deepEqual([titles(await tasks.json("list")), model.requests], [["Mow"], []]);
});

test("wrong input changes nothing, and says why", async (t) => {
  const { home, here, model, tasks } = await createHomeWithProject(t, { script: ["Hello."] });
  const { conversation } = await runTurn(home, "hello", [], here);
  const id = await tasks.add("Paint");
  const before = await tasks.show(id);
  const long = "x".repeat(49 << 10);
  for (const [cause, ...args] of [
    [/needs a title/, "add", " "],
    [/200 characters/, "add", "é".repeat(201)],
    [/48 KiB/, "add", "Mow", "--text", long],
    [/no agent `defualt`; did you mean `default`/, "add", "Mow", "--agent", "defualt"],
    [/nobody/, "add", "Mow", "--profile", "nobody"],
    [/needs a title/, "edit", id, "--title", ""],
    [/needs a text/, "comment", id, " "],
    [/48 KiB/, "comment", id, long],
    [/invalid value 'first'/, "show", "first"],
    [/no task 18446744073709551615/, "show", "18446744073709551615"],
    ...["show", "edit", "run", "done", "reopen", "remove"].map((verb) => [/there is no task/, verb, conversation]),
    [/there is no task 404/, "comment", 404, "Hello."],
  ]) {
    const { code, output } = await home.run(["tasks", ...args.map(String)], here);
    assert.notEqual(code, 0, output);
    assert.match(output, cause);
  }
  assert.equal((await expectCommandError(home, "mark_task", { id, state: "running" })).field, "state");
  assert.deepEqual([await tasks.show(id), titles(await tasks.json("list"))], [before, ["Paint"]]);
  assert.equal(model.requests.length, 1);
});

test("a task's text is shown as text, and keeps no stored secret", async (t) => {
  const { home, tasks } = await createHomeWithProject(t);
  await home.runExpectSuccess("secrets set key", { input: "the-stored-value" });
  const text = "\x1b[2J the-stored-value";
  const id = await tasks.add(text, "--text", text);
  await tasks.runExpectSuccess("comment", id, text);
  for (const output of [await tasks.runExpectSuccess("list"), await tasks.runExpectSuccess("show", id)])
    assert.ok(!output.includes("\x1b"));
  await home.runExpectSuccess("stop");
  assert.deepEqual(home.filesWith("the-stored-value"), []);
});

test("a run is given the task and its comments, and ends in a comment with its outcome and calls", async (t) => {
  const script = [createToolCallStep("m__write"), report(true), "Painted."];
  const { home, project, model, tasks } = await createHomeWithProject(t, { script });
  const id = await tasks.add("Paint the fence", "--text", "Two coats.");
  await tasks.runExpectSuccess("comment", id, "Green, please.");
  // From another folder, it still runs in its own workspace.
  assert.match(await home.runExpectSuccess(`tasks run ${id}`), /Painted\./);
  const [{ system, messages, tools }] = model.requests;
  assert.match(system, /# Paint the fence\n\nTwo coats\./);
  assert.match(JSON.stringify(messages), /Green, please\./);
  assert.deepEqual(
    tools.filter((name) => name.startsWith("tasks_")).sort(),
    ["comment", "get", "search", "update"].map((name) => `tasks_${name}`),
  );

  const task = await tasks.show(id);
  assert.deepEqual(thread(task), ["user: Green, please.", "note: Started by the user.", "agent: Painted."]);
  const { run } = task.comments.at(-1);
  assert.deepEqual([task.state, run.calls, run.report], ["done", 2, { succeeded: true, summary: "It is as it is." }]);
  assert.deepEqual(
    (await home.json(`audit list --run ${run.id}`)).map(({ tool, workspace }) => [tool, workspace]),
    ["run.report_outcome", "mcp.m.write"].map((tool) => [tool, project.dir]),
  );
});

test("a reported failure or an error fails it, until a run succeeds", async (t) => {
  const { model, tasks } = await createHomeWithProject(t);
  const id = await tasks.add("Paint");
  for (const script of [[report(false), "No paint."], [{ status: 500 }]]) {
    model.rescript(script);
    await tasks.runExpectFailure("run", id);
    assert.equal(await tasks.state(id), "failed");
  }
  model.rescript(["Painted."]);
  await tasks.runExpectSuccess("run", id);
  assert.equal(await tasks.state(id), "done");
});

test("a task's profile takes the place of its agent's", async (t) => {
  const { server, tasks } = await createHomeWithProject(t, { script: [createToolCallStep("m__write"), "Refused."] });
  const id = await tasks.add("Look", "--profile", "read-only");
  await tasks.runExpectSuccess("run", id);
  assert.deepEqual([(await tasks.show(id)).last_run.profile, server.calls("write")], ["read-only", []]);
});

test("a question waits over a restart, and the next comment goes on from there", async (t) => {
  const { home, model, tasks } = await createHomeWithProject(t, { script: [ASK, "Painted."] });
  const id = await tasks.add("Paint the fence");
  const { output } = await home.run(`tasks run ${id}`);
  assert.match(output, new RegExp(`Which colour\\?.*postern tasks comment ${id}`, "s"));
  await home.runExpectSuccess("restart");
  const { state, last_run } = await tasks.show(id);
  assert.deepEqual([state, last_run.question], ["waiting", "Which colour?"]);

  assert.match(await tasks.runExpectSuccess("comment", id, "Green."), /Painted\./);
  const { system, messages, said } = model.requests[1];
  assert.match(system + JSON.stringify(messages), /# Paint the fence.*Which colour\?/s);
  assert.deepEqual([said, await tasks.state(id)], ["Green.", "done"]);
  await tasks.runExpectSuccess("comment", id, "Thanks.");
  assert.equal(model.requests.length, 2);
});

test("a question is not hidden by a state that an agent has set", async (t) => {
  const { model, tasks } = await createHomeWithProject(t);
  const id = await tasks.add("Paint");
  model.rescript([createToolCallStep("tasks_update", { id, state: "open" }), ASK]);
  await tasks.runExpectSuccess("run", id);
  assert.equal(await tasks.state(id), "waiting");
});

test("it has one run at a time, which marking it or removing it stops", async (t) => {
  const { home, model, tasks } = await createHomeWithProject(t, { script: () => ({ hold: true }) });
  const id = await tasks.add("Paint");
  const started = await Promise.all([1, 2, 3].map(() => beginCommand(home, "run_task", { id }).ended));
  assert.equal(started.filter(({ reply }) => reply).length, 1);
  const first = await model.requested();
  await tasks.runExpectSuccess("comment", id, "Take your time.");
  assert.equal(await tasks.state(id), "running");
  await tasks.runExpectSuccess("done", id);
  assert.equal((await tasks.reaches(id, "done")).last_run.state, "stopped");
  await waitUntil(() => first.gone);

  await tasks.begin(id);
  const second = await model.requested(2);
  await tasks.runExpectSuccess("remove", id);
  await waitUntil(() => second.gone);
});

test("ending `tasks run` opens it again, and SIGKILL of the service leaves it interrupted", async (t) => {
  const { home, model, tasks } = await createHomeWithProject(t, { script: () => ({ hold: true }) });
  const id = await tasks.add("Paint");
  const child = home.spawn(POSTERN, ["tasks", "run", String(id)]);
  await model.requested();
  child.kill("SIGKILL");
  await tasks.reaches(id, "open");

  await tasks.begin(id);
  await model.requested(2);
  await home.killService();
  assert.match(await tasks.runExpectSuccess("show", id), /\(interrupted\): Paint/);
  assert.deepEqual([await tasks.state(id), model.requests.length], ["failed", 2]);
});

test("a client finds, reads, changes and comments on tasks, and each call is recorded", async (t) => {
  const { home, client, model, tasks } = await withClient(t, ["tasks"]);
  const [id, other] = [await tasks.add("Paint", "--text", "Two coats."), await tasks.add("Mow")];
  await client.text("tasks_update", { id: other, state: "done" });
  const found = async (args) => titles((await callToolForJson(client, "tasks_search", args)).tasks);
  assert.deepEqual(
    [await found({}), await found({ query: "coats" }), await found({ state: "done" })],
    [["Mow", "Paint"], ["Paint"], ["Mow"]],
  );

  await client.text("tasks_update", { id, text: "Three coats." });
  await client.text("tasks_comment", { id, text: "It took three." });
  const read = await callToolForJson(client, "tasks_get", { id });
  assert.deepEqual([read.title, read.text, read.state], ["Paint", "Three coats.", "open"]);
  assert.match(thread(read).join("\n"), /raw-client changed.*Two coats\..*by raw-client.*It took three\./s);
  for (const tool of ["search", "get", "update", "comment"]) await home.recorded(`tasks.${tool}`, "ok");

  model.rescript([ASK]);
  await tasks.runExpectSuccess("run", id);
  await client.text("tasks_comment", { id, text: "Green." });
  assert.deepEqual([await tasks.state(id), model.requests.length], ["waiting", 1], "only the user answers");
});

test("the tools refuse bad input, and know no other workspace's tasks", async (t) => {
  const { home, client, tasks } = await withClient(t, ["tasks"]);
  const id = await tasks.add("Paint");
  const elsewhere = createTaskCommands(home, home.folder("elsewhere"));
  const foreign = await elsewhere.add("Foreign");
  for (const [tool, args, cause] of [
    ["get", { id: foreign }, /no task/],
    ["update", { id: foreign, title: "Mine" }, /no task/],
    ["comment", { id: foreign, text: "Mine." }, /no task/],
    ["get", { id: -1 }, /-1/],
    ["search", { state: "busy" }, /busy/],
    ["update", { id, state: "waiting" }, /open, done or failed/],
    ["update", { id, title: "" }, /needs a title/],
    ["update", { id, schedule: "* * * * *" }, /schedule/],
    ["update", { id, profile: "coder" }, /profile/],
    ["comment", { id, text: "" }, /needs a text/],
  ])
    assert.match(await client.failure(`tasks_${tool}`, args), cause);
  assert.deepEqual(titles((await callToolForJson(client, "tasks_search", {})).tasks), ["Paint"]);
  assert.deepEqual(titles(await elsewhere.json("list")), ["Foreign"]);
  assert.deepEqual(titles(await home.json("tasks list")), ["Foreign", "Paint"]);
});

test("an agent neither ends a schedule nor wakes one that the user has rested", async (t) => {
  const { client, tasks } = await withClient(t, ["tasks"]);
  const id = await tasks.add("Sweep", "--schedule", RARELY);
  assert.match(await client.failure("tasks_update", { id, state: "done" }), /repeats/);
  await tasks.runExpectSuccess("done", id);
  for (const state of ["open", "failed"]) await client.call("tasks_update", { id, state });
  assert.deepEqual((await tasks.show(id)).timing.next, []);
});

test("the state of a repeating task is a small object", async (t) => {
  const { model, tasks } = await createHomeWithProject(t);
  const id = await tasks.add("Sweep", "--schedule", RARELY);
  const states = [{ at: 1 }, { at: "x".repeat(16 << 10) }, "text"];
  model.rescript([...states.map((state) => createToolCallStep("tasks_set_state", { state })), "Done."]);
  await tasks.runExpectSuccess("run", id);
  assert.match(repeatResults(model.requests[2]), /16 KiB/);
  assert.deepEqual(JSON.parse((await tasks.show(id)).memory), { at: 1 });
});

test("the tools go to the profiles and agents that have them, and under `default` only the writes ask", async (t) => {
  const { home, here, client, configure, model, tasks } = await withClient(t, ["tasks"], {
    level: "ask-writes",
    ask_timeout: 600,
  });
  const ofTasks = (names) => names.filter((name) => name.startsWith("tasks_")).sort();
  const offered = async (name) =>
    ofTasks(await (await createRawClient(home, { ...here, args: ["--profile", name] })).tools());
  assert.deepEqual(await offered("default"), ["tasks_comment", "tasks_get", "tasks_search", "tasks_update"]);
  assert.deepEqual(await offered("read-only"), []);

  const id = await tasks.add("Paint");
  await client.text("tasks_search");
  await client.text("tasks_get", { id });
  for (const tool of ["update", "comment"]) {
    const refusal = client.failure(`tasks_${tool}`, { id, text: "Mine." });
    await home.runExpectSuccess(`approvals deny ${(await waitForApproval(home)).id}`);
    await refusal;
  }
  const { text, comments } = await tasks.show(id);
  assert.deepEqual([text, comments], ["", []]);

  configure({ tool_groups: ["run"] });
  await waitUntil(async () => (await sendCommand(home, "list_agents")).agents[0].spec.tool_groups);
  model.rescript(["Done."]);
  await tasks.runExpectSuccess("run", id);
  assert.deepEqual(ofTasks(model.requests[0].tools), []);
});

test("a proposed task, with its schedule and a comment, exists only once it is applied", async (t) => {
  const { home, client, tasks } = await withClient(t, ["proposals"], { level: "ask-writes" });
  const propose = async (action, args) => (await callToolForJson(client, `proposals_${action}`, args)).id;
  const task = `@ref:${await propose("create_task", { title: "Sweep", text: "The hall.", agent: "default" })}`;
  const schedule = await propose("set_schedule", { task, schedule: RARELY });
  const comments = [];
  for (const text of ["First.", "Second."]) comments.push(await propose("add_comment", { task, text }));
  assert.match(await home.runExpectSuccess(`proposals show ${schedule}`), /will run by itself/);
  assert.deepEqual(await tasks.json("list"), []);

  for (const id of [schedule, ...comments]) await home.runExpectSuccess(`proposals apply ${id}`);
  const [{ id }, ...others] = await tasks.json("list");
  const made = await tasks.show(id);
  assert.deepEqual(
    [made.title, made.text, made.schedule, made.timing.next.length, thread(made), others],
    ["Sweep", "The hall.", RARELY, 5, ["agent: First.", "agent: Second."], []],
  );
  await home.runExpectSuccess(`proposals apply ${await propose("set_schedule", { task: id, schedule: "" })}`);
  assert.equal((await tasks.show(id)).schedule, null);

  const late = await propose("add_comment", { task: String(id), text: "Too late." });
  await tasks.runExpectSuccess("remove", id);
  assert.match(await home.runExpectFailure(`proposals apply ${late}`), /no task/);
});

test("a proposal about a task is checked when it is made", async (t) => {
  const { home, client } = await withClient(t, ["proposals"]);
  const foreign = await createTaskCommands(home, home.folder("elsewhere")).add("Foreign");
  for (const [action, args, cause] of [
    ["create_task", { title: " " }, /needs a title/],
    ["create_task", { title: "Sweep", agent: "nobody" }, /no agent `nobody`/],
    ["create_task", { title: "Sweep", schedule: "0 25 * * *" }, /`25` is not an hour/],
    ["add_comment", { task: "404", text: "Hello." }, /no task 404/],
    ["add_comment", { task: foreign, text: "Hello." }, /no task/],
    ["set_schedule", { task: foreign, schedule: RARELY }, /no task/],
  ])
    assert.match(await client.failure(`proposals_${action}`, args), cause);
  assert.deepEqual(await sendCommand(home, "list_proposals"), []);
});

test("--profile holds for the run that `tasks run` starts", async (t) => {
  const { home, tasks } = await createHomeWithProject(t, { script: [report(true), "Done."] });
  const id = await tasks.add("Paint");
  await home.run(`tasks run ${id} --profile read-only`);
  assert.equal((await tasks.show(id)).last_run.profile, "read-only");
});
