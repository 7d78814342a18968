import { withTilde } from "../../base/home.js";
import { counted } from "../../base/text.js";
import { moment } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { doubtOf, fileOfChange, isOpen, nounOfChange, waitsInStore } from "../../changes/change.js";
import type { Favour } from "../../changes/merge.js";
import { layOut } from "../../changes/preview/layout.js";
import { checksWith } from "../../changes/review.js";
import { originsOf } from "../../changes/summary.js";
import type { Config } from "../../config/config.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import { holdsProjectFiles, projectNameIn } from "../../config/project-folders.js";
import type { Gate } from "../../gate/index.js";
import { allows, expiresAt } from "../../gate/index.js";
import { verdictOf } from "../../guard/finding.js";
import { MASK } from "../../guard/mask.js";
import { nameOf, shownPath } from "../../skills/edit.js";
import { kindOf } from "../../skills/kinds.js";
import { acrossMoves, movesIn } from "../../skills/moves.js";
import type { Button, Card, Line } from "../adapter.js";
import { IN_PRIVATE } from "../audience.js";
import { type ChangeVerb, changePayload } from "../payload.js";
import { literal, literals, sentence, visible } from "../text.js";
import {
  actionWords,
  capitalised,
  listLine,
  lookOf,
  originWords,
  pendingTitle,
  subjectOf,
  summaryWords,
} from "../wording.js";
import type { Drawing, Part, Section } from "./card.js";
import { card, inRows, list } from "./card.js";
import { cautionParts, checkList, passedChecks } from "./findings.js";
import type { SessionOptions } from "./session.js";
import { sessionParts } from "./session.js";
import { sourceCautions, sourceParts } from "./source.js";
import { decisionParts, gitLine, reviewParts, standingParts } from "./standing.js";

/** A change as the ledger has it now. */
export function changeCard(gate: Gate, change: Change, options: CardOptions = {}): Drawing {
  const { review, conflict, state } = change;
  const { inTerminal } = options;
  const caution = isOpen(state) ? cautionIn(change) : [];
  const showsDetail = isOpen(state) || review.preview !== undefined || change.code === "dangerous";
  const detail = (...parts: Part[]) => (showsDetail ? parts : []);
  const [look, tone] = lookOf(change);
  const heading = tone === "waiting" ? pendingTitle(1, [change]) : look;

  // A push notification has only the first line, so that has the caution too.
  return card((inTerminal ? [heading, ...caution] : [...caution, look]).join(" · "), {
    subject: inTerminal ? undefined : subjectOf(change),
    tone,
    lines: [
      ...detail(checkList(review, "failed", "error"), sourceCautions(change), ...removals(change)),
      inTerminal ? [{ literal: listLine(change, 300) }] : authorLine(gate.config, change),
      ...sourceParts(gate, change),
      ...(showsDetail || options.withSession ? sessionParts(gate, change, options.audience) : []),
      conflict && sentence(conflict.cause, 400),
      ...detail(...contents(change), ...cautionParts(change, { withChecks: false }), ...passedChecks(review)),
      ...(isOpen(state) ? standingParts(gate, change) : decisionParts(gate, change)),
      gitLine(gate, change),
      ...reviewParts(gate, change),
    ],
    code:
      conflict && hasSides(conflict)
        ? bothSides(change, conflict)
        : showsDetail
          ? excerpts(change, offersPage(change) && !inTerminal ? "Page" : "Diff")
          : [],
    footer: [showsDetail && review.masked && [MASKED], identity(gate, change)],
    buttons: buttonsFor(change, options),
  });
}

const MASKED = "🔒 Secrets are masked here. The files hold them as proposed.";

/** The title of a card that simply waits has named the action already. */
export function authorLine(config: Config, change: Change, namesAction = lookOf(change)[1] !== "waiting"): Line {
  const [origin, summary] = [originWords(config, originsOf(change)), summaryWords(change, 300)];
  if (!origin) return [literal(summary)];
  const lead = namesAction ? `${capitalised(actionWords(change))} from ` : "From ";
  return [lead, { literal: origin }, ...(summary ? [": ", { literal: summary }] : [])];
}

function isNewSkill({ edit }: Change): boolean {
  const [only, another] = acrossMoves(edit);
  return only?.kind === "create" && !another && !kindOf(only).isFile;
}

/** A new skill reads better as a page than as a patch in which every line is added. */
function offersPage(change: Change): boolean {
  return isNewSkill(change) && isOpen(change.state);
}

