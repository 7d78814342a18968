import { spawn } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { attempt, codeOf } from "../base/fault.js";
import { findTokens } from "../guard/secrets.js";
import { isExecutable, type SkillFiles } from "../skills/files.js";

// Runs the programs that read an unapproved skill: parsers, the outside scanner and the user's own checks.

/** `problem` completes a sentence that starts with the program. */
export type OutsideResult =
  { status: number; output: string; errors: string } | { problem: string; isMissing?: boolean };

interface OutsideOptions {
  cwd: string;
  timeLimitMs: number;
  input?: string;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal | undefined;
}

const MOST_OUTPUT_BYTES = 16 * 1024 * 1024;
const MOST_ERROR_TEXT = 64 * 1024;

/** The config may take a token from a variable of any name, so values are checked too. A program's own API key stays. */
export function withoutTokens(known: readonly string[] = []): NodeJS.ProcessEnv {
  const isChatToken = (value: string) => /^(?:xox|xapp|\d+:|[MNO]\w+\.)/.test(value) && findTokens(value).length > 0;
  const isOurs = (name: string) => /^(?:SKILLGATE|TELEGRAM|DISCORD|SLACK)_|(?:^|_)TOKEN$/i.test(name);
  return Object.fromEntries(
    Object.entries(process.env).filter(
      ([name, value = ""]) => !isOurs(name) && !isChatToken(value) && !known.includes(value.trim()),
    ),
  );
}

export function runOutside(command: readonly string[], options: OutsideOptions): Promise<OutsideResult> {
  const { cwd, timeLimitMs, input, env, signal } = options;
  return new Promise((settle) => {
    const [program = "", ...args] = command;
    // Its own process group, so that the time limit also ends whatever it started.
    const detached = process.platform !== "win32";
    const child = spawn(program, args, { cwd, detached, env });
    const finish = (result: OutsideResult) => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
      settle(result);
    };
    const killAll = () =>
      attempt(() => child.pid && process.kill(detached ? -child.pid : child.pid, "SIGKILL"), undefined);
    // What it leaves running, such as a mock server, would hold the pipes open.
    child.on("exit", killAll);
    const stop = (problem: string, isMissing = false) => {
      killAll();
      for (const stream of [child.stdout, child.stderr]) stream?.destroy();
      finish({ problem, isMissing });
    };
    const onAbort = () => stop("was stopped");
    const timer = setTimeout(stop, Math.min(timeLimitMs, 2 ** 31 - 1), "did not finish within its time limit");
    signal?.addEventListener("abort", onAbort);
    const chunks: Buffer[] = [];
    let [size, errors] = [0, ""];
    child.stdout?.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MOST_OUTPUT_BYTES) stop("wrote more than 16 MiB");
      else chunks.push(chunk);
    });
    child.stderr?.on("data", (chunk) => {
      errors = (errors + chunk).slice(-MOST_ERROR_TEXT);
    });
    child.stdin?.on("error", () => {}).end(input);
    child.on("error", (error) =>
      stop(`could not be started (${codeOf(error)}) as ${program}`, codeOf(error) === "ENOENT"),
    );
    child.on("close", (status, endedBy) =>
      finish(
        status === null
          ? { problem: `was ended by ${endedBy}` }
          : { status, output: Buffer.concat(chunks).toString(), errors },
      ),
    );
  });
}

/**
 * Gives `work` a copy of each version of a skill, and an empty folder to start in, where no file of the skill can pass
 * for a program's own config or for a module. Programs compare the folder's name with the skill's, so it has that name.
 */
export async function withCopies<Result>(
  name: string,
  versions: readonly SkillFiles[],
  work: (dirs: string[], cwd: string) => Promise<Result>,
): Promise<Result> {
  const root = await realpath(await mkdtemp(join(tmpdir(), "skillgate-scan-")));
  try {
    const folder = /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u.test(name) ? name : "skill";
    const dirs = versions.map((_, index) => join(root, String(index), folder));
    for (const [index, dir] of dirs.entries()) {
      await mkdir(dir, { recursive: true });
      for (const [path, { bytes, mode }] of versions[index] ?? []) {
        const target = resolve(dir, path);
        if (!target.startsWith(dir + sep)) throw new Error("a file's path leads out of the skill");
        await mkdir(dirname(target), { recursive: true });
        await writeFile(target, bytes, { mode: isExecutable(mode) ? 0o700 : 0o600 });
      }
    }
    return await work(dirs, await mkdtemp(join(root, ".work-")));
  } finally {
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }
}
