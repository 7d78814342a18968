import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { moment } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { isOpen, isSentBack, nounOfChange, waitsInStore } from "../../changes/change.js";
import type { Approvals, Gate, Standing } from "../../gate/index.js";
import { gitProblemOf, standingOf } from "../../gate/index.js";
import type { Noun } from "../../skills/kinds.js";
import { literal, literals, sentence } from "../text.js";
import { chatLine, lookOf } from "../wording.js";
import type { Part } from "./card.js";
import { list } from "./card.js";
import { noteList, quotedLines } from "./findings.js";

// The parts of a card that say where its change stands: what else bears on it, and what people have done to it.

export function standingParts(gate: Gate, change: Change): Part[] {
  const standing = standingOf(gate, change);
  const { pinned, frozen, backlog, approvals } = standing;
  return [
    noteList(change.review.notes),
    frozen && ["🧊 ", ...sentence(frozen.error, 200)],
    pinned && ["📌 ", ...sentence(pinned.error, 200)],
    backlog.length > 0 && [
      { strong: `⚠️ The skill that absorbs it has ${counted(backlog.length, "unapplied change")}` },
    ],
    list(backlog, { most: 3, least: 0, priority: "minor" }, (shown) =>
      shown.map((waiting) => [literal(waiting.id), " ", { literal: chatLine(gate.config, waiting, 60) }]),
    ),
    siblingLine(nounOfChange(change), standing),
    approvals && approvalLine(approvals),
  ];
}

function siblingLine(noun: Noun, { siblings, name }: Standing): Part {
  if (siblings === "several")
    return [`Several other changes wait for this ${noun}: `, literal(`/skills review ${name}`, 200)];
  const ends = siblings.map(({ id, kind }) => `${id.slice(-6)}${kind === "drift" ? " (outside change)" : ""}`);
  return ends.length > 0 && [`Also waiting for this ${noun}: `, ...literals(ends, ends.length)];
}

function approvalLine({ voters, missing, eligible, isRuled }: Approvals): Part {
  const others = eligible.filter((name) => !voters.includes(name));
  return (
    isRuled && [
      { strong: "Approvals" },
      ` ${voters.length} of ${voters.length + missing}`,
      ...(voters.length > 0 ? [": ", ...literals(voters, 5, 40)] : []),
      ...(missing > 0 ? [" · open to ", ...(others.length > 0 ? literals(others, 5, 40) : ["nobody else"])] : []),
    ]
  );
}

export function decisionParts(gate: Gate, change: Change): Part[] {
  const { decision, votes, state } = change;
  if (!decision) return [];
  const { by, at, reason } = decision;
  const names = state === "applied" && votes.length > 0 ? votes.map((vote) => vote.name) : [by.name];
  const automatic = state === "applied" && !reason ? [" in auto mode"] : [];
  const who = by.via === "policy" ? automatic : [" by ", ...literals(names, 5, 40), ` via ${by.via}`];
  return [
    [{ strong: lookOf(change)[2] }, ...who, ` · ${moment(at, gate.config)}`],
    state === "expired" && !waitsInStore(change) && ["Nobody decided in time, so it can no longer be applied."],
    reason ? [{ strong: "Reason" }, " ", literal(reason, 500)] : undefined,
  ];
}

/** While the change's commit or push keeps failing. */
export function gitLine(gate: Gate, change: Change): Part {
  const store = gate.storeOf(change);
  const problem = store instanceof Refusal ? undefined : gitProblemOf(gate, store, change);
  return (
    problem && [
      { strong: problem.step === "push" ? "⚠️ Not pushed" : "⚠️ Not committed" },
      " ",
      literal(problem.message, 500),
    ]
  );
}

/** What reviewers have done to a change short of deciding it. */
export function reviewParts(gate: Gate, change: Change): Part[] {
  const { sendBack, votes, putOffUntil, revisions, comparison } = change;
  const editor = change.unmergedEdit ? undefined : revisions.findLast((revision) => revision.note);
  const sentBack = isSentBack(change) ? "↩️ Sent back" : `↩️ Revision ${sendBack?.revision} was sent back`;
  // The last approver's comment is the reason of the decision.
  const comments = votes.filter(({ comment }) => comment && comment !== change.decision?.reason);
  return [
    editor && [{ strong: "✏️ Edited" }, " by ", literal(editor.by, 40)],
    sendBack && [{ strong: sentBack }, " by ", literal(sendBack.by.name, 40), ": ", literal(sendBack.reason, 400)],
    isSentBack(change) && ["It waits for the agent's next revision."],
    comparison && [
      { strong: `Since revision ${comparison.revision}` },
      ...(comparison.lines.length > 0 ? [] : [" nothing differs"]),
    ],
    comparison && quotedLines(comparison),
    list(comments, { most: 3 }, (shown) =>
      shown.map(({ name, comment = "" }) => ["💬 ", literal(name, 40), ": ", literal(comment, 400)]),
    ),
    putOffUntil !== undefined && [`⏰ Put off. Its card comes again at ${moment(putOffUntil, gate.config)}.`],
    editedCopyLine(change),
  ];
}

export function editedCopyLine({ editedCopies, state }: Change): Part {
  const saved = editedCopies?.at(-1);
  const fate = isOpen(state) ? "will not be used: use Edit instead" : "was not used";
  return (
    saved !== undefined && [
      { strong: `⚠️ An edit to its copy in the pending folder ${fate}.` },
      " It is saved as ",
      literal(saved, 300),
    ]
  );
}
