import type Sqlite from "better-sqlite3";

const SQL = `
  -- Cards of earlier releases showed more than is shown now, so those of open changes are drawn again.
  UPDATE cards SET outdated = outdated + 1 WHERE (change, revision) IN (SELECT seq, revision FROM changes WHERE open);

  -- Which account a name stands for is in the config, so the gate finishes this as it opens.
  INSERT INTO entries SELECT 'votes-by-name', id, 'true', 0 FROM changes WHERE open AND json_array_length(body, '$.votes') > 0;
`;

export function toSchema3(sqlite: Sqlite.Database): void {
  sqlite.exec(SQL);
}
