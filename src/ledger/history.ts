import type { Actor, Cause, Change } from "../changes/change.js";
import { itemOf } from "../changes/change.js";
import { filePathIn } from "../config/project-folders.js";
import { nameOf } from "../skills/edit.js";
import type { Item } from "../skills/kinds.js";
import { kindOf } from "../skills/kinds.js";
import type { Database } from "./database.js";
import type { StoreNames } from "./store-names.js";

export type EventKind =
  | "proposed"
  | "revised"
  | "voted"
  | "unvoted"
  | "sent_back"
  | "explained"
  | "conflict"
  | "reopened"
  | "applied"
  | "discarded"
  | "expired"
  | "suppressed"
  | "refused"
  | "undone"
  | "pinned"
  | "unpinned"
  | "frozen"
  | "unfrozen";

/** Stored and shown in this one form. */
export interface HistoryEvent {
  timestamp: string;
  event: EventKind;
  cause?: Cause;
  store: string;
  /** Empty where it is about the whole store. */
  skill_name: string;
  /** Of an instruction file or a memory, as in `ChangeSummary`. */
  file?: string;
  personal?: true;
  id?: string;
  action?: string;
  revision?: number;
  by: string;
  via: string;
  /** As in `Actor`. */
  account?: string;
  reason?: string;
}

export interface HistoryQuery {
  skill?: string | undefined;
  /** What that skill was called before it was moved. */
  formerNames?: readonly FormerName[] | undefined;
  stores?: readonly string[] | undefined;
  /** Times, both included. */
  since?: number | undefined;
  until?: number | undefined;
  by?: string | undefined;
  /** Of the change that the event belongs to. */
  origin?: string | undefined;
  /** Leaves out this many of the very first events. */
  after?: number | undefined;
  kinds?: readonly EventKind[] | undefined;
  limit: number;
}

/** It counts for the changes to that store which were proposed until that time. */
export interface FormerName {
  storeId: string;
  name: string;
  until: number;
}

/** Append-only. */
export class History {
  readonly #database: Database;
  readonly #stores: StoreNames;

  constructor(database: Database, stores: StoreNames) {
    this.#stores = stores;
    this.#database = database;
  }

  record(event: EventKind, subject: Change | (Item & { store: string }), by: Actor, reason?: string): void {
    const change = "id" in subject ? subject : undefined;
    const skillName = "id" in subject ? subject.skillName : nameOf(subject.folder);
    const item = "id" in subject ? itemOf(subject) : subject;
    const { isFile, isPersonal } = kindOf(item);
    const body: HistoryEvent = {
      timestamp: new Date(Date.now()).toISOString(),
      event,
      ...(change?.cause && { cause: change.cause }),
      store: subject.store,
      skill_name: skillName,
      ...(isFile && { file: filePathIn(subject.store, item.folder) }),
      ...(isPersonal && { personal: true }),
      ...(change && { id: change.id, action: change.action, revision: change.revision }),
      by: by.name,
      via: by.via,
      ...(by.account && { account: by.account }),
      ...(reason && { reason }),
    };
    const row = [
      change?.seq ?? null,
      change?.storeId ?? this.#stores.idOf(subject.store),
      skillName,
      JSON.stringify(body),
    ];
    this.#database.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", ...row);
  }

  /** Grows with every event. */
  mark(): number {
    return this.#database.values<number | null>("SELECT max(seq) FROM events")[0] ?? 0;
  }

  /** The changes to a store that were applied or undone after the mark `from` and up to `to`. */
  written(storeId: string, from: number, to: number): number[] {
    const sql = `SELECT DISTINCT change FROM events WHERE seq > ? AND seq <= ? AND store = ?
      AND body ->> 'event' IN ('applied', 'undone')`;
    return this.#database.values(sql, from, to, storeId);
  }

  /** The latest `limit` events, oldest first. */
  read(query: HistoryQuery) {
    const clauses = [
      query.skill &&
        `seq IN (SELECT seq FROM events WHERE change IN (SELECT change FROM change_skills WHERE name = :skill
            UNION SELECT change FROM json_each(:former) CROSS JOIN change_skills ON name = value ->> 'name'
              JOIN changes ON seq = change
              WHERE changes.store = value ->> 'storeId' AND body ->> 'createdAt' <= value ->> 'until')
          UNION SELECT seq FROM events WHERE change IS NULL AND skill = :name
            AND (:skill = :name OR :skill IN ('file:' || (body ->> 'file'), 'file:/' || (body ->> 'file'))))`,
      query.stores && "store IN (SELECT value FROM json_each(:stores))",
      query.since !== undefined && "body ->> 'timestamp' >= :since",
      query.until !== undefined && "body ->> 'timestamp' <= :until",
      query.by && "body ->> 'by' = :by COLLATE NOCASE",
      query.origin &&
        `change IN (SELECT seq FROM changes WHERE origin = :origin
          OR :origin IN (SELECT value ->> 'origin' FROM json_each(changes.body, '$.effects')))`,
      query.after !== undefined && "seq > :after",
      query.kinds && "body ->> 'event' IN (SELECT value FROM json_each(:kinds))",
    ].filter(Boolean);
    const where = clauses.length > 0 ? `WHERE ${clauses.join(" AND ")}` : "";
    const { skill = null, by = null, origin = null, limit } = query;
    const [since = null, until = null] = [query.since, query.until].map((time) => new Date(time ?? 0).toISOString());
    const name = skill && nameOf(skill);

    const parameters = {
      skill,
      name,
      former: JSON.stringify(query.formerNames ?? []),
      stores: this.#stores.idList(query.stores),
      since,
      until,
      by,
      origin,
      after: query.after ?? 0,
      kinds: JSON.stringify(query.kinds ?? []),
      limit,
    };
    const [total] = this.#database.values<number | null>(
      where ? `SELECT count(*) FROM events ${where}` : "SELECT max(seq) FROM events",
      parameters,
    );
    const rows = this.#database.all<{ store: string; body: string }>(
      `SELECT store, body FROM events ${where} ORDER BY seq DESC LIMIT :limit`,
      parameters,
    );
    const events = rows.map(({ store, body }) => ({
      ...this.#database.parsed<HistoryEvent>(body),
      store: this.#stores.nameOf(store),
    }));
    return { total: total ?? 0, events: events.reverse() };
  }
}
