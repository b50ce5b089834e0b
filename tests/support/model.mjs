// A model on loopback that says what it is told to, in the OpenAI, Anthropic or Gemini format, whichever is asked for.
//
//   const model = await scriptedModel(home, [
//     { text: "Looking.", calls: [{ name: "m__echo", arguments: { text: "hi" } }] },
//     (request) => `It said ${request.results[0].text}.`,
//   ]);
//   home.serve({ m: server }, { agent: { default: model.agent() } });
//
// Each request takes the next step of the script, and gets a 400 if there is none. A script that is a function answers
// every request. A step is a text, a function of the request (it may be async) that gives a step, or has these keys:
//
//   text     a text, or a list of chunks that are streamed one by one
//   hold     then waits for `model.release()`;  after: what it streams once released
//   calls    then calls these tools: [{name, arguments}]. Arguments that are a string are sent as that JSON text.
//   cut      drops the connection in place of ending the reply
//   status   fails with this HTTP status and `message` instead;  headers: more for that response
//
// A request is {format, path, headers, body, model, key, system, tools, messages, said, results, gone}. `tools` are
// names; `messages` are {role: "user" | "assistant", text}, for those that have text; `said` is the user's last text;
// `results` are {id, text} for the calls of the step before; `gone` turns true if the caller hangs up early.
import http from "node:http";
import { listen } from "./processes.mjs";
import { waitUntil } from "./wait.mjs";

export const FORMATS = ["openai", "anthropic", "gemini"];
export const MODEL_KEY = "key-of-the-scripted-model";

export async function startScriptedModel(home, script = []) {
  const requests = [];
  const held = [];
  let credit = 0;
  let lastCall = 0;
  const released = () => (credit > 0 ? credit-- : new Promise((resolve) => held.push(resolve)));

  async function answer(request, response) {
    const format = DIALECTS[request.format];
    let step = typeof script === "function" ? script : script.shift();
    while (typeof step === "function") step = await step(request);
    step ??= { status: 400, message: "the script has no more steps" };
    if (typeof step === "string") step = { text: step };
    if (step.status) {
      response.writeHead(step.status, { "content-type": "application/json", ...step.headers });
      return response.end(JSON.stringify(format.error(step.status, step.message ?? "scripted failure")));
    }

    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    const send = (data, event) => response.write(`${event ? `event: ${event}\n` : ""}data: ${asJson(data)}\n\n`);
    const reply = format.reply(send, request.model);
    [step.text ?? []].flat().forEach(reply.text);
    if (step.hold) await released();
    [step.after ?? []].flat().forEach(reply.text);
    // `response` buffers writes until the next tick, so close the socket only after they have been flushed to it.
    if (step.cut) return response.write("", () => response.socket?.end());
    const calls = (step.calls ?? []).map(({ name, arguments: args = {} }) => ({
      id: `call_${++lastCall}`,
      name,
      json: asJson(args),
    }));
    reply.end(calls);
    response.end();
  }

  /** The request handler, for a server of the test's own. */
  async function handle(incoming, response) {
    const text = Buffer.concat(await incoming.toArray().catch(() => [])).toString();
    const format = FORMATS.find((name) => DIALECTS[name].path.test(incoming.url));
    if (!format || !text) return response.writeHead(404).end();
    const [{ url: path, headers }, body] = [incoming, JSON.parse(text)];
    const request = { format, path, headers, body, gone: false, ...DIALECTS[format].read(body, headers, path) };
    request.messages = request.messages.filter((message) => message.text);
    request.said = request.messages.findLast(({ role }) => role === "user")?.text;
    response.on("close", () => (request.gone = !response.writableEnded));
    requests.push(request);
    await answer(request, response);
  }

  const server = http.createServer(handle);
  const url = `http://127.0.0.1:${await listen(server)}`;
  home.defer(() => server.close().closeAllConnections());
  return {
    url,
    requests,
    handle,
    /** An `[agent.NAME]` table that uses it. `keys` adds to that, and `provider` among them chooses the format. */
    agent: ({ provider = "openai", ...keys } = {}) => ({
      backend: "model",
      provider,
      model: "scripted",
      base_url: `${url}/${provider === "gemini" ? "v1beta" : "v1"}`,
      api_key: MODEL_KEY,
      ...keys,
    }),
    /** Replaces what is left of the script. */
    rescript: (next) => (script = next),
    /** Lets one `hold` go on: the oldest that waits, else the next to come. */
    release: () => (held.length > 0 ? held.shift()() : credit++),
    /** The request with this number, counted from 1, once it has come. */
    requested: (number = 1) => waitUntil(() => requests[number - 1], `request ${number} to the model`),
  };
}

const asJson = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const textIn = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
/** Providers stream a call's arguments in pieces that are not JSON by themselves. */
const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
/** What follows the model's own last message. */
const sinceReply = (messages, role) => messages.slice(messages.findLastIndex((message) => message.role === role) + 1);

