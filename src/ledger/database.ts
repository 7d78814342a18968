import { closeSync, mkdirSync, openSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { codeOf, diskFault, Fault, messageOf } from "../base/fault.js";
import { entryAt, unlessAbsent } from "../skills/read.js";
import { keepCopy, MIGRATIONS } from "./migrations/all.js";
import { isServing } from "./process-lock.js";

const PATIENCE_MS = 60_000;

/** The one fault of the ledger after which not even reading it can be trusted. */
export class DamagedLedger extends Fault {
  constructor(file: string, sign: string, cause?: unknown) {
    super(
      `The ledger ${file} is damaged (${sign}). Restore it from a backup, or move it and its -wal and -shm files away to start an empty one; the skills are untouched.`,
      { cause },
    );
  }
}

type Parameter = string | number | Buffer | null;
type Parameters = Parameter[] | [Record<string, Parameter>];

/** The SQLite file. Its write transaction is the lock between processes. */
export class Database {
  readonly file: string;
  readonly #sqlite: Sqlite.Database;
  readonly #identity: string | undefined;
  readonly #statements = new Map<string, Sqlite.Statement>();

  private constructor(file: string) {
    this.file = file;
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      // Closing a second descriptor would drop the locks that this process holds on an existing file.
      if (!entryAt(file)) closeSync(openSync(file, "a", 0o600));
      this.#sqlite = new Sqlite(file, { timeout: PATIENCE_MS });
      this.#identity = identityOf(file);
    } catch (error) {
      throw diskFault(`open the ledger ${file}`, error);
    }
  }

  static async open(file: string): Promise<Database> {
    const database = new Database(file);
    try {
      await database.#prepare();
      return database;
    } catch (error) {
      database.close();
      throw database.#explained(error);
    }
  }

  #version(): number {
    return this.values<number>("PRAGMA user_version")[0] ?? 0;
  }

  /** Whether a later release has migrated it. */
  isNewer(): boolean {
    return this.#version() > MIGRATIONS.length;
  }

  /** Its schema's version. Throws at one that this release does not know. */
  knownVersion(): number {
    const version = this.#version();
    if (version <= MIGRATIONS.length) return version;
    throw new Fault(
      `The ledger ${this.file} was written by a newer skillgate (schema ${version}; this one knows ${MIGRATIONS.length}). Upgrade skillgate, and restart it if it is running. Nothing was changed.`,
    );
  }

  async #prepare(): Promise<void> {
    const version = this.knownVersion();
    await this.#whenFree("PRAGMA journal_mode = WAL");
    this.#sqlite.exec("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216; PRAGMA cache_size = -8000");
    // On macOS a plain sync stops at the drive's cache. Node's own sync, which the stores get, goes past it already.
    this.#sqlite.exec("PRAGMA fullfsync = ON");
    if (version === MIGRATIONS.length) return;
    await this.write(() => {
      const found = this.knownVersion();
      if (found > 0 && found < MIGRATIONS.length) {
        this.#requireNoGateway();
        keepCopy(this.file, found);
      }
      for (const migrate of MIGRATIONS.slice(found)) migrate(this.#sqlite);
      this.#sqlite.pragma(`user_version = ${MIGRATIONS.length}`);
    });
  }

  /** A gateway migrates before it takes its lock, so one that holds it over an old ledger is of an earlier release. */
  #requireNoGateway(): void {
    if (!isServing(dirname(this.file))) return;
    throw new Fault(
      `An older "skillgate serve" is still running on ${dirname(this.file)}, and would stop working if this version upgraded the ledger. Restart it with this version ("skillgate service install" restarts the service), then try again. Nothing was changed.`,
    );
  }

  /** Runs `work` holding the lock, all or nothing, and durably. Waiting for the lock does not block the event loop. */
  async write<Result>(work: () => Result): Promise<Result> {
    return this.#whenFree("BEGIN IMMEDIATE", () => {
      try {
        // A newer skillgate may have migrated the ledger while this one was running.
        this.knownVersion();
        this.requireInPlace();
        const result = work();
        this.run("COMMIT");
        return result;
      } catch (error) {
        if (this.#sqlite.inTransaction) this.#sqlite.exec("ROLLBACK");
        throw error;
      }
    }) as Promise<Result>;
  }

  async #whenFree(sql: string, next?: () => unknown): Promise<unknown> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(1 + Math.random() * 4)) {
      try {
        this.#sqlite.exec(`PRAGMA busy_timeout = 0; ${sql}`);
      } catch (error) {
        if (codeOf(error)?.startsWith("SQLITE_BUSY") && Date.now() < deadline) continue;
        throw this.#explained(error);
      } finally {
        this.#sqlite.exec(`PRAGMA busy_timeout = ${PATIENCE_MS}`);
      }
      return next?.();
    }
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...parameters: Parameters): number {
    return this.#using(sql, (statement) => statement.run(...parameters).changes);
  }

  get<Row>(sql: string, ...parameters: Parameters): Row | undefined {
    return this.#using(sql, (statement) => statement.pluck(false).get(...parameters) as Row | undefined);
  }

  all<Row>(sql: string, ...parameters: Parameters): Row[] {
    return this.#using(sql, (statement) => statement.pluck(false).all(...parameters) as Row[]);
  }

  /** The first column of each row. */
  values<Value>(sql: string, ...parameters: Parameters): Value[] {
    return this.#using(sql, (statement) => statement.pluck().all(...parameters) as Value[]);
  }

  /** A stored JSON value. SQLite checks its own structure, but not what a row holds. */
  parsed<Value>(body: string): Value {
    try {
      return JSON.parse(body);
    } catch (cause) {
      throw new DamagedLedger(this.file, "a record cannot be read", cause);
    }
  }

  /** Differs from the last call's whenever anyone has written since. */
  stamp(): string {
    return `${this.values("PRAGMA data_version")}:${this.values("SELECT total_changes()")}`;
  }

  /** An open file can still be written after it has been deleted or replaced, and nobody would ever read that. */
  requireInPlace(): void {
    if (identityOf(this.file) === this.#identity) return;
    throw new Fault(
      `The ledger ${this.file} was deleted or replaced while skillgate had it open, so nothing more is decided from it. Restore it if that was not meant, and start skillgate again.`,
    );
  }

  /** Reads the whole file, and throws at what SQLite finds wrong with it. */
  requireSound(): void {
    const [sign] = this.values<string>("PRAGMA quick_check").filter((line) => line !== "ok");
    if (sign) throw new DamagedLedger(this.file, sign.replace(/\s+/g, " ").slice(0, 200));
  }

  close(): void {
    this.#sqlite.close();
  }

  #using<Result>(sql: string, use: (statement: Sqlite.Statement) => Result): Result {
    try {
      const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(withOpaqueLimits(sql));
      this.#statements.set(sql, statement);
      return use(statement);
    } catch (error) {
      throw this.#explained(error);
    }
  }

  #explained(error: unknown): unknown {
    const kind = /^SQLITE_([A-Z]+)/.exec(codeOf(error) ?? "")?.[1];
    if (kind === "CORRUPT" || kind === "NOTADB") return new DamagedLedger(this.file, messageOf(error), error);
    const unwritable = "Give the user that runs skillgate permission to write it and its folder, and try again.";
    const remedies: Record<string, string> = {
      FULL: "The disk is full: free some space and try again.",
      IOERR: "The disk is full or failing: free some space or check it, and try again.",
      READONLY: unwritable,
      CANTOPEN: unwritable,
      BUSY: "Another process has held it for a minute: end that process and try again.",
    };
    const remedy = remedies[kind ?? ""];
    if (!remedy) return error;
    return new Fault(`Could not use the ledger ${this.file} (${messageOf(error)}). ${remedy}`, { cause: error });
  }
}

/** SQLite plans by the value of a bare parameter after LIMIT, and so compiles such a statement anew for every call. */
function withOpaqueLimits(sql: string): string {
  return sql.replace(/\bLIMIT (?:\?|:\w+)/g, "$& + 0");
}

function identityOf(file: string): string | undefined {
  const entry = unlessAbsent(() => statSync(file));
  return entry && `${entry.dev}:${entry.ino}`;
}
