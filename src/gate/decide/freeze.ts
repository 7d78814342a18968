import { quoted, Refusal } from "../../base/refusal.js";
import type { Actor } from "../../changes/change.js";
import { isAmong } from "../../config/store-lookup.js";
import { skillAt } from "../../skills/kinds.js";
import type { Gate, Store } from "../gate.js";
import { amend } from "../lifecycle.js";
import { ONLY_LISTED_SHELL_USERS } from "../policy/authorize.js";
import { EVERY_STORE } from "../policy/freezes.js";
import { approverOf } from "../policy/votes.js";
import { exclusive } from "../write/journal.js";
import { tellEveryone } from "../write/notices.js";

export interface FreezeFact {
  did: "freeze" | "unfreeze";
  /** Their names. Absent, it is every store. */
  stores: string[] | undefined;
}

/** Stops every new write to these stores, or to all. Anyone who may decide can. */
export function freeze(gate: Gate, stores: readonly Store[] | undefined, by: Actor): Promise<FreezeFact> {
  const { freezes, checksDue, changes, announcements } = gate.ledger;
  const names = stores?.map(({ name }) => name);
  return exclusive(gate, () => {
    for (const store of stores ?? [undefined]) {
      if (freezes.get(store?.id ?? EVERY_STORE)) continue;
      if (store) gate.remember(store);
      freezes.set(store?.id ?? EVERY_STORE, { by, since: Date.now() });
      record(gate, "frozen", store, by);
    }
    // What only waited for its checks now waits for a person, even if they end after the thaw.
    for (const change of checksDue.keys().flatMap((id) => changes.byId(id) ?? [])) {
      if (change.appliesWhenChecked && isAmong(names, change.store))
        announcements.add("card", amend(gate, change, { appliesWhenChecked: undefined }));
    }
    return { did: "freeze", stores: names };
  });
}

/** Lifts the freezes of these stores, or all that there are. Nothing that waits goes live by it. */
export async function unfreeze(
  gate: Gate,
  stores: readonly Store[] | undefined,
  by: Actor,
): Promise<FreezeFact | Refusal> {
  // Rules name people for single skills, and a freeze is about all of them.
  if (gate.config.approvers.length > 0 && !approverOf(gate.config, by))
    return new Refusal("not_allowed", `Only an approver may unfreeze. ${ONLY_LISTED_SHELL_USERS}`);
  const { freezes } = gate.ledger;
  return exclusive(gate, (): FreezeFact | Refusal => {
    if (stores && freezes.get(EVERY_STORE))
      return new Refusal(
        "frozen",
        "Every store is frozen at once. Unfreeze them all, in the shell or in a private chat.",
      );
    const lifted = freezes.keys().filter((id) => stores?.some((store) => store.id === id) ?? true);
    if (lifted.length === 0) return new Refusal("not_frozen", `Nothing is frozen${stores ? " there" : ""}.`);
    for (const storeId of lifted) freezes.delete(storeId);
    const thawed = stores?.filter(({ id }) => lifted.includes(id));
    for (const store of thawed ?? [undefined]) record(gate, "unfrozen", store, by);
    return { did: "unfreeze", stores: thawed?.map(({ name }) => name) };
  });
}

function record(gate: Gate, event: "frozen" | "unfrozen", store: Store | undefined, by: Actor): void {
  // A channel reads the history of its own stores.
  for (const { name } of store ? [store] : gate.config.stores)
    gate.ledger.history.record(event, { store: name, ...skillAt("") }, by);
  tellEveryone(gate, store, by, `has ${event} ${store ? `the store ${quoted(store.name)}` : "every store"}`);
  gate.ledger.cards.outdateOpen();
}
