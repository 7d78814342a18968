import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../base/fault.js";
import { Refusal } from "../base/refusal.js";
import { type Change, isOpen } from "../changes/change.js";
import type { FileDiff } from "../changes/diff.js";
import { unifiedDiff } from "../changes/unified.js";
import type { Query } from "../ledger/changes.js";
import { mapEdit } from "../skills/edit.js";
import { PLAIN_MODE } from "../skills/files.js";
import { movesIn } from "../skills/moves.js";
import { findChange } from "./decide/deciding.js";
import { disclosedDiffs, disclosureOf } from "./disclosure.js";
import { CONTENT_KEPT_DAYS, expireAll } from "./expire.js";
import type { Gate } from "./gate.js";
import { reread } from "./lifecycle.js";
import { baseKeyOf, rebase } from "./rebase/rebase.js";
import { contentOf, drawView, hasView } from "./write/pending-folder.js";

const CHECKED_AT_ONCE = 25;

/** Up to date where that can be done. A store that cannot be read is no reason to hide what waits for it. */
async function current(gate: Gate, known: Change, unmoved = new Set<string>()): Promise<Change> {
  if (!isOpen(known.state)) return known;
  try {
    const base = baseKeyOf(known);
    const change = unmoved.has(base) ? known : await rebase(gate, known);
    if (change.version === known.version) unmoved.add(base);
    const store = gate.storeOf(change);
    if (isOpen(change.state) && !(store instanceof Refusal) && !hasView(store, change)) {
      await gate.ledger.write(() => drawView(gate, reread(gate, change)));
    }
    return change;
  } catch (error) {
    gate.warn(`Could not check change ${known.id} against its store: ${messageOf(error)}`);
    return known;
  }
}

export async function getChange(gate: Gate, id: string, stores?: readonly string[]): Promise<Change | Refusal> {
  const change = findChange(gate, id, stores);
  return change instanceof Refusal ? change : current(gate, change);
}

/** One page, oldest first, with each change checked against the live files. */
export async function listChanges(gate: Gate, query: Query): Promise<{ total: number; changes: Change[] }> {
  const { changes } = gate.ledger;
  await expireAll(gate);
  // The files under several changes are read once.
  const unmoved = new Set<string>();
  // Any open change can be in conflict, or out of it, without anyone having looked yet.
  if (query.state && isOpen(query.state)) {
    for (const [index, id] of changes.openIds(query).entries()) {
      const change = changes.byId(id);
      if (change) await current(gate, change, unmoved);
      if (index % CHECKED_AT_ONCE === CHECKED_AT_ONCE - 1) await nextTurn();
    }
  }
  let page = changes.list(query);
  // One that closes when it is checked makes room on the page for another.
  for (const checked = new Set<number>(); !query.state && page.some(({ seq }) => !checked.has(seq)); ) {
    let hasMoved = false;
    for (const change of page.filter(({ seq }) => !checked.has(seq))) {
      checked.add(change.seq);
      hasMoved = (await current(gate, change, unmoved)).version !== change.version || hasMoved;
    }
    if (hasMoved) page = changes.list(query);
  }
  return { total: changes.count(query), changes: page };
}

/** The change with the content of one of its revisions, for reading. */
export function atRevision(gate: Gate, change: Change, revision: number | undefined): Change | Refusal {
  // The current one may have been rebased since it was stored, unless nothing is left of it.
  if (revision === undefined || (revision === change.revision && change.edit.length > 0)) return change;
  const content = gate.changes.revisionOf(change, revision);
  if (content) return { ...change, ...content, revision };
  if (revision < 1 || revision > change.revision)
    return new Refusal(
      "not_found",
      `Change ${change.id} has no revision ${revision}. Its latest is ${change.revision}.`,
    );
  const error = `Revision ${revision} of change ${change.id} was made by an earlier skillgate, which kept only the latest.`;
  return new Refusal("content_dropped", error);
}

/** With all that the skill's own files hold, and so only for the user's own shell. */
export function exactDiffsOf(gate: Gate, change: Change): FileDiff[] | Refusal {
  if (!change.contentDropped) return contentOf(gate, change).diffs;
  const error = `Change ${change.id} was never applied, so its content was dropped after ${CONTENT_KEPT_DAYS} days. Its history remains.`;
  return new Refusal("content_dropped", error);
}

export function fileDiffsOf(gate: Gate, change: Change): FileDiff[] | Refusal {
  if (change.contentDropped) return exactDiffsOf(gate, change);
  return disclosedDiffs(disclosureOf(gate, change), mapEdit(change.edit, gate.ledger.blobs.get));
}

/** A patch for reading, which names binary files and leaves their bytes out. */
export function diffOf(gate: Gate, change: Change): string | Refusal {
  const diffs = fileDiffsOf(gate, change);
  if (diffs instanceof Refusal) return diffs;
  const moves = movesIn(change.edit).map(({ from, to }) => `rename from ${from}\nrename to ${to}\n`);
  return moves.join("") + unifiedDiff(diffs, { forReading: true });
}

/** The queue record that a refused change came from. */
export function originalOf(gate: Gate, { original, contentDropped }: Change): string | undefined {
  return original && !contentDropped
    ? gate.ledger.blobs.get({ hash: original, mode: PLAIN_MODE }).bytes.toString()
    : undefined;
}
