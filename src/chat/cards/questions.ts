import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { waitsInStore } from "../../changes/change.js";
import type { Config } from "../../config/config.js";
import type { Batch, BulkPlan, Outcome } from "../../gate/index.js";
import { button, changePayload } from "../payload.js";
import { literal } from "../text.js";
import { capitalised, changeNoun, subjectOf } from "../wording.js";
import { card, type Drawing, table } from "./card.js";
import { authorLine } from "./change.js";
import { cautionParts } from "./findings.js";
import { changeList } from "./notices.js";
import { sourceCautions } from "./source.js";

type Verb = "apply" | "discard";

export const LEFT_WAITING: Record<Verb, string> = {
  apply:
    "A change needs a decision of its own when it has a caution, a failed check or a conflict, overlaps another, was sent back or put off, deletes what is not yet absorbed, is personal, or is not yours to approve.",
  discard: "Outside changes are reverted one by one, and personal ones are decided in private.",
};

export function cautionQuestion(config: Config, change: Change, token: string): Drawing {
  const label = waitsInStore(change) ? "Keep anyway" : "Apply anyway";
  return card(`⚠️ ${label}?`, {
    subject: subjectOf(change),
    tone: "warning",
    lines: [sourceCautions(change), authorLine(config, change, true), ...cautionParts(change)],
    footer: [[literal(change.id), ` · revision ${change.revision}`]],
    buttons: [[{ label, payload: changePayload("force", change), style: "danger" }, button("Cancel", "cancel", token)]],
  });
}

export function bulkQuestion(
  config: Config,
  verb: Verb,
  { decided, kept, voted, left }: BulkPlan,
  token: string,
): Drawing {
  const parts = [
    { word: verb, count: decided.length, noun: changeNoun(decided) },
    { word: "keep", count: kept.length, noun: "outside change" },
    { word: "vote for", count: voted.length, noun: "change" },
  ].filter(({ count }) => count > 0);
  const question = parts.map(({ word, count, noun }) => `${word} ${counted(count, noun)}`).join(" and ");
  const yes = `Yes, ${parts.map(({ word, count }) => `${word} ${count}`).join(", ")}`;
  const all = [...decided, ...kept, ...voted];
  const remarks = [
    voted.length > 0 && "What you vote for still needs somebody else's approval.",
    left > 0 && `${counted(left, "other change")} will be left waiting. ${LEFT_WAITING[verb]}`,
    verb === "discard" && "Each can be brought back with Undo.",
    "What arrives or is revised after this question is not touched.",
  ].filter((remark) => typeof remark === "string");
  return card(`${capitalised(question)}?`, {
    tone: "warning",
    lines: [changeList(config, all, all.length, 8)],
    footer: remarks.map((remark) => [remark]),
    buttons: [
      [button(yes, "confirm", token, verb === "apply" ? "primary" : "danger"), button("Cancel", "cancel", token)],
    ],
  });
}

const RESULTS = { apply: ["✅", "applied"], discard: ["🗑", "discarded"], undo: ["↩️", "undone"] };

/** What did not go through comes first. `lines` are `outcomeLine`s, in that order. */
export function bulkResult(
  verb: Batch["verb"],
  outcomes: readonly Outcome[],
  lines: readonly string[],
  by: string,
  changes: readonly Change[],
): Drawing {
  const [sign, state] = RESULTS[verb];
  const decided = outcomes.filter((outcome) => outcome.success && outcome.state === state).length;
  const voted = outcomes.filter((outcome) => outcome.fact?.did === "vote").length;
  const all = counted(outcomes.length, changeNoun(changes));
  const title =
    voted > 0 && decided === 0
      ? `${voted} of ${all} voted for`
      : `${decided} of ${all} ${state}${voted > 0 ? `, and ${voted} voted for` : ""}`;
  return card(`${sign} ${title}`, {
    tone: decided + voted === outcomes.length ? "done" : "warning",
    code: table(lines, { most: 15, rest: (count) => [`${count} more outcomes are in the file`] }, (shown) => shown),
    footer: [["By ", literal(by, 64)]],
  });
}
