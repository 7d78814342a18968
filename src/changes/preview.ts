import type { Preview } from "../base/preview.js";
import type { FileDiff } from "./diff.js";
import { excerptsOf } from "./preview/excerpts.js";
import { EXTRA_ROOM, fits, fitting } from "./preview/layout.js";
import { headingName, type Mask } from "./preview/narrow.js";
import type { Side } from "./preview/passages.js";
import { rankingOf, smallEdits } from "./preview/rank.js";
import type { Difference } from "./preview/weigh.js";
import { WEIGHTS } from "./preview/weigh.js";
import { wholeDiff } from "./preview/whole.js";

const MOST_HEADINGS = 6;
const MOST_SMALL_EDITS = 14;
/** The rest of a full card is for small edits. */
const ROOM_FOR_RANKED = 0.8;
const ROOM_ALWAYS_LEFT = 0.25;
/** Plain text and rewordings do not make a card longer than this share of the most that it holds. */
const ROOM_FOR_PLAIN_TEXT = 0.65;
/** No card holds a new skill, so its card stays on one screen and leaves the reading to the page. */
const ROOM_FOR_COMMANDS = 0.22;
/** A line that opens or continues a statement says nothing by itself. */
const FRAGMENT = /^\s*[^\w\s$./]|[:,([{]$/;

/**
 * All that a card may show of a diff, ranked so that it can be drawn in any room. `created` is the path of a new
 * skill's SKILL.md, whose name, description and headings a card gives above the diff.
 */
export function rankedPreview(diffs: readonly FileDiff[], mask: Mask, created?: string): Preview | string[] {
  const whole = wholeDiff(diffs, mask);
  // Most changes are this small, and there is nothing to choose between their lines.
  if (whole && fits(whole, ROOM_ALWAYS_LEFT) && diffs.every(({ status }) => status !== "removed")) return whole;
  const ranking = rankingOf(diffs);
  const newSkill = [...ranking.sides.values()].find(([, { diff }]) => diff.path === created)?.[1];
  const differences = ranking.differences.filter(({ current, kind }) => {
    if (!newSkill || !current || kind === "capability") return true;
    if (current.side !== newSkill) return current.role !== "heading" || current.side.diff.status !== "added";
    return (
      kind !== "description" &&
      current.role !== "heading" &&
      !(current.role === "field" && current.text.startsWith("name:"))
    );
  });

  const outline = newSkill && !whole ? outlineOf(newSkill, mask) : undefined;
  if (newSkill && diffs.every(({ status }) => status === "added")) {
    const running = differences.filter(saysWhatRuns);
    const all = fitting(excerptsOf(ranking, running, mask), 1);
    const onLoad = running.filter(({ weight }) => weight >= WEIGHTS.capability).length;
    const count = onLoad + fitting(all.slice(onLoad), ROOM_FOR_COMMANDS).length;
    return { whole, excerpts: all.slice(0, count), outline };
  }

  const hasEditedFile = diffs.some(({ status }) => status === "modified");
  const all = fitting(
    excerptsOf(ranking, differences, mask),
    newSkill ? 1 : hasEditedFile ? ROOM_FOR_RANKED : EXTRA_ROOM,
  );
  const above = (least: number) => 1 + differences.findLastIndex(({ weight }) => weight > least);
  const usual = fitting(all, 1).length;
  const count =
    usual === differences.length
      ? usual
      : Math.max(
          above(WEIGHTS.removal),
          Math.min(usual, above(WEIGHTS.rewording)),
          fitting(all, ROOM_FOR_PLAIN_TEXT).length,
        );
  const ranked = all.slice(0, count);
  const small = smallEdits(differences, new Set(differences.slice(0, ranked.length))).slice(0, MOST_SMALL_EDITS);
  const listed = [...excerptsOf(ranking, small, mask)].map((excerpt) => ({ ...excerpt, isSmall: true as const }));
  const excerpts = fitting([...ranked, ...listed], EXTRA_ROOM);
  return { whole, excerpts, outline };
}

/** What a new skill runs, what its scripts reach or destroy, and the precautions that it waives. */
function saysWhatRuns({ kind, command, focus, current }: Difference): boolean {
  const text = current?.text ?? "";
  if (kind === "capability") return /[\p{L}\p{N}]/u.test(text);
  if (kind === "script") return focus !== undefined && !FRAGMENT.test(text);
  return kind === "safeguard" || command !== undefined || current?.role === "grant";
}

/** The highest level that has several headings, with those above it but for the skill's title. */
function outlineOf({ lines, roles }: Side, mask: Mask): Preview["outline"] {
  const all = lines.filter((_, at) => roles[at] === "heading");
  const upTo = (level: number) =>
    all.filter((line, index) => line.indexOf(" ") <= level && (index > 0 || line[1] === "#"));
  const headings = [2, 3].map(upTo).find(({ length }) => length > 2) ?? upTo(6);
  const shown = headings.slice(0, MOST_HEADINGS).map((line) => headingName(line, mask));
  return shown.length > 0 ? { headings: shown, total: headings.length } : undefined;
}
