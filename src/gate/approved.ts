import { MAX_FILE_BYTES, SKILL_FILE, type SkillFiles, sizeOf } from "../skills/files.js";
import { byClass, confidentialUnder } from "../skills/own-files.js";
import { isStandIn } from "../skills/stand-in.js";
import { baselineOf, isWatched, isWatchedElsewhere } from "./baseline.js";
import type { Gate, Store } from "./gate.js";
import { exclusive } from "./write/journal.js";
import { rememberMounted, requireMounted } from "./write/mounted.js";
import { movesSince, placeAfter } from "./write/moves.js";

/**
 * What is approved of a skill now, without its confidential files. Empty when it is no approved skill of this store.
 * Where drift is not watched, all that is live counts as approved.
 */
export function approvedSkill(gate: Gate, store: Store, folder: string): Promise<SkillFiles> {
  // With the lock held, no write is half done.
  return exclusive(gate, (): SkillFiles => {
    requireMounted(gate, store);
    rememberMounted(gate, store);
    if (store.skills.whyUnwatched(folder) || isWatchedElsewhere(gate, store, folder)) return new Map();
    const files = isWatched(gate, store, folder)
      ? new Map([...baselineOf(gate, store, folder)].map(([path, ref]) => [path, gate.ledger.blobs.get(ref)]))
      : store.skills.read(folder).files;
    const held: SkillFiles = new Map();
    for (const [path, file] of byClass(confidentialUnder(store.skills.isOwn), files).parts) {
      if (!isStandIn(file) && sizeOf(file) <= MAX_FILE_BYTES) held.set(path, { bytes: file.bytes, mode: file.mode });
      else gate.warn(`${folder}/${path} is too large or no ordinary file, so other machines do not get it.`);
    }
    return held.has(SKILL_FILE) ? held : new Map();
  });
}

/** The changes to this store that were applied or undone after one mark of the history and up to another. */
export function writtenBetween(gate: Gate, store: Store, from: number, to: number) {
  const changes = gate.ledger.history
    .written(store.id, from, to)
    .flatMap((seq) => gate.ledger.changes.bySeq(seq) ?? []);
  // An undo writes where the skill lies now.
  const folders = changes.flatMap(({ edit, createdAt }) =>
    edit.flatMap(({ folder }) => [folder, placeAfter(movesSince(gate, store.id, createdAt), folder)]),
  );
  return { ids: changes.map(({ id }) => id), folders };
}
