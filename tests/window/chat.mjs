// What the tests of Chat share.
import { sendCommand, createHome, createMockServer, startScriptedModel } from "../support/index.mjs";
import { KEY } from "./window.mjs";

export const THREAD = "[aria-label=Messages]";
export const POPUP = "dialog[open]";

/** A home with a mock server `m` and an agent `a` that follows `script`. */
export async function chatHome(t, script, config) {
  const home = createHome(t);
  const [server, model] = await Promise.all([createMockServer(home), startScriptedModel(home, script)]);
  home.serve({ m: server }, { agent: { a: model.agent() }, ...config });
  await home.runExpectSuccess("mcp list --check");
  return { home, server, model };
}

export const echo = (text) => ({ name: "m__echo", arguments: { text } });

/** Sends a message as another program would, and gives `{conversation, reply}` at once. */
export const begin = (home, text, conversation = null) => sendCommand(home, "send_message", { conversation, text });

/** Like `begin`, but waits for the run to end. Gives the conversation. */
export async function converse(...message) {
  const { conversation, reply } = await begin(...message);
  if (reply.run) await sendCommand(message[0], "follow_run", { run: reply.run.id, stop_on_leaving: false });
  return conversation;
}

export async function say(window, text) {
  await window.fill("Message", text);
  await window.armed("Send");
  await window.press(KEY.enter);
  await window.until(async () => (await window.field("Message")) === "", "the message to be sent");
}

export async function openConversation(window, title) {
  await window.click("Chat", "nav button");
  await window.click(title, "[role=option]");
  await window.sees(title, "header");
}

export const focused = (window, label) =>
  window.until(
    () =>
      window.run((label) => (document.activeElement.ariaLabel ?? document.activeElement.innerText) === label, label),
    `the focus on ${label}`,
  );
