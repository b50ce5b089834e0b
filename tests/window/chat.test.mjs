import assert from "node:assert/strict";
import test from "node:test";
import { parse } from "smol-toml";
import {
  createHome,
  createRecordingBrowser,
  realServers,
  startScriptedModel,
  connectSdkClient,
  waitUntil,
} from "../support/index.mjs";
import { chatHome, converse, focused, openConversation, say, THREAD } from "./chat.mjs";
import { KEY, openWindow } from "./window.mjs";

const CONVERSATIONS = "[aria-label=Conversations]";
const config = (home) => parse(home.read(home.configFile));
const calling = (name, args) => ({ calls: [{ name, arguments: args }] });

test("a time server is proposed, applied and called", async (t) => {
  const home = createHome(t);
  const model = await startScriptedModel(home, [
    calling("proposals_create_server", { name: "time", ...realServers.time(), reason: "It tells the time." }),
    ({ results }) =>
      calling("proposals_update_profile", {
        name: "default",
        levels: { [`@ref:${JSON.parse(results[0].text).id}`]: "allow" },
      }),
    "I have proposed both.",
    calling("time__get_current_time", { timezone: "Asia/Tokyo" }),
    ({ results }) => `The offset is ${/\+\d\d:\d\d/.exec(results[0].text)}.`,
  ]);
  home.configure({ agent: { a: model.agent() } });
  const window = await openWindow(home);
  await window.click("Chat");
  await say(window, "add a time server and let me use it");
  await window.sees(/I have proposed both.*It tells the time.*mcp_servers\.time.*Applied together with/, THREAD);
  await window.sees("2 to attend to", "nav");
  assert.equal(config(home).mcp_servers, undefined);

  // The later proposal takes the earlier one with it.
  await window.click("Apply", `${THREAD} [aria-label^=Proposal] + [aria-label^=Proposal] button`);
  await window.seesNo("Proposed", THREAD);
  await window.seesNo("to attend to", "nav");
  assert.equal(config(home).mcp_servers.time.command, realServers.time().command);
  assert.equal(config(home).profile.default.levels["mcp.time"], "allow");

  await say(window, "what time is it in Tokyo?");
  await window.sees("The offset is +09:00.", THREAD);
  await window.click("Show 1 call");
  await window.sees(/mcp.time.get_current_time Allow Done/, "dialog");
  await window.click("mcp.time.get_current_time");
  await window.sees("+09:00", "[aria-label=Result]");
});

