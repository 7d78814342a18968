import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import type { Piece } from "../../changes/rewrite.js";
import { maskSecrets } from "../../guard/mask.js";
import type { Button } from "../adapter.js";
import { button, changePayload, numberFor } from "../payload.js";
import { literal, visible } from "../text.js";
import { subjectOf } from "../wording.js";
import { card, type Drawing, inRows } from "./card.js";

/** Four rows of toggles, which leaves a row for the answer. */
export const MOST_PIECES = 20;
const CHECKS = 900;

/**
 * A button carries the choice so far: one bit for each piece that is left out, under a check on how the change was cut.
 */
function choiceOf(pieces: readonly Piece[], leftOut: number): number {
  const cuts = pieces.map(({ file, hunks }) => [
    file.path,
    hunks.map(({ from, to, newFrom, newTo }) => [to - from, newTo - newFrom]),
  ]);
  return (numberFor(JSON.stringify(cuts)) % CHECKS) * 2 ** MOST_PIECES + leftOut;
}

/** Undefined when the choice was made among other pieces. */
export function leftOutBy(choice: number, pieces: readonly Piece[]): number | undefined {
  const leftOut = choice % 2 ** MOST_PIECES;
  return choiceOf(pieces, leftOut) === choice ? leftOut : undefined;
}

export function isKept(leftOut: number, index: number): boolean {
  return (leftOut & (1 << index)) === 0;
}

export function pickCard(change: Change, pieces: readonly Piece[], leftOut: number): Drawing {
  const mark = (index: number) => (isKept(leftOut, index) ? "✅" : "❌");
  const toggles = pieces.map((_, index): Button => {
    const payload = changePayload("toggle", change, choiceOf(pieces, leftOut ^ (1 << index)));
    return { label: `${mark(index)} ${index + 1}`, payload };
  });

  const kept = pieces.filter((_, index) => isKept(leftOut, index)).length;
  const keep = {
    label: `Keep ${kept} of ${pieces.length}`,
    payload: changePayload("keep", change, choiceOf(pieces, leftOut)),
  };
  const samples = pieces.map((piece) => (change.review.own?.includes(piece.file.path) ? [] : sampleOf(piece)));
  // Every part keeps its row, so it is the samples that give way.
  const draw = (room: number) => ({
    code: pieces.flatMap((piece, index) => [
      `${mark(index)} ${index + 1}. ${visible(piece.file.path, Math.max(24, Math.round(80 * room)))}${placeOf(piece)}`,
      ...(room > 0.2 ? (samples[index] ?? []).map((line) => visible(line, Math.round(120 * room))) : []),
    ]),
  });
  return card("✂️ Which parts should stay in the change?", {
    subject: subjectOf(change),
    tone: "waiting",
    code: { priority: "normal", draw },
    footer: [
      ["A number switches its part. What stays gets a new card, and nothing is applied yet · ", literal(change.id)],
    ],
    buttons: [...inRows(toggles), [...(kept > 0 && leftOut > 0 ? [keep] : []), button("Cancel", "cancel", 0)]],
  });
}

function placeOf({ file, hunks }: Piece): string {
  const [first] = hunks;
  if (file.status !== "modified" || !first) return { added: ", new", removed: ", removed", modified: "" }[file.status];
  const lines = hunks.reduce((sum, { from, to, newFrom, newTo }) => sum + to - from + newTo - newFrom, 0);
  return ` line ${first.newFrom + 1}, ${counted(lines, "changed line")}`;
}

/** The first line that it removes and the first that it adds. */
function sampleOf({ file, hunks: [hunk] }: Piece): string[] {
  if (file.status !== "modified" || !hunk) return [];
  // The lines before it come along, since a key is recognised by its first line.
  const firstIn = (lines: string[], from: number, to: number, sign: string) => {
    const start = Math.max(0, from - 100);
    const masked = maskSecrets(lines.slice(start, Math.min(to, from + 100)).join("")).split("\n");
    const line = masked.slice(from - start).find((text) => text.trim());
    return line ? [`${sign} ${line.trim()}`] : [];
  };
  return [...firstIn(file.oldLines, hunk.from, hunk.to, "-"), ...firstIn(file.newLines, hunk.newFrom, hunk.newTo, "+")];
}
