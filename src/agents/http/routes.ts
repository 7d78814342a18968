import type { IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import type { HttpBindings } from "@hono/node-server";
import {
  createMcpHandler,
  isLegacyRequest,
  localhostAllowedOrigins,
  type McpServer,
  originValidationResponse,
  ProtocolErrorCode,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { quoted, Refusal } from "../../base/refusal.js";
import { MAX_REQUEST_BYTES, readRequestJson } from "../../changes/json.js";
import { summaryOf } from "../../changes/summary.js";
import { RESENDS_HEADER } from "../../fleet/client.js";
import type { Publishers } from "../../fleet/publisher.js";
import { type Gate, listChanges, type ProposalResult, refused } from "../../gate/index.js";
import type { OwnChangeResult } from "../caller.js";
import { type Caller, changeFor, explainAs, failed, failureOf, proposeAs, scopeOf, withdrawAs } from "../caller.js";
import { SESSION_HEADER, sessionInHeader } from "../gateway/session-header.js";
import { toolsOn } from "../mcp/calls.js";
import { createMcpServer } from "../mcp/server.js";
import type { Admission, AgentLookup } from "./limits.js";
import { agentsByToken } from "./limits.js";
import { healthOf, metricsOf } from "./monitoring.js";
import { openApiDescription } from "./openapi.js";
import { explanation, listQuery } from "./schemas.js";
import { storeRoutes } from "./store-routes.js";

export interface Env {
  Bindings: HttpBindings;
  Variables: { caller: Caller; admission: Admission; sent: Buffer };
}

const REFUSAL_STATUS: Record<string, 400 | 413> = { invalid_json: 400, invalid_request: 400, too_large: 413 };
/** Refusals that may pass if the same request comes again. A full queue takes a person to empty. */
const RETRY_AFTER_SECONDS: Record<string, number> = { rate_limited: 1, busy: 1, queue_full: 60 };

export function createApp(gate: Gate, publishers: Publishers, logError: (message: string) => void): Hono<Env> {
  const app = new Hono<Env>({ strict: false });
  app.use(async (context, next) => {
    await next();
    // Git asks without a token first, so a request that has none is no news.
    if (context.res.status === 401 && context.req.header("Authorization"))
      gate.warn(`Refused an unknown token from ${context.env.incoming.socket.remoteAddress}.`);
    await skipUnreadBody(context.env.incoming);
  });

  const description = openApiDescription();
  app.get("/openapi.json", (context) => context.json(description));
  app.get("/healthz", (context) => {
    const health = healthOf(gate);
    return context.json(health, health.status === "ok" ? 200 : 503);
  });
  app.get("/metrics", (context) =>
    context.body(metricsOf(gate), 200, { "Content-Type": "text/plain; version=0.0.4; charset=utf-8" }),
  );

  const agentFor = agentsByToken(() => gate.config.http?.agents ?? []);
  const [admit, receive] = [admitting(agentFor), receiving(agentFor)];
  app.post("/v1/changes", admit, receive, async (context) => {
    const { sent } = context.var;
    const key = context.req.header("Idempotency-Key");
    const session = sessionInHeader(context.req.header(SESSION_HEADER));
    if (session instanceof Refusal) return respond(context, refused(session));
    const resends = context.req.header(RESENDS_HEADER);
    const options = { keepFiles: false, session, resends, retry: key ? { key, sent } : undefined };
    return respond(context, await proposeAs(gate, context.var.caller, readRequestJson(sent), options));
  });
  app.get("/v1/changes", admit, async (context) => {
    const { data, error } = listQuery.safeParse(context.req.query());
    if (error) {
      const problem = `Fix the parameter ${quoted(String(error.issues[0]?.path[0]))}. ${error.issues[0]?.message}.`;
      return context.json(failed({ code: "invalid_request", error: problem }), 400);
    }
    const { total, changes } = await listChanges(gate, { ...data, ...scopeOf(gate, context.var.caller) });
    return context.json({ total, changes: changes.map(summaryOf) });
  });
  app.get("/v1/changes/:id", admit, async (context) => {
    const change = await changeFor(gate, context.var.caller, context.req.param("id"));
    return change instanceof Refusal ? context.json(failed(change), 404) : context.json(change);
  });
  app.patch("/v1/changes/:id", admit, receive, async (context) => {
    const { sent } = context.var;
    const { data } = explanation.strict().safeParse(readRequestJson(sent));
    const error = 'Send {"summary": "…"} and nothing else. To change the lines, propose again with "revises".';
    if (!data) return context.json(failed({ code: "invalid_request", error }), 400);
    return respondOnOwn(context, await explainAs(gate, context.var.caller, context.req.param("id"), data.summary));
  });
  app.delete("/v1/changes/:id", admit, async (context) =>
    respondOnOwn(context, await withdrawAs(gate, context.var.caller, context.req.param("id"))),
  );
  app.route("/", storeRoutes(gate, publishers, admit, receive));
  // A web page can reach a port on loopback or in a private network through the browser that shows it.
  app.use(
    "/mcp",
    async (context, next) => originValidationResponse(context.req.raw, localhostAllowedOrigins()) ?? next(),
  );
  app.post("/mcp", admit, receive, async (context) => {
    const { sent } = context.var;
    const tools = toolsOn(gate, context.var.caller, context.req.header("Idempotency-Key"));
    return answerMcp(context.req.raw, sent, createMcpServer(tools, logError));
  });

  for (const [path, operations] of Object.entries(description.paths)) {
    const allowed = Object.keys(operations).join(", ").toUpperCase();
    const failure = failed({ code: "wrong_method", error: `This route takes only ${allowed}.` });
    app.all(path.replace("{id}", ":id"), (context) => context.json(failure, 405, { Allow: allowed }));
  }
  app.notFound((context) =>
    context.json(failed({ code: "no_route", error: "There is no such route. /openapi.json describes them." }), 404),
  );
  app.onError((error, context) => {
    const failure = failureOf(error, logError);
    // A fault names paths on this machine, which are not for whoever can reach the port.
    return context.json(context.var.caller ? failure : { ...failure, error: "See the gateway's log." }, 500);
  });
  return app;
}

function admitting(agentFor: AgentLookup): MiddlewareHandler<Env> {
  return async (context, next) => {
    const agent = agentFor(context.req.header("Authorization"));
    if (!agent) return unauthorized(context);
    const admission = agent.allowance.admit();
    if (typeof admission === "string") {
      const error = `An agent may make ${admission}. Nothing was done. Wait a second, and send it again.`;
      return respond(context, refused({ code: "rate_limited", error }));
    }
    context.set("caller", agent.caller);
    context.set("admission", admission);
    try {
      await next();
    } finally {
      admission.end();
    }
  };
}

/** An upload can take minutes, so the token is looked up again once the body is there. */
function receiving(agentFor: AgentLookup): MiddlewareHandler<Env> {
  return async (context, next) => {
    const sent = await readBody(context.env.incoming, context.var.admission);
    if (sent instanceof Refusal) return respond(context, refused(sent));
    const agent = agentFor(context.req.header("Authorization"));
    if (!agent) return unauthorized(context);
    context.set("caller", agent.caller);
    context.set("sent", sent);
    return next();
  };
}

function unauthorized(context: Context): Response {
  const error = 'The token is missing or unknown. Send "Authorization: Bearer TOKEN", with one from http.agents.';
  return context.json(failed({ code: "unauthorized", error }), 401, { "WWW-Authenticate": "Bearer" });
}

function respond(context: Context, answer: ProposalResult): Response {
  if (answer.status === "pending") return context.json(answer, 202, { Location: `/v1/changes/${answer.id}` });
  if (answer.success) return context.json(answer);
  const seconds = RETRY_AFTER_SECONDS[answer.code];
  if (seconds) return context.json(answer, 429, { "Retry-After": String(seconds) });
  return context.json(answer, REFUSAL_STATUS[answer.code] ?? 422);
}

function respondOnOwn(context: Context, result: OwnChangeResult): Response {
  if (result.success) return context.json(result);
  return context.json(result, result.code === "not_found" ? 404 : (REFUSAL_STATUS[result.code] ?? 409));
}

const SMALL_BODY_BYTES = 64 * 1024;
const DRAIN_MS = 2000;

const TOO_LARGE = new Refusal(
  "too_large",
  "The request is larger than 48 MiB, so nothing was saved. A skill may hold 16 MiB: split it.",
);

/** A large body is left unread until there is room for it, so it waits in the sender's memory and not in ours. */
async function readBody(incoming: IncomingMessage, admission: Admission): Promise<Buffer | Refusal> {
  if (Number(incoming.headers["content-length"]) > MAX_REQUEST_BYTES) return TOO_LARGE;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      if (size > MAX_REQUEST_BYTES) return TOO_LARGE;
      if (size > SMALL_BODY_BYTES) await admission.roomForLargeBody();
      chunks.push(chunk);
    }
  } catch {
    return new Refusal("invalid_request", "The connection closed before the request's end. Send it again.");
  }
  return Buffer.concat(chunks);
}

