import { Refusal } from "../base/refusal.js";
import type { Change } from "../changes/change.js";
import type { Gate } from "./gate.js";
import { disabledSkills } from "./policy/pins.js";
import { saveEditedCopies } from "./write/pending-folder.js";

/** Content that is in no store, and would be lost with the ledger. */
export interface LedgerContents {
  waiting: Change[];
  /** How many a follower has not sent to its gateway yet. */
  unsent: number;
  /** The changes that took them out. */
  disabled: Change[];
  /** The own files of deleted skills, by their paths in the store. */
  ownFiles: { store: string; path: string }[];
}

export function onlyInLedger(gate: Gate): LedgerContents {
  const written = (["applied", "undone"] as const).flatMap((state) => gate.changes.list({ state, limit: -1 }));
  // Of a store that has left the config, nothing is known to have come back.
  const isStillOut = (change: Change) => {
    const store = gate.storeOf(change);
    if (store instanceof Refusal) return change.state === "applied";
    return disabledSkills(gate, store, change.edit[0]?.folder ?? "").some(({ id }) => id === change.id);
  };
  const missingOwnFiles = (change: Change) => {
    const store = gate.storeOf(change);
    return (change.ownFiles ?? [])
      .filter(({ path }) => store instanceof Refusal || store.skills.readFile(path) === undefined)
      .map(({ path }) => ({ store: change.store, path }));
  };
  return {
    waiting: gate.changes.list({ limit: -1 }),
    unsent: gate.fleet.unsent(),
    disabled: written.filter((change) => change.action === "disable" && isStillOut(change)),
    ownFiles: written.filter(({ ownFiles }) => ownFiles).flatMap(missingOwnFiles),
  };
}

/** Before the views go, so that what a person typed into one is kept. */
export function saveAllEditedCopies(gate: Gate): void {
  for (const change of gate.changes.list({ limit: -1 })) saveEditedCopies(gate, change);
}
