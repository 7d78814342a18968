import type { Fields, ToolReader } from "./tools.js";

/** How long a host is told to wait for the hook. One that stops waiting lets the write through. */
export const HOST_TIMEOUT_S = 120;

export type HookEvent = "before" | "after" | "session";

/** A payload's parts, under the same names for every host. */
export interface PayloadParts {
  event: unknown;
  session: unknown;
  /** The same before and after the tool has run. Without one, the call is known by its input. */
  callId?: unknown;
  cwd: unknown;
  tool: unknown;
  input: unknown;
}

/** What a host sends to its hook, and the JSON that it obeys. Silence leaves a call to the host's own permissions. */
export interface HookProtocol {
  callIn(payload: Fields): PayloadParts;
  /** The host's names for them. */
  events: Record<HookEvent, string>;
  /** By the tool's name. */
  tools: Record<string, ToolReader>;
  deny(reason: string): object;
  /** Adds to what the model knows as its session starts. */
  brief(text: string): object;
  /** Shows a message to the user, and stops nothing. */
  notify(message: string): object;
  /** For a host with a queue of its own: lets it close an entry, which the gate has taken over. */
  release?(outcome: string): object;
  /** Tells the model how it can go on with a change that waits. By default, that it can edit the waiting text. */
  followUpAdvice?: string;
  /** The same for an instruction file or a memory, where that advice speaks of skills. */
  singleFileAdvice?: string;
}
