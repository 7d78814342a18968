import { likeness } from "../../base/text.js";
import { SKILL_FILE } from "../../skills/files.js";
import type { FileDiff, Hunk } from "../diff.js";
import { fits, LONGEST_LINE, MOST_LINES } from "./layout.js";
import { cut, type Mask, maskedLine, narrowed, SHORT_LINE, windowOf } from "./narrow.js";
import { isSkillFile } from "./passages.js";

const CONTEXT_LINE = 60;
const HEADING_SOUGHT_WITHIN = 200;

interface Part {
  diff: FileDiff;
  hunk: Hunk;
}

/** Every changed line of a small change, frontmatter first. Undefined if they do not fit on a card. */
export function wholeDiff(diffs: readonly FileDiff[], mask: Mask): string[] | undefined {
  const shown = diffs.filter((diff) => diff.status !== "removed");
  if (shown.reduce((sum, { added, removed }) => sum + added + removed, 0) >= MOST_LINES) return undefined;
  const parts = shown
    .flatMap((diff) => diff.hunks.map((hunk) => ({ diff, hunk })))
    .sort((a, b) => Number(isInFrontmatter(b)) - Number(isInFrontmatter(a)));
  const lines: string[] = [];
  for (const [index, part] of parts.entries()) {
    const changed = changedLines(part, mask);
    if (!changed) return undefined;
    lines.push(...leadIn(part, parts[index - 1], mask), ...changed);
  }
  return fits(lines, 1) ? lines : undefined;
}

function isInFrontmatter({ diff: { path, newLines }, hunk }: Part): boolean {
  if (!isSkillFile(path)) return false;
  return hunk.newFrom <= newLines.findIndex((line, index) => index > 0 && line.trimEnd() === "---");
}

/** Where a hunk is: its file, line and section, and the line before it. One that follows closely just carries on. */
function leadIn({ diff, hunk }: Part, previous: Part | undefined, mask: Mask): string[] {
  // An entry stands by itself, so its neighbour says nothing about it.
  if (diff.byEntry) return [`@@ ${cut(mask(diff.path), 200)}, entry ${hunk.newFrom + 1}`];
  const short = (line: string) => cut(line, CONTEXT_LINE, "…");
  const context = hunk.newFrom > 0 ? short(maskedLine(diff.newLines, hunk.newFrom - 1, mask)) : "";
  if (previous?.diff === diff && hunk.from - previous.hunk.to === 1) return [`  ${context}`];

  const above = diff.path.endsWith(".md")
    ? diff.newLines.slice(Math.max(0, hunk.newFrom - HEADING_SOUGHT_WITHIN), hunk.newFrom)
    : [];
  // A single "#" is as often a comment in a code block.
  const isHeading = (line = "") => /^#{2,6} /.test(line);
  const opensSection = isHeading(context) || isHeading(diff.newLines[hunk.newFrom]);
  const section = opensSection ? "" : short(mask(windowOf(above.findLast(isHeading)?.replace(/^#+ /, "") ?? "")));
  return [
    `@@ ${cut(mask(diff.path), 200)}:${hunk.newFrom + 1}${section && ` · ${section}`}`,
    ...(context.trim() ? [`  ${context}`] : []),
  ];
}

/** Undefined where a line is too long to be shown. */
function changedLines({ diff, hunk }: Part, mask: Mask): string[] | undefined {
  const removed = diff.oldLines.slice(hunk.from, hunk.to);
  const added = diff.newLines.slice(hunk.newFrom, hunk.newTo);
  const masked = (lines: string[], from: number, own: string[], others: string[]) =>
    own.map((line, index) => maskedLine(lines, from + index, mask, windowOf(line, others[index])));
  const minus = masked(diff.oldLines, hunk.from, removed, added);
  const plus = masked(diff.newLines, hunk.newFrom, added, removed);
  const pairs = rewordings(minus, plus);
  const remark = invisibleDifference(removed, added);

  const shown = (line: string, other: string | undefined) => {
    // The card of a new skill gives the description already.
    const isRepeat = diff.status === "added" && diff.path === SKILL_FILE && line.startsWith("description:");
    if (diff.byEntry) return line;
    return isRepeat || line === other ? cut(line, SHORT_LINE) : narrowed(line, other);
  };
  const lines = [
    ...minus.map((line, index) => `- ${shown(line, plus[pairs[index] ?? -1])}`),
    ...plus.map((line, index) => `+ ${shown(line, minus[pairs.indexOf(index)])}`),
    ...(remark ? [`… ${remark}`] : []),
  ];
  return lines.every((line) => line.length <= LONGEST_LINE) ? lines : undefined;
}

/** For each removed line, the index of the added line that rewords it, or -1. */
function rewordings(minus: string[], plus: string[]): number[] {
  let from = 0;
  return minus.map((line) => {
    if (line.length <= SHORT_LINE) return -1;
    const scores = plus.map((other, index) => (index < from || other.length <= SHORT_LINE ? 0 : likeness(line, other)));
    const best = Math.max(0, ...scores);
    if (best < 0.6) return -1;
    from = scores.indexOf(best) + 1;
    return from - 1;
  });
}

function invisibleDifference(removed: string[], added: string[]): string | undefined {
  if ([...removed, ...added].every((line) => line.trim() === "")) return "blank lines only";
  const isSame = (line: string, index: number) => line.trimEnd() === added[index]?.trimEnd();
  return removed.length === added.length && removed.every(isSame) ? "only the line ends differ" : undefined;
}
