import { createHash, timingSafeEqual } from "node:crypto";
import type { HttpConfig } from "../../config/config.js";
import type { Caller } from "../caller.js";
import { Allowance } from "./limits.js";

interface Agent {
  caller: Caller;
  allowance: Allowance;
}

const digestOf = (token: string) => createHash("sha256").update(token).digest();

export type AgentLookup = (authorization?: string) => Agent | undefined;

/**
 * Returns the look-up of an agent by a request's Authorization header, among those that are configured at that moment.
 */
export function agentsByToken(configured: () => HttpConfig["agents"]): AgentLookup {
  // By name, so that a reload refills nobody's allowance.
  const allowances = new Map<string, Allowance>();
  return (authorization = "") => {
    const sent = /^Bearer +(\S.*)$/i.exec(authorization)?.[1];
    if (!sent) return undefined;
    // Digests are of one length, and every one is compared, so the time taken says nothing of any token.
    const given = digestOf(sent);
    // A header loses the white space around it, and a token from a file often ends in a line break.
    const [agent] = configured().filter(({ token }) => timingSafeEqual(digestOf(token.trim()), given));
    if (!agent) return undefined;
    const { name, store, stores } = agent;
    const allowance = allowances.get(name) ?? new Allowance();
    allowances.set(name, allowance);
    return { caller: { origin: `http:${name}`, store, reach: stores, seesOnlyItsOwn: true }, allowance };
  };
}
