import type { Excerpt, Preview } from "../../base/preview.js";

export const MOST_LINES = 28;
export const MOST_CHARACTERS = 2200;
export const LONGEST_LINE = 1002;
/** A change with more that matters than a card holds gets a card that is this much longer. */
export const EXTRA_ROOM = 1.3;

export interface Layout {
  lines: string[];
  /** How many changed lines they stand for. */
  shown: number;
}

const GAP = "  ⋮";

/** `room` is the share of a full card, from 0 to 1. Plain lines have no ranks, so their end gives way. */
export function layOut(preview: Preview | string[], room: number): Layout {
  if (Array.isArray(preview)) return plain(preview.slice(0, Math.round(MOST_LINES * room)));
  if (preview.whole && fits(preview.whole, room)) return plain(preview.whole);
  const excerpts = fitting(preview.excerpts, room * EXTRA_ROOM);
  return { lines: linesOf(excerpts), shown: excerpts.reduce((sum, { count }) => sum + count, 0) };
}

function plain(all: readonly string[]): Layout {
  const isChanged = (line: string) => line.startsWith("+") || line.startsWith("-");
  // A heading or context that leads to nothing is dropped.
  const lines = all.slice(0, all.findLastIndex((line) => isChanged(line) || line.startsWith("…")) + 1);
  return { lines, shown: lines.filter(isChanged).length };
}

/** The longest start of the list that fits. The first excerpt stays for as long as there is any room. */
export function fitting(excerpts: Iterable<Excerpt>, room: number): Excerpt[] {
  const chosen: Excerpt[] = [];
  if (room <= 0) return chosen;
  const sections = new Set<string>();
  const lines: string[] = [];
  for (const excerpt of excerpts) {
    if (!sections.has(sectionKey(excerpt))) lines.push(headingOf(excerpt));
    sections.add(sectionKey(excerpt));
    lines.push(...excerpt.text);
    if (chosen.length > 0 && !fits(lines, room)) break;
    chosen.push(excerpt);
  }
  return chosen;
}

export function fits(lines: readonly string[], room: number): boolean {
  const characters = lines.reduce((sum, line) => sum + line.length, 0);
  return lines.length <= MOST_LINES * room && characters <= MOST_CHARACTERS * room;
}

/** Rewordings and what runs on load stand apart, so that the line of a section that matters most is not buried. */
function sectionKey({ path, section, isListed, isSmall, kind }: Excerpt): string {
  const apart = kind === "rewording" || kind === "capability" ? kind : "";
  return isListed || isSmall ? path : `${path}\n${section}\n${apart}`;
}

function headingOf({ path, line, section, isListed, isSmall, text }: Excerpt): string {
  if (isSmall) return `@@ Elsewhere in ${path}`;
  if (isListed) return `@@ Commands in ${path}`;
  const needsName = section !== "" && !text.some((shown) => shown.includes(`# ${section.replace(/…$/, "")}`));
  return `@@ ${path}:${line}${needsName ? ` · ${section}` : ""}`;
}

/** Section by section, the one with the most important excerpt first. Within a section the file's order is kept. */
function linesOf(excerpts: readonly Excerpt[]): string[] {
  return [...new Set(excerpts.map(sectionKey))].flatMap((key) => {
    const section = excerpts.filter((excerpt) => sectionKey(excerpt) === key).sort((a, b) => a.place - b.place);
    return section.flatMap((excerpt, index) => {
      const { place, isListed, isSmall, text } = excerpt;
      const previous = section[index - 1];
      if (!previous) return [headingOf(excerpt), ...text];
      // In a list of small edits a gap is marked only where two lines would pass for one change.
      const isListedTight =
        isListed || (isSmall && !(previous.text.at(-1)?.startsWith("-") && text[0]?.startsWith("+")));
      return place - previous.place > 1 && !isListedTight ? [GAP, ...text] : text;
    });
  });
}
