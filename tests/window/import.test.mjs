import assert from "node:assert/strict";
import test from "node:test";
import { getServerInfo, createHome, createMockServer, createRawClient } from "../support/index.mjs";
import { installLink, createListing, makeBundle, startRegistry, TOKEN } from "./onboarding.mjs";
import { KEY, openWindow } from "./window.mjs";

const PREVIEW = "[aria-label='What will be set up']";
const names = async (home) => (await home.json("mcp list")).map(({ name }) => name).sort();

test("a pasted config lists its servers, imports those picked, and names the bad one", async (t) => {
  const home = createHome(t);
  const [one, left, broken] = [
    await createMockServer(home),
    await createMockServer(home),
    await createMockServer(home, { crash: "no database" }),
  ];
  const window = await openWindow(home);

  await window.click("Add server");
  const mcpServers = { one: one.entry, left: left.entry, broken: broken.entry, empty: { args: [] } };
  await window.paste("Paste or search", `Add this:\n\n\`\`\`json\n${JSON.stringify({ mcpServers }, null, 2)}\n\`\`\``);
  await window.click("Continue");
  await window.sees("We found 3 servers");
  await window.sees("empty", "[aria-label=Problems]");
  await window.click("Import left");
  assert.deepEqual([await names(home), one.pids()], [[], []]);

  await window.click("Import 2 servers");
  await window.sees("1 of 2 connected");
  await window.sees(/one \d+ tools broken.*no database/, "[aria-label='Imported servers']");
  assert.deepEqual([await names(home), left.pids()], [["broken", "one"], []]);
});

test("a project's file starts unticked, and one that changed since it was shown is shown again", async (t) => {
  const home = createHome(t);
  const [kept, shown, swapped] = [
    await createMockServer(home),
    await createMockServer(home),
    await createMockServer(home),
  ];
  const write = (second) =>
    home.write("shop/.mcp.json", JSON.stringify({ mcpServers: { kept: kept.entry, second: second.entry } }));
  const window = await openWindow(home);

  await window.openFile(write(shown));
  await window.sees(/0 of 2 picked kept From a project’s file/);
  await window.click("All servers");
  write(swapped);
  await window.click("Import 2 servers");
  await window.sees("Nothing was imported", "dialog [role=alert]");
  await window.sees(swapped.entry.args[1]);
  assert.deepEqual([await names(home), kept.pids(), swapped.pids()], [[], [], []]);

  await window.click("Import 2 servers");
  await window.sees("2 of 2 connected");
  assert.deepEqual([swapped.pids().length, shown.pids()], [1, []]);
});

test("the catalog is fetched only when asked for, works offline, and turns an entry into a server", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home, { transport: "http" });
  const registry = await startRegistry(home, [
    createListing(server.url),
    { name: "com.example/tides", description: "Tides." },
  ]);
  home.configure({ catalog: { url: registry.url } });
  const window = await openWindow(home);

  await window.click("Add server");
  await window.sees("PostgreSQL", "[aria-label=Catalog]");
  await window.fill("Paste or search", "github");
  await window.seesNo("PostgreSQL");
  assert.equal(registry.requests, 0);

  registry.down = true;
  await window.press(KEY.enter);
  await window.sees(/out of reach.*built-in.*503/, "dialog [role=alert]");
  await window.sees("GitHub", "[aria-label=Catalog]");
  await window.check("catalog-offline");

  const { promise: held, resolve: release } = Promise.withResolvers();
  Object.assign(registry, { down: false, held });
  await window.click("Try again");
  await window.fill("Paste or search", "com.example");
  await window.sees("1 so far");
  await window.sees("Weather", "[aria-label=Catalog]");
  release();
  await window.sees(/Tides.*Cannot be run/, "[aria-label=Catalog]");
  await window.sees("2 servers from 127.0.0.1");

  await window.click("Weather");
  await window.choose("How to run it", "1");
  await window.sees("It has no settings");
  await window.click("Continue");
  await window.sees("npx -y @example/weather@1.4.0", PREVIEW);
  await window.click("Back");
  await window.choose("How to run it", "0");
  await window.sees("X-Api-Key");
  await window.click("Continue");
  await window.sees("X-Api-Key is needed", "dialog [role=alert]");
  await window.fill("X-Api-Key", TOKEN);
  assert.equal(await window.field("X-Api-Key", "type"), "password");
  await window.choose("X-Units", "imperial");
  await window.click("Continue");
  await window.sees(server.url, PREVIEW);
  await window.click("Save and connect");
  await window.sees("weather is connected");
  const { headers } = server.received("tools/list")[0];
  assert.deepEqual([headers["x-api-key"], headers["x-units"]], [TOKEN, "imperial"]);
  assert.deepEqual(home.filesWith(TOKEN), []);
});

test("an install link fills the wizard in, warns of the secret that it reads, and waits its turn", async (t) => {
  const home = createHome(t);
  const [first, second] = [await createMockServer(home), await createMockServer(home)];
  await home.runExpectSuccess("secrets set github", { input: TOKEN });
  const window = await openWindow(home);

  await window.follow(installLink("first", { ...first.entry, env: { KEY: "${secret:github}" } }));
  await window.sees("gets your stored secret github", "[role=note]");
  await window.follow(installLink("second", second.entry));
  await window.press(KEY.enter);
  await window.armed("Save and connect");
  assert.equal(await window.field("Name"), "first");
  assert.deepEqual([await names(home), first.pids()], [[], []]);

  await window.click("Close");
  await window.sees(second.entry.args[1], PREVIEW);
  await window.click("Save and connect");
  await window.sees("second is connected");
  await window.click("Done");
  assert.deepEqual([await names(home), first.pids()], [["second"], []]);

  await window.follow("postern://install?name=cut&config=eyJ");
  await window.sees("The link holds no server", "dialog [role=alert]");
});

test("a bundle becomes a form, and runs from its own files with the answers", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  const bundle = await makeBundle(home, server);
  home.serve({});
  const window = await openWindow(home);

  await window.openFile(bundle);
  await window.sees(/Notes 2\.0\.1.*It needs node >=20/);
  await window.fill("Folders", "/notes/a");
  await window.click("Add to Folders");
  await window.fill("Folders 2", "/notes/b");
  await window.fill("Licence key", TOKEN);
  await window.fill("Most results", "500");
  await window.click("Continue");
  await window.sees("must be a number from 1 up to 100", "dialog [role=alert]");
  await window.fill("Most results", "50");
  await window.click("Continue");
  await window.sees("main.mjs", PREVIEW);
  await window.fill("Name", "m");
  assert.deepEqual(server.pids(), []);
  await window.click("Save and connect");
  await window.sees("m is connected");
  assert.deepEqual(home.filesWith(TOKEN), []);

  const { env } = await getServerInfo(await createRawClient(home));
  assert.deepEqual([env.NOTES, env.LIMIT], ["/notes/a,/notes/b", "50"]);
  assert.ok(env.KEY, "the secret reaches the server");
});
