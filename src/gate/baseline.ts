import { join } from "node:path";
import type { Change } from "../changes/change.js";
import { Conflict, mergerFor, rebaseSkill } from "../changes/rebase.js";
import { storePathAt } from "../config/store-lookup.js";
import { type Edit, type FileEdit, type FileRef, mapFiles, nameOf, refOf, sameRef } from "../skills/edit.js";
import { hashOf, SKILL_FILE } from "../skills/files.js";
import type { Item } from "../skills/kinds.js";
import { indexKeyOf } from "../skills/kinds.js";
import type { Move } from "../skills/moves.js";
import { touchesOwn } from "../skills/own-files.js";
import { parentsOf } from "../skills/paths.js";
import { isStandIn } from "../skills/stand-in.js";
import type { Gate, Store } from "./gate.js";
import { pinKeyOf, pinOn } from "./policy/pins.js";

/**
 * Whether the store's skills, or this one, have been taken as approved, so that there is something to measure drift
 * against. A single file that the config has only just named has not.
 */
export function hasBaseline(gate: Gate, store: Store, folder?: string): boolean {
  const taken = gate.ledger.baselinedStores.get(store.id)?.split("\n");
  return taken !== undefined && store.skills.fitsPatterns(taken, folder);
}

/**
 * Within a transaction. A file that is no longer named keeps its baseline, or a mistyped path would forgive its edits.
 */
export function markBaselined(gate: Gate, { id, skills }: Store): void {
  const taken = gate.ledger.baselinedStores.get(id)?.split("\n") ?? [];
  gate.ledger.baselinedStores.set(id, [...new Set([...taken, ...skills.patterns])].join("\n"));
}

/** Whether the skill has been taken as approved for its pin, which follows it to another category. */
export function hasPinBaseline(gate: Gate, store: Store, folder: string): boolean {
  const keys = [baselineKey(store, folder), pinKeyOf(gate, store, folder)];
  return keys.some((key) => key && gate.ledger.baselinedPins.get(key));
}

export function baselineKey(store: Store, folder: string): string {
  return `${store.id}/${folder}`;
}

export function baselineOf(gate: Gate, store: Store, folder: string): Map<string, FileRef> {
  return new Map(gate.ledger.baselines.get(baselineKey(store, folder))?.files);
}

export function setBaseline(gate: Gate, store: Store, folder: string, files: Map<string, FileRef>): void {
  const key = baselineKey(store, folder);
  const supplied = store.skills.format.records.supplierOf(nameOf(folder))?.version;
  if (files.size > 0) gate.ledger.baselines.set(key, { files: [...files], supplied });
  else gate.ledger.baselines.delete(key);
}

export function moveBaseline(gate: Gate, store: Store, { from, to }: Move): void {
  setBaseline(gate, store, to, baselineOf(gate, store, from));
  setBaseline(gate, store, from, new Map());
}

export function openReportOn(gate: Gate, store: Store, folder: string): Change | undefined {
  return gate.changes
    .ofSkill(store.name, indexKeyOf(store.skills.itemAt(folder)), { open: true, limit: -1, origin: "drift" })
    .find((change) => change.kind === "drift" && change.edit.some((skill) => skill.folder === folder));
}

/** The skills that the store holds or is meant to hold. */
export function watchedSkills(gate: Gate, store: Store): string[] {
  const prefix = baselineKey(store, "");
  const approved = gate.ledger.baselines.keys(prefix).map((key) => key.slice(prefix.length));
  const reported = gate.ledger.changes
    .list({ stores: [store.name], origin: "drift", limit: -1 })
    .flatMap(({ edit }) => edit);
  return [...new Set([...store.skills.index.all(), ...approved, ...reported.map(({ folder }) => folder)])];
}

/**
 * A skill with an open report stays watched when drift is switched off, so that no setting stands in for a decision.
 */
export function isWatched(gate: Gate, store: Store, folder: string): boolean {
  const isInScope =
    (store.reportsDrift && hasBaseline(gate, store, folder)) ||
    (store.watchesPinned && hasPinBaseline(gate, store, folder) && pinOn(gate, store, folder) !== undefined);
  return (isInScope && !store.skills.whyUnwatched(folder)) || openReportOn(gate, store, folder) !== undefined;
}

/** A skill inside another is watched as files of the outer one. */
function watchedFolderOf(gate: Gate, store: Store, folder: string): string {
  const isOuter = (outer: string) => baselineOf(gate, store, outer).has(SKILL_FILE) && store.skills.index.holds(outer);
  return parentsOf(folder).find(isOuter) ?? folder;
}

function approvedFiles(gate: Gate, store: Store, folder: string): [string, FileRef][] {
  const watched = watchedFolderOf(gate, store, folder);
  const prefix = `${folder}/`.slice(watched.length + 1);
  return [...baselineOf(gate, store, watched)]
    .filter(([path]) => path.startsWith(prefix))
    .map(([path, ref]) => [path.slice(prefix.length), ref]);
}

