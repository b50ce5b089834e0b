import { freePort, createRecordingBrowser, waitUntil } from "../support/index.mjs";

const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-dev-shm-usage",
  // Whatever a page or the browser itself asks for, it stays on this machine.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  // It does not start as root with its sandbox.
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

/** Headless Chromium as the user's browser. `env` makes the window send its links here. */
export async function startChromium(home) {
  const port = await freePort();
  // Its own bus would have it wait for a keyring.
  const driver = home.spawn("chromedriver", [`--port=${port}`], { env: { DBUS_SESSION_BUS_ADDRESS: "disabled:" } });
  const request = async (method, route, body) => {
    const response = await fetch(`http://127.0.0.1:${port}${route}`, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${route}: ${value.message}\n${driver.output()}`);
    return value;
  };
  await waitUntil(() => request("GET", "/status").catch(() => false), "chromedriver");
  const alwaysMatch = {
    // A page that leads to another program's link never finishes loading.
    pageLoadStrategy: "none",
    "goog:chromeOptions": { args: [...FLAGS, `--user-data-dir=${home.folder("chromium")}`] },
    "goog:loggingPrefs": { performance: "ALL" },
  };
  const { sessionId } = await request("POST", "/session", { capabilities: { alwaysMatch } });
  home.defer(() => request("DELETE", `/session/${sessionId}`));

  const post = (route, body = {}) => request("POST", `/session/${sessionId}${route}`, body);
  const find = async (value) => {
    const look = () => post("/element", { using: "css selector", value }).catch(() => false);
    return `/element/${Object.values(await waitUntil(look, `${value} in the browser`))[0]}`;
  };
  const links = createRecordingBrowser(home);
  return {
    env: links.env,
    post,
    find,
    text: async (selector) => request("GET", `/session/${sessionId}${await find(selector)}/text`),
    screenshot: () => request("GET", `/session/${sessionId}/screenshot`),

    /** Opens the link that the window asked for, logs in at oidc-provider, and consents. */
    async logIn() {
      await post("/url", { url: await waitUntil(() => links.opened().at(-1), "the window to open a link") });
      await post(`${await find("[name=login]")}/value`, { text: "ada" });
      await post(`${await find("[name=password]")}/value`, { text: "any" });
      await post(`${await find("[value=login] ~ button")}/click`);
      await post(`${await find("[value=consent] ~ button")}/click`);
    },

    /** The link that it would hand to the desktop, which a headless browser does not do. */
    redirectedTo: (start) =>
      waitUntil(async () => {
        const log = await post("/se/log", { type: "performance" });
        const urls = log.map(({ message }) => JSON.parse(message).message.params.request?.url);
        return urls.find((url) => url?.startsWith(start));
      }, `a redirect to ${start}`),
  };
}
