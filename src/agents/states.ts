import type { ChangeSummary } from "../gate/index.js";

/** What each state of a change means for the agent that proposed it. */
export const STATE_MEANINGS: Record<ChangeSummary["state"], string> = {
  pending: "Not saved yet: it is waiting for a person. Carry on, and do not send it again.",
  conflict: "Not saved: the live skill has changed since. Read the skill again, and propose the change again.",
  applied: "Saved: it is live.",
  discarded: "Not saved: it was discarded. Heed the reason, and do not propose the same again.",
  expired: "Not saved: nobody reviewed it in time. Propose it again only if it still matters.",
  suppressed: "Not saved: skill changes are switched off here. Do not retry.",
  refused: "Not saved: the gate refused it. The reason says what to fix.",
  undone: "No longer live: a person took it back. Do not propose the same again.",
};

const CAUSE_MEANINGS: Record<NonNullable<ChangeSummary["cause"]>, string> = {
  withdrawn: "Not saved: it was withdrawn, and nobody turned it down.",
  already_in_store: "It is live: the store came to hold the same by another way.",
  taken_back: "This was an edit outside the gate, and it was taken back. The skill is as it was approved.",
};

const DRIFT_MEANINGS: Partial<typeof STATE_MEANINGS> = {
  pending: "This was written outside the gate. It is live, and a person will keep or revert it.",
  discarded: "This was written outside the gate, and a person reverted it. Do not write it again.",
  expired: "This was written outside the gate, and its report is closed. The reason says why.",
};

export function meaningOf(change: Pick<ChangeSummary, "state"> & Partial<ChangeSummary>): string {
  const { id, kind, state, cause, sent_back: sentBack, revisions = [] } = change;
  if (sentBack && state === "pending") {
    return `Not saved: ${sentBack.by} sent it back, saying: ${JSON.stringify(sentBack.reason)}. Propose the whole change again with that mended, and with "revises": "${id}".`;
  }
  if (change.source && state === "conflict")
    return "Not saved yet: it overlaps a local edit, and a person will settle that.";
  const meaning =
    (cause && CAUSE_MEANINGS[cause]) ?? (kind === "drift" ? DRIFT_MEANINGS[state] : undefined) ?? STATE_MEANINGS[state];
  const edits = revisions.flatMap(({ by, note }) => (note ? `${by} edited it: ${note}` : []));
  const inItsWords = change.file ? meaning.replaceAll("skill", "file") : meaning;
  return [inItsWords, ...edits].join(" ");
}
