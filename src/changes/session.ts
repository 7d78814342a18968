/** `ran` means that how it ended is not known. */
export const COMMAND_RESULTS = ["succeeded", "failed", "ran", "not_run"] as const;
export type CommandResult = (typeof COMMAND_RESULTS)[number];

export const MOST_COMMANDS = 20;

/** A command that a change adds, masked, and how it last ended in the session. */
export interface SessionCommand {
  command: string;
  result: CommandResult;
}

export interface TriedCommand extends SessionCommand {
  /** It failed each time that it ran. */
  onlyFailed?: boolean | undefined;
}

/** The agent's session that a request came from. The way in sets it, never the request. */
export interface Session {
  /** The host's name. */
  agent: string;
  id: string;
  /** The name of the repository that it works in. */
  project?: string | undefined;
  /** Those of the current revision about which the session tells anything. */
  commands?: SessionCommand[] | undefined;
}

/** They are personal, so they are never part of a change. */
export interface SessionWords {
  /** The person's own latest message. */
  userSaid?: string | undefined;
  /** What the agent last said before the write. */
  agentSaid?: string | undefined;
}

/** A script that the agent ran, and how the whole of it ended. */
export interface Execution {
  script: string;
  result: Exclude<CommandResult, "not_run">;
}

/** What a host tells of a session up to a write, whatever format it keeps that in. */
export interface Transcript extends SessionWords {
  /** Oldest first. */
  executions: Execution[];
  /** The session is known to have run nothing else. */
  isComplete: boolean;
}

/** A session as a way in hands it to the gate. */
export interface SessionSource extends Omit<Session, "commands"> {
  /** Reads once, however often it is called. It gives up in time, and never rejects. */
  read?: (() => Promise<Transcript | undefined>) | undefined;
  /** In place of `read`: what a hook on another machine has made of its transcript. */
  reported?: TriedCommand[] | undefined;
}

export function isSameSession(a: Session | undefined, b: Session | undefined): boolean {
  return a !== undefined && a.agent === b?.agent && a.id === b.id;
}

/** Finds a session's changes in the ledger. */
export function sessionKey({ agent, id }: Session): string {
  return `session:${agent}:${id}`;
}
