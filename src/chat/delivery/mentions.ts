import { Refusal } from "../../base/refusal.js";
import { approvalsOf, type Change, type Gate, isSentBack } from "../../gate/index.js";
import type { Drawing } from "../cards/card.js";

/** The same card, pinging each approver whose vote one of these changes can still use. */
export function withMentions(draw: Drawing, gate: Gate, platform: string, changes: readonly Change[]): Drawing {
  const { approvers } = gate.config;
  const names = new Set(changes.flatMap((change) => votersNeeded(gate, change)));
  const mentions = approvers
    .filter(({ name }) => names.has(name))
    .flatMap(({ accounts }) => accounts[platform]?.[0] ?? []);
  return (room) => ({ ...draw(room), mentions });
}

function votersNeeded(gate: Gate, change: Change): string[] {
  const store = gate.storeOf(change);
  if (store instanceof Refusal || change.state !== "pending" || isSentBack(change)) return [];
  const { eligible, voters, isRuled } = approvalsOf(gate, store, change);
  const names = isRuled ? eligible : gate.config.approvers.map(({ name }) => name);
  return names.filter((name) => !voters.includes(name));
}
