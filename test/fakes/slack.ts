import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { createSlackAdapter } from "../../adapters/slack/adapter.js";
import type { FakePlatform, SeenMessage } from "./platform.js";
import { createPeople } from "./slack/people.js";
import { createSocketMode } from "./slack/socket-mode.js";
import { specViolations } from "./slack/spec.js";
import { createWebApi } from "./slack/web-api.js";
import { BOT, CHANNELS, THREAD, TOKENS, USERS, Workspace } from "./slack/workspace.js";

/** Slack's Web API and Socket Mode on loopback. With `spec`, a corpus run also checks the method reference. */
export async function startSlackFake({ spec = false, origin: givenOrigin = "" } = {}) {
  const workspace = new Workspace();
  const calls: string[] = [];
  const silenced: ServerResponse[] = [];
  let failure: Parameters<FakePlatform["fail"]>[0] = "none";

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch((error) => {
      if (request.complete) workspace.violations.push(`${request.url} could not be read: ${error}`);
      response.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = givenOrigin || `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const socket = createSocketMode(server, workspace);
  const { echo, ...people } = createPeople(workspace, socket, origin);
  const api = createWebApi(workspace, origin, echo);
  const settings = { ...TOKENS, api_url: `${origin}/api/` };

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const body = await buffer(request);
    const [, route, name] = request.url.split("/");
    if (route === "api") calls.push(name);
    if (failure === "silence") return void silenced.push(response);
    if (failure !== "none") return response.writeHead(failure, failure === 429 ? { "retry-after": "1" } : {}).end();

    if (route === "api") {
      const args = Object.fromEntries(new URLSearchParams(body.toString()));
      if (spec && process.env.SKILLGATE_CORPUS) workspace.violations.push(...specViolations(name, args));
      const result = api.call(name, request.headers.authorization?.replace(/^Bearer ?/, ""), args);
      const headers = { "content-type": "application/json", "x-oauth-scopes": workspace.scopes.join(",") };
      return response.writeHead(200, headers).end(JSON.stringify(result));
    }
    const { ok } =
      route === "upload"
        ? api.receiveFile(name, await uploadedBytes(request, body))
        : api.respond(name, JSON.parse(body.toString()));
    response.writeHead(ok ? 200 : 404).end(ok ? "ok" : "refused");
  }

  const platform = {
    ...people,
    platform: "slack",
    users: USERS,
    channels: CHANNELS,
    thread: THREAD,
    mention: `<@${BOT.user}>`,
    settings,
    server,
    adapter(overrides?: Record<string, string>) {
      const { bot_token, app_token, api_url, proxy } = { ...settings, ...overrides };
      return createSlackAdapter({ botToken: bot_token, appToken: app_token, apiUrl: api_url, proxy });
    },
    connected: socket.connected,
    messages: () => workspace.seen(),
    answers: (user = USERS.owner) => workspace.answers.filter((answer) => answer.user === user).map(({ text }) => text),
    violations: workspace.violations,
    fail(how) {
      failure = how;
      if (how !== "silence") for (const response of silenced.splice(0)) response.destroy();
    },
    refuseUploads() {
      workspace.uploadsRefused = true;
    },
    deleteMessage(message) {
      workspace.behind(message).deleted = true;
    },
    setMember(channel, member) {
      if (member) workspace.members.add(channel);
      else workspace.members.delete(channel);
    },
    dropConnections: socket.drop,
    async close() {
      socket.drop();
      server.closeAllConnections();
      await Promise.all([socket.close(), new Promise((resolve) => server.close(resolve))]);
    },
  } satisfies FakePlatform;

  return {
    ...platform,
    /** The Web API methods that were called, oldest first. */
    calls,
    /** The thread that the latest private answer showed in. */
    answerThread: () => workspace.answers.at(-1)?.thread,
    requestRefresh: (reason = "refresh_requested") => socket.disconnect(reason),
    sockets: socket.count,
    /** Puts the workspace in an Enterprise Grid. `homes` gives the members whose home is another of its workspaces. */
    joinGrid(homes: Record<string, string>) {
      workspace.grid = homes;
    },
    /** Without a greeting, each new socket is closed at once. */
    setGreeting: socket.setGreeting,
    revoke: (token: keyof typeof TOKENS) => workspace.revoked.add(TOKENS[token]),
    lockThread: (message: SeenMessage) => workspace.lockedThreads.add(workspace.behind(message).ts),
    removeScope(scope: string) {
      workspace.scopes = workspace.scopes.filter((granted) => granted !== scope);
    },
  };
}

async function uploadedBytes(request: IncomingMessage, body: Buffer) {
  const form = await new Response(body, { headers: { "content-type": request.headers["content-type"] } }).formData();
  return Buffer.from(await (form.get("body") as Blob).arrayBuffer());
}
