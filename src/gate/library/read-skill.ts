import { quoted, Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { itemOf, waitsInStore } from "../../changes/change.js";
import { mapFiles, nameOf, reversedFiles, storeFiles, withEdit } from "../../skills/edit.js";
import type { SkillFiles } from "../../skills/files.js";
import type { Item } from "../../skills/kinds.js";
import { isLoadable, mainFileOf } from "../../skills/kinds.js";
import { byClass, confidentialUnder } from "../../skills/own-files.js";
import type { Gate } from "../gate.js";
import { movesSince, placeAfter } from "../write/moves.js";
import { type Located, locate, whereToLook } from "./locate.js";
import { filesWithin, writesTo } from "./writes.js";

export interface SkillVersion extends Located, Item {
  /** Absent for the live files. */
  at: number | undefined;
  files: SkillFiles;
}

interface Reading {
  at?: number | undefined;
  stores?: readonly string[] | undefined;
  /** Only the user's own shell may read the skill's own files. */
  withOwn?: boolean;
}

/** A live skill or, with `at`, the skill as it was approved at that time. */
export function readSkill(
  gate: Gate,
  given: string,
  { at, stores: inReach, withOwn }: Reading,
): SkillVersion | Refusal {
  const where = whereToLook(gate, given, inReach);
  const { name } = where;
  const named = locate(gate, where, (store) => {
    const closed = at === undefined ? [] : gate.changes.ofSkill(store.name, nameOf(name), { open: false, limit: -1 });
    return closed.filter(({ state }) => state === "applied" || state === "undone").flatMap(foldersOf);
  });
  if (named instanceof Refusal) return named;
  const found = at === undefined ? named : whereItWent(gate, named, at);
  const item = found.store.skills.itemAt(found.folder);
  const all = at === undefined ? found.store.skills.read(found.folder).files : filesAt(gate, found, at);
  const files = withOwn ? all : byClass(confidentialUnder(found.store.skills.isOwn), all).parts;
  if (at === undefined || isLoadable(item, files)) return { ...found, ...item, at, files };
  return new Refusal("skill_not_found", `${quoted(name)} was not in the store then. Its history shows when it was.`);
}

export function fileIn(skill: SkillVersion, path = mainFileOf(skill)): Buffer | Refusal {
  const { folder, files } = skill;
  const file = files.get(path.replace(/^\.\//, ""));
  if (file) return file.bytes;
  if (confidentialUnder(skill.store.skills.isOwn)(path))
    return new Refusal(
      "file_not_found",
      `${quoted(path, 60)} would be one of the skill's own files, which only "skillgate read" in a shell shows.`,
    );
  const names = [...files.keys()].slice(0, 10).map((name) => quoted(name, 60));
  const error = `${quoted(nameOf(folder))} has no file ${quoted(path, 60)}. It has ${names.join(", ")}${files.size > 10 ? " and more" : ""}.`;
  return new Refusal("file_not_found", error);
}

/** A skill may be asked for by the name that it had then. */
function whereItWent(gate: Gate, { store, folder }: Located, at: number): Located {
  const later = store.skills.index.holds(folder) ? [] : movesSince(gate, store.id, at + 1);
  return { store, folder: placeAfter(later, folder) };
}

function foldersOf({ edit }: Change): string[] {
  return edit.map(({ folder }) => folder);
}

/** Takes back, latest first, the outside edits that wait and every approved write since that time. */
export function filesAt(gate: Gate, { store, folder }: Located, at: number): SkillFiles {
  const live = store.skills.read(folder).files;
  // A report may have been overtaken since it was last checked.
  const unapproved = gate.changes
    .ofSkill(store.name, nameOf(folder), { open: true, limit: -1 })
    .filter(
      (change) => waitsInStore(change) && isLoadable(itemOf(change), live) === (change.edit[0]?.kind !== "delete"),
    );
  const writes = [
    ...unapproved.flatMap(({ edit }) => filesWithin(storeFiles(edit), folder)),
    ...writesTo(gate, { store, folder }, at + 1).flatMap(({ files }) => files),
  ];
  const earliest = [...new Map(writes.map((file) => [file.path, file])).values()];
  return withEdit(live, reversedFiles(mapFiles(earliest, gate.ledger.blobs.get)));
}
