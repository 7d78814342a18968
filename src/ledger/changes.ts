import { randomBytes } from "node:crypto";
import { type Change, isOpen, type RevisionContent, type State, type StoredChange } from "../changes/change.js";
import { contentOfSource } from "../changes/source.js";
import { nameOf, storeFiles, versionsOf } from "../skills/edit.js";
import { indexKeyOf } from "../skills/kinds.js";
import type { Blobs } from "./blobs.js";
import type { Database } from "./database.js";
import { addRevision, readRevision } from "./revisions.js";
import type { StoreNames } from "./store-names.js";

export interface Scope {
  /** Absent means every store, origin or skill. */
  stores?: readonly string[] | undefined;
  origin?: string | undefined;
  /** By its name. */
  skill?: string | undefined;
}

export interface Query extends Scope {
  /** Absent means the open states. */
  state?: State | undefined;
  limit: number;
  offset?: number | undefined;
}

interface Row {
  seq: number;
  version: number;
  store: string;
  body: string;
  revisions: string;
}

const COLUMNS = `seq, version, store, body,
  (SELECT group_concat(head ORDER BY revision) FROM revisions WHERE change = seq) AS revisions`;
const IN_STORES = "(:stores IS NULL OR store IN (SELECT value FROM json_each(:stores)))";
const IN_SCOPE = `${IN_STORES} AND (:origin IS NULL OR origin = :origin)
  AND (:skill IS NULL OR seq IN (SELECT change FROM change_skills WHERE name = :skill))`;

/** All that code outside the gate may do with changes. */
export type ChangeReader = Pick<
  Changes,
  | "agedBefore"
  | "byId"
  | "bySeq"
  | "closedSince"
  | "count"
  | "counts"
  | "isCurrent"
  | "list"
  | "ofSkill"
  | "openBySkill"
  | "revisionOf"
>;

/** A limit of -1 is none. */
export class Changes {
  readonly #database: Database;
  readonly #blobs: Blobs;
  readonly #stores: StoreNames;

  constructor(database: Database, blobs: Blobs, stores: StoreNames) {
    this.#stores = stores;
    this.#database = database;
    this.#blobs = blobs;
  }

  /** Gives the change an id that starts with the day of `createdAt`. */
  add(fields: Omit<Change, "seq" | "version" | "id" | "store">): Change {
    const day = new Date(fields.createdAt).toISOString().slice(0, 10).replaceAll("-", "");
    let ending: string;
    // Unique by its last six characters too, which is what people type, until those run short.
    let tries = 0;
    do ending = randomBytes(3).toString("hex");
    while (this.endingIn(tries++ < 20 ? ending : `${day}-${ending}`, 1).length > 0);

    const change = {
      ...fields,
      id: `${day}-${ending}`,
      seq: 0,
      version: 1,
      store: this.#stores.nameOf(fields.storeId),
    };
    const [seq = 0] = this.#database.values<number>(
      `INSERT INTO changes VALUES
        (NULL, :id, :reversed, :store, :origin, :state, :revision, :open, :agesFrom, :closedAt, 1, :body) RETURNING seq`,
      {
        ...columnsOf(change),
        id: change.id,
        reversed: reverse(change.id),
        store: change.storeId,
        origin: change.origin,
      },
    );
    addRevision(this.#database, { ...change, seq });
    return this.#index({ ...change, seq });
  }

