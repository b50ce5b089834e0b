import { isObject, tryParseJson } from "@/lib/json";

export type ContentBlock = { caption: string | undefined } & (
  { kind: "text"; text: string } | { kind: "image"; source: string }
);

const asString = (value: unknown) => (typeof value === "string" ? value : undefined);

/** Parses a tool, prompt or resource result into blocks. Returns [] if any part cannot be displayed. */
export function parseContentBlocks(json: string): ContentBlock[] {
  const result = tryParseJson(json);
  if (!isObject(result)) return [];
  const items = result.content ?? result.messages ?? result.contents;
  const blocks = Array.isArray(items) ? items.map(toBlock) : [];
  return blocks.every((block) => block !== undefined) ? blocks : [];
}

function toBlock(item: unknown): ContentBlock | undefined {
  if (!isObject(item)) return undefined;
  const inner = item.content ?? item.resource;
  if (inner !== undefined) {
    const block = toBlock(inner);
    return block && { ...block, caption: asString(item.role) ?? block.caption };
  }
  const text = asString(item.text);
  const data = asString(item.data ?? item.blob);
  const mimeType = asString(item.mimeType);
  const caption = asString(item.uri);
  if (text !== undefined) return { kind: "text", text, caption };
  if (data && mimeType && /^image\/(png|jpeg|gif|webp)$/.test(mimeType))
    return { kind: "image", source: `data:${mimeType};base64,${data}`, caption };
  return undefined;
}
