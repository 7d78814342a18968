import { join } from "node:path";
import { Refusal } from "../base/refusal.js";
import { Conflict, mergeFile } from "../changes/rebase.js";
import type { FileEdit } from "../skills/edit.js";
import { parentsOf } from "../skills/paths.js";
import { entryAt } from "../skills/read.js";
import type { Staged } from "./objects.js";
import { commitTree, fileAt, moveBranch, stage, storeFile, withScratchIndex } from "./objects.js";
import { commitAt, currentBranch, git, gitBytes, requireOnBranch, workTreeOf } from "./run.js";

/**
 * One commit of just this edit. It is merged onto what HEAD holds and built beside the user's index, so that nothing
 * staged and no edit that went round the gate gets into it. Done again after a crash, it finds nothing left to commit.
 * Returns the branch that holds it. A Refusal means that trying again would not help.
 */
export async function commitEdit(
  dir: string,
  edits: FileEdit[],
  message: string,
  { branch: wantedBranch, addsUntracked }: { branch: string | undefined; addsUntracked: boolean },
): Promise<string | Refusal> {
  const tree = await workTreeOf(dir);
  if (!tree)
    return new Refusal(
      "no_work_tree",
      `${dir} is in no git work tree. Run "git init" there, or switch git.commit off.`,
    );
  const { top, prefix } = tree;
  const inner = edits.flatMap(({ path }) => parentsOf(path)).find((folder) => entryAt(join(dir, folder, ".git")));
  if (inner) return new Refusal("inner_repository", `${inner} is a repository of its own. Commit the change there.`);
  const all = edits.map((edit) => ({ ...edit, path: prefix + edit.path }));
  if (wantedBranch && (await isGone(top, wantedBranch))) {
    return new Refusal("no_branch", `The branch "${wantedBranch}" is gone. Commit the change by hand.`);
  }
  const branch = await requireOnBranch(top, wantedBranch);
  if (await git(top, ["ls-files", "--unmerged"])) throw new Error("some files have conflicts; resolve them");
  const parent = await commitAt(top, `refs/heads/${branch}`);

  const files = addsUntracked ? all : await onceTracked(top, all, parent);
  if (files.length === 0) return branch;
  return withScratchIndex(top, parent, async (env) => {
    const oldTree = await git(top, ["write-tree"], { env });
    const { entries, overlapping } = await entriesFor(top, files, env);
    if (overlapping) {
      return new Refusal(
        "conflict",
        `${overlapping} has uncommitted edits on the same lines. Commit that file by hand.`,
      );
    }
    await stage(top, entries, env);
    const newTree = await git(top, ["write-tree"], { env });
    if (newTree === oldTree) return branch;

    const commit = await commitTree(top, newTree, parent, message);
    // Signing can wait for a person, who may have moved on meanwhile.
    await requireOnBranch(top, branch);
    // The index goes first: were it locked, a moved HEAD would show this commit as staged for reverting.
    await stage(top, (await entriesFor(top, files, {})).entries);
    await moveBranch(top, branch, parent, commit);
    return branch;
  });
}

async function isGone(top: string, branch: string): Promise<boolean> {
  // A branch has no ref until its first commit.
  return (await currentBranch(top)) !== branch && !(await git(top, ["for-each-ref", `refs/heads/${branch}`]));
}

/** What carries the edit over to an index. Ignored files stay out, and so do those that overlap. */
async function entriesFor(top: string, files: FileEdit[], env: Record<string, string>) {
  const paths = files.map(({ path }) => path);
  const rows = await git(top, ["ls-files", "--stage", "-z", "--", ...paths], { env });
  const held = new Map(rows.split("\0").map((row) => [row.slice(row.indexOf("\t") + 1), row.split(" ", 2).join(" ")]));

  const ignored = await ignoredAmong(top, paths, env);

  const entries: Staged[] = [];
  let overlapping: string | undefined;
  for (const file of files.filter(({ path }) => !ignored.has(path))) {
    const { path } = file;
    const entry = held.get(path);
    const merged = entry ? mergeFile(file, await fileAt(top, path, entry)) : file.after;
    if (merged instanceof Conflict) overlapping ??= path;
    else if (merged || entry) entries.push({ path, after: merged && (await storeFile(top, path, merged)) });
  }
  return { entries, overlapping };
}

async function ignoredAmong(dir: string, paths: string[], env: Record<string, string> = {}): Promise<Set<string>> {
  // It fails when nothing is ignored, and takes no literal paths.
  const checking = { input: paths.join("\0"), env: { ...env, GIT_LITERAL_PATHSPECS: "0" } };
  return new Set((await git(dir, ["check-ignore", "--stdin", "-z"], checking).catch(() => "")).split("\0"));
}

async function onceTracked(top: string, files: FileEdit[], tip: string | undefined): Promise<FileEdit[]> {
  if (!tip) return [];
  const listing = ["log", "--format=", "--name-only", "--no-renames", "-z", tip, "--"];
  const known = new Set((await git(top, [...listing, ...files.map(({ path }) => path)])).split("\0"));
  return files.filter(({ path }) => known.has(path));
}

/** Those of these paths, which start at `dir`, that a commit of an edit to them would add whole. */
export async function untrackedAmong(dir: string, paths: string[]): Promise<string[]> {
  // It fails before the first commit, when nothing is tracked.
  const listing = await git(dir, ["ls-tree", "-r", "--name-only", "-z", "HEAD", "--", ...paths]).catch(() => "");
  const tracked = new Set(listing.split("\0"));
  const others = paths.filter((path) => !tracked.has(path));
  const ignored = others.length > 0 ? await ignoredAmong(dir, others) : new Set();
  return others.filter((path) => !ignored.has(path));
}

/**
 * Aborting a rebase or a merge resets the work tree, and takes an uncommitted edit with it. This runs `committing`, and
 * then brings what it committed to those of `paths` that had no uncommitted edit, as a cherry-pick would.
 */
export async function restoringFiles(dir: string, paths: string[], committing: () => Promise<void>): Promise<void> {
  const tree = paths.length > 0 ? await workTreeOf(dir) : undefined;
  const start = tree && (await commitAt(dir, "HEAD"));
  if (!tree || !start) return committing();

  const { top, prefix } = tree;
  const files = paths.map((path) => prefix + path);
  const listing = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
  const rows = await git(top, [...listing, "--", ...files]);
  const edited = new Set(rows.split("\0").map((row) => row.slice("XY ".length)));
  const reset = files.filter((file) => !edited.has(file));
  try {
    await committing();
  } finally {
    const patch = reset.length > 0 && (await gitBytes(top, ["diff-tree", "--binary", start, "HEAD", "--", ...reset]));
    if (patch && patch.length > 0) await git(top, ["apply", "--whitespace=nowarn"], { input: patch });
  }
}
