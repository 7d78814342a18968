import { homedir } from "node:os";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { SessionSource, Transcript } from "../../changes/session.js";
import { workTreeAt } from "../../git/head.js";
import type { Agent } from "./protocol.js";
import type { ToolCall } from "./tool-call.js";

/** A read takes some milliseconds. This is for a disk that hangs. */
const TIME_LIMIT_MS = 1000;

/**
 * The session behind a call that the gate has to see. `wasRead` says whether its transcript was asked for and found.
 */
export function sessionOf(
  { session, cwd, payload }: Pick<ToolCall, "session" | "cwd" | "payload">,
  { hook }: Pick<Agent, "hook">,
): (SessionSource & { wasRead(): Promise<boolean> }) | undefined {
  if (!session) return undefined;
  const tree = workTreeAt(cwd);
  let reading: Promise<Transcript | undefined> | undefined;
  const read = () => {
    const tooLate = () => sleep(TIME_LIMIT_MS, undefined, { ref: false });
    reading ??= Promise.race([hook.transcript?.(payload), tooLate()]).catch(() => undefined);
    return reading;
  };
  return {
    ...session,
    project: tree && tree !== homedir() ? basename(tree) : undefined,
    read,
    wasRead: async () => (await reading) !== undefined,
  };
}
