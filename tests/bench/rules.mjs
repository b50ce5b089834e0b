// What rules cost a call: `rules.mjs [--rounds N] [--quick]`.
import { POSTERN, createRawClient } from "../support/index.mjs";
import { rules, server, spreadRules, starter, startPostern, yardstick } from "./cases.mjs";
import { atLeast, figure, flags, inFreshHome, median, report, rounds, sideBySide, timed, under } from "./support.mjs";

const COUNTS = [100, 1000];
const KINDS = [
  { what: "rules, 1 in 50 for the tool called", make: spreadRules, loaded: true },
  { what: "rules, all for that tool", make: (count) => rules(count, () => "mcp.y.echo") },
  {
    what: "the same, with no fixed start",
    make: (count) => rules(count, () => "mcp.y.echo", "openStart"),
    loaded: true,
  },
];
const policy = (kind, rules) => ({ ...kind, rules, times: [], rates: [] });
const none = policy({ loaded: true }, []);
const cases = COUNTS.map((count) => KINDS.map((kind) => policy(kind, kind.make(count))));
const all = [none, ...cases.flat()];

// Call by call in turn, since the difference is far smaller than the drift between two runs.
await inFreshHome(async (home) => {
  const profiles = all.map(({ rules }, at) => [`p${at}`, { level: "allow", ask_timeout: 0, rules }]);
  home.serve({ y: server() }, { profile: Object.fromEntries(profiles) });
  const clients = [];
  for (const [name] of profiles) clients.push(await createRawClient(home, { args: ["--profile", name] }));
  for (let n = 0; n < (flags.quick ? 100 : 5000); n++) {
    for (const [at, client] of clients.entries()) {
      all[at].times.push(1000 * (await timed(() => client.text("y__echo", { text: `hello number ${n}` }))));
    }
  }
});

for (let round = 0; round < rounds(5); round++) {
  for (const { rules, rates } of all.filter(({ loaded }) => loaded)) {
    await inFreshHome(async (home) => {
      await startPostern(home, { rules });
      rates.push((await yardstick(starter(home), "--quick", "--", POSTERN, "stdio")).calls_per_s);
    });
  }
}

function figures({ what, times, rates, loaded }) {
  const added = figure(`${what}: added to a call`, median(times) - median(none.times), "µs", under(10));
  if (!loaded) return [added];
  const share = (100 * median(rates)) / median(none.rates);
  return [added, figure(`${what}: calls per second`, share, "% of those with no rules", atLeast(90))];
}
report(
  sideBySide(
    COUNTS,
    "rules",
    cases.map((policies) => policies.flatMap(figures)),
  ),
);
