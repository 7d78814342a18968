import { splitLines } from "../base/text.js";
import { type Edit, type FileEdit, refOf, shownFiles } from "../skills/edit.js";
import { entriesIn, joinEntries, stripped } from "../skills/entries.js";
import { hashOf, isExecutable, isText, MAX_FILE_BYTES, sizeOf } from "../skills/files.js";
import { kindOf } from "../skills/kinds.js";
import { type Hunk, hunksBetween } from "./hunks.js";

export interface FileDiff extends FileEdit {
  status: "added" | "modified" | "removed";
  binary: boolean;
  /** Both are empty for a binary file. */
  oldLines: string[];
  newLines: string[];
  hunks: Hunk[];
  added: number;
  removed: number;
  /** Each line is a whole entry of a memory. */
  byEntry: boolean;
  /** It is one of the skill's own files, and its lines and bytes here are only what may be shown of it. */
  isOwn?: boolean;
}

/** Stands for a line break within an entry. */
const BREAK = " ⏎ ";

const lineFor = (entry: string) => `${entry.replaceAll("\n", BREAK)}\n`;

/** The file that holds these lines, which are the diff's own or were written in their place. */
export function textOfLines({ byEntry, before, after }: FileDiff, lines: readonly string[]): string {
  if (!byEntry) return lines.join("");
  const known = new Map([...entriesIn(before), ...entriesIn(after)].map((entry) => [lineFor(entry), entry]));
  const entries = splitLines(lines.join("")).map((line) => known.get(line) ?? stripped(line.replaceAll(BREAK, "\n")));
  return joinEntries(entries.filter(Boolean));
}

export function diffEdit(edit: Edit): FileDiff[] {
  const areEntries = edit.flatMap((skill) => skill.files.map(() => kindOf(skill).madeOf === "entries"));
  return shownFiles(edit).map((file, index) => {
    const byEntry = areEntries[index] ?? false;
    const { before, after } = file;
    // Lines take many times the memory of their bytes, so a file that no change could add is not split into them.
    const binary = [before, after].some((file) => file && (sizeOf(file) > MAX_FILE_BYTES || !isText(file.bytes)));
    const [oldLines = [], newLines = []] = [before, after].map((version) =>
      !version || binary ? [] : byEntry ? entriesIn(version).map(lineFor) : splitLines(version.bytes.toString()),
    );
    const hunks = hunksBetween(oldLines, newLines);
    return {
      ...file,
      status: !before ? "added" : after ? "modified" : "removed",
      binary,
      byEntry,
      oldLines,
      newLines,
      hunks,
      added: hunks.reduce((sum, hunk) => sum + hunk.newTo - hunk.newFrom, 0),
      removed: hunks.reduce((sum, hunk) => sum + hunk.to - hunk.from, 0),
    };
  });
}

/** The same for two edits that add and remove the same lines, whatever has moved around those lines. */
export function linesKey(edit: Edit, diffs: readonly FileDiff[]): string {
  // The first entry of a memory is the same addition once another has come before it.
  const byEntry = diffs.length > 0 && diffs.every((diff) => diff.byEntry && !diff.binary && diff.after);
  const files = diffs.map(({ path, status: given, before, after, binary, hunks, oldLines, newLines }) => {
    const status = byEntry ? "modified" : given;
    const [was, is] = [before, after].map((version) => isExecutable(version?.mode ?? 0));
    const whole = () => [before, after].map((version) => version && refOf(version).hash);
    const lines = () => [
      hashOf(hunks.map(({ from, to }) => oldLines.slice(from, to).join("")).join("")),
      hashOf(hunks.map(({ newFrom, newTo }) => newLines.slice(newFrom, newTo).join("")).join("")),
    ];
    return [path, status, was !== is && is, was !== is, binary || status !== "modified" ? whole() : lines()];
  });
  return hashOf(JSON.stringify([edit.map(({ folder, kind }) => [folder, byEntry ? "update" : kind]), files]));
}
