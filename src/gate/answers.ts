import { quoted, type Refusal } from "../base/refusal.js";
import { type Change, isSentBack, nounOfChange } from "../changes/change.js";
import { checksWith } from "../changes/review.js";
import type { ProposalResult } from "../ledger/ledger.js";
import { storeFiles } from "../skills/edit.js";

export type { ProposalResult };

/** The codes of refusals that the same request may not meet again. */
export const MAY_PASS_LATER = ["queue_full", "busy", "fault", "rate_limited"];

const unchangedLive = (change: Change) => `The live ${nounOfChange(change)} is unchanged.`;
const CARRY_ON = "Carry on, and do not send it again.";

export function applied(change: Change): ProposalResult {
  const { id, skillName } = change;
  const message = `Saved: change ${id} to ${quoted(skillName)} was applied.`;
  return { success: true, status: "applied", id, ...withChecks(change, message, "") };
}

/** `otherwise` follows where no check has failed. */
function withChecks({ review, state }: Change, news: string, otherwise: string) {
  const lines = checksWith(review, "failed", "warning").map(
    ({ name, status, file, line, message }) =>
      `- ${name} ${status === "failed" ? "failed" : "warns"}${file ? ` at ${file}${line ? `:${line}` : ""}` : ""}: ${message}`,
  );
  const hasFailed = checksWith(review, "failed").length > 0;
  const mend = `It fails a check, so mend it now${otherwise && state === "pending" ? ". Your mend joins this change" : ""}.`;
  const message = [`${news} ${hasFailed ? mend : otherwise}`.trim(), ...lines].join("\n");
  return { message, ...(lines.length > 0 && { checks: checksWith(review, "failed", "warning") }) };
}

export function pending(change: Change, how: "new" | "folded" | "repeat"): ProposalResult {
  const { id, revision, skillName, sendBack } = change;
  const subject = `change ${id} to ${quoted(skillName)}`;
  const news = {
    new: `${subject} is waiting for a person to review it.`,
    folded: `this was added to ${subject}, which is waiting for a person to review it.`,
    repeat: `this is already waiting for review, as ${subject}.`,
  };
  const answer = { success: true, status: "pending", staged: true, id, revision } as const;
  if (sendBack && isSentBack(change)) {
    const message = `Not saved: this is ${subject}, which ${sendBack.by.name} sent back, saying: ${JSON.stringify(sendBack.reason)}. Propose it again with that mended.`;
    return { ...answer, message };
  }
  if (change.conflict) {
    const message = `Not saved: ${subject} overlaps a later edit, and waits for a person as a conflict. To settle it yourself, read the ${nounOfChange(change)} again and propose it anew.`;
    return { ...answer, message };
  }
  const waits = change.appliesWhenChecked ? `${subject} goes live once its checks have passed.` : news[how];
  return { ...answer, ...withChecks(change, `Not saved yet: ${waits} ${unchangedLive(change)}`, CARRY_ON) };
}

export function replaced(before: Change, change: Change): ProposalResult {
  const { id, revision, skillName, edit } = change;
  const paths = new Set(storeFiles(edit).map(({ path }) => path));
  const dropped = storeFiles(before.edit).flatMap(({ path }) => (paths.has(path) ? [] : quoted(path)));
  const rest = dropped.length > 0 ? ` It no longer touches ${dropped.slice(0, 10).join(", ")}.` : "";
  const message = `Not saved yet: this replaces change ${id} to ${quoted(skillName)}, as its revision ${revision}, which is waiting for a person to review it.${rest} ${unchangedLive(before)}`;
  return { success: true, status: "pending", staged: true, id, revision, ...withChecks(change, message, CARRY_ON) };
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
