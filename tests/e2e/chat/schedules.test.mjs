// Tasks that repeat, on a clock that the tests move. Dates are in the past, whose rules of daylight saving are settled.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  createToolCallStep,
  sendCommand,
  expectCommandError,
  createControlledClock,
  createHomeWithProject,
  waitForApproval,
  withTimeout,
  repeatResults,
  createTaskCommands,
  waitUntil,
} from "../../support/index.mjs";

const utc = (at) => new Date(at).toISOString().slice(5, 16).replace("T", " ");
const moment = (time) => `2025-${time.replace(" ", "T")}Z`;

/** One task on a schedule, made at the time `from`. All times are in UTC, as `MM-DD hh:mm` of 2025. */
async function scheduled(t, schedule, from, { zone = "UTC", script = () => "Done.", ...options } = {}) {
  const made = await createHomeWithProject(t, { script, ...options });
  const { home, project } = made;
  const [clock, tasks] = [createControlledClock(home), createTaskCommands(home, project.dir, { TZ: zone })];
  let service = await clock.startService(moment(from));
  const bell = await tasks.add("Wake the scheduler");
  const id = await tasks.add("Sweep", "--schedule", schedule);

  const read = () => sendCommand(home, "read_task", { id });
  const comments = async () => (await tasks.show(id)).comments;
  const dealtWith = (time) =>
    waitUntil(async () => !((await read()).timing?.next[0] <= Date.parse(moment(time))), `what is due at ${time}`);
  const idle = () => waitUntil(async () => (await read()).state !== "running");
  /** Moves the clock, and waits until what is due was started or skipped. */
  async function jump(time) {
    clock.set(moment(time));
    await sendCommand(home, "comment_task", { id: bell, text: time });
    await dealtWith(time);
  }
  return {
    ...made,
    tasks,
    id,
    clock,
    jump,
    idle,
    /** Goes to each time in turn, and lets its run end. */
    async visit(...times) {
      for (const time of times) await jump(time).then(idle);
    },
    async restart(time, signal) {
      await (signal ? service.kill(signal) : home.runExpectSuccess("stop"));
      await withTimeout(service.ended, "the service to end");
      service = await clock.startService(moment(time));
      await dealtWith(time).then(idle);
    },
    next: async () => (await read()).timing.next.map(utc),
    runs: async () => (await comments()).filter(({ run }) => run).map(({ at }) => utc(at)),
    skips: async () => (await comments()).map(({ text }) => text).filter((text) => /skipped/.test(text)),
  };
}

