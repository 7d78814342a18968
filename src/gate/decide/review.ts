import { Refusal } from "../../base/refusal.js";
import { DAY_MS } from "../../config/durations.js";
import { type Change, isOpen } from "../../ledger/change.js";
import type { Gate } from "../gate.js";
import { allows, amend, transition, waitsInStore } from "../lifecycle.js";
import { approvalsOf, authorize, refusalOf } from "../policy/authorize.js";
import { hasVoted, votesOfOthers } from "../policy/votes.js";
import { exclusive } from "../write/journal.js";
import { deciding } from "./attempt.js";
import { expireIfDue } from "./expire.js";
import type { Outcome } from "./result.js";
import { alreadyClosed, type Decision, done, outdated } from "./result.js";

// What a reviewer can do between yes and no. The change stays open after each.

export type ReviewStep = "edit" | "sendBack" | "later" | "unvote";

/** Why this person cannot take this step now. It reads only the ledger and the config, so it is quick. */
export function reviewRefusal(gate: Gate, change: Change, step: ReviewStep, decision: Decision): Refusal | undefined {
  if (!isOpen(change.state)) return alreadyClosed(change);
  const store = gate.storeOf(change);
  if (store instanceof Refusal) return store;
  const { id } = change;
  const { by } = decision;
  if (step === "unvote" && !hasVoted(gate.config, change, by))
    return new Refusal("no_vote", `${by.name} has no vote on change ${id} to take back.`);
  if (step !== "later" && !allows(change, step)) return notPossible(change);
  return outdated(change, decision) ?? refusalOf(authorize(gate, store, change, step, by));
}

function notPossible(change: Change): Refusal {
  const { id, conflict } = change;
  if (conflict) return new Refusal("conflict", `Change ${id} is in conflict. Discard it, and have it proposed again.`);
  const error = waitsInStore(change)
    ? `Change ${id} is in the store already, so it can only be kept or reverted.`
    : `No agent proposed change ${id}, so it can only be applied or discarded.`;
  return new Refusal("not_allowed", error);
}

function reviewing(gate: Gate, id: string, step: ReviewStep, decision: Decision, take: (change: Change) => Outcome) {
  return deciding(gate, id, {
    prepare: (known) => expireIfDue(gate, known),
    decide: (change) => reviewRefusal(gate, change, step, decision) ?? take(change),
  });
}

/** Asks the agent for another revision, and gives it a whole time to live for that. Whoever asks no longer approves this one. */
export function sendBack(gate: Gate, id: string, decision: Decision): Promise<Outcome> {
  const { by, reason = "" } = decision;
  return reviewing(gate, id, "sendBack", decision, (change) => {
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
  return reviewing(gate, id, "unvote", decision, (change) => {
    const votes = votesOfOthers(gate.config, change, by);
    const [store, saved] = [
      gate.storeOf(change),
      transition(gate, change, "unvote", { by, reason, details: { votes } }),
    ];
    return done(saved, {
      did: "unvote",
      missing: store instanceof Refusal ? 1 : approvalsOf(gate, store, saved).missing,
    });
  });
}

/** The change's card comes again in a day, and it does not expire until a day after that. */
export function putOff(gate: Gate, id: string, decision: Decision): Promise<Outcome> {
  return reviewing(gate, id, "later", decision, (change) => {
    const store = gate.storeOf(change);
    const until = Date.now() + DAY_MS;
    const ttlMs = store instanceof Refusal ? 0 : store.ttlMs;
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
      cards.bury(change.seq);
      announcements.add("card", amend(gate, change, { putOffUntil: undefined }));
    }
  });
}
