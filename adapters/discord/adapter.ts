import type { Adapter, Listener } from "../../src/chat/adapter.js";
import { Api, type DiscordSettings, SessionBudget } from "./api.js";
import { registerCommand } from "./commands.js";
import { post, remove, update, upload } from "./delivery.js";
import { toDeliveryError } from "./errors.js";
import { Inbox } from "./events.js";
import { Gateway } from "./gateway.js";
import { inspect, isPrivate } from "./inspect.js";
import { fits } from "./render.js";

const REGISTER_AGAIN_MS = 30_000;

export function createDiscordAdapter(settings: DiscordSettings): Adapter {
  const api = new Api(settings);
  const budget = new SessionBudget(api);
  let gateway: Gateway | undefined;
  let registerAgain: NodeJS.Timeout | undefined;

  /** Cards and buttons work without the command, so a failure here does not fail the start. */
  async function register(applicationId: string, listener: Listener): Promise<void> {
    try {
      await registerCommand(api, applicationId, listener.commands);
    } catch (cause) {
      if (!gateway) return;
      const { failure, message } = toDeliveryError(cause, "application commands");
      listener.onProblem(`/skills could not be registered. ${message}`);
      if (failure.kind !== "throttled" && failure.kind !== "unreachable") return;
      const pauseMs = failure.kind === "throttled" ? failure.retryAfterMs : REGISTER_AGAIN_MS;
      registerAgain = setTimeout(() => void register(applicationId, listener), pauseMs).unref();
    }
  }

  return {
    platform: "discord",
    // The phone apps are reported to preview no text file.
    traits: { forms: true, previewsFiles: false, silentPosts: true },
    pace: () => ({ burst: 5, everyMs: 1100 }),
    fits,
    post: (place, card, options) => post(api, place, card, options),
    update: (message, card) => update(api, message, card),
    remove: (message) => remove(api, message),
    upload: (place, file, options) => upload(api, place, file, options),
    inspect: (places) => inspect(api, places),
    isPrivate: (channel) => isPrivate(api, channel),

    async start(listener) {
      const inbox = new Inbox(api, listener);
      const unreadable = (error: unknown) =>
        listener.onProblem(`An event from Discord could not be read (${error}). Upgrade skillgate if this recurs.`);
      void gateway?.close();
      gateway = new Gateway(api, budget, {
        onInteraction: (interaction) => void inbox.onInteraction(interaction).catch(unreadable),
        onMessage: (message, botId) => void inbox.onMessage(message, botId).catch(unreadable),
        onConnection: (connection) => listener.onConnection(connection),
      });
      await register(await gateway.open(), listener);
    },

    async stop() {
      const closing = gateway?.close();
      gateway = undefined;
      clearTimeout(registerAgain);
      api.abortAll();
      await closing;
      api.network.disconnect();
    },
  };
}
