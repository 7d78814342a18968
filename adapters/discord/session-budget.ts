import { type APIGatewayBotInfo, Routes } from "discord.js";
import { DeliveryError } from "../../src/chat/adapter.js";
import type { Api } from "./api.js";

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
