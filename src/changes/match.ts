import { unescaped } from "./normalize.js";
import { search } from "./search.js";

export interface Range {
  start: number;
  end: number;
}

export interface Matches {
  ranges: Range[];
  how: "exact" | "spacing" | "escapes" | "punctuation";
}

const ASCII_FORMS: Record<string, string> = {
  "“": '"',
  "”": '"',
  "‘": "'",
  "’": "'",
  "—": "--",
  "–": "-",
  "−": "-",
  "…": "...",
};
const TYPOGRAPHIC = /[“”‘’—–−…\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;
/** Up to this length, `indexOf` has no slow case, and is far quicker than `search`. */
const SHORT_TEXT = 200;

export function toAscii(text: string): string {
  return text.replace(TYPOGRAPHIC, (character) => ASCII_FORMS[character] ?? " ");
}

/**
 * Finds the text that a patch means, forgiving what Hermes forgives: the first way with any match
 * decides. Hermes goes on to guess by similarity, which can overwrite a line that was just edited.
 */
export function findMatches(text: string, wanted: string): Matches | undefined {
  const ways: [Matches["how"], () => Range[]][] = [
    ["exact", () => exactly(text, wanted)],
    ["spacing", () => byTrimmedLines(text, wanted)],
    ["spacing", () => whenRewritten(text, wanted, /[ \t]+/g, () => " ", exactly)],
    ["escapes", () => exactly(text, unescaped(wanted, /\\[ntr]/g))],
    // A Windows path has "\t" and "\r" of its own, and the text has no CRLF here.
    ["escapes", () => exactly(text, unescaped(wanted, /(?:\\r)?\\n/g))],
    ["punctuation", () => whenRewritten(text, wanted, TYPOGRAPHIC, toAscii, exactly)],
    ["punctuation", () => whenRewritten(text, wanted, TYPOGRAPHIC, toAscii, byTrimmedLines)],
  ];
  for (const [how, find] of ways) {
    const ranges = find();
    if (ranges.length > 0) return { ranges, how };
  }
  return undefined;
}

function exactly(text: string, wanted: string): Range[] {
  const ranges: Range[] = [];
  const next = (from: number) => (wanted.length > SHORT_TEXT ? search(text, wanted, from) : text.indexOf(wanted, from));
  for (let start = next(0); start >= 0; start = next(start + wanted.length)) {
    ranges.push({ start, end: start + wanted.length });
  }
  return ranges;
}

/** Whole lines, whatever surrounds each. This also covers ignoring only the indent, or only the outer lines' spaces. */
function byTrimmedLines(text: string, wanted: string): Range[] {
  const lines = text.split("\n");
  const [trimmed, wantedLines] = [lines.map((line) => line.trim()), wanted.split("\n").map((line) => line.trim())];
  let [passed, offset] = [0, 0];
  const startOf = (line: number) => {
    while (passed < line) offset += (lines[passed++]?.length ?? 0) + 1;
    return offset;
  };
  const ranges: Range[] = [];
  for (let first = search(trimmed, wantedLines); first >= 0; first = search(trimmed, wantedLines, passed)) {
    ranges.push({ start: startOf(first), end: startOf(first + wantedLines.length) - 1 });
  }
  return ranges;
}

/** Searches with both texts rewritten alike, and gives the ranges in the original. */
function whenRewritten(
  text: string,
  wanted: string,
  pattern: RegExp,
  rewrite: (part: string) => string,
  find: (text: string, wanted: string) => Range[],
): Range[] {
  const rewritten = text.replace(pattern, rewrite);
  const ranges = find(rewritten, wanted.replace(pattern, rewrite));
  if (ranges.length === 0) return [];

  const origins = new Int32Array(rewritten.length + 1).fill(-1);
  let [from, to] = [0, 0];
  for (const { index, 0: part } of text.matchAll(pattern)) {
    while (from <= index) origins[to++] = from++;
    from += part.length - 1;
    to += rewrite(part).length - 1;
  }
  while (from <= text.length) origins[to++] = from++;
  // A match that starts or ends within one character, such as half of a dash, is none.
  return ranges
    .map(({ start, end }) => ({ start: origins[start] ?? -1, end: origins[end] ?? -1 }))
    .filter(({ start, end }) => start >= 0 && end >= 0);
}
