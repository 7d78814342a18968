import { randomBytes } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { DAY_MS } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { isAmong } from "../../config/store-lookup.js";
import { type Batch, decideAll, planBulk } from "../../gate/index.js";
import { maySee } from "../audience.js";
import { card } from "../cards/card.js";
import { bulkQuestion, bulkResult, LEFT_WAITING } from "../cards/questions.js";
import { outcomeLine } from "../wording.js";
import { ask, closeQuestion, QUESTION_KEPT_MS } from "./confirmations.js";
import type { Context } from "./context.js";
import { scopeAbout } from "./review-queue.js";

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
export async function askAboutAll(context: Context, verb: Batch["verb"], about?: Change): Promise<void> {
  const { gate, by } = context;
  const plan = await planBulk(gate, verb, scopeAbout(context, about), {
    by,
    pause: pauseFor(context),
    isOffered: (change) => maySee(context, change),
  });
  const seen = [...plan.decided, ...plan.kept, ...plan.voted]
    .sort((a, b) => a.seq - b.seq)
    .map(({ id, revision }) => ({ id, revision }));
  if (seen.length === 0 && plan.left === 0) return context.tell("No skill change is waiting.");
  if (seen.length === 0) return context.tell(`Nothing was decided. ${LEFT_WAITING[verb]} See /skills review`);
  const token = randomBytes(12).toString("hex");
  await gate.transaction(() => {
    gate.chat.batches.deleteOlderThan(Date.now() - QUESTION_KEPT_MS);
    gate.chat.batches.set(token, { verb, seen, askedAt: Date.now() });
  });
  await ask(context, bulkQuestion(verb, plan, token), {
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
  if (Date.now() - batch.askedAt > BATCH_GOOD_FOR_MS)
    return closeQuestion(context, card("That question is over a day old, so nothing was decided. See /skills review"));

  const pause = pauseFor(context);
  // The channel may have lost a store since the question was asked.
  const inReach = batch.seen.filter(({ id }) => isAmong(context.stores, gate.changes.byId(id)?.store ?? ""));
  const outcomes = await decideAll(gate, batch.verb, inReach, { by, pause });
  const lines: string[] = [];
  for (const outcome of outcomes.toSorted((a, b) => Number(a.success) - Number(b.success))) {
    lines.push(outcomeLine(outcome, gate.changes.byId(outcome.id)?.skillName, 200));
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
}

export async function cancel(context: Context, token: string): Promise<void> {
  const { gate } = context;
  const isBatch = token !== NO_BATCH;
  if (isBatch && !(await gate.transaction(() => gate.chat.batches.delete(token))))
    return context.tell("That question was answered already.");
  await closeQuestion(context, card("Cancelled. Nothing was decided by this question."));
}
