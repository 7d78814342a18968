import { createTelegramAdapter } from "../../adapters/telegram/adapter.js";
import type { FakePlatform, SeenMessage, Sender } from "./platform.js";
import { BOT, BotApi } from "./telegram/bot-api.js";
import { liveParts, pingsOf } from "./telegram/content.js";
import { Refusal } from "./telegram/request.js";
import { serveBotApi } from "./telegram/server.js";
import { SECOND_POLLER } from "./telegram/updates.js";

const TOKEN = `${BOT.id}:not-a-real-token-only-for-the-loopback-fake`;
const TOPIC = 7;
const users = { owner: "1000001", oncall: "1000002", stranger: "1000003" };
/** `main` is a forum and `other` a basic group. */
const channels = { main: "-1001000000001", other: "-4000000002", missing: "-1001000000404" };

export interface TelegramFake extends FakePlatform {
  botName: string;
  /** The name of every method called, oldest first. */
  calls: string[];
  /** Telegram's state, for what has no shortcut here: the menu, a chat's permissions, update ids. */
  state: BotApi;
  /** Sends a message with any of the Bot API's fields. */
  send(fields: object, sender?: Sender): Promise<void>;
  /** Upgrades a group to a supergroup, and returns its new id. */
  migrate(channel: string): string;
  setWebhook(url: string): void;
  /** Ends the bot's poll as another program with its token would. */
  pollFromElsewhere(): void;
  /** Moves Telegram's clock on. */
  advance(ms: number): void;
}

/**
 * With `spec`, every request is also checked against the Bot API specification in SKILLGATE_CORPUS.
 * With `origin`, any of the fakes gives that out as its address.
 */
export async function startTelegramFake({ spec = false, origin = "" } = {}): Promise<TelegramFake> {
  const api = new BotApi();
  api.addChat({ id: Number(channels.main), type: "supergroup", title: "Main", is_forum: true }, [TOPIC]);
  api.addChat({ id: Number(channels.other), type: "group", title: "Other" });
  for (const [role, id] of Object.entries(users)) api.addChat({ id: Number(id), type: "private", first_name: role });
  const { url, ...server } = await serveBotApi(api, TOKEN, spec);
  const settings = { token: TOKEN, api_url: origin || url };
  let lastTap = 0;

  function person(id = users.owner) {
    const role = Object.entries(users).find(([, each]) => each === id)?.[0] ?? "someone";
    return { id: Number(id), is_bot: false, first_name: role, username: role };
  }

  /** A deleted message is still tappable on a phone that has not caught up. It arrives as a stub. */
  function original({ id, channel }: SeenMessage) {
    const chat = api.chats.get(channel);
    const message_id = Number(id.split(":")[1]);
    return chat.messages.get(message_id) ?? { chat: chat.info, message_id, date: 0 };
  }

  function send(fields: object, { user = users.owner, channel = channels.main, thread }: Sender = {}) {
    const chat = api.chats.get(channel === "direct" ? user : channel);
    const topic = thread === undefined ? undefined : Number(thread);
    const opening = topic && { message_id: topic, chat: chat.info, date: 1, forum_topic_created: { name: "Skills" } };
    return api.updates.push(
      "message",
      api.addMessage(chat, person(user), topic, { reply_to_message: opening, ...fields }),
    );
  }

  function say(text: string, sender?: Sender) {
    const command = /^\/[\w@]+/.exec(text)?.[0];
    return send({ text, entities: command && [{ type: "bot_command", offset: 0, length: command.length }] }, sender);
  }

  function tapPayload(message: SeenMessage, data: string, { user = users.owner }: Sender = {}) {
    return new Promise<void>((acknowledged) => {
      const id = String(++lastTap);
      api.taps.set(id, { user, at: api.now(), acknowledged });
      const query = { id, from: person(user), message: original(message), chat_instance: message.channel, data };
      void api.updates.push("callback_query", structuredClone(query));
    });
  }

  return {
    ...server,
    platform: "telegram",
    users,
    channels,
    thread: String(TOPIC),
    mention: `@${BOT.username}`,
    settings,
    botName: BOT.username,
    state: api,

    adapter(overrides) {
      const { token, api_url: apiUrl, proxy } = { ...settings, ...overrides };
      return createTelegramAdapter({ token, apiUrl, proxy });
    },
    connected: () => api.updates.polling,
    messages: () => api.sent.map(asSeen).filter((message) => original(message).date !== 0),
    answers: (user = users.owner) => api.answers.filter((answer) => answer.user === user).map(({ text }) => text),

    async tap(message, label, sender) {
      const button = message.buttons.find((each) => each.label === label);
      if (!button) throw new Error(`No button "${label}" among ${message.buttons.map((each) => each.label)}.`);
      await tapPayload(message, button.payload, sender);
    },
    tapPayload,
    form: () => Promise.reject(new Error("Telegram has no forms.")),
    submitForm: () => Promise.reject(new Error("Telegram has no forms.")),
    command: (text, sender) => say(`/skills ${text}`.trim(), sender),
    reply: (message, text, sender) =>
      send(
        { text, reply_to_message: original(message) },
        { ...sender, channel: message.channel, thread: message.thread },
      ),
    say,
    send,

    refuseUploads() {
      for (const chat of api.chats.values()) chat.permissions.can_send_documents = false;
    },
    deleteMessage(message) {
      api.chats.get(message.channel).messages.delete(original(message).message_id);
    },
    setMember(channel, member) {
      api.chats.get(channel).member = member;
    },
    migrate(channel) {
      const id = -1_002_000_000_000 - api.chats.size;
      api.addChat({ id, type: "supergroup", title: "Upgraded" });
      api.chats.get(channel).movedTo = id;
      void send({ migrate_to_chat_id: id }, { channel });
      void send({ migrate_from_chat_id: Number(channel) }, { channel: String(id) });
      return String(id);
    },
    setWebhook(webhook) {
      api.webhook = webhook;
      api.updates.interrupt(new Refusal(409, "Conflict: terminated by setWebhook request"));
    },
    pollFromElsewhere: () => api.updates.interrupt(SECOND_POLLER),
    advance(ms) {
      api.skewMs += ms;
    },
  };
}

function asSeen({ message, content, posted, edits, file }): SeenMessage {
  const buttons = content.reply_markup?.inline_keyboard.flat() ?? [];
  return {
    id: `${message.chat.id}:${message.message_id}`,
    channel: String(message.chat.id),
    ...(message.is_topic_message && { thread: String(message.message_thread_id) }),
    text: content.text,
    buttons: buttons.map(({ text, callback_data }) => ({ label: text, payload: callback_data })),
    ...(file && { file }),
    edits,
    notification: posted.text,
    ...(posted.disable_notification && { isSilent: true }),
    pings: pingsOf(posted),
    live: liveParts(content, pingsOf(posted)),
  };
}
