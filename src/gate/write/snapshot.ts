import { chmodSync, linkSync, readFileSync, type Stats, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isSystemError } from "../../base/fault.js";
import { MASK, maskSecrets } from "../../guard/mask.js";
import type { SkillEdit } from "../../skills/edit.js";
import type { SkillFile } from "../../skills/files.js";
import { isText, PRIVATE_MODE } from "../../skills/files.js";
import { confidentialUnder, touchesOwn } from "../../skills/own-files.js";
import { entryAt } from "../../skills/read.js";
import { giveToFolderOwner, makeFolders } from "../../skills/write.js";
import type { Store } from "../gate.js";

export const PROPOSED = ".proposed";
export const PRIVATE_FOLDER = 0o700;
const SHARED_FILE = 0o400;
/** A file's time can be set to the microsecond. */
const SAME_TIME_MS = 0.01;

/**
 * Writes the skill as the change would leave it, under names that no host loads and nothing runs, without its own files
 * and with secrets masked. The files that the change touches are copies of their own. The rest are shared with one of
 * the `earlier` snapshots where that has them.
 */
export function writeSnapshot(store: Store, skill: SkillEdit, snapshot: string, earlier: readonly string[]): void {
  const isConfidential = confidentialUnder(store.skills.isOwn);
  const made = new Set<string>();
  const placeFor = (path: string) => {
    const place = join(snapshot, `${path}${PROPOSED}`);
    if (!made.has(dirname(place))) makeFolders(dirname(place), PRIVATE_FOLDER);
    made.add(dirname(place));
    return place;
  };
  for (const file of skill.files) {
    if (file.after && !touchesOwn(isConfidential, file))
      writePrivately(placeFor(file.path), maskedBytes(file.after.bytes));
  }

  const touched = new Set(skill.files.map(({ path }) => path));
  for (const [path, file] of store.skills.read(skill.folder).files) {
    const source = join(store.dir, skill.folder, path);
    const live = touched.has(path) || isConfidential(path, file) ? undefined : entryAt(source);
    if (!live?.isFile()) continue;
    const place = placeFor(path);
    const isShared = earlier.some((other) => share(join(other, `${path}${PROPOSED}`), live, place));
    if (!isShared) copy(file, live, place);
  }
}

export function maskedBytes(bytes: Buffer): Buffer {
  return isText(bytes) ? Buffer.from(maskSecrets(bytes.toString())) : bytes;
}

export function writePrivately(path: string, content: Buffer | string): void {
  writeFileSync(path, content, { mode: PRIVATE_MODE, flag: "wx" });
  giveToFolderOwner(path);
}

/** Never a hard link: an edit of the snapshot would then be an edit of the live skill. */
function copy(file: SkillFile, live: Stats, place: string): void {
  writePrivately(place, maskedBytes(file.bytes));
  // The time says which version of the live file this is, and an edit of the copy would change it.
  utimesSync(place, live.ctimeMs / 1000, live.ctimeMs / 1000);
  chmodSync(place, SHARED_FILE);
}

function share(other: string, live: Stats, place: string): boolean {
  try {
    const copied = entryAt(other);
    const isCopy = copied?.isFile() && copied.ino !== live.ino && (copied.mode & 0o777) === SHARED_FILE;
    if (!copied || !isCopy || Math.abs(copied.mtimeMs - live.ctimeMs) > SAME_TIME_MS) return false;
    // Two writes can fall into one tick of the clock. Only a mask makes a true copy differ in size.
    if (copied.size !== live.size && !readFileSync(other).includes(MASK)) return false;
    linkSync(other, place);
    return true;
  } catch (error) {
    // Not every file system has hard links.
    if (isSystemError(error)) return false;
    throw error;
  }
}
