import type { MessageId, Place } from "../../src/chat/adapter.js";

/** Telegram's own message ids are unique only within a chat. */
export function messageId(chat: number, message: number): MessageId {
  return `${chat}:${message}`;
}

export function parseMessageId(id: MessageId): { chat: string; message: number } {
  const [chat = "", message] = id.split(":");
  return { chat, message: Number(message) };
}

/** The parameters that send a message to a place. A reply still goes out if what it answers was deleted. */
export function destination(place: Place, replyTo?: MessageId) {
  const original = replyTo === undefined ? undefined : parseMessageId(replyTo);
  return {
    chat_id: place.channel,
    message_thread_id: place.thread === undefined ? undefined : Number(place.thread),
    reply_parameters:
      original?.chat === place.channel
        ? { message_id: original.message, allow_sending_without_reply: true }
        : undefined,
  };
}
