// What tests of search need: servers that only list, a tiny sentence model, and a stand-in for Hugging Face.
import http from "node:http";
import { listen } from "./processes.mjs";

async function serve(home, answer) {
  const server = http.createServer(answer);
  home.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listen(server)}`;
}

/** Entries for remote servers that have just these tools, by server name. A call answers `SERVER/TOOL`. */
export async function createListOnlyServers(home, lists, options = {}) {
  const url = await serve(home, async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()));
    if (id === undefined) return response.writeHead(202).end();
    const name = decodeURIComponent(request.url.slice(1));
    const result = {
      initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name, version: "1" } },
      "tools/list": { tools: lists[name] },
      "tools/call": { content: [{ type: "text", text: `${name}/${params?.name}` }] },
    }[method];
    const reply = result ? { result } : { error: { code: -32601, message: "no such method" } };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
  });
  return Object.fromEntries(Object.keys(lists).map((name) => [name, { url: `${url}/${name}`, ...options }]));
}

/** What `tools_search` answers: `{tools, note}`, with the tools' `names`. */
export async function searchTools(client, query, limit) {
  const found = JSON.parse(await client.text("tools_search", { query, limit }));
  return { ...found, names: found.tools.map(({ name }) => name) };
}

function safetensors(tensors) {
  const [header, parts] = [{}, []];
  let end = 0;
  for (const [name, { shape, value = () => 0 }] of Object.entries(tensors)) {
    const values = Float32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, at) => value(at));
    header[name] = { dtype: "F32", shape, data_offsets: [end, (end += values.byteLength)] };
    parts.push(Buffer.from(values.buffer));
  }
  const [length, text] = [Buffer.alloc(8), Buffer.from(JSON.stringify(header))];
  length.writeBigUInt64LE(BigInt(text.length));
  return Buffer.concat([length, text, ...parts]);
}

/**
 * The files of a BERT model to which the words of each group mean the same, and other words nothing. Each group has
 * a dimension of its own, and the one layer, whose weights are 0, passes that on. With `roberta`, the two positions
 * that such a model never uses hold what would drown every word.
 */
export function createTinyModel(synonyms, { roberta = false } = {}) {
  const groups = [["[CLS]"], ...synonyms];
  const [words, width, positions] = [["[UNK]", "[SEP]", ...groups.flat()], 32, 512];
  const dense = (name) => ({ [`${name}.weight`]: { shape: [width, width] }, [`${name}.bias`]: { shape: [width] } });
  const norm = (name) => ({
    [`${name}.LayerNorm.weight`]: { shape: [width], value: () => 1 },
    [`${name}.LayerNorm.bias`]: { shape: [width] },
  });
  const inLayer = (...names) => names.map((name) => `encoder.layer.0.${name}`);
  const attention = ["query", "key", "value"].map((name) => `attention.self.${name}`);
  const tensors = Object.assign(
    {
      "embeddings.word_embeddings.weight": {
        shape: [words.length, width],
        value: (at) => (groups[at % width]?.includes(words[Math.floor(at / width)]) ? 1 : 0),
      },
      "embeddings.position_embeddings.weight": {
        shape: [positions, width],
        value: (at) => (roberta && at < 2 * width && at % width === synonyms.length ? 1000 : 0),
      },
      "embeddings.token_type_embeddings.weight": { shape: [2, width] },
    },
    ...inLayer(...attention, "attention.output.dense", "intermediate.dense", "output.dense").map(dense),
    ...["embeddings", ...inLayer("attention.output", "output")].map(norm),
  );
  const config = {
    model_type: roberta ? "roberta" : "bert",
    vocab_size: words.length,
    hidden_size: width,
    intermediate_size: width,
    num_hidden_layers: 1,
    num_attention_heads: 1,
    hidden_act: "gelu",
    hidden_dropout_prob: 0,
    max_position_embeddings: positions,
    type_vocab_size: 2,
    initializer_range: 0.02,
    layer_norm_eps: 1e-12,
    pad_token_id: roberta ? 1 : 0,
  };
  const vocab = Object.fromEntries(words.map((word, id) => [word, id]));
  const tokenizer = {
    version: "1.0",
    added_tokens: [],
    normalizer: { type: "Lowercase" },
    pre_tokenizer: { type: "BertPreTokenizer" },
    post_processor: { type: "BertProcessing", sep: ["[SEP]", vocab["[SEP]"]], cls: ["[CLS]", vocab["[CLS]"]] },
    model: { type: "WordLevel", unk_token: "[UNK]", vocab },
  };
  return {
    "config.json": Buffer.from(JSON.stringify(config)),
    "tokenizer.json": Buffer.from(JSON.stringify(tokenizer)),
    "model.safetensors": safetensors(tensors),
  };
}

/**
 * Serves a model's files under any name, and makes itself the home's `HF_ENDPOINT`. `requests` fills with
 * `{url, headers}`. A function in `faults`, by a file's name, gets `(response, bytes)` and answers in its place.
 */
export async function startMockModelHub(home, files) {
  const hub = {
    requests: [],
    faults: {},
    /** Sends half of a file, and the rest on `release()`. */
    hold: (response, bytes) => {
      response.writeHead(200, { "content-length": bytes.length }).write(bytes.subarray(0, bytes.length >> 1));
      response.on("close", () => (hub.abandoned = !response.writableEnded));
      hub.release = () => response.end(bytes.subarray(bytes.length >> 1));
    },
  };
  hub.url = await serve(home, ({ url, headers }, response) => {
    const name = url.replace(/^(.*\/resolve\/\w+)?\//, "");
    hub.requests.push({ url, headers });
    if (!files[name]) response.writeHead(404).end();
    else if (hub.faults[name]) hub.faults[name](response, files[name]);
    else response.end(files[name]);
  });
  home.env.HF_ENDPOINT = hub.url;
  return hub;
}
