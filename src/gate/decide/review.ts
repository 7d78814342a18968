import { DAY_MS } from "../../base/time.js";
import type { Gate } from "../gate.js";
import { amend, transition } from "../lifecycle.js";
import { approvalsOf } from "../policy/authorize.js";
import { votesOfOthers } from "../policy/votes.js";
import { exclusive } from "../write/journal.js";
import type { Outcome } from "./deciding.js";
import { type Decision, deciding, done } from "./deciding.js";

// What a reviewer can do between yes and no. The change stays open after each.

/** Asks the agent for another revision, and gives it a whole time to live for that. Whoever asks no longer approves this one. */
export function sendBack(gate: Gate, id: string, decision: Decision): Promise<Outcome> {
  const { by, reason = "" } = decision;
  return deciding(gate, id, "sendBack", decision, (change) => () => {
    const details = {
      sendBack: { by, reason, revision: change.revision },
      since: Date.now(),
      votes: votesOfOthers(gate.config, change, by),
    };
    return done(transition(gate, change, "sendBack", { by, reason, details }), { did: "sendBack" });
  });
}

export function takeBackVote(gate: Gate, id: string, decision: Decision): Promise<Outcome> {
  const { by, reason } = decision;
  return deciding(gate, id, "unvote", decision, (change, store) => () => {
    const votes = votesOfOthers(gate.config, change, by);
    const saved = transition(gate, change, "unvote", { by, reason, details: { votes } });
    return done(saved, { did: "unvote", missing: approvalsOf(gate, store, saved).missing });
  });
}

/** The change's card comes again in a day, and it does not expire until a day after that. */
export function putOff(gate: Gate, id: string, decision: Decision): Promise<Outcome> {
  return deciding(gate, id, "later", decision, (change, { ttlMs }) => () => {
    const until = Date.now() + DAY_MS;

    gate.chat.reminders.set(change.id, until);
    const since = ttlMs > 0 ? Math.max(change.since, until + DAY_MS - ttlMs) : change.since;
    return done(amend(gate, change, { since, putOffUntil: until }), { did: "later", until });
  });
}

export async function announcePutOff(gate: Gate): Promise<void> {
  const { reminders, cards, announcements } = gate.chat;
  const due = () => [...reminders.all()].filter(([, until]) => until <= Date.now()).map(([id]) => id);
  if (due().length === 0) return;
  await exclusive(gate, () => {
    for (const id of due()) {
      reminders.delete(id);
      const change = gate.changes.byId(id);
      if (!change?.putOffUntil) continue;
      cards.supersede(change.seq);
      announcements.add("card", amend(gate, change, { putOffUntil: undefined }));
    }
  });
}
