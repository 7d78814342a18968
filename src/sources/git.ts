import { spawn } from "node:child_process";
import { devNull } from "node:os";
import { codeOf, Fault } from "../base/fault.js";

const MOST_OUTPUT_BYTES = 64 * 1024 * 1024;
const MOST_ERROR_TEXT = 64 * 1024;
const TIME_LIMIT_MS = 30_000;

/** The user's own config still gives proxies, certificates and credential helpers. These are not left to it. */
const SETTINGS = {
  "core.hooksPath": devNull,
  "core.fsmonitor": "false",
  "credential.interactive": "false",
  "http.followRedirects": "false",
  "fetch.unpackLimit": "1",
  "transfer.bundleURI": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "log.showSignature": "false",
  "log.follow": "false",
};

const ENVIRONMENT = {
  LC_ALL: "C",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",
  GIT_LITERAL_PATHSPECS: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_ALLOW_PROTOCOL: "https:http:ssh:git",
};

/** Those that would point git at another repository, or mix a trace into what it says. */
const NOT_INHERITED = /^GIT_(?:DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|\w*OBJECT_DIR\w+|TRACE\w*|CURL_VERBOSE)$/;

interface Run {
  /** The folder is somebody's own, and git is to find the repository around it. */
  isWorkTree?: boolean;
  input?: string | Buffer;
  env?: Record<string, string>;
  /** They go by the environment, which other users cannot read as they can a command line. */
  settings?: Record<string, string>;
  timeLimitMs?: number;
  /** Its reason, a text, becomes the failure's message. */
  signal?: AbortSignal;
}

/** Git ended with an error, or was stopped. The message is what it said. */
export class GitFailure extends Error {}

const running = new Set<() => void>();
process.once("exit", () => {
  for (const kill of running) kill();
});

/** Runs git, usually on a bare repository, with no shell and no terminal. */
export function git(repository: string, args: string[], run: Run = {}): Promise<Buffer> {
  const { input, timeLimitMs = TIME_LIMIT_MS, signal } = run;
  // In a session of its own, ssh finds no terminal to ask on, and git's helpers can be ended with it.
  const detached = process.platform !== "win32";
  const place = run.isWorkTree ? ["-C", repository] : [`--git-dir=${repository}`];
  const child = spawn("git", [...place, ...args], { env: environmentFor(run), detached });
  const output: Buffer[] = [];
  let [size, said] = [0, ""];
  let stoppedBecause: string | undefined;

  const kill = () => {
    try {
      if (child.pid) process.kill(detached ? -child.pid : child.pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  };
  const stop = (cause: string) => {
    stoppedBecause ??= cause;
    kill();
    // Something that git started may have left the session, and still hold the pipes.
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  };
  const onAbort = () => stop(String(signal?.reason));
  const timer = setTimeout(stop, timeLimitMs, `it took more than ${timeLimitMs / 1000} seconds`);
  running.add(kill);
  signal?.addEventListener("abort", onAbort);
  child.stdout.on("data", (chunk: Buffer) => {
    output.push(chunk);
    size += chunk.length;
    if (size > MOST_OUTPUT_BYTES) stop("it holds too many files");
  });
  child.stderr.on("data", (chunk) => {
    said = (said + chunk).slice(-MOST_ERROR_TEXT);
  });
  child.stdin.on("error", () => {}).end(input);

  return new Promise<Buffer>((resolve, reject) => {
    child.on("error", (error) =>
      reject(codeOf(error) === "ENOENT" ? new Fault("Skills are fetched with git. Install it, and try again.") : error),
    );
    child.on("close", (code) =>
      code === 0 && !stoppedBecause ? resolve(Buffer.concat(output)) : reject(new GitFailure(stoppedBecause ?? said)),
    );
  }).finally(() => {
    clearTimeout(timer);
    running.delete(kill);
    signal?.removeEventListener("abort", onAbort);
  });
}

function environmentFor({ env, settings }: Run): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
  const given = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const added = Object.entries({ ...SETTINGS, ...settings });
  const numbered = added.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${given + index}`, key],
    [`GIT_CONFIG_VALUE_${given + index}`, value],
  ]);
  const count = String(given + added.length);
  return { ...Object.fromEntries([...inherited, ...numbered]), GIT_CONFIG_COUNT: count, ...ENVIRONMENT, ...env };
}
