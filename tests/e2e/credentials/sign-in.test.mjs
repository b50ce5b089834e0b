// Signing in at the real `oidc-provider`. Providers that misbehave are in sign-in-faults.test.mjs.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  beginCommand,
  beginSignIn,
  browse,
  sendCommand,
  DOWN,
  ENTER,
  ERAS,
  freePort,
  createHome,
  createMockServer,
  createRecordingBrowser,
  withTimeout,
  POSTERN,
  startProtectedServer,
  createRawClient,
  startRealProvider,
  connectSdkClient,
  signIn,
  getSignInStatus,
  startBus,
  startKeyring,
  openTerminal,
  getResultText,
  waitUntil,
} from "../../support/index.mjs";

const HINT = /postern mcp auth m\b/;

async function behindSignIn(t, { provider: providerOptions, oauth, ...serverOptions } = {}) {
  const home = createHome(t);
  const provider = await startRealProvider(home, providerOptions);
  const server = await startProtectedServer(home, provider, serverOptions);
  home.serve({ m: { ...server.entry, oauth } });
  return { home, provider, server };
}

async function signedIn(t, options) {
  const scene = await behindSignIn(t, options);
  await signIn(scene.home, "m");
  return scene;
}

const echo = (home) => home.runExpectSuccess("mcp call mcp.m.echo");

test("as a new user: add a URL, be told to sign in, sign in, and call", async (t) => {
  const { home, provider, server } = await behindSignIn(t);
  home.configure({});
  await home.runExpectSuccess(`mcp add m --url ${server.url}`);
  assert.equal((await home.server("m", "--check")).state, "needs-sign-in");
  assert.match((await home.run("mcp list")).output, HINT);
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), HINT);
  assert.match(await home.runExpectSuccess("mcp auth list"), /○ m +signed-out/);

  const { url, page, output } = await signIn(home, "m", { args: ["mcp", "auth"] });
  assert.ok(output.includes(url));
  assert.deepEqual([page.status, /Signed in/.test(page.text)], [200, true]);
  const asked = Object.fromEntries(new URL(url).searchParams);
  assert.deepEqual(
    [asked.code_challenge_method, asked.resource, asked.scope],
    ["S256", server.url, "read offline_access"],
  );
  assert.equal(provider.requests("/token")[0].params.resource, server.url);
  assert.equal(new URL(asked.redirect_uri).hostname, "127.0.0.1");
  await waitUntil(
    () =>
      fetch(page.url).then(
        () => false,
        () => true,
      ),
    "the listener to close",
  );

  await echo(home);
  assert.match(await home.runExpectSuccess("mcp list"), /✓ m +connected \(OAuth\)/);
  assert.match(await home.runExpectSuccess("mcp auth list"), /✓ m +signed-in/);
});

for (const era of ERAS) {
  test(`one sign-in to a ${era} server serves every client, those connected before it too`, async (t) => {
    const { home, provider, server } = await behindSignIn(t, { script: { era } });
    const early = await createRawClient(home);
    assert.deepEqual(await early.tools(), []);
    await signIn(home, "m", { args: ["mcp", "login", "m"] });
    await early.notified("tools/list_changed");
    await early.text("m__echo");

    const http = await home.json("token create test");
    await (await createRawClient(home, { http, era: "modern" })).text("m__echo");
    const official = await connectSdkClient(home, { cwd: home.folder("project"), args: ["--profile", "read-only"] });
    assert.equal(getResultText(await official.callTool({ name: "m__echo", arguments: { text: "hi" } })), "hi");
    await home.runExpectSuccess("restart");
    await echo(home);
    assert.equal(provider.requests("/token").length, 1);
    assert.deepEqual([...new Set(server.tokens)], [provider.issued[0]]);
  });
}

test("a server on the older SSE transport takes a sign-in too", async (t) => {
  const { home, provider, server } = await signedIn(t, { script: { transport: "sse" } });
  await echo(home);
  provider.expire();
  await echo(home);
  assert.equal(server.calls("echo").length, 2);
});

