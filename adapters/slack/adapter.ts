import { type Adapter, type Card, DeliveryError, type MessageId, type Place } from "../../src/chat/adapter.js";
import { isThreadRefusal, unreachable } from "./errors.js";
import { routeEvents } from "./events.js";
import { inspect } from "./inspect.js";
import { fromMessageId, toMessageId } from "./message-id.js";
import { fits, renderCard } from "./render.js";
import { Socket } from "./socket.js";
import { type SlackSettings, Web } from "./web.js";

/** Slack refuses a larger snippet, but takes the same text as a plain file. */
const MAX_SNIPPET_BYTES = 1_000_000;

export function createSlackAdapter(settings: SlackSettings): Adapter {
  const web = new Web(settings);
  let socket: Socket | undefined;

  /** Sends into the thread of `replyTo`, or to the place itself where that thread takes no replies. */
  function send<Result>(place: Place, replyTo: MessageId | undefined, to: (thread?: string) => Promise<Result>) {
    return web.call(place, async () => {
      const target = replyTo === undefined ? undefined : fromMessageId(replyTo);
      if (target?.channel !== place.channel) return to(place.thread);
      try {
        return await to(target.parent ?? target.ts);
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
    inspect: (places) => inspect(web, places),

    async start(listener) {
      const previous = socket;
      const current = new Socket(web, listener);
      socket = current;
      if (previous) await previous.close();
      if (socket !== current) throw unreachable("the gateway is stopping");
      routeEvents(current.receiver, { web, bot: await web.identify(), listener });
      await current.open();
    },

    async post(place, card, options) {
      const content = render(card);
      return send(place, options?.replyTo, async (thread) => {
        // A phone hides a thread behind a small link, so a reply to a card shows in the channel too.
        const broadcast = thread !== undefined && thread !== place.thread;
        const placement = broadcast ? { thread_ts: thread, reply_broadcast: true } : { thread_ts: thread };
        const { channel, ts, message } = await web.client.chat.postMessage({
          ...content,
          ...placement,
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
      const content = render(card);
      await web.call({ channel }, (client) => client.chat.update({ ...content, channel, ts, parse: "none" }));
    },

    async upload(place, { name, text }, options) {
      if (text === "")
        throw new DeliveryError({ kind: "rejected" }, `Slack takes no empty file, and ${name} is empty.`);
      const file = Buffer.from(text);
      // As a snippet, a patch opens in Slack itself, in colour.
      const snippet = /\.(diff|patch)$/.test(name) && file.length <= MAX_SNIPPET_BYTES;
      const upload = { file, filename: name, channel_id: place.channel, ...(snippet && { snippet_type: "diff" }) };
      await send(place, options?.replyTo, (thread) =>
        web.client.filesUploadV2(thread ? { ...upload, thread_ts: thread } : upload),
      );
    },

    async stop() {
      const closing = socket?.close();
      socket = undefined;
      web.abortRequests();
      await closing;
    },
  };
}

function render(card: Card) {
  if (fits(card)) return renderCard(card);
  throw new DeliveryError({ kind: "rejected" }, "The card is too large for Slack. Use `skillgate review` for it.");
}
