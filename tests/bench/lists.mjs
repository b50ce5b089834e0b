// From starting `postern stdio` to a full list of cached servers: `lists.mjs [--rounds N] [--quick]`.
import assert from "node:assert/strict";
import { createRawClient } from "../support/index.mjs";
import { cachedServers } from "./cases.mjs";
import { figure, median, NONE, onEachSize, report, rounds, timed, under } from "./support.mjs";

const TOOLS_EACH = 20;

async function measure(home, count) {
  const started = await cachedServers(home, count, TOOLS_EACH);
  async function firstList() {
    let client;
    const took = await timed(async () => {
      client = await createRawClient(home);
      assert.equal((await client.tools()).length, count * TOOLS_EACH);
    });
    await client.close();
    return took;
  }
  const [cold, warm] = [[], []];
  for (let round = 0; round < rounds(11); round++) {
    cold.push(await firstList());
    warm.push(await firstList());
    await home.runExpectSuccess("stop");
  }
  return [
    figure("a client's first list, all cached", median(warm), "ms", under(50)),
    figure("the same when the service must start first", median(cold), "ms", under(50)),
    figure("servers that those start", started(), "", NONE),
  ];
}

report(await onEachSize([3, 30], "servers", measure));
