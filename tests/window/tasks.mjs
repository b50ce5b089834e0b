// What the tests of Tasks and Knowledge share.
import { createToolCallStep, sendCommand, createHomeWithProject } from "../support/index.mjs";

export const TASKS = "[aria-label='List of tasks']";
export const NOTES = "[aria-label=Notes]";
export const NOTE = "[aria-label=Note]";
export const FACTS = "[aria-label='Queued facts']";

/** Half a year away, so that it never comes due in a test. */
export const RARELY = `0 9 1 ${((new Date().getMonth() + 6) % 12) + 1} *`;

const PROFILES = {
  coder: { level: "allow", levels: { "git.push": "ask" }, ask_timeout: 600 },
  hasty: { level: "allow", levels: { "mcp.m.write": "ask" }, ask_timeout: 1 },
};

/** A project whose `origin` is a bare repository beside it, and an agent that must ask before it pushes. */
export async function projectHome(t) {
  const made = await createHomeWithProject(t, {
    keys: { profile: "coder" },
    config: { profile: PROFILES },
    files: { "greeting.txt": "Hello\n" },
  });
  const { home, project, here } = made;
  const remote = home.path("remote.git");
  project.git("init", "--quiet", "--bare", remote);
  project.git("remote", "add", "origin", remote);
  project.git("push", "--quiet", "origin", "main");
  // This also makes the workspace known to the window.
  await home.json("trust status", here);
  const ask = (name, input) => sendCommand(home, name, input, { workspace: project.dir });
  const addTask = async (draft) => (await ask("save_task", { draft: { text: "", ...draft } })).id;
  /** Adds a task, and runs it to its end. */
  async function runTask(draft, script) {
    made.model.rescript(script);
    const { conversation, reply } = await ask("run_task", { id: await addTask(draft) });
    await ask("follow_run", { run: reply.run.id, stop_on_leaving: false });
    return conversation;
  }
  /** Best done before a window opens, so that no approval comes and goes over it. */
  const missApproval = (draft, ...before) =>
    runTask({ ...draft, profile: "hasty" }, [...before, createToolCallStep("m__write", {}), "I was refused."]);
  return { ...made, remote, ask, addTask, runTask, missApproval };
}

export const queueing = (add, stale) =>
  createToolCallStep("chat_update_extraction_queue", { add: add.map((text) => ({ text })), stale });

export async function enterProject(window) {
  await window.click("Switch workspace");
  await window.click("project");
  await window.sees("project", "[title='Switch workspace']");
}

export async function openTask(window, title) {
  await window.click("Tasks", "nav button");
  await window.click(title, `${TASKS} button`);
  await window.sees(title, "h1");
}

export async function openKnowledge(window) {
  await window.click("Tasks", "nav button");
  await window.click("Knowledge", "[role=tab]");
}
