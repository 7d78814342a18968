import { withTilde } from "../../base/home.js";
import type { Kind } from "../../base/preview.js";
import { counted } from "../../base/text.js";
import { type Layout, layOut } from "../../changes/preview/layout.js";
import { projectNameIn } from "../../config/project-folders.js";
import { allows, type Change, fileOfChange, type Gate, isOpen, isResolvable } from "../../gate/index.js";
import { verdictOf } from "../../guard/finding.js";
import { nameOf, shownPath } from "../../skills/edit.js";
import { kindOf } from "../../skills/kinds.js";
import type { Button, Card, Line } from "../adapter.js";
import { literal, literals, sentence, visible } from "../text.js";
import { type ButtonOptions, buttonsFor } from "./buttons.js";
import { card, type Drawing, inWordsFor, listLine, share } from "./card.js";
import { findingLines, noteLines } from "./findings.js";
import { gitLines } from "./git-problem.js";
import { reviewLines } from "./review-trail.js";
import { sourceCautions, sourceLines } from "./source.js";
import { standingLines, standingOf } from "./standing.js";
import { decisionLines, identity, lookOf } from "./status.js";

/** In the order in which a reviewer would regret missing them. */
const LEFT_OUT: Record<Kind, string> = {
  capability: "that run on load or set what the agent may do",
  safeguard: "that may weaken a safeguard",
  value: "with commands or values",
  script: "of scripts",
  description: "of the description",
  removal: "removed",
  nesting: "nested differently",
  removedFile: "in removed files",
  unread: "unsorted, since the change is so large",
  rewording: "reworded",
  addition: "of added text",
  layout: "blank, moved or re-wrapped",
};

/** A change as the ledger has it now. */
export function changeCard(gate: Gate, change: Change, options: ButtonOptions = {}): Drawing {
  const [look, tone, verb] = lookOf(change);
  const caution = isOpen(change.state) ? cautionIn(change) : [];
  // Telegram's push notification is the start of the message.
  const title = [look, ...caution].join(" · ");
  const standing = isOpen(change.state) ? standingOf(gate, change) : undefined;
  const showsDetail = standing !== undefined || change.review.preview !== undefined || change.code === "dangerous";

  const news =
    verb ||
    (change.action === "drift"
      ? "Changed outside the gate"
      : change.conflict
        ? "In conflict"
        : inWordsFor([change], "Skill change to review"));
  const headline = `${news}: [${change.action}] ${visible(change.skillName, 80)}`;
  const notification = showsDetail ? [...caution, headline].join(" · ") : undefined;

  return (room) => {
    const preview = layOut(change.review.preview ?? [], room);
    // The findings are the last to give way.
    const findings = findingLines(change, Math.min(1, 2.5 * room));
    const code = change.conflict
      ? bothSides(change.conflict, room)
      : preview.lines.map((line) => visible(line, share(room, 1100, 260)));
    const lines = [
      ...(showsDetail ? sourceCautions(change, room) : []),
      ...(showsDetail ? removals(change, room) : []),
      [{ literal: listLine(change, share(room, 300, 60)) }],
      ...sourceLines(gate, change, room),
      ...(change.conflict ? [sentence(change.conflict.cause, share(room, 400, 120))] : []),
      ...(showsDetail
        ? [...description(change, room), ...outline(change, room), ...fileLines(change, room), ...findings]
        : []),
      ...(standing
        ? [...noteLines(standing.notes, room), ...standingLines(change, standing, room)]
        : decisionLines(change, room)),
      ...gitLines(gate, change, room),
      ...reviewLines(change, room),
    ];
    const footer = [...(showsDetail ? remarks(change, preview, code) : []), identity(gate, change)];
    return card(title, { notification, tone, lines, code, footer, buttons: buttonsFor(change, options) });
  };
}

function cautionIn({ review, doubt, source, unmergedEdit }: Change): string[] {
  const verdict = verdictOf(review.findings);
  if (verdict !== "clear") return [verdict === "dangerous" ? "🛑 Dangerous" : "⚠️ Caution"];
  if (source?.cautions?.length) return ["⚠️ Check its source"];
  if (unmergedEdit) return ["⚠️ An edit did not merge"];
  return review.unscanned ? ["⚠️ Not scanned"] : doubt ? ["⚠️ May be stale"] : [];
}

