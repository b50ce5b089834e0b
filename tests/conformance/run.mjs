// Runs the official conformance suite against Postern: `run.mjs [server|client] [REVISION]`, by default all four.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { freePort, Home, LOOPBACK_ONLY, PYTHON, REVISION, ROOT, waitUntil } from "../support/index.mjs";

const installed = path.join(process.env.POSTERN_CACHE, "conformance");
const results = path.join(ROOT, "target/conformance");

async function suite(role, revision, ...args) {
  const output = path.join(results, `${role}-${revision}`);
  fs.rmSync(output, { recursive: true, force: true });
  const program = path.join(installed, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  const flags = ["--requirements", revision, "-o", output];
  const child = spawn(process.execPath, ["-r", LOOPBACK_ONLY, program, role, ...flags, ...args], {
    cwd: import.meta.dirname,
    stdio: "inherit",
  });
  return (await once(child, "exit"))[0] === 0;
}

const roles = {
  /** Postern stands in front of the reference server, and serves it under its own names. */
  async server(revision) {
    const home = new Home();
    try {
      const port = await freePort();
      const env = { PYTHONPATH: path.join(installed, "python-sdk/examples/servers/everything-server") };
      const reference = home.spawn(PYTHON, ["-m", "mcp_everything_server", "--port", port], { env });
      await waitUntil(() => reference.output().includes("Uvicorn running"), "the reference server");
      home.serve({ reference: { url: `http://127.0.0.1:${port}/mcp`, review_changes: false } });
      const { token, url } = await home.json("token create conformance");
      return await suite("server", revision, "--url", new URL(`/t/${token}/mcp/reference`, url).href);
    } finally {
      await home.close();
    }
  },

  // The scenarios all run at once, hence the long time-out.
  client: (revision) => suite("client", revision, "--command", "node client.mjs", "--timeout", "120000"),
};

function chosen(all) {
  const named = all.filter((one) => process.argv.includes(one));
  return named.length ? named : all;
}

const verdicts = [];
for (const role of chosen(Object.keys(roles))) {
  for (const revision of chosen(Object.values(REVISION))) {
    const passed = await roles[role](revision);
    verdicts.push(`${passed ? "passed" : "FAILED"}  Postern as the ${role}, ${revision}`);
    if (!passed) process.exitCode = 1;
  }
}
console.log(`\n${verdicts.join("\n")}\nDetails are in ${results}`);