test("in one window", async (t) => {
  const profile = {
    default: { level: "allow" },
    careful: { level: "ask" },
    proposer: { level: "allow", builtins: ["proposals"] },
  };
  const { home, server, model } = await chatHome(t, [], { profile });
  const browser = createRecordingBrowser(home);
  const window = await openWindow(home, { env: browser.env });
  const scene = (name, script, play) =>
    t.test(name, async () => {
      model.rescript(script);
      await window.click("Chat", "nav button");
      await window.sees("The agent can use your servers");
      await play();
    });

  await scene(
    "a reply streams, is found again after leaving, and stops",
    [{ text: "So **far**\n", hold: true }],
    async () => {
      await say(window, "stream");
      await window.sees("far", `${THREAD} strong`);
      await window.fill("Message", "a draft");
      await window.click("Servers");
      await openConversation(window, "stream");
      await window.sees(/So far.*Working/, THREAD);
      assert.equal(await window.field("Message"), "a draft");
      await window.click("Stop");
      await window.sees(/So far.*Stopped/, THREAD);
      await waitUntil(() => model.requests.at(-1).gone);
    },
  );

  const hostile = [
    `<img src="${model.url}/raw.png" onerror="window.owned = 1"><script>window.owned = 1</script>`,
    `![a chart](${model.url}/chart.png) [script](javascript:window.owned=1) [file](file:///etc/hosts)`,
    `[the docs](${model.url}/docs) and \u202Eevil`,
  ].join("\n\n");
  await scene("Markdown stays inert", [hostile], async () => {
    await say(window, "markup");
    await window.sees("the docs", `${THREAD} [role=link]`);
    await window.sees(/<script>window.owned = 1<\/script>.*U\+202E ?evil/, THREAD);
    assert.deepEqual(await window.texts(`${THREAD} :is(img, script, [href], [src])`), []);
    assert.deepEqual(await window.texts(`${THREAD} [role=link]`), ["a chart", "the docs"]);
    await window.click("the docs", "[role=link]");
    await waitUntil(() => browser.opened().length > 0);
    assert.deepEqual(browser.opened(), [`${model.url}/docs`]);
    assert.equal(await window.run(() => "owned" in window), false);
  });

  await scene("a prompt is completed by keyboard, and its usage keeps the text", ["Hello."], async () => {
    await window.fill("Message", "/gree");
    await window.sees(/mcp.m.greet.*who/i, "[aria-label=Commands]");
    await window.press(KEY.enter);
    await window.sees(/mcp.m.greet.*who/i, "[aria-label=Usage]");
    await window.press(KEY.enter);
    await window.sees(/mcp.m.greet.*who/i, "[role=alert]");
    assert.equal(await window.field("Message"), "/mcp.m.greet ");

    await say(window, "/mcp.m.greet Ada Lovelace");
    await window.sees(/greet Ada Lovelace.*Hello\./, THREAD);
    assert.equal(model.requests.at(-1).said, "greet Ada Lovelace");
    await focused(window, "Message");
    await say(window, "/mcp list");
    await window.sees("mock-server", "[aria-label=Postern]");
  });

  await scene(
    "the picked profile asks, and the approval is answered inline",
    [calling("m__write", {}), "Written."],
    async () => {
      await window.choose("Profile", "careful");
      await say(window, "write");
      await window.sees("mcp.m.write", `${THREAD} [aria-label=Approval]`);
      assert.equal(server.calls("write").length, 0);
      await window.inApproval(() => window.sees("mcp.m.write"));
      await window.click("Allow once");
      await window.sees(/Written\..*profile careful/, THREAD);
      assert.equal(server.calls("write").length, 1);
    },
  );

  const asksThenReports = ({ said, results }) => {
    if (said === "fail") return { status: 400, message: "no such model" };
    if (results.length > 0) return "Over to you.";
    if (said === "paint") return calling("run_request_input", { question: "Which colour?" });
    return calling("run_report_outcome", { succeeded: true, summary: `Painted it ${said}.` });
  };
  await scene("a question, a report and an error each show", asksThenReports, async () => {
    await say(window, "paint");
    await window.sees(/Which colour\?.*Waiting for you/, THREAD);
    await say(window, "blue");
    await window.sees("Reports success Painted it blue.", THREAD);
    await say(window, "fail");
    await window.sees(/no such model.*Failed/, THREAD);
  });

  await scene("conversations are searched, renamed, removed and brought back", ["Quinces ripen late."], async () => {
    await converse(home, "fruit");
    await window.fill("Search conversations", "quinces");
    await window.sees(/^fruit Quinces ripen late\.[^:]*:\d\d$/, CONVERSATIONS);
    await openConversation(window, "fruit");
    await window.click("Rename conversation");
    await window.fill("Title", "Orchard");
    await window.press(KEY.enter);
    await window.sees("Orchard", CONVERSATIONS);
    await window.click("Remove conversation");
    await window.sees("No conversation matches");
    await window.click("Undo");
    await window.sees("Quinces ripen late.", THREAD);
  });

  await scene("a client's proposal has a place, and is rejected there", [], async () => {
    const client = await connectSdkClient(home, { name: "editor", args: ["--profile", "proposer"] });
    await client.callTool({ name: "proposals_create_server", arguments: { name: "time", ...realServers.time() } });
    await window.sees("1 to attend to", "nav [title=Chat]");
    await window.click("Proposals");
    await window.sees(/From editor.*mcp_servers\.time/);
    await window.click("Reject");
    await window.sees("No proposal waits");
    assert.equal(config(home).mcp_servers.time, undefined);
  });

  await scene(
    "a long conversation is paged in, with few messages drawn",
    ({ said }) => `Re: ${said}`,
    async () => {
      let conversation = null;
      for (let n = 1; n <= 60; n++) conversation = await converse(home, `line ${n}.`, conversation);
      await window.click("Servers");
      await openConversation(window, "line 1.");
      await window.sees("Re: line 60.", THREAD);
      await window.until(async () => {
        await window.run((thread) => document.querySelector(thread).scrollTo(0, 0), THREAD);
        return (await window.text(THREAD)).includes("Re: line 1.");
      }, "the first message");
      assert.ok((await window.texts("article")).length < 40);
      await window.click("Latest");
      await window.sees("Re: line 60.", THREAD);
    },
  );

  await scene("a run that the service did not outlive says so", [{ text: "Half\n", hold: true }], async () => {
    await say(window, "crash");
    await window.sees("Half", THREAD);
    await home.killService();
    await window.sees("Interrupted", THREAD);
  });
});
