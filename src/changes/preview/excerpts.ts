import type { Excerpt } from "../../base/preview.js";
import type { FileDiff } from "../diff.js";
import { LONGEST_LINE, MOST_CHARACTERS } from "./layout.js";
import {
  cut,
  cutAround,
  firstDifference,
  headingName,
  indentOf,
  type Mask,
  maskedLine,
  narrowed,
  SHORT_LINE,
  windowOf,
} from "./narrow.js";
import { isSameHunk } from "./pairing.js";
import { isMarkup, type Passage } from "./passages.js";
import { linesIn, type Ranking } from "./rank.js";
import type { Difference } from "./weigh.js";

const NARROWEST = 130;
/** The first few differences are the ones to be read in full. */
const LEADING = 3;
const NARROWEST_LEADING = 220;
const PROGRAM_LENGTH = 40;
/** Deeper indentation would leave no room for the line, so it is given as a number. */
const DEEPEST_SHOWN = 24;

export function maskedText({ side, from, to, text }: Passage, mask: Mask, other?: Passage): string {
  if (to - from === 1) return maskedLine(side.lines, from, mask, windowOf(text, other?.text));
  const lines = side.lines.slice(from, to).map((_, index) => maskedLine(side.lines, from + index, mask).trim());
  // Joined, a label and the value on its next line may be a secret that neither was.
  return indentOf(text) + mask(lines.join(" "));
}

export function sectionOf({ side, from }: Passage, mask: Mask): string {
  const heading = side.lines[side.headings[from] ?? -1];
  return heading ? headingName(heading, mask) : "";
}

/** Made one at a time, since only the first few are used. */
export function* excerptsOf(ranking: Ranking, differences: readonly Difference[], mask: Mask): Iterable<Excerpt> {
  const texts = differences.reduce((sum, { old, current }) => sum + Number(!!old) + Number(!!current), 0);
  const evenShare = Math.min(Math.floor(LONGEST_LINE / 1.4), Math.floor(MOST_CHARACTERS / texts) - 60);
  const places = new Map<FileDiff, Map<Difference, number>>();
  for (const [index, difference] of differences.entries()) {
    const width = Math.max(index < LEADING ? NARROWEST_LEADING : NARROWEST, evenShare);
    const passage = difference.current ?? difference.old;
    if (!passage) continue;
    const { diff } = passage.side;
    if (!places.has(diff)) places.set(diff, placesIn(diff, ranking));
    const { kind, command } = difference;
    const isWholeLine = command === undefined || passage.role === "command";
    const text = textOf(difference, width, mask);
    // The line is masked whole, since what marks a secret may stand outside the command.
    const isListed = command !== undefined && (isWholeLine || maskedText(passage, mask).includes(command));
    yield {
      kind,
      path: cut(mask(diff.path), 200),
      section: sectionOf(passage, mask),
      isListed: isListed || undefined,
      line: lineOf(difference) + 1,
      place: places.get(diff)?.get(difference) ?? 0,
      text:
        isListed && !isWholeLine
          ? [`+ … ${cut(command, width)}`]
          : isListed
            ? text.map((line) => line.replace(/^\+ +/, "+ "))
            : text,
      count: isListed && !isWholeLine ? 0 : linesIn(difference),
    };
  }
}

function lineOf({ old, current }: Difference): number {
  if (current || !old) return current?.from ?? 0;
  const { from = 0, newFrom = 0, newTo = 0 } = old.side.diff.hunks[old.hunk] ?? {};
  return Math.min(newFrom + old.from - from, newTo);
}

/** Numbers a file's differences in their order, and skips a number wherever other text stands between two. */
function placesIn(diff: FileDiff, { differences }: Ranking): Map<Difference, number> {
  const inFile = differences.filter(({ old, current }) => (current ?? old)?.side.diff === diff);
  // As in a diff, what a hunk adds comes after what it removes, unless it stands before a line that was only changed.
  const positions = new Map<Difference, number>();
  let next: Passage | undefined;
  for (const difference of inFile.sort((a, b) => (b.current?.from ?? 0) - (a.current?.from ?? 0))) {
    const { old, current } = difference;
    if (old && (!current || (isSameHunk(old, current) && old.hunk >= 0))) {
      positions.set(difference, old.from);
      next = old;
    } else if (current) {
      const hunk = diff.hunks[current.hunk];
      const end = next?.hunk === current.hunk ? next.from : (hunk?.to ?? old?.from ?? 0);
      positions.set(difference, end - 1 / (current.from + 2));
    }
  }
  const own = inFile.sort((a, b) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0));
  const follows = (a?: Passage, b?: Passage) => {
    if (!a || !b || a.side !== b.side || b.from < a.to || b.from - a.to > 4) return false;
    return a.side.roles.slice(a.to, b.from).every(isMarkup);
  };
  let place = 0;
  return new Map(
    own.map((difference, index) => {
      const previous = own[index - 1];
      const [last, first] = [previous?.current ?? previous?.old, difference.old ?? difference.current];
      // What a hunk adds takes the place of what it removes.
      const replaces = last && first && last.side !== first.side && last.hunk >= 0 && isSameHunk(last, first);
      const isNext = follows(previous?.current, difference.current) || follows(previous?.old, difference.old);
      place += isNext || replaces ? 1 : 2;
      return [difference, place];
    }),
  );
}

function textOf({ old, current, focus, isMove, overtakenBy }: Difference, width: number, mask: Mask): string[] {
  const read = (passage?: Passage, other?: Passage) => {
    if (!passage) return undefined;
    const line = maskedText(passage, mask, other);
    const { length } = indentOf(line);
    const text = length > DEEPEST_SHOWN ? `⟨indented by ${length}⟩ ${line.slice(length)}` : line;
    // A table's padding would take most of a phone's line.
    return passage.role === "prose" && text.startsWith("|") ? text.replace(/ {2,}/g, " ") : text;
  };
  const [was, is] = [read(old, current), read(current, old)];
  if (isMove && old) {
    const origin = `${cut(mask(old.side.diff.path), 200)}:${old.from + 1} ${sectionOf(old, mask)}`.trim();
    const remark = overtakenBy
      ? `now comes after: ${cut(maskedText(overtakenBy, mask).trim(), SHORT_LINE)}`
      : `moved here from ${origin}`;
    return [`↕ ${cut(is ?? "", width)}`, `… ${remark}`];
  }

  const shown = (line: string, other: string | undefined) => {
    if (line.length <= SHORT_LINE) return line;
    const hasSpaces = line.split(" ", 12).length === 12;
    const narrow = narrowed(line, other, hasSpaces ? 5 : 12);
    if (narrow.length <= 1.3 * width) return narrow;
    const at = focus ? line.indexOf(focus) : -1;
    const atOther = focus && other ? other.indexOf(focus) : -1;
    const fallback = other === undefined ? 0 : firstDifference(line, other);
    const part = cutAround(line, at >= 0 ? at : atOther >= 0 ? Math.min(atOther, line.length - 1) : fallback, width);
    if (!part.startsWith("[cut]")) return part;
    // Arguments say little without their program.
    const program = (current ?? old)?.role === "command" ? `${cut(line.trimStart(), PROGRAM_LENGTH, "…")} ` : "";
    return indentOf(line) + program + part;
  };
  return [
    ...(was === undefined ? [] : [`- ${shown(was, is)}`]),
    ...(is === undefined ? [] : [`+ ${shown(is, was)}`]),
    ...(old && old.text === current?.text
      ? [`… ${old.to - old.from > 1 ? "the lines break or end differently" : "only the line ends differ"}`]
      : []),
  ];
}
