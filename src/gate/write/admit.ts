import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { GATE_ITSELF } from "../../changes/change.js";
import type { Intent } from "../../ledger/ledger.js";
import { type Edit, type FileRef, mapFiles, reversedFiles, withEdit } from "../../skills/edit.js";
import { partnerOf } from "../../skills/moves.js";
import { validateSkill } from "../../skills/validate.js";
import type { Gate, Store } from "../gate.js";
import { type Act, authorize } from "../policy/authorize.js";
import { filesToWrite } from "./archive.js";
import { intend, recordOutcome } from "./journal.js";
import { requireMounted } from "./mounted.js";

export interface Write extends Omit<Intent, "store"> {
  act: Act;
  edit: Edit<FileRef>;
}

/**
 * The one way into a store, within `exclusive`: the write is authorised, the skills that would result are validated,
 * and the intent is recorded. `carryOut` follows, but for `keep`, whose files are there already.
 */
export function admitWrite(gate: Gate, store: Store, change: Change, write: Write): Refusal | undefined {
  const { act, ...intent } = write;
  requireMounted(gate, store);
  const verdict = authorize(gate, store, change, act, intent.by);
  if (verdict instanceof Refusal) return verdict;
  if (verdict.missing > 0)
    return new Refusal("not_allowed", `Change ${change.id} needs ${counted(verdict.missing, "more approval")}.`);
  const invalid = validateResult(gate, store, intent.edit, { wasLive: act !== "apply" && act !== "auto" });
  if (invalid) return invalid;
  if (act === "keep") recordOutcome(gate, store, change, intent);
  else intend(gate, change, intent);
  return undefined;
}

/**
 * Files that `wasLive` may come back with the flaws that they had, but not with new ones from what lies beside them.
 */
function validateResult(gate: Gate, store: Store, edit: Edit<FileRef>, { wasLive }: { wasLive: boolean }) {
  for (const skill of edit) {
    const { folder, kind, files: refs } = skill;
    if (kind === "delete") continue;
    const files = mapFiles(refs, gate.ledger.blobs.get);
    const live = store.skills.read(folder).files;
    const standard = store.skills.standardOf(folder);
    const restored = wasLive || partnerOf(edit, skill) ? standard.flawsOf(withEdit(new Map(), files)) : [];
    const before = live.has(standard.mainFile) ? withEdit(live, reversedFiles(files)) : live;
    const verdict = validateSkill(before, withEdit(live, files), standard, restored);
    if (verdict instanceof Refusal) return verdict;
  }
  return undefined;
}

/** For a change that policy lets through. */
export function admitAuto(gate: Gate, store: Store, change: Change): Refusal | undefined {
  const write = { act: "auto", outcome: "applied", by: GATE_ITSELF, edit: change.edit } as const;
  return admitWrite(gate, store, change, { ...write, ...filesToWrite(gate, store, change) });
}
