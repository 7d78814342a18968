import { messageOf } from "../base/fault.js";
import { counted } from "../base/text.js";
import { Conflict, mergeFile } from "../changes/rebase.js";
import { isOrdinaryMode } from "./formats.js";
import { workTreeAt } from "./head.js";
import type { Staged } from "./objects.js";
import { commitTree, fileAt, moveBranch, stage, storeFile, withScratchIndex } from "./objects.js";
import { countOthers, RemoteError } from "./push.js";
import { commitAt, git, requireOnBranch } from "./run.js";

/** A file that differs between two commits. */
interface Difference extends Staged {
  before: string | undefined;
}

/** A branch as it is, and as it would be on top of its upstream. Nothing has moved yet. */
export interface Pull {
  top: string;
  branch: string;
  upstream: string;
  from: string;
  to: string;
  differences: Difference[];
}

/** Fetches the upstream of the branch that is out. Undefined when there is nothing to take. */
export async function planPull(dir: string): Promise<Pull | undefined> {
  const top = workTreeAt(dir);
  if (!top) throw new Error("it is in no git work tree");
  const branch = await requireOnBranch(top, undefined);
  const [remote, tracked] = (
    await git(top, ["for-each-ref", "--format=%(upstream:remotename) %(upstream)", `refs/heads/${branch}`])
  ).split(" ");
  if (!remote || !tracked?.startsWith("refs/remotes/"))
    throw new Error(`"${branch}" has no upstream; run "git branch --set-upstream-to origin/${branch}"`);
  await git(top, ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote]).catch((error) => {
    throw new RemoteError(messageOf(error));
  });

  const [from, upstream] = [await commitAt(top, "HEAD"), await commitAt(top, tracked)];
  if (!from || !upstream || !(await git(top, ["rev-list", "-1", `${from}..${upstream}`]))) return undefined;
  const others = await countOthers(top, from, upstream);
  if (others > 0) {
    const commits = counted(others, "unpushed commit");
    throw new Error(`"${branch}" has ${commits} that skillgate did not make; run "git pull --rebase" and "git push"`);
  }
  const to = await rebased(top, from, upstream);
  return { top, branch, upstream, from, to, differences: await differencesBetween(top, from, to) };
}

/**
 * The gate's own commits, made again on top of `upstream`. Git's rebase would stop at two additions to the end of one
 * list, and at commits that came back squashed.
 */
async function rebased(top: string, tip: string, upstream: string): Promise<string> {
  const own = (await git(top, ["rev-list", "--reverse", `${upstream}..${tip}`])).split("\n").filter(Boolean);
  if (own.length === 0) return upstream;
  const base = await git(top, ["merge-base", tip, upstream]);
  const theirs = new Map((await differencesBetween(top, base, upstream)).map((each) => [each.path, each]));
  const log = ["log", "--format=", "--raw", "--no-abbrev", "--no-renames", "-m", "-z", `${base}..${upstream}`];
  const taken = new Set(differencesIn(await git(top, log)).map(({ path, after }) => `${after} ${path}`));

  const steps: Difference[][] = [];
  for (const commit of own) steps.push(await differencesBetween(top, `${commit}^`, commit));
  // Where upstream has had a file as one of these commits left it, its news of that file starts there.
  const takenAt = new Map<string, { step: number; entry: string | undefined }>();
  for (const [step, differences] of steps.entries())
    for (const { path, after } of differences)
      if (taken.has(`${after} ${path}`)) takenAt.set(path, { step, entry: after });

  return withScratchIndex(top, upstream, async (env) => {
    const conflicts = new Set<string>();
    let [parent, parentTree] = [upstream, await git(top, ["write-tree"], { env })];
    let messages: string[] = [];
    for (const [step, differences] of steps.entries()) {
      const merged: Staged[] = [];
      for (const { path, after: ours } of differences) {
        const [news, start] = [theirs.get(path), takenAt.get(path)];
        if (start && step <= start.step) continue;
        const entry = news ? await mergeEntries(top, { ...news, ...(start && { before: start.entry }) }, ours) : ours;
        conflicts[entry instanceof Conflict ? "add" : "delete"](path);
        if (!(entry instanceof Conflict)) merged.push({ path, after: entry });
      }
      await stage(top, merged, env);
      messages.push(await git(top, ["log", "-1", "--format=%B", "--no-show-signature", own[step] ?? ""]));
      // A commit that conflicts joins the next, which may be its undo.
      if (conflicts.size > 0) continue;
      const tree = await git(top, ["write-tree"], { env });
      if (tree !== parentTree) parent = await commitTree(top, tree, parent, messages.join("\n").trimEnd());
      [parentTree, messages] = [tree, []];
    }
    if (conflicts.size === 0) return parent;
    const files = [...conflicts].slice(0, 3).join(", ");
    throw new Error(
      `upstream and a change that is not pushed yet alter the same lines of ${files}; undo that change, and put it up for review again once the pull is through`,
    );
  });
}

async function mergeEntries(top: string, { path, before, after }: Difference, ours: string | undefined) {
  if (ours === before || ours === after) return after;
  const read = async (entry: string | undefined) => (entry ? fileAt(top, path, entry) : undefined);
  if ([before, after].some((entry) => entry && !isOrdinaryMode(entry))) return new Conflict("It is no ordinary file.");
  const merged = mergeFile({ path, before: await read(before), after: await read(after) }, await read(ours));
  return !merged || merged instanceof Conflict ? merged : storeFile(top, path, merged);
}

/**
 * Checks that the files which are not `isGated` can be checked out, and returns what does so and moves the branch. The
 * gated files only reach the index. Done again after a crash, it ends the same.
 */
export async function prepareCheckout(pull: Pull, isGated: (path: string) => boolean): Promise<() => Promise<void>> {
  const { top, branch, from, to, differences } = pull;
  const ungated = await withScratchIndex(top, from, async (env) => {
    const files = differences.filter(({ path }) => !isGated(path));
    await stage(top, files, env);
    return git(top, ["write-tree"], { env });
  });
  // It fails when a file has uncommitted edits, which only matters for those that are checked out.
  await git(top, ["update-index", "-q", "--refresh"]).catch(() => {});
  await git(top, ["read-tree", "--dry-run", "-m", "-u", from, ungated]).catch((error) => {
    throw new Error(`it would overwrite uncommitted work, so commit or stash that: ${messageOf(error)}`);
  });
  return async () => {
    await requireOnBranch(top, branch);
    await git(top, ["read-tree", "-m", "-u", from, ungated]);
    await stage(top, differences);
    await moveBranch(top, branch, from, to);
  };
}

async function differencesBetween(top: string, from: string, to: string): Promise<Difference[]> {
  return differencesIn(await git(top, ["diff-tree", "-r", "-z", from, to]));
}

function differencesIn(raw: string): Difference[] {
  const entry = (mode = "", id = "") => (mode === "000000" ? undefined : `${mode} ${id}`);
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(([, was, is, from, to, path = ""]) => ({
    path,
    before: entry(was, from),
    after: entry(is, to),
  }));
}

/** Names the newest of the pulled commits that changed `path`, which starts at `dir`. */
export function lastCommitTo(dir: string, { from, upstream }: Pull, path: string): Promise<string> {
  return git(dir, ["log", "-1", "--no-show-signature", "--format=%s (%h by %an)", `${from}..${upstream}`, "--", path]);
}
