import { spawnSync } from "node:child_process";
import { freePort, sendSignal, startBus, waitUntil } from "../support/index.mjs";

/** Starts a display and a session bus for this home. Gives the variable that names the display. */
export async function startDesktop(home) {
  const xvfb = home.spawn("Xvfb", ["-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"]);
  // Asked politely, it takes its socket with it.
  home.defer(() => (xvfb.kill(), xvfb.ended));
  const [number] = await waitUntil(() => /^\d+$/m.exec(xvfb.output()), "the display");
  await startBus(home);
  return { DISPLAY: `:${number}` };
}

/** Starts a desktop and WebKitWebDriver for this home, and opens `binary` there. */
export async function startSession(home, binary, env) {
  const display = await startDesktop(home);
  const port = await freePort();
  const driver = home.spawn("WebKitWebDriver", [`--port=${port}`], {
    env: { ...display, TAURI_AUTOMATION: "true", TAURI_WEBVIEW_AUTOMATION: "true", NO_AT_BRIDGE: "1", ...env },
  });
  const request = async (method, route, body) => {
    const response = await fetch(`http://127.0.0.1:${port}${route}`, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (response.ok) return value;
    const message = `${route}: ${value.error}: ${value.message}\n${driver.output()}`;
    throw Object.assign(new Error(message), { code: value.error });
  };
  await waitUntil(() => request("GET", "/status").catch(() => false), "WebKitWebDriver");

  const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": { binary } } };
  const { sessionId } = await request("POST", "/session", { capabilities });
  const app = Number(spawnSync("pgrep", ["-P", String(driver.pid)], { encoding: "utf8" }).stdout.split("\n")[0]);
  home.defer(() =>
    request("DELETE", `/session/${sessionId}`).catch((error) => {
      if (app) sendSignal(app);
      // The driver gives up if the approval window closes by itself at that moment.
      if (error.code !== "no such window") throw error;
    }),
  );
  return {
    get: (route) => request("GET", `/session/${sessionId}${route}`),
    post: (route, body = {}) => request("POST", `/session/${sessionId}${route}`, body),
    /** Starts a program on this desktop. */
    spawn: (command, args) => home.spawn(command, args, { env: { ...display, NO_AT_BRIDGE: "1" } }).ended,
    xdotool: (...args) => home.spawn("xdotool", args.map(String), { env: display }).ended,
  };
}
