import { Refusal } from "../../base/refusal.js";
import { diffEdit } from "../../changes/diff.js";
import { Draft } from "../../changes/draft.js";
import type { ResolveOptions } from "../../changes/operations.js";
import type { Operation } from "../../changes/request.js";
import { resolve } from "../../changes/resolve.js";
import { type Change, isSentBack } from "../../ledger/change.js";
import { type Edit, mapEdit } from "../../skills/edit.js";
import { indexKeyOf } from "../../skills/kinds.js";
import { ifClosed } from "../decide/refusals.js";
import type { Gate, Store } from "../gate.js";
import { rebase } from "../rebase/rebase.js";
import { originsOf } from "../summary.js";
import type { Placed } from "./follow-up.js";
import { ownChange } from "./own-changes.js";

const MOST_TRIED = 25;

/** For a request with `revises`. It takes that change's place or, where it makes sense only on top of it, amends it. */
export async function placeAsRevision(
  gate: Gate,
  store: Store,
  { operations, revises }: { operations: Operation[]; revises: string },
  options: ResolveOptions & { origin: string },
): Promise<Placed | Refusal> {
  const known = ownChange(gate, revises, { origin: options.origin, store: store.name });
  const base = known instanceof Refusal ? known : await rebase(gate, known).then((now) => ifClosed(now) ?? now);
  if (base instanceof Refusal)
    return new Refusal(base.code, `${base.error} Leave "revises" out to propose a new change.`);
  const draft = new Draft(store.skills);
  const alone = resolve(draft, operations, options);
  if (!(alone instanceof Refusal)) return { ...alone, draft, base, replacesBase: true };
  if (base.conflict) return alone;
  const onTop = new Draft(store.skills, mapEdit(base.edit, gate.ledger.blobs.get));
  const together = resolve(onTop, operations, options);
  return together instanceof Refusal ? alone : { ...together, draft: onTop, base };
}

/** The change that was sent back to this origin, and whose lines this edit proposes anew. */
export async function sentBackFor(gate: Gate, store: Store, edit: Edit, origin: string): Promise<Change | undefined> {
  const candidates = edit
    .flatMap((item) => gate.changes.ofSkill(store.name, indexKeyOf(item), { open: true, limit: MOST_TRIED }))
    .filter((change) => isSentBack(change) && originsOf(change).includes(origin));
  for (const candidate of candidates) {
    const change = await rebase(gate, candidate);
    if (isSentBack(change) && overlap(mapEdit(change.edit, gate.ledger.blobs.get), edit)) return change;
  }
  return undefined;
}

/** Whether two edits of the same live files touch the same or neighbouring lines. */
function overlap(first: Edit, second: Edit): boolean {
  return first.some((skill) => {
    const others = diffEdit(second.filter(({ folder }) => folder === skill.folder));
    return (others.length > 0 ? diffEdit([skill]) : []).some((file) => {
      const other = others.find(({ path }) => path === file.path);
      if (!other || file.hunks.length === 0 || other.hunks.length === 0) return other !== undefined;
      return file.hunks.some((one) => other.hunks.some(({ from, to }) => from <= one.to && one.from <= to));
    });
  });
}