function cautionIn(change: Change): string[] {
  const { review, source, unmergedEdit } = change;
  const verdict = verdictOf(review.findings);
  if (verdict !== "clear") return [verdict === "dangerous" ? "🛑 Dangerous" : "⚠️ Caution"];
  if (checksWith(review, "failed", "error").length > 0) return ["❌ A check failed"];
  if (change.failedCommands) return ["⚠️ A command failed"];
  if (source?.cautions?.length) return ["⚠️ Check its source"];
  if (unmergedEdit) return ["⚠️ An edit did not merge"];
  return review.unscanned ? ["⚠️ Not scanned"] : doubtOf(change) ? ["⚠️ May be stale"] : [];
}

function removals(change: Change): Part[] {
  const skills = acrossMoves(change.edit)
    .filter(({ kind }) => kind === "delete")
    .map(({ folder }) => shownFolder(change, folder));
  const removed =
    skills.length > 0 && fileOfChange(change) ? [] : change.review.files.filter(({ status }) => status === "removed");
  const named = (label: string, paths: string[]): Part =>
    paths.length > 0 && [{ strong: label }, " ", ...literals(paths, 5)];
  return [
    named(`🗑 Removes the ${nounOfChange(change)}`, skills),
    named(
      `🗑 Removes ${counted(removed.length, "file")}:`,
      removed.map(({ path }) => path),
    ),
  ];
}

