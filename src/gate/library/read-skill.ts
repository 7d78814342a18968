import { quoted, Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { itemOf, waitsInStore } from "../../changes/change.js";
import type { HistoryEvent } from "../../ledger/history.js";
import {
  type FileEdit,
  type FileRef,
  mapFiles,
  nameOf,
  reversedFiles,
  storeFiles,
  withEdit,
} from "../../skills/edit.js";
import type { SkillFiles } from "../../skills/files.js";
import type { Item } from "../../skills/kinds.js";
import { isLoadable, mainFileOf } from "../../skills/kinds.js";
import { byClass, confidentialUnder } from "../../skills/own-files.js";
import type { Gate } from "../gate.js";
import { type Located, locate, whereToLook } from "./locate.js";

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
  const found = locate(gate, where, (store) => {
    const closed = at === undefined ? [] : gate.changes.ofSkill(store.name, nameOf(name), { open: false, limit: -1 });
    return closed.filter(({ state }) => state === "applied" || state === "undone").flatMap(foldersOf);
  });
  if (found instanceof Refusal) return found;
  const item = found.store.skills.itemAt(found.folder);
  const live = found.store.skills.read(found.folder).files;
  const all = at === undefined ? live : rolledBack(gate, found, live, at);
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

function foldersOf({ edit }: Change): string[] {
  return edit.map(({ folder }) => folder);
}

/** Takes back, latest first, the outside edits that wait and every approved write since that time. */
function rolledBack(gate: Gate, { store, folder }: Located, live: SkillFiles, at: number): SkillFiles {
  const [skill, prefix] = [nameOf(folder), `${folder}/`];
  // A report may have been overtaken since it was last checked.
  const unapproved = gate.changes
    .ofSkill(store.name, skill, { open: true, limit: -1 })
    .filter(
      (change) => waitsInStore(change) && isLoadable(itemOf(change), live) === (change.edit[0]?.kind !== "delete"),
    );
  const { events } = gate.history.read({ skill, stores: [store.name], since: at + 1, limit: -1 });
  const writes = [
    ...unapproved.flatMap(({ edit }) => storeFiles(edit)),
    ...events.reverse().flatMap((event) => writtenBy(gate, event)),
  ]
    .filter(({ path }) => path.startsWith(prefix))
    .map((file) => ({ ...file, path: file.path.slice(prefix.length) }));
  const earliest = [...new Map(writes.map((file) => [file.path, file])).values()];
  return withEdit(live, reversedFiles(mapFiles(earliest, gate.ledger.blobs.get)));
}

function writtenBy(gate: Gate, { event, id, revision }: HistoryEvent): FileEdit<FileRef>[] {
  const change = id && (event === "applied" || event === "undone") ? gate.changes.byId(id) : undefined;
  if (!change || change.contentDropped) return [];
  const isEarlier = revision !== undefined && revision !== change.revision;
  const files = storeFiles(((isEarlier && gate.changes.revisionOf(change, revision)) || change).edit);
  if (event === "applied") return [...files, ...(change.overDrift ?? [])];
  return change.undoFiles ?? reversedFiles(files);
}
