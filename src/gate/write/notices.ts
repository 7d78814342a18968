import { quoted } from "../../base/refusal.js";
import type { Actor, Change } from "../../changes/change.js";
import { isPersonalChange } from "../../changes/change.js";
import type { Gate, Store } from "../gate.js";
import { shownNameOf } from "../library/locate.js";

/** A notice goes to every channel, and the name of a memory can tell what it is about. */
export const A_PERSONAL_FILE = "a personal file";

/** One person can stop a skill, so the others have to hear of it. Within a transaction. */
export function tellEveryone(gate: Gate, store: Store | undefined, by: Actor, what: string, change?: Change): void {
  gate.ledger.announcements.add("control", change, `${by.name} (${by.via}) ${what}.`, store?.name);
}

/** For a write that a person made alone and that no waiting card stood for. Undefined for any other. */
export function loneActOf(gate: Gate, change: Change): string | undefined {
  const { id, action, state } = change;
  const name = isPersonalChange(change) ? A_PERSONAL_FILE : quoted(shownNameOf(gate, change), 300);
  if (action === "disable") return `${state === "undone" ? "enabled" : "disabled"} ${name}, change ${id}`;
  return state === "undone" ? `undid change ${id} to ${name}` : undefined;
}
