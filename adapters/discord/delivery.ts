import { createHash } from "node:crypto";
import { type APIMessage, RESTJSONErrorCodes as Code, Routes } from "discord.js";
import {
  type Attachment,
  type Card,
  DeliveryError,
  type MessageId,
  type Place,
  type PostOptions,
} from "../../src/chat/adapter.js";
import type { Api } from "./api.js";
import { hasCode } from "./errors.js";
import { channelOf, parseMessageId, toMessageId } from "./places.js";
import { renderCard, renderUpload } from "./render.js";

const NONCE_LENGTH = 25;
const SUPPRESS_NOTIFICATIONS = 1 << 12;
/** Discord has limited uploads for the whole server. */
const UPLOADS_LIMITED = 400_001;

export async function post(api: Api, place: Place, card: Card, options: PostOptions = {}): Promise<MessageId> {
  const channel = channelOf(place);
  const subject = `channel ${channel}`;
  const body = { ...renderCard(card), ...sendOptions("card", channel, options) };
  const sent = await api.request<APIMessage>("Post", Routes.channelMessages(channel), subject, { body });
  if (lostEmbed(body, sent)) {
    await api.request("Delete", Routes.channelMessage(channel, sent.id), subject).catch(() => {});
    throw noEmbeds(subject);
  }
  return toMessageId(channel, sent.id);
}

export async function update(api: Api, id: MessageId, card: Card): Promise<void> {
  const target = parseMessageId(id);
  if (!target) throw new DeliveryError({ kind: "message-gone" }, `"${id}" names no Discord message.`);
  const subject = `channel ${target.channel}`;
  const route = Routes.channelMessage(target.channel, target.message);
  const body = renderCard({ ...card, mentions: [] });
  const edit = async () => {
    if (lostEmbed(body, await api.request<APIMessage>("Patch", route, subject, { body }))) throw noEmbeds(subject);
  };
  try {
    await edit();
  } catch (error) {
    if (hasCode(error, Code.UnknownChannel)) {
      throw new DeliveryError({ kind: "message-gone" }, `Discord ${subject} was deleted. Correct discord.channels.`);
    }
    if (!hasCode(error, Code.InvalidActionOnArchivedThread)) throw error;
    // A quiet thread archives itself while its cards wait. A post would reopen it; an edit does not.
    await api.request("Patch", Routes.channel(target.channel), subject, { body: { archived: false } });
    await edit();
  }
}

export async function remove(api: Api, id: MessageId): Promise<void> {
  const target = parseMessageId(id);
  if (target)
    await api.request("Delete", Routes.channelMessage(target.channel, target.message), `channel ${target.channel}`);
}

export async function upload(api: Api, place: Place, file: Attachment, options: PostOptions = {}): Promise<void> {
  const channel = channelOf(place);
  const subject = `channel ${channel}`;
  const contentType = `${file.name.endsWith(".html") ? "text/html" : "text/plain"}; charset=utf-8`;
  try {
    await api.request("Post", Routes.channelMessages(channel), subject, {
      body: { ...renderUpload(file.name), ...sendOptions("file", channel, options) },
      files: [{ name: file.name, data: Buffer.from(file.text), contentType }],
    });
  } catch (error) {
    if (!hasCode(error, Code.MissingPermissions) && !hasCode(error, UPLOADS_LIMITED)) throw error;
    // Not `no-access`: the channel may well take cards.
    throw new DeliveryError(
      { kind: "rejected" },
      `Discord refused a file in ${subject}. Give the bot the Attach Files permission there.`,
    );
  }
}

/** Without Embed Links, Discord keeps a card's buttons and silently drops what they would apply. */
function lostEmbed(wanted: { embeds: unknown[] }, stored: Partial<APIMessage>): boolean {
  return wanted.embeds.length > 0 && stored.embeds?.length === 0;
}

function noEmbeds(subject: string): DeliveryError {
  return new DeliveryError(
    { kind: "no-access" },
    `Discord dropped a card's text in ${subject}. Give the bot the Embed Links permission there.`,
  );
}

/** Discord matches a nonce against all that the bot sent lately, so it has to differ by channel and kind. */
function sendOptions(kind: "card" | "file", channel: string, { key, replyTo, isSilent }: PostOptions) {
  const original = replyTo ? parseMessageId(replyTo) : undefined;
  return {
    ...(isSilent && { flags: SUPPRESS_NOTIFICATIONS }),
    ...(key && {
      nonce: createHash("sha256").update(`${kind} ${channel} ${key}`).digest("base64url").slice(0, NONCE_LENGTH),
      enforce_nonce: true,
    }),
    ...(original?.channel === channel && {
      message_reference: { message_id: original.message, fail_if_not_exists: false },
    }),
  };
}
