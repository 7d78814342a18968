import { Api, HttpError } from "grammy";
import { noAnswer, refusal } from "./errors.js";

export interface TelegramSettings {
  token: string;
  apiUrl?: string | undefined;
}

/** The request changed nothing because there was nothing to change. */
const ALREADY_SO = /message is not modified|query is too old/i;

/** A grammy client whose calls end when `signal` aborts, and reject only with a DeliveryError. */
export function createClient({ token, apiUrl }: TelegramSettings, timeoutSeconds: number, signal: AbortSignal): Api {
  const api = new Api(token, { apiRoot: apiUrl?.replace(/\/+$/, ""), timeoutSeconds });
  api.config.use(async (call, method, payload) => {
    // grammy declares a polyfill's AbortSignal, and works with Node's own.
    const response = await call(method, payload, signal as Parameters<typeof call>[2]).catch((error: unknown) => {
      throw noAnswer(error instanceof HttpError ? error.error : error);
    });
    if (response.ok) return response;
    // A proxy's error may quote the URL.
    const description = (response.description ?? "").replaceAll(token, "<token>");
    if (ALREADY_SO.test(description)) return { ok: true, result: true as never };
    throw refusal({ ...response, description }, "chat_id" in payload ? String(payload.chat_id) : undefined);
  });
  return api;
}
