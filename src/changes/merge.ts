import { splitLines } from "../base/text.js";
import { type Hunk, hunksBetween } from "./diff.js";

/** Lines that both sides changed, each in its own way. */
export interface Overlap {
  /** In the live text, from 1. */
  line: number;
  live: string[];
  proposed: string[];
}

/** The side whose lines stand where both changed the same. */
export type Favour = "live" | "proposed";

class Side {
  readonly #lines: string[];
  readonly #hunks: Hunk[];
  #next = 0;
  /** How far this side's line numbers have moved from the base's, after the hunks taken so far. */
  shift = 0;

  constructor(base: string[], text: string) {
    this.#lines = splitLines(text);
    this.#hunks = hunksBetween(base, this.#lines);
  }

  get nextChange(): number {
    return this.#hunks[this.#next]?.from ?? Number.POSITIVE_INFINITY;
  }

  /** Returns where the hunk ends in the base. */
  take(): number {
    const { to, newTo } = this.#hunks[this.#next++] as Hunk;
    this.shift = newTo - to;
    return to;
  }

  between(start: number, baseEnd: number): string[] {
    return this.#lines.slice(start, baseEnd + this.shift);
  }
}

/** A three-way merge by lines. As in git, changes that merely touch count as overlapping. */
export function mergeText(baseText: string, liveText: string, proposedText: string, favour?: Favour): string | Overlap {
  const base = splitLines(baseText);
  const [live, proposed] = [new Side(base, liveText), new Side(base, proposedText)];
  let merged = "";
  for (let at = 0; ; ) {
    const from = Math.min(live.nextChange, proposed.nextChange);
    merged += base.slice(at, from).join("");
    if (from > base.length) return merged;

    const [liveStart, proposedStart] = [from + live.shift, from + proposed.shift];
    const changed = new Set<Side>();
    at = from;
    for (;;) {
      const side = live.nextChange <= at ? live : proposed.nextChange <= at ? proposed : undefined;
      if (!side) break;
      changed.add(side);
      at = Math.max(at, side.take());
    }
    const overlap = {
      line: liveStart + 1,
      live: live.between(liveStart, at),
      proposed: proposed.between(proposedStart, at),
    };
    const isOverlap = changed.size === 2 && overlap.live.join("") !== overlap.proposed.join("");
    const side = isOverlap ? favour : changed.has(live) ? "live" : "proposed";
    if (!side) return overlap;
    merged += overlap[side].join("");
  }
}

/**
 * A three-way merge for a memory, whose lines are notes that stand alone and are mostly added at the end. So changes
 * that merely touch are both made. Undefined when both sides changed one line, each in its own way.
 */
export function mergeNotes(baseText: string, liveText: string, proposedText: string): string | undefined {
  const lineEnd = liveText.includes("\r\n") ? "\r\n" : "\n";
  const linesOf = (text: string) => splitLines(text === "" || text.endsWith("\n") ? text : text + lineEnd);
  const base = linesOf(baseText);
  const changes = [liveText, proposedText]
    .map(linesOf)
    .flatMap((lines) =>
      hunksBetween(base, lines).map(({ from, to, newFrom, newTo }) => ({
        from,
        to,
        lines: lines.slice(newFrom, newTo),
      })),
    )
    .sort((a, b) => a.from - b.from || a.to - b.to);

  let merged = "";
  let last = { from: -1, to: 0, lines: [] as string[] };
  for (const change of changes) {
    const { from, to, lines } = change;
    const isSamePlace = from === last.from && to === last.to;
    if (isSamePlace && lines.join("") === last.lines.join("")) continue;
    // Where both added a line, it is not clear which of the other lines belong with it.
    const repeats = isSamePlace && lines.some((line) => line.trim() !== "" && last.lines.includes(line));
    if (from < last.to || repeats) return undefined;
    merged += base.slice(last.to, from).join("") + lines.join("");
    last = change;
  }
  return merged + base.slice(last.to).join("");
}

/** A three-way merge of lists of entries. Only an entry that both sides changed, each in its own way, is an overlap. */
export function mergeEntries(base: string[], live: string[], proposed: string[], favour?: Favour): string[] | Overlap {
  const merged = [...live];
  const successors = new Map(changesBetween(base, live).map(({ old, successor }) => [old, successor]));
  for (const { old, replacement, follower } of changesBetween(base, proposed)) {
    const isNew = replacement !== undefined && !merged.includes(replacement);
    const placed = isNew ? [replacement] : [];
    const at = merged.indexOf(old ?? follower ?? "");
    if (old === undefined) merged.splice(at < 0 ? merged.length : at, 0, ...placed);
    else if (at >= 0) merged.splice(at, 1, ...placed);
    else {
      const theirs = successors.get(old);
      if (replacement === undefined ? theirs === undefined : !isNew) continue;
      const line = Math.max(0, merged.indexOf(theirs ?? "")) + 1;
      if (!favour) return { line, live: theirs ? [theirs] : [], proposed: placed };
      if (favour === "proposed") merged.splice(theirs ? line - 1 : merged.length, theirs ? 1 : 0, ...placed);
    }
  }
  return merged;
}

interface EntryChange {
  old: string | undefined;
  replacement: string | undefined;
  /** Where several entries gave way to fewer, any of them may live on in the last of those. */
  successor: string | undefined;
  /** The entry that an addition comes before. */
  follower: string | undefined;
}

/** An entry that has only moved has not changed. */
function changesBetween(before: string[], after: string[]): EntryChange[] {
  return hunksBetween(before, after).flatMap(({ from, to, newFrom, newTo }) => {
    const removed = before.slice(from, to).filter((entry) => !after.includes(entry));
    const added = after.slice(newFrom, newTo).filter((entry) => !before.includes(entry));
    return Array.from({ length: Math.max(removed.length, added.length) }, (_, index) => ({
      old: removed[index],
      replacement: added[index],
      successor: added[index] ?? added.at(-1),
      follower: before[to],
    }));
  });
}
