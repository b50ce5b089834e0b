// A workspace with an agent, and its tasks.
import { sendCommand } from "./api.mjs";
import { createHomeWithModel } from "./chat.mjs";
import { Project } from "./project.mjs";
import { waitUntil } from "./wait.mjs";

/**
 * What `homeWithModel` gives, and a `project` with these `files`, which is not yet trusted. `here` is the option that
 * runs a command in it, and `tasks` are its tasks.
 */
export async function createHomeWithProject(t, { script, keys, config, files } = {}) {
  const made = await createHomeWithModel(t, script);
  const project = new Project(made.home, { files });
  made.configure(keys, config);
  return { ...made, project, here: { cwd: project.dir }, tasks: createTaskCommands(made.home, project.dir) };
}

/** `postern tasks` in a folder. */
export function createTaskCommands(home, cwd, env) {
  const toCommandLine = (args) => ["tasks", ...args.map(String)];
  const json = (...args) => home.json(toCommandLine(args), { cwd, env });
  const show = (id) => json("show", id);
  return {
    json,
    runExpectSuccess: (...args) => home.runExpectSuccess(toCommandLine(args), { cwd, env }),
    runExpectFailure: (...args) => home.runExpectFailure(toCommandLine(args), { cwd, env }),
    show,
    add: async (...args) => (await json("add", ...args)).id,
    state: async (id) => (await show(id)).state,
    /** Starts a run without waiting for it, as the window does. */
    begin: async (id) => (await sendCommand(home, "run_task", { id })).reply.run.id,
    /** The task, once it is in this state. */
    reaches: (id, state) =>
      waitUntil(() => show(id).then((task) => task.state === state && task), `task ${id} to be ${state}`),
  };
}

/** The value of a call that must succeed and gives JSON. */
export const callToolForJson = async (client, name, args) => JSON.parse(await client.text(name, args));
