import type Sqlite from "better-sqlite3";

const SQL = `
  UPDATE changes SET body = upgraded(body);
  UPDATE changes SET body = json_patch(body, json_object('doubt', nullif(trim(replace(body ->> 'doubt', body ->> 'otherBranch', '')), '')))
    WHERE body ->> 'otherBranch' IS NOT NULL;
  UPDATE entries SET body = upgraded(body) WHERE kind = 'permit';

  DROP TRIGGER revisions_not_edited;
  UPDATE revisions SET content = upgraded(content) WHERE content IS NOT NULL;
  CREATE TRIGGER revisions_not_edited BEFORE UPDATE ON revisions BEGIN SELECT RAISE(ABORT, 'a revision is immutable'); END;

  DROP TRIGGER events_not_edited;
  UPDATE events SET body = json_set(body, '$.personal', json('true'))
    WHERE body ->> 'file' IS NOT NULL AND item_kind('/' || (body ->> 'file')) <> 'instructions';
  UPDATE events SET body = json_set(body, '$.reason', unquoted(body ->> 'reason')) WHERE body ->> 'reason' LIKE '%nearest lines%';
  CREATE TRIGGER events_not_edited BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;

  -- Cards of earlier releases showed more than is shown now, so those of open and of personal changes are drawn again.
  UPDATE cards SET outdated = outdated + 1 WHERE (change, revision) IN (
    SELECT seq, revision FROM changes WHERE open OR body ->> '$.effects[0].itemKind' NOT IN ('skill', 'instructions')
  );

  -- Which account a name stands for is in the config, so the gate finishes this as it opens.
  INSERT INTO entries SELECT 'votes-by-name', id, 'true', 0 FROM changes WHERE open AND json_array_length(body, '$.votes') > 0;
`;

/** Schema 2 stored no kind, and told it by the path. */
function itemKindOf(folder: string): string {
  if (!folder.startsWith("/")) return "skill";
  if (/\/memories\/(?:MEMORY|USER)\.md$/.test(folder)) return "hermes-memory";
  if (/\/(?:agent-)?memor(?:y|ies)\/|\/MEMORY\.md$/.test(folder)) return "memory";
  return /\.local\.md$|\/USER\.md$/.test(folder) ? "personal-instructions" : "instructions";
}

/** As much of a change, a revision or a permit of schema 2 as the migration reads. */
interface Old extends Partial<Record<"edit" | "proposed" | "effects", { folder: string; itemKind?: string }[]>> {
  review?: { notes: { text: string; total?: number }[]; restless?: string[] };
  since?: number;
  decision?: { reason?: string };
  announced?: Record<string, { times: number; at: number }>;
}

function upgraded(json: string): string {
  const body: Old = JSON.parse(json);
  for (const item of [body.edit, body.proposed, body.effects].flatMap((items) => items ?? []))
    item.itemKind = itemKindOf(item.folder);
  // Schema 1 had the number of a note's subjects in its text.
  for (const note of body.review?.notes ?? []) {
    const [, text, total] = /^(.*) \(\d+ of (\d+)\)$/.exec(note.text) ?? [];
    if (text) Object.assign(note, { text, total: Number(total) });
  }
  // Schema 2 listed the files that kept changing. Those are now the ones that have been announced more than once.
  const { since: at, review } = body;
  if (at && review?.restless?.length)
    body.announced = Object.fromEntries(review.restless.map((key) => [key, { times: 2, at }]));
  delete review?.restless;
  if (body.decision?.reason) body.decision.reason = unquoted(body.decision.reason);
  return JSON.stringify(body);
}

/** The refusal of a patch quoted its file, which may be one of the skill's own. Which file that was is not stored. */
function unquoted(reason: string): string {
  return reason.replace(/ The nearest lines are:\n.*/s, "");
}

export function toSchema3(sqlite: Sqlite.Database): void {
  sqlite.function("item_kind", itemKindOf);
  sqlite.function("upgraded", upgraded);
  sqlite.function("unquoted", unquoted);
  sqlite.exec(SQL);
}
