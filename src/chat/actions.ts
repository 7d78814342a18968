import { randomBytes } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { allOpen, decideAll, type Seen } from "../gate/bulk.js";
import { apply, applyRefusal, cautionAbout, discard } from "../gate/decide.js";
import type { Gate } from "../gate/gate.js";
import type { Outcome } from "../gate/outcome.js";
import { diffOf, listChanges } from "../gate/queries.js";
import { reread } from "../gate/record.js";
import { refresh } from "../gate/refresh.js";
import { undo } from "../gate/undo.js";
import type { Change, State } from "../ledger/change.js";
import { messageOf } from "../skills/fault.js";
import { Refusal } from "../skills/refusal.js";
import type { Attachment, MessageId } from "./adapter.js";
import { card, type Drawing } from "./cards/card.js";
import { diffPage, readableDiff } from "./cards/diff.js";
import { CHANGES_A_PAGE, reviewCard } from "./cards/lists.js";
import { bulkQuestion, bulkResult, cautionQuestion, outcomeLine } from "./cards/questions.js";
import { changePayload } from "./payload.js";
import { literal } from "./text.js";
import type { Visit } from "./visit.js";

/** Exactly what a confirmation counted. */
interface Batch {
  verb: "apply" | "discard";
  seen: Seen[];
}

const QUESTION_KEPT_MS = 24 * 60 * 60_000;
const LONGEST_REASON = 1000;

const batches = (gate: Gate) => gate.ledger.entries<Batch>("batch");

/** By platform and message: the payloads that a reply of yes or no to that question stands for. */
export const questions = (gate: Gate) => gate.ledger.entries<{ yes: string; no: string }>("question");

async function ask(visit: Visit, draw: Drawing, answers: { yes: string; no: string }): Promise<void> {
  const message = await visit.post(draw, visit.message);
  const { gate, link } = visit;
  await gate.ledger.write(() => {
    questions(gate).deleteOlderThan(Date.now() - QUESTION_KEPT_MS);
    if (message) questions(gate).set(`${link.platform} ${message}`, answers);
  });
}

/** A question's message gives way to its answer. */
async function closeQuestion(visit: Visit, draw: Drawing): Promise<void> {
  const { gate, link, message } = visit;
  if (!message) return;
  await gate.ledger.write(() => questions(gate).delete(`${link.platform} ${message}`));
  await visit.replace(message, draw);
}

/** A card that changes before the person's eyes is answer enough. */
async function conclude(visit: Visit, change: Change, outcome: Outcome, done: string): Promise<void> {
  const { gate, link, message } = visit;
  const shown = message === undefined ? undefined : gate.ledger.cards.at(link.platform, message);
  if (!outcome.success) await visit.tell(outcome.error ?? "");
  else if (!shown) await visit.tell(`Change ${change.id} ${done}.`);
  // Should this fail, the announcer draws it later.
  if (shown?.outdated) await link.redraw(shown).catch(() => {});
}

function afterApply(change: Change, { state }: Outcome): string {
  return state === "pending"
    ? "has your approval, and waits for another"
    : change.action === "drift"
      ? "is kept"
      : "is applied";
}

export async function applyChange(visit: Visit, known: Change, revision: number | undefined): Promise<void> {
  const { gate, by } = visit;
  const change = await refresh(gate, known);
  const store = gate.store(change.store);
  const refusal = store instanceof Refusal ? store : applyRefusal(gate, store, change, { by, revision });
  if (!refusal && cautionAbout(change)) {
    const answers = { yes: changePayload("force", change), no: "cancel:0" };
    return ask(visit, cautionQuestion(change, "0"), answers);
  }
  const outcome = refusal ? { id: change.id, success: false, error: refusal.error } : await applyAsSeen(visit, change);
  await conclude(visit, change, outcome, afterApply(change, outcome));
  if (refusal?.code === "revision_required") await visit.postCard(change.seq);
}

/** A merge can bring a finding without changing the lines. Then the person has to be asked after all. */
function applyAsSeen({ gate, by }: Visit, change: Change): Promise<Outcome> {
  return apply(gate, change.id, { by, revision: change.revision, onlyIfClear: true });
}

export async function applyDespiteCaution(visit: Visit, change: Change, revision: number): Promise<void> {
  const outcome = await apply(visit.gate, change.id, { by: visit.by, revision });
  if (!outcome.success && outcome.code === "not_allowed") return visit.tell(outcome.error ?? "");
  const title = outcome.success
    ? `✅ Change ${change.id} ${afterApply(change, outcome)}`
    : `Change ${change.id} was not applied`;
  await closeQuestion(visit, () => card(title, { lines: outcome.error ? [[literal(outcome.error)]] : [] }));
}

export async function discardChange(
  visit: Visit,
  change: Change,
  revision: number | undefined,
  given?: string,
): Promise<void> {
  const reason = given?.trim().slice(0, LONGEST_REASON).toWellFormed() || undefined;
  const outcome = await discard(visit.gate, change.id, { by: visit.by, revision, reason });
  await conclude(visit, change, outcome, change.action === "drift" ? "is reverted" : "is discarded");
}

