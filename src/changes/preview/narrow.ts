import { MENTIONS_SECRET } from "../../guard/passwords.js";
import { hunksBetween } from "../diff.js";

export type Mask = (text: string) => string;

export const SHORT_LINE = 100;
/** Masking has to see a secret whole, so it works on far more of a line than is shown. */
export const LONGEST_MASKED = 6000;
const LONGEST_HEADING = 44;
const STRIDE = 4096;
const SHORTEST_ELISION = 16;
const LONGEST_KEY_IN_LINES = 200;
const KEY_HEADER_LINES = 4;

/** Scripts that are written without spaces, which are compared letter by letter. */
export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const WORD = new RegExp(String.raw`\s*(?:[${UNSPACED}]|[^\s${UNSPACED}]{1,32})|\s+`, "gu");

export function firstDifference(text: string, other: string): number {
  let same = 0;
  // A line may be megabytes long.
  while (same + STRIDE < text.length && text.slice(same, same + STRIDE) === other.slice(same, same + STRIDE))
    same += STRIDE;
  while (same < text.length && text[same] === other[same]) same++;
  return same;
}

export function withoutLineEnd(line: string): string {
  return line.slice(0, line.endsWith("\r\n") ? -2 : line.endsWith("\n") ? -1 : undefined);
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

/** Of a huge line, the part around its first difference from the other. */
export function windowOf(withEnd: string, other = ""): string {
  const line = withoutLineEnd(withEnd);
  return line.length <= LONGEST_MASKED ? line : windowAt(line, firstDifference(line, other));
}

/** A word that an edge cuts through is left out: half a secret would not be masked. */
export function windowAt(line: string, position: number): string {
  const start = Math.max(0, position - LONGEST_MASKED / 2);
  const end = start + LONGEST_MASKED;
  let text = line.slice(start, end).toWellFormed();
  if (start > 0) text = `…${text.replace(/^[!-~]{1,300}/, "")}`;
  return end < line.length ? `${text.slice(0, -300)}${text.slice(-300).replace(/[!-~]+$/, "")}…` : text;
}

/**
 * One line of a file. A line of a private key, or a password below its name, is known only by the lines around it, so
 * those are masked with it.
 */
export function maskedLine(lines: readonly string[], at: number, mask: Mask, text = windowOf(lines[at] ?? "")): string {
  const mayBeKey = (line = "") => line.length < 200 && /[A-Za-z0-9+/=]{16}/.test(line);
  const isBelowName = MENTIONS_SECRET.test(lines[at - 1]?.slice(-40) ?? "");
  if (!mayBeKey(text) && !isBelowName && !lines[at + 1]?.includes("-----END")) return mask(text);
  let from = at;
  while (from > 0 && at - from < LONGEST_KEY_IN_LINES && mayBeKey(lines[from - 1])) from--;
  const above = lines.slice(Math.max(0, from - KEY_HEADER_LINES), at).map((line) => withoutLineEnd(line).slice(-200));
  const below = withoutLineEnd(lines[at + 1] ?? "").slice(0, 200);
  return mask([...above, text, below].join("\n")).split("\n")[above.length] ?? "";
}

export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** Keeps the words that differ from `other`, a few around them, and the first few, which say what the line is. */
export function narrowed(line: string, other: string | undefined, wordsAround = 4): string {
  if (other === undefined) return line;
  const words = wordsOf(line);
  const hunks = hunksBetween(words, wordsOf(other));
  if (hunks.length === 0) return line;
  const isShown = new Uint8Array(words.length).fill(1, 0, 3);
  for (const { from, to } of hunks) isShown.fill(1, Math.max(0, from - wordsAround), to + wordsAround);

  let [text, skipped] = ["", ""];
  const elided = () => (skipped.length < SHORTEST_ELISION ? skipped : " …");
  for (const [index, word] of words.entries()) {
    if (isShown[index]) [text, skipped] = [text + elided() + word, ""];
    else skipped += word;
  }
  return text + elided();
}

export function cut(line: string, length: number, mark = "… [cut]"): string {
  return line.length > length ? `${line.slice(0, length).replace(/[\ud800-\udbff]$/, "")}${mark}` : line;
}

/** A heading, as a card names it. */
export function headingName(line: string, mask: Mask): string {
  const name = mask(windowOf(headingText(line)));
  return cut(name, LONGEST_HEADING, "…").replace(/(?<=.{20})[ ,:(-]* \S*…$/, "…");
}

export function headingText(line = ""): string {
  return line.replace(/^#+ /, "").trim();
}

/** About `length` characters that hold `position`, from the start of its sentence if that is near. */
export function cutAround(line: string, position: number, length: number): string {
  if (line.length <= length + SHORTEST_ELISION) return line;
  const earliest = Math.floor(Math.min(position - length / 2, line.length - length));
  if (earliest <= 0) return cut(line, endOfWord(line, length));
  const lead = line.slice(earliest, position);
  const boundary = /^.*(?:[.!?]\s+|[。！？])/s.exec(lead) ?? /^\S*\s+/.exec(lead);
  const rest = line.slice(earliest + (boundary?.[0].length ?? 0)).replace(/^[\udc00-\udfff]/, "");
  return `[cut] … ${cutAround(rest, 0, length)}`;
}

function endOfWord(line: string, length: number): number {
  const space = line.lastIndexOf(" ", length);
  return length - space < SHORTEST_ELISION ? space + 1 : length;
}