function removals(change: Change, room: number): Line[] {
  const { edit, review } = change;
  const skills = edit.filter(({ kind }) => kind === "delete").map(({ folder }) => folder);
  const removed =
    skills.length > 0 && fileOfChange(change) ? [] : review.files.filter(({ status }) => status === "removed");
  const files = removed.map(({ path }) => path);
  const named = (label: string, paths: string[]): Line[] =>
    paths.length > 0 ? [[{ strong: label }, " ", ...literals(paths, share(room, 5), share(room, 80, 40))]] : [];
  return [
    ...named(inWordsFor([change], "🗑 Removes the skill"), skills.map(shownFolder(change))),
    ...named(`🗑 Removes ${counted(files.length, "file")}:`, files),
  ];
}

function description({ review }: Change, room: number): Line[] {
  return review.description
    ? [[{ strong: "Description" }, " ", literal(review.description, share(room, 400, 60))]]
    : [];
}

function outline({ review: { preview } }: Change, room: number): Line[] {
  const { headings = [], total = 0 } = (!Array.isArray(preview) && preview?.outline) || {};
  const shown = headings.slice(0, share(room, headings.length, 0));
  const rest = total > shown.length ? [` and ${total - shown.length} more`] : [];
  return shown.length > 0 ? [[{ strong: "Outline" }, " ", literal(shown.join(" · "), 600), ...rest]] : [];
}

/** Many single files have one name, so a card gives the whole path. A project's starts at its repository. */
function shownFolder({ store }: Change): (folder: string) => string {
  return (folder) => (projectNameIn(store) ? folder.replace(/^\//, "") : withTilde(folder));
}

function fileLines(change: Change, room: number): Line[] {
  const { review, edit } = change;
  const placeOf = (path: string) => {
    const own = edit.find((item) => kindOf(item).isFile && shownPath(edit, item, nameOf(item.folder)) === path);
    return own ? shownFolder(change)(own.folder) : path;
  };
  const shown = review.files.filter(({ status }) => status !== "removed").slice(0, share(room, 6));
  const lines = shown.map(({ path, status, added, removed }): Line => {
    const counts = added + removed > 0 ? `+${added} −${removed}` : "no text lines";
    return [literal(placeOf(path), share(room, 120, 40)), ` ${status === "added" ? "new, " : ""}${counts}`];
  });
  const rest = review.files.filter(({ status }) => status !== "removed").length - shown.length;
  return rest > 0 ? [...lines, [`and ${counted(rest, "more file")}`]] : lines;
}

function bothSides({ live, proposed }: NonNullable<Change["conflict"]>, room: number): string[] {
  const most = share(room, 6);
  const side = (heading: string, mark: string, lines: string[]) => [
    `@@ ${heading}`,
    ...lines.slice(0, most).map((line) => `${mark} ${visible(line.trimEnd(), share(room, 200, 60))}`),
    ...(lines.length > most ? ["  … more"] : lines.length === 0 ? ["  (nothing)"] : []),
  ];
  return live.length + proposed.length > 0
    ? [...side("in the store now", "-", live), ...side("proposed", "+", proposed)]
    : [];
}

function conflictRemark(change: Change): string {
  if (allows(change, "edit")) return "It cannot be applied like this. Edit it, or reply with s/old text/new text/.";
  if (isResolvable(change)) return "Choose whose lines stand where both changed. You then review the result.";
  return `It cannot be applied like this.${change.source ? "" : " The agent is told why."}`;
}

function remarks(change: Change, preview: Layout, code: string[]): Line[] {
  const { review, conflict } = change;
  const total = review.files.reduce((sum, { added, removed }) => sum + added + removed, 0);
  const leftOut = total - preview.shown;
  const kinds = Object.entries(LEFT_OUT).flatMap(([kind, words]) => {
    const count = preview.leftOut[kind as Kind] ?? 0;
    return count > 0 ? [`${count} ${words}`] : [];
  });
  const what = kinds.length > 0 ? `: ${kinds.join(", ")}` : "";
  const isMasked = review.masked || code.some((line) => line.includes("[secret masked]"));
  return [
    ...(conflict ? [[conflictRemark(change)]] : []),
    ...(!conflict && leftOut > 0
      ? [[`${leftOut} of ${counted(total, "changed line")} not shown${what}. Diff has them all.`]]
      : []),
    ...(isMasked ? [["🔒 Secrets are masked here. The files hold them as proposed."]] : []),
  ];
}

/** For when a platform will not take the real card. It shows nothing of the change, so it cannot apply it. */
export function bareCard(change: Change): Card {
  const isSafe = ({ style, label }: Button) => style !== "primary" && label !== "More";
  const buttons = buttonsFor(change, {}).map((row) => row.filter(isSafe));
  const line = `Change ${change.id} is ${change.state}. Its card could not be shown here: read the diff, or use the command line.`;
  return card(lookOf(change)[0], { tone: "warning", lines: [[line]], buttons });
}
