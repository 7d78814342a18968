import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff/lib/diff/array.js";
import { splitLines } from "../base/text.js";
import { type Edit, type FileEdit, refOf, shownFiles } from "../skills/edit.js";
import { entriesIn, joinEntries, stripped } from "../skills/entries.js";
import { hashOf, isExecutable, isText, MAX_FILE_BYTES, sizeOf } from "../skills/files.js";
import { kindOf } from "../skills/kinds.js";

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

/** Lines `from` up to `to` of the old text became lines `newFrom` up to `newTo` of the new. */
export interface Hunk {
  from: number;
  to: number;
  newFrom: number;
  newTo: number;
}

// The search is quadratic in the number of moved lines. Past this, the stretch is shown as replaced.
const MAX_MOVED_LINES = 1000;
const MAX_COMPARISONS = 20_000_000;

export function hunksBetween(before: readonly string[], after: readonly string[]): Hunk[] {
  const [removed, added] = [new Uint8Array(before.length + 1), new Uint8Array(after.length + 1)];
  let start = 0;
  let [end, newEnd] = [before.length, after.length];
  while (start < end && start < newEnd && before[start] === after[start]) start++;
  while (start < end && start < newEnd && before[end - 1] === after[newEnd - 1]) [end, newEnd] = [end - 1, newEnd - 1];
  removed.fill(1, start, end);
  added.fill(1, start, newEnd);

  if (start < end && start < newEnd) {
    for (const [old, current] of keptLines(before.slice(start, end), after.slice(start, newEnd))) {
      removed[start + old] = 0;
      added[start + current] = 0;
    }
  }
  slideRuns(before, removed, added);
  slideRuns(after, added, removed);

  const hunks: Hunk[] = [];
  for (let [to, newTo] = [0, 0]; to < before.length || newTo < after.length; to++, newTo++) {
    const [from, newFrom] = [to, newTo];
    while (removed[to]) to++;
    while (added[newTo]) newTo++;
    if (to > from || newTo > newFrom) hunks.push({ from, to, newFrom, newTo });
  }
  return hunks;
}

/** Lines on one side only are set aside first: they are most of a rewrite, and cost nothing to find. */
function* keptLines(before: string[], after: string[]): Iterable<[number, number]> {
  const sharedIn = (lines: string[], others: Set<string>) =>
    [...lines.keys()].filter((at) => others.has(lines[at] ?? ""));
  const [old, current] = [sharedIn(before, new Set(after)), sharedIn(after, new Set(before))];
  const parts = diffArrays(
    old.map((at) => before[at]),
    current.map((at) => after[at]),
    { maxEditLength: Math.min(MAX_MOVED_LINES, Math.ceil(MAX_COMPARISONS / (old.length + 1))) },
  );
  let [i, j] = [0, 0];
  for (const { added, removed, count } of parts ?? []) {
    if (!added && !removed) for (let k = 0; k < count; k++) yield [old[i + k] ?? 0, current[j + k] ?? 0];
    if (!added) i += count;
    if (!removed) j += count;
  }
}

/**
 * Among repeated lines a run of changes fits in several places. Like git, this puts it opposite a
 * change on the other side, or else last, so that two diffs of one text agree and merge as git would.
 */
function slideRuns(lines: readonly string[], changed: Uint8Array, opposite: Uint8Array): void {
  // A run is known by how many kept lines precede it, which is the same count on both sides.
  const facesChange = new Set<number>();
  let kept = 0;
  for (const flag of opposite) {
    if (flag) facesChange.add(kept);
    else kept++;
  }

  kept = 0;
  for (let start = 0; start < lines.length; start++, kept++) {
    if (!changed[start]) continue;
    let end = start;
    while (changed[end]) end++;
    const up = () => {
      changed[--start] = 1;
      changed[--end] = 0;
      kept--;
      while (changed[start - 1]) start--;
    };

    let size: number;
    let facing: number | undefined;
    do {
      size = end - start;
      while (start > 0 && lines[start - 1] === lines[end - 1]) up();
      facing = facesChange.has(kept) ? end : undefined;
      while (end < lines.length && lines[start] === lines[end]) {
        changed[start++] = 0;
        changed[end++] = 1;
        kept++;
        while (changed[end]) end++;
        if (facesChange.has(kept)) facing = end;
      }
    } while (end - start !== size);
    while (facing !== undefined && end > facing) up();
    start = end;
  }
}

/**
 * Whether a merge has left the lines that an edit adds and removes as they were. Among blank lines a diff may then
 * start elsewhere, and the last line of a file without a line end is another.
 */
export function haveSameLines(earlier: Edit, merged: Edit): boolean {
  const describe = (edit: Edit) =>
    diffEdit(edit).map(({ path, status, before, after, binary, hunks, oldLines, newLines }) => {
      const counts = new Map<string, number>();
      const count = (lines: string[], step: number) => {
        for (const line of lines.map((each) => each.replace(/\r?\n$/, "")))
          counts.set(line, (counts.get(line) ?? 0) + step);
      };
      for (const { from, to, newFrom, newTo } of hunks) {
        count(oldLines.slice(from, to), -1);
        count(newLines.slice(newFrom, newTo), 1);
      }
      const lines = new Map([...counts].filter(([, times]) => times !== 0));
      const whole = (binary || lines.size === 0) && [before, after].map((file) => file && refOf(file).hash);
      return { path, status, lines, whole, runs: [before, after].map((file) => isExecutable(file?.mode ?? 0)) };
    });
  return isDeepStrictEqual(describe(earlier), describe(merged));
}
