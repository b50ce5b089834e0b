import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { sendCommand } from "./api.mjs";
import { createRawClient } from "./raw-client.mjs";
import { getResultText } from "./sdk-client.mjs";
import { waitUntil } from "./wait.mjs";

/** A git repository in a home, whose `coder` profile allows all that a profile can, and refuses what still asks. */
export class Project {
  /** `files` are committed. `profile` adds to `coder`. */
  constructor(home, { files = {}, profile, name = "project" } = {}) {
    this.home = home;
    this.dir = home.folder(name);
    home.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.invalid\n");
    for (const [name, content] of Object.entries(files)) this.write(name, content);
    this.git("init", "--quiet", "--initial-branch=main");
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message=Begin");
    this.configure(profile);
  }

  configure(profile, config) {
    this.home.configure({ profile: { coder: { level: "allow", ask_timeout: 0, ...profile } }, ...config });
  }

  path(name) {
    return path.resolve(this.dir, name);
  }

  write(name, content, mode) {
    return this.home.write(this.path(name), content, mode);
  }

  read(name) {
    return this.home.read(this.path(name));
  }

  has(name) {
    return fs.existsSync(this.path(name));
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.dir, env: this.home.env, encoding: "utf8", stdio: "pipe" });
  }

  /** A raw client under `coder`, with `sh(line)`, which must succeed, and `trySh(line)`, which may fail. */
  async client(options) {
    const client = await createRawClient(this.home, { args: ["--profile", "coder"], cwd: this.dir, ...options });
    client.sh = (line) => client.text("shell_run", { command: line });
    client.trySh = async (line) => getResultText(await client.call("shell_run", { command: line }));
    return client;
  }
}

/** The approval that waits, once there is one. */
export const waitForApproval = (home) => waitUntil(async () => (await sendCommand(home, "list_approvals")).waiting[0]);

/** The audit row that says this host was blocked, once there is one. */
export function waitForBlockedHostRecord(home, host) {
  const matches = (row) => row.tool.endsWith("network:connect") && row.arguments.host === host;
  return waitUntil(async () => (await home.json("audit list")).find(matches), `${host} to be recorded as blocked`);
}
