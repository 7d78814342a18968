import { basename } from "node:path";
import { Refusal } from "../base/refusal.js";
import { waitsInStore } from "../changes/change.js";
import type { Source } from "../changes/source.js";
import type { Gate, Store } from "../gate/index.js";
import { nameOf } from "../skills/edit.js";
import type { SkillFile } from "../skills/files.js";
import { repositoryKey } from "./address.js";
import { skillsIn } from "./catalogue.js";
import { settle, skillsCalled } from "./choose.js";
import { installerStampOf } from "./installer.js";
import type { LockEntry } from "./locks.js";
import { gitTreeId, matchesLock } from "./locks.js";
import type { Repository } from "./repository.js";

/** Records a lock's entry as a skill's source, with the version that was installed where the history up to `head` has it. */
export async function adopt(
  gate: Gate,
  { store, folder, lock }: { store: Store; folder: string; lock: LockEntry },
  repository: Repository,
  head: string,
): Promise<Refusal | undefined> {
  const recorded = gate.sources.of(store, folder);
  const [latest] = gate.changes.ofSkill(store.name, nameOf(folder), { open: false, limit: 1 });
  const wasReverted = latest && waitsInStore(latest) && latest.state === "discarded";
  const live = store.skills.read(folder).files;
  if (recorded && wasReverted && !matchesLock(lock, live)) {
    const kept = { ...gate.sources.withContent(recorded), lock: installerStampOf(lock) };
    await gate.transaction(() => gate.sources.adopt(store, folder, kept));
    return undefined;
  }

  const { url, ref, installer } = lock;
  const installed = await findInstalled(repository, head, nameOf(folder), lock, gitTreeId(live));
  if (installed instanceof Refusal) return installed;
  const isMoved = recorded && repositoryKey(recorded.url) !== repositoryKey(url);
  const source: Source<SkillFile> = {
    ...{ url, ref, installer, lock: installerStampOf(lock) },
    ...installed,
    formerUrl: isMoved ? recorded.url : recorded?.formerUrl,
  };
  await gate.transaction(() => {
    gate.remember(store);
    gate.sources.adopt(store, folder, source);
  });
  return undefined;
}

/** Where a lock has only the name, and several skills go by it, the one with the installed version is meant. */
async function findInstalled(repository: Repository, head: string, name: string, lock: LockEntry, liveTree: string) {
  const fitting = lock.path === undefined ? skillsCalled(await skillsIn(repository, head, "", name), name) : [];
  const paths = fitting.length > 0 ? fitting.map(({ path }) => path) : [lock.path ?? name];
  for (const path of paths) {
    const version = await installedVersion(repository, head, path, lock, liveTree);
    if (version) return { path, ...version };
  }
  if (fitting.length === 0) return { path: lock.path ?? name };
  const choice = settle(name, fitting);
  return "refusal" in choice ? choice.refusal : { path: choice.skill.path };
}

async function installedVersion(repository: Repository, head: string, path: string, lock: LockEntry, liveTree: string) {
  const versions = await repository.versions(head, path);
  const byId = versions.find(({ tree }) => tree === lock.hash);
  const known = byId ?? versions.find(({ tree }) => tree === liveTree);
  const toHash = byId || lock.hash.length <= 16 || lock.hash.length === 40 ? [] : versions;
  for (const version of [...toHash, ...(known ? [known] : [])]) {
    const { commit } = version;
    const skill = await repository.skillAt(commit, path);
    if (skill instanceof Refusal || (version !== known && !matchesLock(lock, skill.files))) continue;
    const files = [...skill.files].filter(([file]) => wasCopied(lock, file));
    return { commit, tree: await repository.versionOf(commit, path, version.tree), files };
  }
  return undefined;
}

/** What an installer left out was not removed by anybody. */
function wasCopied({ installer, files }: LockEntry, path: string): boolean {
  return files?.includes(path) ?? !(installer === "the skills CLI" && basename(path) === "metadata.json");
}
