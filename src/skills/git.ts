import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { FileEdit } from "./edit.js";
import { messageOf } from "./fault.js";
import { isExecutable } from "./files.js";

const TIME_LIMIT_MS = 30_000;
const NO_OBJECT = "0".repeat(40);

interface Run {
  input?: string | Buffer;
  env?: Record<string, string>;
}

function git(cwd: string, args: string[], { input, env }: Run = {}): Promise<string> {
  // Inside another repository's hook these would point git at that repository.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^GIT_(?:DIR|WORK_TREE|INDEX_FILE|PREFIX)$/.test(name),
  );
  const options = {
    cwd,
    timeout: TIME_LIMIT_MS,
    maxBuffer: 64 * 1024 * 1024,
    env: {
      ...Object.fromEntries(inherited),
      LC_ALL: "C",
      GIT_TERMINAL_PROMPT: "0",
      GIT_LITERAL_PATHSPECS: "1",
      ...env,
    },
  };
  return new Promise((resolve, reject) => {
    const child = execFile("git", args, options, (error, stdout, stderr) => {
      // A remote's address may hold a password.
      const said = stderr
        .replace(/\/\/[^/@\s]+@/g, "//")
        .replace(/^hint:.*/gm, "")
        .replace(/\s+/g, " ")
        .trim();
      if (error) reject(new Error(said.slice(0, 400) || (error.killed ? "it took too long" : error.message)));
      else resolve(stdout.replace(/\n$/, ""));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/**
 * One commit of exactly these bytes, built beside the user's index, so that neither their staged work nor a later edit
 * in the work tree gets into it. Done again after a crash, it finds nothing left to commit.
 */
export async function commitFiles(dir: string, files: FileEdit[], message: string): Promise<"done" | "no work tree"> {
  let top: string;
  try {
    top = await git(dir, ["rev-parse", "--show-toplevel"]);
  } catch (error) {
    if (/not a git repository|must be run in a work tree/.test(messageOf(error))) return "no work tree";
    throw error;
  }
  const prefix = await git(dir, ["rev-parse", "--show-prefix"]);
  const parent = await git(top, ["rev-parse", "--quiet", "--verify", "HEAD"]).catch(() => undefined);
  const entries = new Map<string, string>();
  for (const { path, after } of files) {
    const args = ["hash-object", "-w", "--stdin", "--path", prefix + path];
    const mode = after && (isExecutable(after.mode) ? "100755" : "100644");
    entries.set(
      prefix + path,
      after
        ? `${mode} ${await git(top, args, { input: after.bytes })}`
        : `0 ${parent?.replace(/./g, "0") ?? NO_OBJECT}`,
    );
  }
  // Removals first, since a file may give way to a folder.
  const listing = (paths: string[]) =>
    paths
      .map((path) => `${entries.get(path)}\t${path}\0`)
      .sort()
      .join("");

  const scratch = mkdtempSync(join(tmpdir(), "skillgate-git-"));
  try {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    await git(top, ["read-tree", parent ?? "--empty"], { env });
    const oldTree = await git(top, ["write-tree"], { env });
    await git(top, ["update-index", "-z", "--index-info"], { env, input: listing([...entries.keys()]) });
    const tree = await git(top, ["write-tree"], { env });
    if (tree === oldTree) return "done";

    const commit = await git(top, ["commit-tree", tree, ...(parent ? ["-p", parent] : [])], {
      input: `${message}\n`,
      env: await identity(top),
    });
    // The index goes first: were it locked, a moved HEAD would show this commit as staged for reverting.
    const staged = new Set((await git(top, ["diff-index", "--cached", "--name-only", "-z", oldTree])).split("\0"));
    await git(top, ["update-index", "-z", "--index-info"], {
      input: listing([...entries.keys()].filter((path) => !staged.has(path))),
    });
    await git(top, ["update-ref", "-m", "skillgate", "HEAD", commit, parent ?? ""], { env: await identity(top) });
    return "done";
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** A service's account often has no git identity. */
async function identity(top: string): Promise<Record<string, string>> {
  const isSet = await git(top, ["var", "GIT_COMMITTER_IDENT"]).catch(() => "");
  const [name, email] = ["skillgate", "skillgate@localhost"];
  return isSet
    ? {}
    : { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

/** To the branch's upstream, or else to a branch of the same name on the first remote. Never by force. */
export async function push(dir: string): Promise<void> {
  const branch = await git(dir, ["symbolic-ref", "--short", "HEAD"]);
  const setting = (key: string) => git(dir, ["config", `branch.${branch}.${key}`]).catch(() => "");
  const remotes = (await git(dir, ["remote"])).split("\n");
  const remote = (await setting("remote")) || (remotes.includes("origin") ? "origin" : remotes[0]);
  if (!remote) throw new Error('the repository has no remote; add one with "git remote add origin …"');
  await git(dir, ["push", "--quiet", "--", remote, `HEAD:${(await setting("merge")) || `refs/heads/${branch}`}`]);
}
