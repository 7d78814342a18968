import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { RemoteGateway } from "../../src/agents/gateway/remote.js";
import { patch, Sandbox } from "../support/sandbox.js";
import { startGateway, TOKENS } from "./http-gateway.js";
import { hookPayload, RESULTS, SESSION } from "./transcripts.js";

function writeThrough(env, session = {}) {
  const laptop = new Sandbox({ skills: { quote_sessions: true } });
  const input = hookPayload("codex", laptop.root, join(laptop.store, "release/SKILL.md"), session);
  return laptop.run(["hook", "codex"], { input, env });
}

test("a remote gateway learns how the added commands ended", async () => {
  const { env, send } = await startGateway();
  await writeThrough(env);
  const [change] = (await send("/v1/changes")).body.changes;
  expect(change.session).toEqual({ agent: "codex", id: "s1", commands: RESULTS });
  expect(change.warning).toContain("only ever failed");
});

test("neither words nor other commands are sent to it", async () => {
  const sent = [];
  const server = createServer(async (request, response) => {
    const session = Buffer.from(request.headers["skillgate-session"], "base64");
    sent.push(`${request.rawHeaders} ${session} ${await text(request)}`);
    response.end('{"success":true,"status":"unchanged","message":""}');
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const env = { SKILLGATE_URL: `http://127.0.0.1:${server.address().port}`, SKILLGATE_TOKEN: "any" };
  await writeThrough(env, { commands: [...SESSION.commands, ["cat diary.txt", 0]] });
  expect(sent).toEqual([expect.stringContaining('"result":"failed"')]);
  expect(sent[0]).not.toMatch(/stop using|will note|diary|srv\/shop/);
});

test("of what is reported, only the commands that the change adds are kept", async () => {
  const { url, send } = await startGateway();
  const executions = ["make image", "ls -l"].map((script) => ({ script, result: "succeeded" }));
  const session = { agent: "codex", id: "s1", read: async () => ({ executions, isComplete: true }) };
  const gateway = new RemoteGateway({ address: url, token: TOKENS.builder });
  const { id } = await gateway.propose(patch("Build the image.", "Run `make image`.\nls -l"), { session });
  const { body } = await send(`/v1/changes/${id}`);
  expect(body.session.commands).toEqual([{ command: "make image", result: "succeeded" }]);
});

test("a header that is not of the described shape is refused with its remedy", async () => {
  const { post } = await startGateway();
  const { status, body } = await post(patch("2 replicas", "3 replicas"), { headers: { "skillgate-session": "{}" } });
  expect([status, body.error]).toEqual([400, expect.stringContaining("leave it out")]);
});
