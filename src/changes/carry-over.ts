import { likeness } from "../base/text.js";
import type { SkillFile } from "../skills/files.js";
import { sameFile } from "../skills/files.js";
import type { FileDiff, Hunk } from "./diff.js";
import { hunksBetween, textOfLines } from "./diff.js";

/*
 * An agent cannot see what a reviewer made of its change, so its next version has the old lines again. The reviewer's
 * edit is made once more in that version, hunk by hunk. A three-way merge would give up wherever the agent has added a
 * line beside the edited one, which is what agents mostly do.
 */

/** From here on, two lines are taken for versions of one. */
const ALIKE = 0.6;

export interface CarriedOver {
  file: SkillFile | undefined;
  /** The hunks of `edit` that found no place, because the agent changed the same lines. Absent means none. */
  unmerged?: Hunk[];
}

/**
 * `edit` leads from the agent's earlier version of a file to the reviewer's. `next` is from that earlier one to its
 * latest.
 */
export function carryOver(edit: FileDiff, next: FileDiff): CarriedOver {
  if (sameFile(next.after, edit.before)) return { file: edit.after };
  if (sameFile(next.after, edit.after)) return { file: next.after };
  if (!next.after) return { file: undefined, ...(edit.after && { unmerged: edit.hunks }) };
  if (edit.status !== "modified" || edit.binary || next.binary) return { file: next.after, unmerged: edit.hunks };

  const [base, reviewed, latest] = [edit.oldLines, edit.newLines, next.newLines].map((lines) =>
    lines.map(withoutEnd),
  ) as [string[], string[], string[]];
  const [fromBase, fromReviewed] = [hunksBetween(base, latest), hunksBetween(reviewed, latest)];
  const lines = [...next.newLines];
  const unmerged: Hunk[] = [];
  for (const hunk of edit.hunks.toReversed()) {
    const { from, to, newFrom, newTo } = hunk;
    if (newTo > newFrom && placesOf(fromReviewed, newFrom, newTo)) continue;
    const places = to > from ? placesOf(fromBase, from, to) : [];
    if (places) {
      for (const place of places.toReversed()) lines.splice(place, 1);
      lines.splice(places[0] ?? placeAfter(fromBase, from), 0, ...edit.newLines.slice(newFrom, newTo));
    } else if (newTo > newFrom || isStillThere(base.slice(from, to), latest, reviewed)) unmerged.unshift(hunk);
  }
  const lineEnd = next.newLines[0]?.endsWith("\r\n") ? "\r\n" : "\n";
  const ended = lines.map((line, at) => (at < lines.length - 1 && !line.endsWith("\n") ? line + lineEnd : line));
  const file = { mode: next.after.mode, bytes: Buffer.from(textOfLines(next, ended)) };
  return { file, ...(unmerged.length > 0 && { unmerged }) };
}

function withoutEnd(line: string): string {
  return line.replace(/\r?\n$/, "");
}

/** Where each of these lines is after the hunks, if none of them was changed. */
function placesOf(hunks: readonly Hunk[], from: number, to: number): number[] | undefined {
  if (hunks.some((hunk) => hunk.to > hunk.from && hunk.from < to && hunk.to > from)) return undefined;
  return Array.from({ length: to - from }, (_, offset) => {
    const last = hunks.findLast((hunk) => hunk.to <= from + offset);
    return from + offset + (last ? last.newTo - last.to : 0);
  });
}

/** Right below the line that stood above this one, or below what took that line's place. */
function placeAfter(hunks: readonly Hunk[], line: number): number {
  const last = hunks.findLast((hunk) => hunk.from < line);
  return last ? Math.max(line, last.to) + last.newTo - last.to : line;
}

/** Whether lines that the reviewer took out have come back, moved or in other words. */
function isStillThere(removed: string[], latest: string[], reviewed: string[]): boolean {
  const kept = new Set(reviewed);
  const others = latest.filter((line) => line.trim() && !kept.has(line));
  return removed.some((line) => others.some((other) => likeness(line, other) >= ALIKE));
}
