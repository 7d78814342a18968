import type { Api } from "grammy";
import type { CallbackQuery, Message, Update, User } from "grammy/types";
import type { ChatEvent, Line, Listener, Place, Tap } from "../../src/chat/adapter.js";
import { withoutMention } from "../descriptor.js";
import { destination, messageId } from "./client.js";
import { asDeliveryError, movedProblem } from "./errors.js";
import { renderAlert, renderAnswer } from "./render.js";

interface Session {
  api: Api;
  botName: string;
  listener: Pick<Listener, "onProblem" | "onMoved">;
}

type Located = Pick<Message, "chat" | "message_id" | "message_thread_id" | "is_topic_message">;

const COMMAND = /^\/(?<name>\w+)(?:@(?<bot>\w+))?(?<rest>\s.*)?$/s;

export function toEvent(update: Update, session: Session): ChatEvent | undefined {
  if (update.callback_query) return fromTap(update.callback_query, session);
  return update.message && fromMessage(update.message, session);
}

function fromTap({ id, from, message, data }: CallbackQuery, session: Session): Tap | undefined {
  let acknowledged = false;
  const acknowledge = async (line?: Line) => {
    if (acknowledged) return;
    acknowledged = true;
    const alert = line && { text: renderAlert(line), show_alert: true };
    await reported(session.api.answerCallbackQuery(id, alert), session);
  };
  if (!message || data === undefined) {
    void acknowledge();
    return undefined;
  }
  const addressee = message.chat.type === "private" ? undefined : from;
  return {
    kind: "tap",
    ...origin(from, message),
    message: messageId(message.chat.id, message.message_id),
    payload: data,
    acknowledge: (note) => acknowledge(note ? [note] : undefined),
    // A tap gets one alert at most.
    answer: (line) => (acknowledged ? reply(message, line, session, addressee) : acknowledge(line)),
  };
}

function fromMessage(message: Message, session: Session): ChatEvent | undefined {
  const { from, chat, migrate_to_chat_id: movedTo, migrate_from_chat_id: movedFrom } = message;
  // The old group and the new one each get a notice, in either order.
  if (movedFrom) session.listener.onMoved?.(String(movedFrom), String(chat.id));
  if (movedTo) {
    session.listener.onMoved?.(String(chat.id), String(movedTo));
    session.listener.onProblem(movedProblem(String(chat.id), movedTo));
  }
  // Forwarded words are not their sender's own.
  if (!from || message.text === undefined || message.forward_origin) return undefined;

  // In `/skills@bot` and `s/@bot/…/` the name is no mention.
  const text = withoutMention(message.text, `(?<![\\w/])@${session.botName}\\b`);
  const command = COMMAND.exec(text)?.groups;
  if (command?.bot && command.bot.toLowerCase() !== session.botName.toLowerCase()) return undefined;
  const isOurs = command?.name?.toLowerCase() === "skills";
  // Under `sender_chat`, `from` is a placeholder that all anonymous senders share.
  if (message.sender_chat) {
    if (isOurs || message.reply_to_message?.from?.username === session.botName) {
      session.listener.onProblem(
        `An anonymous message in Telegram chat ${chat.id} was ignored. Turn off "Remain anonymous", or use the buttons.`,
      );
    }
    return undefined;
  }
  if (from.is_bot) return undefined;

  const incoming = {
    ...origin(from, message),
    acknowledge: async (note?: string) => (note ? reply(message, [note], session) : undefined),
    answer: (line: Line) => reply(message, line, session),
  };
  const rest = command?.rest ?? "";
  if (isOurs) return { kind: "command", ...incoming, text: rest.trim() };
  return {
    kind: "message",
    ...incoming,
    text: command ? `/${command.name}${rest}` : text,
    replyTo: repliedTo(message),
  };
}

function origin(from: User, message: Located) {
  return {
    user: { id: String(from.id), name: from.username ?? from.first_name },
    place: placeOf(message),
    direct: message.chat.type === "private",
  };
}

/** Outside a forum, `message_thread_id` names a chain of replies, which is no place to post to. */
function placeOf({ chat, is_topic_message, message_thread_id }: Located): Place {
  const channel = String(chat.id);
  return is_topic_message ? { channel, thread: String(message_thread_id) } : { channel };
}

/** In a topic, a message that answers nothing is marked as a reply to the topic's opening. */
function repliedTo({ chat, reply_to_message: original }: Message) {
  return original && !original.forum_topic_created ? messageId(chat.id, original.message_id) : undefined;
}

function reply(to: Located, line: Line, session: Session, addressee?: User): Promise<void> {
  const sending = session.api.raw.sendMessage({
    ...destination(placeOf(to), messageId(to.chat.id, to.message_id)),
    ...renderAnswer(line, addressee),
    link_preview_options: { is_disabled: true },
  });
  return reported(sending, session);
}

async function reported(call: Promise<unknown>, { listener }: Session): Promise<void> {
  await call.catch((error: unknown) => listener.onProblem(`An answer was lost. ${asDeliveryError(error).message}`));
}
