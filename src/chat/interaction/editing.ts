import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { diffEdit, type FileDiff, hunksBetween, textOfLines } from "../../changes/diff.js";
import { PLACEHOLDER, placeholderRefusal } from "../../changes/replace.js";
import type { Rewrite } from "../../changes/rewrite.js";
import { keepingPieces, piecesOf, withTexts } from "../../changes/rewrite.js";
import { disclosedDiffs, disclosureOf, editChange, editToRevise, reread } from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import type { Question } from "../adapter.js";
import { LONGEST_FORM_TEXT } from "../adapter.js";
import { card, inRows } from "../cards/card.js";
import { isKept, leftOutBy, MOST_PIECES, pickCard } from "../cards/pick.js";
import { button, changePayload, numberFor, type Shown } from "../payload.js";
import { endOf, literal, revealLines, visible } from "../text.js";
import { subjectOf } from "../wording.js";
import type { Context } from "./context.js";

const MOST_PASSAGES = 20;
const BY_REPLY = "Reply to the card with s/old text/new text/ to replace some plain text.";
const RECUT = new Refusal("outdated", "The text has changed since this list was made. Press Pick again.");

/** Gives whether a revision was made. Its card says so, and `done` closes whatever message led to it. */
export async function revise(
  context: Context,
  change: Change,
  shown: Partial<Shown>,
  rewrite: Rewrite,
  done?: (text: string) => Promise<void>,
): Promise<boolean> {
  const { gate, by } = context;
  const { success, error = "" } = await editChange(gate, change.id, { by, ...shown }, rewrite);
  if (!success) {
    await context.tell(error);
    return false;
  }
  const revised = reread(gate, change);
  await done?.(`Your edit is revision ${revised.revision}, which has a new card. Nothing is applied yet.`);
  await context.ensureCard(revised);
  return true;
}

function diffsOf({ gate }: Context, change: Change) {
  return disclosedDiffs(disclosureOf(gate, change), editToRevise(gate, change));
}

function firstPassages(context: Context, change: Change, most: number): FormPassage[] {
  const passages: FormPassage[] = [];
  for (const passage of formPassagesOf(diffsOf(context, change))) if (passages.push(passage) === most) break;
  return passages;
}

function labelOf({ file, from, to }: FormPassage): string {
  return `${visible(endOf(file.path, 24), 24)}, ${to - from > 1 ? `lines ${from + 1}–${to}` : `line ${to}`}`;
}

/** For the passage with this number or, given 0, for the only one. */
export function editForm(context: Context, change: Change, number: number): Question | undefined {
  const [passage, another] =
    number > 0 ? [findPassage(diffsOf(context, change), number)] : firstPassages(context, change, 2);
  if (!passage || another) return undefined;
  const payload = changePayload("save", change, passage.number);
  return { title: "Edit change", label: labelOf(passage), value: passage.shown.join("\n"), payload };
}

/** Where no form could be opened at once. */
export async function offerEdit(context: Context, change: Change): Promise<void> {
  const passages = context.client.adapter.traits.forms ? firstPassages(context, change, MOST_PASSAGES + 1) : [];
  if (passages.length === 0) return context.tell(BY_REPLY);
  const listed = passages.slice(0, MOST_PASSAGES);
  const numbers = listed.map(({ number }, at) => ({
    label: `${at + 1}`,
    payload: changePayload("edit", change, number),
  }));
  const draw = card("✏️ Which part do you want to edit?", {
    subject: subjectOf(change),
    code: listed.map((passage, at) => `${at + 1}. ${labelOf(passage)}`),
    footer: [[...(passages.length > listed.length ? [`There are more. ${BY_REPLY} · `] : []), literal(change.id)]],
    buttons: [...inRows(numbers), [button("Cancel", "cancel", 0)]],
  });
  await context.post(draw, context.message);
}

export async function saveForm(context: Context, change: Change, shown: Shown, number: number, typed?: string) {
  if (typed === undefined) return context.tell("That came without its text, so nothing was changed. Press Edit again.");
  // The form is gone by now, and with it whatever was typed.
  if (!(await revise(context, change, shown, rewritingPassage(number, typed))) && typed.trim())
    await context.upload({ name: `${change.id}-unsaved-edit.txt`, text: maskSecrets(typed) });
}

/** With a `choice`, the tapped message is the list already. */
export async function showPick(context: Context, change: Change, choice?: number): Promise<void> {
  const pieces = piecesOf(diffEdit(editToRevise(context.gate, change)), MOST_PIECES);
  if (pieces.length < 2) return context.tell("This change is all one piece, so there is nothing to pick. Use Edit.");
  if (pieces.length > MOST_PIECES)
    return context.tell(
      "This change has too many files to list. Reply to its card with only and the files or folders to keep.",
    );
  const leftOut = choice === undefined ? 0 : leftOutBy(choice, pieces);
  if (leftOut === undefined) return context.tell(RECUT.error);
  const { message } = context;
  const draw = pickCard(change, pieces, leftOut);
  await (choice !== undefined && message ? context.replace(message, draw) : context.post(draw, message));
}

