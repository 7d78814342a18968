import { quoted, type Refusal } from "../base/refusal.js";
import { type Change, isSentBack, nounOfChange } from "../changes/change.js";
import type { ProposalResult } from "../ledger/ledger.js";
import { storeFiles } from "../skills/edit.js";

export type { ProposalResult };

const unchangedLive = (change: Change) => `The live ${nounOfChange(change)} is unchanged.`;
const CARRY_ON = "Carry on, and do not send it again.";

export function applied({ id, skillName }: Change): ProposalResult {
  return { success: true, status: "applied", id, message: `Saved: change ${id} to ${quoted(skillName)} was applied.` };
}

export function pending(change: Change, how: "new" | "folded" | "repeat"): ProposalResult {
  const { id, revision, skillName, sendBack } = change;
  const subject = `change ${id} to ${quoted(skillName)}`;
  const news = {
    new: `${subject} is waiting for a person to review it.`,
    folded: `this was added to ${subject}, which is waiting for a person to review it.`,
    repeat: `this is already waiting for review, as ${subject}.`,
  };
  const message =
    sendBack && isSentBack(change)
      ? `Not saved: this is ${subject}, which ${sendBack.by.name} sent back, saying: ${JSON.stringify(sendBack.reason)}. Propose it again with that mended.`
      : `Not saved yet: ${news[how]} ${unchangedLive(change)} ${CARRY_ON}`;
  return { success: true, status: "pending", staged: true, id, revision, message };
}

export function replaced(before: Change, { id, revision, skillName, edit }: Change): ProposalResult {
  const paths = new Set(storeFiles(edit).map(({ path }) => path));
  const dropped = storeFiles(before.edit).flatMap(({ path }) => (paths.has(path) ? [] : quoted(path)));
  const rest = dropped.length > 0 ? ` It no longer touches ${dropped.slice(0, 10).join(", ")}.` : "";
  const message = `Not saved yet: this replaces change ${id} to ${quoted(skillName)}, as its revision ${revision}, which is waiting for a person to review it.${rest} ${unchangedLive(before)} ${CARRY_ON}`;
  return { success: true, status: "pending", staged: true, id, revision, message };
}

export function suppressed(change: Change): ProposalResult {
  const { id } = change;
  const message = `Nothing was saved: ${nounOfChange(change)} changes are switched off here (evolution_mode is readonly). Do not retry.`;
  return { success: true, status: "suppressed", suppressed: true, id, message };
}

export function unchanged(): ProposalResult {
  return { success: true, status: "unchanged", message: "The store already holds this, so nothing was changed." };
}

export function withdrawn(change: Change): ProposalResult {
  const message = `This takes back all of change ${change.id}, so that no longer waits. ${unchangedLive(change)}`;
  return { success: true, status: "unchanged", message };
}

export function refused({ code, error }: Refusal, change?: Change): ProposalResult {
  return { success: false, status: "refused", code, error, ...(change && { id: change.id }) };
}
