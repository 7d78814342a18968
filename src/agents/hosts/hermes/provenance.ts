import { GATE_ITSELF } from "../../../changes/change.js";
import type { Gate, Store } from "../../../gate/index.js";
import { nameOf } from "../../../skills/edit.js";

/** Something that Hermes' `.usage.json` should reflect. Only Hermes may write that file, so the plugin does it. */
interface Fact {
  kind: "created" | "patch" | "edit" | "archived" | "deleted" | "restored";
  name: string;
  byBackground: boolean;
  /** What Hermes has noted since this time covers the fact. */
  at: number;
}

/** In auto mode Hermes' own tool writes and notes a change first, and the gate records it afterwards. */
const HEAD_START_MS = 60_000;

/** Undefined when nothing has happened since `markNoted`. */
export async function factsToNote(gate: Gate, store: Store): Promise<{ facts: Fact[]; upTo: number } | undefined> {
  const unread = () => gate.history.read({ limit: 0 }).total - (gate.agents.hermesNoted.get(store.id) ?? 0);
  if (unread() <= 0) return undefined;
  // The lock keeps the count and the events together.
  const { total, events } = await gate.transaction(() => gate.history.read({ limit: Math.max(0, unread()) }));
  const facts = events.flatMap(({ event, id, store: name, timestamp, via }) => {
    if (name !== store.name || !id || (event !== "applied" && event !== "undone")) return [];
    const at = Date.parse(timestamp) - (via === GATE_ITSELF.via ? HEAD_START_MS : 0);
    return factsOf(gate, store, { id, isUndo: event === "undone", at });
  });
  return { facts, upTo: total };
}

export function markNoted(gate: Gate, store: Store, upTo: number): Promise<void> {
  return gate.transaction(() =>
    gate.agents.hermesNoted.set(store.id, Math.max(upTo, gate.agents.hermesNoted.get(store.id) ?? 0)),
  );
}

function factsOf(gate: Gate, store: Store, { id, isUndo, at }: { id: string; isUndo: boolean; at: number }): Fact[] {
  const change = gate.changes.byId(id);
  // A disabled skill comes back as it was, and accepting drift says nothing about who wrote it.
  if (change?.kind !== "proposal") return [];
  return change.edit.flatMap(({ folder, kind }): Fact | [] => {
    const name = nameOf(folder);
    const effects = change.effects.filter((effect) => nameOf(effect.folder) === name);
    const byBackground = effects.some(({ action, origin }) => action === kind && origin === "background_review");
    const fact = { name, byBackground, at };
    // An old event must not touch the record of what has taken the name since.
    const isLive = store.skills.index.holds(folder);
    const isGone = () => store.skills.candidates(name, { nested: true }).length === 0;
    if (kind === "update") {
      const isPatch = effects.every(({ action }) => action === "patch");
      return isLive && !isUndo ? { ...fact, kind: isPatch ? "patch" : "edit" } : [];
    }
    if ((kind === "create") !== isUndo) return isLive ? { ...fact, kind: isUndo ? "restored" : "created" } : [];
    return isGone() ? { ...fact, kind: byBackground && !isUndo ? "archived" : "deleted" } : [];
  });
}