/** Differs whenever what is approved of this edit's skills does. */
export function approvedStamp(gate: Gate, store: Store, edit: Edit<FileRef>): string {
  const approved = edit.map(({ folder }) => isWatched(gate, store, folder) && approvedFiles(gate, store, folder));
  return hashOf(JSON.stringify(approved)).slice(0, 16);
}

/** Whether what was last approved holds this edit. Where drift is not watched, all that is live counts as approved. */
export function isApproved(gate: Gate, store: Store, edit: Edit): boolean {
  return edit.every((skill) => {
    if (!isWatched(gate, store, skill.folder)) return true;
    const files = new Map(
      approvedFiles(gate, store, skill.folder).map(([path, ref]) => [path, gate.ledger.blobs.get(ref)]),
    );
    const watched = {
      ...skill,
      files: skill.files.filter((file) => !touchesOwn(store.skills.isOwn, file)),
    };
    const rest = rebaseSkill(watched, { files, untouchable: [] });
    return !(rest instanceof Conflict) && rest.length === 0;
  });
}

/**
 * Takes an approved write into what drift is measured against. Only that write counts: an edit that went
 * round the gate is not made good by an approval of other lines in the same file. `keep` is first given the files in
 * which such an edit was written over, each with its approved versions, while their content is still stored.
 */
export function advanceBaseline<Kept>(
  gate: Gate,
  store: Store,
  folders: string[],
  written: FileEdit<FileRef>[],
  keep: (overDrift: FileEdit<FileRef>[]) => Kept,
): Kept {
  const overDrift: FileEdit<FileRef>[] = [];
  const advanced = new Map<string, Map<string, FileRef>>();
  for (const changed of folders) {
    const folder = watchedFolderOf(gate, store, changed);
    const isMeasured = hasBaseline(gate, store, folder) || hasPinBaseline(gate, store, folder);
    if (!isMeasured && !openReportOn(gate, store, folder)) continue;
    if (store.skills.whyUnwatched(folder)) continue;
    const approved = advanced.get(folder) ?? baselineOf(gate, store, folder);
    const before = new Map(approved);
    const files = new Map(
      written
        .filter(({ path }) => path.startsWith(`${changed}/`))
        .map((file) => [file.path.slice(folder.length + 1), file]),
    );
    for (const [path, file] of files) {
      const next = file.after && merged(gate, store.skills.itemAt(changed), file, approved.get(path));
      if (next) approved.set(path, next);
      else approved.delete(path);
    }
    if (!store.skills.index.holds(folder)) approved.clear();
    advanced.set(folder, approved);

    for (const path of new Set([...before.keys(), ...files.keys()])) {
      const edit = { path: `${folder}/${path}`, before: before.get(path), after: approved.get(path) };
      const isComparable = !isStandIn(edit.before) && !store.skills.isOwn(path, edit.after ?? edit.before);
      if (isComparable && !isReversible(gate, store.skills.itemAt(folder), files.get(path), edit)) overDrift.push(edit);
    }
  }
  const kept = keep(overDrift);
  for (const [folder, files] of advanced) setBaseline(gate, store, folder, files);
  return kept;
}

function merged(gate: Gate, item: Item, file: FileEdit<FileRef>, known: FileRef | undefined): FileRef | undefined {
  if (sameRef(known, file.before) || isStandIn(known)) return file.after;
  const { blobs } = gate.ledger;
  const [edit = { path: file.path }] = mapFiles([file], blobs.get);
  const result = mergerFor(item)(edit, known && blobs.get(known));
  return result instanceof Conflict ? known : result && blobs.put(result);
}

/** Whether undoing what was `written` would lead from the version that is approved now back to the one that was. */
function isReversible(
  gate: Gate,
  item: Item,
  written: FileEdit<FileRef> | undefined,
  approved: FileEdit<FileRef>,
): boolean {
  if (!written) return sameRef(approved.before, approved.after);
  if (sameRef(written.before, approved.before)) return true;
  const { blobs } = gate.ledger;
  const [undoing = { path: "" }] = mapFiles([{ ...written, before: written.after, after: written.before }], blobs.get);
  const back = mergerFor(item)(undoing, approved.after && blobs.get(approved.after));
  return !(back instanceof Conflict) && sameRef(back && refOf(back), approved.before);
}

/** A link to a skill that is watched where it really lies. One edit would otherwise be reported once for each link. */
export function isWatchedElsewhere(gate: Gate, store: Store, folder: string): boolean {
  const { gateway } = gate.config;
  if (gateway && storePathAt({ stores: [gateway.store] }, join(store.skills.root, folder))) return true;
  const holder = gate.storeHolding(join(store.skills.root, folder));
  if (!holder?.path || (holder.store.id === store.id && holder.path === folder)) return false;
  return holder.store.reportsDrift && holder.store.skills.isLive(holder.path);
}