test("with no browser, the final address is pasted; a wrong paste can be tried again", async (t) => {
  const { home } = await behindSignIn(t);
  const child = home.spawn(POSTERN, ["mcp", "auth", "m"]);
  const [start] = await waitUntil(() => /^http\S+(?=\n)/m.exec(child.output()));
  const { url } = await browse(start, { elsewhere: true });
  child.stdin.write(`just some words\n${url.replace("state=", "state=x")}\n  ${url} \n`);
  const { code, output } = await withTimeout(child.ended, "the sign-in");
  assert.equal(code, 0, output);
  assert.match(output, /not an address/);
  await echo(home);
});

for (const method of ["client_secret_basic", "client_secret_post"]) {
  test(`a client registered beforehand signs in and renews after a restart, by ${method}`, async (t) => {
    const redirect = `http://127.0.0.1:${await freePort()}/back`;
    const client = { client_id: "my:app", client_secret: "p@ss word+/=%with-signs" };
    const clients = [{ ...client, redirect_uris: [redirect], token_endpoint_auth_method: method }];
    const oauth = { ...client, client_secret: "${secret:app}", redirect, scope: "read write" };
    const { home, provider } = await behindSignIn(t, { provider: { clients, registration: false }, oauth });
    assert.match(await home.runExpectFailure("mcp auth m"), /secrets set app/);
    await home.runExpectSuccess("secrets set app", { input: client.client_secret });
    const { url } = await signIn(home, "m");
    assert.ok(!url.includes("with-signs"));

    await home.runExpectSuccess("stop");
    provider.expire();
    await home.runExpectSuccess("mcp call mcp.m.write");
    assert.equal(provider.refreshes().length, 1);
    assert.deepEqual(home.filesWith("with-signs"), []);
  });
}

test("mcp add takes a client's id and secret, and stores the secret", async (t) => {
  const client = { client_id: "mine", client_secret: "correct-horse-battery-staple" };
  const clients = [{ ...client, application_type: "native", redirect_uris: ["http://127.0.0.1/callback"] }];
  const { home, server } = await behindSignIn(t, { provider: { clients, registration: false } });
  home.configure({});
  await home.runExpectSuccess(`mcp add m --url ${server.url} --client-id mine --client-secret -`, {
    input: client.client_secret,
  });
  await signIn(home, "m");
  await echo(home);
  assert.deepEqual(home.filesWith(client.client_secret), []);
});

test("twenty calls at once on a token that the server no longer takes cause one refresh", async (t) => {
  const { home, provider, server } = await signedIn(t);
  // Another environment means another connection to the server, with the same sign-in.
  const clients = [
    await createRawClient(home),
    await createRawClient(home, { env: { NO_PROXY: "elsewhere.invalid" } }),
  ];
  for (const client of clients) await client.text("m__about");
  for (const round of [1, 2, 3]) {
    provider.expire();
    await Promise.all(Array.from({ length: 20 }, (_, n) => clients[n % 2].text("m__echo", { n })));
    assert.deepEqual([provider.refreshes().length, server.calls("echo").length], [round, round * 20]);
  }
});

test("SIGKILL the moment that a renewed token is first used loses no sign-in", async (t) => {
  const { home, provider, server } = await signedIn(t);
  for (const round of [1, 2, 3]) {
    const { pid } = await home.json("status");
    provider.expire();
    const old = [...provider.issued];
    const lookUp = (token) => {
      if (old.includes(token)) return false;
      server.provider = provider;
      process.kill(pid, "SIGKILL");
    };
    server.provider = { ...provider, lookUp };
    await home.runExpectFailure("mcp call mcp.m.echo");
    await echo(home);
    assert.equal(provider.refreshes().length, round);
  }
});

test("a tool that needs more scope asks for a new sign-in, which keeps the old scopes", async (t) => {
  const { home, provider, server } = await signedIn(t, { scopes: { write: "write" } });
  const client = await createRawClient(home);
  assert.match(await client.failure("m__write"), /write.*postern mcp auth m/s);
  await client.text("m__echo");
  assert.deepEqual(provider.refreshes(), []);

  const { url } = await signIn(home, "m");
  assert.deepEqual(new URL(url).searchParams.get("scope").split(" ").sort(), ["offline_access", "read", "write"]);
  await client.text("m__write");
  await client.text("m__echo");
  assert.equal(server.calls("write").length, 1);
});

