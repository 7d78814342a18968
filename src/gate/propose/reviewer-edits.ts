import { carryOver } from "../../changes/carry-over.js";
import type { Change } from "../../changes/change.js";
import type { FileDiff, Hunk } from "../../changes/diff.js";
import { diffEdit } from "../../changes/diff.js";
import { Conflict, mergerFor } from "../../changes/rebase.js";
import type { Edit, FileEdit } from "../../skills/edit.js";
import { mapEdit } from "../../skills/edit.js";
import { sameFile } from "../../skills/files.js";
import type { Item } from "../../skills/kinds.js";
import { indexKeyOf } from "../../skills/kinds.js";
import { changedLinesOf, editFromTo, firstOf } from "../comparison.js";
import { disclosedDiffs } from "../disclosure.js";
import type { Gate, Store } from "../gate.js";

export interface WithReviewerEdits {
  edit: Edit;
  unmergedEdit: Change["unmergedEdit"];
}

/** `next` is about to become the change's next revision. Each edit that a reviewer made to an earlier one is made in it too. */
export function withReviewerEdits(gate: Gate, store: Store, change: Change, next: Edit): WithReviewerEdits {
  const edits = reviewerEditsOf(gate, change);
  const result = next.map((skill) => ({ ...skill, files: [...skill.files] }));
  const unmerged: { by: string; lines: string[] }[] = [];
  for (const [index, { by, item, file }] of edits.entries()) {
    const { folder } = item;
    // A second try at a new skill may put it in another category.
    const skill =
      result.find((each) => each.folder === folder) ?? result.find((each) => indexKeyOf(each) === indexKeyOf(item));
    if (skill?.kind === "delete") continue;
    const { path } = file;
    const live = store.skills.read(skill?.folder ?? folder).files.get(path);
    const current = skill?.files.find((each) => each.path === path) ?? { path, before: live, after: live };
    const edit = diffOfFile(item, file);
    const carried = carryOver(edit, diffOfFile(item, { path, before: file.before, after: current.after }));
    const files = skill?.files.filter((each) => each !== current) ?? [];
    if (!sameFile(current.before, carried.file))
      files.splice(Math.max(0, skill?.files.indexOf(current) ?? 0), 0, { ...current, after: carried.file });
    if (skill) skill.files = files;
    else if (live) result.push({ ...item, kind: "update", files });

    const later = edits.slice(index + 1).filter((other) => other.item.folder === folder && other.file.path === path);
    const isReplacedSince = ({ newFrom, newTo }: Hunk) =>
      later.some((other) => {
        const { hunks, oldLines } = diffOfFile(item, other.file);
        return hunks.some(({ from, to }) =>
          oldLines.slice(from, to).some((line) => edit.newLines.slice(newFrom, newTo).includes(line)),
        );
      });
    const hunks = carried.unmerged?.filter((hunk) => !isReplacedSince(hunk));
    if (hunks && (hunks.length > 0 || edit.hunks.length === 0)) {
      const disclosed = disclosedDiffs(
        store.skills,
        [{ ...item, kind: "update", files: [file] }],
        [{ ...edit, hunks }],
      );
      unmerged.push({ by, lines: [`@@ ${path}`, ...changedLinesOf(disclosed)] });
    }
  }
  const lines = unmerged.flatMap((each) => each.lines);
  return {
    edit: result.filter(({ files }) => files.length > 0),
    unmergedEdit: unmerged[0] && { by: unmerged[0].by, ...firstOf(lines) },
  };
}

function diffOfFile(item: Item, file: FileEdit): FileDiff {
  return diffEdit([{ ...item, kind: "update", files: [file] }])[0] as FileDiff;
}

/** Oldest first, each from a file as the revision before it had it. A revision with a note is a reviewer's. */
function reviewerEditsOf(gate: Gate, change: Change) {
  const editAt = (revision: number) =>
    mapEdit(gate.changes.revisionOf(change, revision)?.edit ?? [], gate.ledger.blobs.get);
  return change.revisions
    .filter(({ note }) => note)
    .flatMap(({ revision, by }) => {
      const [earlier, own] = [editAt(revision - 1), editAt(revision)];
      // The live file may have moved between the two, which is not the reviewer's doing.
      const rebased = earlier.map((skill) => ({
        ...skill,
        files: skill.files.map((file) => {
          const before = own
            .find(({ folder }) => folder === skill.folder)
            ?.files.find(({ path }) => path === file.path)?.before;
          const after = before ? mergerFor(skill)(file, before) : file.after;
          return after instanceof Conflict || !before ? file : { ...file, before, after };
        }),
      }));
      return editFromTo(rebased, own).flatMap(({ folder, itemKind, files }) =>
        files.map((file) => ({ by, item: { folder, itemKind }, file })),
      );
    });
}