/** Many single files have one name, so a card gives the whole path. A project's starts at its repository. */
function shownFolder({ store }: Change, folder: string): string {
  return projectNameIn(store) ? folder.replace(/^\//, "") : withTilde(folder);
}

function contents(change: Change): Part[] {
  const { description, preview, files } = change.review;
  const { headings = [], total = 0 } = (!Array.isArray(preview) && preview?.outline) || {};
  const unlisted = total > headings.length ? [` and ${total - headings.length} more`] : [];
  const placeOf = (path: string) => {
    const item = change.edit.find(
      (each) => kindOf(each).isFile && shownPath(change.edit, each, nameOf(each.folder)) === path,
    );
    return item ? shownFolder(change, item.folder) : path;
  };
  return [
    list(
      movesIn(change.edit),
      { most: 20, least: 3, rest: (count) => [`and ${counted(count, "more move")}`] },
      (shown) => shown.map(({ from, to }) => [literal(from, 100), " → ", literal(to, 100)]),
    ),
    description !== undefined && [{ strong: "Description" }, " ", literal(description, 400)],
    headings.length > 0 && [{ strong: "Outline" }, " ", literal(headings.join(" · "), 300), ...unlisted],
    isNewSkill(change) && files.length > 1
      ? [
          { strong: "Files" },
          " ",
          ...literals(
            files.map(({ path }) => path),
            4,
            60,
          ),
        ]
      : list(
          files.filter(({ status }) => status !== "removed"),
          { most: 6, priority: "minor", rest: (count) => [`and ${counted(count, "more file")}`] },
          (shown) =>
            shown.map(({ path, status, added, removed }) => [
              literal(placeOf(path), 120),
              ` ${status === "added" ? "new, " : ""}${added + removed > 0 ? `+${added} −${removed}` : "no text lines"}`,
            ]),
        ),
  ];
}

export function excerpts({ review }: Change, whole: "Diff" | "Page"): Section {
  const total = review.files.reduce((sum, { added, removed }) => sum + added + removed, 0);
  return {
    priority: "normal",
    draw(room) {
      const { lines, shown } = layOut(review.preview ?? [], room);
      const code = lines.map((line) => visible(line, 1100));
      const part = shown > 0 ? `${total - shown} of ` : "";
      const remarks = [
        total > shown && `${part}${counted(total, "changed line")} not shown. ${whole} has them all.`,
        !review.masked && code.some((line) => line.includes(MASK)) && MASKED,
      ];
      return { code, footer: remarks.flatMap((remark) => (remark ? [[remark]] : [])) };
    },
  };
}

/** Where the skill has gone or moved, there are no lines to choose between. */
function hasSides({ live, proposed, sides }: NonNullable<Change["conflict"]>): boolean {
  return live.length + proposed.length > 0 || sides?.length !== 0;
}

function bothSides(change: Change, { live, proposed }: NonNullable<Change["conflict"]>): Section {
  return {
    priority: "normal",
    draw(room) {
      const most = Math.max(1, Math.round(6 * room));
      // No sign comes before a line, since neither side removes the other's.
      const side = (heading: string, lines: string[]) => [
        `── ${heading}`,
        ...lines.slice(0, most).map((line) => `│ ${visible(line.trimEnd(), 200)}`),
        ...(lines.length > most ? ["│ … more"] : lines.length === 0 ? ["│ (nothing)"] : []),
      ];
      const code =
        live.length + proposed.length > 0
          ? [...side("Mine, in the store now", live), ...side(change.source ? "Upstream's" : "Proposed", proposed)]
          : [];
      return { code, footer: [["Choose whose lines stand. Nothing is applied before you have seen the result."]] };
    },
  };
}

function identity(gate: Gate, change: Change): Line {
  const expiry = expiresAt(gate, change);
  return [
    literal(change.id),
    ...(change.revision > 1 ? [` · revision ${change.revision}`] : []),
    ...(gate.stores.length > 1 && change.store !== DEFAULT_STORE && !holdsProjectFiles(change.store)
      ? [" · store ", literal(change.store, 64)]
      : []),
    // A date past the year 9999 cannot be written this way, and is as good as never.
    ...(expiry && expiry < 2.5e14 ? [` · expires ${moment(expiry, gate.config)}`] : []),
  ];
}

/** For when a platform will not take the real card. It shows nothing of the change, so it cannot apply it. */
export function bareCard(change: Change): Card {
  const isSafe = ({ style, label }: Button) => style !== "primary" && label !== "More";
  const buttons = buttonsFor(change, {}).map((row) => row.filter(isSafe));
  const line = `Change ${change.id} is ${change.state}. Its card could not be shown here: read the diff, or use the command line.`;
  return card(lookOf(change)[0], { tone: "warning", lines: [[line]], buttons })(1);
}

export function outdatedCard({ id, revision }: Change, shown: number): Drawing {
  const how =
    shown < revision ? `revision ${revision} replaces it` : `is not the revision ${revision} that the ledger has`;
  return card(`Change ${id}: revision ${shown} is outdated, and ${how}`);
}

/** All that a group learns of a personal change. */
export function personalCard({ id, state }: Change): Drawing {
  const lines = isOpen(state) ? [sentence(`It is not shown here. To review it, ${IN_PRIVATE}.`)] : [];
  const title = isOpen(state) ? "🔒 A personal change waits" : `🔒 A personal change was ${state}`;
  return card(title, { tone: isOpen(state) ? "waiting" : "neutral", lines, footer: [[literal(id)]] });
}

interface CardOptions extends SessionOptions {
  /** The heading and the change's line are in the words that rules and scripts use. */
  inTerminal?: boolean | undefined;
  /** The platform can ask for a reason in a form. */
  forms?: boolean | undefined;
  /** Somebody has pressed More. */
  expanded?: boolean | undefined;
}

function buttonsFor(change: Change, { forms, expanded }: CardOptions): Button[][] {
  const { state, edit, contentDropped, conflict } = change;
  const offer = (label: string, verb: ChangeVerb, when = true, style?: Button["style"]): Button[] =>
    when ? [{ label, payload: changePayload(verb, change), ...(style && { style }) }] : [];
  if (!isOpen(state)) {
    if (edit.length === 0 || contentDropped) return [];
    const label = state === "undone" ? "Review again" : "Undo";
    const canUndo = allows(change, "undo") || allows(change, "reopen");
    return [[...offer("Diff", "diff"), ...offer(label, state === "applied" ? "undo" : "reopen", canUndo)]];
  }
  const isDrift = waitsInStore(change);
  const decisions = [
    ...offer(isDrift ? "Keep" : "Apply", "apply", state === "pending", "primary"),
    ...offer("Edit", "edit", state === "conflict" && allows(change, "edit")),
    ...offer("Send back", "back", state === "conflict" && allows(change, "sendBack")),
    ...offer(isDrift ? "Revert" : "Discard", "discard", true, "danger"),
  ];
  const further = [
    ...offer("Diff", "diff"),
    ...offer("Page", "html", offersPage(change)),
    ...offer("Discard with reason", "why", Boolean(forms) && !isDrift && !conflict),
    ...(expanded ? offer("Less", "less") : offer("More", "more")),
  ];
  const revising = [
    ...offer("Edit", "edit", state === "pending" && allows(change, "edit")),
    ...offer("Pick", "pick", allows(change, "edit")),
    ...offer("Send back", "back", state === "pending" && allows(change, "sendBack")),
  ];
  const others = [
    ...offer("Later", "later"),
    ...offer("Page", "html", !offersPage(change)),
    ...offer("Take back my vote", "unvote", change.votes.length > 0 && allows(change, "unvote")),
  ];
  const canTake = (favour: Favour) => conflict !== undefined && (conflict.sides?.includes(favour) ?? true);
  const sides = [
    ...offer("Keep mine", "mine", conflict !== undefined && hasSides(conflict)),
    ...offer(change.source ? "Take upstream's" : "Take proposed", "theirs", canTake("proposed")),
    ...offer("Keep both", "both", canTake("both")),
  ];
  const all = [...decisions, ...further];
  // A phone cuts the labels of a longer row short.
  const rows = conflict ? [sides, decisions, further] : inRows(all, all.length > 5 ? 4 : 5);
  return [...rows, ...(expanded ? [revising, others] : [])].filter((row) => row.length > 0);
}
