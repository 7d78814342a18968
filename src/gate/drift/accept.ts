import { messageOf } from "../../base/fault.js";
import type { Change } from "../../changes/change.js";
import { GATE_ITSELF } from "../../changes/change.js";
import { type Edit, mapFiles, nameOf, storeFiles, withEdit } from "../../skills/edit.js";
import type { SkillFile } from "../../skills/files.js";
import { kindOf } from "../../skills/kinds.js";
import {
  baselineKey,
  baselineOf,
  hasBaseline,
  hasPinBaseline,
  isWatchedElsewhere,
  markBaselined,
  openReportOn,
  setBaseline,
  watchedSkills,
} from "../baseline.js";
import type { Gate, Store } from "../gate.js";
import { transition } from "../lifecycle.js";
import type { Pause } from "../pause.js";
import { newPause } from "../pause.js";
import { pinnedFolders, pinOn } from "../policy/pins.js";
import { exclusive } from "../write/journal.js";
import { isMounted, rememberMounted } from "../write/mounted.js";
import { compareSkill } from "./compare.js";

const SKILLS_AT_ONCE = 50;
const BYTES_AT_ONCE = 1024 * 1024;
const MOST_PASSES = 5;
const STAGED = "staged-drift";

/** Makes what drift is measured against fit the store's settings and its pins. */
export async function prepareBaseline(gate: Gate, store: Store, pause = newPause()): Promise<void> {
  await preparePinned(gate, store, pause);
  await prepareStore(gate, store, pause);
}

/**
 * The first start takes the store as it is. Switching drift off forgets that, so that switching it on
 * starts afresh. Neither decides an open report.
 */
async function prepareStore(gate: Gate, store: Store, pause: Pause): Promise<void> {
  const { reportsDrift } = store;
  const isAsWanted = reportsDrift ? hasBaseline(gate, store) : !gate.ledger.baselinedStores.get(store.id);
  if (!isMounted(gate, store) || isAsWanted) return;
  const isDue = (folder: string) =>
    !hasPinBaseline(gate, store, folder) && (!reportsDrift || !hasBaseline(gate, store, folder));
  let folders = watchedSkills(gate, store).filter(isDue);
  for (let pass = 1, isDone = false; !isDone; pass++) {
    const startedAt = Date.now();
    await takeAsTheyAre(gate, store, folders, pause);
    isDone = await exclusive(gate, () => {
      // What the gate applied meanwhile, to a skill already taken, is no drift.
      const closed = gate.ledger.changes.closedSince(startedAt, -1, { stores: [store.name] });
      folders = [...new Set(closed.flatMap(({ edit }) => edit.map(({ folder }) => folder)))].filter(isDue);
      if (folders.length > 0 && pass < MOST_PASSES) return false;
      if (reportsDrift) markBaselined(gate, store);
      else gate.ledger.baselinedStores.delete(store.id);
      rememberMounted(gate, store);
      return true;
    });
  }
}

async function takeAsTheyAre(gate: Gate, store: Store, folders: string[], pause: Pause): Promise<void> {
  const batch = new Map<string, Edit | undefined>();
  let bytes = 0;
  for (const [index, folder] of folders.entries()) {
    await pause();
    try {
      const isTaken =
        store.reportsDrift && !store.skills.whyUnwatched(folder) && !isWatchedElsewhere(gate, store, folder);
      const edit = isTaken ? (await compareSkill(gate, store, folder, pause)).edit : undefined;
      batch.set(folder, edit);
      bytes += sizeOfAll(contentOf(edit ?? []));
    } catch (error) {
      await pause();
      gate.warn(couldNotCheck(store, folder, error));
    }
    if (batch.size < SKILLS_AT_ONCE && bytes < BYTES_AT_ONCE && index < folders.length - 1) continue;
    await withContentStored(
      gate,
      [...batch.values()].flatMap((edit) => edit ?? []),
      pause,
      () => {
        for (const [each, edit] of batch) if (!openReportOn(gate, store, each)) accept(gate, store, each, edit);
      },
    );
    batch.clear();
    bytes = 0;
  }
}

export function couldNotCheck(store: Store, folder: string, error: unknown): string {
  const { noun } = kindOf(store.skills.itemAt(folder));
  return `Could not check the ${noun} ${folder} in the store "${store.name}": ${messageOf(error)}`;
}

