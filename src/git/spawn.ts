import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { codeOf, Fault } from "../base/fault.js";

const MOST_OUTPUT_BYTES = 64 * 1024 * 1024;
const MOST_ERROR_TEXT = 64 * 1024;
const TIME_LIMIT_MS = 30_000;

/** Those that would point git at another repository, as they do inside a hook, or mix a trace into what it says. */
const NOT_INHERITED =
  /^GIT_(?:DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE|\w*OBJECT_DIR\w+|TRACE\w*|CURL_VERBOSE)$/;

export interface GitOptions {
  input?: string | Buffer | undefined;
  /** Takes what git writes as it comes, with no limit on its size. */
  output?: Writable | undefined;
  env?: Record<string, string> | undefined;
  timeLimitMs?: number | undefined;
  /** Its reason, a text, becomes the error's message. */
  signal?: AbortSignal | undefined;
  /**
   * Git gets a session of its own, where ssh finds no terminal to ask on, and is killed with its helpers when it is
   * stopped or this process ends. That can leave locks behind, so it is not for a user's repository.
   */
  isDetached?: boolean;
}

/** Git ended with an error, or was stopped. The message is what it said. */
export class GitError extends Error {
  readonly stdout: string;

  constructor(message: string, stdout = "") {
    super(message);
    this.stdout = stdout;
  }
}

const detachedRuns = new Set<() => void>();
process.once("exit", () => {
  for (const kill of detachedRuns) kill();
});

/** The one place that starts git: with no shell, no prompt, and messages in English. */
export function spawnGit(args: string[], options: GitOptions): Promise<Buffer> {
  const { input, timeLimitMs = TIME_LIMIT_MS, signal } = options;
  const detached = options.isDetached === true && process.platform !== "win32";
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name)));
  const env = { ...inherited, LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GIT_LITERAL_PATHSPECS: "1", ...options.env };
  const child = spawn("git", args, { env, detached });
  const output: Buffer[] = [];
  let [size, said] = [0, ""];
  let stoppedBecause: string | undefined;
  const kill = () => {
    try {
      if (detached && child.pid) process.kill(-child.pid, "SIGKILL");
      else child.kill();
    } catch {
      // It has ended by itself.
    }
  };
  const stop = (cause: string) => {
    stoppedBecause ??= cause;
    kill();
    // Something that git started may outlive it, and still hold the pipes.
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  };
  const onAbort = () => stop(String(signal?.reason));
  const timer = setTimeout(stop, timeLimitMs, `it took more than ${timeLimitMs / 1000} seconds`);
  if (options.isDetached) detachedRuns.add(kill);
  signal?.addEventListener("abort", onAbort);
  const keep = (chunk: Buffer) => {
    output.push(chunk);
    size += chunk.length;
    if (size > MOST_OUTPUT_BYTES) stop("it holds too many files");
  };
  if (options.output) child.stdout.pipe(options.output);
  else child.stdout.on("data", keep);
  child.stderr.on("data", (chunk) => {
    said = (said + chunk).slice(-MOST_ERROR_TEXT);
  });
  child.stdin.on("error", () => {}).end(input);

  return new Promise<Buffer>((resolve, reject) => {
    child.on("error", (error) =>
      reject(codeOf(error) === "ENOENT" ? new Fault("That takes git. Install it, and try again.") : error),
    );
    child.on("close", (code) => {
      const stdout = Buffer.concat(output);
      if (code === 0 && !stoppedBecause) resolve(stdout);
      else reject(new GitError(stoppedBecause ?? said, stdout.toString()));
    });
  }).finally(() => {
    clearTimeout(timer);
    detachedRuns.delete(kill);
    signal?.removeEventListener("abort", onAbort);
  });
}
