import { randomUUID } from "node:crypto";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { Refusal } from "../../base/refusal.js";
import { modelBriefing } from "../../briefing.js";
import { HEAD_WAIT_MS, type Head } from "../../fleet/client.js";
import type { Publisher, Publishers } from "../../fleet/publisher.js";
import type { Gate } from "../../gate/index.js";
import { failed, scopeOf } from "../caller.js";
import type { Env } from "./routes.js";
import { uploadPack } from "./upload-pack.js";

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
  const answerGit = onStore(uploadPack((message) => gate.warn(message)));
  app.get("/v1/store.git/info/refs", admit, (context) => {
    if (context.req.query("service") === "git-upload-pack") return answerGit(context);
    return context.text("This repository can only be fetched. Propose changes with skillgate.\n", 403);
  });
  app.post("/v1/store.git/git-upload-pack", admit, receive, answerGit);
  return app;
}
