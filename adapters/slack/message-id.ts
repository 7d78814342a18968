import { DeliveryError, type MessageId } from "../../src/chat/adapter.js";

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
