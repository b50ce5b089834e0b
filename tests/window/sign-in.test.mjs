import assert from "node:assert/strict";
import test from "node:test";
import { parse } from "smol-toml";
import {
  beginSignIn,
  BIN_DIR,
  browse,
  freePort,
  createHome,
  startMockProvider,
  createRecordingBrowser,
  startProtectedServer,
  startRealProvider,
  getSignInStatus,
  startKeyring,
  waitUntil,
} from "../support/index.mjs";
import { startChromium } from "./chromium.mjs";
import { startDesktop } from "./webdriver.mjs";
import { KEY, openWindow, savePicture } from "./window.mjs";

/** A window, Chromium and the real keyring, with a server that wants a sign-in at oidc-provider. */
async function needingSignIn(t, oauth) {
  const home = createHome(t);
  const provider = await startRealProvider(home);
  const server = await startProtectedServer(home, provider);
  home.serve({ m: { ...server.entry, ...(oauth && { oauth }) } }, { secrets: { store: "keyring" } });
  const chromium = await startChromium(home);
  const window = await openWindow(home, { env: chromium.env });
  const keyring = await startKeyring(home);
  await home.run("mcp list --check");
  await window.click("Sign in", "[aria-label='Needs attention'] button");
  await window.sees("Waiting for your browser");
  return { home, provider, server, chromium, window, keyring };
}

async function callEcho(window) {
  await window.click("m");
  await window.click("Tools");
  await window.click("echo");
  await window.click("Run");
}

async function assertCallable({ home, provider, server, window, keyring }) {
  await window.sees(/Connected \(OAuth\) m/, "[role=row]");
  await callEcho(window);
  await window.sees("Done", "[role=status]");
  assert.equal(server.calls("echo").length, 1);
  assert.ok(provider.issued.includes(server.tokens.at(-1)));
  assert.equal(await keyring.count(), 1);
  assert.deepEqual(
    provider.issued.flatMap((token) => home.filesWith(token)),
    [],
  );
}

test("Sign in, a login in Chromium and the way back by loopback reach a protected tool", async (t) => {
  const scene = await needingSignIn(t);
  const { home, provider, chromium, window } = scene;
  await chromium.logIn();
  await chromium.find("main");
  assert.equal(await chromium.text("main h1"), "Signed in to m");
  await savePicture("loopback-page", chromium.screenshot);
  await assertCallable(scene);

  await window.click("(OAuth)");
  await window.sees(new RegExp(`Signed in.*Provider ${provider.issuer} Scopes.* read`));
  await window.click("Sign out");
  await window.sees("The provider has revoked the tokens");
  await window.sees("Signed out. The server");
  assert.equal(await getSignInStatus(home), "signed-out");
  assert.deepEqual(await provider.live(), []);
});

test("the way back by a real deep link does too", async (t) => {
  const scene = await needingSignIn(t, { redirect: "deep-link" });
  await scene.chromium.logIn();
  await scene.window.follow(await scene.chromium.redirectedTo("postern://oauth/callback?"));
  await assertCallable(scene);
});

test("a deep link finishes a sign-in from the terminal while no window is open", async (t) => {
  const home = createHome(t);
  const server = await startProtectedServer(home, await startRealProvider(home));
  home.serve({ m: { ...server.entry, oauth: { redirect: "deep-link" } } });
  const env = { ...(await startDesktop(home)), NO_AT_BRIDGE: "1" };
  const { url, ended } = await beginSignIn(home, "m");
  home.spawn(`${BIN_DIR}/postern-desktop`, [(await browse(url, { elsewhere: true })).url], { env });
  assert.match((await ended()).stdout, /Signed in to `m`/);
  await home.runExpectSuccess("mcp call mcp.m.echo");
});

