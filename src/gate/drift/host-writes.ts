import { type Edit, nameOf } from "../../skills/edit.js";
import type { Assessment } from "../assess.js";
import { baselineKey, openReportOn } from "../baseline.js";
import type { Gate, Store } from "../gate.js";
import { addChange } from "../lifecycle.js";
import { effectsOfEdit } from "../policy/effects.js";
import { freezeRefusal } from "../policy/freezes.js";
import { pinOn } from "../policy/pins.js";
import { policyFor } from "../policy/rules.js";

/** A host archives, updates and installs skills without its own tool, and notes each in its own records. */
export interface HostWrite {
  summary: string;
  /** Where in the store it put the skill that it removed. */
  archive: string | undefined;
  /** It goes against a pin, a freeze or `readonly`, so it is reported like any outside edit. */
  needsReview: boolean;
}

const VERBS = { create: "installed", update: "updated", delete: "removed" };

/** Undefined unless the host's records account for how this skill differs from what was approved. */
export function hostWriteOf(gate: Gate, store: Store, folder: string, edit: Edit): HostWrite | undefined {
  const { records } = store.skills.format;
  const [skill] = edit;
  const supplier = records.supplierOf(nameOf(folder));
  const isResupplied = supplier?.version !== gate.ledger.baselines.get(baselineKey(store, folder))?.supplied;
  const archive = skill?.kind === "delete" ? records.archiveOf(skill) : undefined;
  const isAccountedFor = skill
    ? archive !== undefined || (isResupplied && (skill.kind === "delete" || supplier !== undefined))
    : isResupplied && store.skills.index.holds(folder);
  if (!isAccountedFor) return undefined;

  const summary = `${archive ? "archived" : VERBS[skill?.kind ?? "update"]} by ${records.host}`;
  // Lifting the pin afterwards does not stand in for a decision on the card.
  const isOnCard = openReportOn(gate, store, folder)?.summary === summary;
  return { summary, archive, needsReview: skill !== undefined && (isOnCard || isProtected(gate, store, folder, edit)) };
}

function isProtected(gate: Gate, store: Store, folder: string, edit: Edit): boolean {
  const { mode } = policyFor(store, { effects: effectsOfEdit(edit, "drift") });
  return [store.mode, mode].includes("readonly") || Boolean(pinOn(gate, store, folder) ?? freezeRefusal(gate, store));
}

/** Within a transaction: puts the write in the history as applied, from where it can be undone. */
export function recordHostWrite(gate: Gate, store: Store, { summary, archive }: HostWrite, assessment: Assessment) {
  const [skill] = assessment.edit;
  if (!skill) return;
  addChange(gate, store, {
    kind: "drift",
    origin: "drift",
    by: { name: store.skills.format.records.host, via: "store" },
    effects: [{ ...store.skills.itemAt(skill.folder), action: "drift", origin: "drift" }],
    summary,
    assessment,
    closed: { state: "applied", reason: summary },
    details: { wasLive: true, archives: archive ? { [skill.folder]: archive } : undefined },
  });
}
