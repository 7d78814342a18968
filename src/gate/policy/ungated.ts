import { ACTIONS } from "../../changes/request.js";
import type { Gate, Store } from "../gate.js";
import { pinRefusal } from "./pins.js";
import { policyFor, type Subject } from "./rules.js";

// Only a request can be a `put`.
const OWN_ACTIONS = ACTIONS.filter((action) => action !== "put");

/** Whether policy would let this through unread: no mode, rule, guard or pin has a say. */
export function passesUnread(gate: Gate, store: Store, subject: Subject): boolean {
  if (subject.effects.some(({ isThirdParty }) => isThirdParty)) return false;
  const { mode, byRule } = policyFor(store, subject);
  return mode === "auto" && !byRule && !store.guardsAuto && !pinRefusal(gate, store, subject.effects);
}

/** Whatever these origins do in these folders would pass unread, so such a write needs no request. */
export function isUngated(gate: Gate, store: Store, folders: string[], origins: string[]): boolean {
  const effects = folders.flatMap((folder) =>
    OWN_ACTIONS.flatMap((action) => origins.map((origin) => ({ ...store.skills.itemAt(folder), action, origin }))),
  );
  return passesUnread(gate, store, { effects });
}
