import type { Change } from "../changes/change.js";
import { indexKeyOf } from "../skills/kinds.js";
import type { Gate } from "./gate.js";

/** A card names this many other changes to its skill. Past that it says only that there are several. */
export const MOST_SIBLINGS = 3;

function namesIn({ edit }: Change): string[] {
  return [...new Set(edit.map(indexKeyOf))];
}

/** The other open changes to its skills, newest first: at most one more than a card names. */
export function siblingsOf(gate: Gate, change: Change): Change[] {
  const all = namesIn(change).flatMap((name) =>
    gate.changes.ofSkill(change.store, name, { open: true, limit: MOST_SIBLINGS + 2 }),
  );
  const others = new Map(all.filter(({ seq }) => seq !== change.seq).map((other) => [other.seq, other]));
  return [...others.values()].slice(0, MOST_SIBLINGS + 1);
}

/** For a change that has opened or closed. Among many, the other cards read as before, and are left alone. */
export function redrawSiblings(gate: Gate, change: Change): void {
  for (const name of namesIn(change)) gate.ledger.changes.redrawCardsOf(change.store, name, MOST_SIBLINGS + 2);
}
