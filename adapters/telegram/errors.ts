import type { ApiError } from "grammy/types";
import { DeliveryError } from "../../src/chat/adapter.js";

const OWN_BOT =
  "The agent's own bot token was probably reused. Give skillgate its own bot: " +
  "send /newbot to @BotFather and put the new token in telegram.token.";

export const WEBHOOK_PROBLEM = `This Telegram bot has a webhook, so another program receives its messages. ${OWN_BOT}`;

export const RIVAL_PROBLEM =
  `Another program keeps reading this Telegram bot's messages, and only one can (409). ${OWN_BOT} ` +
  "If the bot is skillgate's own, stop the other `skillgate serve` and start this one again.";

/** Somebody else's `getUpdates` ended ours. Often that is one call, made by hand to find a chat's id. */
export class PollConflict extends DeliveryError {
  constructor() {
    super({ kind: "unreachable" }, "Another program read this Telegram bot's messages (409), and may have taken some.");
  }
}

const GONE = /message to edit not found|message can't be edited|MESSAGE_ID_INVALID/i;
const NO_TOPIC = /message thread not found|TOPIC_(CLOSED|DELETED)/i;
const NO_FILES = /rights to send documents|CHAT_SEND_(DOCS|MEDIA)_FORBIDDEN/i;
const NO_CHAT = /chat not found|PEER_ID_INVALID|blocked by the user|initiate conversation/i;
const NO_RIGHTS = /rights|CHAT_(WRITE_FORBIDDEN|RESTRICTED|ADMIN_REQUIRED)|CHANNEL_PRIVATE|deactivated/i;

export function movedProblem(from: string, to: number): string {
  return `Telegram group ${from} became a supergroup. Replace its id with ${to} in telegram.channels.`;
}

/** Explains an error answer. `chat` is the chat that the request was about, if any. */
export function refusal({ error_code: code, description = "", parameters }: ApiError, chat = ""): DeliveryError {
  const noAccess = (remedy: string) =>
    new DeliveryError(
      { kind: "no-access" },
      `The bot cannot write to Telegram chat ${chat} (${description}). ${remedy}`,
    );

  if (code === 429) {
    const seconds = parameters?.retry_after ?? 5;
    const failure = { kind: "throttled", retryAfterMs: seconds * 1000 } as const;
    return new DeliveryError(failure, `Telegram asked for a pause of ${seconds} s.`);
  }
  if (code === 401) return badToken();
  if (code === 404) {
    const remedy =
      "If this lasts, check telegram.api_url and any proxy, and that a Bot API server of your own is recent.";
    const message = `Telegram's Bot API was not found at its address (404 ${description || "Not Found"}). ${remedy}`;
    return new DeliveryError({ kind: "unreachable" }, message);
  }
  if (code === 409) {
    return /webhook/i.test(description) ? new DeliveryError({ kind: "fatal" }, WEBHOOK_PROBLEM) : new PollConflict();
  }
  if (!(code >= 400 && code < 500)) {
    const message = `Telegram has a fault of its own (${description || "no reason given"}). It should pass by itself.`;
    return new DeliveryError({ kind: "unreachable" }, message);
  }
  const movedTo = parameters?.migrate_to_chat_id;
  if (movedTo) return new DeliveryError({ kind: "moved", channel: String(movedTo) }, movedProblem(chat, movedTo));
  if (GONE.test(description)) return cardGone(chat);
  if (NO_FILES.test(description)) {
    const remedy = "Allow it in the group's permissions, or run `skillgate diff`.";
    return new DeliveryError({ kind: "rejected" }, `The bot may not send files to Telegram chat ${chat}. ${remedy}`);
  }
  if (NO_TOPIC.test(description)) return noAccess("Reopen the topic, or correct its thread in telegram.channels.");
  if (NO_CHAT.test(description)) {
    return noAccess("Check the id with /skills whoami. Add the bot to a group; in a private chat, press Start.");
  }
  if (code === 403 || NO_RIGHTS.test(description)) return noAccess("Add the bot to it and let it send messages.");
  return new DeliveryError(
    { kind: "rejected" },
    `Telegram refused the request (${description}). \`skillgate review\` works without it.`,
  );
}

export function badToken(): DeliveryError {
  const remedy = "Send /token to @BotFather and put its answer in telegram.token.";
  return new DeliveryError({ kind: "fatal" }, `Telegram does not accept the bot token. ${remedy}`);
}

export function cardGone(chat: string): DeliveryError {
  const message = `A card in Telegram chat ${chat} was deleted or can no longer be edited. /skills review shows what waits.`;
  return new DeliveryError({ kind: "message-gone" }, message);
}

/** Only the system's error code is kept: the rest of a network error quotes the URL, which holds the token. */
export function noAnswer(cause: unknown): DeliveryError {
  const code = cause instanceof Error && "code" in cause && typeof cause.code === "string" ? ` (${cause.code})` : "";
  const remedy = "If this lasts, check the network. Where Telegram is blocked, set HTTPS_PROXY or telegram.proxy.";
  return new DeliveryError({ kind: "unreachable" }, `Telegram did not answer${code}. ${remedy}`);
}

export function asDeliveryError(error: unknown): DeliveryError {
  return error instanceof DeliveryError ? error : noAnswer(error);
}
