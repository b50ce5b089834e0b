import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { createHome } from "./home.mjs";
import { isProcessAlive, sendSignal } from "./processes.mjs";
import { waitUntil } from "./wait.mjs";

export const MOCK_SERVER = path.join(import.meta.dirname, "mock-server.mjs");

/** Sets up mock-server.mjs, which describes `script`. `options` are further keys of its config entry. */
export async function createMockServer(home, script = {}, options = {}) {
  const folder = home.folder(`mocks/${randomUUID().slice(0, 8)}`);
  const log = home.write(`${folder}/log`, "");
  const events = () =>
    fs
      .readFileSync(log, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const server = {
    events,
    /** Changes how it behaves from its next start, without changing how it is declared. */
    rescript: (next) => home.write(`${folder}/script.json`, JSON.stringify(next)),
    /** Lets a `held` start, and calls of `hold`, go on. */
    release: () => home.write(`${folder}/released`, ""),
    /** One for each start. */
    pids: () => events().flatMap(({ started }) => started ?? []),
    /** The messages it got with this method, each with its `line` and any HTTP `headers`. */
    received: (method) =>
      events()
        .flatMap((event) => (event.line ? { ...JSON.parse(event.line), ...event } : []))
        .filter((message) => message.method === method),
    calls: (tool) => server.received("tools/call").filter(({ params }) => params.name === tool),
    called: (tool, count = 1) => waitUntil(() => server.calls(tool)[count - 1], `the server to get a call of ${tool}`),
    cancelled: () =>
      waitUntil(() => events().find((event) => "cancelled" in event), "the server to see a cancellation"),
  };
  server.rescript(script);

  const args = [MOCK_SERVER, folder];
  if (!script.transport || script.transport === "stdio") {
    // Nothing else would end these if Postern failed to.
    if (script.stubborn)
      home.defer(() =>
        events()
          .flatMap((event) => event.started ?? event.child ?? [])
          .filter(isProcessAlive)
          .forEach((pid) => sendSignal(pid)),
      );
    return { ...server, entry: { command: process.execPath, args, ...options } };
  }
  const child = home.spawn(process.execPath, args);
  const [url] = await waitUntil(() => /^http\S+(?=\n)/.exec(child.output()), "the mock server to listen");
  return { ...server, url, host: new URL(url).host, entry: { url, ...options } };
}

/** A tool definition for a script's `tools`. Calling it returns its name. */
export const defineTool = (name, rest) => ({ name, inputSchema: { type: "object" }, ...rest });

/** The usual start of a test: a home whose one server, `m`, is a mock, with every call allowed. */
export async function createHomeWithMock(t, script, options) {
  const home = createHome(t);
  const server = await createMockServer(home, script, options);
  home.serve({ m: server });
  return { home, server };
}

/** What the mock behind `server` says of itself: `{pid, cwd, env, args, modern}`. */
export const getServerInfo = async (client, server = "m") => JSON.parse(await client.text(`${server}__about`));
