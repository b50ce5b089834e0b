// Chat and agents pass axe and hold their layout, in both themes and at the smallest size.
import test from "node:test";
import { createHome, createMockServer, realServers, startScriptedModel } from "../support/index.mjs";
import { echo, say, THREAD } from "./chat.mjs";
import { KEY, openWindow, createScreenCheck } from "./window.mjs";

const LONG = "סיכום: a question that goes on for much longer than the list could ever be wide";
const REPLY = `## What I found

The **notes** are in \`~/notes\`, as [the manual](https://example.com/manual) says.

| File | Lines |
| --- | --: |
| list.txt | 12 |

- [x] Read the list
- [ ] לקנות חלב

\`\`\`sh
wc -l ~/notes/*
\`\`\``;

const SCRIPT = [
  { calls: [echo("list.txt"), { name: "m__about", arguments: {} }, { name: "m__exit", arguments: {} }] },
  REPLY,
  {
    calls: [
      { name: "proposals_create_server", arguments: { name: "time", ...realServers.time(), reason: "For dates." } },
    ],
  },
  "I have proposed a time server.",
  { status: 400, message: "The model is not loaded." },
  { calls: [{ name: "run_request_input", arguments: { question: "Which time zone?" } }] },
];

test("chat and agents", async (t) => {
  const home = createHome(t);
  const [window, server, model] = await Promise.all([
    openWindow(home, { small: true }),
    createMockServer(home),
    startScriptedModel(home, [...SCRIPT]),
  ]);
  const visit = createScreenCheck(t, window);

  await visit("chat-no-agent", ["Chat"], "Something else");
  await visit("agent-form", ["Something else"], "proposals", "dialog");
  await visit("agent-form-cli", ["CLI", "More options"], "Strict argument");
  await visit("agent-presets", ["Back"], "Something else", "dialog");
  await window.click("Close");

  const agent = { assistant: model.agent(), script: { backend: "cli", command: "echo" }, broken: { backend: "acp" } };
  const profile = { default: { level: "allow", levels: { "mcp.m.exit": "deny", "mcp.m.write": "ask" } } };
  home.serve({ m: server }, { agent, profile });
  await home.run("mcp list --check");
  await visit("agents", ["Settings", "Agents"], "Has its own tools");
  await window.click("Chat");
  await window.choose("Agent", "script");
  await window.fill("Message", "/");
  await visit("chat-commands", [], "/mcp.m.greet");

  await window.choose("Agent", "assistant");
  await window.paste("Message", LONG);
  await window.click("Send");
  await visit("chat", [], "list.txt", `${THREAD} table`);
  await visit("plug", ["Show 3 calls", "mcp.m.echo"], "Result", "dialog");
  await window.press(KEY.escape);

  await window.click("New conversation");
  await say(window, "add a time server");
  await window.sees("I have proposed", THREAD);
  await window.armed("Apply");
  await visit("chat-proposal", [], "For dates.", THREAD);
  await visit("proposals", ["Proposals"], "Open conversation");
  await window.click("Open conversation");
  await window.click("Reject");
  await window.sees("Rejected", THREAD);
  await say(window, "what is the date?");
  await window.sees("Failed", THREAD);
  await say(window, "try again");
  await visit("chat-states", [], "Waiting for you", THREAD);

  await visit("activity-plug", ["Activity", "Show 3 calls"], "mcp.m.about", "dialog");
  await window.press(KEY.escape);
  await window.click("Chat");
  model.rescript([{ text: "I will write it down.\n", calls: [{ name: "m__write", arguments: { text: "milk" } }] }]);
  await window.choose("Agent", "assistant");
  await say(window, "note the milk");
  await window.armed("Allow once");
  for (const part of ["Approval", "Arguments"])
    await window.until(() => window.shows(`[aria-label=${part}]`), `all of the ${part} in the thread`);
  await visit("chat-approval", [], "I will write it down.", THREAD);
});
