import { Blobs } from "./blobs.js";
import type { Database } from "./database.js";

/** JSON values of one kind, by key, in the order in which they were first set. */
export class Entries<Value> {
  readonly #database: Database;
  readonly #kind: string;
  readonly #contentOf: ((value: Value) => { hash: string }[]) | undefined;

  /** `contentOf` names the stored content that a value refers to, which is kept for as long as the value is. */
  constructor(database: Database, kind: string, contentOf?: (value: Value) => { hash: string }[]) {
    this.#database = database;
    this.#kind = kind;
    this.#contentOf = contentOf;
  }

  get(key: string): Value | undefined {
    const [body] = this.#database.values<string>(
      "SELECT body FROM entries WHERE kind = ? AND key = ?",
      this.#kind,
      key,
    );
    return body === undefined ? undefined : this.#database.parsed<Value>(body);
  }

  /** With a key that starts with `prefix`. */
  all(prefix = ""): Map<string, Value> {
    const rows = this.#database.all<{ key: string; body: string }>(
      "SELECT key, body FROM entries WHERE kind = ? AND key >= ? AND key < ? ORDER BY rowid",
      this.#kind,
      prefix,
      `${prefix}\u{10ffff}`,
    );
    return new Map(rows.map(({ key, body }) => [key, this.#database.parsed<Value>(body)]));
  }

  keys(prefix = ""): string[] {
    const sql = "SELECT key FROM entries WHERE kind = ? AND key >= ? AND key < ?";
    return this.#database.values(sql, this.#kind, prefix, `${prefix}\u{10ffff}`);
  }

  /** Differs once any of them has been set or deleted. */
  stamp(): string {
    const sql = "SELECT count(*) || ' ' || coalesce(sum(at), 0) FROM entries WHERE kind = ?";
    return this.#database.values<string>(sql, this.#kind)[0] ?? "";
  }

  set(key: string, value: Value): void {
    this.#database.run(
      "INSERT INTO entries VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body, at = excluded.at",
      this.#kind,
      key,
      JSON.stringify(value),
      Date.now(),
    );
    this.#hold(key, value);
  }

  /** Whether there was one. */
  delete(key: string): boolean {
    this.#hold(key, undefined);
    return this.#database.run("DELETE FROM entries WHERE kind = ? AND key = ?", this.#kind, key) > 0;
  }

  keysOlderThan(time: number): string[] {
    return this.#database.values("SELECT key FROM entries WHERE kind = ? AND at < ?", this.#kind, time);
  }

  deleteOlderThan(time: number): void {
    for (const key of this.keysOlderThan(time)) this.delete(key);
  }

  #hold(key: string, value: Value | undefined): void {
    if (!this.#contentOf) return;
    new Blobs(this.#database).hold(`${this.#kind}:${key}`, value === undefined ? [] : this.#contentOf(value));
  }
}
