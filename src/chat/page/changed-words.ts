import { hunksBetween } from "../../changes/diff.js";
import { UNSPACED } from "../../changes/preview/narrow.js";

/** Offsets in a line. */
export type WordRange = [from: number, to: number];

interface Word {
  line: number;
  range: WordRange;
  /** With the space before it, since "/tmp" and "/ tmp" are not the same. A line break counts as a space. */
  spelling: string;
}

// Scripts that are written without spaces are compared letter by letter.

const WORD = new RegExp(
  String.raw`\s*(?:⟨[\w+]+⟩|\[secret masked\]|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}_])+|\S(?:\p{M}|\p{Emoji_Modifier}|\u200d\S)*)|\s+`,
  "gu",
);
// Below this share, what two lines have in common is chance: "the", a comma, a list's dash.
const LEAST_KEPT = 0.3;

function wordsOf(lines: readonly string[]): Word[] {
  return lines.flatMap((text, line) =>
    [...text.matchAll(WORD)].map(({ 0: word, index }): Word => {
      const from = index > 0 && /^ \S/.test(word) ? index + 1 : index;
      return { line, range: [from, index + word.length], spelling: index === 0 ? ` ${word}` : word };
    }),
  );
}

function rangesByLine(lines: readonly string[], changed: readonly Word[]): WordRange[][] {
  const byLine = lines.map((): WordRange[] => []);
  for (const { line, range } of changed) {
    const last = byLine[line]?.at(-1);
    if (last && /^ ?$/.test(lines[line]?.slice(last[1], range[0]) ?? "")) last[1] = range[1];
    else byLine[line]?.push([...range]);
  }
  return byLine;
}

function keepsEnough(line: string, changed: readonly WordRange[] = []): boolean {
  const length = changed.reduce((sum, [from, to]) => sum + to - from, 0);
  return line !== "" && length <= line.length * (1 - LEAST_KEPT);
}

/**
 * For each line of a hunk's two sides, the words that the other side lacks. The sides are compared whole, so that
 * re-wrapped text has none. Sides with too little in common give nothing: all of it would be coloured.
 */
export function changedWords(
  removed: readonly string[],
  added: readonly string[],
): { removed: WordRange[][]; added: WordRange[][] } | undefined {
  const [before, after] = [wordsOf(removed), wordsOf(added)];
  const spellings = (words: Word[]) => words.map(({ spelling }) => spelling);
  const hunks = hunksBetween(spellings(before), spellings(after));
  const lost = rangesByLine(
    removed,
    hunks.flatMap(({ from, to }) => before.slice(from, to)),
  );
  const gained = rangesByLine(
    added,
    hunks.flatMap(({ newFrom, newTo }) => after.slice(newFrom, newTo)),
  );
  const isAlike = (lines: readonly string[], ranges: WordRange[][]) =>
    lines.some((line, index) => keepsEnough(line, ranges[index]));
  return isAlike(removed, lost) || isAlike(added, gained) ? { removed: lost, added: gained } : undefined;
}
