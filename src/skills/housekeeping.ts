import { existsSync } from "node:fs";
import { join } from "node:path";
import { PLUGIN_FOLDER, SKILL_FILE } from "./files.js";
import { parentsOf } from "./paths.js";
import { listReadable } from "./read.js";

const TRASH = /^\.trash(?:es|-\d+)?$|^\$recycle\.bin$|^#recycle$|^lost\+found$/i;
const BACKUPS = /^\.(?:[a-z]+[-_])*(?:bak|backups?|snapshots?)(?:$|[-_.])/i;
const SYNC_HISTORY = /^\.(?:stversions|stfolder|sync|history|dropbox\.cache)$/i;
const BACKUP_OF = /^(.+)\.(?:bak|backup)(?:[-_.][^/]*)?$/i;
const TEST_RESULTS = /^(?:iteration-\d+|skill-snapshot)$/;

/**
 * Whether a host or a tool keeps this folder of a store for itself. The copies of skills in it take no name and are not
 * watched. Some hosts load them all the same, so a write there is gated like any other.
 */
export function isHousekeepingFolder(root: string, folder: string): boolean {
  const name = folder.slice(folder.lastIndexOf("/") + 1);
  const isSkill = (path: string) => existsSync(join(root, path, SKILL_FILE));
  const isPlugin = () => existsSync(join(root, folder, PLUGIN_FOLDER));
  const original = BACKUP_OF.exec(folder)?.[1];
  if (original && isSkill(original)) return !isPlugin();
  const isKept =
    // Codex's own skills, and those that Claude Code fetches from an account.
    folder === ".system" ||
    folder === "synced" ||
    [TRASH, BACKUPS, SYNC_HISTORY].some((pattern) => pattern.test(name)) ||
    (name.endsWith("-workspace") && listReadable(join(root, folder)).some((entry) => TEST_RESULTS.test(entry.name)));
  // With a SKILL.md of its own it is a skill that every host loads, whatever it is called.
  return isKept && !isSkill(folder) && !isPlugin();
}

export function liesInHousekeeping(root: string, path: string): boolean {
  return [path, ...parentsOf(path)].some((folder) => isHousekeepingFolder(root, folder));
}
