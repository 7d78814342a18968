import { type Dirent, statSync } from "node:fs";
import { attempt } from "../../base/fault.js";
import { listFolder } from "../../skills/read.js";

// A survey of the whole home meets folders that it may not enter, and none of them should end it.

export function entriesIn(folder: string): Dirent[] {
  return attempt(() => listFolder(folder), []).sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false, false);
}
