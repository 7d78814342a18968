import { quoted } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { GATE_ITSELF, waitsInStore } from "../../changes/change.js";
import type { FormerName } from "../../ledger/history.js";
import type { Edit, FileRef } from "../../skills/edit.js";
import { nameOf } from "../../skills/edit.js";
import type { Move } from "../../skills/moves.js";
import type { Gate, Store } from "../gate.js";
import { amend, transition } from "../lifecycle.js";

// All that follows a skill when it moves.

/** Within the transaction that records the write. What lies in the old folder is no longer anything's. */
export function followMove(gate: Gate, store: Store, move: Move, cause: Change): void {
  const { changes, moves, sources } = gate.ledger;
  const { from, to } = move;
  moves.set(store.id, [...(moves.get(store.id) ?? []), { from, to, at: Date.now(), change: cause.seq }]);
  sources.move(store, move);
  for (const waiting of changes.ofSkill(store.name, nameOf(from), { open: true, limit: -1 })) {
    if (waiting.edit.every(({ folder, kind }) => folder !== from || (kind === "create" && !waitsInStore(waiting))))
      continue;
    if (waitsInStore(waiting)) {
      const reason = `The skill has moved to ${quoted(to)}, where its outside edit is reported anew.`;
      transition(gate, waiting, "lapse", { by: GATE_ITSELF, reason, details: { edit: [] } });
    } else {
      // No stamp is empty, so it is merged and reviewed again in its new place.
      amend(gate, waiting, { ...relocated(waiting, (folder) => (folder === from ? to : folder)), rebasedOn: "" });
    }
  }
}

/** A closed change, with its skills where they have been moved since. */
export function withLaterMoves(gate: Gate, change: Change): Change {
  // An undo leaves the edit as it was applied.
  const since = change.state === "undone" ? change.createdAt : change.since;
  const later = movesSince(gate, change.storeId, since).filter((move) => move.change !== change.seq);
  return later.length > 0 ? { ...change, ...relocated(change, (folder) => placeAfter(later, folder)) } : change;
}

export function movesSince(gate: Gate, storeId: string, time: number) {
  return (gate.ledger.moves.get(storeId) ?? []).filter(({ at }) => at >= time);
}

export function placeAfter(moves: readonly Move[], folder: string): string {
  return moves.reduce((place, { from, to }) => (place === from ? to : place), folder);
}

function relocated({ edit, proposed, effects, state, skillName }: Change, placeOf: (folder: string) => string) {
  // The skills that are not in the store now have not moved: what an applied change deleted, and what another would
  // create.
  const absent = edit
    .filter(({ kind }) => kind === (state === "applied" ? "delete" : "create"))
    .map(({ folder }) => folder);
  const moved = (folder: string) => (absent.includes(folder) ? folder : placeOf(folder));
  const inNewPlaces = (given: Edit<FileRef>) =>
    given.map((skill) => ({
      ...skill,
      folder: moved(skill.folder),
      movePartner: skill.movePartner && moved(skill.movePartner),
    }));
  return {
    edit: inNewPlaces(edit),
    proposed: proposed && inNewPlaces(proposed),
    effects: effects.map((effect) => ({ ...effect, folder: moved(effect.folder) })),
    skillName: edit[0] ? nameOf(moved(edit[0].folder)) : skillName,
  };
}

/** What the skills of this name were called before. A name that was given up may since have gone to another skill. */
export function formerNamesOf(gate: Gate, name: string): FormerName[] {
  return [...gate.ledger.moves.all()].flatMap(([storeId, moves]) => {
    const former: FormerName[] = [];
    for (const { from, to, at } of moves.toReversed())
      if (nameOf(from) !== name && [name, ...former.map((each) => each.name)].includes(nameOf(to)))
        former.push({ storeId, name: nameOf(from), until: at });
    return former;
  });
}
