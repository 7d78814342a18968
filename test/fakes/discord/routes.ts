import type { FakeGateway } from "./gateway.js";
import type { Interactions } from "./interactions.js";
import { commandProblems, messageProblems } from "./limits.js";
import { readMarkdown } from "./markdown.js";
import {
  APPLICATION,
  BOT,
  BOT_ROLE,
  GUILD,
  OTHER_ROLE,
  PERMISSIONS,
  Refusal,
  requireValid,
  type World,
} from "./world.js";

const FILE_LIMIT = 10 * 1024 * 1024;
/** Undocumented, and reported by users. */
const BYTE_LIMIT = 10_170;

function requireFewBytes({ content, embeds = [], components = [] }) {
  const buttons = components.flatMap((row) => row.components).map(({ label, custom_id }) => label + custom_id);
  const bytes = Buffer.byteLength([content, ...embeds.map(({ description }) => description), ...buttons].join(""));
  if (bytes > BYTE_LIMIT) throw new Refusal(500, 0, "500: Internal Server Error", [`a message of ${bytes} bytes`]);
}

/** Handlers by "METHOD /path". Each gets the request, then the path's `*` segments. */
export function createRoutes(world: World, gateway: FakeGateway, interactions: Interactions, socketUrl: string) {
  function createMessage({ body, files }, channelId) {
    const channel = world.visibleChannel(channelId);
    const needs = [
      channel.thread_metadata ? "SendMessagesInThreads" : "SendMessages",
      ...files.map(() => "AttachFiles"),
    ];
    if (!needs.every((name) => world.may(channel, name))) throw new Refusal(403, 50013, "Missing Permissions");
    if (channel.thread_metadata?.locked) throw new Refusal(403, 160005, "Thread is locked");
    if (files.some(({ text }) => Buffer.byteLength(text) > FILE_LIMIT)) {
      throw new Refusal(413, 40005, "Request entity too large");
    }
    requireValid(messageProblems(body, files));
    requireFewBytes(body);
    if (!body.content?.trim() && !body.embeds?.length && files.length === 0) {
      throw new Refusal(400, 50006, "Cannot send an empty message", ["an empty message"]);
    }
    const earlier = body.enforce_nonce && world.messages.find(({ nonce }) => nonce && nonce === body.nonce);
    if (earlier) return earlier;

    const original = body.message_reference && repliedTo(channel, body.message_reference);
    // Only the content pings: a mention in an embed does not.
    const content = readMarkdown(body.content ?? "");
    const message = world.addMessage(channel, {
      notification: content.text,
      isSilent: Boolean(body.flags & (1 << 12)),
      pings: (body.allowed_mentions.users ?? []).filter((id) => content.live.includes(`<@${id}>`)),
      ...shown(channel, body),
      author: BOT,
      nonce: body.nonce,
      file: files[0],
      message_reference: original && { channel_id: channel.id, message_id: original.id },
      isAnswer: original && original.author !== BOT,
    });
    if (message.isAnswer) world.answers.push({ user: original.author.id, text: readMarkdown(message.content).text });
    if (channel.thread_metadata) channel.thread_metadata.archived = false;
    gateway.dispatchMessage({ ...message, file: undefined });
    return { ...message, file: undefined };
  }

  function repliedTo(channel, { message_id, fail_if_not_exists = true }) {
    if (!world.may(channel, "ReadMessageHistory")) {
      throw new Refusal(400, 160002, "Cannot reply without permission to read message history");
    }
    const original = world.messages.find((m) => m.id === message_id && m.channel_id === channel.id && !m.deleted);
    if (!original && fail_if_not_exists) requireValid(["the message to reply to is unknown"]);
    return original;
  }

  /** Omitted fields stay as they are, and embeds vanish without the permission for them. */
  function shown(channel, { content, embeds, components }) {
    const fields = { content, components, embeds: world.may(channel, "EmbedLinks") ? embeds : [] };
    return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  }

  function editMessage({ body }, channelId, id) {
    const channel = world.visibleChannel(channelId);
    const message = world.message(`${channelId}/${id}`);
    if (message.author !== BOT) throw new Refusal(403, 50005, "Cannot edit a message authored by another user");
    if (channel.thread_metadata?.archived) throw new Refusal(400, 50083, "Thread is archived");
    requireValid(messageProblems(body));
    requireFewBytes(body);
    return Object.assign(message, shown(channel, body), { edits: message.edits + 1 });
  }

  function editThread({ body }, id) {
    const channel = world.visibleChannel(id);
    if (channel.thread_metadata?.locked !== false) throw new Refusal(403, 50013, "Missing Permissions");
    channel.thread_metadata.archived = body.archived;
    return channel;
  }

  /** Discord stores a command without its false and empty fields. */
  function upsertCommand({ body }) {
    requireValid(commandProblems(body));
    const stored = JSON.parse(JSON.stringify(body), (_, value) =>
      value === false || value?.length === 0 ? undefined : value,
    );
    const command = { type: 1, ...stored, id: world.nextId(), application_id: APPLICATION, version: world.nextId() };
    const at = world.commands.findIndex(({ name, type }) => name === command.name && type === command.type);
    world.commands[at < 0 ? world.commands.length : at] = command;
    return command;
  }

  const everything = String(Object.values(PERMISSIONS).reduce((all, bit) => all | bit));
  const roles = [
    { id: GUILD, name: "@everyone", permissions: "0" },
    { id: BOT_ROLE, name: "skillgate", permissions: everything, managed: true, tags: { bot_id: BOT.id } },
    { id: OTHER_ROLE, name: "reviewers", permissions: "0" },
  ];

  return {
    "GET /gateway/bot": () => ({ url: socketUrl, shards: 1, session_start_limit: world.logins }),
    "GET /users/@me": () => BOT,
    "GET /applications/@me": () => world.application,
    [`GET /guilds/${GUILD}`]: () => ({ id: GUILD, roles }),
    [`GET /guilds/${GUILD}/roles`]: () => roles,
    [`GET /guilds/${GUILD}/members/${BOT.id}`]: () => ({ user: BOT, roles: [BOT_ROLE] }),
    [`GET /applications/${APPLICATION}/commands`]: () => world.commands,
    [`POST /applications/${APPLICATION}/commands`]: upsertCommand,
    "GET /channels/*": (_, id) => world.visibleChannel(id),
    "PATCH /channels/*": editThread,
    "POST /channels/*/messages": createMessage,
    "PATCH /channels/*/messages/*": editMessage,
    "DELETE /channels/*/messages/*": (_, channel, id) => {
      world.message(`${channel}/${id}`).deleted = true;
    },
    "POST /interactions/*/*/callback": ({ body }, id, token) => interactions.callback(id, token, body),
    [`POST /webhooks/${APPLICATION}/*`]: ({ body }, token) => interactions.followUp(token, body),
    [`PATCH /webhooks/${APPLICATION}/*/messages/@original`]: ({ body }, token) =>
      interactions.editOriginal(token, body),
    [`DELETE /webhooks/${APPLICATION}/*/messages/@original`]: (_, token) => interactions.deleteOriginal(token),
  };
}
