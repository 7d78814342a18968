import type { Agent } from "node:http";
import { Api, HttpError } from "grammy";
import type { Network } from "../network/network.js";
import { badToken, noAnswer, refusal } from "./errors.js";

export interface TelegramSettings {
  token: string;
  apiUrl?: string | undefined;
  proxy?: string | undefined;
}

/** A bot, and the way to its API. */
export interface Endpoint {
  token: string;
  apiRoot: string;
  agent: Agent;
}

export function endpointOf(
  { token, apiUrl = "https://api.telegram.org" }: TelegramSettings,
  network: Network,
): Endpoint {
  return { token, apiRoot: apiUrl.replace(/\/+$/, ""), agent: network.agentFor(apiUrl) };
}

const TOKEN_SHAPE = /^\d+:[\w-]+$/;
/** The request changed nothing because there was nothing to change. */
const ALREADY_SO = /message is not modified|query is too old/i;

/** A grammy client whose calls end when `signal` aborts, and reject only with a DeliveryError. */
export function createClient({ token, apiRoot, agent }: Endpoint, timeoutSeconds: number, signal: AbortSignal): Api {
  const api = new Api(token, { apiRoot, timeoutSeconds, baseFetchConfig: { agent } });
  api.config.use(async (call, method, payload) => {
    // grammy declares a polyfill's AbortSignal, and works with Node's own.
    const response = await call(method, payload, signal as Parameters<typeof call>[2]).catch((error: unknown) => {
      throw noAnswer(error instanceof HttpError ? error.error : error);
    });
    if (response.ok) return response;
    // A token of the wrong shape matches no route. With any other, a 404 says nothing about the token.
    if (response.error_code === 404 && !TOKEN_SHAPE.test(token)) throw badToken();
    // A proxy's error may quote the URL.
    const description = (response.description ?? "").replaceAll(token, "<token>");
    if (ALREADY_SO.test(description)) return { ok: true, result: true as never };
    throw refusal({ ...response, description }, "chat_id" in payload ? String(payload.chat_id) : undefined);
  });
  return api;
}
