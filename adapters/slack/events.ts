import { App, type BlockButtonAction, type Receiver, type RespondFn } from "@slack/bolt";
import type { Line, Listener, MessageId, Place } from "../../src/chat/adapter.js";
import { DeliveryError } from "../../src/chat/adapter.js";
import { withoutMention } from "../descriptor.js";
import type { Directory } from "./directory.js";
import { toDeliveryError } from "./errors.js";
import { FORM, renderAnswer, renderForm } from "./render.js";
import { type Identity, silentLogger, type Web } from "./web.js";

/** Slack retries for about six minutes, and the bot hears every message of its channels. */
const REMEMBERED_MESSAGES = 5000;
/** Other subtypes are edits, deletions, joins and the like. */
const SPOKEN = new Set([undefined, "thread_broadcast", "file_share"]);

interface Session {
  web: Web;
  bot: Identity;
  directory: Directory;
  listener: Listener;
}

/** The fields that Bolt's types spread over a union, or lack. */
interface SlackMessage {
  ts: string;
  subtype?: string | undefined;
  text?: string;
  user?: string;
  team?: string;
  user_team?: string;
  bot_id?: string;
  thread_ts?: string;
  parent_user_id?: string;
  root?: { user?: string; bot_id?: string };
}

interface Origin {
  user: string;
  name: string | undefined;
  team: string | undefined;
  place: Place;
  /** The thread that the person is looking at, where it is not the place's. */
  thread?: string | undefined;
  respond?: RespondFn;
}

interface FormState {
  message: MessageId;
  place: Place;
  payload: string;
}

/** Turns what Bolt receives into the core's events. */
export function routeEvents(receiver: Receiver, session: Session): void {
  const { web, bot, listener } = session;
  const app = new App({
    receiver,
    // Given a token instead, Bolt checks it in its constructor, where a failure cannot be caught.
    authorize: async () => ({ botUserId: bot.userId }),
    ignoreSelf: false,
    convoStore: false,
    logger: silentLogger,
    clientOptions: web.clientOptions(),
  });
  app.error(async (error) => listener.onProblem(`A Slack event could not be read (${error.code}). Send it again.`));
  routeTaps(app, session);
  routeCommands(app, session);
  routeMessages(app, session);
}

function routeTaps(app: App, session: Session): void {
  const { web, bot, listener } = session;

  app.action<BlockButtonAction>({ type: "block_actions" }, async ({ body, action, ack, respond }) => {
    const channel = body.channel?.id;
    const card: SlackMessage | undefined = body.message;
    if (!channel || !card) return ack();
    const message = toMessageId({ channel, ts: card.ts, parent: card.thread_ts });
    const thread = card.thread_ts === card.ts || card.subtype === "thread_broadcast" ? undefined : card.thread_ts;
    // A card's own thread is no place for further cards, since every reply there names the first.
    const place = thread && card.parent_user_id !== bot.userId ? { channel, thread } : { channel };
    const { id: user, username: name, team_id: team } = body.user;
    const tap = await incoming(session, { user, name, team, place, thread, respond }, ack);
    await listener.onEvent({
      ...tap,
      kind: "tap",
      message,
      payload: action.value ?? "",
      async ask(question) {
        await tap.acknowledge();
        const state: FormState = { message, place, payload: question.payload };
        const view = renderForm(question, JSON.stringify(state));
        try {
          await web.client.views.open({ trigger_id: body.trigger_id, view });
        } catch (error) {
          listener.onProblem(`A form did not open. ${toDeliveryError(error, { channel }).message}`);
          await tap.answer(["The form did not open, so nothing was decided. Tap the button again."]);
        }
      },
    });
  });

  app.view(FORM.id, async ({ body, view, ack }) => {
    const { message, place, payload }: FormState = JSON.parse(view.private_metadata);
    const { id: user, name, team_id: team } = body.user;
    const text = view.state.values[FORM.block]?.[FORM.input]?.value ?? "";
    await listener.onEvent({
      ...(await incoming(session, { user, name, team, place }, ack)),
      kind: "tap",
      message,
      payload,
      text,
    });
  });
}

