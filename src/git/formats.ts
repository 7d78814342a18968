import { createHash } from "node:crypto";
import type { SkillFile } from "../skills/files.js";
import { EXECUTABLE_MODE, isExecutable, PLAIN_MODE } from "../skills/files.js";

// Git's own formats, whichever repository they come from.

export interface TreeEntry {
  mode: string;
  id: string;
  size: number;
  path: string;
}

export function objectId(type: "blob" | "tree", bytes: Buffer): string {
  return createHash("sha1").update(`${type} ${bytes.length}\0`).update(bytes).digest("hex");
}

export function gitModeOf(mode: number): string {
  return isExecutable(mode) ? "100755" : "100644";
}

/** These two also take an entry, which is a mode, a space and an id. */
export function fileModeOf(gitMode: string): number {
  return gitMode.startsWith("100755") ? EXECUTABLE_MODE : PLAIN_MODE;
}

/** Neither a link, a submodule nor a folder. */
export function isOrdinaryMode(gitMode: string): boolean {
  return gitMode.startsWith("100");
}

/** From `ls-tree -z -l`. */
export function treeEntriesIn(listing: string): TreeEntry[] {
  return [...listing.matchAll(/(\d+) \w+ ([\da-f]+) +(\S+)\t([^\0]*)\0/g)].map(
    ([, mode = "", id = "", size, path = ""]) => ({ mode, id, size: Number(size) || 0, path }),
  );
}

/** For the output of `cat-file --batch`: each call gives the next object, as a file of this mode. */
export function batchReader(output: Buffer): (gitMode: string) => SkillFile {
  let at = 0;
  return (gitMode) => {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start).split(" ")[2]);
    at = start + size + 1;
    return { bytes: output.subarray(start, start + size), mode: fileModeOf(gitMode) };
  };
}
