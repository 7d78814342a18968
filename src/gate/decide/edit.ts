import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import type { Favour } from "../../changes/merge.js";
import { Conflict } from "../../changes/rebase.js";
import type { Rewrite } from "../../changes/rewrite.js";
import { type Edit, mapEdit, nameOf, refOf, withEdit } from "../../skills/edit.js";
import { acrossMoves } from "../../skills/moves.js";
import { parentsOf } from "../../skills/paths.js";
import { validateSkill } from "../../skills/validate.js";
import { assess, dangerIn } from "../assess.js";
import { comparisonWith, describeRewrite, diffBetween } from "../comparison.js";
import { disclosureOf } from "../disclosure.js";
import type { Gate, Store } from "../gate.js";
import { transition } from "../lifecycle.js";
import { actionOf } from "../policy/effects.js";
import { isUpToDate, rebaseEdit } from "../rebase/onto-live.js";
import { mergedFavouring, rebaseStampOf } from "../rebase/rebase.js";
import { requireMounted } from "../write/mounted.js";
import { abandonWrite } from "./decide.js";
import type { Outcome } from "./deciding.js";
import { type Decision, deciding, done } from "./deciding.js";

/** Makes the reviewer's own revision. It is judged like an agent's, gets a new card, and is never applied here. */
export function editChange(gate: Gate, id: string, decision: Decision, rewrite: Rewrite): Promise<Outcome> {
  return deciding(gate, id, "edit", decision, async (change, store) => {
    const assessment = await assessRewrite(gate, store, change, rewrite);
    if (assessment instanceof Refusal) return assessment;
    return () => {
      abandonWrite(gate, change);
      if (!isUpToDate(store, change.conflict ? mapEdit(assessment.edit, refOf) : change.edit)) return undefined;
      const { edit, review } = assessment;
      const effects = change.effects.filter((effect) => edit.some(({ folder }) => areNested(folder, effect.folder)));
      const revised = transition(gate, change, "edit", {
        by: decision.by,
        reason: describeRewrite(
          diffBetween(disclosureOf(gate, change), mapEdit(change.edit, gate.ledger.blobs.get), edit),
        ),
        assessment,
        details: {
          effects,
          action: actionOf(effects),
          skillName: nameOf(edit[0]?.folder ?? change.skillName),
          comparison: comparisonWith(gate, change, change.revision, edit),
          proposed: undefined,
          rebasedOn: undefined,
          sendBack: undefined,
          unmergedEdit: undefined,
        },
      });
      gate.ledger.changes.remember(review.linesKey, revised);
      gate.ledger.announcements.add("card", revised);
      return done(revised, { did: "revise" });
    };
  });
}

/** What a reviewer's edit starts from. In a conflict, that is the live files with the proposed side's lines. */
export function editToRevise(gate: Gate, change: Change): Edit {
  const store = gate.storeOf(change);
  const merged =
    change.conflict && !(store instanceof Refusal)
      ? mergedFavouring(gate, store, change, "proposed", false)
      : undefined;
  const isUsable = merged && !(merged instanceof Conflict) && merged.edit.length > 0;
  return isUsable ? merged.edit : mapEdit(change.edit, gate.ledger.blobs.get);
}

function areNested(a: string, b: string): boolean {
  return a === b || parentsOf(a).includes(b) || parentsOf(b).includes(a);
}

async function assessRewrite(gate: Gate, store: Store, change: Change, rewrite: Rewrite) {
  const rewritten = rewrite(editToRevise(gate, change), change.review.own ?? []);
  if (rewritten instanceof Refusal) return rewritten;
  const rebased = change.conflict ? rebaseEdit(store, rewritten, { judged: false }) : { edit: rewritten };
  if (rebased instanceof Conflict) return new Refusal("conflict", `The change stays as it was. ${rebased.cause}`);
  const { edit } = rebased;
  if (edit.length === 0)
    return new Refusal("nothing_left", `That would leave nothing of change ${change.id}. Discard it instead.`);
  const warnings = validate(store, edit);
  if (warnings instanceof Refusal) return new Refusal(warnings.code, `The change stays as it was. ${warnings.error}`);

  const assessment = await assess(gate, store, edit, { thorough: true, warnings, origin: change.origin });
  if (!change.conflict && assessment.review.linesKey === change.review.linesKey)
    return new Refusal("unchanged", `That leaves change ${change.id} as it is, so no revision was made.`);
  const danger = dangerIn(assessment.review);
  return danger
    ? new Refusal("dangerous", `The guard refused that edit, so the change stays as it was. ${danger}`)
    : assessment;
}

function validate({ skills }: Store, edit: Edit): string[] | Refusal {
  const warnings: string[] = [];
  for (const { folder, files, underHostRules, movePartner } of acrossMoves(edit).filter(
    ({ kind }) => kind !== "delete",
  )) {
    const live = skills.read(movePartner ?? folder).files;
    const hostRules = underHostRules ? skills.format.hostRules : undefined;
    const verdict = validateSkill(live, withEdit(live, files), skills.standardOf(folder, hostRules));
    if (verdict instanceof Refusal) return verdict;
    warnings.push(...verdict);
  }
  return warnings;
}

const REASONS: Record<Favour, string> = {
  live: "Kept the store's lines where both had changed.",
  proposed: "Took the proposed lines where both had changed.",
  both: "Kept the lines of both sides.",
};

/**
 * Makes the reviewer's revision of a change in conflict. What does not overlap is merged as ever, and nothing is
 * applied. An agent's change of which nothing is left is discarded.
 */
export function resolveConflict(gate: Gate, id: string, favour: Favour, decision: Decision): Promise<Outcome> {
  const move = { by: decision.by, reason: REASONS[favour] };
  return deciding(gate, id, "resolve", decision, async (change, store) => {
    const stamp = rebaseStampOf(gate, store, change);
    const assessment = await assessResolved(gate, store, change, favour);
    if (assessment instanceof Refusal) return assessment;
    return () => {
      if (rebaseStampOf(gate, store, change) !== stamp) return undefined;
      if (assessment.edit.length === 0) return done(transition(gate, change, "discard", move), { did: "discard" });
      const details = { proposed: undefined, rebasedOn: undefined, sendBack: undefined };
      const revised = transition(gate, change, "revise", { ...move, assessment, details });
      gate.ledger.changes.remember(revised.review.linesKey, revised);
      gate.ledger.announcements.add("card", revised);
      return done(revised, { did: "revise" });
    };
  });
}

async function assessResolved(gate: Gate, store: Store, change: Change, favour: Favour) {
  requireMounted(gate, store);
  const merged = mergedFavouring(gate, store, change, favour);
  const stillInConflict = ({ cause }: Conflict) =>
    new Refusal("conflict", `That does not end the conflict. ${cause} Mend that, or discard the change.`);
  if (merged instanceof Conflict && favour !== "live") return stillInConflict(merged);
  // Where the two cannot be merged at all, the store's side is the store as it is.
  const { edit = [], warnings = [] } = merged instanceof Conflict ? {} : merged;
  // Applying an update may write nothing, and still records which version the skill now follows.
  const emptied = change.source ? change.edit.map((skill) => ({ ...skill, files: [] })) : [];
  const options = { thorough: true, warnings, origin: change.origin, isFound: disclosureOf(gate, change).isFound };
  const assessment = await assess(gate, store, edit.length > 0 ? edit : emptied, options);
  const danger = dangerIn(assessment.review);
  return danger ? new Refusal("dangerous", `The guard stops it as it would then be written: ${danger}`) : assessment;
}
