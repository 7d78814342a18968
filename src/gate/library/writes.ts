import type { Change } from "../../changes/change.js";
import type { HistoryEvent } from "../../ledger/history.js";
import { type FileEdit, type FileRef, reversedFiles, storeFiles } from "../../skills/edit.js";
import { indexKeyOf } from "../../skills/kinds.js";
import type { Gate } from "../gate.js";
import { formerNamesOf } from "../write/moves.js";
import type { Located } from "./locate.js";

/** What one apply or undo wrote to one skill. */
export interface SkillWrite {
  event: HistoryEvent;
  change: Change;
  /** By their paths in the skill. */
  files: FileEdit<FileRef>[];
}

/** The change that this event applied or undid, with the content that it had then. */
export function changeWrittenBy(gate: Gate, { event, id, revision }: HistoryEvent): Change | undefined {
  const change = id && (event === "applied" || event === "undone") ? gate.changes.byId(id) : undefined;
  if (!change || change.contentDropped) return undefined;
  const isEarlier = revision !== undefined && revision !== change.revision;
  return isEarlier ? { ...change, ...gate.changes.revisionOf(change, revision) } : change;
}

/** Every approved write to a skill since a time, latest first, wherever the skill lay when it was made. */
export function writesTo(gate: Gate, { store, folder }: Located, since?: number): SkillWrite[] {
  const skill = indexKeyOf(store.skills.itemAt(folder));
  const query = { skill, formerNames: formerNamesOf(gate, skill), stores: [store.name], since, limit: -1 };
  const moves = gate.ledger.moves.get(store.id) ?? [];
  const writes: SkillWrite[] = [];
  let place = folder;
  for (const event of gate.history.read(query).events.reverse()) {
    const change = changeWrittenBy(gate, event);
    if (!change) continue;
    const at = moves.findLastIndex((move) => move.change === change.seq && move.to === place);
    // A move that was undone and applied again is listed each time.
    const from = (at >= 0 && moves.splice(at, 1)[0]?.from) || place;
    const files = filesWithin(writtenFiles(event, change), from, place);
    if (files.length > 0) writes.push({ event, change, files });
    place = from;
  }
  return writes;
}

function writtenFiles({ event }: HistoryEvent, { edit, overDrift = [], undoFiles }: Change): FileEdit<FileRef>[] {
  return event === "applied" ? [...storeFiles(edit), ...overDrift] : (undoFiles ?? reversedFiles(storeFiles(edit)));
}

/** The files of the skill that lay at `from` before and at `to` afterwards. Of two with one path, the last counts. */
export function filesWithin(files: readonly FileEdit<FileRef>[], from: string, to = from): FileEdit<FileRef>[] {
  const side = (folder: string, which: "before" | "after") =>
    new Map(
      files
        .filter(({ path }) => path.startsWith(`${folder}/`))
        .map((file) => [file.path.slice(folder.length + 1), file[which]]),
    );
  const [before, after] = [side(from, "before"), side(to, "after")];
  const paths = new Set([...before.keys(), ...after.keys()]);
  return [...paths].map((path) => ({ path, before: before.get(path), after: after.get(path) }));
}
