// Converts SmolLM2 from its publisher's files to GGUF: `node to-gguf.mjs FOLDER OUTPUT`. The converter of llama.cpp is
// not in its packages, and needs PyTorch. This one knows only bfloat16 Llama weights with a byte-pair vocabulary.
import fs from "node:fs";

const [folder, output] = process.argv.slice(2);
const read = (name) => JSON.parse(fs.readFileSync(`${folder}/${name}`, "utf8"));
const [config, tokenizer] = [read("config.json"), read("tokenizer.json")];

const bytes = (array) => Buffer.from(array.buffer);
const u32 = (value) => bytes(Uint32Array.of(value));
const u64 = (value) => bytes(BigUint64Array.of(BigInt(value)));
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const aligned = (buffer) => Buffer.concat([buffer, Buffer.alloc(-buffer.length & 31)]);

// The types of metadata, each as its number in the format and its encoding.
const UINT = [4, u32];
const INT = [5, u32];
const FLOAT = [6, (value) => bytes(Float32Array.of(value))];
const TEXT = [8, text];
const listOf = ([type, encode]) => [9, (items) => Buffer.concat([u32(type), u64(items.length), ...items.map(encode)])];

const tokens = [];
for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
const control = new Set(tokenizer.added_tokens.map(({ id }) => id));
const metadata = [
  ["general.architecture", TEXT, "llama"],
  ["llama.block_count", UINT, config.num_hidden_layers],
  ["llama.context_length", UINT, config.max_position_embeddings],
  ["llama.embedding_length", UINT, config.hidden_size],
  ["llama.feed_forward_length", UINT, config.intermediate_size],
  ["llama.attention.head_count", UINT, config.num_attention_heads],
  ["llama.attention.head_count_kv", UINT, config.num_key_value_heads],
  ["llama.attention.layer_norm_rms_epsilon", FLOAT, config.rms_norm_eps],
  ["llama.rope.freq_base", FLOAT, config.rope_theta],
  ["tokenizer.ggml.model", TEXT, "gpt2"],
  ["tokenizer.ggml.pre", TEXT, "smollm"],
  ["tokenizer.ggml.tokens", listOf(TEXT), tokens],
  ["tokenizer.ggml.token_type", listOf(INT), tokens.map((_, id) => (control.has(id) ? 3 : 1))],
  ["tokenizer.ggml.merges", listOf(TEXT), tokenizer.model.merges.map((pair) => [pair].flat().join(" "))],
  ["tokenizer.ggml.bos_token_id", UINT, config.bos_token_id],
  ["tokenizer.ggml.eos_token_id", UINT, config.eos_token_id],
  ["tokenizer.chat_template", TEXT, read("tokenizer_config.json").chat_template],
];

const NAMES = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};
const [F32, BF16] = [0, 30];

/** Transformers rotates the halves of a head against each other, and llama.cpp its neighbouring rows. */
function interleaved(data, rows) {
  const [size, head] = [data.length / rows, config.hidden_size / config.num_attention_heads];
  const source = (row) => row - (row % head) + ((row % head) >> 1) + (row % 2) * (head / 2);
  const rowAt = (row) => data.subarray(row * size, (row + 1) * size);
  return Buffer.concat(Array.from({ length: rows }, (_, row) => rowAt(source(row))));
}

const widened = (data) =>
  bytes(Uint32Array.from({ length: data.length / 2 }, (_, index) => data.readUInt16LE(index * 2) << 16));

const weights = fs.readFileSync(`${folder}/model.safetensors`);
const start = 8 + Number(weights.readBigUInt64LE());
const tensors = Object.entries(JSON.parse(weights.subarray(8, start))).filter(([key]) => key !== "__metadata__");
const head = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(metadata.length)];
for (const [key, [type, encode], value] of metadata) head.push(text(key), u32(type), encode(value));

const body = [];
let offset = 0;
for (const [key, { shape, data_offsets: range }] of tensors) {
  const [part, layer] = [key.split(".").at(-2), /layers\.(\d+)/.exec(key)?.[1]];
  const type = shape.length === 1 ? F32 : BF16;
  let data = weights.subarray(start + range[0], start + range[1]);
  if (type === F32) data = widened(data);
  if (part === "q_proj" || part === "k_proj") data = interleaved(data, shape[0]);
  const name = `${layer ? `blk.${layer}.` : ""}${NAMES[part]}.weight`;
  head.push(text(name), u32(shape.length), ...shape.toReversed().map(u64), u32(type), u64(offset));
  body.push(aligned(data));
  offset += body.at(-1).length;
}
fs.writeFileSync(output, Buffer.concat([aligned(Buffer.concat(head)), ...body]));
