import {
  accessSync,
  closeSync,
  constants,
  type Dirent,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  type Stats,
} from "node:fs";
import { join } from "node:path";
import { isAbsent, isDenied } from "../base/fault.js";
import { SKILL_FILE, type SkillFile, type SkillFiles } from "./files.js";
import { LOOSE_FILES, listSkill } from "./listing.js";
import { parentsOf } from "./paths.js";
import { linkTo } from "./stand-in.js";

// Far above what a change may carry, so that a skill with large files can still be removed and brought back.
// What is beyond these is left where it is, and never held in memory.
const MAX_READ_BYTES = 64 * 1024 * 1024;
const MAX_SKILL_READ_BYTES = 2 * MAX_READ_BYTES;

export interface SkillFolder {
  files: SkillFiles;
  /**
   * Links, devices, what is too large or cannot be read, and virtual environments. The gate can neither show nor
   * restore them, so it never touches them.
   */
  untouchable: string[];
}

/** A file is read when its bytes are first asked for. A folder that does not exist is empty. */
export function readSkill(folder: string): SkillFolder {
  const { files, unlisted } = listSkill(folder);
  const skill: SkillFolder = { files: new Map(), untouchable: [...unlisted.keys()] };
  if (unlisted.has(LOOSE_FILES)) {
    const loose = listFolder(folder).filter((entry) => !entry.isDirectory() && entry.name !== SKILL_FILE);
    skill.untouchable = skill.untouchable.concat(loose.map(({ name }) => name));
  }
  const ordinary: [string, Stats][] = [];
  for (const path of files) {
    // A skill whose SKILL.md cannot be read is an error, and not a folder without one.
    if (path === SKILL_FILE && entryAt(join(folder, path))?.isFile()) requireReadable(join(folder, path));
    const entry = readableEntryAt(join(folder, path));
    if (entry === "denied" || (entry && !isOrdinary(entry))) skill.untouchable.push(path);
    else if (entry) ordinary.push([path, entry]);
  }
  for (const [path, entry] of ordinary) skill.files.set(path, unreadFile(join(folder, path), entry));
  let total = 0;
  for (const [path, { size }] of ordinary.sort(([, a], [, b]) => a.size - b.size)) {
    total += size;
    if (total > MAX_SKILL_READ_BYTES && path !== SKILL_FILE && skill.files.delete(path)) skill.untouchable.push(path);
  }
  return skill;
}

function isOrdinary(entry: Stats): boolean {
  return entry.isFile() && entry.size <= MAX_READ_BYTES;
}

function requireReadable(path: string): void {
  unlessAbsent(() => accessSync(path, constants.R_OK));
}

export function unreadFile(path: string, { mode, size }: Stats): SkillFile {
  let bytes: Buffer | undefined;
  return {
    mode: mode & 0o777,
    size,
    readStart: (length) => unlessAbsent(() => readStart(path, length)) ?? Buffer.alloc(0),
    get bytes() {
      bytes ??= unlessAbsent(() => readFileSync(path)) ?? Buffer.alloc(0);
      return bytes;
    },
  };
}

function readStart(path: string, length: number): Buffer {
  const [descriptor, start] = [openSync(path, "r"), Buffer.alloc(length)];
  try {
    return start.subarray(0, readSync(descriptor, start));
  } finally {
    closeSync(descriptor);
  }
}

/** As `entryAt`, but it says when this user may not read the file. */
export function readableEntryAt(path: string): Stats | "denied" | undefined {
  try {
    const entry = entryAt(path);
    if (entry?.isFile() && (entry.mode & 0o444) !== 0o444) requireReadable(path);
    return entry;
  } catch (error) {
    if (isDenied(error)) return "denied";
    throw error;
  }
}

/** One file of a store. It is "blocked" when a link is on the way to it, or it is no ordinary file. */
export function readStoreFile(root: string, path: string): SkillFile | "blocked" | undefined {
  if (isBehindLink(root, path)) return "blocked";
  return readEntry(join(root, path));
}

/** As `readStoreFile`, but a link at the path itself is given as its stand-in. */
export function readStoreFileOrLink(root: string, path: string): SkillFile | "blocked" | undefined {
  const file = readStoreFile(root, path);
  if (file !== "blocked" || isBehindLink(root, path) || !entryAt(join(root, path))?.isSymbolicLink()) return file;
  return linkTo(readlinkSync(join(root, path)));
}

export function isBehindLink(root: string, path: string): boolean {
  return parentsOf(path).some((parent) => entryAt(join(root, parent))?.isSymbolicLink());
}

function readEntry(path: string): SkillFile | "blocked" | undefined {
  const entry = entryAt(path);
  if (!entry || entry.isDirectory()) return undefined;
  if (!isOrdinary(entry)) return "blocked";
  return unlessAbsent(() => ({ bytes: readFileSync(path), mode: entry.mode & 0o777 }));
}

export function listFolder(folder: string): Dirent[] {
  return unlessAbsent(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** For a walk, which one folder that cannot be read must not end. */
export function listReadable(folder: string): Dirent[] {
  try {
    return listFolder(folder);
  } catch (error) {
    if (isDenied(error)) return [];
    throw error;
  }
}

/** Does not follow a final link. */
export function entryAt(path: string): Stats | undefined {
  return unlessAbsent(() => lstatSync(path, { throwIfNoEntry: false }));
}

export function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}

/** Differs whenever the file does. */
export function stampOf({ ino, size, ctimeMs }: Stats): string {
  return `${ino}:${size}:${ctimeMs}`;
}
