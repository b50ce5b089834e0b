// The ways in which real providers and servers have broken other clients' sign-ins.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "node:test";
import {
  beginSignIn,
  freePort,
  createHome,
  startMockProvider,
  createRecordingBrowser,
  startProtectedServer,
  createRawClient,
  signIn,
  getSignInStatus,
  startBus,
  startKeyring,
  trySignIn,
  waitUntil,
} from "../../support/index.mjs";

const HINT = /postern mcp auth m\b/;

async function scene(t, providerOptions, serverOptions) {
  const home = createHome(t);
  const provider = await startMockProvider(home, providerOptions);
  const server = await startProtectedServer(home, provider, serverOptions);
  const set = (oauth) => home.serve({ m: { ...server.entry, oauth } });
  set();
  const echo = () => home.runExpectSuccess("mcp call mcp.m.echo");
  return {
    home,
    provider,
    server,
    set,
    echo,
    /** Signs in, and shows that a new service can renew the sign-in. Returns what the provider's page was asked. */
    async works() {
      await signIn(home, "m");
      await home.runExpectSuccess("stop");
      provider.expire();
      await echo();
      return provider.requests("/authorize").at(-1).params;
    },
    /** What `mcp auth` says when it stops before opening anything. */
    async refusal() {
      const { code, url, output } = await trySignIn(home, "m");
      assert.deepEqual([code, url], [1, undefined], output);
      return output;
    },
  };
}

/** A fault that puts `fields` over the usual answer. */
const withFields = (fields) => (_, usual) => usual(fields);
/** Makes the provider's next answer at the token endpoint wait. Returns how to let it go. */
function holdNextToken(provider) {
  const { promise: released, resolve: release } = Promise.withResolvers();
  provider.at["/token"] = (_, usual) => {
    delete provider.at["/token"];
    const reply = usual();
    return released.then(() => reply);
  };
  return release;
}

test("a token past its time is renewed once, before any of twenty calls sends it", async (t) => {
  const { home, provider, server } = await scene(t, { at: { "/token": withFields({ expires_in: 1 }) } });
  await signIn(home, "m");
  const client = await createRawClient(home);
  await client.text("m__about");
  const [{ expires }] = await home.json("mcp auth list");
  await waitUntil(() => Date.now() > expires);
  delete provider.at["/token"];

  const [refreshes, old] = [provider.refreshes().length, [...provider.issued]];
  server.tokens.length = 0;
  await Promise.all(Array.from({ length: 20 }, () => client.text("m__echo")));
  assert.equal(provider.refreshes().length, refreshes + 1);
  assert.ok(server.tokens.every((token) => !old.includes(token)));
});

test("processes that start at once share one refresh, and none wipes the fresh tokens", async (t) => {
  const { home, provider, echo } = await scene(t);
  await signIn(home, "m");
  await home.runExpectSuccess("stop");
  provider.expire();
  await Promise.all(Array.from({ length: 6 }, echo));
  assert.equal(provider.refreshes().length, 1);
  await home.killService();
  provider.expire();
  await echo();
});

test("a rotated token is kept although the call that asked for it is cancelled and the service told to stop", async (t) => {
  const { home, provider, echo } = await scene(t);
  await signIn(home, "m");
  const client = await createRawClient(home);
  await client.text("m__echo");
  provider.expire();
  const release = holdNextToken(provider);
  const call = client.begin("tools/call", { name: "m__echo" });
  await waitUntil(() => provider.refreshes().length);
  await client.cancel(call.id);
  await client.close();
  const stopping = home.runExpectSuccess("stop");
  await home.run("status");
  release();
  await stopping;
  await echo();
});

test("a refresh that ends after a logout does not sign in again", async (t) => {
  const { home, provider } = await scene(t);
  await signIn(home, "m");
  provider.expire();
  const release = holdNextToken(provider);
  const call = home.run("mcp call mcp.m.echo");
  await waitUntil(() => provider.refreshes().length);
  const logout = home.runExpectSuccess("mcp logout m");
  await home.runExpectSuccess("mcp auth list");
  release();
  await Promise.all([call, logout]);
  await home.runExpectSuccess("restart");
  assert.equal(await getSignInStatus(home), "signed-out");
  assert.equal(provider.requests("/revoke").at(-1).params.token, provider.issued.at(-1));
});

