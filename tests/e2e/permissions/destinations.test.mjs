// Network destinations in arguments, at the `ask-writes` level.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createHome, createMockServer, Project, createRawClient, serveHttp } from "../../support/index.mjs";

test("web.fetch asks for an ungranted host behind a space and userinfo", async (t) => {
  const home = createHome(t);
  const requestedUrls = [];
  async function startSite() {
    const origin = await serveHttp(home, (request, response) => {
      requestedUrls.push(request.url);
      response.end("page");
    });
    return new URL(origin).host;
  }
  const grantedHost = await startSite();
  const ungrantedHost = await startSite();
  const client = await new Project(home, { profile: { level: "ask-writes", hosts: [grantedHost] } }).client();

  assert.equal(await client.text("web_fetch", { url: `http://${grantedHost}/granted` }), "page");
  await client.failure("web_fetch", { url: `http: @${ungrantedHost}/?q=data` });

  const [row] = await home.json("audit list --tool web.fetch");
  assert.deepEqual([row.decision, row.outcome], ["ask", "refused"]);
  assert.deepEqual(requestedUrls, ["/granted"]);
});

async function createFixture(t) {
  const home = createHome(t);
  const server = await createMockServer(home);
  home.serve({ m: server }, { profile: { default: { ask_timeout: 0, hosts: ["granted.example"] } } });
  return { home, server, client: await createRawClient(home) };
}

test("a read-only tool asks for an ungranted host in any notation", async (t) => {
  const { home, server, client } = await createFixture(t);
  const cases = [
    { url: "http: @x.example/?q=data" },
    { url: "x.example/a" },
    { repository: "git@x.example:a" },
    { connection: "jdbc:postgresql://x.example" },
  ];
  for (const toolArguments of cases) await client.call("m__echo", toolArguments);

  assert.deepEqual(
    server.calls("echo").map(({ params }) => params.arguments),
    [],
  );
  assert.deepEqual(
    (await home.json("audit list")).map(({ decision }) => decision),
    cases.map(() => "ask"),
  );
});

test("a file name in a query and a granted host do not ask", async (t) => {
  const { server, client } = await createFixture(t);
  const cases = [{ query: "readme.md" }, { url: "granted.example/a" }, { url: "https://granted.example/?q=readme.md" }];
  for (const toolArguments of cases) await client.call("m__echo", toolArguments);
  assert.deepEqual(
    server.calls("echo").map(({ params }) => params.arguments),
    cases,
  );
});
