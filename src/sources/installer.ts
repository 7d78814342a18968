import { isSystemError } from "../base/fault.js";
import type { Source } from "../changes/source.js";
import type { Store } from "../gate/index.js";
import type { SkillEdit } from "../skills/edit.js";
import { hashOf } from "../skills/files.js";
import { repositoryKey } from "./address.js";
import { type LockEntry, matchesLock, readLocks } from "./locks.js";

export function installerStampOf(lock: LockEntry | undefined): string | undefined {
  return lock && hashOf(JSON.stringify([lock.url, lock.ref, lock.path, lock.hash])).slice(0, 16);
}

/** Whether another installer has written the skill since its source was recorded. */
export function supersedes(lock: LockEntry, recorded: Source | undefined): boolean {
  if (!recorded) return true;
  // Frontmatter is the skill's own text: upstream, or an agent, must not move a skill to another source with it.
  const mayCount = lock.installer !== "gh skill" || repositoryKey(lock.url) === repositoryKey(recorded.url);
  return mayCount && installerStampOf(lock) !== recorded.lock;
}

/** The lock's entry for an outside edit that is its installer's work. Another's edit must not borrow the source's name. */
export function installerBehind(store: Store, { folder, kind }: SkillEdit<unknown>): LockEntry | undefined {
  try {
    const lock = kind === "delete" ? undefined : readLocks(store)(folder);
    // A hash may cover files that were not copied, or were rewritten, so it is not asked of a new skill.
    return lock && (kind === "create" || matchesLock(lock, store.skills.read(folder).files)) ? lock : undefined;
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}
