// Measures the real window on small and large data: `bench.mjs [--only PART,…] [--rounds N] [--quick]`.
// Times are taken inside the page, from the input to the frame after the one that shows its effect.
import { setTimeout as sleep } from "node:timers/promises";
import { cachedServers, fillAudit, server, startPostern, steadyCalls, talker } from "../bench/cases.mjs";
import {
  atLeast,
  chosen,
  figure,
  flags,
  machine,
  median,
  onEachSize,
  quantile,
  report,
  rounds,
  show,
  sizes,
  under,
} from "../bench/support.mjs";
import { BIN_DIR } from "../support/index.mjs";
import { THREAD } from "./chat.mjs";
import { startSession } from "./webdriver.mjs";
import { openWindow } from "./window.mjs";

const WATCH_MS = flags.quick ? 1000 : 4000;
const PAINTS = under(100);
const [SERVERS, TREE, CALLS] = [
  "[role=table][aria-label=Servers]",
  "[aria-label='Servers and tools']",
  "[aria-label=Calls]",
];
const place = (title) => `nav [title=${title}]`;

/** The median, with the 95th percentile beside it. */
const typical = (what, times, goal) => ({
  ...figure(what, median(times), "ms", goal),
  note: show(quantile(times, 0.95)),
});

/** Runs in the page: clicks `target`, or types `text` into it, and waits for a `shows` that holds `holding`. */
async function timed({ target, text, shows, holding = "" }) {
  const frame = () => new Promise(requestAnimationFrame);
  const element = document.querySelector(target);
  const start = performance.now();
  if (text === undefined) element.click();
  else {
    // React notices only a value that was set behind its own setter.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(element, text);
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }
  do await frame();
  while (!document.querySelector(shows)?.textContent.includes(holding));
  await frame();
  return performance.now() - start;
}

/** Runs in the page: the time between frames while a list moves by `step` pixels in each. */
async function scrollFrames(selector, step, ms) {
  const list = document.querySelector(selector);
  const times = [];
  let last = await new Promise(requestAnimationFrame);
  for (const end = last + ms; last < end;) {
    if (step) list.scrollTop = (list.scrollTop + step) % (list.scrollHeight - list.clientHeight);
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}

/** Runs in the page: the script and layout of each scroll, without the painting that a graphics card would do. */
async function scrollWork(selector, step) {
  const list = document.querySelector(selector);
  const times = [];
  while (times.length < 40) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    list.scrollTop = (list.scrollTop + step) % (list.scrollHeight - list.clientHeight);
    list.dispatchEvent(new Event("scroll"));
    await Promise.resolve();
    list.lastElementChild.lastElementChild.getBoundingClientRect();
    times.push(performance.now() - start);
  }
  return times;
}

/** Runs in the page: the time of day at the frame after the one in which `shows` holds `holding`. */
async function shownAt(shows, holding) {
  const frame = () => new Promise(requestAnimationFrame);
  while (!document.querySelector(shows)?.textContent.includes(holding)) await frame();
  await frame();
  return Date.now();
}

/** Times a step in each round. Reloading first leaves the window nothing that it fetched before. */
async function measure(window, what, step, { reload, prepare, goal = PAINTS } = {}) {
  const times = [];
  for (let round = 0; round < rounds(9); round++) {
    if (reload) await window.reload();
    await prepare?.();
    times.push(await window.run(timed, step(round)));
  }
  return typical(what, times, goal);
}

