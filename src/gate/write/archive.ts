import { join } from "node:path";
import type { Change } from "../../changes/change.js";
import { itemOf } from "../../changes/change.js";
import type { Intent } from "../../ledger/ledger.js";
import { type FileEdit, type FileRef, nameOf, refOf, reversedFiles, sameRef, storeFiles } from "../../skills/edit.js";
import { kindOf } from "../../skills/kinds.js";
import { partnerOf } from "../../skills/moves.js";
import { byClass } from "../../skills/own-files.js";
import { parentsOf } from "../../skills/paths.js";
import { entryAt } from "../../skills/read.js";
import type { Gate, Store } from "../gate.js";

/**
 * The files that applying a change writes. What the host itself would archive in place of deleting is archived here
 * too.
 */
export function filesToWrite(
  gate: Gate,
  store: Store,
  change: Change,
): Pick<Intent, "files" | "ownFiles" | "archives" | "folderModes"> {
  const places = change.edit.flatMap(({ kind, folder }) =>
    change.effects
      .filter((effect) => kind === "delete" && effect.folder === folder && effect.action === "delete")
      .flatMap(({ origin }) => store.skills.format.archivePlaceFor(nameOf(folder), origin) ?? [])
      .map((place) => [folder, place]),
  );
  const archives = places.length > 0 ? Object.fromEntries(places) : undefined;
  const ownFiles = [...ownFilesToRemove(gate, store, change), ...ownFilesToRestore(store, change.ownFiles)];
  return {
    files: [...storeFiles(change.edit), ...archivedFiles({ ...change, archives, ownFiles })],
    ownFiles: ownFiles.length > 0 ? ownFiles : undefined,
    archives,
    folderModes: kindOf(itemOf(change)).isFile
      ? undefined
      : folderModesOf(store, [...storeFiles(change.edit), ...ownFiles]),
  };
}

function ownFilesToRemove(gate: Gate, { skills }: Store, { edit }: Change): FileEdit<FileRef>[] {
  return edit
    .filter((skill) => skill.kind === "delete" && !partnerOf(edit, skill))
    .flatMap(({ folder, files }) =>
      [...byClass(skills.isOwn, skills.read(folder).files).own]
        .filter(([path]) => files.every((named) => named.path !== path))
        .map(([path, file]) => ({ path: `${folder}/${path}`, before: gate.ledger.blobs.put(file) })),
    );
}

/** Those of these files whose place is free. An old write-ahead log would damage the newer database beside it. */
export function ownFilesToRestore({ skills }: Store, files: readonly FileEdit<FileRef>[] = []): FileEdit<FileRef>[] {
  const isFree = (path: string) => skills.readFile(path) === undefined;
  return files.filter(
    ({ path, after }) => after && isFree(path) && isFree(path.replace(/(?:-wal|-shm|-journal|\.wal)$/, "")),
  );
}

function folderModesOf(store: Store, files: FileEdit<FileRef>[]): Record<string, number> | undefined {
  const emptied = new Set(files.flatMap(({ path, after }) => (after ? [] : parentsOf(path))));
  const modes = [...emptied].map((folder) => [folder, (entryAt(join(store.dir, folder))?.mode ?? 0o755) & 0o7777]);
  return modes.length > 0 ? Object.fromEntries(modes) : undefined;
}

function archivedFiles({ edit, archives = {}, ownFiles = [] }: Change): FileEdit<FileRef>[] {
  return Object.entries(archives).flatMap(([folder, place]) =>
    [...storeFiles(edit), ...ownFiles]
      .filter(({ path }) => path.startsWith(`${folder}/`))
      .map(({ path, before }) => ({ path: place + path.slice(folder.length), after: before })),
  );
}

/** For an undo: takes the archived copy away again, unless it has been touched. */
export function unarchiving(store: Store, change: Change): FileEdit<FileRef>[] {
  const files = archivedFiles(change);
  const isIntact = ({ path, after }: FileEdit<FileRef>) => {
    const live = store.skills.readFile(path);
    return typeof live === "object" && sameRef(refOf(live), after);
  };
  return files.every(isIntact) ? reversedFiles(files) : [];
}
