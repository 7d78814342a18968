import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { diskFault, Fault, messageOf } from "../../base/fault.js";
import { quoted, Refusal } from "../../base/refusal.js";
import { type Change, GATE_ITSELF, isOpen, itemOf, waitsInStore } from "../../changes/change.js";
import { Conflict, rebaseSkill } from "../../changes/rebase.js";
import { branchAt } from "../../git/head.js";
import type { Intent } from "../../ledger/ledger.js";
import {
  type FileEdit,
  type FileRef,
  mapFiles,
  nameOf,
  refOf,
  reversedFiles,
  sameRef,
  storeFiles,
  withEdit,
} from "../../skills/edit.js";
import { isExecutable } from "../../skills/files.js";
import { kindOf } from "../../skills/kinds.js";
import type { Move } from "../../skills/moves.js";
import { acrossMoves, movesIn } from "../../skills/moves.js";
import { entryAt } from "../../skills/read.js";
import type { FileWrite } from "../../skills/replace.js";
import { EditedMeanwhile } from "../../skills/replace.js";
import { isLink } from "../../skills/stand-in.js";
import { validateSkill } from "../../skills/validate.js";
import { moveRemains } from "../../skills/write.js";
import { advanceBaseline, moveBaseline } from "../baseline.js";
import type { Gate, Store } from "../gate.js";
import { allows, amend, type LifecycleStep, reread, transition } from "../lifecycle.js";
import { approverOf, votesOfOthers } from "../policy/votes.js";
import { queueCommit } from "./git-queue.js";
import { rememberMounted, requireMounted } from "./mounted.js";
import { followMove } from "./moves.js";
import { loneActOf, tellEveryone } from "./notices.js";

/*
 * Writing takes two transactions. The first records the intent, and from then on the decision stands.
 * The second writes the files and records the outcome. Whoever holds the lock next does the second
 * part, so it makes no difference whether the process that decided is still alive.
 */

const STEPS = { applied: "apply", undone: "undo", discarded: "discard", pending: "restore" } satisfies Record<
  Intent["outcome"],
  LifecycleStep
>;

/** Runs `work` holding the lock, on stores in which no write is half done. */
export function exclusive<Result>(gate: Gate, work: () => Result): Promise<Result> {
  return gate.ledger.write(() => {
    for (const [id, intent] of gate.ledger.intents.all()) {
      const fault = finish(gate, id, intent, { interrupted: true });
      if (fault) gate.warn(fault.message);
    }
    return work();
  });
}

/** For `admitWrite` alone. */
export function intend(gate: Gate, change: Change, intent: Omit<Intent, "store">): void {
  if (gate.ledger.intents.get(change.id)) {
    throw new Fault(
      `An earlier write of change ${change.id} is still unfinished. Make the store "${change.store}" writable, and try again.`,
    );
  }
  gate.ledger.intents.set(change.id, { ...intent, store: change.storeId });
}

/** Returns the change as the intent leaves it. After a fault the old files are back and its state is as it was. */
export async function carryOut(gate: Gate, change: Change): Promise<Change> {
  const writing = gate.ledger.write(() => {
    const intent = gate.ledger.intents.get(change.id);
    return intent && finish(gate, change.id, intent, { interrupted: false });
  });
  const fault = await writing.catch((error) => {
    if (!(error instanceof Fault)) throw error;
    const stands = `The decision is recorded, so change ${change.id} will be finished as soon as the ledger can be written.`;
    return new Fault(`${error.message} ${stands}`, { cause: error });
  });
  if (fault) throw fault;
  const outcome = reread(gate, change);
  // Another process may have failed at the write, and gone on to discard the change or find it in conflict.
  const meansWritten = waitsInStore(change) || outcome.state === "applied" || outcome.state === "undone";
  if (meansWritten && outcome.state !== change.state) return outcome;
  throw new Fault(
    `Change ${change.id} could not be written, and the store is as it was. Check the store's folder, and try again.`,
  );
}

