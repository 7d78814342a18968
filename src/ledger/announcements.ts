import type { Change } from "../changes/change.js";
import type { Database } from "./database.js";
import type { StoreNames } from "./store-names.js";

/**
 * A card of its own; a place in a digest; or a notice. Notices of one kind are combined: "daily" lists what policy has
 * applied, and "control" says what a person did.
 */
export type AnnouncementKind = "card" | "digest" | "daily" | "suppressed" | "blocked" | "alert" | "control" | "expired";

/** More than this many, due together, are one digest. */
export const MOST_CARDS_AT_ONCE = 5;

export interface Announcement {
  seq: number;
  at: number;
  change: number | null;
  text: string | null;
}

export interface AnnouncementQuery {
  kind: AnnouncementKind;
  /** Only what came after this `seq`, and after this time. */
  after: number;
  notBefore: number;
  stores: readonly string[] | undefined;
}

// An open change is always news. A closed one is only if it was announced as closed: applied in auto mode, or a notice.
const DUE = `
  FROM announcements AS a LEFT JOIN changes AS c ON c.seq = a.change
  WHERE a.kind = :kind AND a.seq > :after
    AND (:stores IS NULL OR a.store IS NULL OR a.store IN (SELECT value FROM json_each(:stores)))
    AND (c.open OR (a.text IS NOT NULL AND a.at >= :notBefore))`;

/** What chat has to be told, in order. Each channel keeps its own place in it. */
export class Announcements {
  readonly #database: Database;
  readonly #stores: StoreNames;

  constructor(database: Database, stores: StoreNames) {
    this.#stores = stores;
    this.#database = database;
  }

  /** Without a `text` it lapses when the change closes. */
  add(kind: AnnouncementKind, change: Change | undefined, text?: string, store = change?.store): void {
    const row = [
      kind,
      store === undefined ? null : this.#stores.idOf(store),
      change?.seq ?? null,
      text ?? null,
      Date.now(),
    ];
    this.#database.run("INSERT INTO announcements VALUES (NULL, ?, ?, ?, ?, ?)", ...row);
  }

  due(query: AnnouncementQuery, limit: number): Announcement[] {
    const sql = `SELECT a.seq, a.at, a.change, a.text ${DUE} ORDER BY a.seq LIMIT :limit`;
    return this.#database.all(sql, { ...this.#parametersOf(query), limit });
  }

  /** How many with a text are due, up to `last`. */
  count(query: AnnouncementQuery, last: number): number {
    const sql = `SELECT count(*) ${DUE} AND a.text IS NOT NULL AND a.seq <= :last`;
    return this.#database.values<number>(sql, { ...this.#parametersOf(query), last })[0] ?? 0;
  }

  /** The changes that were announced as expired, up to `last`, and that still are. By `seq`, oldest first. */
  stillExpired(query: AnnouncementQuery, last: number): number[] {
    const sql = `SELECT DISTINCT a.change ${DUE} AND a.seq <= :last AND c.state = 'expired' ORDER BY a.change`;
    return this.#database.values(sql, { ...this.#parametersOf(query), last });
  }

  last(): number {
    return this.#database.values<number | null>("SELECT max(seq) FROM announcements")[0] ?? 0;
  }

  timeOf(seq: number): number {
    return this.#database.values<number>("SELECT at FROM announcements WHERE seq = ?", seq)[0] ?? 0;
  }

  deleteOlderThan(time: number): void {
    this.#database.run(
      "DELETE FROM announcements WHERE at < ? AND NOT EXISTS (SELECT 1 FROM changes WHERE seq = change AND open)",
      time,
    );
  }

  #parametersOf({ stores, ...query }: AnnouncementQuery) {
    return { ...query, stores: this.#stores.idList(stores) };
  }
}
