import { quoted, Refusal } from "../../base/refusal.js";
import { shortened } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { isEditedByReviewer } from "../../changes/change.js";
import { MAX_SUMMARY } from "../../changes/request.js";
import { originsOf } from "../../changes/summary.js";
import { abandonWrite } from "../decide/decide.js";
import type { Fact, Outcome } from "../decide/deciding.js";
import { attempting, done, failed } from "../decide/deciding.js";
import { expireIfDue } from "../decide/expire.js";
import { ifClosed } from "../decide/refusals.js";
import type { Gate } from "../gate.js";
import { amend, transition } from "../lifecycle.js";

// All that an agent can do to a change once it waits.

interface Proposer {
  origin: string;
  /** Absent means any. */
  store?: string | undefined;
}

/** By its whole id, since an end of one could be used to find the ids of others. */
export function ownChange(
  gate: Gate,
  id: string,
  { origin, store }: Proposer,
  { alone = true } = {},
): Change | Refusal {
  const change = gate.changes.byId(id.trim());
  const origins = change?.kind === "proposal" && (store ?? change.store) === change.store ? originsOf(change) : [];
  if (!change || !origins.includes(origin)) {
    const error = `There is no change ${quoted(id, 40)} that came from ${quoted(origin)}. Give the whole id that the answer named.`;
    return new Refusal("not_found", error);
  }
  const shared = `Change ${id} also holds work that came by another way in. Leave it to a person.`;
  return ifClosed(change) ?? (alone && origins.length > 1 ? new Refusal("not_allowed", shared) : change);
}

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
