import { Refusal } from "../../base/refusal.js";
import type { Actor, Change, Effect } from "../../changes/change.js";
import { Draft } from "../../changes/draft.js";
import { Conflict } from "../../changes/rebase.js";
import type { Operation } from "../../changes/request.js";
import { resolve } from "../../changes/resolve.js";
import { mapSource, type Source } from "../../changes/source.js";
import { type Edit, editBetween, mapEdit, nameOf, refOf } from "../../skills/edit.js";
import type { SkillFile } from "../../skills/files.js";
import { sameFile } from "../../skills/files.js";
import { byClass } from "../../skills/own-files.js";
import type { Gate, Store } from "../gate.js";
import { additionsBeside, rebaseEdit } from "../rebase/onto-live.js";
import { rebaseStampOf } from "../rebase/rebase.js";
import type { Placed } from "./follow-up.js";

/** Comes with a `put` of a third party's skill. The way in sets it, never the request. */
export interface Upstream {
  source: Source<SkillFile>;
  /** The recorded version that this follows on. Only what upstream has changed since is then proposed. */
  from?: Source | undefined;
  by: Actor;
  byPerson: boolean;
  /** The origin of the agent that asked, whose rules then count too. */
  agent?: string | undefined;
}

/** An edit as upstream or another machine made it, before it was carried onto the live files. */
export interface Merge {
  proposed: Edit;
  stamp: string;
  conflict?: Conflict | undefined;
}

export function placeUpstream(gate: Gate, store: Store, put: Operation[], upstream: Upstream): Placed | Refusal {
  const draft = new Draft(store.skills);
  const whole = resolve(draft, put, {});
  if (whole instanceof Refusal) return whole;
  const folder = whole.steps[0]?.folder ?? "";
  const base = waitingFrom(gate, store, folder, upstream.source);
  const placed = { ...whole, draft, ...(base && { base, replacesBase: true }) };
  if (!upstream.from) return placed;

  const live = draft.live(folder).files;
  // The draft also holds the own files that upstream lacks.
  const shipped = new Set(upstream.source.files?.map(([path]) => path));
  const latest = new Map(
    [...draft.files(folder)].filter(([path, file]) => shipped.has(path) || file !== live.get(path)),
  );
  // With no known version to start from, no file can be told to have been removed upstream.
  const shared = () => [...live].filter(([path]) => latest.has(path));
  const earlier = new Map(gate.sources.withContent(upstream.from).files ?? shared());
  // An own file is written only while it is still as upstream shipped it, and is never removed.
  for (const [path, file] of byClass(store.skills.isOwn, live).own) {
    if (latest.has(path) && upstream.from.files && sameFile(file, earlier.get(path))) continue;
    for (const version of [earlier, latest]) version.delete(path);
  }
  return { ...placed, ...carriedOntoLive(gate, store, editBetween(store.skills.itemAt(folder), earlier, latest)) };
}

/** For an edit that was made from another version than the live one. In a conflict, it stays as it was made. */
export function carriedOntoLive(gate: Gate, store: Store, proposed: Edit): { edit: Edit; merge: Merge } {
  const stamp = rebaseStampOf(gate, store, { edit: mapEdit(proposed, refOf) });
  const additions = additionsBeside(gate, { store: store.name, edit: proposed, seq: Number.POSITIVE_INFINITY });
  const merged = rebaseEdit(store, proposed, { judged: true, additions });
  return merged instanceof Conflict
    ? { edit: proposed, merge: { proposed, stamp, conflict: merged } }
    : { ...merged, merge: { proposed, stamp } };
}

/** A newer version takes the place of one that still waits. */
export function waitingFrom(gate: Gate, store: Store, folder: string, source: Source<unknown>): Change | undefined {
  return gate.changes
    .ofSkill(store.name, nameOf(folder), { open: true, limit: -1 })
    .find(({ effects, source: other }) => effects[0]?.folder === folder && isSameTrack(other, source));
}

function isSameTrack(a: Source<unknown> | undefined, b: Source<unknown>): boolean {
  return a?.url === b.url && a.path === b.path && a.ref === b.ref;
}

export function upstreamEffects(effects: Effect[], upstream: Upstream | undefined): Effect[] {
  if (!upstream) return effects;
  const { agent, byPerson } = upstream;
  const own = effects.map((effect) => ({ ...effect, isThirdParty: true, ...(byPerson && { byPerson }) }));
  return [...own, ...(agent ? effects.map((effect) => ({ ...effect, origin: agent })) : [])];
}

/** What a change stores of its source and its merge. Within the transaction that saves the change. */
export function upstreamDetails(gate: Gate, upstream: Upstream | undefined, merge: Merge | undefined) {
  const { put } = gate.ledger.blobs;
  return {
    ...(upstream && { source: mapSource(upstream.source, put) }),
    ...(merge && { proposed: mapEdit(merge.proposed, put), rebasedOn: merge.stamp }),
  };
}

/**
 * Whether a version that changes no file is to be recorded all the same. Only a person moves a skill to another source
 * so.
 */
export function isSourceNews(upstream: Upstream | undefined): boolean {
  if (!upstream) return false;
  const { from, source, byPerson } = upstream;
  return isSameTrack(from, source) ? from?.tree !== source.tree : byPerson;
}
