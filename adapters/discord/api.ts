import { REST, type RESTOptions, type RequestData, RequestMethod, type RouteLike } from "discord.js";
import { badToken, toDeliveryError, unreachable } from "./errors.js";

export const TIMEOUT_MS = 10_000;

/** Discord's REST API with one try for each request. It does not depend on the gateway socket. */
export class Api {
  readonly token: string;
  /** The core paces and retries, so the SDK must neither wait nor try again. */
  readonly options: Partial<RESTOptions>;
  readonly #rest: REST;
  readonly #inFlight = new Set<AbortController>();
  /** Repeated 401s get the host's address banned, so a refused token is not sent again. */
  #tokenRefused: boolean;

  constructor(token: string, apiUrl: string | undefined) {
    this.token = token.trim().replace(/^Bot\s+/i, "");
    this.#tokenRefused = !/^[!-~]+$/.test(this.token);
    this.options = { retries: 0, rejectOnRateLimit: () => true, timeout: TIMEOUT_MS, ...(apiUrl && { api: apiUrl }) };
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
