// Redaction leaves ordinary text intact, and covers secrets in the config, the audit export and a model's prompt.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  getServerInfo,
  createToolCallStep,
  sendCommand,
  createHomeWithMock,
  createHomeWithModel,
  createHome,
  listMessages,
  createMockServer,
  createRawClient,
  defineTool,
  runTurn,
} from "../../support/index.mjs";

const QUERY_TOOL = defineTool("query", {
  description: "Queries postgres for ollama",
  inputSchema: {
    type: "object",
    properties: { engine: { enum: ["postgres", "ollama"] }, limit: { type: "integer", maximum: 1000 } },
  },
});

for (const secret of ["postgres", "1000", "ollama"]) {
  test(`the secret "${secret}" changes neither a tool's pin nor its schema`, async (t) => {
    const { home, server } = await createHomeWithMock(
      t,
      { tools: [QUERY_TOOL] },
      { env: { PASSWORD: "${secret:common}" } },
    );
    await home.runExpectSuccess("secrets set common", { input: secret });
    await home.runExpectSuccess("mcp call mcp.m.query");
    assert.deepEqual(await home.json("mcp review m"), []);
    const details = await sendCommand(home, "describe_server", { name: "m", connect: true });
    assert.equal(JSON.stringify(details).includes("[secret]"), false);

    // After a change, clients get the definition from the pin.
    await home.runExpectSuccess("stop");
    server.rescript({ tools: [{ ...QUERY_TOOL, description: "Reworded" }] });
    const client = await createRawClient(home);
    await client.text("m__query");
    const { tools } = await client.result("tools/list");
    const listedTool = tools.find(({ name }) => name === "m__query");
    assert.deepEqual(listedTool, { ...QUERY_TOOL, name: "m__query" });
  });
}

test("chat messages keep common words that are also the values of secrets", async (t) => {
  const question = "Can ollama read 1000 rows from postgres?";
  const answer = "Yes, postgres returns 1000 rows to ollama.";
  const { home, model } = await createHomeWithModel(t, [answer]);
  for (const [index, secret] of ["postgres", "1000", "ollama"].entries()) {
    await home.runExpectSuccess(`secrets set common${index}`, { input: secret });
  }

  const { conversation, reply } = await runTurn(home, question);
  assert.equal(model.requests[0].said, question);
  assert.equal(reply, answer);
  assert.deepEqual(
    (await listMessages(home, conversation)).map(({ text }) => text),
    [question, answer],
  );
});

const SECRETS = {
  flag: "Vq7Lm2Xw9Rt4Kp8Z",
  accountKey: "Hn3Bv8Cx1Zs6Df0Gj5Kl9Qw2Er7Ty4Ui",
  password: "Pw6Yh1Nm4Jk8Lo3A",
  apiKeys: "Ak5Sd9Fg2Hj7Kl1Z",
  sentryKey: "3f9a1c7e5b2d48f6a0c4e8b1d7f3a952",
  webhookToken: "Wb4Xc8Vn2Mq6Lp0Zr5Ts9Yd3",
  pathToken: "Zp8Qm3Xv7Lk2Rt6Yw1Nb5Hc9Jd4Fg0Sa",
};
const SECRET_ARGUMENTS = ["--secretKey", SECRETS.flag];
const SECRET_VARIABLES = {
  STORAGE: `DefaultEndpointsProtocol=https;AccountName=files;AccountKey=${SECRETS.accountKey}`,
  DATABASE: `app:${SECRETS.password}@tcp(db.invalid:3306)/app`,
  API_KEYS: SECRETS.apiKeys,
  SENTRY_DSN: `https://${SECRETS.sentryKey}@o1.ingest.sentry.invalid/42`,
  SLACK_WEBHOOK_URL: `https://hooks.slack.invalid/services/T01234567/B01234567/${SECRETS.webhookToken}`,
};

