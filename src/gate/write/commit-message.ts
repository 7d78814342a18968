import type { Change, State } from "../../ledger/change.js";

const REVERSALS: Partial<Record<State, { verb: string; trailer: string }>> = {
  undone: { verb: "Undo ", trailer: "Undone-by" },
  discarded: { verb: "Revert ", trailer: "Reverted-by" },
};

export function commitMessage({
  id,
  revision,
  state,
  action,
  skillName,
  summary,
  origin,
  votes,
  decision,
}: Change): string {
  const oneLine = (text: string) => text.replace(/[\p{Cc}\p{Cf}\u2028\u2029]+/gu, " ");
  const reversal = REVERSALS[state];
  const people = reversal
    ? [`${reversal.trailer}: ${decision?.by.name}`]
    : votes.map((vote) => `Approved-by: ${vote.name} (${vote.via})`);
  return [
    oneLine(`${reversal?.verb ?? ""}${action} ${skillName} (${id})`),
    "",
    `Summary: ${oneLine(summary)}`,
    `Change: ${id} revision ${revision}`,
    `Origin: ${oneLine(origin)}`,
    ...(people.length > 0 ? people : ["Approved-by: policy (auto)"]),
  ].join("\n");
}
