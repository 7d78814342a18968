import { Refusal } from "../../base/refusal.js";
import type { Change, State } from "../../changes/change.js";
import type { Favour } from "../../changes/merge.js";
import { isAmong } from "../../config/store-lookup.js";
import { type Decision, type Gate, outdated, type ReviewStep, whyNot } from "../../gate/index.js";
import type { Question } from "../adapter.js";
import { maySee, ONLY_IN_PRIVATE } from "../audience.js";
import { dailyDigest } from "../cards/notices.js";
import { type ChangePayload, type ChangeVerb, changePayload, type Payload, type Shown, shownBy } from "../payload.js";
import * as actions from "./actions.js";
import { askAboutAll, cancel, confirmAll, reviewAgain, sendCombinedPage } from "./bulk-actions.js";
import type { Context } from "./context.js";
import { editForm, keepPicked, offerEdit, saveForm, showPick } from "./editing.js";
import { sendPage, showDiff } from "./reading.js";
import { openChange, reviewSingly, showReview, startReview } from "./review-queue.js";
import { turnSkillPage } from "./skill-reading.js";

interface Pressed {
  shown: Shown;
  page: number;
  /** From a form or a reply. */
  text: string | undefined;
}

interface Handler {
  /** It is one of a card's own buttons, not of a list or a question. */
  isOnCard?: boolean;
  /** What the ledger and the config can tell at once. */
  refusal?(gate: Gate, change: Change, decision: Decision): Refusal | undefined;
  /** What it opens in place of acting, where the platform has forms. */
  form?(context: Context, change: Change, page: number): Question | undefined;
  act(context: Context, change: Change, pressed: Pressed): Promise<unknown>;
}

const unlessOutdated: Handler["refusal"] = (_, change, decision) => outdated(change, decision);

const unlessBarred = (step: ReviewStep) => (gate: Gate, change: Change, decision: Decision) =>
  whyNot(gate, change, step, decision);

const discard: Handler = {
  isOnCard: true,
  refusal: unlessBarred("discard"),
  act: (context, change, { shown, text }) => actions.discardChange(context, change, shown, text),
};

const sendBack: Handler = {
  refusal: unlessBarred("sendBack"),
  act: (context, change, { shown, text }) => actions.sendChangeBack(context, change, shown, text),
};

/**
 * A card that says Undo after a discard must never undo a later apply, so each button knows the state it was drawn for.
 */
function undoing(expectedOf: (state: State) => State): Handler {
  return {
    isOnCard: true,
    refusal: (gate, change, decision) =>
      whyNot(gate, change, "undo", { ...decision, expected: expectedOf(change.state) }),
    act: (context, change, { shown }) =>
      actions.undoChange(context, change, { ...shown, expected: expectedOf(change.state) }),
  };
}

function resolving(favour: Favour): Handler {
  return {
    isOnCard: true,
    refusal: unlessBarred("resolve"),
    act: (context, change, { shown }) => actions.resolveChange(context, change, favour, shown),
  };
}

function expanding(expanded: boolean): Handler {
  return {
    isOnCard: true,
    refusal: unlessBarred("discard"),
    act: ({ client, event, message }, change, { shown }) =>
      client.persist(() => client.expand(event.place, message ?? "", change.seq, shown, expanded)),
  };
}

