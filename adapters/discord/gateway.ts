import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIInteraction,
  Client,
  Events,
  GatewayDispatchEvents,
  GatewayIntentBits,
  type GatewayMessageCreateDispatchData,
  type GatewayReadyDispatchData,
  Options,
  type SessionInfo,
  SimpleShardingStrategy,
} from "discord.js";
import type { Connection, DeliveryError } from "../../src/chat/adapter.js";
import { type Api, TIMEOUT_MS } from "./api.js";
import { fatalClose, toDeliveryError, unreachable } from "./errors.js";
import type { SessionBudget } from "./session-budget.js";

const MAX_BACKOFF_MS = 60_000;
const CLOSE_WAIT_MS = 1000;

interface GatewayHandlers {
  onInteraction(interaction: APIInteraction): void;
  onMessage(message: GatewayMessageCreateDispatchData, botId: string): void;
  onConnection(connection: Connection): void;
}

/** One login and its reconnections. Once it has failed or was closed, it stays so. */
export class Gateway {
  readonly #api: Api;
  readonly #budget: SessionBudget;
  readonly #handlers: GatewayHandlers;
  readonly #client: Client;
  readonly #ending = new AbortController();
  #opening: { resolve(applicationId: string): void; reject(error: DeliveryError): void } | undefined;
  #identity = { botId: "", applicationId: "" };
  #connected = false;
  #dropped = false;
  #drops = 0;

  constructor(api: Api, budget: SessionBudget, handlers: GatewayHandlers) {
    this.#api = api;
    this.#budget = budget;
    this.#handlers = handlers;
    // Events are read raw. Without the Guilds intent, no server's channels or roles are sent or kept.
    this.#client = new Client({
      intents: [GatewayIntentBits.GuildMessages, GatewayIntentBits.DirectMessages],
      shards: [0],
      shardCount: 1,
      rest: api.options,
      makeCache: Options.cacheWithLimits({ MessageManager: 0, UserManager: 0, GuildMemberManager: 0 }),
      ws: {
        buildStrategy: (manager) => {
          const { retrieveSessionInfo } = manager.options;
          manager.options.retrieveSessionInfo = async (shard) => this.#admit(await retrieveSessionInfo(shard));
          manager.options.handshakeTimeout = TIMEOUT_MS;
          manager.options.helloTimeout = TIMEOUT_MS;
          return new SimpleShardingStrategy(manager);
        },
      },
    });
    this.#listen();
  }

  /** Resolves with the application's id once events flow. The first connection gets one try. */
  open(): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#opening = { resolve, reject };
      this.#budget
        .claim()
        .then(() => (this.#ended ? this.#client.destroy() : this.#client.login(this.#api.token).then(() => {})))
        .catch((error) => {
          this.#fail(toDeliveryError(error, "gateway"));
          return this.#client.destroy();
        });
    });
  }

  /** discord.js leaks a socket that is destroyed while it opens, so that one is ended when it settles. */
  async close(): Promise<void> {
    this.#ending.abort();
    this.#opening?.reject(unreachable("stopped while connecting"));
    if (this.#connected) await Promise.race([this.#client.destroy(), sleep(CLOSE_WAIT_MS, undefined, { ref: false })]);
  }

  get #ended(): boolean {
    return this.#ending.signal.aborted;
  }

  #listen(): void {
    const client = this.#client;
    client.ws.on(GatewayDispatchEvents.Ready, (ready: GatewayReadyDispatchData) => {
      this.#identity = { botId: ready.user.id, applicationId: ready.application.id };
      this.#onUp();
    });
    client.ws.on(GatewayDispatchEvents.Resumed, () => this.#onUp());
    client.ws.on(GatewayDispatchEvents.InteractionCreate, (interaction) => this.#handlers.onInteraction(interaction));
    client.ws.on(GatewayDispatchEvents.MessageCreate, (message) =>
      this.#handlers.onMessage(message, this.#identity.botId),
    );
    client.on(Events.ShardReconnecting, () => this.#onDown());
    // After a fatal close, `isReady()` stays true: this event is the only sign of it.
    client.on(Events.ShardDisconnect, ({ code }) => {
      this.#connected = false;
      this.#fail(fatalClose(code));
    });
  }

  #onUp(): void {
    this.#connected = true;
    this.#drops = 0;
    this.#opening?.resolve(this.#identity.applicationId);
    this.#opening = undefined;
    if (!this.#ended) this.#handlers.onConnection({ state: "connected" });
  }

  #onDown(): void {
    const wasConnected = this.#connected;
    this.#connected = false;
    this.#dropped = true;
    const error = unreachable("the gateway connection closed");
    if (this.#opening) this.#fail(error);
    else if (wasConnected && !this.#ended)
      this.#handlers.onConnection({ state: "reconnecting", problem: error.message });
  }

  #fail(error: DeliveryError): void {
    if (this.#ended) return;
    this.#ending.abort();
    if (this.#opening) this.#opening.reject(error);
    else this.#handlers.onConnection({ state: "failed", problem: error.message });
  }

  /**
   * discord.js redials every half second for ever, even after `destroy`, and has no option against it.
   * It does ask for the session before each dial and each event, so this is where it can be held back.
   */
  async #admit(session: SessionInfo | null): Promise<SessionInfo | null> {
    if (this.#dropped) {
      this.#dropped = false;
      await this.#awaitTurn(session !== null);
    }
    if (!this.#ended) return session;
    // The SDK has to see READY through first, or it takes the interruption for a reason to redial.
    setImmediate(() => void this.#client.destroy());
    return new Promise(() => {});
  }

  async #awaitTurn(resumable: boolean): Promise<void> {
    for (let pauseMs = this.#nextBackoff(); !this.#ended; ) {
      try {
        await sleep(pauseMs, undefined, { signal: this.#ending.signal });
        if (!resumable) await this.#budget.claim();
        return;
      } catch (cause) {
        if (this.#ended) return;
        const error = toDeliveryError(cause, "gateway");
        if (error.failure.kind === "fatal") return this.#fail(error);
        this.#handlers.onConnection({ state: "reconnecting", problem: error.message });
        pauseMs = error.failure.kind === "throttled" ? error.failure.retryAfterMs : this.#nextBackoff();
      }
    }
  }

  #nextBackoff(): number {
    return Math.min((2 ** this.#drops++ - 1) * 500, MAX_BACKOFF_MS);
  }
}
