/** The agent's session that a request came from. The way in sets it, never the request. */
export interface Session {
  /** The host's name. */
  agent: string;
  id: string;
}

export function isSameSession(a: Session | undefined, b: Session | undefined): boolean {
  return a !== undefined && a.agent === b?.agent && a.id === b.id;
}

/** Finds a session's changes in the ledger. */
export function sessionKey({ agent, id }: Session): string {
  return `session:${agent}:${id}`;
}
