import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, Fault, messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { ConfigError } from "../../config/error.js";
import { type ProposalResult, refused } from "../../gate/index.js";

/** For all tries together. A host that tires of waiting for a hook lets the write through, so this stays below theirs. */
const TIME_LIMIT_MS = 20_000;
const PAUSES_MS = [100, 400, 1000];
const PROXY_ERRORS = [502, 503, 504];

interface HttpReply {
  status: number;
  /** Undefined when it is not JSON. */
  body: unknown;
}

/** The gateway that SKILLGATE_URL and SKILLGATE_TOKEN name, if they are set. */
export function remoteFromEnv(): Remote | undefined {
  const [address, token] = [process.env.SKILLGATE_URL?.trim(), process.env.SKILLGATE_TOKEN?.trim()];
  if (!address && !token) return undefined;
  if (!address || !token) {
    const [given, missing] = address ? ["SKILLGATE_URL", "SKILLGATE_TOKEN"] : ["SKILLGATE_TOKEN", "SKILLGATE_URL"];
    throw new ConfigError(
      `${given} is set, but ${missing} is not. Set both to use a remote gateway, or neither to use the local config.`,
    );
  }
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new ConfigError("SKILLGATE_URL must be the gateway's plain address, such as http://127.0.0.1:8787.");
  }
  if (/[^ -~]/.test(token)) {
    throw new ConfigError(
      "SKILLGATE_TOKEN must be one line of ASCII. Copy it from http.agents in the gateway's config.",
    );
  }
  return new Remote(url.href.replace(/\/+$/, ""), token);
}

/** A gateway in another process. Its token fixes the store and the origin. */
export class Remote {
  readonly url: string;
  readonly #token: string;

  constructor(url: string, token: string) {
    this.url = url;
    this.#token = token;
  }

  /** Takes a request as a value, or as the bytes of its JSON. Throws a ConfigError for a wrong token, else a Fault. */
  /** A `key` of the caller's own makes it one proposal across calls too. */
  async propose(request: unknown, timeLimitMs = TIME_LIMIT_MS, key?: string): Promise<ProposalResult> {
    if (request instanceof Refusal) return refused(request);
    const bytes = Buffer.isBuffer(request) ? request : Buffer.from(JSON.stringify(request ?? null));
    const reply = await this.post("/v1/changes", bytes, timeLimitMs, key);
    if (isAnswer(reply.body)) return reply.body;
    throw this.unexpected(reply);
  }

  /** Every try carries the same Idempotency-Key, so one whose answer was lost is not acted on twice. */
  async post(path: string, body: Buffer, timeLimitMs = TIME_LIMIT_MS, key: string = randomUUID()): Promise<HttpReply> {
    const headers = {
      authorization: `Bearer ${this.#token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "idempotency-key": key,
    };
    const deadline = Date.now() + timeLimitMs;
    const signal = AbortSignal.timeout(timeLimitMs);
    const pauses = [...PAUSES_MS];
    for (;;) {
      let cause: string;
      try {
        const response = await fetch(this.url + path, { method: "POST", headers, body, signal, redirect: "manual" });
        const reply = { status: response.status, body: jsonIn(await response.text()) };
        const waitMs = reply.status === 429 ? 1000 * (Number(response.headers.get("retry-after")) || 1) : undefined;
        if (waitMs !== undefined && Date.now() + 2 * waitMs < deadline) {
          await sleep(waitMs * (1 + Math.random() / 2));
          continue;
        }
        if (!PROXY_ERRORS.includes(reply.status)) return reply;
        cause = `HTTP ${reply.status}`;
      } catch (error) {
        const inner = error instanceof Error ? (error.cause ?? error) : error;
        cause = signal.aborted ? `no answer within ${timeLimitMs / 1000} s` : (codeOf(inner) ?? messageOf(inner));
      }
      const pause = pauses.shift();
      if (pause === undefined || signal.aborted) {
        throw new Fault(
          `Could not reach the gateway at ${this.url} (${cause}). Check that "skillgate serve" is running there and that SKILLGATE_URL is right, then send the request again.`,
        );
      }
      await sleep(pause);
    }
  }

  /** The error to throw for a reply that is not what was asked for. */
  unexpected({ status, body }: HttpReply): Error {
    if (status === 401) {
      return new ConfigError(
        `The gateway at ${this.url} does not know this token. Set SKILLGATE_TOKEN to one under http.agents in its config.`,
      );
    }
    const { error } = Object(body);
    const explanation =
      typeof error === "string" && status !== 404
        ? error
        : status === 413
          ? "A proxy in front of it limits the size of a request: raise that limit to 48 MiB."
          : "Check that SKILLGATE_URL is the gateway's own address, without /v1 or /mcp, and that it does not redirect.";
    return new Fault(`The gateway at ${this.url} answered HTTP ${status}. ${explanation}`);
  }
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isAnswer(body: unknown): body is ProposalResult {
  const { success, status, message, error } = Object(body);
  return success === true
    ? typeof status === "string" && typeof message === "string"
    : status === "refused" && typeof error === "string";
}