test("logout revokes the tokens, and no connection goes on with them", async (t) => {
  const { home, provider, server } = await signedIn(t);
  const client = await createRawClient(home);
  await client.text("m__echo");
  assert.equal((await provider.live()).length, 2);
  assert.match(await home.runExpectSuccess("mcp logout m"), /revoked/);
  assert.deepEqual(await provider.live(), []);

  const sent = server.tokens.length;
  assert.match(await client.failure("m__write"), HINT);
  await home.runExpectSuccess("restart");
  assert.equal(await getSignInStatus(home), "signed-out");
  assert.match(await home.runExpectFailure("mcp call mcp.m.write"), HINT);
  assert.ok(server.tokens.length <= sent + 1 && !server.calls("write").length);
  assert.match(await home.runExpectSuccess("mcp logout m"), /not signed in/);
  await signIn(home, "m");
  await echo(home);
});

test("tokens belong to one entry and its URL", async (t) => {
  const { home, provider, server } = await signedIn(t);
  const elsewhere = await startProtectedServer(home, provider);
  await home.runExpectSuccess("stop");
  const sent = server.tokens.length;
  for (const url of [elsewhere.url, `${server.url}/other`, `${server.url}?tenant=other`]) {
    home.serve({ m: { url }, twin: server.entry });
    assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), HINT);
    assert.match(await home.runExpectFailure("mcp call mcp.twin.echo"), /mcp auth twin/);
  }
  home.serve({ m: server });
  const cwd = home.folder("project");
  home.write("project/.postern/config.toml", `[mcp_servers.m]\nurl = "${server.url}"\n`);
  await home.runExpectSuccess("trust --yes", { cwd });
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo", { cwd }), HINT);
  assert.deepEqual([elsewhere.tokens, server.tokens.length], [[], sent]);

  home.serve({ m: { ...server.entry, timeout: 99 } });
  await echo(home);
});

test("no token follows a redirect to another origin, even one that is granted", async (t) => {
  const { home, server } = await signedIn(t);
  const target = await createMockServer(home, { transport: "http" });
  home.serve({ m: server, target });
  server.redirect = target.url;
  await home.run("mcp call mcp.m.echo");
  await home.run("mcp debug m");
  assert.ok(target.events().every(({ headers }) => !headers?.authorization));
  assert.ok(server.tokens.length);
});

test("an answer with the wrong state is turned away, and the right one still counts, once", async (t) => {
  const { home, provider } = await behindSignIn(t);
  const attempt = await beginSignIn(home, "m");
  const { url } = await browse(attempt.url, { elsewhere: true });
  for (const wrong of [url.replace("state=", "state=x"), url.replace("state=", "other=")])
    assert.equal((await fetch(wrong)).status, 400);
  assert.deepEqual(provider.requests("/token"), []);
  await Promise.allSettled([fetch(url), fetch(url)]);
  assert.equal((await attempt.ended()).code, 0);
  assert.equal(provider.requests("/token").length, 1);
});

test("an answer from another issuer, or from none, is never exchanged", async (t) => {
  const { home, provider } = await behindSignIn(t);
  for (const issuer of ["https://other.invalid", `${provider.issuer}/`, undefined]) {
    const attempt = await beginSignIn(home, "m");
    const back = new URL((await browse(attempt.url, { elsewhere: true })).url);
    if (issuer) back.searchParams.set("iss", issuer);
    else back.searchParams.delete("iss");
    assert.equal((await fetch(back)).status, 400);
    const { code, output } = await attempt.ended();
    assert.deepEqual([code, output.includes(`from ${provider.issuer}`)], [1, true], output);
  }
  assert.deepEqual([provider.requests("/token"), await getSignInStatus(home)], [[], "signed-out"]);
});

test("a sign-in that is interrupted or replaced takes no late answer, and leaves the old one working", async (t) => {
  const { home, provider } = await signedIn(t);
  const replaced = await beginSignIn(home, "m");
  const first = await browse(replaced.url, { elsewhere: true });
  const interrupted = await beginSignIn(home, "m");
  const second = await browse(interrupted.url, { elsewhere: true });
  assert.equal((await replaced.ended()).code, 1);
  interrupted.child.kill("SIGINT");
  const root = new URL(second.url).origin;
  await waitUntil(
    () =>
      fetch(root).then(
        () => false,
        () => true,
      ),
    "the listener to close",
  );
  for (const { url } of [first, second]) assert.ok((await beginCommand(home, "finish_sign_in", { url }).ended).error);
  await echo(home);
  assert.equal(provider.requests("/token").length, 1);
});

