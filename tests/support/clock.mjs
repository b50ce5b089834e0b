// A service whose wall clock stands where the test puts it, by libfaketime. Its timers run on as usual, so a jump
// ahead is just what it sees after the machine has slept.
import assert from "node:assert/strict";
import fs from "node:fs";
import { beginCommand } from "./api.mjs";
import { POSTERN } from "./home.mjs";
import { waitUntil } from "./wait.mjs";

function library() {
  const folders = ["", ...fs.readdirSync("/usr/lib")].map((name) => `/usr/lib/${name}`);
  const found = [...folders, "/usr/lib64"].map((folder) => `${folder}/faketime/libfaketimeMT.so.1`).find(fs.existsSync);
  assert.ok(found, "libfaketime is missing; run scripts/setup tests");
  return found;
}

async function startService(home, variables) {
  const env = {
    LD_PRELOAD: library(),
    FAKETIME_TIMESTAMP_FILE: home.path("clock"),
    FAKETIME_NO_CACHE: "1",
    NO_FAKE_STAT: "1",
    ...variables,
  };
  const service = home.spawn(POSTERN, ["serve"], { env });
  // libfaketime leaves these behind when its process is killed.
  const shared = ["faketime_shm", "sem.faketime_sem"].map((name) => `/dev/shm/${name}_${service.pid}`);
  service.on("exit", () => shared.forEach((file) => fs.rmSync(file, { force: true })));
  // Not through the command line, which would start a service on the real clock.
  await waitUntil(async () => "reply" in (await beginCommand(home, "list_approvals").ended), "the service to start");
  return service;
}

/** Times are written as `Date` reads them. The service must not be running yet. */
export function createControlledClock(home) {
  const set = (time) => home.write("clock", `${new Date(time).toISOString().slice(0, 19).replace("T", " ")}\n`);
  return {
    set,
    startService(time) {
      set(time);
      return startService(home, { FAKETIME_DONT_FAKE_MONOTONIC: "1", TZ: "UTC" });
    },
  };
}

/** Starts a service whose timers can be moved on too. Returns `skip(seconds)`. */
export async function startServiceWithControlledClock(home) {
  let skipped = 0;
  home.write("clock", "+0\n");
  await startService(home, { FAKETIME_DONT_FAKE_MONOTONIC: "0" });
  return async (seconds) => {
    home.write("clock", `+${(skipped += seconds)}\n`);
    // It looks at its timers only when something wakes it.
    await beginCommand(home, "list_approvals").ended;
  };
}
