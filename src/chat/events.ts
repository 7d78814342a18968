import { applyRefusal } from "../gate/decide.js";
import { alreadyClosed, outdated } from "../gate/outcome.js";
import { undoRefusal } from "../gate/undo.js";
import { type Change, isOpen, type State } from "../ledger/change.js";
import { Fault, messageOf } from "../skills/fault.js";
import { Refusal } from "../skills/refusal.js";
import * as actions from "./actions.js";
import { type ChatEvent, type Command, DeliveryError, type Message, type Tap } from "./adapter.js";
import { helpLine, parseCommand, runCommand } from "./commands.js";
import type { Link } from "./link.js";
import { changePayload, type Payload, parsePayload } from "./payload.js";
import { parseReply } from "./reply.js";
import { literal, sentence, visible } from "./text.js";
import { clearanceFor, Visit } from "./visit.js";

const LONGEST_NOTE = 190;
const REPLY_HELP =
  "Nothing was decided. Reply y to apply, n to discard, no: and a reason, d for the diff, or s to skip all.";

/** Never rejects: whatever goes wrong is logged, and told to the person. */
export async function handleEvent(link: Link, event: ChatEvent): Promise<void> {
  try {
    await (event.kind === "tap"
      ? onTap(link, event)
      : event.kind === "command"
        ? onCommand(link, event)
        : onMessage(link, event));
  } catch (error) {
    if (link.signal.aborted) return;
    const isExplained = error instanceof Fault || error instanceof DeliveryError;
    link.log.error(isExplained || !(error instanceof Error) ? messageOf(error) : String(error.stack));
    await event.answer(sentence(`That did not work. ${messageOf(error)}`));
  }
}

function visitFor(link: Link, event: ChatEvent): Visit | Refusal {
  const clearance = clearanceFor(link, event.user.id, event.place, event.direct);
  if (!(clearance instanceof Refusal)) return new Visit(link, event, clearance);
  link.log.warn(
    `Refused ${link.platform} user ${visible(event.user.id, 40)} in channel ${visible(event.place.channel, 40)}: ${clearance.code}.`,
  );
  return clearance;
}

async function onCommand(link: Link, event: Command): Promise<void> {
  const command = parseCommand(event.text);
  if (command.name === "help" || command.name === "whoami") {
    await event.acknowledge();
    return event.answer(command.name === "help" ? helpLine() : whoami(link, event));
  }
  const visit = visitFor(link, event);
  if (visit instanceof Refusal) return event.acknowledge(visit.error);
  await event.acknowledge();
  await runCommand(visit, command);
}

function whoami(link: Link, { user, place }: Command) {
  const clearance = clearanceFor(link, user.id, place, true);
  const role =
    clearance instanceof Refusal
      ? [". You are not an approver."]
      : [". You approve as ", literal(clearance.by.name), "."];
  const thread = place.thread ? [", thread ", literal(place.thread)] : [];
  return [
    `Your ${link.platform} id is `,
    literal(user.id),
    ". This channel is ",
    literal(place.channel),
    ...thread,
    ...role,
  ];
}

async function onTap(link: Link, tap: Tap): Promise<void> {
  const visit = visitFor(link, tap);
  if (visit instanceof Refusal) return tap.acknowledge(visit.error);
  const payload = parsePayload(tap.payload);
  if (!payload) return tap.acknowledge("This button is not one of skillgate's. Send /skills review to see what waits.");

  // What the ledger can tell at once goes into the acknowledgement, which is private on every platform.
  const change = "id" in payload ? changeInReach(visit, payload.id) : undefined;
  const refusal = change instanceof Refusal ? change : change && quickRefusal(visit, payload, change);
  if (payload.verb === "why" && !refusal && tap.ask && change && !(change instanceof Refusal)) {
    return tap.ask({
      title: "Discard change",
      label: "Why? The agent is told.",
      payload: changePayload("discard", change),
    });
  }
  await tap.acknowledge(refusal && visible(refusal.error, LONGEST_NOTE));
  if (change instanceof Refusal) return;
  if (change) await adoptIfUnknown(link, tap, payload, change);
  if (!refusal) await act(visit, payload, change, tap.text);
}

/** A crash between posting a card and recording it leaves a copy that the ledger does not know. From its first tap it does. */
async function adoptIfUnknown(link: Link, tap: Tap, payload: Payload, change: Change): Promise<void> {
  const isOnCard = ["apply", "discard", "why", "undo", "reopen"].includes(payload.verb);
  if (!isOnCard || !("revision" in payload) || link.gate.ledger.cards.at(link.platform, tap.message)) return;
  await link.adopt(tap.place, tap.message, change, payload.revision, () => true);
}

