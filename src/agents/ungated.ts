import type { Gate, Store } from "../gate/gate.js";
import { pinOn } from "../gate/pins.js";
import { policyFor } from "../gate/policy.js";

const ANY_ACTION = ["create", "edit", "patch", "write_file", "remove_file", "delete"];

/** Whatever these origins do in these folders, policy would let it through unread: such a write needs no request. */
export function isUngated(gate: Gate, store: Store, folders: string[], origins: string[]): boolean {
  const asks = folders.flatMap((folder) =>
    ANY_ACTION.flatMap((action) => origins.map((origin) => ({ folder, action, origin }))),
  );
  const { mode, byRule } = policyFor(store, asks);
  return mode === "auto" && !byRule && !store.guardsAuto && !folders.some((folder) => pinOn(gate, store, folder));
}
