import type Sqlite from "better-sqlite3";
import { SCHEMA_1 } from "./schema-1.js";
import { toSchema2 } from "./schema-2.js";
import { toSchema3 } from "./schema-3.js";

/** Entry N takes a ledger from schema version N to N + 1. A released entry is never edited: add another. */
export const MIGRATIONS: readonly ((sqlite: Sqlite.Database) => void)[] = [
  (sqlite) => sqlite.exec(SCHEMA_1),
  toSchema2,
  toSchema3,
];
