import { Refusal } from "../base/refusal.js";
import { counted, splitLines } from "../base/text.js";
import type { Change } from "../changes/change.js";
import { diffEdit, type FileDiff } from "../changes/diff.js";
import { maskOwnFile } from "../guard/mask.js";
import type { Edit } from "../skills/edit.js";
import type { SkillFile } from "../skills/files.js";
import { sizeOf } from "../skills/files.js";
import { acrossMoves } from "../skills/moves.js";
import type { IsOwn } from "../skills/own-files.js";
import { confidentialUnder, ownFilesUnder, touchesOwn } from "../skills/own-files.js";
import type { Gate } from "./gate.js";

// What anybody but the user's own shell may see of an edit. Cards, pages, titles and views are all drawn from this.

const NOT_SHOWN = "[the skill's own content, not shown]\n";

export interface Disclosure {
  isOwn: IsOwn;
  /** Nobody proposed the new lines: they were found in the store. */
  isFound?: boolean | undefined;
  /** Shown paths that were own files when the change was made, whatever the config says now. */
  own?: readonly string[] | undefined;
}

export function disclosureOf(gate: Gate, change: Change): Disclosure {
  const store = gate.storeOf(change);
  const isOwn = store instanceof Refusal ? ownFilesUnder([]) : store.skills.isOwn;
  return { isOwn, isFound: change.isFound ?? change.origin === "drift", own: change.review.own };
}

/**
 * Of a move, only what differs across it. Of an own file, only the lines that are proposed for it remain, with their
 * credentials masked.
 */
export function disclosedDiffs(
  { isOwn, isFound, own }: Disclosure,
  edit: Edit,
  diffs = diffEdit(acrossMoves(edit)),
): FileDiff[] {
  const files = acrossMoves(edit).flatMap((skill) => skill.files);
  return diffs.map((diff, index) => {
    const file = files[index] ?? diff;
    const [wasOwn, staysOwn] = [
      { ...file, after: undefined },
      { ...file, before: undefined },
    ].map((side) => touchesOwn(isOwn, side));
    const isConfidential = touchesOwn(confidentialUnder(isOwn), file);
    if (!wasOwn && !staysOwn && !isConfidential && !own?.includes(diff.path)) return diff;
    // What can be run has to be read, even where nobody proposed it.
    return withheld(diff, !isFound || (!staysOwn && (wasOwn || isConfidential)));
  });
}

function withheld(diff: FileDiff, showsNewLines: boolean): FileDiff {
  const { before, after, binary, oldLines, hunks } = diff;
  const withLines = (was: string[], is: string[], shownHunks: FileDiff["hunks"]): FileDiff => {
    const standIn = (file: SkillFile | undefined, lines: string[]) =>
      file && { mode: file.mode, bytes: Buffer.from(lines.join("")) };
    const sides = { before: standIn(before, was), after: standIn(after, is), oldLines: was, newLines: is };
    return { ...diff, ...sides, hunks: shownHunks, binary: false, isOwn: true };
  };
  if (!after || binary || !showsNewLines) {
    const size = after && binary ? `[${counted(sizeOf(after), "byte")} that cannot be shown as text]\n` : NOT_SHOWN;
    const [was, is] = [before ? [NOT_SHOWN] : [], after ? [size] : []];
    return withLines(was, is, [{ from: 0, to: was.length, newFrom: 0, newTo: is.length }]);
  }
  const masked = splitLines(maskOwnFile(diff.path, diff.newLines.join("")));
  const newLines = diff.newLines.map(() => NOT_SHOWN);
  for (const { from, to, newFrom, newTo } of hunks) {
    // A line that only gains or loses its end is still the old one.
    const old = new Set(oldLines.slice(from, to).map((line) => line.trimEnd()));
    for (let at = newFrom; at < newTo; at++)
      if (!old.has(diff.newLines[at]?.trimEnd() ?? "")) newLines[at] = masked[at] ?? "";
  }
  return withLines(
    oldLines.map(() => NOT_SHOWN),
    newLines,
    hunks,
  );
}
