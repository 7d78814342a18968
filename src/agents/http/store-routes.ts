import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { Transform } from "node:stream";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { modelBriefing } from "../../briefing.js";
import { HEAD_WAIT_MS, type Head } from "../../fleet/client.js";
import type { Publisher, Publishers } from "../../fleet/publisher.js";
import type { Gate } from "../../gate/index.js";
import { failed, scopeOf } from "../caller.js";
import type { Env } from "./routes.js";

/** What a follower asks of its gateway besides changes. `admit` and `receive` are those of the other routes. */
export function storeRoutes(
  gate: Gate,
  publishers: Publishers,
  admit: MiddlewareHandler<Env>,
  receive: MiddlewareHandler<Env>,
) {
  const app = new Hono<Env>({ strict: false });
  const run = randomUUID();
  const onStore =
    (answer: (context: Context<Env>, publisher: Publisher) => Promise<Response>) => (context: Context<Env>) => {
      const publisher = publishers.of(context.var.caller.store);
      return publisher instanceof Refusal ? context.json(failed(publisher), 403) : answer(context, publisher);
    };

  app.get(
    "/v1/store/head",
    admit,
    onStore(async (context, publisher) => {
      const { have, after } = context.req.query();
      if (have !== undefined) publisher.report(context.var.caller.origin.slice("http:".length), have.slice(0, 40));
      const commit = await publisher.headAfter(after, HEAD_WAIT_MS);
      return context.json({ commit, run, ignore: publisher.store.ignore } satisfies Head);
    }),
  );
  app.get("/v1/briefing", admit, async (context) =>
    context.json({ text: await modelBriefing(gate, scopeOf(gate, context.var.caller)) }),
  );

  // Git sends a password only when it is asked for one. No other route takes one, since a browser would remember it.
  app.use("/v1/store.git/*", async (context, next) => {
    const { headers } = context.req.raw;
    const credentials = /^Basic +(\S+)$/i.exec(headers.get("Authorization") ?? "")?.[1];
    const password = credentials && /:([ -~]+)$/.exec(Buffer.from(credentials, "base64").toString())?.[1];
    if (password) headers.set("Authorization", `Bearer ${password}`);
    await next();
    if (context.res.status === 401) context.header("WWW-Authenticate", 'Basic realm="skillgate"');
  });
  const uploadPack = onStore((context, publisher) => answerGit(gate, context, publisher));
  app.get("/v1/store.git/info/refs", admit, (context) => {
    if (context.req.query("service") === "git-upload-pack") return uploadPack(context);
    return context.text("This repository can only be fetched. Propose changes with skillgate.\n", 403);
  });
  app.post("/v1/store.git/git-upload-pack", admit, receive, uploadPack);
  return app;
}

/** The request keeps its place within the limits until all of the answer is sent. */
async function answerGit(gate: Gate, context: Context<Env>, publisher: Publisher): Promise<Response> {
  const {
    req: request,
    env,
    var: { admission, sent },
  } = context;
  const gone = new AbortController();
  env.outgoing.once("close", () => gone.abort());
  await publisher.head();
  await admission.roomForGit();
  const variables = {
    REQUEST_METHOD: sent ? "POST" : "GET",
    PATH_INFO: sent ? "/git-upload-pack" : "/info/refs",
    QUERY_STRING: sent ? "" : "service=git-upload-pack",
    CONTENT_TYPE: request.header("Content-Type") ?? "",
    CONTENT_LENGTH: String(sent?.length ?? ""),
    HTTP_CONTENT_ENCODING: request.header("Content-Encoding") ?? "",
    HTTP_GIT_PROTOCOL: request.header("Git-Protocol") ?? "",
  };
  try {
    if (!gone.signal.aborted) await publisher.repository.serve(variables, sent, fromCgi(env.outgoing), gone.signal);
  } catch (error) {
    env.outgoing.destroy();
    if (!gone.signal.aborted) gate.warn(messageOf(await publisher.repository.faultOf("serve the skills", error)));
  }
  return RESPONSE_ALREADY_SENT;
}

/** A CGI program writes its headers, an empty line and the body. */
function fromCgi(response: ServerResponse): Transform {
  let start = Buffer.alloc(0);
  const body = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      if (response.headersSent) return done(null, chunk);
      start = Buffer.concat([start, chunk]);
      const end = start.indexOf("\r\n\r\n");
      if (end < 0) return done();
      const lines = start.toString("latin1", 0, end).split("\r\n");
      const { Status: status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
      response.writeHead(Number.parseInt(status, 10), headers);
      done(null, start.subarray(end + 4));
    },
  });
  body.pipe(response);
  return body;
}
