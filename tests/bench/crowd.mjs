// What many clients at once, or one huge result, do to another client and to memory: `crowd.mjs [--quick]`.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { createRawClient } from "../support/index.mjs";
import { server, startPostern, steadyCalls } from "./cases.mjs";
import { figure, flags, LINEAR, onEachSize, range, report, sizes, timed, under, watchMemory } from "./support.mjs";

const AFTER_S = flags.quick ? 1 : 5;
const COMES_BACK = { text: "within 8 of before", holds: ({ value, before }) => value <= before + 8 };

/**
 * Does `work` while another client calls 500 times a second. That one uses a server of its own, because a server's
 * pipe carries one reply at a time whatever the gateway does.
 */
async function disturb(home, { what, pids, longest }, work) {
  const stop = await steadyCalls(home, "other__echo", 500);
  const memory = watchMemory(...pids);
  const took = await timed(work);
  const [waits, peak] = [await stop(), memory.peak()];
  await sleep(AFTER_S * 1000);
  const { before } = memory;
  return [
    figure(what, took, "ms", LINEAR),
    figure("meanwhile, another client's median wait", waits.median, "ms"),
    figure("its longest wait", waits.longest, "ms", under(longest)),
    figure("memory before", before, "MiB"),
    figure("memory at the peak", peak, "MiB"),
    { ...figure(`memory ${AFTER_S} s after`, memory.now(), "MiB", COMES_BACK), before },
  ];
}

const start = (home) => startPostern(home, { servers: { other: server(0) } });

async function crowd(home, count) {
  const pids = [await start(home)];
  async function visit(client, number) {
    await client.tools();
    for (let n = 0; n < 20; n++) {
      assert.equal(await client.text("y__echo", { text: `${number}.${n}` }), `${number}.${n}`);
    }
  }
  return disturb(home, { what: "clients at once, each with a list and 20 calls", pids, longest: 100 }, async () => {
    const clients = await Promise.all(range(count, () => createRawClient(home)));
    await Promise.all(clients.map(visit));
    await Promise.all(clients.map((client) => client.close()));
  });
}

const hugeResult = (door) => async (home, megabytes) => {
  const service = await start(home);
  const client = await createRawClient(home, door === "HTTP" ? { http: await home.json("token create bench") } : {});
  await client.text("y__blob", { bytes: 1 });
  const [pids, bytes] = [client.child ? [service, client.child.pid] : [service], megabytes * 1e6];
  return disturb(home, { what: `one result over ${door}`, pids, longest: 20 }, async () =>
    assert.equal((await client.text("y__blob", { bytes })).length, bytes),
  );
};

report([
  ...(await onEachSize(sizes(200), "clients", crowd)),
  ...(await onEachSize(sizes(50), "MB", hugeResult("stdio"))),
  ...(await onEachSize(sizes(50), "MB", hugeResult("HTTP"))),
]);
