import { Refusal } from "../../base/refusal.js";
import type { Actor, Change, Vote } from "../../changes/change.js";
import { isOpen } from "../../changes/change.js";
import { ACTIONS } from "../../changes/request.js";
import { kindOf, skillAt } from "../../skills/kinds.js";
import type { Gate, Store } from "../gate.js";
import { withLaterMoves } from "../write/moves.js";
import { freezeRefusal } from "./freezes.js";
import { pinRefusal } from "./pins.js";
import { policyFor, type Subject } from "./rules.js";
import { approverOf, mayApprove, ownersOf, tally, whoMayApprove, withoutOwners } from "./votes.js";

interface Demand {
  /** Anyone who may decide; one who may approve this change; all that its rules ask for; or a mode that asks nobody. */
  takes: "anyone" | "approver" | "quorum" | "auto mode";
  obeysPins?: boolean;
  obeysFreezes?: boolean;
}

/** One person can stop. Making bytes live that nobody has approved takes the whole quorum. */
const DEMANDS = {
  auto: { takes: "auto mode", obeysPins: true, obeysFreezes: true },
  apply: { takes: "quorum", obeysPins: true, obeysFreezes: true },
  // A pin keeps agents out, and the edit is in the store already.
  keep: { takes: "quorum", obeysFreezes: true },
  /** An undo or an enable that would bring an outside edit back. */
  restore: { takes: "quorum", obeysPins: true, obeysFreezes: true },
  revert: { takes: "anyone" },
  undo: { takes: "approver" },
  enable: { takes: "approver", obeysFreezes: true },
  disable: { takes: "approver" },
  edit: { takes: "approver" },
  sendBack: { takes: "anyone" },
  later: { takes: "anyone" },
  unvote: { takes: "anyone" },
  pin: { takes: "anyone" },
  unpin: { takes: "approver" },
} satisfies Record<string, Demand>;

export const ONLY_LISTED_SHELL_USERS = `A shell user counts only when listed under an approver's "local".`;

export type Act = keyof typeof DEMANDS;

/** The one answer to "may this happen?": a refusal, or how many approvals are missing once this person's is counted. */
export function authorize(
  gate: Gate,
  store: Store,
  given: Change | (Subject & { votes?: readonly Vote[] }),
  act: Act,
  by: Actor,
): Refusal | { missing: number } {
  // An undo writes where the skill lies now.
  const subject = "state" in given && !isOpen(given.state) ? withLaterMoves(gate, given) : given;
  const { takes, obeysPins, obeysFreezes }: Demand = DEMANDS[act];
  const stopped =
    (obeysFreezes && freezeRefusal(gate, store)) || (obeysPins && pinRefusal(gate, store, subject.effects));
  if (stopped) return stopped;
  if (takes === "anyone") return { missing: 0 };

  const ruled = policyFor(store, subject);
  if (takes === "auto mode") return { missing: Number(ruled.mode !== "auto") };
  // An owner can still edit, undo and disable.
  const policy = act === "apply" ? withoutOwners(gate.config, ruled, subject) : ruled;
  if (act === "apply" && ownersOf(gate.config, subject).includes(approverOf(gate.config, by) ?? ""))
    return new Refusal(
      "not_allowed",
      `${by.name} owns the agent that proposed this, so somebody else has to approve it.`,
    );
  if (!mayApprove(gate.config, policy, by)) {
    const hint = approverOf(gate.config, by) ? "" : ` ${ONLY_LISTED_SHELL_USERS}`;
    return new Refusal(
      "not_allowed",
      `A rule leaves this ${kindOf(subject.effects[0] ?? skillAt("")).noun} to ${whoMayApprove(gate.config, policy).join(", ") || "people who are no longer approvers"}.${hint}`,
    );
  }
  // The votes for a change that has closed were cast for something else than bringing it back.
  const votes = act === "restore" ? [] : (subject.votes ?? []);
  return { missing: takes === "quorum" ? tally(gate.config, policy, [...votes, by]).missing : 0 };
}

/** How far a change is towards its quorum. */
export interface Approvals {
  voters: string[];
  missing: number;
  eligible: string[];
  /** A rule asks for people. */
  isRuled: boolean;
}

export function approvalsOf(gate: Gate, store: Store, subject: Subject & { votes: readonly Vote[] }): Approvals {
  const policy = withoutOwners(gate.config, policyFor(store, subject), subject);
  return {
    ...tally(gate.config, policy, subject.votes),
    eligible: whoMayApprove(gate.config, policy),
    isRuled: policy.requirements.length > 0,
  };
}

// Only a request can be a `put`.
const OWN_ACTIONS = ACTIONS.filter((action) => action !== "put");

/** Whether policy would let this through unread: no mode, rule, guard, pin or freeze has a say. */
export function passesUnread(gate: Gate, store: Store, subject: Subject): boolean {
  if (subject.effects.some((effect) => effect.isThirdParty || effect.wasReviewed) || freezeRefusal(gate, store))
    return false;
  const { mode, byRule } = policyFor(store, subject);
  return mode === "auto" && !byRule && !store.guardsAuto && !pinRefusal(gate, store, subject.effects);
}

/** Whatever these origins do in these folders would pass unread, so such a write needs no request. */
export function isUngated(gate: Gate, store: Store, folders: string[], origins: string[]): boolean {
  const effects = folders.flatMap((folder) =>
    OWN_ACTIONS.flatMap((action) => origins.map((origin) => ({ ...store.skills.itemAt(folder), action, origin }))),
  );
  return passesUnread(gate, store, { effects });
}
