import { randomBytes } from "node:crypto";
import { DAY_MS } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import type { Batch, OpenQuestion } from "../../gate/index.js";
import type { MessageId, Place } from "../adapter.js";
import type { Drawing } from "../cards/card.js";
import type { PlatformClient } from "../delivery/client.js";
import type { Context } from "./context.js";

const QUESTION_KEPT_MS = 30 * DAY_MS;
/** Two people can answer one question at the same moment, and the second "yes" was not meant for the card. */
const LATE_ANSWER_MS = 60_000;

const questions = ({ gate }: PlatformClient) => gate.chat.questions;

export async function ask(
  context: Context,
  draw: Drawing,
  answers: Pick<OpenQuestion, "yes" | "no" | "comment">,
  /** Where it is to stand by itself, and not under the message at hand. */
  place?: Place,
): Promise<void> {
  const { gate, client } = context;
  const under = place ? undefined : context.message;
  const posting = async () => {
    const message = await context.post(draw, under, place);
    await gate.transaction(() => {
      questions(client).deleteOlderThan(Date.now() - QUESTION_KEPT_MS);
      if (message) questions(client).set(`${client.platform} ${message}`, { ...answers, message, under });
    });
  };
  await client.recording(posting());
}

/** Keeps exactly which revisions a question is about, and gives the token for its buttons. */
export async function saveBatch(
  { gate }: Context,
  verb: Batch["verb"],
  changes: readonly Change[],
  details: Pick<Batch, "isCombined" | "rollback"> = {},
): Promise<string> {
  const seen = changes.map(({ id, revision }) => ({ id, revision }));
  const token = randomBytes(12).toString("hex");
  await gate.transaction(() => {
    gate.chat.batches.deleteOlderThan(Date.now() - QUESTION_KEPT_MS);
    gate.chat.batches.set(token, { verb, seen, askedAt: Date.now(), ...details });
  });
  return token;
}

/** A question's message gives way to its answer. */
export async function closeQuestion(context: Context, draw: Drawing): Promise<void> {
  const { gate, client, message } = context;
  if (!message) return;
  // A quick tap can come before the question is in the ledger.
  await client.recorded();
  await gate.transaction(() => {
    const key = `${client.platform} ${message}`;
    const question = questions(client).get(key);
    if (question && client.adapter.traits.flatThreads)
      questions(client).set(key, { ...question, closedAt: Date.now() });
    else questions(client).delete(key);
  });
  await context.replace(message, draw);
}

/** In a flat thread, a "yes" typed below "Discard all?" names the card at its head, and must not apply that. */
export function questionAnsweredBy(client: PlatformClient, replyTo: MessageId): OpenQuestion | undefined {
  if (!client.adapter.traits.flatThreads) return questions(client).get(`${client.platform} ${replyTo}`);
  const latest = [...questions(client).all(`${client.platform} `).values()].findLast(({ message, under }) =>
    [message, under].includes(replyTo),
  );
  return latest && Date.now() - (latest.closedAt ?? Date.now()) < LATE_ANSWER_MS ? latest : undefined;
}

/** What this person said with the approval that the question at hand is about. */
export function commentFor({ client, message, by }: Context): string | undefined {
  const { comment } = questions(client).get(`${client.platform} ${message}`) ?? {};
  return comment?.by === by.name ? comment.text : undefined;
}
