// The client that the suite runs: it adds the scenario's URL to a fresh home, so that all the suite sees is Postern.
import { Home, createRawClient, REVISION, getResultText, trySignIn } from "../support/index.mjs";

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_PROTOCOL_VERSION: revision } = process.env;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");

const PREFIX = "suite__";
const STUBS = { string: "x", integer: 0, number: 0, boolean: false, object: {}, array: [] };
const requiredArguments = ({ required = [], properties }) =>
  Object.fromEntries(required.map((name) => [name, STUBS[properties[name].type]]));

/** Accepts every form with its defaults. */
function answer({ method, params }) {
  if (method === "roots/list") return { roots: [] };
  if (method === "sampling/createMessage")
    return { role: "assistant", content: { type: "text", text: "" }, model: "none" };
  const fields = Object.entries(params.requestedSchema.properties);
  return {
    action: "accept",
    content: Object.fromEntries(fields.map(([name, field]) => [name, field.default ?? STUBS[field.type]])),
  };
}

/** The sign-ins that a patient user would go through in a row. */
const MAX_SIGN_IN_COUNT = 5;
/** The suite's provider expects this one, and never fetches it. */
const METADATA_URL = "https://conformance-test.local/client-metadata.json";

/** Signs in whenever Postern says to, until the server's tools have been called or Postern stops asking. */
async function driveWithSignIn(home, connect) {
  async function failure() {
    const listed = await home.run("mcp tools suite");
    if (listed.code) return listed.output;
    const client = await connect();
    for (const name of await client.tools()) {
      const result = await client.call(name);
      if (result.isError) return getResultText(result);
    }
  }
  for (let attempts = 0, said; (said = await failure()); attempts++) {
    if (attempts === MAX_SIGN_IN_COUNT || !said.includes("postern mcp auth suite")) throw new Error(said);
    const { code, output } = await trySignIn(home, "suite");
    if (code !== 0) throw new Error(output);
  }
}

async function drive(client) {
  const { tools } = await client.result("tools/list");
  const call = (name, args) => client.text(PREFIX + name, args);
  const callEach = async () => {
    for (const { name, inputSchema } of tools) await client.call(name, requiredArguments(inputSchema));
  };

  switch (scenario) {
    case "initialize":
    case "json-schema-ref-no-deref":
      return;
    case "tools_call":
      return call("add_numbers", { a: 5, b: 3 });
    case "json-schema-2020-12-preservation":
      return call("json_schema_echo", { schema: tools.find(({ name }) => name.endsWith("2020_12_tool")).inputSchema });
    case "http-custom-headers":
      for (const { name, arguments: args } of context.toolCalls) await call(name, args);
      return;
    case "http-standard-headers": {
      await callEach();
      const [{ resources }, { prompts }] = [await client.result("resources/list"), await client.result("prompts/list")];
      for (const { uri } of resources) await client.result("resources/read", { uri });
      for (const { name } of prompts) await client.result("prompts/get", { name });
      return;
    }
    default:
      return callEach();
  }
}

const home = new Home();
try {
  const era = revision === REVISION.modern ? "modern" : "legacy";
  const capabilities = { elicitation: {}, sampling: {}, roots: {} };
  const connect = (...args) => createRawClient(home, { era, args, capabilities, answer });
  const url = process.argv.at(-1);
  if (scenario.startsWith("auth/")) {
    const { client_id, client_secret } = context;
    home.serve({ suite: { url, oauth: { client_id, client_secret, metadata_url: METADATA_URL } } });
    await driveWithSignIn(home, connect);
  } else {
    home.configure({ profile: { default: { level: "allow" } } });
    await home.runExpectSuccess(["mcp", "add", "suite", "--url", url]);
    await drive(await connect("--wait"));
  }
} finally {
  await home.close();
}
