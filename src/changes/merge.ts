import { splitLines } from "../base/text.js";
import { readingOf } from "../skills/markdown.js";
import { type Hunk, hunksBetween } from "./diff.js";
import type { Addition, Stretch } from "./prose-merge.js";
import { mergeProse } from "./prose-merge.js";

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
  readonly lines: string[];
  readonly #hunks: Hunk[];
  #next = 0;
  /** How far this side's line numbers have moved from the base's, after the hunks taken so far. */
  #shift = 0;
  /** Where the stretch at hand starts, and its hunks. */
  #from = 0;
  hunks: Hunk[] = [];

  constructor(base: string[], text: string) {
    this.lines = splitLines(text);
    this.#hunks = hunksBetween(base, this.lines);
  }

  get nextChange(): number {
    return this.#hunks[this.#next]?.from ?? Number.POSITIVE_INFINITY;
  }

  startStretch(baseStart: number): void {
    [this.#from, this.hunks] = [baseStart + this.#shift, []];
  }

  /** Returns where the hunk ends in the base. */
  take(): number {
    const hunk = this.#hunks[this.#next++] as Hunk;
    this.hunks.push(hunk);
    this.#shift = hunk.newTo - hunk.to;
    return hunk.to;
  }

  upTo(baseEnd: number): Omit<Stretch, "reading"> {
    return { lines: this.lines, hunks: this.hunks, from: this.#from, to: baseEnd + this.#shift };
  }
}

/** A three-way merge by lines. As in git, changes that merely touch overlap, unless they are whole lines of `prose`. */
export function mergeText(
  baseText: string,
  liveText: string,
  proposedText: string,
  options: MergeOptions & { prose?: Prose | undefined } = {},
): string | Overlap {
  const texts = [baseText, liveText, proposedText];
  const [baseIsOpen, liveIsOpen, proposedIsOpen] = texts.map((text) => text !== "" && !text.endsWith("\n"));
  if (!options.prose && options.favour !== "both") return mergeLines(baseText, liveText, proposedText, options);

  // Otherwise a line that is added below one with no line end would count as a change of that one.
  const lineEnd = liveText.includes("\r\n") ? "\r\n" : "\n";
  const [base = "", live = "", proposed = ""] = texts.map((text) => text.replace(/(?<=[^\n])$/, lineEnd));
  const merged = mergeLines(base, live, proposed, options);
  const isOpen = baseIsOpen === liveIsOpen ? proposedIsOpen : liveIsOpen;
  return isOpen && typeof merged === "string" ? merged.replace(/\r?\n$/, "") : merged;
}

function mergeLines(
  baseText: string,
  liveText: string,
  proposedText: string,
  { favour, prose, additions, isSecondTry }: NonNullable<Parameters<typeof mergeText>[3]>,
): string | Overlap {
  const base = splitLines(baseText);
  const [live, proposed] = [new Side(base, liveText), new Side(base, proposedText)];
  let merged: string[] = [];
  for (let at = 0; ; ) {
    const from = Math.min(live.nextChange, proposed.nextChange);
    const context = base.slice(at, from);
    for (const line of context) merged.push(line);
    if (from > base.length) return merged.join("");

    for (const side of [live, proposed]) side.startStretch(from);
    at = from;
    for (;;) {
      const side = live.nextChange <= at ? live : proposed.nextChange <= at ? proposed : undefined;
      if (!side) break;
      at = Math.max(at, side.take());
    }
    const [ours, theirs] = [live.upTo(at), proposed.upTo(at)];
    const overlap = {
      line: ours.from + 1,
      live: ours.lines.slice(ours.from, ours.to),
      proposed: theirs.lines.slice(theirs.from, theirs.to),
    };
    if (live.hunks.length === 0 || proposed.hunks.length === 0 || overlap.live.join("") === overlap.proposed.join("")) {
      merged.push(overlap[live.hunks.length > 0 ? "live" : "proposed"].join(""));
      continue;
    }

    const met =
      prose && !isSecondTry
        ? mergeProse({
            base: base.slice(from, at),
            live: { ...ours, reading: readingOf(".md", liveText) },
            proposed: { ...theirs, reading: readingOf(".md", proposedText) },
            context: context.length,
            additions: additions?.() ?? [],
          })
        : undefined;
    const lines =
      met?.lines ?? (prose === "notes" ? sideBySide(base, [ours, theirs]) : undefined) ?? favoured(overlap, favour);
    if (!lines) return overlap;
    merged = [...merged.slice(0, merged.length - (met?.above ?? 0)), lines.join("")];
  }
}

/** Both sides' hunks, where they touch and no more. */
function sideBySide(base: string[], sides: Omit<Stretch, "reading">[]): string[] | undefined {
  const hunks = sides
    .flatMap(({ lines, hunks }) => hunks.map((hunk) => ({ ...hunk, lines: lines.slice(hunk.newFrom, hunk.newTo) })))
    .sort((a, b) => a.from - b.from || a.to - b.to);
  const clashes = hunks.some((hunk, at) => hunk.from < (hunks[at - 1]?.to ?? 0) || hunk.to === hunks[at - 1]?.from);
  return clashes
    ? undefined
    : hunks.flatMap((hunk, at) => [...base.slice(hunks[at - 1]?.to ?? hunk.from, hunk.from), ...hunk.lines]);
}

function favoured({ live, proposed }: Overlap, favour: Favour | undefined): string[] | undefined {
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
