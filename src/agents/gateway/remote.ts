import { randomUUID } from "node:crypto";
import { isAbsolute } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, codeOf, Fault, messageOf } from "../../base/fault.js";
import { withTilde } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import { STATES } from "../../changes/change.js";
import type { Config } from "../../config/config.js";
import { requireVariables } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import { filesAsBase } from "../../fleet/base.js";
import type { Client } from "../../fleet/client.js";
import { headSchema, Unreachable } from "../../fleet/client.js";
import type { Outgoing } from "../../gate/index.js";
import { type ProposalResult, refused } from "../../gate/index.js";
import type { OwnChangeResult } from "../caller.js";
import type { CallTool, ToolName } from "../mcp/tools.js";
import { pathsOf } from "./file-actions.js";
import type { GatedCall, Gateway } from "./gateway.js";
import { draftOf, requestFor, SPLIT_IT, unseenRequestFor } from "./request.js";
import { sessionHeaders } from "./session-header.js";
import { misnamedSkillAdvice, skillPathsIn, strayAdvice } from "./skill-paths.js";

/**
 * For all tries together. A host that tires of waiting for a hook lets the write through, so this stays below theirs.
 */
const TIME_LIMIT_MS = 20_000;
const PAUSES_MS = [100, 400, 1000];
export const AT_SESSION_START = { timeLimitMs: 1500, pausesMs: [] };
const MAY_BE_WAITING = ["no_match", "file_not_found"];
const PROXY_ERRORS = [502, 503, 504];

interface HttpReply {
  status: number;
  /** Undefined when it is not JSON. */
  body: unknown;
}

export type SendOptions = Partial<Parameters<Gateway["propose"]>[1]>;

export interface SessionNews {
  text: string;
  /** A sync has just changed the skills on this machine. */
  hasNewSkills?: boolean;
}

interface RemoteOptions {
  address: string | undefined;
  token: string | undefined;
  /** The config that names the gateway, unless the environment does. */
  savedIn?: Config | undefined;
  timeLimitMs?: number;
  /** Between tries. */
  pausesMs?: number[];
  signal?: AbortSignal;
}

/** A gateway in another process. It throws a ConfigError for a wrong address or token, else a Fault. */
export class RemoteGateway implements Client {
  readonly #options: RemoteOptions;

  constructor(options: RemoteOptions) {
    this.#options = options;
  }

