import { linkSync, renameSync, unlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { Fault, isSystemError } from "../base/fault.js";
import type { SkillFile } from "./files.js";
import { sameFile } from "./files.js";
import { entryAt, readStoreFileOrLink, unlessAbsent } from "./read.js";
import { isLink } from "./stand-in.js";

/*
 * Nothing locks a file against its owner's editor, and staging a large change takes a while. So whatever a rename would
 * replace or remove is first given a second name, and is let go only once it has been seen to be the expected file.
 */

export interface FileWrite {
  /** Within the store. The caller has checked that no link is on the way. */
  path: string;
  /** Absent removes the file. */
  file: SkillFile | undefined;
  /** What the caller found there. Anything else was saved since, and stays. */
  replaces: SkillFile | undefined;
  /** The rest goes on when this one stays. */
  isOptional?: boolean;
}

export class EditedMeanwhile extends Fault {
  constructor(path: string) {
    super(`${path} was edited while the change was being written, so that edit was kept. Review the change again.`);
  }
}

/** Moves `temporary` to `target`. */
export function replaceExpected(temporary: string, target: string, write: FileWrite): void {
  const kept = keptNameFor(temporary);
  let isDone = holdsExpected(target, write);
  if (isDone && !write.replaces) isDone = createdAt(target, temporary);
  else if (isDone) {
    // With a second link, the file is never missing.
    if (isLink(write.replaces) || !linked(target, kept)) renameSync(target, kept);
    renameSync(temporary, target);
    isDone = holdsExpected(kept, write);
    if (isDone) unlinkSync(kept);
    else renameSync(kept, target);
  }
  if (isDone) return;
  unlessAbsent(() => unlinkSync(temporary));
  if (!write.isOptional) throw new EditedMeanwhile(target);
}

export function removeExpected(target: string, kept: string, write: FileWrite): void {
  if (!entryAt(target)) return;
  if (holdsExpected(target, write)) {
    renameSync(target, kept);
    if (holdsExpected(kept, write)) {
      unlinkSync(kept);
      return;
    }
    renameSync(kept, target);
  }
  if (!write.isOptional) throw new EditedMeanwhile(target);
}

export function keptNameFor(temporary: string): string {
  return temporary.replace(/\.tmp$/, "-kept.tmp");
}

function holdsExpected(path: string, { replaces }: FileWrite): boolean {
  const found = readStoreFileOrLink(dirname(path), basename(path));
  return found !== "blocked" && sameFile(found, replaces);
}

/** Unlike a rename, a link fails where a file has appeared. */
function createdAt(target: string, temporary: string): boolean {
  if (entryAt(temporary)?.isFile() && linked(temporary, target)) unlinkSync(temporary);
  else if (entryAt(target)) return false;
  else renameSync(temporary, target);
  return true;
}

/** Not every file system has hard links, and Linux makes none to another user's file. */
function linked(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch (error) {
    if (isSystemError(error)) return false;
    throw error;
  }
}
