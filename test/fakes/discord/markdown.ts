/** Discord's client tries its rules in this order at each position, and the first match wins. */
const RULES: [RegExp, (match: string[]) => { text?: string; inner?: string; live?: string }][] = [
  [/```(?:[a-z0-9_+\-.#]+?\n)?\n*([\s\S]+?)\n*```/iy, ([, text]) => ({ text })],
  [/\\([^0-9A-Za-z\s])/y, ([, text]) => ({ text })],
  [/(`+)([\s\S]*?[^`])\1(?!`)/y, ([, , text]) => ({ text })],
  [/\[([^\]\n]+)\]\(<?(https?:\/\/[^)\s]+)\)/y, ([, text, live]) => ({ text, live })],
  [/<[^: >]+:\/[^ >]+>|(?:https?|steam):\/\/[^\s<]+[^<.,:;"')\]\s]/y, ([live]) => ({ text: live, live })],
  [/discord(?:\.gg|(?:app)?\.com\/invite)\/\w+/iy, ([live]) => ({ text: live, live })],
  [/<(?:@[!&]?|#|t:|a?:\w+:|\/[\w -]+:)\d+(?::\w)?>|@everyone|@here/y, ([live]) => ({ text: live, live })],
  [/:[a-z_]{2,}:/y, () => ({ text: "\u{1f642}" })],
  [/(\*\*|__|~~|\|\||\*|\b_)((?:\\[\s\S]|[^\\])+?)\1(?!\*)/y, ([, , inner]) => ({ inner })],
  [/(?<=^|\n) *(?:#{1,3}|-#|>|>>>|[-*]|\d+\.) +/y, () => ({ text: "" })],
];

/** What a person would read, and the mentions and links that the client would make of it. */
export function readMarkdown(source: string) {
  let text = "";
  const live: string[] = [];
  for (let at = 0; at < source.length; ) {
    const { length, ...found } = tokenAt(source, at);
    const nested = found.inner === undefined ? { text: found.text, live: [] } : readMarkdown(found.inner);
    text += nested.text;
    live.push(...nested.live, ...(found.live ? [found.live] : []));
    at += length;
  }
  return { text, live };
}

function tokenAt(source: string, at: number) {
  for (const [pattern, read] of RULES) {
    pattern.lastIndex = at;
    const match = pattern.exec(source);
    if (match) return { length: match[0].length, ...read(match) };
  }
  return { length: 1, text: source[at] };
}
