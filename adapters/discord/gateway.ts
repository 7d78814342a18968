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
  WebSocketShardEvents,
} from "discord.js";
import type { Connection, DeliveryError } from "../../src/chat/adapter.js";
import type { SessionBudget } from "./api.js";
import { type Api, TIMEOUT_MS } from "./api.js";
import { closeReason, fatalClose, toDeliveryError, unreachable } from "./errors.js";
import { Relay } from "./relay.js";

const MAX_BACKOFF_MS = 60_000;
const CLOSE_WAIT_MS = 1000;
/** Discord asks for a new connection every few hours, which the SDK answers with 4200, and its servers restart with 1001. */
const ROUTINE_CLOSE_CODES = new Set([1001, 4200]);
const RENEWAL_MS = 5000;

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
  readonly #relay: Relay;
  readonly #ending = new AbortController();
  #opening: { resolve(applicationId: string): void; reject(error: DeliveryError): void } | undefined;
  #identity = { botId: "", applicationId: "" };
  #connected = false;
  #dropped = false;
  #drops = 0;
  #closeCode = 0;
  /** Runs while a routine reconnection is under way, which is no news unless it is slow or fails. */
  #renewal: NodeJS.Timeout | undefined;

  constructor(api: Api, budget: SessionBudget, handlers: GatewayHandlers) {
    this.#api = api;
    this.#budget = budget;
    this.#handlers = handlers;
    this.#relay = new Relay(api.network);
    this.#ending.signal.addEventListener("abort", () => {
      clearTimeout(this.#renewal);
      this.#relay.close();
    });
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
          const fetchGateway = manager.fetchGatewayInformation.bind(manager);
          manager.fetchGatewayInformation = async (force) => {
            const gateway = await fetchGateway(force);
            return { ...gateway, url: await this.#relay.addressFor(gateway.url) };
          };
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

  /** The client's event, which comes after the shard's, leaves the code out. The shard exists once it dials. */
  #watchCloses(): void {
    const shard = this.#client.ws.shards.get(0);
    shard?.off(WebSocketShardEvents.Close, this.#onClose).on(WebSocketShardEvents.Close, this.#onClose);
  }

  readonly #onClose = ({ code }: { code: number }): void => {
    this.#closeCode = code;
  };

  #onUp(): void {
    this.#connected = true;
    this.#drops = 0;
    clearTimeout(this.#renewal);
    this.#renewal = undefined;
    this.#opening?.resolve(this.#identity.applicationId);
    this.#opening = undefined;
    if (!this.#ended) this.#handlers.onConnection({ state: "connected" });
  }

  #onDown(): void {
    const wasConnected = this.#connected;
    this.#connected = false;
    this.#dropped = true;
    const error = unreachable(this.#relay.problem ?? closeReason(this.#closeCode));
    const report = () => {
      clearTimeout(this.#renewal);
      this.#renewal = undefined;
      this.#handlers.onConnection({ state: "reconnecting", problem: error.message });
    };
    if (this.#opening || this.#ended) this.#fail(error);
    else if (wasConnected && ROUTINE_CLOSE_CODES.has(this.#closeCode)) this.#renewal = setTimeout(report, RENEWAL_MS);
    else report();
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
    this.#watchCloses();
    if (this.#dropped) {
      this.#dropped = false;
      await this.#awaitTurn(session !== null);
    }
    if (!this.#ended) return session && { ...session, resumeURL: await this.#relay.addressFor(session.resumeURL) };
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
