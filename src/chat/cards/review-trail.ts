import { type Change, isOpen, isSentBack } from "../../gate/index.js";
import type { Line } from "../adapter.js";
import { literal, moment } from "../text.js";
import { share } from "./card.js";

/** What reviewers have done to a change short of deciding it. */
export function reviewLines(change: Change, room: number): Line[] {
  const { sendBack, votes, putOffUntil, revisions } = change;
  const note = (text: string) => literal(text, share(room, 400, 100));
  const editor = revisions.findLast((revision) => revision.note);
  const lines: Line[] =
    editor && !change.unmergedEdit ? [[{ strong: "✏️ Edited" }, " by ", literal(editor.by, 40)]] : [];
  if (sendBack) {
    const lead = isSentBack(change) ? "↩️ Sent back" : `↩️ Revision ${sendBack.revision} was sent back`;
    lines.push([{ strong: lead }, " by ", literal(sendBack.by.name, 40), ": ", note(sendBack.reason)]);
    if (isSentBack(change)) lines.push(["It waits for the agent's next revision."]);
  }
  // The last approver's comment is the reason of the decision.
  const comments = votes.filter(({ comment }) => comment && comment !== change.decision?.reason);
  return [
    ...lines,
    ...comparisonLines(change, room),
    ...comments.slice(-share(room, 3)).map(({ name, comment = "" }) => ["💬 ", literal(name, 40), ": ", note(comment)]),
    ...(putOffUntil ? [[`⏰ Put off. Its card comes again at ${moment(putOffUntil)}.`]] : []),
    ...editedCopyLines(change),
  ];
}

function comparisonLines({ comparison }: Change, room: number): Line[] {
  if (!comparison) return [];
  const shown = comparison.lines.slice(0, share(room, 8, 2));
  const more = comparison.more + comparison.lines.length - shown.length;
  return [
    [{ strong: `Since revision ${comparison.revision}` }, ...(shown.length > 0 ? [] : [" nothing differs"])],
    ...shown.map((line) => [literal(line, share(room, 200, 80))]),
    ...(more > 0 ? [[`and ${more} more`]] : []),
  ];
}

export function editedCopyLines({ editedCopies, state }: Change): Line[] {
  const saved = editedCopies?.at(-1);
  if (!saved) return [];
  const fate = isOpen(state) ? "will not be used: use Edit instead" : "was not used";
  return [
    [{ strong: `⚠️ An edit to its copy in the pending folder ${fate}.` }, " It is saved as ", literal(saved, 300)],
  ];
}
