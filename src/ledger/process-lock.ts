import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { codeOf, diskFault } from "../base/fault.js";
import { entryAt } from "../skills/read.js";

/**
 * Takes a lock that only one process on this state can hold, and returns its release; or undefined
 * when it is taken. The system frees it when the process dies, so it never goes stale as a pid file does.
 */
export function takeLock(
  stateDir: string,
  name: "serve" | "git" | "sync",
  patienceMs: number,
): (() => void) | undefined {
  const file = join(stateDir, `${name}.lock`);
  let lock: Sqlite.Database | undefined;
  try {
    lock = new Sqlite(file, { timeout: patienceMs });
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return () => void lock?.close();
  } catch (error) {
    lock?.close();
    if (codeOf(error) === "SQLITE_BUSY") return undefined;
    throw diskFault(`lock ${file}`, error);
  }
}

/** Creates nothing where no gateway has ever run. Its patience outlasts another such check's hold on the lock. */
export function isServing(stateDir: string, patienceMs = 100): boolean {
  if (!entryAt(join(stateDir, "serve.lock"))) return false;
  const unlock = takeLock(stateDir, "serve", patienceMs);
  unlock?.();
  return !unlock;
}
