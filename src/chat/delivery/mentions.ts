import type { Change, Gate } from "../../gate/index.js";
import { votersNeeded } from "../../gate/index.js";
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
