import { messageOf } from "../base/fault.js";
import { headAt } from "./head.js";
import type { GitOptions } from "./spawn.js";
import { GitError, spawnGit } from "./spawn.js";

// Git in the user's own repositories, with their config and their hooks.

export async function git(dir: string, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(dir, args, options)).toString().replace(/\n$/, "");
}

/** An error's message is what git said, on one line. */
export async function gitBytes(dir: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  try {
    return await spawnGit(["-C", dir, ...args], options);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // A remote's address may hold a password.
    const said = error.message
      .replace(/\/\/[^/@\s]+@/g, "//")
      .replace(/^hint:.*/gm, "")
      .replace(/\s+/g, " ")
      .trim();
    throw new GitError(said.slice(0, 400) || `git ${args[0]} failed`, error.stdout);
  }
}

/** The work tree's top folder, and the path from there to `dir`, which ends in a slash unless it is empty. */
export async function workTreeOf(dir: string): Promise<{ top: string; prefix: string } | undefined> {
  try {
    return {
      top: await git(dir, ["rev-parse", "--show-toplevel"]),
      prefix: await git(dir, ["rev-parse", "--show-prefix"]),
    };
  } catch (error) {
    if (/not a git repository|must be run in a work tree/.test(messageOf(error))) return undefined;
    throw error;
  }
}

/** A service's account often has no git identity. */
export async function identity(top: string): Promise<Record<string, string>> {
  const isSet = await git(top, ["var", "GIT_COMMITTER_IDENT"]).catch(() => "");
  const [name, email] = ["skillgate", "skillgate@localhost"];
  return isSet
    ? {}
    : { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

/** A value from the user's git config, or "" when it is not set. */
export function setting(dir: string, key: string, ...flags: string[]): Promise<string> {
  return git(dir, ["config", "--default=", ...flags, "--get", key]);
}

/** The commit that a name stands for, if there is one. */
export function commitAt(dir: string, name: string): Promise<string | undefined> {
  return git(dir, ["rev-parse", "--quiet", "--verify", name]).catch(() => undefined);
}

export async function currentBranch(dir: string): Promise<string | undefined> {
  const ref = await git(dir, ["symbolic-ref", "--quiet", "HEAD"]).catch(() => "");
  return /^refs\/heads\/(.+)$/.exec(ref)?.[1];
}

/** Throws unless `branch` is out and git is in the middle of nothing. Without a `branch`, any will do. */
export async function requireOnBranch(dir: string, branch: string | undefined): Promise<string> {
  const stopped = headAt(dir)?.stopped;
  if (stopped) throw new Error(`a git ${stopped} is under way; finish or abort it`);
  const current = await currentBranch(dir);
  if (branch && current !== branch) throw new Error(`the branch "${branch}" is not checked out; switch back to it`);
  if (!current) throw new Error("HEAD is detached; switch to a branch");
  return current;
}
