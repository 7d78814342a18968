import { splitLines } from "../base/text.js";
import { type Hunk, hunksBetween } from "./diff.js";
import type { Addition, Stretch } from "./prose-merge.js";
import { blocksOf, mergeProse, withoutMoved } from "./prose-merge.js";

/** Lines that both sides changed, each in its own way. */
export interface Overlap {
  /** In the live text, from 1. */
  line: number;
  live: string[];
  proposed: string[];
}

/** Whose lines stand where both sides changed the same. With "both", the live ones come first. */
export type Favour = "live" | "proposed" | "both";

export interface MergeOptions {
  favour?: Favour | undefined;
  /** What applied changes have added to this text. It is asked for only where changes meet. */
  additions?: (() => readonly Addition[]) | undefined;
  /** The proposed side is another try at the live side's lines, so additions at one place compete. */
  isSecondTry?: boolean | undefined;
}

/** Markdown, or a memory in Markdown, whose neighbouring lines have nothing to do with each other. */
type Prose = "markdown" | "notes";

class Side {
  readonly #parts: string[];
  readonly #hunks: Hunk[];
  #next = 0;
  /** How far this side's numbers have moved from the base's, after the hunks taken so far. */
  shift = 0;

  constructor(base: string[], parts: string[]) {
    this.#parts = parts;
    this.#hunks = hunksBetween(base, parts);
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
    return this.#parts.slice(start, baseEnd + this.shift);
  }
}

type Texts = Record<keyof Stretch, string>;

/** A three-way merge by lines. As in git, changes that merely touch overlap, unless they are whole lines of `prose`. */
export function mergeText(
  base: string,
  live: string,
  proposed: string,
  options: MergeOptions & { prose?: Prose | undefined } = {},
): string | Overlap {
  const texts = { base, live, proposed };
  const { favour, prose } = options;
  const asInGit = mergeParts(texts, splitLines, () => undefined);
  const merged = typeof asInGit !== "string" && (prose || favour) ? mergeWholeLines(texts, options) : asInGit;
  return prose && !favour && typeof merged === "string" ? withoutMoved(texts, merged) : merged;
}

function mergeWholeLines(
  texts: Texts,
  { favour, prose, additions, isSecondTry }: MergeOptions & { prose?: Prose | undefined },
) {
  const byLines = (part: Texts) =>
    mergeParts(part, splitLines, (stretch) =>
      ((prose === "notes" && sideBySide(stretch)) || favoured(stretch, favour))?.join(""),
    );
  const byBlocks = (blanks: "above" | "below", otherwise: typeof byLines) => (part: Texts) =>
    mergeParts(
      part,
      (text) => blocksOf(text, blanks),
      (stretch) =>
        mergeProse(stretch, additions?.() ?? [])?.join("") ??
        otherwise(mapVersions(stretch, (blocks) => blocks.join(""))),
    );
  // The second way of cutting is for a line that is added at the top of a list.
  const merge = prose && !isSecondTry ? byBlocks("above", byBlocks("below", byLines)) : byLines;

  // A line that is added below one with no line end would count as a change of that one.
  const lineEnd = texts.live.includes("\r\n") ? "\r\n" : "\n";
  const isOpen = mapVersions(texts, (text) => text !== "" && !text.endsWith("\n"));
  const merged = merge(mapVersions(texts, (text) => text.replace(/(?<=[^\n])$/, lineEnd)));
  const staysOpen = isOpen.base === isOpen.live ? isOpen.proposed : isOpen.live;
  return staysOpen && typeof merged === "string" ? merged.replace(/\r?\n$/, "") : merged;
}

function mapVersions<From, To>({ base, live, proposed }: Record<keyof Stretch, From>, convert: (version: From) => To) {
  return { base: convert(base), live: convert(live), proposed: convert(proposed) };
}

/** `settle` is asked about each stretch that both sides changed, each in its own way. */
function mergeParts(
  texts: Texts,
  split: (text: string) => string[],
  settle: (stretch: Stretch) => string | Overlap | undefined,
): string | Overlap {
  const parts = mapVersions(texts, split);
  const { base } = parts;
  const [live, proposed] = [new Side(base, parts.live), new Side(base, parts.proposed)];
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
    const sides = { live: live.between(liveStart, at), proposed: proposed.between(proposedStart, at) };
    const isOverlap = changed.size === 2 && sides.live.join("") !== sides.proposed.join("");
    const result = isOverlap
      ? (settle({ base: base.slice(from, at), ...sides }) ?? { line: 1, ...sides })
      : sides[changed.has(live) ? "live" : "proposed"].join("");
    if (typeof result !== "string")
      return { ...result, line: splitLines(parts.live.slice(0, liveStart).join("")).length + result.line };
    merged += result;
  }
}

/** Both sides' hunks, where they touch and no more. */
function sideBySide({ base, live, proposed }: Stretch): string[] | undefined {
  const hunks = [live, proposed]
    .flatMap((lines) =>
      hunksBetween(base, lines).map((hunk) => ({ ...hunk, lines: lines.slice(hunk.newFrom, hunk.newTo) })),
    )
    .sort((a, b) => a.from - b.from || a.to - b.to);
  const clashes = hunks.some((hunk, at) => hunk.from < (hunks[at - 1]?.to ?? 0) || hunk.to === hunks[at - 1]?.from);
  if (clashes) return undefined;
  return hunks.toReversed().reduce((merged, { from, to, lines }) => merged.toSpliced(from, to - from, ...lines), base);
}

function favoured({ live, proposed }: Stretch, favour: Favour | undefined): string[] | undefined {
  if (favour !== "both") return favour && { live, proposed }[favour];
  const lines = [...live];
  // What the two have in common is there once.
  for (const { to, newFrom, newTo } of hunksBetween(live, proposed).toReversed())
    lines.splice(to, 0, ...proposed.slice(newFrom, newTo));
  return lines;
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
      const replaces = Boolean(theirs) && favour === "proposed";
      if (favour !== "live")
        merged.splice(theirs ? line - Number(replaces) : merged.length, Number(replaces), ...placed);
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
