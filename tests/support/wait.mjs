import { setTimeout as sleep } from "node:timers/promises";

/** Only a broken product reaches this, however busy the machine is. */
export const TIMEOUT_MS = 30_000;

/** Polls until `probe` gives something truthy, and returns that. */
export async function waitUntil(probe, what = String(probe)) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (let pause = 5; ; pause = Math.min(pause * 2, 200)) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(pause);
  }
}

/** Turns a hang into a failure that says what was awaited. */
export function withTimeout(promise, what) {
  const error = new Error(`gave up waiting for ${what}`);
  let timer;
  const deadline = new Promise((_, reject) => (timer = setTimeout(reject, TIMEOUT_MS, error).unref()));
  return Promise.race([promise, deadline]).finally(() => clearTimeout(timer));
}
