import { splitLines } from "../base/text.js";
import { isProseBefore, readingOf } from "../skills/markdown.js";
import { hunksBetween } from "./diff.js";

/*
 * Agents mostly add a line at the end of a list, so their changes meet at one place, where git would give up. In
 * Markdown prose whole lines stand alone: additions that meet are all made, and each can be taken out again. What this
 * must not do is put a line into a block of code, or under another heading than the one it was written for.
 */

/** Lines that an applied change added in one piece, without the blank ones and the line ends. */
export interface Addition {
  lines: string[];
  /** It was proposed after the change that is being merged, which therefore goes before it. */
  isLater: boolean;
}

/** A part of a text that both sides changed, as each version has it. */
export type Stretch = Record<"base" | "live" | "proposed", string[]>;

/**
 * Cuts Markdown into lines of prose, whole blocks of code and the whole frontmatter. Each takes the blank lines on one
 * of its sides along, or a diff could match those with any others.
 */
export function blocksOf(text: string, blanks: "above" | "below"): string[] {
  const [lines, reading] = [splitLines(text), readingOf(".md", text)];
  const blocks: string[] = [];
  for (const [index, line] of lines.entries()) {
    const neighbour = blanks === "above" ? lines[index - 1] : line;
    const startsBlock = index === 0 || (isProseBefore(reading, index) && neighbour?.trim());
    blocks.push(startsBlock ? line : blocks.pop() + line);
  }
  return blocks;
}

/** For a stretch of blocks in which the proposed side only adds, or only removes. Undefined is a conflict. */
export function mergeProse(stretch: Stretch, additions: readonly Addition[]): string[] | undefined {
  const { base, live, proposed } = stretch;
  const known = new Set(additions.flatMap(({ lines }) => lines));
  const isRewritten = hunksBetween(base, live).some(
    ({ from, to, newFrom, newTo }) =>
      to > from && !wordedLines(live.slice(newFrom, newTo)).every((line) => known.has(line)),
  );
  const hunks = hunksBetween(base, proposed);
  const [hunk, another] = hunks;
  if (!hunk || isRewritten) return undefined;
  if (hunks.every(({ newFrom, newTo }) => newFrom === newTo))
    return without(
      stretch,
      hunks.flatMap(({ from, to }) => base.slice(from, to)),
      known,
    );
  if (another || hunk.to > hunk.from) return undefined;
  return withAddition(live, proposed.slice(hunk.newFrom, hunk.newTo), base.slice(0, hunk.from), additions);
}

/** `above` is what the addition was written below. */
function withAddition(live: string[], added: string[], above: string[], additions: readonly Addition[]) {
  if (isThereAlready(added, live, additions)) return live;
  const isSection = isHeading(added[0] ?? "");
  if (!isSection && above.some(isHeading)) return undefined;
  const [first = 0, ...others] = added.map(rankOf);
  const goesBefore = (block: string, at: number) => {
    if (isHeading(block) && !isSection) return true;
    const starting = additions.filter(({ lines }) => lines[0] === wordedLines([block])[0]);
    const isFree = (at === 0 || starting.length > 0) && [first, ...others].every((rank) => rank <= rankOf(block));
    return isFree && (rankOf(block) > first || starting.some(({ isLater }) => isLater));
  };
  const place = live.findIndex(goesBefore);
  return live.toSpliced(place < 0 ? live.length : place, 0, ...added);
}

/** Lines that only repeat a part of another change's are added too, or undoing that one would take them away. */
function isThereAlready(added: string[], live: string[], additions: readonly Addition[]): boolean {
  const worded = wordedLines(added);
  const holders = additions.filter(({ lines }) => placeOf(worded, lines) >= 0);
  const isPart = holders.length > 0 && holders.every(({ lines }) => lines.length > worded.length);
  return !isPart && placeOf(added, live) >= 0;
}

function without({ base, live }: Stretch, removed: string[], known: Set<string>): string[] | undefined {
  // Another addition may have gone into the middle of this one, above its heading.
  let next = Math.max(0, placeOf(removed, live));
  const places: number[] = [];
  for (const block of removed) {
    next = live.indexOf(block, next) + 1;
    if (next === 0) return undefined;
    places.push(next - 1);
  }
  const between = live.slice(places[0], next).filter((block) => !removed.includes(block));
  if (!wordedLines(between).every((line) => known.has(line))) return undefined;

  let isHeadingGone = false;
  for (const [at, block] of live.entries()) {
    if (isHeading(block)) isHeadingGone = places.includes(at);
    else if (isHeadingGone && !base.includes(block)) return undefined;
  }
  return live.filter((_, at) => !places.includes(at));
}

/** Of lines or of blocks. */
export function wordedLines(parts: readonly string[]): string[] {
  return parts.flatMap((part) => part.split("\n").map((line) => line.trimEnd())).filter(Boolean);
}

function placeOf(part: readonly string[], whole: readonly string[]): number {
  return whole.findIndex((_, at) => part.every((each, offset) => whole[at + offset] === each));
}

/** A line goes on from the one above it, so it stays above new paragraphs, and those stay above new sections. */
function rankOf(block: string): number {
  return isHeading(block) ? 2 : Number(/^[ \t\r]*\n/.test(block));
}

function isHeading(block: string): boolean {
  return /^ {0,3}#{1,6}\s/.test(wordedLines([block])[0] ?? "");
}

/** A block that the live side has moved looks as if both sides had removed it, and would stay in its new place. */
export function withoutMoved({ base, live, proposed }: Record<keyof Stretch, string>, merged: string): string {
  const kept = new Set(wordedLines([proposed]));
  const gone = new Set(wordedLines([base]).filter((line) => !kept.has(line)));
  if (!wordedLines([merged]).some((line) => gone.has(line))) return merged;
  const [before = [], now = []] = [base, live].map((text) => blocksOf(text, "above"));
  const removed = new Set(before.filter((block) => wordedLines([block]).some((line) => gone.has(line))));
  // A second one is somebody's own addition.
  const isMoved = (block: string) => removed.has(block) && now.indexOf(block) === now.lastIndexOf(block);
  return blocksOf(merged, "above")
    .filter((block) => !isMoved(block))
    .join("");
}
