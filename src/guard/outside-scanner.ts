import { spawn } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { isExecutable, type SkillFiles } from "../skills/files.js";
import type { Finding } from "./finding.js";
import { readSarif } from "./sarif.js";
import { capped, introduced, type ScanHit } from "./scan.js";
import { findTokens } from "./secrets.js";

type Problem = { problem: string };

const TIME_LIMIT_MS = 60_000;
const MOST_OUTPUT_BYTES = 16 * 1024 * 1024;

/** The config may take a token from a variable of any name, so values are checked too. A scanner's own API key stays. */
function scannerEnvironment(): NodeJS.ProcessEnv {
  const isChatToken = (value: string) => /^(?:xox|xapp|\d+:|[MNO]\w+\.)/.test(value) && findTokens(value).length > 0;
  const isOurs = (name: string) => /^(?:SKILLGATE|TELEGRAM|DISCORD|SLACK)_|(?:^|_)TOKEN$/i.test(name);
  return Object.fromEntries(
    Object.entries(process.env).filter(([name, value = ""]) => !isOurs(name) && !isChatToken(value)),
  );
}

function run(command: readonly string[], cwd: string, timeLimitMs: number) {
  return new Promise<{ output: string; status: number } | Problem>((settle) => {
    const [program = "", ...args] = command;
    // Its own process group, so that the time limit also ends whatever the scanner started.
    const detached = process.platform !== "win32";
    const child = spawn(program, args, {
      cwd,
      detached,
      env: scannerEnvironment(),
      stdio: ["ignore", "pipe", "ignore"],
    });
    const stop = (problem: string) => {
      clearTimeout(timer);
      try {
        if (child.pid !== undefined) process.kill(detached ? -child.pid : child.pid, "SIGKILL");
      } catch {
        // It has ended by itself.
      }
      child.stdout?.destroy();
      settle({ problem });
    };
    const timer = setTimeout(() => stop("the scanner did not finish within its time limit"), timeLimitMs);
    const chunks: Buffer[] = [];
    let size = 0;
    child.stdout?.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MOST_OUTPUT_BYTES) stop("the scanner wrote more than 16 MiB");
      else chunks.push(chunk);
    });
    child.on("error", (error: NodeJS.ErrnoException) => {
      stop(`the scanner could not be started (${error.code}); check guard.command`);
    });
    child.on("close", (status, signal) => {
      clearTimeout(timer);
      if (status === null) settle({ problem: `the scanner was ended by ${signal}` });
      else settle({ output: Buffer.concat(chunks).toString(), status });
    });
  });
}

async function scanCopy(
  command: readonly string[],
  name: string,
  files: SkillFiles,
  deadline: number,
): Promise<ScanHit[] | Problem> {
  const root = await realpath(await mkdtemp(join(tmpdir(), "skillgate-scan-")));
  try {
    // Scanners compare the folder's name with the skill's. They start beside it, where no file of the skill can pass
    // for their own config or for a module.
    const dir = join(root, /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u.test(name) ? name : "skill");
    for (const [path, { bytes, mode }] of files) {
      const target = resolve(dir, path);
      if (!target.startsWith(dir + sep)) return { problem: "a file's path leads out of the skill" };
      await mkdir(dirname(target), { recursive: true });
      await writeFile(target, bytes, { mode: isExecutable(mode) ? 0o700 : 0o600 });
    }
    const cwd = await mkdtemp(join(root, ".work-"));
    const filled = command.map((argument) => argument.split("{dir}").join(dir));
    const result = await run(filled, cwd, Math.max(0, deadline - performance.now()));
    return "problem" in result ? result : readSarif(result.output, result.status, dir, files);
  } finally {
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The time limit covers both runs: the skill as proposed and, if that finds anything, the skill as it is. */
export async function runOutsideScanner(
  command: readonly string[],
  skill: { name: string; before: SkillFiles; after: SkillFiles },
  timeLimitMs = TIME_LIMIT_MS,
): Promise<{ findings: Finding[] } | Problem> {
  if (skill.after.size === 0) return { findings: [] };
  const deadline = performance.now() + timeLimitMs;
  try {
    const now = await scanCopy(command, skill.name, skill.after, deadline);
    if ("problem" in now) return now;
    const needsBaseline = now.length > 0 && skill.before.size > 0;
    const earlier = needsBaseline ? await scanCopy(command, skill.name, skill.before, deadline) : [];
    // Without a baseline every finding counts: "not scanned" would let a dangerous one into the queue.
    return { findings: capped(introduced("problem" in earlier ? [] : earlier, now)) };
  } catch (error) {
    return { problem: `the scanner could not be run (${(error as NodeJS.ErrnoException).code ?? String(error)})` };
  }
}