const OUTAGES = {
  "a cut connection": { drop: true },
  "a gateway's error page": { status: 502, text: "<h1>Bad gateway</h1>" },
  "a captive portal": { text: "<h1>Welcome to our network</h1>" },
  "a proxy's 401": { status: 401, text: "Who are you?" },
  "a rate limit": { status: 429, json: { error: "invalid_grant" } },
  "a failing provider": { status: 500, json: { error: "invalid_grant" } },
};
for (const [what, reply] of Object.entries(OUTAGES)) {
  test(`${what} during a refresh signs nobody out`, async (t) => {
    const { home, provider, echo } = await scene(t);
    await signIn(home, "m");
    provider.expire();
    provider.at["/token"] = () => reply;
    assert.doesNotMatch(await home.runExpectFailure("mcp call mcp.m.echo"), HINT);
    assert.equal(await getSignInStatus(home), "signed-in");
    delete provider.at["/token"];
    await waitUntil(async () => (await home.run("mcp call mcp.m.echo")).code === 0);
    await home.runExpectSuccess("restart");
    await echo();
  });
}

test("a grant that the provider has ended shows as expired, is not tried again, and opens no browser", async (t) => {
  const { home, provider, echo } = await scene(t);
  await signIn(home, "m");
  await home.runExpectSuccess("stop");
  provider.endGrants();
  const browser = createRecordingBrowser(home);
  const client = await createRawClient(home, browser);
  for (const name of ["m__echo", "m__write"]) assert.match(await client.failure(name), HINT);
  for (const line of ["mcp list --check", "mcp tools m", "mcp debug m"])
    assert.match((await home.run(line, browser)).output, HINT, line);
  assert.match(await home.runExpectSuccess("mcp auth list"), /⚠ m +expired/);
  assert.deepEqual([provider.refreshes().length, browser.opened()], [1, []]);
  await signIn(home, "m");
  await echo();
  await client.text("m__echo");
});

test("a server that refuses every token is not asked for ever", async (t) => {
  const { home, provider, server } = await scene(t);
  await signIn(home, "m");
  server.provider = { ...provider, lookUp: () => false };
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), HINT);
  assert.ok(provider.refreshes().length <= 3, `${provider.refreshes().length} refreshes`);
});

for (const callsFirst of [true, false]) {
  test(`a server that wants a token only for calls can be signed in to ${callsFirst ? "after" : "before"} the first`, async (t) => {
    const { home, server, echo } = await scene(t, {}, { onlyCalls: true });
    await home.runExpectSuccess("mcp tools m");
    if (callsFirst) {
      assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), HINT);
      assert.equal((await home.server("m")).state, "needs-sign-in");
    }
    await signIn(home, "m");
    await echo();
    assert.equal(server.calls("echo").length, 1);
  });
}

test("the registered port is used again; if it is taken, Postern registers again", async (t) => {
  const { provider, works } = await scene(t);
  const first = await works();
  const second = await works();
  assert.deepEqual([second.client_id, second.redirect_uri], [first.client_id, first.redirect_uri]);

  const squatter = createServer().listen(new URL(first.redirect_uri).port, "127.0.0.1");
  t.after(() => squatter.close());
  await once(squatter, "listening");
  assert.notEqual((await works()).redirect_uri, first.redirect_uri);
  assert.equal(provider.requests("/register").length, 2);
});

test("signing in twice in a row works, with the same client", async (t) => {
  const { home, provider, echo } = await scene(t);
  for (const round of [1, 2, 3]) {
    await signIn(home, "m");
    assert.deepEqual([provider.requests("/register").length, provider.requests("/token").length], [1, round]);
  }
  await echo();
});

test("a provider that takes only localhost and one port gets just that, and a taken port is named", async (t) => {
  const redirect = `http://localhost:${await freePort()}/oauth/done`;
  const { provider, set, works, refusal } = await scene(t, { clients: { app: { redirect_uris: [redirect] } } });
  set({ client_id: "app", redirect });
  assert.equal((await works()).redirect_uri, redirect);
  set({ client_id: "app", redirect: `${provider.issuer}/callback` });
  assert.ok((await refusal()).includes(new URL(provider.issuer).port));
});

