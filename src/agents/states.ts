import type { ChangeSummary } from "../changes/summary.js";
import type { Noun } from "../skills/kinds.js";

type State = ChangeSummary["state"];

/** What each state of a change means for the agent that proposed it. */
export const STATE_MEANINGS: Record<State, (noun: Noun) => string> = {
  pending: () => "Not saved yet: it is waiting for a person. Carry on, and do not send it again.",
  conflict: (noun) =>
    `Not saved: the live ${noun} has changed since. Read the ${noun} again, and propose the change again.`,
  applied: () => "Saved: it is live.",
  discarded: () => "Not saved: it was discarded. Heed the reason, and do not propose the same again.",
  expired: () => "Not saved: nobody reviewed it in time. Propose it again only if it still matters.",
  suppressed: (noun) => `Not saved: ${noun} changes are switched off here. Do not retry.`,
  refused: () => "Not saved: the gate refused it. The reason says what to fix.",
  undone: () => "No longer live: a person took it back. Do not propose the same again.",
};

const CAUSE_MEANINGS: Record<NonNullable<ChangeSummary["cause"]>, (noun: Noun) => string> = {
  withdrawn: () => "Not saved: it was withdrawn, and nobody turned it down.",
  already_in_store: () => "It is live: the store came to hold the same by another way.",
  taken_back: (noun) => `This was an edit outside the gate, and it was taken back. The ${noun} is as it was approved.`,
};

const DRIFT_MEANINGS: Partial<Record<State, string>> = {
  pending: "This was written outside the gate. It is live, and a person will keep or revert it.",
  discarded: "This was written outside the gate, and a person reverted it. Do not write it again.",
  expired: "This was written outside the gate, and its report is closed. The reason says why.",
};

/** The same for several changes at once, above a briefing's list of them. Changes of several kinds have no noun. */
export function headingsFor(noun: Noun | undefined) {
  const changes = noun ? `${noun} changes` : "changes";
  return {
    sentBack: `A reviewer sent these ${changes} back, and waits for you. Make each whole change again, mended as the note says. It then replaces the one that was sent back:`,
    pending: `These ${changes} wait for a person and are not live. Do not send them again:`,
    conflict: `These cannot be applied, since the ${noun ?? "live text"} has changed. If one still matters, read what is live and propose it again:`,
    turnedDown: `These ${changes} were turned down lately. Do not repeat them unchanged:`,
    edited: "These went live as a reviewer edited them. Do not put back what they changed:",
  };
}

export function meaningOf(change: Pick<ChangeSummary, "state"> & Partial<ChangeSummary>, noun: Noun): string {
  const { id, kind, state, cause, sent_back: sentBack, revisions = [] } = change;
  if (sentBack) {
    return `Not saved: ${sentBack.by} sent it back, saying: ${JSON.stringify(sentBack.reason)}. Propose the whole change again with that mended, and with "revises": "${id}".`;
  }
  if (change.source && state === "conflict")
    return "Not saved yet: it overlaps a local edit, and a person will settle that.";
  const ofDrift = kind === "drift" ? DRIFT_MEANINGS[state] : undefined;
  const meaning = cause ? CAUSE_MEANINGS[cause](noun) : (ofDrift ?? STATE_MEANINGS[state](noun));
  return [meaning, ...revisions.flatMap(({ by, note }) => (note ? `${by} edited it: ${note}` : []))].join(" ");
}
