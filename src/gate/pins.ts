import type { Actor, Ask } from "../ledger/change.js";
import { nameOf } from "../skills/edit.js";
import { quoted, Refusal } from "../skills/refusal.js";
import type { Gate, Store } from "./gate.js";

export function pinKey(store: Store, folder: string): string {
  return `${store.name}/${folder}`;
}

export function pinOn(gate: Gate, store: Store, folder: string): Actor | "hermes" | undefined {
  return (
    gate.ledger.pins.get(pinKey(store, folder)) ?? (store.skills.hermes.isPinned(nameOf(folder)) ? "hermes" : undefined)
  );
}

/** Why these skills may not be written now, if any is pinned. */
export function pinRefusal(gate: Gate, store: Store, asks: readonly Pick<Ask, "folder">[]): Refusal | undefined {
  for (const { folder } of asks) {
    const pin = pinOn(gate, store, folder);
    if (!pin) continue;
    const how = pin === "hermes" ? "is pinned or locked in Hermes" : `was pinned by ${pin.name}`;
    return new Refusal(
      "pinned",
      `The skill ${quoted(nameOf(folder))} ${how}, so it cannot be changed until a person unpins it.`,
    );
  }
  return undefined;
}