test("the window's sign-in by deep link ends well although the window was closed meanwhile", async (t) => {
  const redirect_uris = ["postern://oauth/callback"];
  const clients = [{ client_id: "app", application_type: "native", token_endpoint_auth_method: "none", redirect_uris }];
  const { home } = await behindSignIn(t, { provider: { clients }, oauth: { client_id: "app", redirect: "deep-link" } });
  await home.runExpectSuccess("start");
  const attempt = beginCommand(home, "sign_in", { name: "m" }, { window: true });
  const { url } = await waitUntil(() => attempt.events("browse")[0]);
  attempt.cancel();
  assert.equal(await sendCommand(home, "finish_sign_in", await browse(url, { elsewhere: true })), "m");
  await echo(home);
});

test("mcp debug shows the challenge, the provider and the stored status", async (t) => {
  const { home, provider } = await behindSignIn(t);
  const before = await home.runExpectFailure("mcp debug m");
  for (const part of ["401", 'WWW-Authenticate: Bearer realm="mock"', provider.issuer, "signed-out", "mcp auth m"])
    assert.ok(before.includes(part), `${part} in ${before}`);
  assert.deepEqual(provider.requests("/register"), []);

  await signIn(home, "m");
  const steps = await home.json("mcp debug m");
  assert.ok(
    steps.every(({ ok }) => ok),
    JSON.stringify(steps),
  );
  assert.match(steps.find(({ step }) => step === "sign-in").detail, /signed-in.*expires/);
  assert.equal((await home.server("m")).state, "connected");
});

test("mcp auth asks which server on a terminal, names them elsewhere, and has none for a local one", async (t) => {
  const { home, provider, server } = await behindSignIn(t);
  home.serve({ a: server, b: await startProtectedServer(home, provider), local: await createMockServer(home) });
  const { code, output } = await home.run("mcp auth");
  assert.deepEqual([code, /a, b$/m.test(output)], [2, true], output);
  for (const name of ["local", "ghost"]) assert.ok((await home.runExpectFailure(`mcp auth ${name}`)).includes(name));

  const browser = createRecordingBrowser(home);
  const session = openTerminal(home, "mcp auth", browser);
  await session.answer("sign in", DOWN + ENTER);
  await browse(await waitUntil(() => browser.opened()[0]));
  assert.equal((await session.ended()).code, 0);
  assert.deepEqual([await getSignInStatus(home, "a"), await getSignInStatus(home, "b")], ["signed-out", "signed-in"]);
});

test("the wizard offers the sign-in that a server asks for", async (t) => {
  const { home, server } = await behindSignIn(t);
  home.configure({});
  const browser = createRecordingBrowser(home);
  const session = openTerminal(home, "mcp add --scope user", browser);
  for (const step of [
    ["name", `m${ENTER}`],
    ["type", DOWN + ENTER],
    ["url", server.url + ENTER],
    ["header", ENTER],
    ["add", ENTER],
    ["sign in", ENTER],
  ])
    await session.answer(...step);
  await browse(await waitUntil(() => browser.opened()[0]));
  assert.equal((await session.ended()).code, 0);
  await echo(home);
});

test("with the real keyring, a sign-in outlasts a restart and a lock", async (t) => {
  const { home, provider, server } = await behindSignIn(t);
  home.serve({ m: server }, { secrets: {} });
  const refused = await beginSignIn(home, "m");
  assert.equal(refused.url, undefined, "without a keyring nobody is sent to log in");
  assert.match((await refused.ended()).output, /store = "file"/);

  await startBus(home);
  const keyring = await startKeyring(home);
  await signIn(home, "m");
  await home.runExpectSuccess("stop");
  await keyring.lock();
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), /keyring/);
  assert.equal(await getSignInStatus(home), "signed-in");

  await keyring.stop();
  const unlocked = await startKeyring(home);
  provider.expire();
  await echo(home);
  assert.equal(await unlocked.count(), 1);
  assert.deepEqual(
    provider.issued.flatMap((token) => home.filesWith(token)),
    [],
  );
});
