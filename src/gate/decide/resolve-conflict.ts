import { Refusal } from "../../base/refusal.js";
import type { Favour } from "../../changes/merge.js";
import { Conflict } from "../../changes/rebase.js";
import type { Change } from "../../ledger/change.js";
import { type Edit, mapEdit } from "../../skills/edit.js";
import type { Gate, Store } from "../gate.js";
import { transition } from "../lifecycle.js";
import { assess, dangerIn } from "../propose/assess.js";
import { rebaseEdit } from "../rebase/onto-live.js";
import { rebaseStampOf } from "../rebase/rebase.js";
import { requireMounted } from "../write/mounted.js";
import { deciding } from "./attempt.js";
import type { Outcome } from "./result.js";
import { type Decision, done } from "./result.js";

/** Whose lines stand where local edits and upstream's overlap. */
export type ConflictSide = "mine" | "upstream";

const SIDES: Record<ConflictSide, { favour: Favour; reason: string }> = {
  mine: { favour: "live", reason: "Kept the local lines where both had changed." },
  upstream: { favour: "proposed", reason: "Took upstream's lines where both had changed." },
};

/** Makes the reviewer's revision of an update in conflict. What does not overlap is merged as ever, and nothing is applied. */
export function resolveConflict(gate: Gate, id: string, side: ConflictSide, decision: Decision): Promise<Outcome> {
  const { favour, reason } = SIDES[side];
  return deciding(gate, id, "resolve", decision, async (change, store) => {
    const stamp = rebaseStampOf(gate, store, change);
    const assessment = await merge(gate, store, change, favour);
    if (assessment instanceof Refusal) return assessment;
    return () => {
      if (rebaseStampOf(gate, store, change) !== stamp) return undefined;
      const details = { proposed: undefined, rebasedOn: undefined };
      const revised = transition(gate, change, "revise", { by: decision.by, reason, assessment, details });
      gate.ledger.announcements.add("card", revised);
      return done(revised, { did: "revise" });
    };
  });
}

async function merge(gate: Gate, store: Store, change: Change, favour: Favour) {
  requireMounted(gate, store);
  const proposed = mapEdit(change.proposed ?? change.edit, gate.ledger.blobs.get);
  const merged = rebaseEdit(store, proposed, { judged: true, favour });
  if (merged instanceof Conflict)
    return new Refusal("conflict", `That does not end the conflict. ${merged.cause} Mend that, or discard the change.`);
  // Applying it may write nothing, and still records which version the skill now follows.
  const edit: Edit = merged.edit.length > 0 ? merged.edit : proposed.map((skill) => ({ ...skill, files: [] }));
  const assessment = await assess(gate.config, store, edit, { thorough: true, warnings: merged.warnings });
  const danger = dangerIn(assessment.review);
  if (danger) return new Refusal("dangerous", `The guard stops it as it would then be written: ${danger}`);
  return assessment;
}
