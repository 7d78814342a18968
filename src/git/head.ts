import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { realPathOr } from "../skills/links.js";

/** What a work tree has checked out, read from git's own files so that no process is started. */
export interface Head {
  /** Also the branch that a stopped rebase or bisect will come back to. */
  branch: string | undefined;
  /** On no branch, and on its way back to none. */
  isDetached: boolean;
  /** The command that has stopped halfway, such as "rebase". */
  stopped: string | undefined;
}

/** Each file's presence marks a command as stopped. The first to be found names it. */
const MARKERS = [
  ["rebase-apply/applying", "am"],
  ["rebase-apply", "rebase"],
  ["rebase-merge", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
  ["sequencer/todo", "cherry-pick or revert"],
  ["BISECT_LOG", "bisect"],
] as const;

const COMMIT_HASH = /^[\da-f]{40,64}$/;
/** What HEAD names in a repository that keeps its refs in a reftable, which only git can read. */
const UNREADABLE = ".invalid";

/** The branch that is out at `dir`. Undefined outside a repository, on a detached HEAD, and with a reftable. */
export function branchAt(dir: string): string | undefined {
  const gitDir = gitDirOf(dir);
  return gitDir && branchIn(gitDir).branch;
}

export function headAt(dir: string): Head | undefined {
  const gitDir = gitDirOf(dir);
  if (!gitDir) return undefined;
  return { ...branchIn(gitDir), stopped: MARKERS.find(([file]) => existsSync(join(gitDir, file)))?.[1] };
}

function branchIn(gitDir: string): Omit<Head, "stopped"> {
  const read = (file: string) => textOf(join(gitDir, file));
  const head = read("HEAD") ?? "";
  const named = COMMIT_HASH.test(head) ? (read("rebase-merge/head-name") ?? read("rebase-apply/head-name")) : head;
  const bisected = COMMIT_HASH.test(head) ? read("BISECT_START") : undefined;
  const branch = /^(?:ref: *)?refs\/heads\/(.+)$/.exec(named ?? "")?.[1] ?? bisected;
  if (!branch || COMMIT_HASH.test(branch)) return { branch: undefined, isDetached: COMMIT_HASH.test(head) };
  return { branch: branch === UNREADABLE ? undefined : branch, isDetached: false };
}

/** The top folder of the repository that holds `dir`. */
export function workTreeAt(dir: string): string | undefined {
  return repositoryAt(dir)?.folder;
}

function gitDirOf(dir: string): string | undefined {
  return repositoryAt(dir)?.gitDir;
}

/** In a linked worktree or a submodule, `.git` is a file that names the folder. */
function repositoryAt(dir: string): { folder: string; gitDir: string } | undefined {
  for (let folder = realPathOr(resolve(dir)); ; folder = dirname(folder)) {
    const entry = join(folder, ".git");
    if (existsSync(join(entry, "HEAD"))) return { folder, gitDir: entry };
    const named = existsSync(entry) && /^gitdir: *(.+)$/.exec(textOf(entry) ?? "")?.[1];
    if (named) return { folder, gitDir: resolve(folder, named) };
    if (folder === dirname(folder)) return undefined;
  }
}

/** It never throws, since the journal asks between writing a change's files and recording them. */
function textOf(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8").trim();
  } catch {
    return undefined;
  }
}