describe("on a controlled clock", { skip: process.platform !== "linux" && "it needs libfaketime" }, () => {
  test("a schedule is told in words, with its next times in the zone where it was set", async (t) => {
    const { home, project, tasks, id, next } = await scheduled(t, "0 9 * * MON-FRI", "01-10 12:00", {
      zone: "Asia/Kolkata",
    });
    const times = ["01-13 03:30", "01-14 03:30", "01-15 03:30", "01-16 03:30", "01-17 03:30"];
    assert.deepEqual(await next(), times);
    assert.match(await tasks.runExpectSuccess("show", id), /09:00.*Monday.*\(Asia\/Kolkata\)\n {2}2025-01-13 09:00/);
    assert.match(await tasks.runExpectSuccess("list"), /Sweep.*next 2025-01-13 09:00/);

    const abroad = createTaskCommands(home, project.dir, { TZ: "America/New_York" });
    assert.equal((await abroad.json("edit", id, "--title", "Mop")).timing.zone, "Asia/Kolkata");
    assert.deepEqual(await next(), times);
    assert.equal((await abroad.json("edit", id, "--schedule", "@daily")).timing.zone, "America/New_York");
    assert.equal((await next())[0], "01-11 05:00");
    assert.equal((await abroad.json("edit", id, "--schedule", "")).timing, null);

    const preview = await sendCommand(home, "preview_schedule", { schedule: "*/20 * * * *" });
    assert.deepEqual([preview.zone, ...preview.next.slice(0, 2).map(utc)], ["UTC", "01-10 12:20", "01-10 12:40"]);
  });

  test("it starts by itself when its time comes, and stays open", async (t) => {
    const { model, tasks, id, clock, idle, runs, next } = await scheduled(t, "0 9 * * *", "01-10 08:59:59");
    clock.set(moment("01-10 09:00"));
    assert.match((await model.requested()).system, /It repeats.*# Sweep/s);
    await idle();
    const { state, comments } = await tasks.show(id);
    assert.deepEqual([state, ...comments.map(({ text }) => text)], ["open", "Started by its schedule.", "Done."]);
    assert.deepEqual([await runs(), (await next())[0]], [["01-10 09:00"], "01-11 09:00"]);
  });

  test("after a sleep it catches up once", async (t) => {
    const { visit, runs } = await scheduled(t, "0 * * * *", "01-10 08:30");
    await visit("01-10 08:59", "01-10 09:00", "01-13 17:20", "01-13 17:59", "01-13 18:00");
    assert.deepEqual(await runs(), ["01-10 09:00", "01-13 17:20", "01-13 18:00"]);
  });

  test("a restart repeats nothing, and catches up once on what it missed", async (t) => {
    const { visit, restart, runs } = await scheduled(t, "0 9 * * *", "01-10 08:00");
    await visit("01-10 09:00");
    await restart("01-10 09:00:20");
    await restart("01-15 12:00");
    await restart("01-15 12:01", "SIGKILL");
    await visit("01-16 09:00");
    assert.deepEqual(await runs(), ["01-10 09:00", "01-15 12:00", "01-16 09:00"]);
  });

  test("a clock that is set back an hour repeats nothing", async (t) => {
    const { visit, runs } = await scheduled(t, "0 9 * * *", "01-10 08:00");
    await visit("01-10 09:00", "01-10 08:00", "01-10 09:00", "01-11 09:00");
    assert.deepEqual(await runs(), ["01-10 09:00", "01-11 09:00"]);
  });

  // Each is looked at every half hour, from `from` until `to`.
  for (const [change, zone, schedule, from, to, expected, following] of [
    ["spring", "Europe/Berlin", "30 2 * * *", "03-29 23:45", "03-30 03:00", ["01:00"], "03-31 00:30"],
    ["autumn", "Europe/Berlin", "30 2 * * *", "10-25 23:45", "10-26 03:00", ["00:30"], "10-27 01:30"],
    ["spring", "America/New_York", "0 2,3 * * *", "03-09 05:45", "03-09 08:30", ["07:00"], "03-10 06:00"],
    ["autumn", "America/New_York", "0 1,2 * * *", "11-02 04:45", "11-02 07:30", ["05:00", "07:00"], "11-03 06:00"],
    ["spring", "Europe/Berlin", "0 * * * *", "03-29 23:45", "03-30 02:30", ["00:00", "01:00", "02:00"], "03-30 03:00"],
    ["autumn", "Europe/Berlin", "0 * * * *", "10-25 23:45", "10-26 02:30", ["00:00", "01:00", "02:00"], "10-26 03:00"],
  ]) {
    test(`the change in ${change} neither skips nor doubles "${schedule}" in ${zone}`, async (t) => {
      const { visit, runs, next } = await scheduled(t, schedule, from, { zone });
      const half = 30 * 60_000;
      for (let at = Date.parse(moment(from)) + half / 2; at <= Date.parse(moment(to)); at += half) await visit(utc(at));
      assert.deepEqual(
        await runs(),
        expected.map((time) => `${to.slice(0, 5)} ${time}`),
      );
      assert.equal((await next())[0], following);
    });
  }

  test("waking in the hour that comes twice does not double its run", async (t) => {
    const { visit, restart, runs } = await scheduled(t, "30 2 * * *", "10-25 23:00", { zone: "Europe/Berlin" });
    await visit("10-26 01:10");
    await restart("10-26 01:20");
    await visit("10-26 01:30", "10-27 01:30");
    assert.deepEqual(await runs(), ["10-26 01:10", "10-27 01:30"]);
  });

  test("runs never overlap: the times that pass meanwhile are skipped, with one note", async (t) => {
    const script = [{ text: "Slow.", hold: true }, "Quick."];
    const { model, tasks, id, jump, idle, visit, runs, skips } = await scheduled(t, "* * * * *", "01-10 09:00", {
      script,
    });
    for (const time of ["01-10 09:01", "01-10 09:02", "01-10 09:03"]) await jump(time);
    assert.match(await tasks.runExpectFailure("run", id), /still at work/);
    model.release();
    await idle();
    assert.equal(await tasks.state(id), "open");
    await visit("01-10 09:04");
    assert.deepEqual(await runs(), ["01-10 09:01", "01-10 09:04"]);
    assert.deepEqual(await skips(), ["A scheduled run was skipped: the last run is still at work."]);
  });

  test("a question holds the schedule until it is answered", async (t) => {
    const script = [createToolCallStep("run_request_input", { question: "Which room?" }), "Swept.", "Swept again."];
    const { tasks, id, visit, runs, skips } = await scheduled(t, "0 9 * * *", "01-10 08:00", { script });
    await visit("01-10 09:00", "01-11 09:00", "01-12 09:00", "01-12 10:00");
    assert.equal(await tasks.state(id), "waiting");
    assert.deepEqual(await skips(), ["A scheduled run was skipped: the last run still waits for an answer."]);
    assert.match(await tasks.runExpectSuccess("comment", id, "The hall."), /Swept\./);
    await visit("01-13 09:00");
    assert.deepEqual(await runs(), ["01-10 09:00", "01-12 10:00", "01-13 09:00"]);
  });

  test("nothing starts while Postern is paused, which is no failure of the task", async (t) => {
    const { home, tasks, id, visit, runs, skips } = await scheduled(t, "0 9 * * *", "01-10 08:00");
    await home.runExpectSuccess("pause");
    await visit("01-10 09:00", "01-11 09:00");
    const state = await tasks.state(id);
    await home.runExpectSuccess("resume");
    await visit("01-11 10:00", "01-12 09:00");
    assert.deepEqual(await runs(), ["01-12 09:00"]);
    assert.match((await skips()).join("\n"), /^A scheduled run was skipped: .*paused.*$/);
    assert.equal(state, "open");
  });

  test("one whose agent has gone fails with the cause, and runs again once it is back", async (t) => {
    const { home, configure, tasks, id, visit, runs, skips } = await scheduled(t, "0 9 * * *", "01-10 08:00");
    const agents = (count) => waitUntil(async () => (await sendCommand(home, "list_agents")).agents.length === count);
    configure({}, { agent: {} });
    await agents(0);
    await visit("01-10 09:00");
    assert.equal(await tasks.state(id), "failed");
    assert.match((await skips())[0], /no agent/);
    configure();
    await agents(1);
    await visit("01-11 09:00");
    assert.deepEqual([await runs(), await tasks.state(id)], [["01-11 09:00"], "open"]);
  });

  test("done rests it, reopening does not catch up, and removing ends it", async (t) => {
    const { model, tasks, id, clock, visit, runs, next } = await scheduled(t, "0 9 * * *", "01-10 08:00");
    await tasks.runExpectSuccess("done", id);
    await visit("01-10 09:00", "01-12 10:00");
    assert.deepEqual([await next(), await tasks.state(id)], [[], "done"]);
    await tasks.runExpectSuccess("reopen", id);
    await visit("01-13 09:00");
    assert.deepEqual(await runs(), ["01-13 09:00"]);

    await tasks.runExpectSuccess("remove", id);
    const later = await tasks.add("Later", "--schedule", "0 9 * * *");
    clock.set(moment("01-14 09:00"));
    await tasks.runExpectSuccess("comment", later, "Now.");
    assert.match((await model.requested(2)).system, /# Later/);
    await tasks.reaches(later, "open");
    assert.equal(model.requests.length, 2);
  });

  test("a run by hand leaves the next time as it is", async (t) => {
    const { tasks, id, visit, runs } = await scheduled(t, "0 9 * * *", "01-10 08:00");
    await tasks.runExpectSuccess("run", id);
    await visit("01-10 09:00");
    assert.deepEqual(await runs(), ["01-10 08:00", "01-10 09:00"]);
  });

  test("a run that SIGKILL cuts off shows as interrupted, and is not repeated", async (t) => {
    const script = [createToolCallStep("m__hold"), "Done."];
    const { server, tasks, id, jump, visit, restart, runs } = await scheduled(t, "0 9 * * *", "01-10 08:00", {
      script,
    });
    await jump("01-10 09:00");
    await server.called("hold");
    await restart("01-10 09:00:30", "SIGKILL");
    const { state, last_run } = await tasks.show(id);
    assert.deepEqual([state, last_run.state], ["failed", "interrupted"]);
    assert.match(await tasks.runExpectSuccess("list"), /interrupted +Sweep/);
    await visit("01-10 12:00", "01-11 09:00");
    assert.deepEqual([await runs(), server.calls("hold").length], [["01-10 09:00", "01-11 09:00"], 1]);
  });

  test("its state is kept from run to run and over a restart, for that task alone", async (t) => {
    const { model, tasks, visit, restart } = await scheduled(t, "0 9 * * *", "01-10 08:00");
    const seen = [];
    const read = [createToolCallStep("tasks_get_state"), (request) => (seen.push(repeatResults(request)), "Read.")];
    const kept = '{"seen":41,"by":"é"}';
    model.rescript([createToolCallStep("tasks_set_state", `{"state":${kept}}`), ...read, ...read, ...read]);
    await visit("01-10 09:00");
    await restart("01-11 09:00");
    await tasks.runExpectSuccess("run", await tasks.add("Other", "--schedule", "0 0 1 1 *"));
    assert.deepEqual(
      seen.map((text) => JSON.parse(text)),
      [JSON.parse(kept), JSON.parse(kept), {}],
    );
  });

  test("an ask that nobody answers is refused, and shown", async (t) => {
    const script = [createToolCallStep("m__write"), repeatResults];
    const config = { profile: { default: { ask_timeout: 1 } } };
    const { home, server, tasks, id, visit } = await scheduled(t, "0 9 * * *", "01-10 08:00", { script, config });
    await visit("01-10 09:00");
    const { last_run } = await waitUntil(() => tasks.show(id).then((task) => task.last_run.missed > 0 && task));
    assert.deepEqual([last_run.calls, last_run.missed, server.calls("write")], [1, 1, []]);
    const [missed] = (await sendCommand(home, "list_approvals")).missed;
    assert.deepEqual([missed.tool, missed.run], ["mcp.m.write", last_run.id]);
  });

  test("an ask that is answered lets it go on", async (t) => {
    const script = [createToolCallStep("m__write"), repeatResults];
    const config = { profile: { default: { ask_timeout: 600 } } };
    const { home, tasks, id, jump, idle } = await scheduled(t, "0 9 * * *", "01-10 08:00", { script, config });
    await jump("01-10 09:00");
    await home.runExpectSuccess(`approvals allow ${(await waitForApproval(home)).id}`);
    await idle();
    assert.equal((await tasks.show(id)).comments.at(-1).text, "written");
  });
});

test("a bad expression is refused with its cause", async (t) => {
  const { home, tasks } = await createHomeWithProject(t);
  for (const [schedule, cause] of [
    ["0 9 * *", /needs 5 fields.*has 4/],
    ["0 0 9 * * *", /needs 5 fields.*has 6/],
    ["every day", /needs 5 fields/],
    ["60 9 * * *", /`60` is not a minute/],
    ["*/0 * * * *", /`\*\/0` is not a minute/],
    ["0 24 * * *", /`24` is not an hour/],
    ["0 9 0 * *", /`0` is not a day of the month/],
    ["0 9 * 13 *", /`13` is not a month/],
    ["0 9 * * FUNDAY", /`FUNDAY` is not a weekday/],
    ["0 9 * * ٣", /is not a weekday/],
    ["0 0 30 2 *", /never comes/],
    ["@reboot", /`@reboot` is not a schedule: .*not a time/],
  ]) {
    const { code, output } = await home.run(["tasks", "add", "Sweep", "--schedule", schedule]);
    assert.notEqual(code, 0, schedule);
    assert.match(output, cause);
    assert.equal((await expectCommandError(home, "preview_schedule", { schedule })).field, "schedule");
  }
  assert.deepEqual(await home.json("tasks list"), []);
  assert.equal((await tasks.json("add", "Leap", "--schedule", " 0  0\t29 feb * ")).schedule, "0 0 29 feb *");
});