test("a purged client is registered again, whether a refresh or only the browser shows it", async (t) => {
  const { home, provider, works } = await scene(t);
  delete provider.clients[(await works()).client_id];
  provider.expire();
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), HINT);
  delete provider.clients[(await works()).client_id];

  assert.match((await trySignIn(home, "m")).page.text, /invalid_client/);
  await works();
  assert.equal(provider.requests("/register").length, 3);
});

test("a client that was found purged is not used again after a restart", async (t) => {
  const { home, provider, works } = await scene(t);
  delete provider.clients[(await works()).client_id];
  provider.expire();
  await home.runExpectFailure("mcp call mcp.m.echo");
  await home.runExpectSuccess("restart");
  await works();
});

for (const [client_secret_expires_at, registrations] of [
  [1, 2],
  [0, 1],
]) {
  test(`with client_secret_expires_at = ${client_secret_expires_at}, a second sign-in makes ${registrations} registrations in all`, async (t) => {
    const at = { "/register": withFields({ client_secret: "a-registered-secret", client_secret_expires_at }) };
    const { home, provider } = await scene(t, { at });
    await signIn(home, "m");
    await home.runExpectSuccess("restart");
    await signIn(home, "m");
    assert.equal(provider.requests("/register").length, registrations);
  });
}

test("without registration, the ways out are named, and a token in a header is one", async (t) => {
  const { home, provider, server, refusal, echo } = await scene(t, { metadata: { registration_endpoint: undefined } });
  assert.match(await refusal(), /client_id.*header/s);
  server.provider = { ...provider, lookUp: (token) => token === "made-by-hand" && { scopes: ["read"] } };
  home.serve({ m: { ...server.entry, headers: { Authorization: "Bearer made-by-hand" } } });
  await echo();
  home.serve({ m: { ...server.entry, headers: { Authorization: "Bearer mistyped" } } });
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), /401/);
});

test("a provider that admits only listed clients is explained, and Postern gives its own name", async (t) => {
  const { provider, refusal } = await scene(t, { at: { "/register": () => ({ status: 403, text: "Forbidden" }) } });
  assert.match(await refusal(), /list.*client_id/s);
  const [{ params }, ...more] = provider.requests("/register");
  assert.deepEqual([params.client_name, params.application_type, more], ["Postern", "native", []]);
  assert.ok(params.grant_types.includes("refresh_token"));
});

test("a secret given to a client that asked for none is stored and sent", async (t) => {
  const at = { "/register": withFields({ client_secret: "a-registered-secret" }) };
  const { home, provider, works } = await scene(t, { at });
  await works();
  assert.equal(provider.requests("/register")[0].params.token_endpoint_auth_method, "none");
  assert.deepEqual(home.filesWith("a-registered-secret"), []);
});

test("a client metadata document takes the place of registration, where the provider takes one", async (t) => {
  const [metadata_url, redirect] = ["https://app.invalid/client.json", `http://127.0.0.1:${await freePort()}/callback`];
  const metadata = { client_id_metadata_document_supported: true };
  const { set, works } = await scene(t, { metadata, clients: { [metadata_url]: { redirect_uris: [redirect] } } });
  set({ metadata_url, redirect });
  assert.equal((await works()).client_id, metadata_url);
  metadata.client_id_metadata_document_supported = false;
  assert.notEqual((await works()).client_id, metadata_url);
});

const resourcesSent = (provider) => [
  ...new Set([...provider.requests("/authorize"), ...provider.requests("/token")].map(({ params }) => params.resource)),
];

test("the server's name for itself is sent untouched, with no slash added", async (t) => {
  const { provider, server, works } = await scene(t, {}, { resource: (origin) => origin });
  await works();
  assert.deepEqual(resourcesSent(provider), [server.origin]);
});

for (const resource of [false, "api://my-app"]) {
  test(`resource = ${resource} holds for every request to the provider`, async (t) => {
    const { provider, set, works } = await scene(t);
    set({ resource });
    await works();
    assert.deepEqual(resourcesSent(provider), [resource || undefined]);
  });
}

test("a server that asks for another's tokens is refused", async (t) => {
  let name;
  const { provider, refusal } = await scene(t, {}, { resource: (origin) => name(origin) });
  for (name of [() => "https://bank.invalid/mcp", (origin) => `${origin}/mc`, (origin) => `${origin}/mcp/more`])
    assert.match(await refusal(), /not its own/);
  assert.deepEqual(provider.all, []);
});

