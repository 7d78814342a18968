import { isProseBefore, type Reading } from "../skills/markdown.js";
import type { Hunk } from "./diff.js";

/*
 * Agents mostly add a line at the end of a list, so their changes meet at one place, where git would give up. In Markdown
 * prose whole lines stand alone: additions that meet are all made, and each can be taken out again. What this must not do
 * is put a line into a block of code, or under another heading than the one it was written for.
 */

/** Lines that an applied change added in one piece, without the blank ones and the line ends. */
export interface Addition {
  lines: string[];
  /** It was proposed after the change that is being merged, which therefore goes before it. */
  isLater: boolean;
}

/** One side's part of a stretch that both sides changed. */
export interface Stretch {
  /** The whole text's. */
  lines: string[];
  reading: Reading;
  from: number;
  to: number;
  hunks: Hunk[];
}

export interface Meeting {
  base: string[];
  live: Stretch;
  proposed: Stretch;
  /** How many lines above the stretch are the same in all three texts. */
  context: number;
  additions: readonly Addition[];
}

/** The lines that take the place of the stretch, and of so many lines `above` it. Undefined is a conflict. */
export function mergeProse(meeting: Meeting): { lines: string[]; above: number } | undefined {
  const { base, live, proposed, context, additions } = meeting;
  const known = new Set(additions.flatMap(({ lines }) => lines));
  const isRewritten = ({ from, to, newFrom, newTo }: Hunk) =>
    to > from && !wordedLines(live.lines.slice(newFrom, newTo)).every((line) => known.has(line));
  if (live.hunks.some(isRewritten)) return undefined;

  // Beside blank lines and fences, a diff may have placed the same lines further down than they were written.
  const above = live.lines.slice(live.from - context, live.from);
  const grows = proposed.to - proposed.from > base.length;
  const endsAlike = (side: Stretch, up: number) => side.lines[side.to - up] === above.at(-up);
  let most = 0;
  const canSlide = (up: number) =>
    grows
      ? base.length === 0 && endsAlike(live, up) && endsAlike(proposed, up)
      : [...above, ...base].at(-up) === above.at(-up);
  while (most < context && canSlide(most + 1)) most++;

  for (let up = most; up >= 0; up--) {
    const lines = grows ? withAddition(meeting, up) : withRemoval(meeting, up, known);
    if (lines) return { lines, above: up };
  }
  return undefined;
}

function withAddition({ base, live, proposed, additions }: Meeting, up: number): string[] | undefined {
  const [hunk, another] = proposed.hunks;
  if (!hunk || another || hunk.to > hunk.from) return undefined;
  const isAround = (index: number) => base.every((line, at) => proposed.lines[index + at] === line);
  const size = hunk.newTo - hunk.newFrom;
  const isAtStart = !isAround(proposed.from);
  if (isAtStart && !isAround(proposed.from + size)) return undefined;
  const from = (isAtStart ? proposed.from : proposed.to - size) - up;
  const to = from + size;
  const [start, end] = [live.from - up, live.to - up];
  const [added, there] = [proposed.lines.slice(from, to), live.lines.slice(start, end)];
  const below = live.lines.slice(end, live.to);
  if (!isProseBefore(proposed.reading, from) || !isProseBefore(proposed.reading, to)) return undefined;
  if (isThereAlready(added, there, additions)) return [...there, ...below];

  const [firstHeading] = headingsIn(proposed, from, to);
  const losesItsHeading = headingsIn(proposed, proposed.from, from).length > 0;
  if (losesItsHeading && firstHeading !== from) return undefined;

  const headings = headingsIn(live, start, end);
  const later = additions
    .filter(({ isLater }) => isLater)
    .map(({ lines }) => placeOfWorded(lines, there))
    .flatMap((at) => (at < 0 ? [] : withBlanksAbove(live, start + at, start)));
  const places =
    firstHeading === from
      ? later.filter((place) => headings.includes(place))
      : [...headings, ...(firstHeading === undefined ? later : [])];
  const place = isAtStart ? start : Math.min(end, ...places);
  return isProseBefore(live.reading, place) ? [...there.toSpliced(place - start, 0, ...added), ...below] : undefined;
}

/** Lines that only repeat a part of another change's are added too, or undoing that one would take them away. */
function isThereAlready(added: string[], there: string[], additions: readonly Addition[]): boolean {
  const worded = wordedLines(added);
  const holders = additions.filter(({ lines }) => placeOf(worded, lines) >= 0);
  const isPart = holders.length > 0 && holders.every(({ lines }) => lines.length > worded.length);
  return !isPart && placeOf(added, there) >= 0;
}

function withRemoval({ base, live, proposed }: Meeting, up: number, known: Set<string>): string[] | undefined {
  const [hunk, another] = proposed.hunks;
  if (!hunk || another || hunk.newTo > hunk.newFrom) return undefined;
  const start = live.from - up;
  const there = live.lines.slice(start, live.to);
  const removed = [...there.slice(0, up), ...base].splice(hunk.newFrom - proposed.from, hunk.to - hunk.from);

  const places = placesOfBlock(removed, there);
  if (!places) return undefined;
  const [first = 0, last = 0] = [places[0], places.at(-1)];
  const between = there.filter((_, at) => at > first && at < last && !places.includes(at));
  if (!wordedLines(between).every((line) => known.has(line))) return undefined;
  if (!isProseBefore(live.reading, start + first) || !isProseBefore(live.reading, start + last + 1)) return undefined;

  let isHeadingGone = false;
  for (const [at, line] of there.entries()) {
    if (isHeading(live, start + at)) isHeadingGone = places.includes(at);
    else if (isHeadingGone && line.trim() && !places.includes(at) && !base.includes(line)) return undefined;
  }
  return there.filter((_, at) => !places.includes(at));
}

/** In one piece or in two, since lines for a list go between an addition's own lines for it and its section below. */
function placesOfBlock(block: string[], lines: string[]): number[] | undefined {
  const placesFrom = (start: number, part: string[]) => part.map((_, offset) => start + offset);
  for (const cut of block.keys()) {
    const [head, tail] = [block.slice(0, cut), block.slice(cut)];
    const start = placeOf(head, lines);
    if (start < 0) return undefined;
    const gap = placeOf(tail, lines.slice(start + cut));
    if (gap >= 0) return [...placesFrom(start, head), ...placesFrom(start + cut + gap, tail)];
  }
  return undefined;
}

export function wordedLines(lines: readonly string[]): string[] {
  return lines.map((line) => line.trimEnd()).filter(Boolean);
}

function placeOf(part: readonly string[], lines: readonly string[]): number {
  return lines.findIndex((_, at) => part.every((line, offset) => lines[at + offset] === line));
}

function placeOfWorded(worded: readonly string[], lines: readonly string[]): number {
  const places = [...lines.keys()].filter((at) => lines[at]?.trim());
  return places[placeOf(worded, wordedLines(lines))] ?? -1;
}

function isHeading({ reading: { lines } }: Stretch, index: number): boolean {
  return lines[index + 1 - (lines[0]?.number ?? 1)]?.level !== undefined;
}

/** Where each heading starts, counting the blank lines above it. */
function headingsIn(side: Stretch, from: number, to: number): number[] {
  const indexes = Array.from({ length: Math.max(0, to - from) }, (_, offset) => from + offset);
  return indexes.filter((index) => isHeading(side, index)).map((index) => withBlanksAbove(side, index, from));
}

function withBlanksAbove({ lines }: Stretch, index: number, least: number): number {
  let start = index;
  while (start > least && !lines[start - 1]?.trim()) start--;
  return start;
}
