import { counted } from "../../base/text.js";
import { type BulkPlan, type Change, type DecisionResult, waitsInStore } from "../../gate/index.js";
import type { Line } from "../adapter.js";
import { button, changePayload } from "../payload.js";
import { literal, visible } from "../text.js";
import { card, type Drawing, inWordsFor, listLine, share } from "./card.js";
import { findingLines } from "./findings.js";
import { sourceCautions } from "./source.js";

type Verb = "apply" | "discard";

export const LEFT_WAITING: Record<Verb, string> = {
  apply:
    "A change needs a decision of its own when it has a caution or a conflict, overlaps another, was sent back or put off, deletes what is not yet absorbed, is personal, or is not yours to approve.",
  discard: "Outside changes are reverted one by one, and personal ones are decided in private.",
};

export function cautionQuestion(change: Change, token: string): Drawing {
  const label = waitsInStore(change) ? "Keep anyway" : "Apply anyway";
  return (room) =>
    card(`⚠️ ${label}?`, {
      tone: "warning",
      lines: [...sourceCautions(change, room), [{ literal: listLine(change) }], ...findingLines(change, room)],
      footer: [[literal(change.id), ` · revision ${change.revision}`]],
      buttons: [
        [{ label, payload: changePayload("force", change), style: "danger" }, button("Cancel", "cancel", token)],
      ],
    });
}

export function bulkQuestion(verb: Verb, { decided, kept, voted, left }: BulkPlan, token: string): Drawing {
  const deeds = [
    { word: verb, count: decided.length, noun: inWordsFor(decided, "skill change") },
    { word: "keep", count: kept.length, noun: "outside change" },
    { word: "vote for", count: voted.length, noun: "change" },
  ].filter(({ count }) => count > 0);
  const question = deeds.map(({ word, count, noun }) => `${word} ${counted(count, noun)}`).join(" and ");
  const yes = `Yes, ${deeds.map(({ word, count }) => `${word} ${count}`).join(", ")}`;
  const all = [...decided, ...kept, ...voted];
  const remarks = [
    voted.length > 0 && "What you vote for still needs somebody else's approval.",
    left > 0 && `${counted(left, "other change")} will be left waiting. ${LEFT_WAITING[verb]}`,
    verb === "discard" && "Each can be brought back with Undo.",
    "What arrives or is revised after this question is not touched.",
  ].filter((remark) => typeof remark === "string");
  return (room) => {
    const shown = all.slice(0, share(room, 8));
    const lines = shown.map((change): Line => [{ literal: listLine(change, share(room, 80, 20)) }]);
    return card(`${question.charAt(0).toUpperCase()}${question.slice(1)}?`, {
      tone: "warning",
      lines: all.length > shown.length ? [...lines, [`and ${all.length - shown.length} more`]] : lines,
      footer: remarks.map((remark) => [remark]),
      buttons: [
        [button(yes, "confirm", token, verb === "apply" ? "primary" : "danger"), button("Cancel", "cancel", token)],
      ],
    });
  };
}

export function outcomeLine({ id, success, state, error }: DecisionResult, skill?: string, errorLength = 300): string {
  const subject = [visible(id, 40), ...(skill ? [visible(skill, 60)] : [])].join(" ");
  if (!success) return `✗ ${subject}: ${visible(error ?? "", errorLength)}`;
  return `✓ ${subject}: ${state === "pending" || state === "conflict" ? "waiting for review" : state}`;
}

/** What did not go through comes first. `lines` are `outcomeLine`s, in that order. */
export function bulkResult(
  verb: Verb,
  outcomes: readonly DecisionResult[],
  lines: readonly string[],
  by: string,
  changes: readonly Change[],
): Drawing {
  const state = verb === "apply" ? "applied" : "discarded";
  const decided = outcomes.filter((outcome) => outcome.success && outcome.state === state).length;
  const voted = outcomes.filter((outcome) => outcome.success && outcome.state === "pending").length;
  const all = counted(outcomes.length, inWordsFor(changes, "skill change"));
  const title =
    voted > 0 && decided === 0
      ? `${voted} of ${all} voted for`
      : `${decided} of ${all} ${state}${voted > 0 ? `, and ${voted} voted for` : ""}`;
  return (room) => {
    const shown = lines.slice(0, share(room, 15));
    return card(`${verb === "apply" ? "✅" : "🗑"} ${title}`, {
      tone: decided + voted === outcomes.length ? "done" : "warning",
      code: shown,
      footer: [
        [
          "By ",
          literal(by, 64),
          ...(lines.length > shown.length ? [` · ${lines.length - shown.length} more outcomes are in the file`] : []),
        ],
      ],
    });
  };
}
