import { Refusal } from "../../base/refusal.js";
import { diffEdit, type FileDiff, textOfLines } from "../../changes/diff.js";
import { hunksBetween } from "../../changes/hunks.js";
import { PLACEHOLDER, placeholderRefusal, type Rewrite, withTexts } from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import { LONGEST_FORM_TEXT } from "../adapter.js";
import { numberFor } from "../payload.js";
import { revealLines } from "../text.js";

const CONTEXT_LINES = 2;
/** A platform may count a line's end as two characters. */
const LINE_END = 2;

/** As much of a file as one form holds: changed lines, and those around and between them. */
export interface FormPassage {
  file: FileDiff;
  /** Lines of the file as the change would leave it. */
  from: number;
  to: number;
  /** The lines as a person sees them: secrets masked, hidden characters spelled out, and no line ends. */
  shown: string[];
  /** Stands for the real lines in a button. */
  number: number;
}

export function* formPassagesOf(diffs: readonly FileDiff[]): Iterable<FormPassage> {
  for (const file of diffs.filter(({ after, binary, isOwn }) => after && !binary && !isOwn)) {
    const shown = revealLines(maskSecrets(file.newLines.join(""))).split(/\r?\n/);
    let [from, to, size] = [0, 0, 0];
    const lengthOf = (start: number, end: number) =>
      shown.slice(start, end).reduce((sum, line) => sum + line.length + LINE_END, 0);
    for (const line of linesAround(file)) {
      const added = lengthOf(to, line + 1);
      if (size > 0 && size + added <= LONGEST_FORM_TEXT) {
        [to, size] = [line + 1, size + added];
        continue;
      }
      if (size > 0) yield* trimmed(file, shown, from, to);
      [from, to, size] = [line, line + 1, lengthOf(line, line + 1)];
      if (size > LONGEST_FORM_TEXT) size = 0;
    }
    if (size > 0) yield* trimmed(file, shown, from, to);
  }
}

function* linesAround({ hunks, newLines }: FileDiff): Iterable<number> {
  let line = 0;
  for (const { newFrom, newTo } of hunks) {
    const end = Math.min(newLines.length, newTo + CONTEXT_LINES);
    for (line = Math.max(line, newFrom - CONTEXT_LINES); line < end; line++) yield line;
  }
}

/** A form drops the blank lines at either end of its text, so a passage has none. */
function* trimmed(file: FileDiff, shown: string[], start: number, end: number): Iterable<FormPassage> {
  let [from, to] = [start, end];
  while (from < to && !shown[from]?.trim()) from++;
  while (from < to && !shown[to - 1]?.trim()) to--;
  const number = numberFor(`${file.path}\n${from}\n${file.newLines.slice(from, to).join("")}`);
  if (from < to) yield { file, from, to, shown: shown.slice(from, to), number };
}

export function findPassage(diffs: readonly FileDiff[], number: number): FormPassage | undefined {
  for (const passage of formPassagesOf(diffs)) if (passage.number === number) return passage;
  return undefined;
}

/** Puts what came back from a form in a passage's place. A line that was left alone keeps its real bytes. */
export function rewritingPassage(number: number, typed: string): Rewrite {
  return (edit) => {
    const passage = findPassage(diffEdit(edit), number);
    if (!passage) return new Refusal("outdated", "The file changed while the form was open. Press Edit again.");
    const { file, from, to, shown } = passage;
    const real = file.newLines.slice(from, to);
    const lineEnd = file.newLines[0]?.endsWith("\r\n") ? "\r\n" : "\n";
    const lines = typed.trim() ? typed.replace(/\s+$/, "").split(/\r\n?|\n/) : [];
    // A form may also drop the first line's indent.
    if (/^\S/.test(lines[0] ?? "")) lines[0] = `${/^\s*/.exec(shown[0] ?? "")?.[0]}${lines[0]}`;

    // A skill may speak of such marks itself, and then they are only text.
    const standsIn =
      shown.some((line, at) => line !== real[at]?.replace(/\r?\n$/, "")) || !PLACEHOLDER.test(real.join(""));
    const result: string[] = [];
    let copied = 0;
    const [before = [], after = []] = [shown, lines].map((side) => side.map((line) => line.trimEnd()));
    for (const hunk of hunksBetween(before, after)) {
      const written = lines.slice(hunk.newFrom, hunk.newTo);
      const placeholder = PLACEHOLDER.exec(written.join("\n"))?.[0];
      if (placeholder && standsIn) return placeholderRefusal(placeholder);
      result.push(...real.slice(copied, hunk.from), ...written);
      copied = hunk.to;
    }
    const ended = [...result, ...real.slice(copied)]
      .map((line) => (line.endsWith("\n") ? line : line + lineEnd))
      .join("");
    const text = real.at(-1)?.endsWith("\n") ? ended : ended.replace(/\r?\n$/, "");
    const whole = textOfLines(file, [...file.newLines.slice(0, from), text, ...file.newLines.slice(to)]);
    return withTexts(edit, new Map([[file.path, whole]]));
  };
}
