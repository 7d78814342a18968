import type { Change, State } from "../../changes/change.js";
import { isOpen, linesHashOf } from "../../changes/change.js";
import type { Favour } from "../../changes/merge.js";
import { cautionAbout } from "../../changes/summary.js";
import type { Outcome } from "../../gate/index.js";
import {
  apply,
  discard,
  putOff,
  rebase,
  reread,
  resolveConflict,
  sendBack,
  takeBackVote,
  undo,
  whyNot,
} from "../../gate/index.js";
import { card } from "../cards/card.js";
import { cautionQuestion } from "../cards/questions.js";
import { changePayload, type Shown } from "../payload.js";
import { literal } from "../text.js";
import { outcomeSentence } from "../wording.js";
import { NO_BATCH } from "./bulk-actions.js";
import { ask, closeQuestion, commentFor } from "./confirmations.js";
import type { Context } from "./context.js";
import { continueReview } from "./review-queue.js";
import { offerChain } from "./way-back.js";

const LONGEST_REASON = 1000;

/** A card that was tapped or replied to is drawn anew, which is answer enough. */
async function report(context: Context, change: Change, outcome: Outcome): Promise<void> {
  const { gate, client, message } = context;
  const shown = message === undefined ? undefined : gate.chat.cards.at(client.platform, message);
  const isInSight = shown !== undefined && outcome.id === change.id;
  // Should this fail, the announcer draws it later.
  const redrawing = shown?.outdated ? client.redraw(shown).catch(() => {}) : undefined;
  if (!outcome.success) await context.tell(outcome.error ?? "");
  else if (!isInSight) await context.tell(`${outcomeSentence(context.gate.config, change.id, outcome)}.`);
  await redrawing;
}

/** For a step after which this person is done with the change. */
async function conclude(context: Context, change: Change, outcome: Outcome): Promise<void> {
  await report(context, change, outcome);
  if (outcome.success) await continueReview(context, change);
}

function reasonIn(given: string | undefined): string | undefined {
  return given?.trim().slice(0, LONGEST_REASON).toWellFormed() || undefined;
}

export async function applyChange(
  context: Context,
  known: Change,
  shown: Partial<Shown>,
  comment?: string,
): Promise<void> {
  const { gate, by } = context;
  const reason = reasonIn(comment);
  const change = await rebase(gate, known);
  const refusal = whyNot(gate, change, "apply", { by, ...shown });
  if (!refusal && cautionAbout(change)) {
    const answers = {
      yes: changePayload("force", change),
      no: `cancel:${NO_BATCH}`,
      ...(reason && { comment: { by: by.name, text: reason } }),
    };
    return ask(context, cautionQuestion(context.gate.config, change, NO_BATCH), answers);
  }
  const outcome = refusal
    ? { id: change.id, success: false, error: refusal.error }
    : await applyAsSeen(context, change, reason);
  await conclude(context, change, outcome);
  if (refusal?.code === "revision_required") await context.postCard(change.seq);
}

/** A merge can bring a finding without changing the lines. Then the person has to be asked after all. */
function applyAsSeen({ gate, by }: Context, change: Change, reason?: string): Promise<Outcome> {
  return apply(gate, change.id, {
    by,
    reason,
    revision: change.revision,
    lines: linesHashOf(change),
    onlyIfClear: true,
  });
}

export async function applyDespiteCaution(context: Context, change: Change, shown: Shown): Promise<void> {
  const outcome = await apply(context.gate, change.id, { by: context.by, ...shown, reason: commentFor(context) });
  // The question stays for somebody who can answer it.
  if (outcome.code === "not_allowed") return context.tell(outcome.error ?? "");
  const title = outcome.success
    ? `✅ ${outcomeSentence(context.gate.config, change.id, outcome)}`
    : `Change ${change.id} was not applied`;
  await closeQuestion(context, card(title, { lines: outcome.error ? [[literal(outcome.error)]] : [] }));
  if (outcome.success) await continueReview(context, change);
}

export async function discardChange(
  context: Context,
  change: Change,
  shown: Partial<Shown>,
  given?: string,
): Promise<void> {
  const outcome = await discard(context.gate, change.id, { by: context.by, ...shown, reason: reasonIn(given) });
  await conclude(context, change, outcome);
}

export async function undoChange(
  context: Context,
  change: Change,
  seen: Partial<Shown> & { expected?: State },
  reason?: string,
): Promise<void> {
  const outcome = await undo(context.gate, change.id, { by: context.by, reason, ...seen });
  await report(context, change, outcome);
  await offerChain(context, outcome);
  const isBack = outcome.success && outcome.state !== undefined && isOpen(outcome.state);
  // Its old card may be days up the chat. Where there is none, the announcer posts one.
  if (
    isBack &&
    context.event.kind === "command" &&
    !context.client.local &&
    context.client.hasCard(context.event.place, change)
  )
    await context.postCard(change.seq);
}

export async function sendChangeBack(context: Context, change: Change, shown: Partial<Shown>, given?: string) {
  const reason = reasonIn(given);
  if (!reason) return context.tell("To send it back, reply to the card with fix: and what should change.");
  const outcome = await sendBack(context.gate, change.id, { by: context.by, ...shown, reason });
  await conclude(context, change, outcome);
}

export async function resolveChange(context: Context, change: Change, favour: Favour, shown: Shown): Promise<void> {
  const outcome = await resolveConflict(context.gate, change.id, favour, { by: context.by, ...shown });
  if (outcome.fact?.did === "revise") await context.ensureCard(reread(context.gate, change));
  else await conclude(context, change, outcome);
}

export async function putChangeOff(context: Context, change: Change, shown: Partial<Shown>): Promise<void> {
  const outcome = await putOff(context.gate, change.id, { by: context.by, ...shown });
  await conclude(context, change, outcome);
}

export async function takeVoteBack(context: Context, change: Change, shown: Partial<Shown>): Promise<void> {
  const outcome = await takeBackVote(context.gate, change.id, { by: context.by, ...shown });
  await report(context, change, outcome);
}
