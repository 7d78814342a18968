import { userInfo } from "node:os";
import type { Config } from "../../config/config.js";
import { approverFor } from "../../config/config.js";
import type { Actor } from "../../ledger/change.js";
import type { Policy, Requirement } from "./rules.js";

function counts(config: Config, { approvers }: Requirement, actor: Actor): boolean {
  const isListed = Boolean(actor.listed) && config.approvers.some(({ name }) => name === actor.name);
  return isListed && (approvers?.includes(actor.name) ?? true);
}

export function mayApprove(config: Config, { requirements }: Policy, actor: Actor): boolean {
  return requirements.length === 0 || requirements.some((requirement) => counts(config, requirement, actor));
}

export function whoMayApprove(config: Config, { requirements }: Policy): string[] {
  return [...new Set(requirements.flatMap(({ approvers }) => approvers ?? config.approvers.map(({ name }) => name)))];
}

/** Whose votes count, and how many more are needed. A person counts once, wherever they voted. */
export function tally(config: Config, policy: Policy, votes: readonly Actor[]): { voters: string[]; missing: number } {
  const names = (counted: Actor[]) => [...new Set(counted.map((vote) => vote.name))];
  const voters = names(votes.filter((vote) => mayApprove(config, policy, vote)));
  const shortfalls = policy.requirements.map(
    (requirement) => requirement.approvals - names(votes.filter((vote) => counts(config, requirement, vote))).length,
  );
  return { voters, missing: Math.max(1 - voters.length, 0, ...shortfalls) };
}

/** Whoever runs this process. Taken from the system, since $USER can be set to anything. */
export function localActor(config: Config, via: string): Actor {
  let user: string;
  try {
    user = userInfo().username;
  } catch {
    // A container's user may have no name.
    user = String(process.getuid?.());
  }
  const name = approverFor(config, "local", user);
  return name ? { name, via, listed: true } : { name: user, via };
}
