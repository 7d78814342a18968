import * as z from "zod";
import { requestSchema } from "../../changes/request.js";
import { baseSchema } from "../../fleet/base.js";
import { headSchema, RESENDS_HEADER } from "../../fleet/client.js";
import { SESSION_HEADER } from "../gateway/session-header.js";
import { VERSION } from "../version.js";
import {
  answer,
  change,
  changeListSchema,
  changeStatus,
  explanation,
  failure,
  health,
  listQuery,
  ownChangeSchema,
} from "./schemas.js";

const SCHEMAS = {
  Request: requestSchema().extend({ base: baseSchema.optional() }),
  Answer: answer,
  Failure: failure,
  Change: change,
  ChangeStatus: changeStatus,
  ChangeList: changeListSchema,
  Explanation: explanation,
  OwnChange: ownChangeSchema,
  Health: health,
  Head: headSchema,
  Briefing: z.object({ text: z.string() }),
};

type SchemaName = keyof typeof SCHEMAS;

/** As input, which leaves objects open: a client made from this must not break when a field is added. */
function jsonSchemaOf(schema: z.ZodType) {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io: "input" });
  return described;
}

function json(description: string, ...names: SchemaName[]) {
  const refs = names.map((name) => ({ $ref: `#/components/schemas/${name}` }));
  return { description, content: { "application/json": { schema: refs.length > 1 ? { anyOf: refs } : refs[0] } } };
}

const WITH_TOKEN = {
  401: json("The token is missing or unknown.", "Failure"),
  429: {
    ...json("Too many requests, or the store's max_pending is reached.", "Answer"),
    headers: { "Retry-After": { description: "Seconds to wait.", schema: { type: "integer" } } },
  },
  500: json("A fault on the gateway's machine.", "Failure"),
};

const propose = {
  operationId: "propose",
  summary: "Propose a change. It returns at once.",
  parameters: [
    {
      name: "Idempotency-Key",
      in: "header",
      description: "The same key with the same body gets the same answer for 30 days, and nothing happens twice.",
      schema: { type: "string" },
    },
    {
      name: SESSION_HEADER,
      in: "header",
      description:
        'The session behind the request, as JSON in base64: {"agent", "id", "commands": [{"command", "result", "onlyFailed"}]}, with at most 20 commands. Those that the change does not add are dropped.',
      schema: { type: "string" },
    },
    {
      name: RESENDS_HEADER,
      in: "header",
      description:
        "The id that this request got before. If the gateway has lost it since, it waits for a person in every mode.",
      schema: { type: "string" },
    },
  ],
  requestBody: { required: true, ...json("One action, or several operations.", "Request") },
  responses: {
    200: json("Applied, unchanged or suppressed.", "Answer"),
    202: json("Pending: not saved yet.", "Answer"),
    400: json("Refused: it is no request.", "Answer"),
    413: json("Refused: the body, the skill or a file is too large.", "Answer"),
    422: json("Refused: the error says what to fix.", "Answer"),
    ...WITH_TOKEN,
  },
};

const list = {
  operationId: "listChanges",
  summary: "List this agent's changes, oldest first.",
  parameters: Object.entries(listQuery.shape).map(([name, each]) => ({
    name,
    in: "query",
    schema: jsonSchemaOf(each),
  })),
  responses: { 200: json("One page.", "ChangeList"), 400: json("A bad parameter.", "Failure"), ...WITH_TOKEN },
};

const get = {
  operationId: "getChange",
  summary: "Read one of this agent's changes, or the status of another's that it proposed too.",
  parameters: [{ name: "id", in: "path", required: true, schema: { type: "string" } }],
  responses: {
    200: json("The change as it stands now.", "Change", "ChangeStatus"),
    404: json("This agent has no such change.", "Failure"),
    ...WITH_TOKEN,
  },
};

const ON_OWN_CHANGE = {
  200: json("Done.", "OwnChange"),
  404: json("This agent has no such change.", "Failure"),
  409: json("It no longer waits, or also holds another's work.", "Failure"),
  ...WITH_TOKEN,
};

const patch = {
  operationId: "explainChange",
  summary: "Replace the summary of one of this agent's waiting changes.",
  parameters: get.parameters,
  requestBody: { required: true, ...json("The new summary.", "Explanation") },
  responses: { 400: json("The body is not a summary.", "Failure"), ...ON_OWN_CHANGE },
};

const withdraw = {
  operationId: "withdrawChange",
  summary: "Withdraw one of this agent's waiting changes.",
  parameters: get.parameters,
  responses: ON_OWN_CHANGE,
};

const head = {
  operationId: "head",
  summary: "Tell the latest commit of /v1/store.git, which is the store's approved history as a git repository.",
  parameters: Object.entries({
    have: "The commit that this machine holds, for the gateway's status.",
    after: "Wait up to ten seconds for another head than this commit.",
  }).map(([name, description]) => ({ name, description, in: "query", schema: { type: "string" } })),
  responses: { 200: json("The head.", "Head"), 403: json("The store is not shared.", "Failure"), ...WITH_TOKEN },
};

const briefing = {
  operationId: "briefing",
  summary: "Tell what this agent should know of its changes as a session starts.",
  responses: { 200: json("Text for a model, which may be empty.", "Briefing"), ...WITH_TOKEN },
};

const mcp = {
  operationId: "mcp",
  summary: "The Model Context Protocol, over Streamable HTTP without sessions.",
  requestBody: { required: true, content: { "application/json": { schema: { type: "object" } } } },
  responses: {
    200: { description: "A JSON-RPC response." },
    403: { description: "The Origin header names a host other than loopback." },
    ...WITH_TOKEN,
  },
};

const healthz = {
  operationId: "health",
  summary: "Each chat platform's connection, and whatever else needs a person.",
  security: [],
  responses: {
    200: json("All is well.", "Health"),
    503: json("A platform is not connected, or a flag names other trouble.", "Health"),
  },
};

const metrics = {
  operationId: "metrics",
  summary: "Metrics in Prometheus' text format.",
  security: [],
  responses: { 200: { description: "The metrics.", content: { "text/plain": { schema: { type: "string" } } } } },
};

export function openApiDescription() {
  return {
    openapi: "3.1.0",
    info: {
      title: "skillgate",
      version: VERSION,
      description: "Agents propose changes to skills here. A token fixes the store and the origin. No route decides.",
    },
    security: [{ agentToken: [] }],
    paths: {
      "/v1/changes": { post: propose, get: list },
      "/v1/changes/{id}": { get, patch, delete: withdraw },
      "/v1/store/head": { get: head },
      "/v1/briefing": { get: briefing },
      "/mcp": { post: mcp },
      "/healthz": { get: healthz },
      "/metrics": { get: metrics },
    },
    components: {
      securitySchemes: { agentToken: { type: "http", scheme: "bearer" } },
      schemas: Object.fromEntries(Object.entries(SCHEMAS).map(([name, schema]) => [name, jsonSchemaOf(schema)])),
    },
  };
}