export async function keepPicked(context: Context, change: Change, shown: Shown, choice: number): Promise<void> {
  const rewrite = keepingPieces(MOST_PIECES, (pieces) => {
    const leftOut = leftOutBy(choice, pieces);
    return leftOut === undefined ? RECUT : pieces.filter((_, index) => isKept(leftOut, index));
  });
  const close = (text: string) => context.replace(context.message ?? "", card(`✂️ ${text}`));
  await revise(context, change, shown, rewrite, close);
}

const CONTEXT_LINES = 2;
/** A platform may count a line's end as two characters. */
const LINE_END = 2;

/** As much of a file as one form holds: changed lines, and those around and between them. */
interface FormPassage {
  file: FileDiff;
  /** Lines of the file as the change would leave it. */
  from: number;
  to: number;
  /** The lines as a person sees them: secrets masked, hidden characters spelled out, and no line ends. */
  shown: string[];
  /** Stands for the real lines in a button. */
  number: number;
}

function* formPassagesOf(diffs: readonly FileDiff[]): Iterable<FormPassage> {
  for (const file of diffs.filter(({ after, binary, isOwn }) => after && !binary && !isOwn)) {
    const shown = revealLines(maskSecrets(file.newLines.join(""))).split(/\r?\n/);
    let [from, to, size] = [0, 0, 0];
    const lengthOf = (start: number, end: number) =>
      shown.slice(start, end).reduce((sum, line) => sum + line.length + LINE_END, 0);
    for (const line of linesAround(file)) {
      const added = lengthOf(to, line + 1);
      if (size > 0 && size + added <= LONGEST_FORM_TEXT) {
        [to, size] = [line + 1, size + added];
        continue;
      }
      if (size > 0) yield* trimmed(file, shown, from, to);
      [from, to, size] = [line, line + 1, lengthOf(line, line + 1)];
      if (size > LONGEST_FORM_TEXT) size = 0;
    }
    if (size > 0) yield* trimmed(file, shown, from, to);
  }
}

function* linesAround({ hunks, newLines }: FileDiff): Iterable<number> {
  let line = 0;
  for (const { newFrom, newTo } of hunks) {
    const end = Math.min(newLines.length, newTo + CONTEXT_LINES);
    for (line = Math.max(line, newFrom - CONTEXT_LINES); line < end; line++) yield line;
  }
}

/** A form drops the blank lines at either end of its text, so a passage has none. */
function* trimmed(file: FileDiff, shown: string[], start: number, end: number): Iterable<FormPassage> {
  let [from, to] = [start, end];
  while (from < to && !shown[from]?.trim()) from++;
  while (from < to && !shown[to - 1]?.trim()) to--;
  const number = numberFor(`${file.path}\n${from}\n${file.newLines.slice(from, to).join("")}`);
  if (from < to) yield { file, from, to, shown: shown.slice(from, to), number };
}

function findPassage(diffs: readonly FileDiff[], number: number): FormPassage | undefined {
  for (const passage of formPassagesOf(diffs)) if (passage.number === number) return passage;
  return undefined;
}

/** Puts what came back from a form in a passage's place. A line that was left alone keeps its real bytes. */
function rewritingPassage(number: number, typed: string): Rewrite {
  return (edit) => {
    const passage = findPassage(diffEdit(edit), number);
    if (!passage) return new Refusal("outdated", "The file changed while the form was open. Press Edit again.");
    const { file, from, to, shown } = passage;
    const real = file.newLines.slice(from, to);
    const lineEnd = file.newLines[0]?.endsWith("\r\n") ? "\r\n" : "\n";
    const lines = typed.trim() ? typed.replace(/\s+$/, "").split(/\r\n?|\n/) : [];
    // A form may also drop the first line's indent.
    if (/^\S/.test(lines[0] ?? "")) lines[0] = `${/^\s*/.exec(shown[0] ?? "")?.[0]}${lines[0]}`;

    // A skill may speak of such marks itself, and then they are only text.
    const standsIn =
      shown.some((line, at) => line !== real[at]?.replace(/\r?\n$/, "")) || !PLACEHOLDER.test(real.join(""));
    const result: string[] = [];
    let copied = 0;
    const [before = [], after = []] = [shown, lines].map((side) => side.map((line) => line.trimEnd()));
    for (const hunk of hunksBetween(before, after)) {
      const written = lines.slice(hunk.newFrom, hunk.newTo);
      const placeholder = PLACEHOLDER.exec(written.join("\n"))?.[0];
      if (placeholder && standsIn) return placeholderRefusal(placeholder);
      result.push(...real.slice(copied, hunk.from), ...written);
      copied = hunk.to;
    }
    const ended = [...result, ...real.slice(copied)]
      .map((line) => (line.endsWith("\n") ? line : line + lineEnd))
      .join("");
    const text = real.at(-1)?.endsWith("\n") ? ended : ended.replace(/\r?\n$/, "");
    const whole = textOfLines(file, [...file.newLines.slice(0, from), text, ...file.newLines.slice(to)]);
    return withTexts(edit, new Map([[file.path, whole]]));
  };
}
