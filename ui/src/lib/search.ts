/**
 * Returns the items whose texts contain every word of `query`. Items that start with the first word sort
 * first.
 */
export function filterByQuery<T>(items: T[], query: string, getTexts: (item: T) => string[]): T[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const [firstWord] = words;
  if (firstWord === undefined) return items;
  const prefixMatches: T[] = [];
  const otherMatches: T[] = [];
  for (const item of items) {
    const text = getTexts(item).join("\n").toLowerCase();
    if (!words.every((word) => text.includes(word))) continue;
    if (text.startsWith(firstWord)) prefixMatches.push(item);
    else otherMatches.push(item);
  }
  return [...prefixMatches, ...otherMatches];
}
