import { isSystemError } from "../base/fault.js";
import type { Config } from "../config/config.js";
import { Ledger } from "../ledger/ledger.js";
import type { Gate, Store } from "./gate.js";
import { exclusive } from "./write/journal.js";
import { isMounted } from "./write/mounted.js";

/** Reads the whole ledger without opening a gate, which would write. Throws when it is damaged. */
export async function requireSoundLedger({ stateDir }: Config): Promise<void> {
  const { database } = await Ledger.open(stateDir);
  try {
    database.requireSound();
  } finally {
    database.close();
  }
}

/** Holding the lock finishes every write that can be finished, a running gateway's too. What is left is stuck. */
export function stuckWrites(gate: Gate): Promise<{ id: string; store: string }[]> {
  return exclusive(gate, () =>
    [...gate.ledger.intents.all()].map(([id, { store }]) => ({ id, store: gate.ledger.storeNames.nameOf(store) })),
  );
}

export function isLedgerNewer(gate: Gate): boolean {
  return gate.ledger.database.isNewer();
}

/** Throws once a later release has migrated the ledger. */
export function requireKnownSchema(gate: Gate): void {
  gate.ledger.database.knownVersion();
}

/** A project's store is not among them, since repositories and worktrees come and go. */
export function vanishedStores(gate: Gate): Store[] {
  return gate.stores.filter((store) => {
    try {
      return !store.project && !isMounted(gate, store);
    } catch (error) {
      // A mount that has gone stale answers with an error.
      if (isSystemError(error)) return true;
      throw error;
    }
  });
}
