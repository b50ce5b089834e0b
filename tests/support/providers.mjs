// Two authorization servers on loopback. Each has:
//   issuer, requests(PATH)   what it was sent there: `{params, headers}`
//   issued                   every token and client secret that it gave out
//   refreshes()              the requests to renew a token
//   lookUp(TOKEN)            `{scopes, resource}` while an access token is good
//   expire()                 ends every access token, without telling anyone
import { createHash, generateKeyPairSync, randomBytes } from "node:crypto";
import http from "node:http";
import { mock } from "node:test";
import { listen } from "./processes.mjs";

/** Serves on loopback until the home closes, and returns the origin. */
export async function serveHttp(home, handler) {
  const server = http.createServer(handler);
  home.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listen(server)}`;
}

export const sendJson = (response, status, body, headers) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

function recorder() {
  const all = [];
  const requests = (path) => all.filter((request) => request.path === path);
  const refreshes = () => requests("/token").filter(({ params }) => params.grant_type === "refresh_token");
  return { all, requests, refreshes, issued: [] };
}

/**
 * The certified `oidc-provider`, which takes any login and password. It rotates refresh tokens, and ends the whole
 * grant when an old one is used again. `clients` are registered beforehand; `lifetime` is an access token's, in seconds.
 */
export async function startRealProvider(home, { clients = [], lifetime = 3600, registration = true } = {}) {
  const { default: Provider } = await import("oidc-provider");
  const issuer = await serveHttp(home, (...exchange) => oidc.callback()(...exchange));
  const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" });
  // It warns that its built-in store and login page are for testing only.
  const warnings = mock.method(console, "warn", () => {});
  const oidc = new Provider(issuer, {
    clients,
    clientDefaults: { id_token_signed_response_alg: "ES256", grant_types: ["authorization_code", "refresh_token"] },
    jwks: { keys: [key] },
    cookies: { keys: [randomBytes(16).toString("hex")] },
    routes: { authorization: "/authorize", registration: "/register", revocation: "/revoke" },
    scopes: ["openid", "offline_access"],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    renderError: (context, error) => (context.body = JSON.stringify(error)),
    rotateRefreshToken: true,
    ttl: { AccessToken: lifetime, Grant: 86400, Interaction: 3600, RefreshToken: 86400, Session: 86400 },
    features: {
      registration: { enabled: registration },
      revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
      resourceIndicators: {
        enabled: true,
        useGrantedResource: () => true,
        getResourceServerInfo: (_, audience) => ({ scope: "read write", audience, accessTokenFormat: "opaque" }),
      },
    },
  });
  warnings.mock.restore();

  const [provider, expired] = [recorder(), new Set()];
  oidc.use(async (context, next) => {
    await next();
    // Its pages would fetch a font from the internet.
    context.set("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'");
    const { path, query, headers, body } = context;
    provider.all.push({ path, headers, params: { ...query, ...context.oidc?.body } });
    provider.issued.push(...[body?.access_token, body?.refresh_token, body?.client_secret].filter(Boolean));
  });
  return {
    ...provider,
    issuer,
    async lookUp(token) {
      const found = !expired.has(token) && (await oidc.AccessToken.find(token, { ignoreExpiration: true }));
      return found && found.exp * 1000 > Date.now() && { scopes: [...found.scopes], resource: found.aud };
    },
    expire: () => provider.issued.forEach((token) => expired.add(token)),
    /** Those of its access and refresh tokens that it would still take. */
    async live() {
      const find = async (token) => (await oidc.AccessToken.find(token)) ?? (await oidc.RefreshToken.find(token));
      const found = await Promise.all(provider.issued.map(find));
      return provider.issued.filter((_, index) => found[index]?.isValid);
    },
  };
}

/**
 * A strict provider that signs in at once, and misbehaves to order. `metadata` is put over its own. A function at
 * `provider.at[PATH]` gets the request and the usual handler, and gives the reply: `{status, json, text, location}`,
 * or `{drop: true}` to cut the connection. `clients` maps ids to `{redirect_uris, client_secret}`.
 */
export async function startMockProvider(home, { metadata, at = {}, clients = {} } = {}) {
  const provider = recorder();
  const [codes, accessTokens, refreshTokens] = [new Map(), new Map(), new Map()];
  const random = () => randomBytes(16).toString("hex");
  const secret = () => provider.issued[provider.issued.push(random()) - 1];
  const refuse = (error, status = 400) => ({ status, json: { error } });
  const take = (map, key) => [map.get(key), map.delete(key)][0];
  const published = () => ({
    issuer,
    authorization_endpoint: `${issuer}/authorize`,
    token_endpoint: `${issuer}/token`,
    registration_endpoint: `${issuer}/register`,
    revocation_endpoint: `${issuer}/revoke`,
    response_types_supported: ["code"],
    code_challenge_methods_supported: ["S256"],
    authorization_response_iss_parameter_supported: true,
    ...(typeof metadata === "function" ? metadata(issuer) : metadata),
  });

  const usual = {
    "/.well-known/oauth-authorization-server": () => ({ json: published() }),
    "/.well-known/openid-configuration": () => ({ json: published() }),
    "/register"({ params }, extra) {
      const client = { ...params, client_id: random(), ...extra };
      clients[client.client_id] = client;
      return { status: 201, json: client };
    },
    "/authorize"({ params }, extra) {
      // As the standard demands, these two errors show only in the browser.
      if (!clients[params.client_id]) return refuse("invalid_client");
      if (!clients[params.client_id].redirect_uris.includes(params.redirect_uri)) return refuse("invalid_redirect_uri");
      const code = random();
      codes.set(code, params);
      const answer = Object.entries({ code, state: params.state, iss: published().issuer, ...extra });
      return { status: 302, location: `${params.redirect_uri}?${new URLSearchParams(answer.filter(([, v]) => v))}` };
    },
    "/token"({ params, headers }, extra) {
      const basic = headers.authorization && atob(headers.authorization.slice("Basic ".length)).split(":");
      const [id, password] = basic ? basic.map(decodeURIComponent) : [params.client_id, params.client_secret];
      if (!clients[id] || clients[id].client_secret !== password) return refuse("invalid_client", 401);

      const renews = params.grant_type === "refresh_token";
      const grant = renews ? refreshTokens.get(params.refresh_token) : take(codes, params.code);
      const challenge = createHash("sha256").update(String(params.code_verifier)).digest("base64url");
      const isProven = () => challenge === grant.code_challenge && params.redirect_uri === grant.redirect_uri;
      if (grant?.client_id !== id || !(renews || isProven())) return refuse("invalid_grant");

      const json = {
        access_token: secret(),
        refresh_token: secret(),
        token_type: "Bearer",
        expires_in: 3600,
        ...extra,
      };
      accessTokens.set(json.access_token, grant);
      if (json.refresh_token) refreshTokens.set(json.refresh_token, grant).delete(params.refresh_token);
      return { json };
    },
    "/revoke": ({ params }) => (refreshTokens.delete(params.token), { text: "" }),
  };

  const issuer = await serveHttp(home, async (incoming, response) => {
    const [{ headers }, url] = [incoming, new URL(incoming.url, issuer)];
    const body = Buffer.concat(await incoming.toArray()).toString();
    const params = body.startsWith("{")
      ? JSON.parse(body)
      : Object.fromEntries(new URLSearchParams(body || url.search));
    const request = { path: url.pathname, params, headers };
    provider.all.push(request);
    // What a fault passes to the usual handler is put over its answer.
    const answer = (extra) => usual[request.path]?.(request, extra) ?? { status: 404, text: "no such page" };
    const { status = 200, json, text, location, drop } = await (at[request.path]?.(request, answer) ?? answer());
    if (drop) response.destroy();
    else if (json) sendJson(response, status, json);
    else response.writeHead(status, location && { location }).end(text);
  });
  return {
    ...provider,
    issuer,
    at,
    clients,
    secret,
    lookUp: (token) => accessTokens.has(token) && { scopes: accessTokens.get(token).scope?.split(" ") ?? [] },
    expire: () => accessTokens.clear(),
    /** As when the user withdraws their consent at the provider. */
    endGrants: () => (accessTokens.clear(), refreshTokens.clear()),
  };
}