/** Within a transaction: makes the edit part of what is approved. Without one, the skill is forgotten. */
export function accept(gate: Gate, store: Store, folder: string, edit: Edit | undefined, reason?: string): void {
  const files = edit?.flatMap((skill) => mapFiles(skill.files, gate.ledger.blobs.put));
  const isGone = !files || edit?.[0]?.kind === "delete";
  setBaseline(gate, store, folder, isGone ? new Map() : withEdit(baselineOf(gate, store, folder), files));
  lapse(gate, openReportOn(gate, store, folder), reason);
  gate.ledger.changes.markMoved(store.name, nameOf(folder));
}

/** Within a transaction: closes a report, if there is one, that has nothing left to decide. */
export function lapse(gate: Gate, report: Change | undefined, reason: string | undefined): void {
  if (report) transition(gate, report, "lapse", { by: GATE_ITSELF, reason, details: { edit: [] } });
}

/**
 * As `exclusive`, but much content goes into the ledger beforehand, a little at a time, so that no tap waits for it.
 */
export async function withContentStored<Result>(gate: Gate, edit: Edit, pause: Pause, work: () => Result) {
  const { ledger } = gate;
  const files = contentOf(edit);
  if (sizeOfAll(files) <= BYTES_AT_ONCE) return exclusive(gate, work);
  while (files.length > 0) {
    const batch: SkillFile[] = [];
    while (files.length > 0 && sizeOfAll(batch) < BYTES_AT_ONCE) batch.push(...files.splice(-1));
    await ledger.write(() => ledger.blobs.holdToo(STAGED, batch.map(ledger.blobs.put)));
    await pause();
  }
  return exclusive(gate, () => {
    const result = work();
    ledger.blobs.hold(STAGED, []);
    return result;
  });
}

function contentOf(edit: Edit): SkillFile[] {
  return storeFiles(edit).flatMap(({ after }) => after ?? []);
}

function sizeOfAll(files: SkillFile[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes.length, 0);
}

/**
 * Takes each newly pinned skill as approved, so that it is watched even where the rest of its store is not, and forgets
 * those that are pinned no longer. It decides no open report.
 */
export async function preparePinned(gate: Gate, store: Store, pause: Pause): Promise<void> {
  const { baselinedPins } = gate.ledger;
  const prefix = baselineKey(store, "");
  const taken = baselinedPins.keys(prefix).map((key) => key.slice(prefix.length));
  const released = taken.filter((folder) => !store.watchesPinned || !pinOn(gate, store, folder));
  const added = store.watchesPinned ? pinnedIn(gate, store).filter((folder) => !taken.includes(folder)) : [];
  if (released.length + added.length === 0 || !isMounted(gate, store)) return;
  const isKeptAnyway = (folder: string) =>
    (store.reportsDrift && hasBaseline(gate, store, folder)) || openReportOn(gate, store, folder) !== undefined;

  for (const folder of released) {
    await exclusive(gate, () => {
      baselinedPins.delete(baselineKey(store, folder));
      if (!isKeptAnyway(folder)) accept(gate, store, folder, undefined);
    });
  }
  for (const folder of added) {
    await pause();
    const key = baselineKey(store, folder);
    try {
      const isTaken = !isKeptAnyway(folder) && !store.skills.whyUnwatched(folder);
      const edit = isTaken ? (await compareSkill(gate, store, folder, pause)).edit : undefined;
      await withContentStored(gate, edit ?? [], pause, () => {
        if (baselinedPins.get(key)) return;
        if (edit && !isKeptAnyway(folder)) accept(gate, store, folder, edit);
        baselinedPins.set(key, true);
        rememberMounted(gate, store);
      });
    } catch (error) {
      await pause();
      gate.warn(couldNotCheck(store, folder, error));
    }
  }
}

/** Here or in the store's host. */
function pinnedIn(gate: Gate, store: Store): string[] {
  const { index, format } = store.skills;
  const inHost = format.hostRules ? index.all().filter((folder) => format.records.isPinned(nameOf(folder))) : [];
  return [...new Set([...pinnedFolders(gate, store), ...inHost])];
}
