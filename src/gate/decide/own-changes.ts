import { Refusal } from "../../base/refusal.js";
import { shortened } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { isEditedByReviewer } from "../../changes/change.js";
import { MAX_SUMMARY } from "../../changes/request.js";
import { expireIfDue } from "../expire.js";
import type { Gate } from "../gate.js";
import { amend, transition } from "../lifecycle.js";
import type { Proposer } from "../propose/follow-up.js";
import { ownChange } from "../propose/follow-up.js";
import { abandonWrite } from "./decide.js";
import type { Fact, Outcome } from "./deciding.js";
import { attempting, done, failed } from "./deciding.js";

// All that an agent can do to a change once it waits.

async function onOwnChange(
  gate: Gate,
  id: string,
  own: () => Change | Refusal,
  fact: Fact,
  take: (change: Change) => Change,
) {
  const found = own();
  if (found instanceof Refusal) return failed(id, found);
  return attempting(gate, found.id, expireIfDue, () => () => {
    const change = own();
    return change instanceof Refusal ? change : done(take(change), fact);
  });
}

/** Sets the summary. The lines stay as they are, and so do the revision and its votes. */
export async function explain(gate: Gate, id: string, text: string, proposer: Proposer): Promise<Outcome> {
  const summary = shortened(text.trim(), MAX_SUMMARY).toWellFormed();
  if (!summary) return failed(id, new Refusal("invalid_request", "Give the reason for the change, in one line."));
  const own = () => ownChange(gate, id, proposer, { alone: false });
  return onOwnChange(gate, id, own, { did: "explain" }, (change) => {
    if (change.summary === summary) return change;
    const explained = amend(gate, change, { summary, titles: undefined });
    gate.ledger.history.record("explained", explained, { name: proposer.origin, via: "agent" }, summary);
    return explained;
  });
}

export function withdraw(gate: Gate, id: string, proposer: Proposer): Promise<Outcome> {
  const own = () => {
    const change = ownChange(gate, id, proposer);
    if (change instanceof Refusal || !isEditedByReviewer(change)) return change;
    return new Refusal("not_allowed", `A reviewer has edited change ${id}, so only a person may discard it.`);
  };
  return onOwnChange(gate, id, own, { did: "withdraw" }, (change) => {
    abandonWrite(gate, change);
    return transition(gate, change, "withdraw", { by: { name: proposer.origin, via: "agent" } });
  });
}
