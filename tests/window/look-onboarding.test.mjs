// First run, Clients, Add server and sign-in pass axe and hold their layout, in both themes and at the smallest size.
import test from "node:test";
import { parse } from "smol-toml";
import {
  browse,
  createHome,
  createMockServer,
  startMockProvider,
  createRecordingBrowser,
  startProtectedServer,
  waitUntil,
} from "../support/index.mjs";
import {
  CONFIGS,
  installLink,
  createListing,
  makeBundle,
  startAsCursor,
  startRegistry,
  threeClients,
} from "./onboarding.mjs";
import { openWindow, createScreenCheck } from "./window.mjs";

test("getting started", async (t) => {
  const home = createHome(t);
  const { note } = await threeClients(home);
  const remote = await startProtectedServer(home, await startMockProvider(home));
  const cursor = JSON.parse(home.read(CONFIGS.cursor));
  home.write(
    CONFIGS.cursor,
    JSON.stringify({ mcpServers: { ...cursor.mcpServers, linear: remote.entry, bad: {} } }, null, 2),
  );
  const registry = await startRegistry(home, [createListing(remote.url)]);
  home.configure({ ...parse(home.read(home.configFile)), catalog: { url: registry.url } });
  const browser = createRecordingBrowser(home);
  const window = await openWindow(home, { small: true, heading: "Welcome to Postern", env: browser.env });

  const visit = createScreenCheck(t, window);

  await visit("first-run-found", [], "We found 5 servers");
  await visit("first-run-imported", ["Import 5 servers"], "3 of 4 connected");
  await visit("sign-in", ["Sign in", "The browser did not come back"], "Address that it ended on");
  await browse(await waitUntil(() => browser.opened()[0]));
  await window.sees("4 of 4 connected");
  // The toast may have gone by itself.
  await window.run(() => document.querySelector("[aria-label=Dismiss]")?.click());
  await visit("first-run-clients", ["Continue", "Connect Codex"], "Connect 2 clients");
  await visit("first-run-waiting", ["Connect 2 clients"], "Waiting for a call");
  await (await startAsCursor(home)).callTool({ name: "files__read_text_file", arguments: { path: note } });
  await visit("first-run-call", [], "read_text_file Done");

  await visit("clients", ["Clients"], "Last call");
  await visit("connect", ["Connect Codex"], "Added:");
  await visit("disconnect", ["Cancel", "Disconnect Cursor"], "Removed:");
  await visit("servers-signed-in", ["Cancel", "Servers"], "(OAuth)");
  await visit("account", ["linear", "(OAuth)", "OAuth settings", "Rarely needed"], "Assume PKCE");
  await window.click("Settings", "nav button");
  await visit("secrets-managed", ["Secrets"], "Sign-in to linear");

  await window.shortcut("n");
  await visit("catalog", ["Browse the whole catalog"], "1 server from");
  await visit("catalog-form", ["Weather"], "X-Units");
  await visit("import-nothing", ["Back", "From clients"], "Postern has all of these");
  await window.click("Close");
  const server = await createMockServer(home);
  await window.openFile(await makeBundle(home, server));
  await visit("bundle", [], "Most results");
  await window.click("Close");
  await window.follow(installLink("helper", { ...server.entry, env: { KEY: "${secret:github-github-token}" } }));
  await visit("link", [], "gets your stored secret");
});
