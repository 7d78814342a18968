import { Fault, messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { isOpen, waitsInStore } from "../../changes/change.js";
import { outdated, type PostedCard } from "../../gate/index.js";
import { type ChatEvent, type Command, DeliveryError, type Message, type Tap } from "../adapter.js";
import type { PlatformClient } from "../delivery/client.js";
import { type ChangePayload, type Payload, parsePayload } from "../payload.js";
import { literal, sentence, visible } from "../text.js";
import { askAboutAll } from "./bulk-actions.js";
import { helpLine, parseCommand, runCommand } from "./commands.js";
import { questionAnsweredBy } from "./confirmations.js";
import { Context, clearanceFor } from "./context.js";
import { actElsewhere, actOnChange, changeInReach, formFor, isOnCard, quickRefusal } from "./dispatch.js";
import { revise } from "./editing.js";
import { parseReply, REPLY_HELP, type Reply, rewriteOf, seemsMeantForUs } from "./reply.js";

const LONGEST_NOTE = 190;
const NO_CARD =
  "Nothing was decided. Tap a button on the card, or send that as a reply to it. /skills review shows what waits.";

/** Never rejects: whatever goes wrong is logged, and told to the person. */
export async function handleEvent(client: PlatformClient, event: ChatEvent): Promise<void> {
  if (event.direct) client.notePrivate(event.place.channel);
  const answered = event.kind === "tap" ? event.message : event.kind === "message" && event.replyTo;
  if (answered) client.noteAnswer(answered);
  try {
    await (event.kind === "tap"
      ? onTap(client, event)
      : event.kind === "command"
        ? onCommand(client, event)
        : onMessage(client, event));
  } catch (error) {
    if (client.signal.aborted) return;
    const isExplained = error instanceof Fault || error instanceof DeliveryError;
    client.log.error(isExplained || !(error instanceof Error) ? messageOf(error) : String(error.stack));
    // A decision comes before its answer, and stands whether or not that arrives.
    const lead = error instanceof DeliveryError ? "The answer could not be sent." : "That did not work.";
    await event.answer(sentence(`${lead} ${messageOf(error)}`));
  }
}

function contextFor(client: PlatformClient, event: ChatEvent): Context | Refusal {
  const clearance = clearanceFor(client, event.user.id, event.place, event.direct);
  if (!(clearance instanceof Refusal)) return new Context(client, event, clearance);
  client.log.warn(
    `Refused ${client.platform} user ${visible(event.user.id, 40)} in channel ${visible(event.place.channel, 40)}: ${clearance.code}.`,
  );
  return clearance;
}

async function onCommand(client: PlatformClient, event: Command): Promise<void> {
  // A command menu sends the bare command, and what an approver wants from it is the queue.
  const mayReview = () => !(clearanceFor(client, event.user.id, event.place, event.direct) instanceof Refusal);
  const command = parseCommand(event.text.trim() || (mayReview() ? "review" : "help"));
  if (command.name === "help" || command.name === "whoami") {
    await event.acknowledge();
    const extra = command.first ? [`/skills ${command.name} takes nothing after it.\n`] : [];
    return event.answer([...extra, ...(command.name === "help" ? helpLine() : whoami(client, event))]);
  }
  const context = contextFor(client, event);
  if (context instanceof Refusal) return event.acknowledge(context.error);
  await event.acknowledge();
  await runCommand(context, command);
}

function whoami(client: PlatformClient, { user, place }: Command) {
  const clearance = clearanceFor(client, user.id, place, true);
  const role =
    clearance instanceof Refusal
      ? [". You are not an approver."]
      : [". You approve as ", literal(clearance.by.name), "."];
  const thread = place.thread ? [", thread ", literal(place.thread)] : [];
  return [
    `Your ${client.platform} id is `,
    literal(user.id),
    ". This channel is ",
    literal(place.channel),
    ...thread,
    ...role,
  ];
}

async function onTap(client: PlatformClient, tap: Tap): Promise<void> {
  const context = contextFor(client, tap);
  if (context instanceof Refusal) return tap.acknowledge(context.error);
  const payload = parsePayload(tap.payload);
  if (!payload) return tap.acknowledge("This button is not one of skillgate's. Send /skills review to see what waits.");

  if (!("id" in payload)) {
    await tap.acknowledge();
    return actElsewhere(context, payload);
  }

  // What the ledger can tell at once goes into the acknowledgement, which is private on every platform.
  const change = changeInReach(context, payload.id);
  if (change instanceof Refusal) return tap.acknowledge(visible(change.error, LONGEST_NOTE));
  const refusal = quickRefusal(context, payload, change);
  const form = tap.ask && !refusal && formFor(context, payload, change);
  if (form) return tap.ask?.(form);
  await tap.acknowledge(refusal && visible(refusal.error, LONGEST_NOTE));
  await adoptIfUnknown(client, tap, payload, change);
  if (!refusal) await actOnChange(context, payload, change, tap.text);
}

/**
 * A crash between posting a card and recording it leaves a copy that the ledger does not know. From its first tap it
 * does.
 */
async function adoptIfUnknown(client: PlatformClient, tap: Tap, payload: ChangePayload, change: Change): Promise<void> {
  if (!isOnCard(payload) || client.gate.chat.cards.at(client.platform, tap.message)) return;
  await client.adopt(tap.place, tap.message, change, payload, () => true);
}

/** Only a reply to a card or a question decides. Other talk gets no answer, unless it is a decision sent in private. */
async function onMessage(client: PlatformClient, event: Message): Promise<void> {
  const { replyTo } = event;
  if (event.direct && /^\/(?:start|help)$/.test(event.text.trim())) return event.answer(helpLine());
  const reply = parseReply(event.text);
  const isStranger = () => clearanceFor(client, event.user.id, event.place, event.direct) instanceof Refusal;
  const answerStray = () =>
    event.direct && (reply || seemsMeantForUs(event.text)) && !isStranger()
      ? event.answer(sentence(NO_CARD))
      : undefined;
  if (replyTo === undefined) return answerStray();
  const cardThere = () => client.gate.chat.cards.at(client.platform, replyTo);
  if (!cardThere() || client.adapter.traits.flatThreads) await client.recorded();
  const [card, question] = [cardThere(), questionAnsweredBy(client, replyTo)];
  if (!card && !question) return answerStray();
  const isTalk = client.adapter.traits.flatThreads && !event.direct && !seemsMeantForUs(event.text);
  if (!reply && (isTalk || isStranger())) return;

  const word = /^(?:(y|yes)|n|no)[.!]?$/i.exec(event.text.trim());
  // What decides nothing, such as an edit, is no answer to a question. Once it is closed, only a late yes or no is.
  const mayBeAnswer = !reply || reply.verb === "apply" || reply.verb === "discard" || reply.verb === "all";
  const isForCard = card && (!question || !mayBeAnswer || (question.closedAt && !word));
  const context = contextFor(client, isForCard ? event : { ...event, replyTo: question?.message });
  if (context instanceof Refusal) return event.answer(sentence(context.error));
  if (isForCard) return onReplyToCard(context, card, reply, event.text);
  if (!question || question.closedAt) {
    const hint = card ? ' To decide this change, reply "apply" or "discard".' : "";
    return word ? event.answer([`That question was answered already.${hint}`]) : undefined;
  }
  // "apply" in answer to "Discard 12 changes?" is not a yes.
  const payload = word ? parsePayload(word[1] ? question.yes : question.no) : undefined;
  return payload
    ? actOnReply(context, payload)
    : context.tell("Nothing was decided. Answer the question with yes or no.");
}

async function onReplyToCard(
  context: Context,
  card: PostedCard,
  reply: Reply | undefined,
  text: string,
): Promise<void> {
  const shown = context.gate.changes.bySeq(card.change);
  if (!shown) return;
  if (!reply) return isOpen(shown.state) ? context.tell(replyHelp(shown, text)) : undefined;
  if (reply.verb === "all") {
    const refusal = outdated(shown, card);
    return refusal ? context.tell(refusal.error) : askAboutAll(context, reply.decision);
  }
  const seen = { revision: card.revision, lines: card.lines };
  if (reply.verb === "replace" || reply.verb === "only") {
    const change = changeInReach(context, shown.id);
    return change instanceof Refusal
      ? context.tell(change.error)
      : void (await revise(context, change, seen, rewriteOf(reply)));
  }
  return actOnReply(
    context,
    { verb: reply.verb, id: shown.id, ...seen, page: 0 },
    "reason" in reply ? reply.reason : undefined,
  );
}

function replyHelp(change: Change, text: string): string {
  if (!text.trim())
    return "Nothing was decided: that reply came without its text. Leave its ping on, or use the buttons.";
  if (/^(?:edit\s+)?s[/|#]/i.test(text.trim()))
    return "Nothing was changed. Write s/old/new/ or s/old/new/g, or s|old|new| where the text has slashes.";
  if (/^only\s+\S+$/i.test(text.trim()) && !waitsInStore(change))
    return "Nothing was left out. End a folder's name with a slash, as in: only references/";
  return waitsInStore(change)
    ? "Nothing was decided. Reply y to keep it, n to revert it, or d for the diff."
    : `Nothing was decided. Reply ${REPLY_HELP}.`;
}

async function actOnReply(context: Context, payload: Payload, reason?: string): Promise<void> {
  if (!("id" in payload)) return actElsewhere(context, payload);
  const change = changeInReach(context, payload.id);
  if (change instanceof Refusal) return context.tell(change.error);
  const refusal = quickRefusal(context, payload, change);
  return refusal ? context.tell(refusal.error) : actOnChange(context, payload, change, reason);
}
