import { spawnSync } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, Fault } from "../base/fault.js";
import { entryAt } from "./read.js";
import { giveToFolderOwner, makeFolders } from "./write.js";

const PATIENCE_MS = 2000;
const RETRY_MS = 5;
/** macOS takes the lock as it opens the file. Node has no name for the flag. */
const O_EXLOCK = 0x20;

/** Runs `work` holding an exclusive flock(2) on each file. The system lets go of them if this process dies. */
export function withFlocks<Result>(paths: readonly string[], work: () => Result): Result {
  const held: number[] = [];
  try {
    for (const path of paths.toSorted()) {
      const isNew = !entryAt(path);
      makeFolders(dirname(path));
      held.push(process.platform === "darwin" ? openLocked(path) : lockThroughCommand(path));
      if (isNew) giveToFolderOwner(path);
    }
    return work();
  } finally {
    for (const descriptor of held) closeSync(descriptor);
  }
}

/** Node cannot call flock. A lock belongs to the open file, so it stays with us when the command that took it has ended. */
function lockThroughCommand(path: string): number {
  const descriptor = openSync(path, "a");
  const { status, error } = spawnSync("flock", ["-x", "3"], {
    stdio: ["ignore", "ignore", "ignore", descriptor],
    timeout: PATIENCE_MS,
  });
  if (status === 0) return descriptor;
  closeSync(descriptor);
  if (codeOf(error) !== "ENOENT") throw stillLocked(path);
  throw new Fault(`Locking ${path} needs the command "flock". Install util-linux.`);
}

function openLocked(path: string): number {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; ) {
    try {
      return openSync(path, constants.O_WRONLY | constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
  throw stillLocked(path);
}

function stillLocked(path: string): Fault {
  return new Fault(`Another program keeps ${path} locked. Try again once it has finished.`);
}
