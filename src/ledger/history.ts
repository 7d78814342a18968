import type { Actor, Change } from "./change.js";
import type { Database } from "./database.js";

export type EventKind =
  | "proposed"
  | "revised"
  | "voted"
  | "conflict"
  | "reopened"
  | "applied"
  | "discarded"
  | "expired"
  | "suppressed"
  | "refused"
  | "undone"
  | "pinned"
  | "unpinned";

/** Stored and shown in this one form. */
export interface HistoryEvent {
  timestamp: string;
  event: EventKind;
  store: string;
  skill_name: string;
  id?: string;
  action?: string;
  revision?: number;
  by: string;
  via: string;
  reason?: string;
}

/** Append-only. */
export class History {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  record(event: EventKind, subject: Change | { store: string; skillName: string }, by: Actor, reason?: string): void {
    const change = "id" in subject ? subject : undefined;
    const body: HistoryEvent = {
      timestamp: new Date().toISOString(),
      event,
      store: subject.store,
      skill_name: subject.skillName,
      ...(change && { id: change.id, action: change.action, revision: change.revision }),
      by: by.name,
      via: by.via,
      ...(reason && { reason }),
    };
    const row = [change?.seq ?? null, subject.store, subject.skillName, JSON.stringify(body)];
    this.#database.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", ...row);
  }

  /** The latest `limit` events, oldest first. */
  read(query: { skill?: string | undefined; stores?: readonly string[] | undefined; limit: number }) {
    const clauses = [
      query.skill &&
        `seq IN (SELECT seq FROM events WHERE change IN (SELECT change FROM change_skills WHERE name = :skill)
          UNION SELECT seq FROM events WHERE change IS NULL AND skill = :skill)`,
      query.stores && "store IN (SELECT value FROM json_each(:stores))",
    ].filter(Boolean);
    const where = clauses.length > 0 ? `WHERE ${clauses.join(" AND ")}` : "";
    const parameters = { skill: query.skill ?? null, stores: JSON.stringify(query.stores ?? []), limit: query.limit };
    const [total] = this.#database.values<number | null>(
      where ? `SELECT count(*) FROM events ${where}` : "SELECT max(seq) FROM events",
      parameters,
    );
    const bodies = this.#database.values<string>(
      `SELECT body FROM events ${where} ORDER BY seq DESC LIMIT :limit`,
      parameters,
    );
    return { total: total ?? 0, events: bodies.reverse().map((body) => this.#database.parsed<HistoryEvent>(body)) };
  }
}