export async function undoChange(
  visit: Visit,
  change: Change,
  seen: { revision?: number; expected?: State },
  reason?: string,
): Promise<void> {
  const outcome = await undo(visit.gate, change.id, { by: visit.by, reason, ...seen });
  await conclude(
    visit,
    change,
    outcome,
    outcome.state === "undone"
      ? "is undone"
      : `is ${outcome.state === "applied" ? "in the store already" : "up for review again"}`,
  );
}

function upload(visit: Visit, file: Attachment, replyTo: MessageId | undefined): Promise<unknown> {
  const { link, event } = visit;
  const options = { replyTo, key: randomBytes(8).toString("hex") };
  return link.persist(() => link.send(event.place, (place) => () => link.adapter.upload(place, file, options)));
}

/** With `page`, the tapped message is one page of the diff already, and turns to this one. */
export async function showDiff(visit: Visit, change: Change, page?: number): Promise<void> {
  const { gate, link, message } = visit;
  const patch = diffOf(gate, change, { forReading: true });
  if (patch instanceof Refusal || patch === "")
    return visit.tell(patch ? patch.error : `Change ${change.id} holds no edit.`);
  const diff = readableDiff(change, patch);
  const draw = () => diffPage(link.adapter, change, diff, page ?? 0);
  if (page !== undefined && message) return visit.replace(message, draw);

  const { previewsFiles } = link.adapter.traits;
  if (!previewsFiles) await visit.post(draw, message);
  try {
    await upload(visit, diff.file, message);
  } catch (error) {
    link.log.warn(messageOf(error));
    if (previewsFiles) await visit.post(draw, message);
  }
}

export async function showReview(visit: Visit, wanted: number, { inPlace }: { inPlace: boolean }): Promise<void> {
  const { gate, stores, message } = visit;
  const last = Math.max(0, Math.ceil(gate.ledger.changes.count({ stores }) / CHANGES_A_PAGE) - 1);
  const page = Math.min(wanted, last);
  const { changes, total } = await listChanges(gate, { stores, limit: CHANGES_A_PAGE, offset: page * CHANGES_A_PAGE });
  const draw = reviewCard(changes, total, page);
  await (inPlace && message ? visit.replace(message, draw) : visit.post(draw));
}

export async function askAboutAll(visit: Visit, verb: Batch["verb"]): Promise<void> {
  const { gate, stores } = visit;
  const seen = allOpen(gate, { stores });
  if (seen.length === 0) return visit.tell("No skill change is waiting.");
  const oldest = seen.slice(0, 8).flatMap(({ id }) => gate.ledger.changes.byId(id) ?? []);
  const token = randomBytes(12).toString("hex");
  await gate.ledger.write(() => {
    batches(gate).deleteOlderThan(Date.now() - QUESTION_KEPT_MS);
    batches(gate).set(token, { verb, seen });
  });
  await ask(visit, bulkQuestion(verb, oldest, seen.length, token), { yes: `confirm:${token}`, no: `cancel:${token}` });
}

export async function confirmAll(visit: Visit, token: string): Promise<void> {
  const { gate, by, link } = visit;
  const batch = await gate.ledger.write(() => {
    const found = batches(gate).get(token);
    batches(gate).delete(token);
    return found;
  });
  if (!batch) return visit.tell("That question was answered already, or is too old. Ask again from /skills review");

  const pause = async () => {
    await nextTurn();
    link.signal.throwIfAborted();
  };
  const outcomes = await decideAll(gate, batch.verb, batch.seen, { by, pause });
  const lines: string[] = [];
  for (const outcome of outcomes.toSorted((a, b) => Number(a.success) - Number(b.success))) {
    lines.push(outcomeLine(outcome, gate.ledger.changes.byId(outcome.id)?.skillName, 200));
    if (lines.length % 200 === 0) await pause();
  }
  let isCut = false;
  await closeQuestion(visit, (room) => {
    const result = bulkResult(batch.verb, outcomes, lines, by.name)(room);
    isCut = result.code.length < lines.length;
    return result;
  });
  if (isCut) await upload(visit, { name: "outcomes.txt", text: `${lines.join("\n")}\n` }, visit.message);
}

export async function cancel(visit: Visit, token: string): Promise<void> {
  const { gate } = visit;
  const isBatch = token !== "0";
  if (isBatch && !(await gate.ledger.write(() => batches(gate).delete(token))))
    return visit.tell("That question was answered already.");
  await closeQuestion(visit, () => card("Cancelled. Nothing was decided by this question."));
}

export async function openChange(visit: Visit, change: Change): Promise<void> {
  await refresh(visit.gate, reread(visit.gate, change)).catch((error) => visit.gate.warn(messageOf(error)));
  await visit.postCard(change.seq);
}
