import { renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { Fault, messageOf } from "../../base/fault.js";
import { SCHEMA_1 } from "./schema-1.js";
import { toSchema2 } from "./schema-2.js";
import { toSchema3 } from "./schema-3.js";

/** Entry N takes a ledger from schema version N to N + 1. A released entry is never edited: add another. */
export const MIGRATIONS: readonly ((sqlite: Sqlite.Database) => void)[] = [
  (sqlite) => sqlite.exec(SCHEMA_1),
  toSchema2,
  toSchema3,
];

/**
 * There is no migration back, and an agent's hook can start one before anybody has made a backup. The caller holds the
 * write lock, so the copy misses nothing. It is read through a second connection, since VACUUM cannot run in a transaction.
 */
export function keepCopy(file: string, schema: number): void {
  const copy = join(dirname(file), `ledger-schema-${schema}.sqlite`);
  const partial = `${copy}.partial`;
  const reader = new Sqlite(file, { readonly: true });
  try {
    // Left by a killed run, it would be played back into the new copy.
    rmSync(`${partial}-journal`, { force: true });
    writeFileSync(partial, "", { mode: 0o600 });
    reader.pragma("synchronous = FULL");
    reader.prepare("VACUUM INTO ?").run(partial);
    renameSync(partial, copy);
  } catch (cause) {
    rmSync(partial, { force: true });
    throw new Fault(
      `Could not keep a copy of the ledger as ${copy} (${messageOf(cause)}), so it was not upgraded. Make room for that file, and try again.`,
      { cause },
    );
  } finally {
    reader.close();
  }
}