function finish(gate: Gate, id: string, intent: Intent, { interrupted }: { interrupted: boolean }): Fault | undefined {
  const change = gate.ledger.changes.byId(id);
  const store = gate.storeOf({ storeId: intent.store });
  if (!change || store instanceof Refusal)
    return new Fault(`Change ${id} cannot be finished: put its store "${change?.store}" back in the config.`);
  const { ownFiles = [] } = intent;
  const all = [...intent.files, ...ownFiles];
  const paths = all.map((file) => file.path);
  const asFault = (error: unknown) =>
    diskFault(`write change ${id} to ${store.skills.placeOf(itemOf(change).folder)}`, error);
  try {
    requireMounted(gate, store);
  } catch (error) {
    return asFault(error);
  }

  let fault: Fault | undefined;
  if (!intent.abandoned && allows(change, STEPS[intent.outcome])) {
    try {
      // A process may have died at this very intent, even while its author was waiting for the lock.
      if (interrupted || !isUntouched(store, intent.files)) store.skills.sweep(id, paths);
      store.skills.locked(paths, () => write(gate, store, id, all, ownFiles));
      for (const [folder, mode] of intent.outcome === "undone" ? Object.entries(intent.folderModes ?? {}) : []) {
        if (entryAt(join(store.dir, folder))?.isDirectory()) chmodSync(join(store.dir, folder), mode);
      }
    } catch (error) {
      fault = asFault(error);
    }
    if (!fault) {
      for (const move of movesIn(intent.edit ?? [])) takeRemainsAlong(gate, store, move);
      return void recordOutcome(gate, store, change, intent);
    }
  }

  try {
    if (intent.abandoned) store.skills.sweep(id, paths);
    const written = () => reversedFiles(all).filter(({ path, before }) => holds(store, path, before));
    if (written().length > 0) store.skills.locked(paths, () => write(gate, store, id, written()));
    store.skills.sweep(id, paths);
  } catch (error) {
    if (!isUntouched(store, intent.files)) {
      gate.ledger.intents.set(id, { ...intent, abandoned: true });
      return asFault(error);
    }
  }
  gate.ledger.intents.delete(id);
  if (!isOpen(change.state)) return fault;
  // A change that policy would have applied has had no card yet.
  gate.ledger.announcements.add("card", amend(gate, change, {}));
  return fault && new Fault(`${fault.message} Nothing was changed, and change ${id} is still open.`, { cause: fault });
}

/**
 * A skill's own files, links and environments are renamed as they are by now, and never copied. The move stands without
 * them.
 */
function takeRemainsAlong(gate: Gate, store: Store, { from, to }: Move): void {
  try {
    if (!store.skills.index.holds(from)) moveRemains(store.dir, from, to);
  } catch (error) {
    const problem = `${quoted(from)} has moved to ${quoted(to)}, but some of its own files have not (${messageOf(error)}). Move them by hand.`;
    gate.warn(problem);
    gate.ledger.announcements.add("alert", undefined, problem, store.name);
  }
}

function holds(store: Store, path: string, expected: FileRef | undefined): boolean {
  const live = store.skills.readFileOrLink(path);
  return live !== "blocked" && sameRef(live && refOf(live), expected);
}

function isUntouched(store: Store, files: FileEdit<FileRef>[]): boolean {
  try {
    return files.every(({ path, before }) => holds(store, path, before));
  } catch {
    return false;
  }
}

/** A file that is neither old nor new was edited by somebody else, and is never written over. */
function write(
  gate: Gate,
  store: Store,
  id: string,
  files: FileEdit<FileRef>[],
  optional: FileEdit<FileRef>[] = [],
): void {
  const writes = files.flatMap((file): FileWrite[] => {
    const { path, before, after } = file;
    const isOptional = optional.includes(file);
    const live = store.skills.readFileOrLink(path);
    if (live !== "blocked" && sameRef(live && refOf(live), before)) {
      // A file that was made private while the change waited stays private.
      const keepsMode =
        live && after && !isLink(live) && !isLink(after) && isExecutable(live.mode) === isExecutable(after.mode);
      return [
        {
          path,
          replaces: live,
          isOptional,
          file: after && gate.ledger.blobs.get(keepsMode ? { ...after, mode: live.mode } : after),
        },
      ];
    }
    if (isOptional || holds(store, path, after)) return [];
    const merged = withHostsEntries(gate, store, file);
    if (merged) return [merged];
    throw new EditedMeanwhile(store.skills.diskPathOf(path));
  });
  if (writes.length > 0) store.skills.write(id, writes);
}

