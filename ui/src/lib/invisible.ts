type TextSegment = { text: string; hidden: boolean };

// Line breaks, tabs and the joiners inside an emoji are rendered unchanged.
const ALLOWED_SEQUENCE = String.raw`\r?\n|\t|\p{Extended_Pictographic}[\uFE0F\p{Emoji_Modifier}]?(?:\u200D(?=\p{Extended_Pictographic}))?`;
const INVISIBLE_CHARACTER = String.raw`[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]`;
const PATTERN = new RegExp(`${ALLOWED_SEQUENCE}|(${INVISIBLE_CHARACTER})`, "gu");

const formatCodePoint = (character: string) =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;

/**
 * Splits `text` into segments, replacing invisible and bidirectional control characters with `U+XXXX`
 * labels.
 */
export function splitInvisibleCharacters(text: string): TextSegment[] {
  const segments: TextSegment[] = [];
  let offset = 0;
  for (const { 1: character, index } of text.matchAll(PATTERN)) {
    if (character === undefined) continue;
    if (index > offset) segments.push({ text: text.slice(offset, index), hidden: false });
    const last = segments.at(-1);
    if (last?.hidden) last.text += ` ${formatCodePoint(character)}`;
    else segments.push({ text: formatCodePoint(character), hidden: true });
    offset = index + character.length;
  }
  if (offset < text.length) segments.push({ text: text.slice(offset), hidden: false });
  return segments;
}