test("an issuer that differs by a final slash passes in metadata, and never in the answer", async (t) => {
  const { home, provider, works } = await scene(t, { metadata: (issuer) => ({ issuer: `${issuer}/` }) });
  provider.at["/authorize"] = withFields({ iss: provider.issuer });
  assert.equal((await trySignIn(home, "m")).code, 1);
  delete provider.at["/authorize"];
  await works();
});

test("an issuer that really differs is refused, showing both, until the user pins it", async (t) => {
  const issuer = "https://login.invalid";
  const { provider, set, works, refusal } = await scene(t, { metadata: { issuer } });
  const said = await refusal();
  assert.ok(
    [issuer, provider.issuer, "oauth.issuer"].every((part) => said.includes(part)),
    said,
  );
  set({ issuer: "https://third.invalid" });
  await refusal();
  set({ issuer });
  await works();
});

test("a server that moves to another provider gets it neither the old tokens nor the user's client secret", async (t) => {
  const redirect = `http://127.0.0.1:${await freePort()}/callback`;
  const client = { client_id: "app", client_secret: "for-the-first-provider" };
  const { home, server, set, works, refusal } = await scene(t, {
    clients: { app: { ...client, redirect_uris: [redirect] } },
  });
  set({ ...client, redirect });
  await works();
  server.provider = await startMockProvider(home);
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), HINT);
  assert.match(await refusal(), /client_id/);
  assert.deepEqual(server.provider.requests("/token"), []);
});

test("a provider that does not advertise PKCE is refused, unless the user vouches for it", async (t) => {
  const { set, works, refusal } = await scene(t, { metadata: { code_challenge_methods_supported: undefined } });
  assert.match(await refusal(), /PKCE.*assume_pkce/s);
  set({ assume_pkce: true });
  assert.equal((await works()).code_challenge_method, "S256");
});

for (const reply of [{ status: 401 }, { status: 403 }, { text: "<h1>Our app</h1>" }]) {
  test(`discovery goes on past a well-known address that answers ${reply.status ?? "with a page"}`, async (t) => {
    // Without a hint, the server's own first well-known address answers 401 too.
    const at = { "/.well-known/oauth-authorization-server": () => reply };
    const { provider, works } = await scene(t, { at }, { hint: false });
    await works();
    assert.ok(provider.requests("/.well-known/openid-configuration").length);
  });
}

test("extra parameters get a refresh token from a provider that needs them, and replace none of the protocol's", async (t) => {
  const { home, provider, set, works, refusal } = await scene(t);
  const isOffline = () => provider.requests("/authorize").at(-1).params.access_type === "offline";
  provider.at["/token"] = (_, usual) => usual(isOffline() ? {} : { refresh_token: undefined });
  await signIn(home, "m");
  provider.expire();
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), HINT);

  set({ params: { access_type: "offline", prompt: "consent" } });
  assert.equal((await works()).prompt, "consent");
  set({ params: { state: "fixed" } });
  assert.match(await refusal(), /state/);
});

test("a refresh that brings no new refresh token keeps the old one", async (t) => {
  const { provider, works, echo } = await scene(t);
  provider.at["/token"] = ({ params }, usual) => usual(params.refresh_token && { refresh_token: undefined });
  await works();
  provider.expire();
  await echo();
  assert.equal(provider.refreshes().length, 2);
});

test("a scope that the provider will not give neither refreshes nor sends the user round again", async (t) => {
  const { home, provider, server, echo } = await scene(t, {}, { scopes: { write: "admin" } });
  server.provider = { ...provider, lookUp: (token) => provider.lookUp(token) && { scopes: ["read"] } };
  await signIn(home, "m");
  assert.match(await home.runExpectFailure("mcp call mcp.m.write"), HINT);
  await signIn(home, "m");
  const said = await home.runExpectFailure("mcp call mcp.m.write");
  assert.doesNotMatch(said, HINT);
  assert.match(said, /admin|403/);
  await echo();
  assert.deepEqual(provider.refreshes(), []);
});

test("tokens may come as a form, or with their life as a string", async (t) => {
  const { home, provider, works } = await scene(t);
  const shapes = [
    (_, usual) => ({ text: String(new URLSearchParams(usual().json)) }),
    withFields({ expires_in: "3600" }),
  ];
  for (const shape of shapes) {
    provider.at["/token"] = shape;
    const before = Date.now();
    await works();
    assert.ok((await home.json("mcp auth list"))[0].expires >= before + 3_600_000);
  }
  assert.ok(provider.requests("/token").every(({ headers }) => headers.accept === "application/json"));
});

