import type { Actor } from "../changes/change.js";
import type { Gate } from "../gate/index.js";

/** Who wants an install or an update. The way in says so, never the request. */
export interface Asker {
  /** An operator is a person on the command line, an approver one in chat, and the schedule is `serve`. */
  role: "operator" | "approver" | "agent" | "schedule";
  /** An agent goes by its origin. */
  by: Actor;
}

export function isPerson({ role }: Asker): boolean {
  return role === "operator" || role === "approver";
}

const FIRST_USE = "first-use";

/** From a person's first install or update on, `serve` may look upstream by itself. */
export async function noteUse(gate: Gate, asker: Asker): Promise<void> {
  if (isPerson(asker) && !hasBeenUsed(gate))
    await gate.transaction(() => gate.sources.times.set(FIRST_USE, Date.now()));
}

export function hasBeenUsed(gate: Gate): boolean {
  return gate.sources.times.get(FIRST_USE) !== undefined;
}
