import { quoted } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { originsOf } from "../../changes/summary.js";
import type { Config } from "../../config/config.js";
import type { FreezeFact, ProposalResult } from "../../gate/index.js";
import { fitsGlobs } from "../../gate/index.js";
import { button } from "../payload.js";
import { literal } from "../text.js";
import { chatLine, listLine } from "../wording.js";
import { card, type Drawing, list } from "./card.js";

/** A change is undone as a whole, so a rollback says where that takes another origin's work along. */
export function undoLine(change: Change, rollback?: string, line = listLine(change, 100)): string {
  const others = rollback ? originsOf(change).filter((origin) => !fitsGlobs([rollback], origin)) : [];
  const shared = others.length > 0 ? ` · also undoes the work of ${others.join(", ")}` : "";
  return `${change.id} ${line}${shared}`;
}

/** Unless they are an origin's, `changes` are the blockers and then the change that they block. */
export function undoTitle(changes: readonly Change[], rollback?: string): string {
  return rollback
    ? `Roll back ${counted(changes.length, "change")}?`
    : `Undo ${changes.at(-1)?.id} and the ${counted(changes.length - 1, "later change")} in its way?`;
}

export function undoQuestion(config: Config, changes: readonly Change[], token: string, rollback?: string): Drawing {
  // Those that hold more than was asked for are the last to be left out.
  const isShared = (change: Change) => Number(rollback !== undefined && originsOf(change).length > 1);
  const listed = changes.toSorted((a, b) => isShared(b) - isShared(a));
  return card(undoTitle(changes, rollback), {
    tone: "warning",
    lines: [
      list(listed, { most: 12 }, (shown) =>
        shown.map((change) => [literal(undoLine(change, rollback, chatLine(config, change, 100)), 400)]),
      ),
    ],
    footer: [["The latest goes first. Each can be put up for review again."]],
    buttons: [[button(`Yes, undo ${changes.length}`, "confirm", token, "danger"), button("Cancel", "cancel", token)]],
  });
}

/** The gate's own message is for an agent. */
export function restoreSentence(answer: ProposalResult): string {
  if (!answer.success) return answer.error;
  if (answer.status === "applied") return `Restored, as change ${answer.id}.`;
  if (answer.status === "pending") return `Restoring it waits for review, as change ${answer.id}.`;
  return answer.message;
}

/** `others` are the changes that any origin has applied since then. */
export function nothingToRollBack(origin: string, others: readonly Change[]): string {
  const origins = [...new Set(others.flatMap(originsOf))].slice(0, 20).map((each) => quoted(each));
  const advice = origins.length > 0 ? ` Those that are come from ${origins.join(", ")}.` : "";
  return `No change from ${quoted(origin)} since then is still applied.${advice}`;
}

export function freezeSentence({ did, stores }: FreezeFact): string {
  const what = stores?.map((name) => quoted(name)).join(", ") ?? "every store";
  return did === "freeze"
    ? `Froze ${what}: nothing new goes live until an approver unfreezes it. Undo and rollback still work.`
    : `Unfroze ${what}. What came meanwhile still waits for a person.`;
}
