import { checkAlert, checkCommands, checkDocument, checkMessage } from "./content.js";
import { Refusal, Violation } from "./request.js";
import { UpdateQueue } from "./updates.js";

export const BOT = { id: 7000000001, is_bot: true, first_name: "skillgate", username: "skillgate_test_bot" };
const TAP_ANSWERABLE_MS = 15_000;

const badRequest = (description: string, parameters?: object) =>
  new Refusal(400, `Bad Request: ${description}`, parameters);

/** Telegram's state, and the Bot API methods that read and change it. */
export class BotApi {
  skewMs = 0;
  webhook = "";
  commands: { command: string; description: string }[] = [];
  readonly chats = new Map();
  /** The bot's own messages, answers left out. */
  readonly sent = [];
  readonly answers: { user: string; text: string }[] = [];
  readonly taps = new Map();
  readonly now = () => Date.now() + this.skewMs;
  readonly updates = new UpdateQueue(this.now);

  addChat(info: { id: number; type: string; [field: string]: unknown }, topics: number[] = []) {
    const permissions = { can_send_messages: true, can_send_documents: true };
    const chat = { info, topics, permissions, member: true, movedTo: undefined, lastId: 100, messages: new Map() };
    this.chats.set(String(info.id), chat);
    return chat;
  }

  /** Adds anybody's message to a chat, and returns it as the Bot API would show it. */
  addMessage(chat, from, thread: number | undefined, fields: object) {
    const topic = thread === undefined ? {} : { message_thread_id: thread, is_topic_message: true };
    const date = Math.floor(this.now() / 1000);
    const message = { message_id: ++chat.lastId, from, chat: chat.info, date, ...topic, ...fields };
    chat.messages.set(message.message_id, message);
    return message;
  }

  readonly methods = {
    getMe: () => BOT,
    getWebhookInfo: () => ({ url: this.webhook, has_custom_certificate: false, pending_update_count: 0 }),
    getMyCommands: () => this.commands,

    setMyCommands: ({ commands }) => {
      checkCommands(commands);
      this.commands = commands;
      return true;
    },

    deleteWebhook: () => {
      this.webhook = "";
      return true;
    },

    getUpdates: (parameters, hungUp: AbortSignal) => {
      if (!this.webhook) return this.updates.take(parameters, hungUp);
      throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active");
    },

    getChat: ({ chat_id }) => {
      const { info, permissions } = this.#chat(chat_id);
      return info.type === "private" ? info : { ...info, permissions };
    },

    getChatMember: ({ chat_id }) => {
      this.#chat(chat_id);
      return { status: "member", user: BOT };
    },

    sendMessage: (parameters) => {
      checkMessage(parameters);
      const { text, entities, reply_markup } = parameters;
      const { chat, original } = this.#destination(parameters);
      const message = this.addMessage(chat, BOT, parameters.message_thread_id, { text, entities, reply_markup });
      // Telegram has no private answers. A reply with no keyboard, not even an empty one, stands for one.
      if (original && !reply_markup) this.answers.push(asAnswer(message, original));
      else this.sent.push({ message, content: parameters, posted: parameters, edits: 0 });
      return message;
    },

    sendDocument: (parameters) => {
      checkDocument(parameters);
      const { chat } = this.#destination(parameters);
      if (!chat.permissions.can_send_documents) throw badRequest("not enough rights to send documents to the chat");
      const { name, bytes } = parameters.document;
      const message = this.addMessage(chat, BOT, parameters.message_thread_id, { document: { file_name: name } });
      const content = { text: parameters.caption ?? "", entities: parameters.caption_entities };
      this.sent.push({ message, content, posted: content, edits: 0, file: { name, text: bytes.toString() } });
      return message;
    },

    editMessageText: (parameters) => {
      checkMessage(parameters);
      const message = this.#chat(parameters.chat_id).messages.get(parameters.message_id);
      if (!message) throw badRequest("message to edit not found");
      const record = this.sent.find((each) => each.message === message);
      if (!record) throw badRequest("message can't be edited");
      if (record.file) throw new Violation("there is no text in the message to edit");
      if (appearance(parameters) === appearance(message)) throw badRequest("message is not modified");
      const { text, entities, reply_markup } = parameters;
      Object.assign(record, { content: parameters, edits: record.edits + 1 });
      return Object.assign(message, { text, entities, reply_markup });
    },

    deleteMessage: ({ chat_id, message_id }) => {
      const { messages } = this.#chat(chat_id);
      const at = this.sent.findIndex(({ message }) => message === messages.get(message_id));
      if (at < 0) throw badRequest("message to delete not found");
      this.sent.splice(at, 1);
      return messages.delete(message_id);
    },

    answerCallbackQuery: (parameters) => {
      checkAlert(parameters);
      const tooOld = "query is too old and response timeout expired or query ID is invalid";
      const tap = this.taps.get(parameters.callback_query_id);
      if (!tap) throw new Violation(tooOld);
      this.taps.delete(parameters.callback_query_id);
      tap.acknowledged();
      if (this.now() - tap.at > TAP_ANSWERABLE_MS) throw badRequest(tooOld);
      if (parameters.text) this.answers.push({ user: tap.user, text: parameters.text });
      return true;
    },
  };

  #chat(id: number | string) {
    const chat = this.chats.get(String(id)) ?? [...this.chats.values()].find(({ info }) => `@${info.username}` === id);
    if (!chat) throw badRequest("chat not found");
    if (chat.movedTo) {
      throw badRequest("group chat was upgraded to a supergroup chat", { migrate_to_chat_id: chat.movedTo });
    }
    if (chat.member) return chat;
    const { type } = chat.info;
    throw new Refusal(
      403,
      `Forbidden: bot was ${type === "private" ? "blocked by the user" : `kicked from the ${type} chat`}`,
    );
  }

  #destination({ chat_id, message_thread_id: thread, reply_parameters: reply }) {
    const chat = this.#chat(chat_id);
    if (!chat.permissions.can_send_messages) throw badRequest("not enough rights to send text messages to the chat");
    if (thread !== undefined && !chat.topics.includes(thread)) throw badRequest("message thread not found");
    const original = chat.messages.get(reply?.message_id);
    if (reply && !original && !reply.allow_sending_without_reply) throw badRequest("message to be replied not found");
    return { chat, original };
  }
}

function appearance({ text, entities = [], reply_markup }) {
  return JSON.stringify([text, entities, reply_markup?.inline_keyboard ?? []]);
}

/** An answer is for the person it opens by naming, or else for the one whose message or chat it is in. */
function asAnswer({ text, entities = [], chat }, original) {
  const mention = entities.find(({ type, offset }) => type === "text_mention" && offset === 0);
  if (mention) return { user: String(mention.user.id), text: text.slice(mention.length).replace(/^: /, "") };
  return { user: String(original.from.is_bot ? chat.id : original.from.id), text };
}
