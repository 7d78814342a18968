import type { HookState } from "../ledger/chat-records.js";
import type { Gate } from "./gate.js";

export interface HookStatus {
  agent: string;
  title: string;
  state: HookState;
  /** With its remedy. */
  problem?: string | undefined;
}

/** Tells the channels once of a hook that stops working. The ledger remembers it, so a restart does not repeat it. */
export async function alertOfDeadHooks(gate: Gate, hooks: readonly HookStatus[]): Promise<void> {
  const { hookStates } = gate.chat;
  for (const { title, state, problem } of hooks) {
    const was = hookStates.get(title);
    if (state === was) continue;
    // An agent that was never connected has no hook to lose.
    const hasDied = state === "broken" || (state === "not_connected" && was !== undefined && was !== "broken");
    const alert = `Changes by ${title} may go live without review. ${problem}`;
    if (hasDied) gate.warn(alert);
    await gate.transaction(() => {
      hookStates.set(title, state);
      if (hasDied) gate.ledger.announcements.add("alert", undefined, alert, undefined);
    });
  }
}