function routeCommands(app: App, session: Session): void {
  // Slack sends an app only its own commands, so one renamed to avoid a clash works too.
  app.command(/^\//, async ({ command, ack, respond }) => {
    const { user_id: user, user_name: name, team_id: team, channel_id: channel } = command;
    await session.listener.onEvent({
      ...(await incoming(session, { user, name, team, place: { channel }, respond }, ack)),
      kind: "command",
      text: asTyped(command.text).trim(),
    });
  });
}

function routeMessages(app: App, session: Session): void {
  const { bot, listener } = session;
  const seen = new Set<MessageId>();

  app.event("message", async ({ event, body }) => {
    const { channel } = event;
    const message = event as SlackMessage;
    const { user, text, thread_ts: thread } = message;
    if (!SPOKEN.has(message.subtype) || message.bot_id || !user || user === bot.userId || !text) return;

    const id = toMessageId({ channel, ts: message.ts });
    if (seen.has(id)) return;
    seen.add(id);
    for (const oldest of seen) {
      if (seen.size <= REMEMBERED_MESSAGES) break;
      seen.delete(oldest);
    }

    // A thread whose author Slack does not name may be a card's: the core knows its cards.
    const underCard = thread && (message.parent_user_id ?? message.root?.user ?? bot.userId) === bot.userId;
    const place = thread && !underCard ? { channel, thread } : { channel };
    const team = message.user_team ?? message.team ?? (body.is_ext_shared_channel ? "unknown" : undefined);
    await listener.onEvent({
      // Bolt has acknowledged the event already.
      ...(await incoming(session, { user, name: undefined, team, place, thread }, async () => {})),
      kind: "message",
      text: asTyped(withoutMention(text, `<@${bot.userId}(?:\\|[^<>]*)?>`)),
      replyTo: underCard ? toMessageId({ channel, ts: thread }) : undefined,
    });
  });
}

async function incoming(session: Session, origin: Origin, ack: () => Promise<void>) {
  const { user, team, place } = origin;
  const answer = (line: Line) => answerPrivately(session, origin, line);
  return {
    user: { id: await session.directory.idOf(user, team), name: origin.name ?? user },
    place,
    direct: place.channel.startsWith("D"),
    answer,
    async acknowledge(note?: string) {
      // This fails only on a closed socket, which is reported as such.
      await ack().catch(() => {});
      if (note) await answer([note]);
    },
  };
}

/** A response URL works where the bot is no member, but only five times and not for every event. */
async function answerPrivately({ web, listener }: Session, origin: Origin, line: Line): Promise<void> {
  const content = renderAnswer(line);
  if (!content) return;
  const { user, place, respond } = origin;
  const thread = origin.thread ?? place.thread;
  const message = { ...content, ...(thread && { thread_ts: thread }) };
  const byUrl = await respond?.({ ...message, response_type: "ephemeral", replace_original: false }).catch(() => {});
  if (byUrl) return;
  try {
    await web.client.chat.postEphemeral({ ...message, channel: place.channel, user, parse: "none" });
  } catch (error) {
    listener.onProblem(`An answer to ${user} was lost. ${toDeliveryError(error, place).message}`);
  }
}

/** Slack wraps the addresses in a person's text, as `<http://a.example|a.example>`, and escapes the rest. */
function asTyped(text: string): string {
  return text
    .replace(/<(?![@#!])([^<>|]*)(?:\|([^<>]*))?>/g, (_, address: string, label?: string) => label ?? address)
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
}

export interface MessageAddress {
  channel: string;
  ts: string;
  /** The first message of the thread that this one is in. Slack takes replies only to that. */
  parent?: string | undefined;
}

/** A message that gains replies becomes its own thread's parent, and must keep its id. */
export function toMessageId({ channel, ts, parent }: MessageAddress): MessageId {
  return parent && parent !== ts ? `${channel}:${ts}:${parent}` : `${channel}:${ts}`;
}

export function fromMessageId(id: MessageId): MessageAddress {
  const [channel, ts, parent] = id.split(":");
  if (!channel || !ts) throw new DeliveryError({ kind: "message-gone" }, `"${id}" is not the id of a Slack message.`);
  return { channel, ts, parent };
}
