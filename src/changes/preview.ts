import { SKILL_FILE } from "../skills/files.js";
import { likeness } from "../skills/text.js";
import type { FileDiff } from "./diff.js";
import { type Hunk, hunksBetween } from "./hunks.js";

const MOST_LINES = 28;
const MOST_CHARACTERS = 2200;
const MOST_REMOVED_IN_A_ROW = 6;
const SHORT_LINE = 100;
const LONGEST_LINE = 240;
const WORDS_AROUND = 4;
// Masking has to see a secret whole, so it works on far more of a line than is shown.
const LONGEST_MASKED = 6000;

type Mask = (text: string) => string;

/**
 * The start of a diff, for a phone: frontmatter first, long lines narrowed to the words that changed.
 * A changed line starts with "+" or "-", so what was left out can be counted.
 */
export function previewOf(diffs: readonly FileDiff[], mask: Mask): string[] {
  const shown = diffs.filter((diff) => diff.status !== "removed" && diff.hunks.length > 0);
  const parts = shown.flatMap((diff) => diff.hunks.slice(0, MOST_LINES).map((hunk) => ({ diff, hunk })));
  const rank = ({ diff, hunk }: (typeof parts)[number]) => Number(!isInFrontmatter(diff, hunk));
  const lines: string[] = [];
  let characters = 0;
  for (const { diff, hunk } of parts.sort((a, b) => rank(a) - rank(b))) {
    const room = Math.max(6, Math.floor(MOST_LINES / parts.length));
    for (const line of [`@@ ${mask(diff.path)}:${hunk.newFrom + 1}`, ...linesOf(diff, hunk, room, mask)]) {
      characters += line.length;
      if (lines.length === MOST_LINES || characters > MOST_CHARACTERS) return withoutLooseEnd(lines);
      lines.push(line);
    }
  }
  return lines;
}

export function withoutLooseEnd(preview: readonly string[]): string[] {
  return preview.slice(0, preview.findLastIndex(isChangedLine) + 1);
}

export function isChangedLine(line: string): boolean {
  return line.startsWith("+") || line.startsWith("-");
}

function isInFrontmatter({ path, newLines }: FileDiff, hunk: Hunk): boolean {
  if (path !== SKILL_FILE && !path.endsWith(`/${SKILL_FILE}`)) return false;
  return hunk.newFrom <= newLines.findIndex((line, index) => index > 0 && line.trimEnd() === "---");
}

function linesOf({ oldLines, newLines }: FileDiff, hunk: Hunk, room: number, mask: Mask): string[] {
  const removed = oldLines.slice(hunk.from, Math.min(hunk.to, hunk.from + Math.min(room, MOST_REMOVED_IN_A_ROW)));
  const added = newLines.slice(hunk.newFrom, Math.min(hunk.newTo, hunk.newFrom + room));
  const [minus, plus] = [removed, added].map((lines, side) => {
    const others = side === 0 ? added : removed;
    const windows = lines.map((line, index) => windowOf(line, others[index]));
    return lines.length > 0 ? mask(windows.join("\n")).split("\n") : [];
  }) as [string[], string[]];

  const more = (count: number, what: string) => (count > 0 ? [`  … ${count} more ${what}`] : []);
  const context = mask(windowOf(oldLines[hunk.from - 1] ?? ""));
  return [
    ...(context.trim() ? [`  ${cut(context, 60)}`] : []),
    ...minus.map((line, index) => `- ${narrowed(line, plus[index])}`),
    ...more(hunk.to - hunk.from - removed.length, "removed"),
    ...plus.map((line, index) => `+ ${narrowed(line, minus[index])}`),
    ...more(hunk.newTo - hunk.newFrom - added.length, "added"),
    ...(removed.length > 0 && differOnlyInEnds(removed, added) ? ["  (only white space at line ends differs)"] : []),
  ];
}

function differOnlyInEnds(removed: string[], added: string[]): boolean {
  return removed.every((line, index) => line.trimEnd() === added[index]?.trimEnd());
}

/** Of a huge line, the part around its first difference from the other. */
function windowOf(withEnd: string, other = ""): string {
  const line = withEnd.slice(0, withEnd.length - (/\r?\n$/.exec(withEnd.slice(-2))?.[0].length ?? 0));
  if (line.length <= LONGEST_MASKED) return line;
  let same = 0;
  while (same < line.length && line[same] === other[same]) same++;
  const start = Math.max(0, same - LONGEST_MASKED / 2);
  const end = start + LONGEST_MASKED;
  return `${start > 0 ? "…" : ""}${line.slice(start, end).toWellFormed()}${end < line.length ? "…" : ""}`;
}

function narrowed(line: string, other: string | undefined): string {
  if (line.length <= SHORT_LINE || !other || likeness(line, other) < 0.5) return cut(line, LONGEST_LINE);
  // Scripts that are written without spaces are compared letter by letter.
  const wordsOf = (text: string) =>
    text.match(/\s*(?:[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}\p{M}]{1,24}|\S)|\s+/gu) ?? [];
  const words = wordsOf(line);
  const isShown = new Uint8Array(words.length);
  for (const { from, to } of hunksBetween(words, wordsOf(other))) {
    isShown.fill(1, Math.max(0, from - WORDS_AROUND), to + WORDS_AROUND);
  }
  if (!isShown.includes(1)) return cut(line, LONGEST_LINE);
  const text = words.map((word, index) => (isShown[index] ? word : index === 0 || isShown[index - 1] ? " …" : ""));
  return cut(text.join("").trimStart(), LONGEST_LINE);
}

function cut(line: string, length: number): string {
  return line.length > length ? `${line.slice(0, length).replace(/[\ud800-\udbff]$/, "")}… [cut]` : line;
}
