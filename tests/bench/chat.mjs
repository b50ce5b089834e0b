// A long conversation, through the commands that the window sends: `chat.mjs [--rounds N] [--quick]`.
import assert from "node:assert/strict";
import { sendCommand } from "../support/index.mjs";
import { talker } from "./cases.mjs";
import { figure, LINEAR, medianTime, onEachSize, report, rounds, sizes, under } from "./support.mjs";

const PAGE = 50;

async function measure(home, messages) {
  const { config, ask, fill } = await talker(home);
  home.configure(config);
  const id = await fill(messages);
  const time = (work) => medianTime(rounds(11), work);

  const page = (before) => sendCommand(home, "read_conversation", { id, before, limit: PAGE });
  const open = async () => assert.match((await page()).messages.at(-1).text, RegExp(`Question ${messages}\\b`));
  async function readAll() {
    let [count, read] = [0];
    do {
      read = await page(read?.messages[0].id);
      count += read.messages.length;
    } while (read.earlier);
    assert.equal(count, messages);
  }
  const search = async () =>
    assert.equal((await sendCommand(home, "list_conversations", { text: "parts", limit: 100 })).length, 1);
  return [
    figure("open a conversation", await time(open), "ms", under(100)),
    figure("read all its pages", await time(readAll), "ms", LINEAR),
    figure("search the conversations", await time(search), "ms", under(100)),
    figure("one more turn, with a model that answers at once", await time(() => ask(0)), "ms", LINEAR),
  ];
}

report(await onEachSize(sizes(2000), "messages", measure));
