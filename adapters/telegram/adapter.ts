import { setMaxListeners } from "node:events";
import { type Api, InputFile } from "grammy";
import type { Adapter, CommandSpec, Listener } from "../../src/chat/adapter.js";
import { Network } from "../network/network.js";
import {
  createClient,
  destination,
  endpointOf,
  inspect,
  messageId,
  parseMessageId,
  type TelegramSettings,
} from "./client.js";
import { asDeliveryError, cardGone } from "./errors.js";
import { toEvent } from "./events.js";
import { Poller } from "./polling.js";
import { fits, renderCard } from "./render.js";

const CALL_SECONDS = 15;
const UPLOAD_SECONDS = 60;
/** A basic group's id is negative and above this; a supergroup's is below it. */
const SUPERGROUP_IDS_BELOW = -1e12;
const NO_PREVIEW = { link_preview_options: { is_disabled: true } };

export function createTelegramAdapter(settings: TelegramSettings): Adapter {
  const network = new Network(settings.proxy);
  const endpoint = endpointOf(settings, network);
  let running = abortable();
  let poller: Poller | undefined;
  const client = (seconds = CALL_SECONDS) => createClient(endpoint, seconds, running.signal);

  return {
    platform: "telegram",
    traits: { forms: false, previewsFiles: false, silentPosts: true },
    // One message a second in a private chat, whose id is positive; twenty a minute in a group.
    pace: ({ channel }) => ({ burst: 3, everyMs: Number(channel) > 0 ? 1000 : 3000 }),
    fits,

    async start(listener) {
      const { signal } = running;
      const api = client();
      const bot = await api.getMe();
      await findMoves(api, bot.id, listener);
      const session = { api, botName: bot.username, listener };
      poller = new Poller(endpoint, signal, {
        onConnection: (connection) => listener.onConnection(connection),
        onUpdate(update) {
          const event = toEvent(update, session);
          if (event) void listener.onEvent(event);
        },
      });
      await poller.start();
      registerCommand(api, listener.commands).catch((error: unknown) => {
        if (signal.aborted) return;
        listener.onProblem(`/skills is not in the bot's menu, but works when typed. ${asDeliveryError(error).message}`);
      });
    },

    async post(place, card, options) {
      const sent = await client().raw.sendMessage({
        ...destination(place, options?.replyTo),
        ...renderCard(card),
        ...NO_PREVIEW,
        ...(options?.isSilent && { disable_notification: true }),
      });
      return messageId(sent.chat.id, sent.message_id);
    },

    async update(id, card) {
      const { chat, message } = parseMessageId(id);
      const content = renderCard({ ...card, mentions: [] });
      try {
        await client().raw.editMessageText({ chat_id: chat, message_id: message, ...content, ...NO_PREVIEW });
      } catch (error) {
        // A group's messages do not follow it to its new id.
        throw asDeliveryError(error).failure.kind === "moved" ? cardGone(chat) : error;
      }
    },

    async remove(id) {
      const { chat, message } = parseMessageId(id);
      await client().raw.deleteMessage({ chat_id: chat, message_id: message });
    },

    async upload(place, { name, text }, options) {
      // grammy writes the name into a header without quoting it.
      const document = new InputFile(Buffer.from(text), name.replace(/[^\p{L}\p{N}._-]/gu, "_"));
      await client(UPLOAD_SECONDS).raw.sendDocument({ ...destination(place, options?.replyTo), document });
    },

    inspect: (places) => inspect(client(), places),
    isPrivate: async (channel) => /^\d+$/.test(channel),

    async stop() {
      running.abort();
      running = abortable();
      await poller?.confirm();
      network.disconnect();
    },
  };
}

/** Every call in flight listens to the one signal. */
function abortable(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Telegram keeps the notice of a group's upgrade for one day only. After that, only a refusal tells of it. */
async function findMoves(api: Api, botId: number, listener: Listener): Promise<void> {
  const groups = (listener.channels ?? []).filter((id) => Number(id) < 0 && Number(id) > SUPERGROUP_IDS_BELOW);
  for (const group of new Set(groups)) {
    const refusal = await api.getChatMember(group, botId).then(() => undefined, asDeliveryError);
    if (refusal?.failure.kind !== "moved") continue;
    listener.onMoved?.(group, refusal.failure.channel);
    listener.onProblem(refusal.message);
  }
}

/** `setMyCommands` replaces the whole menu, so the bot's other commands are sent along. */
async function registerCommand(api: Api, subcommands: readonly CommandSpec[]): Promise<void> {
  const description = `Skill changes: ${subcommands.map(({ name }) => name).join(", ")}`.slice(0, 256);
  const menu = await api.getMyCommands();
  if (menu.some((entry) => entry.command === "skills" && entry.description === description)) return;
  await api.setMyCommands([...menu.filter(({ command }) => command !== "skills"), { command: "skills", description }]);
}
