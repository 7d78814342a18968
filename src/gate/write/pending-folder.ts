import {
  copyFileSync,
  type Dirent,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { diskFault, Fault } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { type Change, isOpen } from "../../changes/change.js";
import { diffEdit, type FileDiff } from "../../changes/diff.js";
import { summaryOf } from "../../changes/summary.js";
import { unifiedDiff } from "../../changes/unified.js";
import { maskSecrets } from "../../guard/mask.js";
import { type Edit, mapEdit, nameOf } from "../../skills/edit.js";
import { hashOf, MAX_FILE_BYTES } from "../../skills/files.js";
import { entryAt, listFolder, unlessAbsent } from "../../skills/read.js";
import { makeFolders, removeTree } from "../../skills/write.js";
import { disclosedDiffs, disclosureOf } from "../disclosure.js";
import type { Gate, Store } from "../gate.js";
import type { Pause } from "../pause.js";
import { isMounted } from "./mounted.js";
import { maskedBytes, PRIVATE_FOLDER, PROPOSED, writePrivately, writeSnapshot } from "./snapshot.js";

export interface EditWithDiffs {
  edit: Edit;
  diffs: FileDiff[];
}

const FREE_TEXT = new Set(["summary", "note", "reason", "warning", "message", "diff"]);
const IGNORE_ALL = "*\n";
const NEXT = ".next";
const PREVIOUS = ".previous";
const VIEW_NAME = /^\d{8}-[\da-f]{6}(?:\.next|\.previous)?$/;
/** How many of the latest views of a skill are looked in for files to share. */
const SHARED_WITH = 4;
const LONGEST_REBUILD_MS = 20;

export function contentOf(gate: Gate, change: Change): EditWithDiffs {
  const edit = mapEdit(change.edit, gate.ledger.blobs.get);
  return { edit, diffs: diffEdit(edit) };
}

/**
 * Makes the change's folder under `.pending/` match the ledger. Call it within a transaction, which keeps
 * other processes out. The folder is never read back, so failing to write it fails nothing.
 */
export function drawView(gate: Gate, change: Change, content?: EditWithDiffs): void {
  const store = gate.storeOf(change);
  if (store instanceof Refusal) return;
  inView(gate, store, () => {
    const folder = join(store.pendingDir, change.id);
    if (!isOpen(change.state)) return removeTree(folder);
    const draw = (place: string) =>
      write(gate, store, change, place, content ?? { edit: mapEdit(change.edit, gate.ledger.blobs.get) });
    if (!entryAt(folder)) return draw(folder);
    // The new view takes over the files that they share. Until it is in place there is one folder too many, which
    // `viewsSeemWhole` notices if this process dies.
    const [next, previous] = [folder + NEXT, folder + PREVIOUS];
    for (const left of [next, previous]) removeTree(left);
    try {
      draw(next);
    } finally {
      renameSync(folder, previous);
      if (entryAt(join(next, "manifest.json"))) renameSync(next, folder);
      for (const left of [next, previous]) removeTree(left);
    }
  });
}

function inView(gate: Gate, store: Store, work: () => void): void {
  try {
    if (!store.project && !isMounted(gate, store)) return;
    const entry = entryAt(store.pendingDir);
    if (entry && !entry.isDirectory()) {
      throw new Fault(`${store.pendingDir} is not a plain folder, so waiting changes are not shown there. Remove it.`);
    }
    work();
  } catch (error) {
    const comfort = error instanceof Fault ? "" : " The changes themselves are safe in the ledger.";
    gate.warn(diskFault(`update ${store.pendingDir}`, error).message + comfort);
  }
}

function write(
  gate: Gate,
  store: Store,
  change: Change,
  folder: string,
  { edit, diffs }: Pick<EditWithDiffs, "edit"> & Partial<EditWithDiffs>,
): void {
  const ignore = join(store.pendingDir, ".gitignore");
  // A crash or a full disk can leave it empty.
  if (!entryAt(ignore)?.size) {
    rmSync(ignore, { force: true });
    makeFolders(dirname(store.pendingDir));
    makeFolders(store.pendingDir, PRIVATE_FOLDER);
    writePrivately(ignore, IGNORE_ALL);
  }
  makeFolders(join(folder, change.skillName), PRIVATE_FOLDER);
  for (const skill of edit) {
    const name = nameOf(skill.folder);
    const isNamesake = edit.find((other) => nameOf(other.folder) === name) !== skill;
    const place = isNamesake ? skill.folder : name;
    const others = gate.changes.ofSkill(store.name, name, { open: true, limit: SHARED_WITH });
    const views = [change.id, ...others.map(({ id }) => id).filter((id) => id !== change.id)];
    const earlier = views.map((view) => join(store.pendingDir, view, place));
    writeSnapshot(store, skill, join(folder, place), earlier);
  }
  const manifest = {
    ...summaryOf(change),
    diff: unifiedDiff(disclosedDiffs(disclosureOf(gate, change), edit, diffs)),
    skill_dir_snapshot: join(store.pendingDir, change.id, change.skillName),
  };
  const masking = (key: string, value: unknown) =>
    typeof value === "string" && FREE_TEXT.has(key) ? maskSecrets(value) : value;
  writePrivately(join(folder, "manifest.json"), `${JSON.stringify(manifest, masking, 2)}\n`);
}

export function hasView(store: Store, change: Change): boolean {
  return existsSync(join(store.pendingDir, change.id, "manifest.json"));
}

/**
 * Most file systems count a folder's subfolders in its links, which spares listing thousands of them at every start.
 */
export function viewsSeemWhole(gate: Gate, store: Store): boolean {
  try {
    return entryAt(store.pendingDir)?.nlink === gate.ledger.changes.count({ stores: [store.name] }) + 2;
  } catch {
    return false;
  }
}

/** Rebuilds the folders that are missing and removes those of changes that no longer wait. */
export async function mendViews(gate: Gate, store: Store, pause?: Pause): Promise<void> {
  const { changes } = gate.ledger;
  const amiss: string[] = [];
  inView(gate, store, () => {
    const present = new Set(unlessAbsent(() => readdirSync(store.pendingDir)));
    for (const id of changes.openIds({ stores: [store.name] })) if (!present.delete(id)) amiss.push(id);
    for (const name of present) if (VIEW_NAME.test(name)) amiss.push(name);
  });
  while (amiss.length > 0) {
    await gate.ledger.write(() => {
      const deadline = performance.now() + LONGEST_REBUILD_MS;
      do {
        const id = amiss.pop() ?? "";
        const change = changes.byId(id);
        if (!change) inView(gate, store, () => removeTree(join(store.pendingDir, id)));
        else if (!isOpen(change.state) || !hasView(store, change)) drawView(gate, change);
      } while (amiss.length > 0 && performance.now() < deadline);
    });
    await pause?.();
  }
}

/** Removes the views, and the folder too if it held nothing else. Tells whether the folder went. */
export function removeViews(pendingDir: string): boolean {
  if (!entryAt(pendingDir)?.isDirectory()) return false;
  const isView = (entry: Dirent) => entry.isDirectory() && VIEW_NAME.test(entry.name);
  const ignore = join(pendingDir, ".gitignore");
  // It is written before any view, so a folder without it has never held one.
  if (!entryAt(ignore)?.isFile()) return false;
  for (const { name } of listFolder(pendingDir).filter(isView)) removeTree(join(pendingDir, name));
  if (listFolder(pendingDir).length > 1 || readFileSync(ignore, "utf8") !== IGNORE_ALL) return false;
  rmSync(ignore);
  rmdirSync(pendingDir);
  return true;
}

/**
 * Nothing under `.pending` is ever applied, but people do edit what they find there. Before a change's folder is drawn
 * anew or removed, this saves each copy of a changed file that is no longer as the gate wrote it, and gives their
 * places.
 */
export function saveEditedCopies(gate: Gate, change: Change): string[] {
  const store = gate.storeOf(change);
  if (store instanceof Refusal) return [];
  try {
    return change.edit.flatMap(({ folder, files }) =>
      files.flatMap(({ path, after }) => {
        const name = join(nameOf(folder), path + PROPOSED);
        const copy = join(store.pendingDir, change.id, name);
        const entry = after && entryAt(copy);
        // A crash can leave a copy empty, and two skills of one name do not have their copies in this place.
        if (!entry?.isFile() || entry.size === 0 || entry.size > 2 * MAX_FILE_BYTES) return [];
        if (change.edit.find((skill) => nameOf(skill.folder) === nameOf(folder))?.folder !== folder) return [];
        const bytes = readFileSync(copy);
        if (!after || hashOf(bytes) === after.hash || bytes.equals(maskedBytes(gate.ledger.blobs.get(after).bytes)))
          return [];
        const saved = join(gate.config.stateDir, "edited-copies", `${change.id}-${change.version}`, name);
        mkdirSync(dirname(saved), { recursive: true, mode: 0o700 });
        copyFileSync(copy, saved);
        return [saved];
      }),
    );
  } catch (error) {
    gate.warn(diskFault(`look for edits under ${store.pendingDir}`, error).message);
    return [];
  }
}
