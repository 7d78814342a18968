import type Sqlite from "better-sqlite3";

export function toSchema3(sqlite: Sqlite.Database): void {
  // Cards of earlier releases were masked less well, so those that are still in use are drawn again.
  sqlite.exec(
    "UPDATE cards SET outdated = outdated + 1 WHERE (change, revision) IN (SELECT seq, revision FROM changes WHERE open)",
  );
}
