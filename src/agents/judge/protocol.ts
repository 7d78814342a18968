import { messageOf } from "../../base/fault.js";
import type { Run } from "../../base/shell/runs.js";
import type { Transcript } from "../../changes/session.js";
import type { ProposalResult } from "../../gate/index.js";
import type { Item } from "../../skills/kinds.js";
import type { FileAction } from "../gateway/file-actions.js";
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
  /** Who proposes, where that is not the agent's name. */
  origin?: unknown;
  /** The host only asks what the hook would say, or runs the tool on another machine. */
  writesNothingHere?: boolean;
}

/** What the judge needs of a host's descriptor. */
export interface Agent {
  name: string;
  home: string;
  skillsDirs: string[];
  projectSkillsDirs: string[];
  hook: HookProtocol;
}

/** What a host sends to its hook, and the JSON that it obeys. Silence leaves a call to the host's own permissions. */
export interface HookProtocol {
  callIn(payload: Fields): PayloadParts;
  /** The host's names for them. */
  events: Record<HookEvent, string>;
  /** By the tool's name. */
  tools: Record<string, ToolReader>;
  /** What the agent's own command line writes. It is asked about every command, whichever agent runs it. */
  commandWrites?(run: Run, self: Agent): FileAction[];
  /** The session up to this call. It is asked only once a write is held or recorded, and imports its reader then. */
  transcript?(payload: Fields): Promise<Transcript | undefined>;
  /** Where its plugin lies, each with "skillgate" in its name. No agent may change that. */
  pluginPaths?(self: Agent): string[];
  /** What `skills` and `gh skill` call it, if not by its name. */
  installerName?: string;
  /** Its plugin keeps one process and asks it other things too, so it has a `hook` command of its own. */
  hasBridge?: boolean;
  /** The origins of its changes, if they are not its name. */
  origins?: readonly string[];
  /** A write to its skills folder is refused while no store has that folder. */
  needsStore?: boolean;
  deny(reason: string): object;
  /** Adds to what the model knows as its session starts. */
  brief(text: string, hasNewSkills?: boolean): object;
  /** Shows a message to the user, and stops nothing. */
  notify(message: string): object;
  /** For a host with a queue of its own: lets it close an entry, which the gate has taken over. */
  release?(outcome: string): object;
  /** Tells the model how it can go on with a change that waits. By default, that it can edit the waiting text. */
  followUpAdvice?: string;
  /** The same for an instruction file or a memory, where that advice speaks of skills. */
  singleFileAdvice?: string;
  /** The denial of a shell command's write, for an agent with tools of its own for some kinds. */
  shellAdvice?(item: Item): string;
}

/** The layout of Claude Code's payload, which several other agents have adopted. */
export function snakeCaseCall(payload: Fields): PayloadParts {
  const { hook_event_name: event, session_id: session, tool_use_id: callId, cwd } = payload;
  return { event, session, callId, cwd, tool: payload.tool_name, input: payload.tool_input };
}

/** What the hook has to tell its host, named after the protocol's function that words it. */
export interface HookAnswer {
  kind: "deny" | "brief" | "notify" | "release";
  text: string;
  /** What the gate made of a write that was denied. */
  result?: ProposalResult;
  /** The skills have changed since the host listed them. */
  hasNewSkills?: boolean | undefined;
}

/** What the hook answers when it could not do its work. */
export function failureAnswer({ event }: { event: string }, error: unknown): HookAnswer {
  const answer = (kind: HookAnswer["kind"], text: string) => ({ kind, text: `${text} ${messageOf(error)}` });
  if (event === "session") return answer("notify", "Writes to skills are denied until this is mended.");
  if (event === "after") return answer("notify", "A write to a skill could not be recorded in the history.");
  return answer(
    "deny",
    "This write could not be checked, so it was stopped. Tell the user, and do not write it another way.",
  );
}
