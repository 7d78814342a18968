import {
  type APIGatewayBotInfo,
  REST,
  type RESTOptions,
  type RequestData,
  RequestMethod,
  type ResponseLike,
  type RouteLike,
  Routes,
} from "discord.js";
import { DeliveryError } from "../../src/chat/adapter.js";
import { dispatcherFor, fetchThrough } from "../network/dispatcher.js";
import { Network } from "../network/network.js";
import { badToken, blocked, toDeliveryError, unreachable } from "./errors.js";

export const TIMEOUT_MS = 10_000;

export interface DiscordSettings {
  token: string;
  apiUrl?: string | undefined;
  proxy?: string | undefined;
}

/** Discord's REST API with one try for each request. It does not depend on the gateway socket. */
export class Api {
  readonly token: string;
  /** The core paces and retries, so the SDK must neither wait nor try again. */
  readonly options: Partial<RESTOptions>;
  readonly network: Network;
  readonly #rest: REST;
  readonly #inFlight = new Set<AbortController>();
  /** Repeated 401s get the host's address banned, so a refused token is not sent again. */
  #tokenRefused: boolean;

  constructor({ token, apiUrl, proxy }: DiscordSettings) {
    this.token = token.trim().replace(/^Bot\s+/i, "");
    this.#tokenRefused = !/^[!-~]+$/.test(this.token);
    this.network = new Network(proxy);
    const dispatcher = dispatcherFor(this.network);
    this.options = {
      retries: 0,
      rejectOnRateLimit: () => true,
      timeout: TIMEOUT_MS,
      makeRequest: async (url, init) => fromDiscord(await fetchThrough(dispatcher, url, init as RequestInit)),
      ...(apiUrl && { api: apiUrl }),
    };
    this.#rest = new REST(this.options).setToken(this.token);
  }

  /** Rejects with a DeliveryError whose message speaks of `subject`, such as "channel 123". */
  async request<Result>(
    method: keyof typeof RequestMethod,
    route: RouteLike,
    subject: string,
    data: RequestData = {},
  ): Promise<Result> {
    if (this.#tokenRefused) throw badToken();
    // The SDK's own timeout leaves out the wait in its queue and the reading of the body.
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), TIMEOUT_MS);
    this.#inFlight.add(controller);
    try {
      const request = { ...data, method: RequestMethod[method], fullRoute: route, signal: controller.signal };
      const result = await this.#rest.request(request);
      // The SDK hands on what is not JSON as bytes. A proxy's page must not pass for a delivered card.
      if (result instanceof ArrayBuffer && result.byteLength > 0) throw unreachable("an unreadable answer");
      return result as Result;
    } catch (cause) {
      const error = controller.signal.aborted ? unreachable("no answer") : toDeliveryError(cause, subject);
      // A proxy's error may quote the request's headers.
      error.message = error.message.replaceAll(this.token, "<token>");
      if (error.failure.kind === "fatal" && data.auth !== false) this.#tokenRefused = true;
      throw error;
    } finally {
      clearTimeout(timer);
      this.#inFlight.delete(controller);
    }
  }

  abortAll(): void {
    for (const controller of this.#inFlight) controller.abort();
  }
}

/** Discord refuses in JSON. Any other refusal is a firewall's page, and says nothing of the token or a permission. */
async function fromDiscord(response: Response): Promise<ResponseLike> {
  const { status, headers } = response;
  const isJson = headers.get("content-type")?.startsWith("application/json");
  if (isJson || status < 400 || status >= 500 || status === 413 || status === 429) return response as ResponseLike;
  await response.body?.cancel();
  throw blocked(`a page with HTTP ${status}`);
}

const RATION_BELOW = 200;
const RESERVE = 10;

/**
 * Discord resets a bot's token after 1000 logins in a day. When few are left, each first waits for
 * its share of the time until they are renewed. The count is Discord's, so this holds across restarts.
 */
export class SessionBudget {
  readonly #api: Api;
  #turnAt: number | undefined;

  constructor(api: Api) {
    this.#api = api;
  }

  /** Rejects with `throttled` until a login is affordable. */
  async claim(): Promise<void> {
    const gateway = await this.#api.request<APIGatewayBotInfo>("Get", Routes.gatewayBot(), "gateway");
    const { remaining, reset_after } = gateway.session_start_limit;
    this.#turnAt ??= Date.now() + reset_after / Math.max(remaining - RESERVE, 1);
    const waitMs = remaining <= RESERVE ? Math.max(reset_after, 1000) : this.#turnAt - Date.now();
    if (remaining >= RATION_BELOW || waitMs <= 0) {
      this.#turnAt = undefined;
      return;
    }
    throw new DeliveryError(
      { kind: "throttled", retryAfterMs: Math.ceil(waitMs) },
      `The Discord bot has ${remaining} logins left today, so the next waits ${Math.ceil(waitMs / 1000)} s. ` +
        "Look for a restart loop, or for another program that uses its token.",
    );
  }
}