function changeInReach({ gate, stores }: Visit, id: string): Change | Refusal {
  const change = gate.ledger.changes.byId(id);
  if (change && (stores?.includes(change.store) ?? true)) return change;
  return new Refusal("not_found", `Change ${id} is not known here. Send /skills review to see what waits.`);
}

/** The state that a button was drawn for. A card that says Undo after a discard must never undo a later apply. */
function expectedState(verb: "undo" | "reopen", { state }: Change): State {
  return verb === "undo" ? "applied" : state === "applied" ? "discarded" : state;
}

function quickRefusal({ gate, by }: Visit, payload: Payload, change: Change): Refusal | undefined {
  if (!("revision" in payload)) return undefined;
  const { verb, revision } = payload;
  const store = gate.store(change.store);
  switch (verb) {
    case "apply":
      return store instanceof Refusal ? store : applyRefusal(gate, store, change, { by, revision });
    case "discard":
    case "why":
      return isOpen(change.state) ? outdated(change, revision) : alreadyClosed(change);
    case "undo":
    case "reopen":
      return undoRefusal(change, { revision, expected: expectedState(verb, change) });
    case "diff":
    case "page":
      return outdated(change, revision);
    default:
      return undefined;
  }
}

function act(visit: Visit, payload: Payload, change: Change | undefined, text?: string): Promise<void> | undefined {
  if ("subject" in payload) {
    const { verb, subject } = payload;
    if (verb === "confirm") return actions.confirmAll(visit, subject);
    if (verb === "cancel") return actions.cancel(visit, subject);
    if (verb === "all")
      return subject === "apply" || subject === "discard" ? actions.askAboutAll(visit, subject) : undefined;
    return actions.showReview(visit, Math.floor(Number(subject)) || 0, { inPlace: verb === "turn" });
  }
  if (!change) return undefined;
  const { verb, revision, page } = payload;
  switch (verb) {
    case "apply":
      return actions.applyChange(visit, change, revision);
    case "force":
      return actions.applyDespiteCaution(visit, change, revision);
    case "discard":
    case "why":
      return actions.discardChange(visit, change, revision, text);
    case "undo":
    case "reopen":
      return actions.undoChange(visit, change, { revision, expected: expectedState(verb, change) });
    case "diff":
    case "page":
      return actions.showDiff(visit, change, verb === "page" ? page : undefined);
    case "open":
      return actions.openChange(visit, change);
  }
}

/** Only a reply to a card or a question is for us. Other talk gets no answer. */
async function onMessage(link: Link, event: Message): Promise<void> {
  const { gate, platform } = link;
  if (event.direct && /^\/(?:start|help)$/.test(event.text.trim())) return event.answer(helpLine());
  if (event.replyTo === undefined) return;
  const card = gate.ledger.cards.at(platform, event.replyTo);
  const question = actions.questions(gate).get(`${platform} ${event.replyTo}`);
  const reply = parseReply(event.text);
  const isStranger = () => clearanceFor(link, event.user.id, event.place, event.direct) instanceof Refusal;
  if ((!card && !question) || (!reply && isStranger())) return;
  const visit = visitFor(link, event);
  if (visit instanceof Refusal) return event.answer(sentence(visit.error));

  const shown = card && gate.ledger.changes.bySeq(card.change);
  const verb = reply?.verb;
  let payload: Payload | undefined;
  if (question) {
    payload = parsePayload(verb === "apply" ? question.yes : verb === "discard" ? question.no : "");
    // "apply" in answer to "Discard 12 changes?" is not a yes.
    if (!/^(?:y|yes|n|no)[.!]?$/i.test(event.text.trim())) payload = undefined;
    if (!payload) return visit.tell("Nothing was decided. Reply yes or no.");
  } else if (!shown || !verb) {
    return shown && isOpen(shown.state) ? event.answer([REPLY_HELP]) : undefined;
  } else if (verb === "skip all") {
    const refusal = outdated(shown, card.revision);
    return refusal ? visit.tell(refusal.error) : actions.askAboutAll(visit, "discard");
  } else {
    payload = { verb, id: shown.id, revision: card.revision, page: 0 };
  }

  const change = "id" in payload ? changeInReach(visit, payload.id) : undefined;
  if (change instanceof Refusal) return visit.tell(change.error);
  const refusal = change && quickRefusal(visit, payload, change);
  if (refusal) return visit.tell(refusal.error);
  await act(visit, payload, change, reply?.verb === "discard" ? reply.reason : undefined);
}
