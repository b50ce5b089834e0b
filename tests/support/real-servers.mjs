import path from "node:path";
import { ROOT } from "./home.mjs";
import { freePort } from "./processes.mjs";
import { waitUntil } from "./wait.mjs";

const npmServer = (name) => path.join(ROOT, `tests/node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const venv = (name) => path.join(ROOT, "tests/.venv/bin", name);

export const PYTHON = venv("python");
export const LOOPBACK_ONLY = path.join(import.meta.dirname, "loopback.cjs");

/** Config entries for the official servers. */
export const realServers = {
  everything: () => ({ command: process.execPath, args: [npmServer("everything"), "stdio"] }),
  filesystem: (folder) => ({ command: process.execPath, args: [npmServer("filesystem"), folder] }),
  git: (repository) => ({ command: venv("mcp-server-git"), args: ["--repository", repository] }),
  time: () => ({ command: venv("mcp-server-time"), args: ["--local-timezone", "UTC"] }),

  /** Starts the everything server with the transport `streamableHttp` or `sse`. */
  async remoteEverything(home, transport) {
    const port = await freePort();
    const child = home.spawn(process.execPath, ["-r", LOOPBACK_ONLY, npmServer("everything"), transport], {
      env: { PORT: port },
    });
    await waitUntil(() => child.output().includes(`port ${port}`));
    return { url: `http://127.0.0.1:${port}/${transport === "sse" ? "sse" : "mcp"}` };
  },
};
