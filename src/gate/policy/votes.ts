import { userInfo } from "node:os";
import type { Actor, Change, Vote } from "../../changes/change.js";
import type { Config } from "../../config/config.js";
import { approverFor } from "../../config/config.js";
import type { Policy, Requirement, Subject } from "./rules.js";

/** The name under which the config has this person's account now. */
export function approverOf(config: Config, { account = "" }: Actor): string | undefined {
  const colon = account.indexOf(":");
  return approverFor(config, account.slice(0, colon), account.slice(colon + 1));
}

/** The same for all of one person's accounts, and for one account under any name. */
function personOf(config: Config, actor: Actor): string {
  return approverOf(config, actor) ?? actor.account ?? actor.name;
}

export function hasVoted(config: Config, { votes }: Pick<Change, "votes">, by: Actor): boolean {
  return votesOfOthers(config, { votes }, by).length < votes.length;
}

export function votesOfOthers(config: Config, { votes }: Pick<Change, "votes">, by: Actor): Vote[] {
  return votes.filter((vote) => personOf(config, vote) !== personOf(config, by));
}

/** Of the agents that had a hand in it. */
export function ownersOf({ http }: Config, { effects }: Subject): string[] {
  const agents = http?.agents.filter(({ name }) => effects.some(({ origin }) => origin === `http:${name}`));
  return agents?.flatMap(({ owners }) => owners) ?? [];
}

/** Nobody approves their own agent's change. Nor does a shell user who is not listed, since that could be the owner. */
export function withoutOwners(config: Config, policy: Policy, subject: Subject): Policy {
  const owners = ownersOf(config, subject);
  if (owners.length === 0) return policy;
  const everyone = config.approvers.map(({ name }) => name);
  const asked = policy.requirements.length > 0 ? policy.requirements : [{ approvals: 1, approvers: everyone }];
  const requirements = asked.map(({ approvals, approvers = everyone }) => ({
    approvals,
    approvers: approvers.filter((name) => !owners.includes(name)),
  }));
  return { ...policy, requirements };
}

function counts(config: Config, { approvers }: Requirement, actor: Actor): boolean {
  const name = approverOf(config, actor);
  return name !== undefined && (approvers?.includes(name) ?? true);
}

export function mayApprove(config: Config, { requirements }: Policy, actor: Actor): boolean {
  return requirements.length === 0 || requirements.some((requirement) => counts(config, requirement, actor));
}

export function whoMayApprove(config: Config, { requirements }: Policy): string[] {
  const names = config.approvers.map(({ name }) => name);
  return [...new Set(requirements.flatMap(({ approvers = names }) => approvers))].filter((name) =>
    names.includes(name),
  );
}

/** Whose votes count, and how many more are needed. A person counts once, wherever they voted. */
export function tally(config: Config, policy: Policy, votes: readonly Actor[]): { voters: string[]; missing: number } {
  const names = (counted: Actor[]) => [...new Set(counted.map((vote) => approverOf(config, vote) ?? vote.name))];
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
  return { name: approverFor(config, "local", user) ?? user, via, account: `local:${user}` };
}
