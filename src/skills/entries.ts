import type { SkillFile } from "./files.js";

// A memory that is a list of entries, as Hermes keeps it. It is compared and merged by entry, and not by line.

const SEPARATOR = "\n§\n";
/** What Python's `strip` takes off, which is not quite what `trim` does. */
const isSpace = (character: string) =>
  /[^\S\ufeff]/.test(character) || "\u001c\u001d\u001e\u001f\u0085".includes(character);

export function stripped(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && isSpace(text.charAt(start))) start++;
  while (end > start && isSpace(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

function textOf(file: SkillFile | undefined): string {
  return (file?.bytes.toString() ?? "").replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
}

/** With those that repeat an earlier one, which no agent sees. */
function allEntriesIn(file: SkillFile | undefined): string[] {
  return textOf(file).split(SEPARATOR).map(stripped).filter(Boolean);
}

export function entriesIn(file: SkillFile | undefined): string[] {
  return [...new Set(allEntriesIn(file))];
}

export function joinEntries(entries: readonly string[]): string {
  return entries.join(SEPARATOR);
}

/** Whether splitting and joining it again would change nothing but its ends. */
export function isWellSeparated(file: SkillFile | undefined): boolean {
  return stripped(textOf(file)) === joinEntries(allEntriesIn(file));
}
