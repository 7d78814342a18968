import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SkillFile } from "../skills/files.js";
import { fileModeOf, gitModeOf, isOrdinaryMode, treeEntriesIn } from "./formats.js";
import { git, gitBytes, identity, setting } from "./run.js";

// Commits that are built beside the user's index and work tree. An entry is a mode, a space and an object's id.

/** A path without an entry is removed. */
export interface Staged {
  path: string;
  after: string | undefined;
}

/** `work` gets the variables that point git at an index of its own, which starts as `commit`. */
export async function withScratchIndex<Result>(
  top: string,
  commit: string | undefined,
  work: (env: Record<string, string>) => Promise<Result>,
): Promise<Result> {
  const scratch = mkdtempSync(join(tmpdir(), "skillgate-git-"));
  try {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    await git(top, ["read-tree", commit ?? "--empty"], { env });
    return await work(env);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Without `env`, in the user's index. Removals go first, since a file may take the place of a folder. */
export async function stage(top: string, files: Staged[], env: Record<string, string> = {}): Promise<void> {
  const removed = files.flatMap(({ path, after }) => (after ? [] : `${path}\0`));
  const added = files.flatMap(({ path, after }) => (after ? `${after}\t${path}\0` : []));
  if (removed.length > 0)
    await git(top, ["update-index", "-z", "--force-remove", "--stdin"], { env, input: removed.join("") });
  if (added.length > 0) await git(top, ["update-index", "-z", "--index-info"], { env, input: added.join("") });
}

/** As it would be checked out, with the user's line ends and filters. */
export async function fileAt(top: string, path: string, entry: string): Promise<SkillFile> {
  const [, id = ""] = entry.split(" ");
  const bytes = await gitBytes(top, ["cat-file", "--filters", `--path=${path}`, id]);
  return { bytes, mode: fileModeOf(entry) };
}

/** Returns its entry. */
export async function storeFile(top: string, path: string, { bytes, mode }: SkillFile): Promise<string> {
  const id = await git(top, ["hash-object", "-w", "--stdin", "--path", path], { input: bytes });
  return `${gitModeOf(mode)} ${id}`;
}

/** The ordinary files of a commit, by their paths from `prefix`. */
export async function treeAt(top: string, commit: string, prefix: string): Promise<Map<string, string>> {
  const entries = treeEntriesIn(await git(top, ["ls-tree", "-rlz", commit, "--", prefix || "."]));
  const files = entries.filter(({ mode }) => isOrdinaryMode(mode));
  return new Map(files.map(({ mode, id, path }) => [path.slice(prefix.length), `${mode} ${id}`]));
}

export async function commitTree(top: string, tree: string, parent: string | undefined, message: string) {
  // Unlike "git commit", commit-tree does not read this setting.
  const signing = (await setting(top, "commit.gpgSign", "--type=bool")) === "true" ? ["--gpg-sign"] : [];
  const options = { input: `${message}\n`, env: await identity(top) };
  return git(top, ["commit-tree", ...signing, ...(parent ? ["-p", parent] : []), tree], options);
}

/** Fails if the branch is no longer at `from`. */
export async function moveBranch(top: string, branch: string, from: string | undefined, to: string): Promise<void> {
  const moving = ["update-ref", "-m", "skillgate", `refs/heads/${branch}`, to, from ?? ""];
  await git(top, moving, { env: await identity(top) });
}
