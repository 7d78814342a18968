import {
  closeSync,
  type Dirent,
  fchmodSync,
  fsyncSync,
  lchownSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf, diskFault, isDenied } from "../base/fault.js";
import { SKILL_FILE, type SkillFile } from "./files.js";
import { CACHE_FOLDERS, parentsOf } from "./paths.js";
import { entryAt, listFolder, readStoreFileOrLink, unlessAbsent } from "./read.js";
import type { FileWrite } from "./replace.js";
import { keptNameFor, removeExpected, replaceExpected } from "./replace.js";
import { isDescription, isLink, isStandIn, targetOf } from "./stand-in.js";

/**
 * Writes durably. All content reaches the disk under inert names before the first live file moves,
 * so a full disk changes nothing, and a skill is loadable only once it is whole.
 */
export function writeFiles(root: string, tag: string, writes: readonly FileWrite[]): void {
  const staged = new Map<FileWrite, string>();
  const touched = new Set<string>();
  try {
    for (const [index, write] of writes.entries()) {
      if (!write.file) continue;
      if (isDescription(write.file)) throw new Error(`The ledger does not hold the content of ${write.path}.`);
      const temporary = join(nearestFolder(root, write.path), `${temporaryPrefix(tag)}${index}.tmp`);
      staged.set(write, temporary);
      if (isLink(write.file)) symlinkSync(targetOf(write.file), temporary);
      else writeDurably(temporary, write.file);
      giveTo(temporary, () => entryAt(join(root, write.path)) ?? statSync(dirname(temporary)));
    }
    for (const write of writes.toSorted((a, b) => turnOf(a) - turnOf(b))) {
      const temporary = staged.get(write);
      if (temporary === undefined) touched.add(remove(root, tag, write));
      else for (const folder of moveIntoPlace(temporary, join(root, write.path), write)) touched.add(folder);
      staged.delete(write);
    }
  } finally {
    for (const temporary of staged.values()) rmSync(temporary, { force: true });
  }
  for (const folder of touched) unlessAbsent(() => syncFolder(folder));
}

/**
 * Moves all that is still in a skill's old folder to its new one. What has a namesake there stays. It can be run twice.
 */
export function moveRemains(root: string, from: string, to: string): void {
  for (const entry of listFolder(join(root, from))) {
    const [source, target] = [`${from}/${entry.name}`, `${to}/${entry.name}`];
    const namesake = entryAt(join(root, target));
    if (!namesake) renameSync(join(root, source), join(root, target));
    else if (namesake.isDirectory() && entry.isDirectory()) moveRemains(root, source, target);
  }
  for (const folder of [from, to]) unlessAbsent(() => syncFolder(join(root, folder)));
  pruneFolders(root, `${from}/${SKILL_FILE}`);
}

/**
 * One file outside any store, such as a host's settings. It is written whole or not at all, since it may be being read.
 */
export function saveFile(path: string, file: SkillFile): void {
  const [folder, name] = [dirname(path), basename(path)];
  try {
    mkdirSync(folder, { recursive: true });
    const found = readStoreFileOrLink(folder, name);
    writeFiles(folder, `save-${process.pid}`, [
      { path: name, file, replaces: found === "blocked" ? undefined : found },
    ]);
  } catch (error) {
    throw diskFault(`write ${path}`, error);
  }
}

/** Removes what a killed `writeFiles` left behind: temporary files and empty folders. */
export function sweepInterrupted(root: string, tag: string, paths: readonly string[]): void {
  for (const folder of new Set(["", ...paths.flatMap(parentsOf)])) {
    for (const { name } of listFolder(join(root, folder))) {
      if (name.startsWith(temporaryPrefix(tag))) unlinkSync(join(root, folder, name));
    }
  }
  for (const path of paths) pruneFolders(root, path);
}

/**
 * As `writeFiles`, for files in other people's folders, by their real paths. Content waits in `stagingDir`, and lies
 * beside its file for a moment only where that is on another file system.
 */
export function writeSingleFiles(stagingDir: string, tag: string, writes: readonly FileWrite[]): void {
  const stage = (folder: string, { path, file }: FileWrite, index: number) => {
    if (!file) return undefined;
    if (isStandIn(file)) throw new Error(`The ledger does not hold the content of ${path}.`);
    const temporary = join(folder, `${temporaryPrefix(tag)}${index}.tmp`);
    writeDurably(temporary, file);
    makeFolders(dirname(path));
    giveTo(temporary, () => entryAt(path) ?? statSync(dirname(path)));
    return temporary;
  };
  makeFolders(stagingDir, 0o700);
  try {
    const staged = writes.map((write, index) => stage(stagingDir, write, index));
    for (const [index, write] of writes.entries()) {
      const temporary = staged[index];
      if (temporary === undefined)
        removeExpected(write.path, join(dirname(write.path), `${temporaryPrefix(tag)}${index}.tmp`), write);
      else if (!replacedOnOneDevice(temporary, write))
        replaceExpected(stage(dirname(write.path), write, index) ?? "", write.path, write);
      unlessAbsent(() => syncFolder(dirname(write.path)));
    }
  } finally {
    sweepSingleFiles(
      stagingDir,
      tag,
      writes.map(({ path }) => path),
    );
  }
}

