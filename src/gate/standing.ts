import { messageOf } from "../base/fault.js";
import { Refusal } from "../base/refusal.js";
import type { Change } from "../changes/change.js";
import { isSentBack, waitsInStore } from "../changes/change.js";
import { absorberBacklog } from "./decide/bulk.js";
import type { Gate } from "./gate.js";
import { shownNameOf } from "./library/locate.js";
import type { Approvals } from "./policy/authorize.js";
import { approvalsOf } from "./policy/authorize.js";
import { freezeRefusal } from "./policy/freezes.js";
import { pinRefusal } from "./policy/pins.js";
import { MOST_SIBLINGS, siblingsOf } from "./siblings.js";

/** What else bears on a waiting change. None of it is stored, since any of it can change while the change does not. */
export interface Standing {
  /** As a command takes it. */
  name: string;
  pinned?: Refusal | undefined;
  frozen?: Refusal | undefined;
  /** As `absorberBacklog`. */
  backlog: Change[];
  /** The other open changes to its skills, newest first. */
  siblings: Change[] | "several";
  approvals?: Approvals;
}

export function standingOf(gate: Gate, change: Change): Standing {
  const store = gate.storeOf(change);
  const siblings = siblingsOf(gate, change);
  const standing: Standing = {
    name: shownNameOf(gate, change),

    backlog: absorberBacklog(gate, change),
    siblings: siblings.length > MOST_SIBLINGS ? "several" : siblings,
  };
  if (store instanceof Refusal) return standing;
  standing.approvals = approvalsOf(gate, store, change);
  standing.frozen = freezeRefusal(gate, store);
  try {
    standing.pinned = waitsInStore(change) ? undefined : pinRefusal(gate, store, change.effects);
  } catch (error) {
    // A card must go out even while its store cannot be read.
    gate.warn(`Could not read the store "${store.name}": ${messageOf(error)}`);
  }
  return standing;
}

/** Undefined once its store has left the config. */
export function approvalsOn(gate: Gate, change: Change): Approvals | undefined {
  const store = gate.storeOf(change);
  return store instanceof Refusal ? undefined : approvalsOf(gate, store, change);
}

/** The approvers whose vote this change can still use. */
export function votersNeeded(gate: Gate, change: Change): string[] {
  const approvals = change.state === "pending" && !isSentBack(change) && approvalsOn(gate, change);
  if (!approvals) return [];
  const names = approvals.isRuled ? approvals.eligible : gate.config.approvers.map(({ name }) => name);
  return names.filter((name) => !approvals.voters.includes(name));
}
