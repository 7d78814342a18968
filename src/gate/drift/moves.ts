import type { Change } from "../../changes/change.js";
import type { Edit } from "../../skills/edit.js";
import { describeMoves, movesIn, withMoves } from "../../skills/moves.js";
import type { Assessment } from "../assess.js";
import { baselineKey, isWatched, isWatchedElsewhere, openReportOn } from "../baseline.js";
import type { Gate, Store } from "../gate.js";
import type { Pause } from "../pause.js";
import { lapse } from "./accept.js";
import { announce } from "./announce.js";
import { compareSkill } from "./compare.js";

/*
 * Skills that were moved outside the gate are one report for their store, however many they are, since a person who
 * reorganises a library has done one thing.
 */

export function isReportOfMoves(report: Change | undefined): report is Change {
  return report !== undefined && movesIn(report.edit).length > 0;
}

/** Both halves of every move, from what was approved to what is there. */
export async function movesFound(gate: Gate, store: Store, pause: Pause): Promise<Edit> {
  const { index } = store.skills;
  const prefix = baselineKey(store, "");
  const approved = new Set(gate.ledger.baselines.keys(prefix).map((key) => key.slice(prefix.length)));
  const gone = [...approved].filter((folder) => !index.holds(folder));
  if (gone.length === 0) return [];
  index.forget();
  const isNew = (folder: string) => !approved.has(folder) && !isWatchedElsewhere(gate, store, folder);
  const halves: Edit = [];
  for (const folder of [...index.all().filter(isNew), ...gone].filter((each) => isWatched(gate, store, each))) {
    // One that cannot be read is told of when it is checked by itself.
    const found = await compareSkill(gate, store, folder, pause).catch(() => undefined);
    halves.push(...(found?.edit ?? []));
  }
  return withMoves(halves, [], () => true).filter(({ movePartner }) => movePartner);
}

/** Within a transaction. The reports that the moved skills had by themselves give way. */
export function reportMoves(gate: Gate, store: Store, assessment: Assessment, report: Change | undefined): void {
  const { edit } = assessment;
  for (const { folder } of edit) {
    const own = openReportOn(gate, store, folder);
    if (own?.id !== report?.id) lapse(gate, own, "It is one half of a move, which has a report of its own.");
  }
  const summary = `${describeMoves(movesIn(edit))} outside the gate`;
  const effects = edit.map(({ folder, itemKind }) => ({ folder, itemKind, action: "drift", origin: "drift" }));
  announce(gate, store, "card", assessment, { summary, effects }, report);
}
