import type { Api } from "grammy";
import type { ChatFullInfo, ChatMember, ChatPermissions } from "grammy/types";
import type { Inspection, Place } from "../../src/chat/adapter.js";
import { asDeliveryError, WEBHOOK_PROBLEM } from "./errors.js";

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
