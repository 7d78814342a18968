import { isDeepStrictEqual } from "node:util";
import { attempt, messageOf } from "../base/fault.js";
import { Refusal } from "../base/refusal.js";
import type { Change } from "../changes/change.js";
import type { CheckResult } from "../changes/review.js";
import { checksWith } from "../changes/review.js";
import { cautionAbout } from "../changes/summary.js";
import { runOwnCheck } from "../checks/own.js";
import { tokensOf } from "../config/config.js";
import { mapEdit, nameOf, reversedFiles, withEdit } from "../skills/edit.js";
import type { SkillFiles } from "../skills/files.js";
import { acrossMoves } from "../skills/moves.js";
import { byClass, confidentialUnder } from "../skills/own-files.js";
import { openReportOn } from "./baseline.js";
import { ownChecksFor, recheckedOf } from "./checks.js";
import type { Gate, Store } from "./gate.js";
import { amend, reread } from "./lifecycle.js";
import { isUpToDate } from "./rebase/onto-live.js";
import { rebase } from "./rebase/rebase.js";
import { admitAuto } from "./write/admit.js";
import { carryOut, exclusive } from "./write/journal.js";

const MOST_AT_ONCE = 2;

/**
 * Runs the user's own checks in the background. The ledger lists the changes that have one still to run, so a run that
 * a restart cuts short is made again, and a result is stored only while the change holds the files that were checked.
 */
export class OwnChecks {
  readonly #gate: Gate;
  readonly #signal: AbortSignal;
  readonly #running = new Set<string>();

  constructor(gate: Gate, signal: AbortSignal) {
    this.#gate = gate;
    this.#signal = signal;
  }

  /** Returns at once. */
  startDue(): void {
    for (const id of this.#gate.ledger.checksDue.keys()) {
      if (this.#running.size >= MOST_AT_ONCE) return;
      if (this.#running.has(id)) continue;
      this.#running.add(id);
      void this.#runNextOf(id)
        .catch((error) => this.#signal.aborted || this.#gate.warn(`Could not check change ${id}: ${messageOf(error)}`))
        .finally(() => this.#running.delete(id));
    }
  }

  async #runNextOf(id: string): Promise<void> {
    const gate = this.#gate;
    const known = gate.changes.byId(id);
    if (!known) return;
    const change = await rebase(gate, known).catch(() => known);
    const checks = await this.#checksAfterNext(change);
    if (this.#signal.aborted) return;
    const toWrite = await exclusive(gate, () => {
      const now = reread(gate, change);
      if (
        now.state !== "pending" ||
        !isDeepStrictEqual([now.edit, now.review.checks], [change.edit, change.review.checks])
      )
        return undefined;
      return conclude(gate, amend(gate, now, { review: { ...now.review, checks } }));
    });
    if (toWrite) await carryOut(gate, toWrite);
  }

  /** A fault becomes the check's result, so that the change gets its card and is not tried for ever. */
  async #checksAfterNext(change: Change): Promise<CheckResult[]> {
    const { checks = [] } = change.review;
    const next = checksWith(change.review, "running")[0];
    const withResult = (all: CheckResult[], result: CheckResult) => all.map((each) => (each === next ? result : each));
    try {
      const store = this.#gate.storeOf(change);
      if (store instanceof Refusal) throw new Error(store.error);
      const result = next && (await this.#run(store, change, next.name));
      // The skill's other files may have changed during the run, and nobody will look before it goes live.
      const fresh = change.appliesWhenChecked ? await recheckedOf(this.#gate, store, change) : checks;
      return result ? withResult(fresh, result) : fresh;
    } catch (error) {
      const result = { name: next?.name ?? "checks", status: "error", message: messageOf(error) } as const;
      return next ? withResult(checks, result) : [...checks, result];
    }
  }

  /** On several skills, the first that does not pass gives the result. */
  async #run(store: Store, change: Change, name: string): Promise<CheckResult> {
    const { config, ledger } = this.#gate;
    const { check, folders = [] } = ownChecksFor(config, change.edit).find((each) => each.check.name === name) ?? {};
    let result: CheckResult = { name, status: "error", message: "The config no longer has it for this skill." };
    for (const skill of acrossMoves(mapEdit(change.edit, ledger.blobs.get)).filter(({ folder }) =>
      folders.includes(folder),
    )) {
      if (!check) break;
      const shareable = (files: SkillFiles) => byClass(confidentialUnder(store.skills.isOwn), files).parts;
      const approved = withEdit(store.skills.read(skill.movePartner ?? skill.folder).files, reversedFiles(skill.files));
      const versions = { approved: shareable(approved), proposed: shareable(withEdit(approved, skill.files)) };
      const options = { tokens: tokensOf(config), signal: this.#signal };
      result = await runOwnCheck(check, { name: nameOf(skill.folder), ...versions }, options);
      if (result.status !== "passed") break;
    }
    return result;
  }
}

/** Within a transaction. Gives the change if it is now to be written, since it only waited for its checks. */
function conclude(gate: Gate, change: Change): Change | undefined {
  const store = gate.storeOf(change);
  if (!change.appliesWhenChecked || change.review.checks?.some(({ status }) => status === "running")) return undefined;
  const rest = amend(gate, change, { appliesWhenChecked: undefined });
  const isAdmitted = (store: Store) =>
    // With an outside edit in the skill, what the check took for approved was not.
    rest.edit.every(({ folder }) => !openReportOn(gate, store, folder)) &&
    isUpToDate(store, rest.edit) &&
    !admitAuto(gate, store, rest);
  if (!(store instanceof Refusal) && !cautionAbout(rest) && attempt(() => isAdmitted(store), false)) return rest;
  gate.ledger.announcements.add("card", rest);
  return undefined;
}
