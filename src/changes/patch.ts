import { quoted, Refusal } from "../base/refusal.js";
import { likeness, shortened } from "../base/text.js";
import { MAX_FILE_BYTES } from "../skills/files.js";
import { hunksBetween } from "./diff.js";
import { findMatches, type Matches, type Range, toAscii } from "./match.js";
import { linesRunTogether, withRealEscapes } from "./normalize.js";

export interface Patch {
  oldText: string;
  newText: string;
  replaceAll: boolean;
}

const MOST_LINES_NAMED = 8;
const MOST_LINES_COMPARED = 5000;

/** The file keeps its BOM and its own line ends, whichever the patch was typed with. */
export function applyPatch(path: string, original: string, patch: Patch, { mayQuote = true } = {}): string | Refusal {
  const toLf = (text: string) => text.replaceAll("\r\n", "\n");
  const bom = original.startsWith("\uFEFF") ? "\uFEFF" : "";
  const typed = (text: string) => toLf(bom ? text.replace(/^\uFEFF/, "") : text);
  const [oldText, newText] = [typed(patch.oldText), typed(patch.newText)];
  if (!oldText.trim())
    return new Refusal("invalid_request", '"old_string" is only white space. Include the text around it.');
  if (oldText === newText)
    return new Refusal("invalid_request", '"old_string" and "new_string" are the same. Change one.');

  const stored = original.slice(bom.length);
  const text = toLf(stored);
  const matches = findMatches(text, oldText);
  if (!matches) {
    const nearest = mayQuote ? ` The nearest lines are:\n${nearestLines(text, oldText)}` : "";
    return new Refusal(
      "no_match",
      `"old_string" is not in ${quoted(path)}. Read the file again and copy the text exactly.${nearest}`,
    );
  }
  const { ranges, how } = matches;
  if (ranges.length > 1 && !patch.replaceAll) return ambiguous(path, text, ranges);
  if (ranges.length * newText.length > 2 * MAX_FILE_BYTES) {
    return new Refusal("too_large", `The patch would make ${quoted(path)} larger than 4 MiB. Shorten or split it.`);
  }
  const runTogether =
    how !== "escapes" && /\.md$/i.test(path) && !oldText.includes("\\n") && linesRunTogether("new_string", newText);
  if (runTogether) return runTogether;

  const storedOffset = offsetsIn(stored);
  const usesCrlf = (stored.length - text.length) * 2 >= text.split("\n").length - 1 && stored !== text;
  let result = bom;
  let copied = 0;
  for (const { start, end } of ranges) {
    const replacement = how === "exact" ? newText : adapted(text.slice(start, end), oldText, newText, how);
    if (replacement instanceof Refusal) return replacement;
    result +=
      stored.slice(copied, storedOffset(start)) + (usesCrlf ? replacement.replaceAll("\n", "\r\n") : replacement);
    copied = storedOffset(end);
  }
  return result + stored.slice(copied);
}

/** Turns offsets in the LF form into offsets in the stored text. They must be asked for in rising order. */
function offsetsIn(stored: string): (offset: number) => number {
  let dropped = 0;
  let next = stored.indexOf("\r\n");
  return (offset) => {
    for (; next >= 0 && next - dropped < offset; next = stored.indexOf("\r\n", next + 2)) dropped++;
    return offset + dropped;
  };
}

/** Makes the new text fit a passage that the old text only resembled. */
function adapted(found: string, oldText: string, newText: string, how: Matches["how"]): string | Refusal {
  const stray = ["\\'", '\\"'].find(
    (mark) => oldText.includes(mark) && newText.includes(mark) && !found.includes(mark),
  );
  if (stray) {
    return new Refusal(
      "no_match",
      `The patch has ${stray} where the file has a plain quote. Send it without that backslash.`,
    );
  }
  let text = withRealEscapes(newText, found, { typesLineBreaks: how === "escapes" && found.includes("\n") });
  if (text instanceof Refusal) return text;
  if (how === "punctuation" && toAscii(found) === toAscii(oldText)) text = keepingTypography(found, text);
  // Only its escapes kept the old text from matching exactly, so its indent is the file's already.
  return how === "escapes" ? text : reindented(text, indentOf(oldText), indentOf(found));
}

/** Where the patch leaves the words alone, the file's curly quotes and dashes stay. */
function keepingTypography(found: string, newText: string): string {
  const characters = [...found];
  const plain = [...toAscii(found)];
  const typed = [...newText];
  const keptAt = new Int32Array(plain.length).fill(-1);
  let [from, newFrom] = [0, 0];
  for (const hunk of [...hunksBetween(plain, typed), { from: plain.length, to: 0, newFrom: 0, newTo: 0 }]) {
    while (from < hunk.from) keptAt[from++] = newFrom++;
    [from, newFrom] = [hunk.to, hunk.newTo];
  }

  let at = 0;
  for (const character of characters) {
    if (character < "\u0080") {
      at++;
      continue;
    }
    const width = [...toAscii(character)].length;
    const first = keptAt[at] ?? -1;
    const isWhole = (start: number) => Array.from({ length: width }).every((_, k) => keptAt[at + k] === start + k);
    if (first >= 0 && isWhole(first)) typed.fill("", first, first + width)[first] = character;
    at += width;
  }
  return typed.join("");
}

function indentOf(text: string): string {
  return /^[ \t]*/.exec(text.split("\n").find((line) => line.trim()) ?? "")?.[0] ?? "";
}

function reindented(text: string, from: string, to: string): string {
  if (from === to) return text;
  const moved = (line: string) => to + (line.startsWith(from) ? line.slice(from.length) : line.replace(/^[ \t]+/, ""));
  return text
    .split("\n")
    .map((line) => (line.trim() ? moved(line) : line))
    .join("\n");
}

function ambiguous(path: string, text: string, ranges: Range[]): Refusal {
  const lines = ranges.slice(0, MOST_LINES_NAMED).map(({ start }) => text.slice(0, start).split("\n").length);
  return new Refusal(
    "ambiguous_match",
    `"old_string" fits ${ranges.length} places in ${quoted(path)} (lines ${lines.join(", ")}${ranges.length > lines.length ? ", …" : ""}). Include more of the text around it, or set "replace_all".`,
  );
}

function nearestLines(text: string, oldText: string): string {
  const lines = text.split("\n", MOST_LINES_COMPARED);
  const wanted = oldText.trim().split("\n", 3);
  const sample = (line = "") => line.trim().slice(0, 200);
  const scores = lines.map((_, first) =>
    wanted.reduce((sum, line, offset) => sum + likeness(sample(line), sample(lines[first + offset])), 0),
  );
  const first = scores.indexOf(Math.max(...scores));
  const count = Math.min(oldText.trim().split("\n", MOST_LINES_NAMED).length, lines.length - first);
  return lines
    .slice(first, first + count)
    .map((line, offset) => `${first + offset + 1}| ${shortened(line, 400)}`)
    .join("\n");
}