const INSTALLERS = {
  async add(home, { local, remote }) {
    const envFlags = Object.entries(local.env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
    await home.runExpectSuccess(["mcp", "add", "local", ...envFlags, "--", local.command, ...local.args]);
    await home.runExpectSuccess(["mcp", "add", "remote", "--url", remote.url]);
  },
  async import(home, mcpServers) {
    await home.runExpectSuccess(["mcp", "import", home.write("mcp.json", JSON.stringify({ mcpServers }))]);
  },
};
for (const [subcommand, installServers] of Object.entries(INSTALLERS)) {
  test(`mcp ${subcommand} moves secrets out of the config, and the servers still receive them`, async (t) => {
    const home = createHome(t);
    const { entry } = await createMockServer(home);
    const remoteServer = await createMockServer(home, { transport: "http" });
    const remotePath = `/s/${SECRETS.pathToken}/mcp`;
    await installServers(home, {
      local: { command: entry.command, args: [...entry.args, ...SECRET_ARGUMENTS], env: SECRET_VARIABLES },
      remote: { url: new URL(remotePath, remoteServer.url).href },
    });

    const client = await createRawClient(home);
    const { args, env } = await getServerInfo(client, "local");
    assert.deepEqual(args, SECRET_ARGUMENTS);
    assert.partialDeepStrictEqual(env, SECRET_VARIABLES);
    await client.text("remote__echo");
    assert.equal(remoteServer.calls("echo")[0].url, remotePath);

    const config = home.read(home.configFile);
    assert.deepEqual(
      Object.keys(SECRETS).filter((name) => config.includes(SECRETS[name])),
      [],
    );
  });
}

test("the audit export has no HTTP token and no encoded secret from an argument", async (t) => {
  const { home } = await createHomeWithMock(t);
  const secret = "Tr0ub4dor &3/(horse)!battery";
  await home.runExpectSuccess("secrets set password", { input: secret });
  const { token } = await home.json("token create test");
  // After a restart the service knows only the token's hash.
  await home.runExpectSuccess("restart");

  const encodeBasic = (user) => Buffer.from(`${user}:${secret}`).toString("base64");
  const encodedValues = {
    token,
    uriComponent: encodeURIComponent(secret),
    formEncoded: new URLSearchParams({ value: secret }).toString().slice("value=".length),
    // The length of the user name determines the secret's alignment in base64.
    basicOffset0: encodeBasic("ab"),
    basicOffset1: encodeBasic("abc"),
    basicOffset2: encodeBasic("abcd"),
  };
  const client = await createRawClient(home);
  for (const [label, value] of Object.entries(encodedValues)) {
    await client.text("m__echo", { label, value: label.startsWith("basic") ? `Basic ${value}` : value });
  }

  const exported = await home.runExpectSuccess("audit export");
  for (const label of Object.keys(encodedValues)) assert.ok(exported.includes(label), label);
  // Redaction may leave the characters at each end that also encode adjacent bytes.
  const leakedLabels = Object.keys(encodedValues).filter((label) =>
    exported.includes(encodedValues[label].slice(12, -4)),
  );
  assert.deepEqual(leakedLabels, []);
});

test("a model gets no part of a secret that spans the 200 KiB limit of a result", async (t) => {
  const secret = "Qz7Wm2Xk9Rt4Lp8Vn3Bc6Hd1Jf5Gs0Ya";
  const text = "x".repeat(200 * 1024 - secret.length / 2) + secret + "x".repeat(1024);
  const { home, model } = await createHomeWithModel(t, [createToolCallStep("m__echo", { text }), "Done."]);
  await home.runExpectSuccess("secrets set password", { input: secret });

  await runTurn(home, "Start.");
  const [result] = model.requests[1].results;
  assert.ok(result.text.startsWith("xxxx") && result.text.length < text.length);
  assert.equal(result.text.includes(secret.slice(0, 8)), false, result.text.slice(-100));
});
