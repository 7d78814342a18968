import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { doubtOf } from "../../changes/change.js";
import type { CheckResult, Review } from "../../changes/review.js";
import { checksWith } from "../../changes/review.js";
import type { Finding } from "../../guard/finding.js";
import { firstOfEachRule } from "../../guard/finding.js";
import type { Note } from "../../guard/notes.js";
import type { Line } from "../adapter.js";
import { endOf, literal, literals, sentence } from "../text.js";
import type { Part, Section } from "./card.js";
import { list } from "./card.js";
import { failedCommandsPart } from "./session.js";

/** All that makes a change one with a caution, but for its source. */
export function cautionParts(change: Change, { mostFindings = 5, withChecks = true } = {}): Part[] {
  const { review, unmergedEdit } = change;
  const doubt = doubtOf(change);
  return [
    ...(withChecks ? [checkList(review, "failed", "error", "running"), failedCommandsPart(change)] : []),
    findingList(review, mostFindings),
    review.unscanned !== undefined && [{ strong: "⚠️ Not scanned:" }, " ", ...sentence(review.unscanned, 200)],
    unmergedEdit && [
      { strong: "⚠️ An edit did not merge." },
      " The agent changed the same lines, so this revision lacks what ",
      literal(unmergedEdit.by, 40),
      " did:",
    ],
    unmergedEdit && quotedLines(unmergedEdit),
    doubt !== undefined && [{ strong: "⚠️ May be stale:" }, " ", ...sentence(doubt, 240)],
  ];
}

export function quotedLines({ lines, more }: { lines: string[]; more: number }): Section {
  return list(lines, { most: 8, least: 3, total: lines.length + more }, (shown) =>
    shown.map((line) => [literal(line, 200)]),
  );
}

/** Each finding with its line quoted. A rule's further findings follow its first, without the message. */
function findingList({ findings, quotes }: Change["review"], most: number): Section {
  const firsts = firstOfEachRule(findings).slice(0, 2 * most);
  const quote = (finding: Finding): Line[] => {
    const text = quotes?.[findings.indexOf(finding)];
    return text ? [["↳ ", literal(text, 400)]] : [];
  };
  const isLike = (a: Finding) => (b: Finding) =>
    a.rule === b.rule && a.message === b.message && severityOf(a) === severityOf(b);
  return list(
    [...new Set([...firsts, ...findings])],
    {
      most: Math.max(firsts.length, most),
      priority: "vital",
      rest: (count) => [`⚠️ and ${counted(count, "more finding")}`],
    },
    (shown) =>
      shown.flatMap((first): Line[] => {
        const [head, ...further] = shown.filter(isLike(first));
        if (head !== first) return [];
        return [
          [
            { strong: severityOf(first) },
            " ",
            positionOf(first),
            " ",
            ...sentence(first.message, 200),
            " ",
            literal(first.rule, 50),
          ],
          ...quote(first),
          ...further.flatMap((finding) => [["Also at ", positionOf(finding)], ...quote(finding)]),
        ];
      }),
  );
}

function severityOf({ allowed, severity }: Finding): string {
  return allowed ? "☑️ Allowed by the operator" : severity === "dangerous" ? "🛑 Dangerous" : "⚠️ Caution";
}

function positionOf({ file, line }: Finding) {
  return literal(`${endOf(file, 60)}:${line}`, 90);
}

export function noteList(notes: readonly Note[]): Section {
  return list(notes, { most: 8, rest: (count) => [`• and ${counted(count, "more note")}`] }, (shown) =>
    shown.map(({ text, subjects, total }) => [
      "• ",
      ...sentence(text, 160),
      ...(subjects.length > 0 ? [": ", ...literals(subjects, 5, 80, total)] : []),
    ]),
  );
}

const CHECK_MARKS = { failed: "❌", error: "❌", running: "⏳", warning: "•", passed: "✓" };

export function checkLine({ name, status, message, file, line }: CheckResult): Line {
  const verdict = {
    failed: " failed",
    error: " gave no result",
    running: " has no result yet",
    warning: " check",
    passed: " passed",
  };
  const head = `${CHECK_MARKS[status]} ${name}${verdict[status]}`;
  return [
    status === "failed" || status === "error" ? { strong: head } : head,
    ...(file ? [" ", literal(`${endOf(file, 60)}${line ? `:${line}` : ""}`, 90)] : []),
    ...(message ? [": ", literal(message, 400)] : []),
  ];
}

export function checkList(review: Review, ...statuses: CheckResult["status"][]): Section {
  const priority = statuses.includes("failed") ? "vital" : "normal";
  return list(checksWith(review, ...statuses), { most: 4, priority }, (shown) => shown.map(checkLine));
}

/** All that does not hold the change up. A pass says more only where a check of the user's own has a word about it. */
export function passedChecks(review: Review): Part[] {
  const passed = checksWith(review, "passed");
  const isAll = passed.length > 0 && passed.length === review.checks?.length;
  return [
    checkList(review, "warning", "running"),
    ...passed.filter(({ message }) => message).map(checkLine),
    isAll && ["✓ Checks passed"],
  ];
}