export function sweepSingleFiles(stagingDir: string, tag: string, paths: readonly string[]): void {
  for (const folder of new Set([stagingDir, ...paths.map((path) => dirname(path))])) {
    for (const index of paths.keys()) {
      const temporary = join(folder, `${temporaryPrefix(tag)}${index}.tmp`);
      for (const left of [temporary, keptNameFor(temporary)]) rmSync(left, { force: true });
    }
  }
}

function replacedOnOneDevice(temporary: string, write: FileWrite): boolean {
  try {
    replaceExpected(temporary, write.path, write);
    return true;
  } catch (error) {
    if (codeOf(error) === "EXDEV") return false;
    throw error;
  }
}

/**
 * As `rmSync` with `recursive` and `force`, which finds its way by trying and failing, and takes several times as long.
 */
export function removeTree(root: string): void {
  const remove = (path: string, entry: Stats | Dirent) => {
    if (!entry.isDirectory()) return unlinkSync(path);
    for (const inner of listFolder(path)) remove(join(path, inner.name), inner);
    rmdirSync(path);
  };
  try {
    const entry = entryAt(root);
    if (entry) remove(root, entry);
  } catch {
    // It knows more cases, such as a name that is not UTF-8, and reports the rest.
    rmSync(root, { recursive: true, force: true });
  }
}

function temporaryPrefix(tag: string): string {
  return `.skillgate-${tag}-`;
}

/** Removals make way for writes; SKILL.md is the first to go and the last to come. */
function turnOf({ path, file }: FileWrite): number {
  const isSkillFile = basename(path) === SKILL_FILE;
  if (!file) return isSkillFile ? 0 : 1;
  return isSkillFile ? 3 : 2;
}

function nearestFolder(root: string, path: string): string {
  return join(root, parentsOf(path).find((parent) => entryAt(join(root, parent))?.isDirectory()) ?? "");
}

function writeDurably(path: string, file: SkillFile): void {
  const descriptor = openSync(path, "wx", 0o600);
  try {
    writeFileSync(descriptor, file.bytes);
    fchmodSync(descriptor, file.mode);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Returns the folders whose entries changed. */
function moveIntoPlace(temporary: string, target: string, write: FileWrite): string[] {
  const folders = [dirname(temporary)];
  for (let folder = dirname(target); folder.length > dirname(temporary).length; folder = dirname(folder)) {
    folders.push(folder);
  }
  makeFolders(dirname(target));
  if (entryAt(target)?.isDirectory()) rmdirSync(target);
  replaceExpected(temporary, target, write);
  return folders;
}

/** Returns the nearest folder that is left. */
function remove(root: string, tag: string, write: FileWrite): string {
  const { path } = write;
  removeExpected(join(root, path), join(root, dirname(path), `${temporaryPrefix(tag)}removed.tmp`), write);
  pruneFolders(root, path);
  return nearestFolder(root, path);
}

/** Removes the folders above a path that hold nothing, or nothing but caches. */
function pruneFolders(root: string, path: string): void {
  for (const parent of parentsOf(path)) {
    const folder = join(root, parent);
    if (!entryAt(folder)?.isDirectory()) continue;
    const disposable = (name: string) => CACHE_FOLDERS.includes(name) || name === ".DS_Store";
    if (!listFolder(folder).every((entry) => disposable(entry.name))) return;
    rmSync(folder, { recursive: true });
  }
}

function syncFolder(folder: string): void {
  // Windows cannot open a folder, and journals a rename by itself.
  if (process.platform === "win32") return;
  const descriptor = openSync(folder, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

type Owner = Pick<Stats, "uid" | "gid">;

/**
 * What root writes would otherwise be root's, and the store's user could no longer edit it. Nobody else can give a file
 * away.
 */
function giveTo(path: string, ownerOf: () => Owner): void {
  if (process.geteuid?.() !== 0) return;
  try {
    const { uid, gid } = ownerOf();
    lchownSync(path, uid, gid);
  } catch (error) {
    // A network file system, or a container without the capability, decides the owner by itself.
    if (!isDenied(error)) throw error;
  }
}

export function giveToFolderOwner(path: string): void {
  giveTo(path, () => statSync(dirname(path)));
}

/** As `mkdir -p`. Each new folder belongs to the owner of the one above it. */
export function makeFolders(path: string, mode?: number): void {
  const first = mkdirSync(path, { recursive: true, ...(mode !== undefined && { mode }) });
  if (first === undefined) return;
  for (let folder = path; folder.length >= first.length; folder = dirname(folder)) {
    giveTo(folder, () => statSync(dirname(first)));
  }
}
