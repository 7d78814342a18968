import type { Agent } from "node:http";
import { Api, HttpError } from "grammy";
import type { ChatFullInfo, ChatMember, ChatPermissions } from "grammy/types";
import type { Inspection, MessageId, Place } from "../../src/chat/adapter.js";
import type { Network } from "../network/network.js";
import { asDeliveryError, badToken, noAnswer, refusal, WEBHOOK_PROBLEM } from "./errors.js";

export interface TelegramSettings {
  token: string;
  apiUrl?: string | undefined;
  proxy?: string | undefined;
}

/** A bot, and the way to its API. */
export interface Endpoint {
  token: string;
  apiRoot: string;
  agent: Agent;
}

export function endpointOf(
  { token, apiUrl = "https://api.telegram.org" }: TelegramSettings,
  network: Network,
): Endpoint {
  return { token, apiRoot: apiUrl.replace(/\/+$/, ""), agent: network.agentFor(apiUrl) };
}

const TOKEN_SHAPE = /^\d+:[\w-]+$/;
/** The request changed nothing because there was nothing to change. */
const ALREADY_SO = /message is not modified|query is too old/i;

/** A grammy client whose calls end when `signal` aborts, and reject only with a DeliveryError. */
export function createClient({ token, apiRoot, agent }: Endpoint, timeoutSeconds: number, signal: AbortSignal): Api {
  const api = new Api(token, { apiRoot, timeoutSeconds, baseFetchConfig: { agent } });
  api.config.use(async (call, method, payload) => {
    // grammy declares a polyfill's AbortSignal, and works with Node's own.
    const response = await call(method, payload, signal as Parameters<typeof call>[2]).catch((error: unknown) => {
      throw noAnswer(error instanceof HttpError ? error.error : error);
    });
    if (response.ok) return response;
    // A token of the wrong shape matches no route. With any other, a 404 says nothing about the token.
    if (response.error_code === 404 && !TOKEN_SHAPE.test(token)) throw badToken();
    // A proxy's error may quote the URL.
    const description = (response.description ?? "").replaceAll(token, "<token>");
    if (ALREADY_SO.test(description)) return { ok: true, result: true as never };
    throw refusal({ ...response, description }, "chat_id" in payload ? String(payload.chat_id) : undefined);
  });
  return api;
}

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

/** Never calls `getUpdates`, which would cut off a running gateway. */
export async function inspect(api: Api, places: Place[]): Promise<Inspection> {
  const [me, webhook] = await Promise.all([api.getMe(), api.getWebhookInfo()]);
  const problems = await Promise.all(places.map((place) => problemWith(place, api, me.id)));
  return {
    bot: { id: String(me.id), name: me.username, link: `https://t.me/${me.username}` },
    problems: [
      ...new Set([...(webhook.url ? [WEBHOOK_PROBLEM] : []), ...problems.filter((each) => each !== undefined)]),
    ],
  };
}

async function problemWith({ channel, thread }: Place, api: Api, botId: number): Promise<string | undefined> {
  try {
    const chat = await api.getChat(channel);
    const name = `Telegram chat ${channel}`;
    if (String(chat.id) !== channel) return `Taps name ${name} by its id. Write ${chat.id} in telegram.channels.`;
    if (chat.type === "private") return undefined;

    const member = await api.getChatMember(channel, botId);
    if (!isPresent(member)) return `The bot is not in ${name}. Add it as a member.`;
    const rights = rightsOf(member, chat);
    if (!rights.can_send_messages) return `The bot may not post in ${name}. Allow it in the chat's permissions.`;
    if (thread !== undefined && !chat.is_forum)
      return `${name} has no topics. Remove its thread from telegram.channels.`;
    if (!rights.can_send_documents) {
      return `The bot may not send files to ${name}, so Diff cannot attach a patch. Allow it in the chat's permissions.`;
    }
    return undefined;
  } catch (error) {
    const { failure, message } = asDeliveryError(error);
    if (failure.kind === "no-access" || failure.kind === "moved" || failure.kind === "rejected") return message;
    throw error;
  }
}

function isPresent(member: ChatMember): boolean {
  return member.status === "restricted" ? member.is_member : member.status !== "left" && member.status !== "kicked";
}

function rightsOf(member: ChatMember, chat: ChatFullInfo): ChatPermissions {
  const all = (allowed: boolean) => ({ can_send_messages: allowed, can_send_documents: allowed });
  if (member.status === "restricted") return member;
  if (chat.type === "channel") return all(member.status === "administrator" && member.can_post_messages === true);
  return member.status === "member" && chat.permissions ? chat.permissions : all(true);
}
