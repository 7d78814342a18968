import { quoted, Refusal } from "../../base/refusal.js";
import type { Actor } from "../../changes/change.js";
import type { Gate, Store } from "../gate.js";

export interface Freeze {
  /** Absent for every store, even one that comes later. */
  store?: string;
  by: Actor;
  since: number;
}

/** The key of the freeze of every store. No store's id is empty. */
export const EVERY_STORE = "";

/** What is frozen, by whom and since when: all of it, or what bears on one store. */
export function freezesOn(gate: Gate, store?: Store): Freeze[] {
  return [...gate.ledger.freezes.all()].flatMap(([id, freeze]) => {
    if (id === EVERY_STORE) return freeze;
    return !store || store.id === id ? { ...freeze, store: gate.ledger.storeNames.nameOf(id) } : [];
  });
}

export function freezeRefusal(gate: Gate, store: Store): Refusal | undefined {
  const [freeze] = freezesOn(gate, store);
  const what = freeze?.store ? `the store ${quoted(freeze.store)}` : "every store";
  return (
    freeze &&
    new Refusal(
      "frozen",
      `${freeze.by.name} has frozen ${what}, so nothing new goes live until an approver unfreezes it.`,
    )
  );
}