const HANDLERS: Record<ChangeVerb, Handler> = {
  apply: {
    isOnCard: true,
    refusal: unlessBarred("apply"),
    act: (context, change, { shown, text }) => actions.applyChange(context, change, shown, text),
  },
  force: { act: (context, change, { shown }) => actions.applyDespiteCaution(context, change, shown) },
  discard,
  why: {
    ...discard,
    form: (_, change) => ({
      title: "Discard change",
      label: "Why? The agent is told.",
      payload: changePayload("discard", change),
    }),
  },
  undo: undoing(() => "applied"),
  // The Undo of a digest, which stands for many changes and so is no card.
  revoke: { ...undoing(() => "applied"), isOnCard: false },
  reopen: undoing((state) => (state === "applied" ? "discarded" : state)),
  open: { act: (context, change, { page }) => startReview(context, change, filterOf(context, page)) },
  show: { act: (context, change) => openChange(context, change) },
  backlog: { act: (context, change) => startReview(context, change, "backlog") },
  singly: { act: reviewSingly },
  diff: { refusal: unlessOutdated, act: (context, change) => showDiff(context, change) },
  page: { refusal: unlessOutdated, act: (context, change, { page }) => showDiff(context, change, page) },
  html: { refusal: unlessOutdated, act: sendPage },
  more: expanding(true),
  less: expanding(false),
  edit: { refusal: unlessBarred("edit"), form: editForm, act: offerEdit },
  // What was typed is handed back whatever the refusal, so none is made early.
  save: { act: (context, change, { shown, page, text }) => saveForm(context, change, shown, page, text) },
  pick: { refusal: unlessBarred("edit"), act: (context, change) => showPick(context, change) },
  toggle: { refusal: unlessBarred("edit"), act: (context, change, { page }) => showPick(context, change, page) },
  keep: {
    refusal: unlessBarred("edit"),
    act: (context, change, { shown, page }) => keepPicked(context, change, shown, page),
  },
  back: {
    ...sendBack,
    form: (_, change) => ({
      title: "Send back",
      label: "What should change? The agent is told.",
      payload: changePayload("fix", change),
    }),
  },
  fix: sendBack,
  mine: resolving("live"),
  theirs: resolving("proposed"),
  both: resolving("both"),
  later: {
    refusal: unlessBarred("later"),
    act: (context, change, { shown }) => actions.putChangeOff(context, change, shown),
  },
  unvote: {
    refusal: unlessBarred("unvote"),
    act: (context, change, { shown }) => actions.takeVoteBack(context, change, shown),
  },
};

export function changeInReach(context: Context, id: string): Change | Refusal {
  const change = context.findChange(id);
  if (!(change instanceof Refusal) || change === ONLY_IN_PRIVATE) return change;
  return new Refusal("not_found", `Change ${id} is not known here. Send /skills review to see what waits.`);
}

/** The change by which a list's buttons name the one skill that it shows. */
function filterOf(context: Context, seq: number): Change | undefined {
  const change = seq > 0 ? context.gate.changes.bySeq(seq) : undefined;
  return change && isAmong(context.stores, change.store) && maySee(context, change) ? change : undefined;
}

export function isOnCard({ verb }: ChangePayload): boolean {
  return HANDLERS[verb].isOnCard ?? false;
}

export function quickRefusal({ gate, by }: Context, payload: ChangePayload, change: Change): Refusal | undefined {
  return HANDLERS[payload.verb].refusal?.(gate, change, { by, ...shownBy(payload, change) });
}

export function formFor(context: Context, payload: ChangePayload, change: Change): Question | undefined {
  return HANDLERS[payload.verb].form?.(context, change, payload.page);
}

/** Does what a button stands for, whether it was tapped or a reply meant it. */
export async function actOnChange(context: Context, payload: ChangePayload, change: Change, text?: string) {
  await HANDLERS[payload.verb].act(context, change, { shown: shownBy(payload, change), page: payload.page, text });
}

export async function actElsewhere(
  context: Context,
  { verb, subject }: Exclude<Payload, ChangePayload>,
): Promise<void> {
  if (verb === "confirm") return confirmAll(context, subject);
  if (verb === "cancel") return cancel(context, subject);
  if (verb === "whole") return sendCombinedPage(context, subject);
  if (verb === "read" || verb === "readon") return turnSkillPage(context, subject, { inPlace: verb === "readon" });
  const [head, seq] = subject.split("x");
  if (verb === "again") return reviewAgain(context, Number(head) || 0, Number(seq) || 0);
  if (verb === "daily") {
    const query = { kind: verb, after: Number(head) || 0, notBefore: 0, stores: context.stores };
    return void (await context.post(dailyDigest(context.gate, context, query, Number(seq) || 0)));
  }
  const about = filterOf(context, Number(seq));
  if (seq !== undefined && !about) return context.tell("That list is not known here. Send /skills review again.");
  if (verb !== "all") return showReview(context, Math.floor(Number(head)) || 0, { inPlace: verb === "turn", about });
  if (head === "apply" || head === "discard") return askAboutAll(context, head, about);
}
