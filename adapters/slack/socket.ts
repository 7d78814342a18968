import { setTimeout as sleep } from "node:timers/promises";
import { SocketModeReceiver } from "@slack/bolt";
import type { DeliveryError, Listener } from "../../src/chat/adapter.js";
import { toDeliveryError, unreachable } from "./errors.js";
import { silentLogger, TIME_LIMIT_MS, type Web } from "./web.js";

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 30_000;
/** A connection that ends sooner counts as a failed try, so that a flapping one is not hammered. */
const STABLE_AFTER_MS = 10_000;
const CLOSE_LIMIT_MS = 1200;
/** Slack gives these reasons every few hours, shortly before it closes a healthy socket. */
const RENEWALS = new Set<string | undefined>(["warning", "refresh_requested"]);

/**
 * One Socket Mode session. The SDK's own reconnecting is off: after a network error it gives up for
 * good, and says so only by an unhandled rejection.
 */
export class Socket {
  readonly receiver: SocketModeReceiver;
  readonly #web: Web;
  readonly #listener: Listener;
  readonly #closed = new AbortController();
  /** Resolves when the socket has closed, or is about to be. */
  #ended: Promise<void> = Promise.resolve();
  /** Absent while a socket is being replaced. */
  #end: (() => void) | undefined;
  #farewell: string | undefined;
  #connections = 1;

  constructor(web: Web, listener: Listener) {
    this.#web = web;
    this.#listener = listener;
    this.receiver = new SocketModeReceiver({
      // The SDK throws on an empty one, before `Web.call` can name the remedy.
      appToken: web.settings.appToken || " ",
      logger: silentLogger,
      dispatcher: web.dispatcher,
      autoReconnectEnabled: false,
      installerOptions: { clientOptions: web.clientOptions() },
      // An acknowledgement that failed would fail again, this time as an unhandled rejection.
      processEventErrorHandler: async () => false,
    });
    const { client } = this.receiver;
    const ownListeners = client.listeners("ws_message");
    client.removeAllListeners("ws_message").on("ws_message", (frame: unknown, isBinary: boolean, from: unknown) => {
      if (this.#intercept(frame, from) === "keep") return;
      for (const listen of ownListeners) listen(frame, isBinary, from);
    });
    client.on("connected", () => {
      this.#farewell = undefined;
      this.#ended = new Promise((resolve) => {
        this.#end = resolve;
      });
    });
    client.on("disconnected", () => this.#onEnded());
  }

  async open(): Promise<void> {
    await this.#connect();
    this.#listener.onConnection({ state: "connected" });
    if (this.#connections > 1) {
      this.#listener.onProblem(
        `Slack counts ${this.#connections} connections for this app and sends each tap to only one. If another process uses the app, stop it or give it an app of its own.`,
      );
    }
    void this.#stayConnected();
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#disconnect();
  }

  async #connect(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const tooLate = unreachable("no answer");
    this.#farewell = undefined;
    try {
      await this.#web.call({ token: "app_token" }, () => {
        if (this.#closed.signal.aborted) throw unreachable("the gateway is stopping");
        // The SDK waits for Slack's greeting without a limit.
        const late = new Promise<never>((_, reject) => {
          timer = setTimeout(() => reject(tooLate), TIME_LIMIT_MS);
        });
        // A socket that closes before the greeting rejects with nothing.
        const greeted = this.receiver
          .start()
          .catch((error) => Promise.reject(error ?? unreachable(this.#closeReason())));
        return Promise.race([greeted, late]);
      });
    } catch (error) {
      // Any other failure leaves nothing half open, and a socket that was to be replaced may still work.
      if (error === tooLate) await this.#disconnect();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  async #disconnect(): Promise<void> {
    await Promise.race([this.receiver.client.disconnect(), sleep(CLOSE_LIMIT_MS, undefined, { ref: false })]);
  }

  async #stayConnected(): Promise<void> {
    const { signal } = this.#closed;
    let tries = 0;
    while (!signal.aborted) {
      const since = Date.now();
      await this.#ended;
      if (signal.aborted) return;
      if (Date.now() - since >= STABLE_AFTER_MS) tries = 0;
      let problem = this.#whyItEnded();
      let pauseMs = 0;
      for (;;) {
        if (problem) this.#listener.onConnection({ state: "reconnecting", problem });
        const backoffMs = tries === 0 ? 0 : Math.min(FIRST_BACKOFF_MS * 2 ** (tries - 1), MAX_BACKOFF_MS);
        tries += 1;
        const error = await this.#connectAfter(Math.max(backoffMs, pauseMs));
        if (signal.aborted) return;
        if (!error) break;
        problem = error.message;
        if (error.failure.kind === "fatal") return this.#listener.onConnection({ state: "failed", problem });
        pauseMs = error.failure.kind === "throttled" ? error.failure.retryAfterMs : 0;
      }
      if (problem) this.#listener.onConnection({ state: "connected" });
    }
  }

  async #connectAfter(delayMs: number): Promise<DeliveryError | undefined> {
    try {
      await sleep(delayMs, undefined, { signal: this.#closed.signal });
      await this.#connect();
      return undefined;
    } catch (error) {
      return toDeliveryError(error);
    }
  }

  /** Nothing for a renewal. */
  #whyItEnded(): string | undefined {
    if (RENEWALS.has(this.#farewell)) return undefined;
    return this.#farewell === "link_disabled"
      ? "Socket Mode was switched off for the Slack app. Switch it on again in the app's settings."
      : `The connection to Slack dropped (${this.#closeReason()}).`;
  }

  #closeReason(): string {
    const reason = this.#farewell;
    return reason
      ? `Slack closed the socket, saying ${JSON.stringify(reason).slice(0, 100)}`
      : "the socket closed with no reason given";
  }

  /**
   * The SDK acts on control frames but passes on nothing of what they say. Asked for a renewal, it would close the
   * socket at once, so it is not told. When it is started again, it keeps the old socket open beside the new one.
   */
  #intercept(frame: unknown, from: unknown): "keep" | "pass on" {
    const { type, reason, num_connections = 1 } = readFrame(frame);
    if (type === "hello") this.#connections = num_connections;
    if (type !== "disconnect") return "pass on";
    const isCurrent = from === this.receiver.client.websocket;
    if (isCurrent) this.#farewell = reason;
    // The old socket may go once the new one has been greeted.
    if (!RENEWALS.has(reason) || (!isCurrent && this.#end)) return "pass on";
    this.#onEnded();
    return "keep";
  }

  #onEnded(): void {
    this.#end?.();
    this.#end = undefined;
  }
}

function readFrame(frame: unknown): { type?: string; reason?: string; num_connections?: number } {
  try {
    return JSON.parse(String(frame)) ?? {};
  } catch {
    // The SDK ignores a frame that is not JSON too.
    return {};
  }
}