/** From the start of the program to its list of servers. The driver's handshake is in it, so it errs on the long side. */
async function launch(home) {
  const script = `#!/bin/sh\ndate +%s%3N >"$HOME/launched"\nexec '${BIN_DIR}/postern-desktop' "$@"\n`;
  const cleanups = [];
  // The same user, but with a desktop that ends before the home does.
  const visitor = Object.assign(Object.create(home), { defer: (cleanup) => cleanups.unshift(cleanup) });
  try {
    const session = await startSession(visitor, home.write("launch", script, 0o755), {
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
    });
    const call = { script: `return (${shownAt})(...arguments)`, args: [SERVERS, "server0"] };
    return (await session.post("/execute/sync", call)) - home.read("launched");
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

/** Each server comes with 50 tools and 20 messages of one conversation. */
async function everyday(home, servers) {
  const [{ config, fill }, messages] = [await talker(home), 20 * servers];
  // Without the servers, whose tools would go to the model with each message.
  home.configure(config);
  await fill(messages);
  await home.runExpectSuccess("stop");
  await cachedServers(home, servers, 50, config);

  const [cold, warm] = [[], []];
  for (let round = 0; round < rounds(3); round++) {
    await home.runExpectSuccess("stop");
    cold.push(await launch(home));
    await home.runExpectSuccess("start");
    warm.push(await launch(home));
  }
  const figures = [
    typical("launch to usable", warm, under(1000)),
    typical("the same when the service must start first", cold, under(1000)),
  ];

  const window = await openWindow(home);
  const conversation = "[aria-label=Conversations] [role=option]";
  const chat = { target: place("Chat"), shows: conversation };
  const clients = { target: place("Clients"), shows: "h1", holding: "Clients" };
  const clicks = {
    "a server": [{ target: `${SERVERS} [role=rowgroup] [role=row] button`, shows: "[role=tabpanel]", holding: "echo" }],
    Permissions: [{ target: place("Permissions"), shows: TREE, holding: "server0" }],
    Chat: [chat],
    "the conversation": [
      { target: conversation, shows: `${THREAD} [data-index]:last-child strong`, holding: `Question ${messages}` },
      chat,
    ],
    Servers: [{ target: place("Servers"), shows: SERVERS, holding: "server0" }, clients],
    "the palette": [{ target: place("Search"), shows: "dialog[open] [role=option]" }],
  };
  for (const [what, [step, before]] of Object.entries(clicks)) {
    const prepare = () => before && window.run(timed, before);
    figures.push(await measure(window, `open ${what}`, () => step, { reload: true, prepare }));
  }
  return figures;
}

async function tree(home, tools) {
  home.serve({ y: server(tools - 4) });
  const names = (await home.json("mcp tools y")).map(({ id }) => id.slice("mcp.y.".length));
  const window = await openWindow(home);
  const open = () => ({ target: place("Permissions"), shows: TREE, holding: names[0] });
  const figures = [
    await measure(window, "open the tree of one server's tools", open, { reload: true }),
    typical("a frame at rest", await window.run(scrollFrames, TREE, 0, WATCH_MS)),
    typical("a frame, scrolling 2 rows in each", await window.run(scrollFrames, TREE, 64, WATCH_MS)),
    typical("a frame, jumping 40 rows in each", await window.run(scrollFrames, TREE, 1280, WATCH_MS)),
    typical("script and layout of a 2-row scroll", await window.run(scrollWork, TREE, 64)),
    typical("script and layout of a 40-row jump", await window.run(scrollWork, TREE, 1280)),
  ];
  await window.run((list) => document.querySelector(list).scrollTo(0, 0), TREE);

  const filter = (text, holding = text) => ({ target: "[role=searchbox]", text, shows: TREE, holding });
  figures.push(await measure(window, "filter to one tool", (round) => filter(names.at(-1 - round))));
  await window.run(timed, filter("", names[0]));
  const change = (round) => {
    const target = `[aria-label='${round % 2 ? "Ask" : "Deny"} ${names[0]}']`;
    return { target, shows: `.font-semibold > ${target}` };
  };
  return [...figures, await measure(window, "change a level", change)];
}

async function activity(home, calls) {
  await fillAudit(home, calls);
  const window = await openWindow(home);
  const open = (what, shows, holding) =>
    measure(window, what, () => ({ target: place("Activity"), shows, holding }), { reload: true });
  return [
    await open("open Activity", CALLS, `number${calls}`),
    await open("the same, until its chart is drawn", "figcaption", calls.toLocaleString("en")),
  ];
}

/** The window shows Activity, which is where calls cost it most. */
async function traffic(home, perSecond) {
  await startPostern(home);
  let stop = await steadyCalls(home, "y__echo", perSecond);
  await sleep(WATCH_MS);
  const alone = await stop();

  const window = await openWindow(home);
  const [activity, servers] = [
    { target: place("Activity"), shows: CALLS, holding: "echo" },
    { target: place("Servers"), shows: SERVERS, holding: "yardstick" },
  ];
  await window.run(timed, activity);
  stop = await steadyCalls(home, "y__echo", perSecond);
  const frames = await window.run(scrollFrames, CALLS, 0, WATCH_MS);
  const watched = await stop();

  stop = await steadyCalls(home, "y__echo", perSecond);
  const prepare = () => window.run(timed, servers);
  const click = await measure(window, "open Activity meanwhile", () => activity, { prepare });
  await stop();
  return [
    typical("a frame of Activity while calls pass", frames, under(34)),
    figure("the longest of those frames", Math.max(...frames), "ms", PAINTS),
    click,
    figure("calls per second without the window", alone.perSecond),
    figure("calls per second with it", watched.perSecond),
    figure("the same, as a share", (100 * watched.perSecond) / alone.perSecond, "%", atLeast(98)),
    figure("a call's median wait without the window", alone.median, "ms"),
    figure("a call's median wait with it", watched.median, "ms"),
  ];
}

const PARTS = {
  everyday: () => onEachSize(sizes(100), "servers", everyday),
  tree: () => onEachSize(sizes(5000), "tools", tree),
  activity: () => onEachSize(sizes(1_000_000), "calls", activity),
  traffic: () => onEachSize(sizes(10_000), "calls/s", traffic),
};
const rows = [];
for (const part of chosen(Object.keys(PARTS))) {
  console.error(part);
  rows.push(...(await PARTS[part]()));
}
console.log(`\nMedians, with the 95th percentile in brackets, on ${machine()}, drawn in software under Xvfb.`);
console.log("With each server come 50 tools, and 20 messages of one conversation.");
report(rows);
