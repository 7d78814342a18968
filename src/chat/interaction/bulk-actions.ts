import { setImmediate as nextTurn } from "node:timers/promises";
import { Refusal } from "../../base/refusal.js";
import { DAY_MS } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { isAmong } from "../../config/store-lookup.js";
import { combine, decideAll, orFault, planBulk, undo, undoAll } from "../../gate/index.js";
import { maySee, ONLY_IN_PRIVATE } from "../audience.js";
import { card } from "../cards/card.js";
import { bulkQuestion, bulkResult, LEFT_WAITING } from "../cards/questions.js";
import { reviewPage } from "../page/review-page.js";
import { outcomeLine } from "../wording.js";
import { ask, closeQuestion, saveBatch } from "./confirmations.js";
import type { Context } from "./context.js";
import { continueReview, scopeAbout, showReview } from "./review-queue.js";

const BATCH_GOOD_FOR_MS = DAY_MS;
/** The token of a question that is about one change. */
export const NO_BATCH = "0";

function pauseFor({ client }: Context): () => Promise<void> {
  return async () => {
    await nextTurn();
    client.signal.throwIfAborted();
  };
}

/** `about` is a change to the one skill that is meant. */
export async function askAboutAll(context: Context, verb: "apply" | "discard", about?: Change): Promise<void> {
  const { gate, by } = context;
  const plan = await planBulk(gate, verb, scopeAbout(context, about), {
    by,
    pause: pauseFor(context),
    isOffered: (change) => maySee(context, change),
  });
  const seen = [...plan.decided, ...plan.kept, ...plan.voted].sort((a, b) => a.seq - b.seq);
  if (seen.length === 0 && plan.left === 0) return context.tell("No skill change is waiting.");
  if (seen.length === 0) return context.tell(`Nothing was decided. ${LEFT_WAITING[verb]} See /skills review`);
  const token = await saveBatch(context, verb, seen);
  await ask(context, bulkQuestion(context.gate.config, verb, plan, token), {
    yes: `confirm:${token}`,
    no: `cancel:${token}`,
  });
}

export async function confirmAll(context: Context, token: string): Promise<void> {
  const { gate, by } = context;
  const batch = await gate.transaction(() => {
    const found = gate.chat.batches.get(token);
    gate.chat.batches.delete(token);
    return found;
  });
  if (!batch) return context.tell("That question was answered already, or is too old. Ask again from /skills review");
  if (!batch.isCombined && Date.now() - batch.askedAt > BATCH_GOOD_FOR_MS)
    return closeQuestion(context, card("That question is over a day old, so nothing was decided. See /skills review"));

  const pause = pauseFor(context);
  // The channel may have lost a store since the question was asked.
  const inReach = batch.seen.filter(({ id }) => isAmong(context.stores, gate.changes.byId(id)?.store ?? ""));
  const outcomes = await (batch.verb === "undo"
    ? undoAll(gate, inReach, { by, pause, rollback: batch.rollback })
    : decideAll(gate, batch.verb, inReach, { by, pause }));
  const lines: string[] = [];
  for (const outcome of outcomes.toSorted((a, b) => Number(a.success) - Number(b.success))) {
    lines.push(outcomeLine(gate.config, outcome, gate.changes.byId(outcome.id)?.skillName, 200));
    if (lines.length % 200 === 0) await pause();
  }
  const some = outcomes.slice(0, 25).flatMap(({ id }) => gate.changes.byId(id) ?? []);
  let isCut = false;
  await closeQuestion(context, (room) => {
    const result = bulkResult(batch.verb, outcomes, lines, by.name, some)(room);
    isCut = result.code.length < lines.length;
    return result;
  });
  if (isCut && !(await context.upload({ name: "outcomes.txt", text: `${lines.join("\n")}\n` })))
    await context.tell("The file of outcomes could not be sent. See /skills history and /skills review");
  if (batch.isCombined && some[0]) await continueReview(context, some[0]);
}

/** The review page of changes that were shown as one diff. */
export async function sendCombinedPage(context: Context, token: string): Promise<void> {
  const { seen = [] } = context.gate.chat.batches.get(token) ?? {};
  const changes = seen.flatMap(({ id, revision }) => {
    const change = context.findChange(id);
    return change instanceof Refusal || change.revision !== revision ? [] : change;
  });
  const combined = await combine(context.gate, changes, context.by);
  if (combined?.changes.length !== seen.length)
    return context.tell("Those changes no longer wait as they were shown. See /skills review");
  if (!(await context.upload(reviewPage(context.gate.config, combined.asOne, combined.diffs, seen.length))))
    await context.tell("The page could not be sent as a file here. Take the changes one by one to read them.");
}

/** Puts the changes that were told as expired, after the announcement `after` and up to `last`, up for review again. */
export async function reviewAgain(context: Context, after: number, last: number): Promise<void> {
  const { gate, by, stores } = context;
  const expired = gate.chat.announcements.stillExpired({ kind: "expired", after, notBefore: 0, stores }, last);
  const failures: string[] = [];
  for (const seq of expired) {
    await pauseFor(context)();
    const change = gate.changes.bySeq(seq);
    if (!change) continue;
    const reopen = () => undo(gate, change.id, { by, expected: "expired", isListed: true });
    const { error } = maySee(context, change) ? await orFault(gate, change.id, reopen) : ONLY_IN_PRIVATE;
    if (error) failures.push(error);
  }
  if (failures.length > 0) await context.tell(`${failures.length} of ${expired.length} stay expired. ${failures[0]}`);
  await showReview(context, 0, { inPlace: failures.length === 0 });
}

export async function cancel(context: Context, token: string): Promise<void> {
  const { gate } = context;
  const isBatch = token !== NO_BATCH;
  if (isBatch && !(await gate.transaction(() => gate.chat.batches.delete(token))))
    return context.tell("That question was answered already.");
  await closeQuestion(context, card("Cancelled. Nothing was decided by this question."));
}
