import { posix } from "node:path";
import { expandHome } from "../../base/home.js";
import { quoted, Refusal } from "../../base/refusal.js";
import type { Actor, Effect } from "../../changes/change.js";
import { nameOf } from "../../skills/edit.js";
import { indexKeyOf, kindOf } from "../../skills/kinds.js";
import type { Gate, Store } from "../gate.js";

export function pinKey(store: Store, folder: string): string {
  return `${store.id}/${folder}`;
}

export function pinnedFolders(gate: Gate, store: Store): string[] {
  return gate.ledger.pins.keys(pinKey(store, "")).map((key) => key.slice(store.id.length + 1));
}

/** A pin follows a skill that was moved to another category. */
export function pinKeyOf(gate: Gate, store: Store, folder: string): string | undefined {
  const pinned = pinnedFolders(gate, store);
  const keyOf = (each: string) => indexKeyOf(store.skills.itemAt(each));
  const isMoved = (other: string) => keyOf(other) === keyOf(folder) && !store.skills.index.holds(other);
  const found = pinned.includes(folder) ? folder : pinned.find(isMoved);
  return found && pinKey(store, found);
}

export function pinOn(gate: Gate, store: Store, folder: string): Actor | "host" | undefined {
  const key = pinKeyOf(gate, store, folder);
  return (
    (key ? gate.ledger.pins.get(key) : undefined) ??
    (store.skills.format.records.isPinned(nameOf(folder)) ? "host" : undefined)
  );
}

/** The changes that took a skill of this name or path out of the store and whose skill is still out, newest first. */
export function disabledSkills(gate: Gate, store: Store, name: string) {
  const closed = gate.changes.ofSkill(store.name, nameOf(name), { open: false, limit: -1 });
  // Enabling is mostly an undo, but is a change of its own where it took a review.
  const isEnabledSince = (folder: string, time: number) =>
    closed.some(
      ({ action, state, edit, since }) =>
        action === "enable" && state === "applied" && since >= time && edit[0]?.folder === folder,
    );
  return closed.filter(
    ({ action, state, edit, since }) =>
      action === "disable" &&
      state === "applied" &&
      edit.some(
        ({ folder }) => `/${folder}`.endsWith(posix.join("/", expandHome(name))) && !isEnabledSince(folder, since),
      ),
  );
}

/** Why these skills may not be written now, if any is pinned. */
export function pinRefusal(gate: Gate, store: Store, effects: readonly Pick<Effect, "folder">[]): Refusal | undefined {
  for (const { folder } of effects) {
    const pin = pinOn(gate, store, folder);
    if (!pin) continue;
    const how =
      pin === "host" ? `is pinned or locked in ${store.skills.format.records.host}` : `was pinned by ${pin.name}`;
    return new Refusal(
      "pinned",
      `The ${kindOf(store.skills.itemAt(folder)).noun} ${quoted(nameOf(folder))} ${how}, so it cannot be changed until a person unpins it.`,
    );
  }
  return undefined;
}
