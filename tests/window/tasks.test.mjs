import assert from "node:assert/strict";
import test from "node:test";
import { createToolCallStep, waitUntil } from "../support/index.mjs";
import { POPUP, THREAD } from "./chat.mjs";
import { enterProject, openTask, projectHome, RARELY, TASKS } from "./tasks.mjs";
import { KEY, openWindow } from "./window.mjs";

const STATE = "header [role=status]";
const DETAILS = "[aria-label=Details]";

/** Gives a function for all that has been sent to the desktop's notifications since. */
async function watchNotifications(home) {
  const monitor = home.spawn("dbus-monitor", ["--session", "interface=org.freedesktop.Notifications"]);
  await waitUntil(() => monitor.output().includes("NameLost"), "the monitor of the bus");
  return monitor.output;
}

test("tasks", async (t) => {
  const { home, project, model, remote, ask, addTask, missApproval } = await projectHome(t);
  await missApproval({ title: "Unwatched" });
  const window = await openWindow(home);
  const notified = await watchNotifications(home);
  await enterProject(window);

  await t.test("one asks, is answered, edits, commits and pushes", async () => {
    model.rescript(({ results }) =>
      results.length > 0 ? "Over to you." : createToolCallStep("run_request_input", { question: "In which language?" }),
    );
    await window.click("Tasks");
    await window.click("New task");
    await window.fill("Title", "Translate the greeting");
    await window.fill("What to do", "Then **push** it.");
    await window.click("Add task");
    await window.sees("push", "[aria-label='The task'] strong");
    await window.click("Run");
    await window.sees("Waiting for input", STATE);
    await window.sees("In which language?", THREAD);
    await window.sees("1 to attend to", "nav [title=Tasks]");
    await waitUntil(() => /default has a question about .*Translate the greeting/.test(notified()), "the notification");

    model.rescript([
      ({ said }) =>
        createToolCallStep("fs_write", { path: "greeting.txt", content: said === "French" ? "Bonjour\n" : "?" }),
      createToolCallStep("git_commit", { message: "Greet in French" }),
      createToolCallStep("git_push", {}),
      "It is pushed.",
    ]);
    await window.sees("This answers the agent");
    await window.fill("Answer", "French");
    await window.press(KEY.enter);
    const push =
      /branch main at \w+ target origin\/main \(.*remote\.git\).*Greet in French.*greeting\.txt.*Hello.*Bonjour/;
    const pushed = () => project.git("--git-dir", remote, "show", "main:greeting.txt");
    await window.sees(push, `${THREAD} [aria-label=Arguments]`);
    await window.inApproval(() => window.sees(push, "[aria-label=Arguments]"));
    assert.equal(pushed(), "Hello\n");
    await window.click("Allow once");
    await window.sees("It is pushed.", THREAD);
    await window.sees("Done", STATE);
    assert.equal(pushed(), "Bonjour\n");

    await window.click("Show 3 calls");
    await window.sees(/fs\.write.*Done.*git\.commit.*Done.*git\.push.*Done/, POPUP);
    await window.press(KEY.escape);
    await window.seesNo("to attend to", "nav [title=Tasks]");
  });

  await t.test(
    "a schedule is picked in words, a bad one is refused with its cause, and its state is shown",
    async () => {
      const id = await addTask({ title: "Sweep" });
      await openTask(window, "Sweep");
      await window.click("Edit task");
      await window.choose("Repeat", "weekly");
      await window.choose("Day of the week", "5");
      await window.choose("Hour", "17");
      await window.sees(/17:00.*Friday.*Next: Fri, .*17:00/, "[aria-label=Schedule]");
      await window.choose("Repeat", "cron");
      assert.equal(await window.field("Cron expression"), "0 17 * * 5");
      await window.fill("Cron expression", "0 25 * * *");
      await window.sees("25 is not an hour", "dialog [role=alert]");

      await window.fill("Cron expression", RARELY);
      await window.click("Save");
      await window.sees(/Next runs.*09:00.*only while Postern’s service runs/, DETAILS);
      assert.equal((await ask("read_task", { id })).schedule, RARELY);
      model.rescript([createToolCallStep("tasks_set_state", { state: { swept: 12 } }), "Swept."]);
      await window.click("Run");
      await window.sees('"swept": 12', "[aria-label='Kept state']");
      await window.sees("Open", STATE);
      await window.click("Mark done");
      await window.sees("None until it is reopened", DETAILS);
      await window.click("Reopen");
      await window.sees("Open", STATE);
    },
  );

  await t.test("a comment starts no run, is found by search, and outlasts a removal", async () => {
    await addTask({ title: "Harvest" });
    await openTask(window, "Harvest");
    await window.fill("Comment", "Quinces ripen late");
    await window.press(KEY.enter);
    await window.sees("Quinces ripen late", THREAD);
    await window.sees("Open", STATE);
    await window.click("Remove task");
    await window.click("Undo");
    await window.sees("Quinces ripen late", THREAD);
    await window.click("All tasks");
    await window.fill("Search tasks", "quinces");
    await window.sees(/^Open Harvest[^:]*:\d\d$/, TASKS);
    await window.press(KEY.escape);
  });

  await t.test("a missed approval shows on its comment and its row", async () => {
    await window.click("Tasks", "nav button");
    await window.sees("Unwatched 1 approval missed", TASKS);
    await openTask(window, "Unwatched");
    await window.sees("1 approval missed", THREAD);
  });

  await t.test("a run is stopped, and one that is cut off shows as interrupted", async () => {
    model.rescript([
      { text: "First\n", hold: true },
      { text: "Second\n", hold: true },
    ]);
    await addTask({ title: "Endless" });
    await openTask(window, "Endless");
    await window.click("Run");
    await window.sees("First", THREAD);
    await window.click("Stop");
    await window.sees("Stopped", THREAD);
    await window.click("Run");
    await window.sees("Second", THREAD);
    await home.killService();
    await window.sees("Interrupted", STATE);
    await window.sees("1 to attend to", "nav [title=Tasks]");
  });
});
