import { Refusal } from "../../base/refusal.js";
import {
  type Change,
  editChange,
  exactDiffsOf,
  fileDiffsOf,
  keepingPieces,
  piecesOf,
  type Rewrite,
  reread,
} from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import type { Question } from "../adapter.js";
import { card, inRows } from "../cards/card.js";
import { isKept, leftOutBy, MOST_PIECES, pickCard } from "../cards/pick.js";
import { button, changePayload, type Shown } from "../payload.js";
import { endOf, literal, visible } from "../text.js";
import type { Context } from "./context.js";
import { type FormPassage, findPassage, formPassagesOf, rewritingPassage } from "./passages.js";

const MOST_PASSAGES = 20;
const BY_REPLY = "Reply to the card with s/old text/new text/ to replace some plain text.";
const RECUT = new Refusal("outdated", "The text has changed since this list was made. Press Pick again.");

/** Gives whether a revision was made. `done` says so, where more than a short answer is due. */
export async function revise(
  context: Context,
  change: Change,
  shown: Partial<Shown>,
  rewrite: Rewrite,
  done: (text: string) => Promise<void> = (text) => context.tell(text),
): Promise<boolean> {
  const { gate, by } = context;
  const { success, error = "" } = await editChange(gate, change.id, { by, ...shown }, rewrite);
  if (!success) {
    await context.tell(error);
    return false;
  }
  const revised = reread(gate, change);
  await done(`Your edit is revision ${revised.revision}, which has a new card. Nothing is applied yet.`);
  await context.ensureCard(revised);
  return true;
}

function diffsOf({ gate }: Context, change: Change) {
  const diffs = fileDiffsOf(gate, change);
  return diffs instanceof Refusal ? [] : diffs;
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
  const diffs = exactDiffsOf(context.gate, change);
  const pieces = piecesOf(diffs instanceof Refusal ? [] : diffs, MOST_PIECES);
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