const DIALECTS = {
  openai: {
    path: /\/chat\/completions(\?|$)/,
    error: (_, message) => ({ error: { message, type: "invalid_request_error", param: null, code: null } }),
    read: ({ model, messages, tools = [] }, headers) => ({
      model,
      key: headers.authorization?.replace(/^Bearer ?/, ""),
      system: messages
        .flatMap(({ role, content }) => (["system", "developer"].includes(role) ? textIn(content) : []))
        .join("\n"),
      tools: tools.map((tool) => tool.function.name),
      messages: messages
        .filter(({ role }) => ["user", "assistant"].includes(role))
        .map(({ role, content }) => ({ role, text: textIn(content) })),
      results: sinceReply(messages, "assistant")
        .filter(({ role }) => role === "tool")
        .map(({ tool_call_id: id, content }) => ({ id, text: textIn(content) })),
    }),
    reply(send, model) {
      const head = { id: "chatcmpl-1", object: "chat.completion.chunk", created: 1, model };
      const delta = (delta, finish_reason = null) => send({ ...head, choices: [{ index: 0, delta, finish_reason }] });
      delta({ role: "assistant", content: "" });
      return {
        text: (content) => delta({ content }),
        end(calls) {
          for (const [index, { id, name, json }] of calls.entries()) {
            delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
            for (const piece of halves(json)) delta({ tool_calls: [{ index, function: { arguments: piece } }] });
          }
          delta({}, calls.length > 0 ? "tool_calls" : "stop");
          send({ ...head, choices: [], usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 } });
          send("[DONE]");
        },
      };
    },
  },

  anthropic: {
    path: /\/messages(\?|$)/,
    error: (_, message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
    read: ({ model, system, messages, tools = [] }, headers) => ({
      model,
      key: headers["x-api-key"],
      system: textIn(system),
      tools: tools.map((tool) => tool.name),
      messages: messages.map(({ role, content }) => ({ role, text: textIn(content) })),
      results: sinceReply(messages, "assistant")
        .flatMap(({ content }) => content)
        .filter(({ type }) => type === "tool_result")
        .map(({ tool_use_id: id, content }) => ({ id, text: textIn(content) })),
    }),
    reply(send, model) {
      const event = (type, rest) => send({ type, ...rest }, type);
      const usage = { input_tokens: 1, output_tokens: 1 };
      let index = -1;
      const close = () => index >= 0 && event("content_block_stop", { index });
      const open = (content_block) => (close(), event("content_block_start", { index: ++index, content_block }));
      const message = { id: `msg_${crypto.randomUUID()}`, type: "message", role: "assistant", model, content: [] };
      event("message_start", { message: { ...message, stop_reason: null, stop_sequence: null, usage } });
      return {
        text(text) {
          if (index < 0) open({ type: "text", text: "" });
          event("content_block_delta", { index, delta: { type: "text_delta", text } });
        },
        end(calls) {
          for (const { id, name, json } of calls) {
            open({ type: "tool_use", id, name, input: {} });
            for (const partial_json of halves(json))
              event("content_block_delta", { index, delta: { type: "input_json_delta", partial_json } });
          }
          close();
          const stop_reason = calls.length > 0 ? "tool_use" : "end_turn";
          event("message_delta", { delta: { stop_reason, stop_sequence: null }, usage });
          event("message_stop");
        },
      };
    },
  },

  gemini: {
    path: /\/models\/[^/]+:streamGenerateContent/,
    error: (code, message) => ({ error: { code, message, status: "INVALID_ARGUMENT" } }),
    read: ({ systemInstruction, contents, tools = [] }, headers, path) => ({
      model: /\/models\/([^/]+):/.exec(path)[1],
      key: headers["x-goog-api-key"],
      system: textIn(systemInstruction?.parts),
      tools: [tools]
        .flat()
        .flatMap((tool) => tool.functionDeclarations ?? tool.function_declarations ?? [])
        .map((tool) => tool.name),
      messages: contents.map(({ role, parts }) => ({
        role: role === "model" ? "assistant" : role,
        text: textIn(parts),
      })),
      results: sinceReply(contents, "model")
        .flatMap(({ parts }) => parts.flatMap((part) => part.functionResponse ?? []))
        .map(({ id, name, response }) => ({
          id: id ?? name,
          text: asJson(response.content ?? response.output ?? response.result ?? response),
        })),
    }),
    reply(send, modelVersion) {
      const parts = (parts, end, rest) =>
        send({ candidates: [{ index: 0, content: { role: "model", parts }, ...end }], modelVersion, ...rest });
      return {
        text: (text) => parts([{ text }]),
        end(calls) {
          for (const { name, json } of calls) parts([{ functionCall: { name, args: JSON.parse(json) } }]);
          const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 };
          parts([{ text: "" }], { finishReason: "STOP" }, { usageMetadata });
        },
      };
    },
  },
};
