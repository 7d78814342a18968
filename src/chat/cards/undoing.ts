import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import type { ProposalResult } from "../../gate/index.js";
import { button } from "../payload.js";
import { literal } from "../text.js";
import { listLine } from "../wording.js";
import { card, type Drawing, list } from "./card.js";

export function undoLine(change: Change): string {
  return `${change.id} ${listLine(change, 100)}`;
}

/** `chain` is the blockers, and then the change that they block. */
export function chainTitle(chain: readonly Change[]): string {
  return `Undo ${chain.at(-1)?.id} and the ${counted(chain.length - 1, "later change")} in its way?`;
}

export function undoQuestion(title: string, changes: readonly Change[], token: string): Drawing {
  return card(title, {
    tone: "warning",
    lines: [list(changes, { most: 12 }, (shown) => shown.map((change) => [literal(undoLine(change), 400)]))],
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