test("the wizard signs in as a registered client and goes on, and an edit keeps the other keys", async (t) => {
  const home = createHome(t);
  const [client_secret, redirect] = ["a-client-secret-0123456789", `http://127.0.0.1:${await freePort()}/back`];
  const provider = await startMockProvider(home, { clients: { mine: { client_secret, redirect_uris: [redirect] } } });
  const server = await startProtectedServer(home, provider);
  const browser = createRecordingBrowser(home);
  const window = await openWindow(home, { env: browser.env });

  await window.click("Add server");
  await window.paste("Paste or search", server.url);
  await window.click("Continue");
  await window.fill("Name", "m");
  await window.click("OAuth settings");
  await window.fill("Client ID", "mine");
  await window.paste("Client secret", client_secret);
  await window.paste("Redirect", redirect);
  await window.click("Save and connect");

  // A cancelled attempt no longer counts, and the form is kept.
  const first = await waitUntil(() => browser.opened()[0]);
  await window.click("Cancel");
  assert.equal(await window.field("Client ID"), "mine");
  await window.sees("did not connect", "dialog [role=alert]");
  await window.click("Save and connect");
  const second = await waitUntil(() => browser.opened()[1]);
  assert.equal((await browse(first)).status, 400);

  await window.click("The browser did not come back");
  await window.fill("Address that it ended on", "not an address");
  await window.press(KEY.enter);
  await window.sees("not an address; paste all", "dialog [role=alert]");
  await window.paste("Address that it ended on", (await browse(second, { elsewhere: true })).url);
  await window.click("Finish");
  await window.sees("m is connected");
  assert.deepEqual(provider.requests("/register"), []);
  assert.deepEqual(home.filesWith(client_secret), []);
  await window.click("Try its tools");

  const entry = () => parse(home.read(home.configFile)).mcp_servers.m;
  const config = parse(home.read(home.configFile));
  Object.assign(config.mcp_servers.m, { shared: false, oauth: { ...entry().oauth, params: { prompt: "login" } } });
  home.configure(config);
  const before = entry();
  await window.click("(OAuth)");
  await window.until(async () => (await window.field("Name of parameter 1")) === "prompt");
  await window.fill("Scopes", "read write");
  await window.click("Save");
  await window.sees("Saved");
  assert.deepEqual(JSON.parse(JSON.stringify(entry())), {
    ...before,
    oauth: { ...before.oauth, scope: "read write", params: { prompt: "login" } },
  });

  await window.click("Settings", "nav button");
  await window.click("Secrets");
  await window.sees("Sign-in to m Its OAuth tokens");
  const buttons = await window.run(() =>
    [...document.querySelectorAll("[aria-label=Secrets] button")].map((each) => each.ariaLabel),
  );
  assert.equal(
    buttons.filter((label) => label.startsWith("Replace")).length,
    1,
    "only the client secret can be replaced",
  );
  await window.click("Remove Sign-in to m");
  await window.click("Remove");
  await window.seesNo("Sign-in to m");
  assert.equal(await getSignInStatus(home), "signed-out");
});

test("a call that needs a sign-in offers it, and a refusal at the provider can be tried again", async (t) => {
  const home = createHome(t);
  const at = { "/authorize": (_, usual) => usual({ code: "", error: "access_denied" }) };
  const server = await startProtectedServer(home, await startMockProvider(home, { at }), { onlyCalls: true });
  home.serve({ m: server });
  await home.runExpectSuccess("mcp list --check");
  const browser = createRecordingBrowser(home);
  const window = await openWindow(home, { env: browser.env });

  await callEcho(window);
  await window.sees("The call failed");
  assert.deepEqual(browser.opened(), []);
  await window.click("Sign in");
  await browse(await waitUntil(() => browser.opened()[0]));
  await window.sees("You are not signed in", "dialog [role=alert]");
  await window.check("sign-in-failed");

  delete at["/authorize"];
  await window.click("Try again");
  await browse(await waitUntil(() => browser.opened()[1]));
  await window.seesNo("The call failed");
  assert.deepEqual(server.calls("echo"), [], "the call is not sent again by itself");
  await window.click("Run");
  await server.called("echo");
});
