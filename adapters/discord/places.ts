import { ChannelType } from "discord.js";
import { DeliveryError, type MessageId, type Place } from "../../src/chat/adapter.js";

const THREADS = new Set([ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread]);

export interface ChannelFacts {
  id: string;
  type?: ChannelType | undefined;
  parent_id?: string | null | undefined;
}

/** Any other channel's parent is its category. */
export function placeOf({ id, type, parent_id }: ChannelFacts): Place {
  return type !== undefined && THREADS.has(type) && parent_id ? { channel: parent_id, thread: id } : { channel: id };
}

/** To Discord's API a thread is a channel of its own. */
export function channelOf(place: Place): string {
  const id = place.thread ?? place.channel;
  if (/^\d{1,20}$/.test(id)) return id;
  throw new DeliveryError(
    { kind: "no-access" },
    `"${id}" is not a Discord channel id. Use Copy Channel ID and put the number in discord.channels.`,
  );
}

export function toMessageId(channel: string, message: string): MessageId {
  return `${channel}/${message}`;
}

export function parseMessageId(id: MessageId): { channel: string; message: string } | undefined {
  const [, channel, message] = /^(\d+)\/(\d+)$/.exec(id) ?? [];
  return channel && message ? { channel, message } : undefined;
}