test("tokens too large for a keyring are kept beside it", async (t) => {
  const { home, provider, server, works } = await scene(t);
  const large = () => provider.secret().repeat(200);
  provider.at["/token"] = (_, usual) => usual({ access_token: large(), refresh_token: large() });
  home.serve({ m: server }, { secrets: {} });
  await startBus(home);
  const keyring = await startKeyring(home);
  await works();
  assert.equal(await keyring.count(), 1);
});

test("two entries for one URL are two accounts", async (t) => {
  const { home, server } = await scene(t);
  home.serve({ m: server, work: server });
  const tokenOf = async (name) => (await home.runExpectSuccess(`mcp call mcp.${name}.echo`), server.tokens.at(-1));
  await signIn(home, "m");
  await signIn(home, "work");
  const work = await tokenOf("work");
  assert.notEqual(await tokenOf("m"), work);
  await home.runExpectSuccess("mcp logout m");
  await home.runExpectSuccess("restart");
  assert.equal(await tokenOf("work"), work);
});

test("only https and loopback addresses are opened or used", async (t) => {
  const metadata = {};
  const { provider, refusal } = await scene(t, { metadata });
  for (const address of ["file:///no/such/page", "javascript:void(0)", "http://login.invalid/", "--flag"]) {
    for (const key of ["authorization_endpoint", "token_endpoint"]) {
      metadata[key] = address;
      assert.match(await refusal(), /https|not a URL/);
      delete metadata[key];
    }
  }
  assert.deepEqual(provider.requests("/register"), []);
});

test("no shell reads the address that is opened", async (t) => {
  const query = "?a=$(touch${IFS}ran)&b=`touch${IFS}ran`;touch${IFS}ran";
  const { home } = await scene(t, {
    metadata: (issuer) => ({ authorization_endpoint: `${issuer}/authorize${query}` }),
  });
  assert.ok((await signIn(home, "m")).url.includes(query));
  assert.throws(() => home.read("ran"), { code: "ENOENT" });
});

test("a refusal at the provider is reported as text, in the browser and the terminal", async (t) => {
  const refusal = { code: "", error: "access_denied", error_description: "<script>no</script> \x1b[2J" };
  const { home } = await scene(t, { at: { "/authorize": withFields(refusal) } });
  const { code, output, page } = await trySignIn(home, "m");
  assert.deepEqual([code, page.status], [1, 400]);
  for (const text of [output, page.text]) assert.match(text, /access_denied/);
  assert.ok(!output.includes("\x1b") && !page.text.includes("<script>"));
});

test("neither a code nor a refresh token follows a redirect to another origin", async (t) => {
  const { home, provider } = await scene(t);
  const other = await startMockProvider(home);
  await signIn(home, "m");
  provider.at["/token"] = provider.at["/revoke"] = () => ({ status: 307, location: `${other.issuer}/token` });
  provider.expire();
  await home.runExpectFailure("mcp call mcp.m.echo");
  assert.equal((await trySignIn(home, "m")).code, 1);
  await home.runExpectSuccess("mcp logout m");
  assert.deepEqual(other.all, []);
});

test("logout deletes the tokens even if they cannot be revoked, and says so", async (t) => {
  const { home, provider } = await scene(t, { at: { "/revoke": () => ({ drop: true }) } });
  await signIn(home, "m");
  assert.match(await home.runExpectSuccess("mcp logout m"), /not revoked/);
  assert.equal(provider.requests("/revoke")[0].params.token, provider.issued[1]);
  await home.runExpectSuccess("restart");
  assert.equal(await getSignInStatus(home), "signed-out");
});

test("a logout ends a sign-in that waits for the browser", async (t) => {
  const { home } = await scene(t);
  const attempt = await beginSignIn(home, "m");
  await home.runExpectSuccess("mcp logout m");
  assert.equal((await attempt.ended()).code, 1);
});

test("the tokens of a server that was deleted in an editor can still be seen and deleted", async (t) => {
  const { home } = await scene(t);
  await signIn(home, "m");
  home.configure({});
  const [{ name }] = await home.json("secrets list");
  await home.runExpectSuccess(["secrets", "remove", name]);
  assert.deepEqual(await home.json("secrets list"), []);
});
