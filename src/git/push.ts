import { messageOf } from "../base/fault.js";
import { counted } from "../base/text.js";
import { commitAt, git, requireOnBranch, setting } from "./run.js";
import { GitError } from "./spawn.js";

/**
 * The remote could not be reached, or turned the push down itself. Unlike git's own rules, that may pass in a moment.
 */
export class RemoteError extends Error {}

/** A line of every message that the gate writes. Unlike a commit's hash, it outlasts "git pull --rebase". */
const OWN_COMMIT = ["--extended-regexp", "--grep=^Change: [^ ]+ revision [0-9]+$"];

/** One line of "git push --porcelain". */
interface RefUpdate {
  flag: string;
  target: string;
  summary: string;
}

/** Whether the branch has a commit of the gate's that no remote is known to hold. Asks no remote. */
export async function hasUnpushed(dir: string, branch: string): Promise<boolean> {
  const range = [`refs/heads/${branch}`, "--not", "--remotes"];
  return (await git(dir, ["rev-list", "--ignore-missing", "-1", ...OWN_COMMIT, ...range, "--"])) !== "";
}

/** How many commits that the gate did not make `tip` has, and `known` lacks. */
export async function countOthers(dir: string, tip: string, known: string): Promise<number> {
  return Number(await git(dir, ["rev-list", "--count", ...OWN_COMMIT, "--invert-grep", tip, "--not", known, "--"]));
}

/** Sends the branch where a plain "git push" would, if it brings only the gate's commits. Never by force. */
export async function push(dir: string, branch: string): Promise<void> {
  await requireOnBranch(dir, branch);
  const remote = await remoteFor(dir, branch);
  const tip = (await commitAt(dir, `refs/heads/${branch}`)) ?? "";
  const { updates, isFirst } = await planFor(dir, branch, remote);
  if (updates.length === 0) throw new Error(`your git config leaves "${branch}" out of a push; push it by hand`);

  const due = updates.filter(({ flag }) => flag !== "=");
  for (const { flag, summary } of due) {
    if (flag !== " " && flag !== "*") {
      throw new Error(`"${remote}" has commits that "${branch}" lacks; run "git pull --rebase", or switch git.pull on`);
    }
    if (isFirst) continue;
    const known = flag === "*" ? `--remotes=${remote}` : (summary.split("..")[0] ?? "");
    const others = await countOthers(dir, tip, known);
    if (others > 0) {
      const commits = counted(others, "unpushed commit");
      throw new Error(`"${branch}" has ${commits} that skillgate did not make; run "git push" when you are ready`);
    }
  }
  if (due.length === 0) return;
  // By hash, so that a commit made since the check stays behind.
  const refspecs = new Set(due.map(({ target }) => `${tip}:${target}`));
  await git(dir, ["push", "--quiet", "--no-follow-tags", "--", remote, ...refspecs]).catch((error) => {
    throw new RemoteError(messageOf(error));
  });
}

async function remoteFor(dir: string, branch: string): Promise<string> {
  for (const key of [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`]) {
    const remote = await setting(dir, key);
    if (remote) return remote;
  }
  const remotes = (await git(dir, ["remote"])).split("\n").filter(Boolean);
  const remote = remotes.length === 1 ? remotes[0] : remotes.find((name) => name === "origin");
  if (!remote) throw new Error('the repository has no remote "origin"; add one with "git remote add origin …"');
  return remote;
}

/** Git itself says what a push would do. `isFirst` means that the remote is empty, and needs the whole history. */
async function planFor(dir: string, branch: string, remote: string) {
  const byHand = `run "git push -u ${remote} ${branch}" once`;
  try {
    return { updates: await dryRun(dir, branch, [remote]), isFirst: false };
  } catch (error) {
    const said = messageOf(error);
    if (said.includes("upstream branch of your current branch does not match")) {
      throw new Error(`"${branch}" tracks a branch of another name, so "git push" refuses; ${byHand}`);
    }
    if (said.includes('push.default is "nothing"')) throw new Error('push.default is "nothing"; push by hand');
    if (!said.includes("has no upstream branch")) throw new RemoteError(said);
  }

  // With no upstream and no rule of the user's, git.push itself is the leave to publish, but never a private branch.
  const noUpstream = new Error(`"${branch}" has no upstream; ${byHand}`);
  if (await setting(dir, "push.default")) throw noUpstream;
  const updates = await dryRun(dir, branch, [remote, `refs/heads/${branch}`]);
  const isFirst = updates.some(({ flag }) => flag === "*");
  if (isFirst && (await git(dir, ["ls-remote", "--heads", "--", remote]))) throw noUpstream;
  return { updates, isFirst };
}

async function dryRun(dir: string, branch: string, target: string[]): Promise<RefUpdate[]> {
  const report = await git(dir, ["push", "--dry-run", "--porcelain", "--no-verify", "--", ...target]).catch((error) => {
    // It also fails when it has a rejection to report, which may be another branch's.
    if (error instanceof GitError && /^!\t/m.test(error.stdout)) return error.stdout;
    throw error;
  });
  return [...report.matchAll(/^(.)\t([^:\t]*):([^\t]+)\t(.*)$/gm)]
    .filter(([, , source]) => source === "HEAD" || source === `refs/heads/${branch}`)
    .map(([, flag = "", , target = "", summary = ""]) => ({ flag, target, summary }));
}
