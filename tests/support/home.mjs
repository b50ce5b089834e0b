import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stringify } from "smol-toml";
import { isProcessAlive, sendSignal } from "./processes.mjs";
import { withTimeout, waitUntil } from "./wait.mjs";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const BIN_DIR = path.resolve(ROOT, process.env.POSTERN_BIN_DIR ?? "target/debug");
export const POSTERN = path.join(BIN_DIR, "postern");

/** A temporary user, with nothing of the real one's files, variables or keyring. */
export class Home {
  #cleanups = [];

  constructor(env = {}) {
    /** `HOME`. */
    this.dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "postern-")));
    /** `POSTERN_HOME`. */
    this.data = this.folder(".postern");
    this.configFile = path.join(this.data, "config.toml");
    this.env = {
      HOME: this.dir,
      POSTERN_HOME: this.data,
      PATH: `${path.dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
      SHELL: "/bin/sh",
      LANG: "C.UTF-8",
      XDG_RUNTIME_DIR: this.folder("run"),
      // Left unset, the service would look for the real user's bus.
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.path("run/bus")}`,
      ...env,
    };
    this.configure({});
  }

  path(...parts) {
    return path.resolve(this.dir, ...parts);
  }

  folder(name) {
    fs.mkdirSync(this.path(name), { recursive: true, mode: 0o700 });
    return this.path(name);
  }

  /** Replaces a file in one step, so that a watcher never sees half of it. */
  write(name, content, mode = 0o644) {
    const [file, draft] = [this.path(name), this.path("draft")];
    this.folder(path.dirname(file));
    fs.writeFileSync(draft, content, { mode });
    fs.renameSync(draft, file);
    return file;
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  /** Writes config.toml: text as it is, or tables on top of a free port and the file store. */
  configure(config) {
    const withDefaults = () => stringify({ http: { port: 0 }, secrets: { store: "file" }, ...config });
    this.write(this.configFile, typeof config === "string" ? config : withDefaults());
  }

  /** Declares servers (entries or mocks) under a profile that allows everything, and grants the mocks' hosts. */
  serve(servers, config = {}) {
    this.configure({
      mcp_servers: Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, server.entry ?? server])),
      network: { servers: Object.values(servers).flatMap((server) => grantFor(server.entry ?? server)) },
      profile: { default: { level: "allow", ask_timeout: 0 } },
      ...config,
    });
  }

  /** Starts a program as this user. `child.output()` is all that it wrote so far; it ends with the home. */
  spawn(command, args, { env, cwd = this.dir, record = true } = {}) {
    const child = spawn(command, args, { env: { ...this.env, ...env }, cwd });
    const written = { stdout: "", stderr: "" };
    for (const stream of record ? ["stdout", "stderr"] : ["stderr"]) {
      child[stream].setEncoding("utf8").on("data", (text) => (written[stream] += text));
    }
    child.output = () => written.stdout + written.stderr;
    child.ended = once(child, "close").then(([code]) => ({ code, ...written, output: child.output() }));
    child.stdin.on("error", () => {}); // It may exit without reading.
    this.defer(() => child.kill("SIGKILL"));
    return child;
  }

  /** Runs `postern` to its end: `{code, stdout, stderr, output}`. A string is split at spaces. */
  run(args, { input, ...options } = {}) {
    const child = this.spawn(POSTERN, words(args), options);
    child.stdin.end(input);
    return withTimeout(child.ended, `postern ${args}`);
  }

  /** Like `run`, but it must succeed. Returns its standard output. */
  async runExpectSuccess(args, options) {
    const { code, stdout, output } = await this.run(args, options);
    assert.equal(code, 0, `postern ${args} failed:\n${output}`);
    return stdout;
  }

  /** Like `run`, but it must exit with 1. Returns all that it wrote. */
  async runExpectFailure(args, options) {
    const { code, output } = await this.run(args, options);
    assert.equal(code, 1, `postern ${args} should exit with 1:\n${output}`);
    return output;
  }

  /** What a command prints with `--json`, whatever its exit code. */
  async json(args, options) {
    const { stdout, output } = await this.run([...words(args), "--json"], options);
    assert.match(stdout, /^[[{]/, `postern ${args} printed no JSON:\n${output}`);
    return JSON.parse(stdout);
  }

  /** One server's row of `mcp list`. */
  async server(name, ...flags) {
    return (await this.json(["mcp", "list", ...flags])).find((row) => row.name === name);
  }

  /** The newest audit row of a tool that has this outcome, once there is one. */
  recorded(tool, outcome) {
    const find = async () =>
      (await this.json("audit list")).find((row) => row.tool === tool && row.outcome === outcome);
    return waitUntil(find, `an audit row of ${tool} with the outcome ${outcome}`);
  }

  async killService() {
    const { pid } = await this.json("status");
    sendSignal(pid);
    await waitUntil(() => !isProcessAlive(pid));
  }

  /** The files under `POSTERN_HOME` that hold this text. */
  filesWith(text) {
    const holds = (file) =>
      fs.statSync(file, { throwIfNoEntry: false })?.isFile() && fs.readFileSync(file).includes(text);
    try {
      return fs.readdirSync(this.data, { recursive: true }).filter((name) => holds(path.join(this.data, name)));
    } catch (error) {
      // A running service removes journals and temp folders at any moment.
      if (error.code !== "ENOENT" || error.path === this.data) throw error;
      return this.filesWith(text);
    }
  }

  /** Runs `cleanup` when the home closes, latest first. */
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  async close() {
    // Clients go first, or they would start the service again.
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
    let pid;
    try {
      ({ pid } = await this.json("status"));
      if (pid) await this.runExpectSuccess("stop");
    } finally {
      if (pid && isProcessAlive(pid)) sendSignal(pid);
      fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}

/** A home that closes when the test `t` ends. */
export function createHome(t, env) {
  const home = new Home(env);
  t.after(() => home.close());
  return home;
}

const words = (args) => (typeof args === "string" ? args.split(" ") : args);
const grantFor = ({ url }) => (URL.canParse(url) ? [new URL(url).host] : []);