/**
 * A host writes its memory at any moment. What it has done since the decision is kept, if the same entries still
 * change.
 */
function withHostsEntries(gate: Gate, store: Store, file: FileEdit<FileRef>): FileWrite | undefined {
  const folder = dirname(file.path);
  const item = store.skills.itemAt(folder);
  if (kindOf(item).madeOf !== "entries") return undefined;
  const live = store.skills.read(folder);
  const files = mapFiles([{ ...file, path: nameOf(folder) }], gate.ledger.blobs.get);
  const rebased = rebaseSkill({ ...item, kind: "update", files }, live);
  if (rebased instanceof Conflict) return undefined;
  const merged = withEdit(live.files, rebased[0]?.files ?? []);
  const verdict = validateSkill(live.files, merged, store.skills.standardOf(folder));
  return verdict instanceof Refusal
    ? undefined
    : { path: file.path, replaces: live.files.get(nameOf(folder)), file: merged.get(nameOf(folder)) };
}

/** Within a transaction, once the files are in the store: by the gate's hand, or by a host's with the gate's leave. */
export function recordOutcome(gate: Gate, store: Store, change: Change, intent: Omit<Intent, "store">): Change {
  const { ledger } = gate;
  const { outcome, by, reason, archives, folderModes, ownFiles, edit = [] } = intent;
  const folders = [...new Set([...change.edit, ...edit].map((skill) => skill.folder))];
  const files = intent.files.filter(({ path }) => folders.some((folder) => path.startsWith(`${folder}/`)));
  const isAuto = by.via === GATE_ITSELF.via;
  const notifies = isAuto && store.notifyApplied !== false;
  // The commit and the closed card name those whose approval counted.
  const others = votesOfOthers(gate.config, change, by).filter((vote) => approverOf(gate.config, vote));
  const votes = outcome === "applied" && !isAuto ? [...others, { ...by, comment: reason }] : change.votes;
  const close = (overDrift: FileEdit<FileRef>[] = []) =>
    transition(gate, change, STEPS[outcome], {
      by,
      reason,
      keepsPreview: notifies,
      details: {
        votes,
        archives,
        folderModes,
        ownFiles: outcome === "applied" ? ownFiles : undefined,
        branch: branchAt(store.skills.gitFolderOf(folders[0] ?? "")),
        ...(outcome === "undone" && { undoFiles: files }),
        overDrift: outcome === "applied" && overDrift.length > 0 ? overDrift : undefined,
      },
    });

  // Reverting drift, and undoing that, move the files to and from what was approved without changing it.
  const isApproved = outcome === "applied" || outcome === "undone";
  const moves = isApproved ? movesIn(edit) : [];
  // What is approved of a skill goes with it, so an outside edit is not made good by a move.
  for (const each of moves) moveBaseline(gate, store, each);
  const written = moves.length > 0 ? storeFiles(acrossMoves(edit)) : files;
  const saved = isApproved ? advanceBaseline(gate, store, folders, approvedPart(change, written), close) : close();
  for (const each of moves) followMove(gate, store, each, saved);
  // An outside edit that is written back is not approved, so it is committed only once it is kept.
  if (outcome !== "pending") queueCommit(gate, store, saved, [...files, ...(ownFiles ?? [])]);
  if (notifies || outcome === "pending") {
    const kind = notifies && store.notifyApplied === "daily" ? "daily" : "card";
    ledger.announcements.add(kind, saved, notifies ? "applied" : undefined);
  }
  const loneAct = loneActOf(gate, saved);
  if (loneAct && !intent.isAnnounced) tellEveryone(gate, store, by, loneAct, saved);
  for (const folder of folders) ledger.changes.markMoved(store.name, nameOf(folder));
  for (const folder of folders) if (!store.skills.index.holds(folder)) store.skills.index.forget(folder);
  rememberMounted(gate, store);
  ledger.intents.delete(change.id);
  return saved;
}

/** An undo that brings an outside edit back does not make it approved: it is reported again. */
function approvedPart({ overDrift = [] }: Change, written: FileEdit<FileRef>[]): FileEdit<FileRef>[] {
  return [...written.filter(({ path }) => overDrift.every((file) => file.path !== path)), ...reversedFiles(overDrift)];
}