  /** Also marks its cards for redrawing, but for those that say already that they are outdated. */
  save(before: Change, change: Change): Change {
    const { seq } = change;
    this.#database.run(
      `UPDATE changes SET state = :state, revision = :revision, open = :open, ages_from = :agesFrom,
        closed_at = :closedAt, body = :body, version = version + 1 WHERE seq = :seq`,
      { ...columnsOf(change), seq },
    );
    if (change.revision !== before.revision) addRevision(this.#database, change);
    this.#database.run(
      "UPDATE cards SET outdated = outdated + 1 WHERE change = ? AND revision >= ?",
      seq,
      before.revision,
    );
    this.#database.run("DELETE FROM change_skills WHERE change = ?", seq);
    return this.#index({ ...change, version: change.version + 1 });
  }

  /** Undefined for one that does not exist, or that was written over before revisions were kept. */
  revisionOf({ seq }: Change, revision: number): RevisionContent | undefined {
    return readRevision(this.#database, seq, revision);
  }

  #index(change: Change): Change {
    const items = [...change.edit, ...change.effects];
    const folders = items.map(({ folder }) => folder);
    // A delete's card shows what waits for the skill that absorbs it. No skill's own name has a slash.
    const absorbers = change.effects.flatMap(({ absorbedInto }) => (absorbedInto ? `/${nameOf(absorbedInto)}` : []));
    for (const name of new Set(folders.map(nameOf))) this.redrawCardsOf(change.store, `/${name}`);
    for (const name of new Set([...folders.map(nameOf), ...items.map(indexKeyOf), ...absorbers])) {
      const open = Number(isOpen(change.state));
      this.#database.run("INSERT INTO change_skills VALUES (?, ?, ?, ?)", change.seq, name, change.storeId, open);
    }
    // Nothing is let go before the end: an earlier revision, or a rebase under way in another process, still reads it.
    const content = versionsOf([
      ...storeFiles([...change.edit, ...(change.proposed ?? [])]),
      ...(change.overDrift ?? []),
      ...(change.ownFiles ?? []),
      ...(change.undoFiles ?? []),
    ]);
    const holder = `change:${change.seq}`;
    if (change.contentDropped) this.#blobs.hold(holder, []);
    else
      this.#blobs.holdToo(holder, [
        ...content,
        ...contentOfSource(change.source),
        ...(change.original ? [{ hash: change.original }] : []),
      ]);
    return change;
  }

  bySeq(seq: number): Change | undefined {
    return this.#select("WHERE seq = :seq", { seq })[0];
  }

  byId(id: string): Change | undefined {
    return this.#select("WHERE id = :id", { id })[0];
  }

  isCurrent({ seq, version }: Change): boolean {
    return this.#database.values("SELECT version FROM changes WHERE seq = ?", seq)[0] === version;
  }

  endingIn(end: string, limit: number): Change[] {
    return this.#select("WHERE id_reversed >= :start AND id_reversed < :start || '~' LIMIT :limit", {
      start: reverse(end),
      limit,
    });
  }

  /** Oldest first. */
  list({ state, limit, offset = 0, ...scope }: Query): Change[] {
    const page = { ...this.#parametersOf(scope), limit, offset };
    return state
      ? this.#select(`WHERE state = :state AND ${IN_SCOPE} ORDER BY seq LIMIT :limit OFFSET :offset`, {
          ...page,
          state,
        })
      : this.#select(
          `INDEXED BY changes_open WHERE open AND ${IN_SCOPE} ORDER BY seq LIMIT :limit OFFSET :offset`,
          page,
        );
  }

  /** Those whose cards quote their files. */
  withQuotes(): Change[] {
    return this.#select(
      "WHERE open OR body -> '$.review.preview' IS NOT NULL OR body -> '$.review.quotes' IS NOT NULL",
      {},
    );
  }

  /** The open changes, oldest first, without reading them. */
  openIds(scope: Scope = {}): string[] {
    const sql = `SELECT id FROM changes INDEXED BY changes_open WHERE open AND ${IN_SCOPE} ORDER BY seq`;
    return this.#database.values(sql, this.#parametersOf(scope));
  }

  openRevisions(scope: Scope): { id: string; revision: number }[] {
    const sql = `SELECT id, revision FROM changes INDEXED BY changes_open WHERE open AND ${IN_SCOPE} ORDER BY seq`;
    return this.#database.all(sql, this.#parametersOf(scope));
  }

  /** The open changes by `seq`, in groups that change the same skills. Both are oldest first. */
  openBySkill(stores: Scope["stores"]): number[][] {
    const sql = `SELECT json_group_array(change ORDER BY change) FROM (
      SELECT change, store, group_concat(name ORDER BY name) AS names FROM change_skills
      WHERE open = 1 AND ${IN_STORES} AND name NOT LIKE '/%' GROUP BY change)
    GROUP BY store, names ORDER BY min(change)`;
    return this.#database
      .values<string>(sql, { stores: this.#stores.idList(stores) })
      .map((group) => JSON.parse(group));
  }

  count({ state, ...scope }: Scope & { state?: State | undefined } = {}): number {
    const inStates = "state IN (SELECT value FROM json_each(:states))";
    const sql =
      scope.origin || scope.skill
        ? `SELECT count(*) FROM changes WHERE ${inStates} AND ${IN_SCOPE}`
        : `SELECT total(count) FROM counts WHERE ${inStates} AND ${IN_STORES}`;
    const states = JSON.stringify(state ? [state] : ["pending", "conflict"]);
    return this.#database.values<number>(sql, { ...this.#parametersOf(scope), states })[0] ?? 0;
  }

  counts(): { store: string; state: State; count: number }[] {
    return this.#named(this.#database.all("SELECT store, state, count FROM counts"));
  }

  /** Latest first. */
  closedSince(time: number, limit: number, scope: Scope = {}): Change[] {
    const clause = `WHERE closed_at >= :time AND ${IN_SCOPE} ORDER BY closed_at DESC, seq DESC LIMIT :limit`;
    return this.#select(clause, { ...this.#parametersOf(scope), time, limit });
  }

  /** Newest first. */
  ofSkill(store: string, name: string, query: { open: boolean; limit: number; origin?: string }): Change[] {
    return this.#select(
      `WHERE seq IN (SELECT change FROM change_skills WHERE name = :name AND open = :open AND store = :store
        ORDER BY change DESC LIMIT :limit) AND (:origin IS NULL OR origin = :origin) ORDER BY seq DESC`,
      {
        name,
        store: this.#stores.idOf(store),
        open: Number(query.open),
        limit: query.limit,
        origin: query.origin ?? null,
      },
    );
  }

  /** The earliest change to this skill that went live. */
  firstApplied(store: string, name: string): Change | undefined {
    const clause = `WHERE seq IN (SELECT change FROM change_skills WHERE name = :name AND open = 0 AND store = :store)
      AND state = 'applied' ORDER BY seq LIMIT 1`;
    return this.#select(clause, { name, store: this.#stores.idOf(store) })[0];
  }

  /** Open changes that have waited, or never applied ones that have been closed, since before `time`. Oldest first. */
  agedBefore(store: string, time: number, { open, limit }: { open: boolean; limit: number }): Change[] {
    const clause = "WHERE open = :open AND store = :store AND ages_from < :time ORDER BY ages_from LIMIT :limit";
    return this.#select(clause, { store: this.#stores.idOf(store), time, open: Number(open), limit });
  }

  /** The stores for which `agedBefore` finds any. */
  storesWithAged(time: number, { open }: { open: boolean }): string[] {
    const sql = `SELECT known FROM (SELECT DISTINCT store AS known FROM counts)
      WHERE EXISTS (SELECT 1 FROM changes WHERE open = ? AND store = known AND ages_from < ?)`;
    return this.#database.values<string>(sql, Number(open), time).map((id) => this.#stores.nameOf(id));
  }

  remember(key: string, change: Change): void {
    this.#database.run("INSERT OR IGNORE INTO change_keys VALUES (?, ?)", key, change.seq);
  }

  /** The latest few that were remembered under this key, newest first. */
  recall(key: string): Change[] {
    const clause = "WHERE seq IN (SELECT change FROM change_keys WHERE key = :key ORDER BY change DESC LIMIT 20)";
    return this.#select(`${clause} ORDER BY seq DESC`, { key });
  }

  /** Notes that a skill was written, if any change to it still waits. */
  markMoved(store: string, name: string): void {
    this.#database.run(
      `INSERT OR IGNORE INTO moved_skills SELECT store, name FROM change_skills
        WHERE name = ? AND open = 1 AND store = ? LIMIT 1`,
      name,
      this.#stores.idOf(store),
    );
  }

  moved(): { store: string; name: string }[] {
    return this.#named(this.#database.all("SELECT store, name FROM moved_skills"));
  }

  unmarkMoved(store: string, name: string): void {
    this.#database.run("DELETE FROM moved_skills WHERE store = ? AND name = ?", this.#stores.idOf(store), name);
  }

  /** With `most`, only if no more than that many changes to the skill are open. */
  redrawCardsOf(store: string, name: string, most = 2 ** 31): void {
    const sql = "SELECT change FROM change_skills WHERE name = ? AND open = 1 AND store = ? LIMIT ?";
    const open = this.#database.values<number>(sql, name, this.#stores.idOf(store), most + 1);
    for (const seq of open.length > most ? [] : open) {
      this.#database.run(
        "UPDATE cards SET outdated = outdated + 1 WHERE (change, revision) IN (SELECT seq, revision FROM changes WHERE seq = ?)",
        seq,
      );
    }
  }

  #select(clause: string, parameters: Record<string, string | number | null>): Change[] {
    const rows = this.#database.all<Row>(`SELECT ${COLUMNS} FROM changes ${clause}`, parameters);
    return rows.map(({ seq, version, store, body, revisions }) => ({
      ...this.#database.parsed<StoredChange>(body),
      seq,
      version,
      storeId: store,
      store: this.#stores.nameOf(store),
      revisions: this.#database.parsed(`[${revisions ?? ""}]`),
    }));
  }

  #parametersOf({ stores, origin, skill }: Scope) {
    return { stores: this.#stores.idList(stores), origin: origin ?? null, skill: skill ?? null };
  }

  #named<Found extends { store: string }>(rows: Found[]): Found[] {
    return rows.map((row) => ({ ...row, store: this.#stores.nameOf(row.store) }));
  }
}

function columnsOf(whole: Change) {
  const { seq: _seq, version: _version, store: _store, storeId: _storeId, revisions: _revisions, ...change } = whole;
  const open = isOpen(change.state);
  // What was ever applied is kept for good, and drift never expires: only a person can say which version is right.
  const wasLive = change.wasLive || change.state === "applied" || change.state === "undone";
  const isKept = change.kind === "drift" ? change.cause !== "taken_back" : wasLive && !open;
  return {
    state: change.state,
    revision: change.revision,
    open: Number(open),
    agesFrom: isKept || change.contentDropped ? null : change.since,
    closedAt: open ? null : change.since,
    body: JSON.stringify(change),
  };
}

function reverse(text: string): string {
  return [...text].reverse().join("");
}
