import { extname } from "node:path";
import { type Adapter, type Card, DeliveryError, type Place, type PostOptions } from "../../src/chat/adapter.js";
import { Directory, inspect } from "./directory.js";
import { isThreadRefusal, unreachable } from "./errors.js";
import { fromMessageId, routeEvents, toMessageId } from "./events.js";
import { fits, renderCard } from "./render.js";
import { Socket } from "./socket.js";
import { type SlackSettings, Web } from "./web.js";

/** Slack refuses a larger snippet, but takes the same text as a plain file. */
const MAX_SNIPPET_BYTES = 1_000_000;
/** A snippet opens in Slack itself. Markdown goes as plain text, so that its links and markup stay text. */
const SNIPPET_TYPES: Record<string, string> = { ".diff": "diff", ".patch": "diff", ".md": "text", ".txt": "text" };

export function createSlackAdapter(settings: SlackSettings): Adapter {
  const web = new Web(settings);
  let socket: Socket | undefined;
  let directory: Directory | undefined;

  /**
   * Sends into the thread of `replyTo`, or to the place itself where that thread takes no replies.
   * No reply is broadcast, since its copy in the channel would have no buttons.
   */
  function send<Result>(place: Place, { replyTo, beside }: PostOptions, to: (thread?: string) => Promise<Result>) {
    return web.call(place, async () => {
      const target = replyTo === undefined ? undefined : fromMessageId(replyTo);
      if (target?.channel !== place.channel) return to(place.thread);
      try {
        return await to(target.parent ?? (beside ? place.thread : target.ts));
      } catch (error) {
        if (isThreadRefusal(error)) return to(place.thread);
        throw error;
      }
    });
  }

  return {
    platform: "slack",
    traits: { forms: true, previewsFiles: true, flatThreads: true },
    // Posts get one a second in a channel, but edits only 50 a minute.
    pace: () => ({ burst: 3, everyMs: 1200 }),
    fits,
    aliasesOf: (userId) => directory?.aliasesOf(userId) ?? [],
    inspect: (places) => inspect(web, places),
    isPrivate: async (channel) => channel.startsWith("D"),

    async start(listener) {
      const previous = socket;
      const current = new Socket(web, listener);
      socket = current;
      if (previous) await previous.close();
      if (socket !== current) throw unreachable("the gateway is stopping");
      const bot = await web.identify();
      directory = new Directory(web, bot, (problem) => listener.onProblem(problem));
      routeEvents(current.receiver, { web, bot, directory, listener });
      await current.open();
    },

    async post(place, card, options = {}) {
      const content = render(card);
      return send(place, options, async (thread) => {
        const { channel, ts, message } = await web.client.chat.postMessage({
          ...content,
          thread_ts: thread,
          channel: place.channel,
          mrkdwn: false,
          parse: "none",
          unfurl_links: false,
          unfurl_media: false,
        });
        if (!channel || !ts) throw unreachable("an unreadable answer");
        // Slack's word counts: it posts to the channel when the thread is gone.
        return toMessageId({ channel, ts, parent: message ? message.thread_ts : thread });
      });
    },

    async update(message, card) {
      const { channel, ts } = fromMessageId(message);
      // An edit notifies nobody, and cannot switch off the markup in its notification text.
      const { text } = render({ ...card, subject: undefined, mentions: [] });
      const content = { ...render({ ...card, mentions: [] }), text };
      await web.call({ channel }, (client) => client.chat.update({ ...content, channel, ts, parse: "none" }));
    },

    async remove(message) {
      const { channel, ts } = fromMessageId(message);
      await web.call({ channel }, (client) => client.chat.delete({ channel, ts }));
    },

    async upload(place, { name, text }, options = {}) {
      if (text === "")
        throw new DeliveryError({ kind: "rejected" }, `Slack takes no empty file, and ${name} is empty.`);
      const file = Buffer.from(text);
      const snippet = file.length <= MAX_SNIPPET_BYTES && SNIPPET_TYPES[extname(name)];
      const upload = { file, filename: name, channel_id: place.channel, ...(snippet && { snippet_type: snippet }) };
      await send(place, options, (thread) =>
        web.client.filesUploadV2(thread ? { ...upload, thread_ts: thread } : upload),
      );
    },

    async stop() {
      const closing = socket?.close();
      socket = undefined;
      web.abortRequests();
      await closing;
      web.network.disconnect();
    },
  };
}

function render(card: Card) {
  if (fits(card)) return renderCard(card);
  throw new DeliveryError({ kind: "rejected" }, "The card is too large for Slack. Use `skillgate review` for it.");
}
