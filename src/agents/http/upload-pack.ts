import type { ServerResponse } from "node:http";
import { Transform, Writable } from "node:stream";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import { messageOf } from "../../base/fault.js";
import type { Publisher } from "../../fleet/publisher.js";
import { hashOf } from "../../skills/files.js";
import type { Env } from "./routes.js";

const MOST_KEPT = 32;
const LARGEST_KEPT_BYTES = 1024 * 1024;

type Serve = (output: Writable, signal: AbortSignal) => Promise<void>;

/**
 * Answers git's requests for a fetch. After an approval every follower asks the very same, so small answers are kept,
 * and git runs as often for a thousand machines as for one.
 */
export function uploadPack(warn: (message: string) => void) {
  const kept = new Map<string, Promise<Buffer | undefined>>();

  return async (context: Context<Env>, publisher: Publisher): Promise<Response> => {
    const { admission, sent } = context.var;
    const { outgoing } = context.env;
    const gone = new AbortController();
    outgoing.once("close", () => gone.abort());
    const variables = {
      REQUEST_METHOD: sent ? "POST" : "GET",
      PATH_INFO: sent ? "/git-upload-pack" : "/info/refs",
      QUERY_STRING: sent ? "" : "service=git-upload-pack",
      CONTENT_TYPE: context.req.header("Content-Type") ?? "",
      CONTENT_LENGTH: String(sent?.length ?? ""),
      HTTP_CONTENT_ENCODING: context.req.header("Content-Encoding") ?? "",
      HTTP_GIT_PROTOCOL: context.req.header("Git-Protocol") ?? "",
    };
    const serve: Serve = async (output, signal) => {
      await admission.roomForGit();
      if (!signal.aborted) await publisher.repository.serve(variables, sent, output, signal);
    };

    const key = JSON.stringify([publisher.store.id, await publisher.head(), variables, hashOf(sent ?? "")]);
    if (!kept.has(key)) kept.set(key, answerIfSmall(serve));
    const answering = kept.get(key);
    for (const oldest of [...kept.keys()].slice(0, -MOST_KEPT)) kept.delete(oldest);
    const answer = await answering;
    try {
      if (answer) fromCgi(outgoing).end(answer);
      else await serve(fromCgi(outgoing), gone.signal);
    } catch (error) {
      outgoing.destroy();
      if (!gone.signal.aborted) warn(messageOf(await publisher.repository.faultOf("serve the skills", error)));
    }
    return RESPONSE_ALREADY_SENT;
  };
}

/** Undefined for one that is large, or that fails. */
async function answerIfSmall(serve: Serve): Promise<Buffer | undefined> {
  const tooLarge = new AbortController();
  const chunks: Buffer[] = [];
  let size = 0;
  const write = (chunk: Buffer, _encoding: unknown, done: () => void) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LARGEST_KEPT_BYTES) tooLarge.abort();
    done();
  };
  return serve(new Writable({ write }), tooLarge.signal).then(
    () => Buffer.concat(chunks),
    () => undefined,
  );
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