/**
 * Many clients read nothing until they have sent everything, and would see a broken pipe in place of an early answer.
 */
async function skipUnreadBody(incoming: IncomingMessage): Promise<void> {
  if (incoming.complete || incoming.method === "GET") return;
  await finished(incoming.resume(), { signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => {});
}

/** One exchange, in either era of the protocol. There are no sessions, so a restart goes unnoticed. */
async function answerMcp(request: Request, body: Buffer, server: McpServer["server"]): Promise<Response> {
  const parsedBody = readRequestJson(body);
  if (parsedBody instanceof Refusal) {
    return protocolError(ProtocolErrorCode.ParseError, "The body is not JSON. Send one JSON-RPC message.");
  }
  if (Array.isArray(parsedBody)) {
    // It would count as one request against the limits, whatever it holds.
    return protocolError(ProtocolErrorCode.InvalidRequest, "Batches are not taken. Send one message a request.");
  }
  if (!(await isLegacyRequest(request, parsedBody))) {
    // The tools never change, so there is nothing to subscribe to.
    return createMcpHandler(() => server, { legacy: "reject", maxSubscriptions: 0 }).fetch(request, { parsedBody });
  }
  // The SDK's own fallback opens a stream and returns before the tool has run, which would slip past the limits.
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request, { parsedBody });
  } finally {
    await server.close();
  }
}

function protocolError(code: number, message: string): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status: 400 });
}