  get url(): string {
    return checkedUrl(this.#options);
  }

  get token(): string {
    return this.#options.token ?? "";
  }

  /** The same gateway under other limits. */
  limitedBy(limits: Pick<RemoteOptions, "timeLimitMs" | "pausesMs" | "signal">): RemoteGateway {
    return new RemoteGateway({ ...this.#options, ...limits });
  }

  withGate: Gateway["withGate"] = async (_, instead) => {
    if (instead) return instead(this.url);
    const { gateway } = this.#options.savedIn ?? {};
    if (gateway) {
      const sync = gateway.isMounted ? "" : ' "skillgate sync" lists the changes that came from this machine.';
      throw new ConfigError(
        `The skills in ${withTilde(gateway.store.dir)} are kept by the gateway at ${this.url}, which does not offer this command. Run it there, or in its chat.${sync}`,
      );
    }
    throw new ConfigError(
      `With SKILLGATE_URL set, changes are kept by the gateway at ${this.url}, which does not offer this command. Run it there, or unset SKILLGATE_URL and SKILLGATE_TOKEN to use the local config.`,
    );
  };

  /** A `store` that is a folder's path is where the request was made from. */
  async propose(request: unknown, { store: dir, session, ...options }: SendOptions = {}) {
    const store = dir && isAbsolute(dir) ? draftOf({ name: dir, dir }).store : undefined;
    const base = store && filesAsBase(store, request);
    const headers = await sessionHeaders(session, request, store);
    return this.send(base ? { base, ...Object(request) } : request, { ...options, headers });
  }

  /** What is not JSON goes as it came, since only the gateway knows whether to answer `suppressed`. */
  async send(request: unknown, { receipt, sent, headers }: SendOptions & Pick<Outgoing, "headers">) {
    const bytes = request instanceof Refusal ? (sent ?? request) : Buffer.from(JSON.stringify(request ?? null));
    if (bytes instanceof Refusal) return refused(bytes);
    const reply = await this.#request("/v1/changes", bytes, receipt, headers);
    if (isAnswer(reply.body)) return reply.body;
    throw this.#unexpected(reply);
  }

  explain(id: string, summary: string) {
    return this.#onOwnChange("skill_explain", { id, summary });
  }

  withdraw(id: string) {
    return this.#onOwnChange("skill_withdraw", { id });
  }

  install: Gateway["install"] = async ({ source, skills, ref }, _, report) => {
    const { results, error } = Object(await this.#callTool("skill_install", { source, skills, ref }));
    if (Array.isArray(results) && results.every(isAnswer)) return report(results);
    throw this.#unexpected({ status: 200, body: { error } });
  };

  async mcpTools() {
    checkedUrl(this.#options);
    return { call: this.#callTool, close: async () => {} };
  }

  async head({ have, after }: Parameters<Client["head"]>[0]) {
    const query = new URLSearchParams({ ...(have !== undefined && { have }), ...(after && { after }) });
    const reply = await this.#request(`/v1/store/head?${query}`);
    const { data } = headSchema.safeParse(reply.body);
    if (data) return data;
    throw this.#unexpected(reply);
  }

  async change(id: string): ReturnType<Client["change"]> {
    const reply = await this.#request(`/v1/changes/${encodeURIComponent(id)}`);
    const change = Object(reply.body);
    if (change.code === "not_found") return undefined;
    if (STATES.includes(change.state)) return change;
    throw this.#unexpected(reply);
  }

  async briefing(): Promise<string> {
    const reply = await this.#request("/v1/briefing");
    const { text } = Object(reply.body);
    if (typeof text === "string") return text;
    throw this.#unexpected(reply);
  }

  /** Gives the agent's briefing. A gateway that is away does not keep the session from starting. */
  async startSession(): Promise<SessionNews> {
    checkedUrl(this.#options);
    const client = this.limitedBy(AT_SESSION_START);
    return { text: await client.briefing().catch(() => "") };
  }

  /** The host never writes: the gateway writes to its own store, even in auto mode. */
  async submit({ parts: [{ store, actions }], isMixed, summary, session }: GatedCall) {
    const draft = draftOf(store);
    const misnamed = misnamedSkillAdvice(draft.store, actions);
    if (misnamed) return misnamed;
    const seen = requestFor(draft, actions);
    const mayBeWaiting = seen instanceof Refusal && MAY_BE_WAITING.includes(seen.code);
    const request = (mayBeWaiting ? unseenRequestFor(draft, actions) : undefined) ?? seen;
    if (request instanceof Refusal) return request.error;
    if (isMixed) return SPLIT_IT;

    const answer = await this.propose({ ...request, summary }, { session, store: store.files ? undefined : store.dir });
    const skillPathOf = skillPathsIn(draft, actions);
    const stray = actions.flatMap(pathsOf).find((path) => skillPathOf(path).isGuess);
    const lacksSkill = !answer.success && answer.code === "skill_not_found";
    return stray && lacksSkill ? strayAdvice(draft, actions, stray) : answer;
  }

  async #onOwnChange(tool: ToolName, input: Record<string, string>): Promise<OwnChangeResult> {
    const result = Object(await this.#callTool(tool, input));
    if (typeof (result.success === true ? result.message : result.error) === "string") return result;
    throw new Fault(`The gateway at ${this.url} gave an answer that is not understood. Update skillgate there.`);
  }

  /** Its /mcp keeps no sessions, so a call is one POST, which is safe to retry. */
  readonly #callTool: CallTool = async (name, input) => {
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
    const reply = await this.#request("/mcp", Buffer.from(JSON.stringify(call)));
    // The limits on size and rate answer before MCP does.
    if (isAnswer(reply.body)) return reply.body;
    const result: unknown = Object(reply.body).result?.structuredContent;
    if (typeof result === "object" && result !== null) return result;
    throw this.#unexpected(reply);
  };

  /** A POST if it has a body. Every try has the same Idempotency-Key, so a lost answer has nothing done twice. */
  async #request(path: string, body?: Buffer, key: string = randomUUID(), more = {}): Promise<HttpReply> {
    const { token, timeLimitMs = TIME_LIMIT_MS, pausesMs = PAUSES_MS } = this.#options;
    const url = this.url + path;
    const headers = {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "idempotency-key": key,
      ...more,
    };
    const deadline = Date.now() + timeLimitMs;
    const timeout = AbortSignal.timeout(timeLimitMs);
    const signal = this.#options.signal ? AbortSignal.any([timeout, this.#options.signal]) : timeout;
    const pauses = [...pausesMs];
    for (;;) {
      let cause: string;
      try {
        const response = await fetch(url, {
          ...(body && { method: "POST", body }),
          headers,
          signal,
          redirect: "manual",
        });
        const text = await response.text();
        const reply = { status: response.status, body: attempt(() => JSON.parse(text), undefined) };
        const waitMs = reply.status === 429 ? 1000 * (Number(response.headers.get("retry-after")) || 1) : undefined;
        if (waitMs !== undefined && Date.now() + 2 * waitMs < deadline) {
          await sleep(waitMs * (1 + Math.random() / 2));
          continue;
        }
        if (!PROXY_ERRORS.includes(reply.status)) return reply;
        cause = `HTTP ${reply.status}`;
      } catch (error) {
        const inner = error instanceof Error ? (error.cause ?? error) : error;
        cause = timeout.aborted ? `no answer within ${timeLimitMs / 1000} s` : (codeOf(inner) ?? messageOf(inner));
      }
      const pause = pauses.shift();
      if (pause === undefined || signal.aborted) {
        throw new Unreachable(
          `Could not reach the gateway at ${this.url} (${cause}). Check that "skillgate serve" is running there and that its address is right, then try again.`,
        );
      }
      await sleep(pause);
    }
  }

  /** The error to throw for a reply that is not what was asked for. */
  #unexpected({ status, body }: HttpReply): Error {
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
          : "Check that this is the gateway's own address, without /v1 or /mcp, and that it does not redirect.";
    return new Fault(`The gateway at ${this.url} answered HTTP ${status}. ${explanation}`);
  }
}

function checkedUrl({ address, token, savedIn }: RemoteOptions): string {
  if (savedIn) requireVariables(savedIn, "gateway");
  if (!address || !token) {
    const [given, missing] = address ? ["SKILLGATE_URL", "SKILLGATE_TOKEN"] : ["SKILLGATE_TOKEN", "SKILLGATE_URL"];
    throw new ConfigError(
      `${given} is set, but ${missing} is not. Set both to use a remote gateway, or neither to use the local config.`,
    );
  }
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new ConfigError("Give the gateway's plain address, such as http://127.0.0.1:8787.");
  }
  if (/[^ -~]/.test(token)) {
    throw new ConfigError(
      "SKILLGATE_TOKEN must be one line of ASCII. Copy it from http.agents in the gateway's config.",
    );
  }
  return url.href.replace(/\/+$/, "");
}

function isAnswer(body: unknown): body is ProposalResult {
  const { success, status, message, error } = Object(body);
  return success === true
    ? typeof status === "string" && typeof message === "string"
    : status === "refused" && typeof error === "string";
}
