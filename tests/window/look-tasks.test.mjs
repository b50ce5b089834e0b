// Tasks and Knowledge pass axe and hold their layout, in both themes and at the smallest size.
import test from "node:test";
import { createToolCallStep } from "../support/index.mjs";
import { THREAD } from "./chat.mjs";
import { enterProject, FACTS, NOTE, openKnowledge, openTask, projectHome, queueing, RARELY, TASKS } from "./tasks.mjs";
import { openWindow, createScreenCheck } from "./window.mjs";

const LONG =
  "סיכום: a title that goes on for much longer than a row of the list could ever be wide, and then some more";
const TEXT = "Check the **changelog** against `git log`.\n\n- Keep each entry to one line\n- Ask when in doubt";
const LINES = Array.from({ length: 80 }, (_, n) => `Line ${n} of the changelog\n`).join("");

test("tasks and knowledge", async (t) => {
  const { home, project, model, here, ask, addTask, runTask, missApproval } = await projectHome(t);
  const unwatched = await missApproval(
    { title: "Tidy the backlog", schedule: RARELY },
    createToolCallStep("tasks_set_state", { state: { last_seen: 412 } }),
  );
  await ask("remove_conversation", { id: unwatched, removed: true });
  const window = await openWindow(home, { small: true });
  const visit = createScreenCheck(t, window);

  await enterProject(window);
  await visit("tasks-empty", ["Tasks"], "No tasks yet");
  await window.click("New task");
  await window.choose("Repeat", "weekly");
  await visit("task-form", [], "Next:", "dialog");
  await window.click("Cancel");
  await visit("knowledge-untrusted", ["Knowledge"], "Review and trust");
  await home.runExpectSuccess("trust --yes", here);
  await visit("knowledge-empty", [], "No notes yet");

  const id = await addTask({ title: LONG });
  await runTask({ title: "Look around" }, [
    queueing(["The tests need Docker, and take about four minutes.", "Builds are slow."]),
    queueing([], [2]),
    createToolCallStep("tasks_comment", { id, text: "This may be **done** already." }),
    "Queued.",
  ]);
  await ask("remove_conversation", { id: unwatched, removed: false });
  await runTask({ title: "Update the dependencies" }, [{ status: 400, message: "The model is not loaded." }]);
  await runTask({ title: "Write the release notes", text: TEXT }, [
    createToolCallStep("run_request_input", { question: "Which version is this?" }),
    "I need the version.",
  ]);
  await window.click("Tasks", "nav button");
  await visit("tasks", [], "Which version is this?", TASKS);
  await visit("task-comment", [LONG], "already", THREAD);
  await openTask(window, "Tidy the backlog");
  await visit("task-scheduled", [], "1 approval missed", THREAD);
  await openTask(window, "Write the release notes");
  await visit("task-waiting", [], "Which version is this?", THREAD);

  project.write(".postern/knowledge/releases.md", `---\ntitle: Releases\ntype: how-to\npinned: true\n---\n${TEXT}`);
  project.write(".postern/knowledge/long.md", `---\ntitle: "${LONG}"\nretired: true\n---\nOld.`);
  project.write(".postern/knowledge/broken.md", "---\npinned: perhaps\n---\n");
  await openKnowledge(window);
  await window.sees("1 file cannot be read");
  await visit("knowledge", [], "changelog", `${NOTE} strong`);
  await visit("note-editor", ["Edit"], "Preview");
  project.write(".postern/knowledge/releases.md", "# Releases\n\nChanged in an editor.");
  await visit("note-stale", ["What the file says now"], "Changed in an editor.");
  await visit("facts", ["Queued facts"], "Stale", FACTS);

  project.write("CHANGELOG.md", LINES);
  project.write("greeting.txt", "Hello, 1.0\n");
  project.git("add", "CHANGELOG.md", "greeting.txt");
  project.git("commit", "--quiet", "--message=Write the release notes");
  model.rescript([createToolCallStep("git_push", {})]);
  await openTask(window, "Write the release notes");
  await window.fill("Answer", "1.0");
  await window.click("Answer", "form button");
  await window.armed("Allow once");
  await window.until(() => window.shows("[aria-label=Approval]"), "all of the approval in the thread");
  await visit("task-push", [], "CHANGELOG.md", THREAD);
  await window.inApproval(async () => {
    await window.armed("Allow once");
    await visit("approval-push", [], /git\.push in project.*CHANGELOG\.md/);
  });
});
