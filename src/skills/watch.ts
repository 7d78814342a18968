import { type FSWatcher, statSync, watch } from "node:fs";
import { join, posix } from "node:path";
import { attempt, codeOf, isAbsent, isDenied, messageOf } from "../base/fault.js";
import { isScratchFile } from "./paths.js";

function isLimit(error: unknown): boolean {
  return codeOf(error) === "ENOSPC" || codeOf(error) === "EMFILE";
}

/** Watches folders, since a store has far fewer of them than files. A single file can take a folder's place. */
export class FolderWatch {
  readonly #root: string;
  readonly #onProblem: (problem: string) => void;
  readonly #groups = new Map<string, Map<string, { watcher: FSWatcher; inode: string }>>();
  #hasReportedLimit = false;

  constructor(root: string, onProblem: (problem: string) => void) {
    this.#root = root;
    this.#onProblem = onProblem;
  }

  /** Makes these the group's folders. `onChange` gets the changed entry's path within the root. True if any is new. */
  set(group: string, folders: readonly string[], onChange: (path: string) => void): boolean {
    const earlier = this.#groups.get(group);
    const current: NonNullable<typeof earlier> = new Map();
    for (const folder of folders) {
      // A watch follows a link, so it is the target that must still be the same.
      const entry = attempt(() => statSync(join(this.#root, folder), { throwIfNoEntry: false }), undefined);
      const inode = `${entry?.ino}:${entry?.birthtimeMs}`;
      const kept = earlier?.get(folder);
      const watcher = kept?.inode === inode ? kept.watcher : entry && this.#watch(folder, onChange);
      if (watcher) current.set(folder, { watcher, inode });
    }
    for (const [folder, { watcher }] of earlier ?? []) if (current.get(folder)?.watcher !== watcher) watcher.close();
    if (current.size > 0) this.#groups.set(group, current);
    else this.#groups.delete(group);
    return [...current].some(([folder, { watcher }]) => earlier?.get(folder)?.watcher !== watcher);
  }

  #watch(folder: string, onChange: (path: string) => void): FSWatcher | undefined {
    try {
      const watcher = watch(join(this.#root, folder), { persistent: false }, (_, name) => {
        if (!name || !isScratchFile(name)) onChange(name ? posix.join(folder, name) : folder);
      });
      return watcher.on("error", (error) => {
        // macOS reports its limit only now, and for every watcher at once.
        if (isLimit(error) && !this.#hasReportedLimit) this.#report(error);
        this.#hasReportedLimit ||= isLimit(error);
        onChange(folder);
      });
    } catch (error) {
      if (!isAbsent(error) && !isDenied(error)) this.#report(error);
      return undefined;
    }
  }

  #report(error: unknown): void {
    const remedy = process.platform === "linux" ? "; raise fs.inotify.max_user_watches" : "";
    const cause = isLimit(error) ? `the system's limit is reached${remedy}` : messageOf(error);
    this.#onProblem(
      `Not every folder of ${this.#root} can be watched (${cause}). Edits there are noticed within two minutes.`,
    );
  }

  close(): void {
    for (const group of [...this.#groups.keys()]) this.set(group, [], () => {});
  }
}
