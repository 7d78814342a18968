import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { create, eventually, REPLICAS, Sandbox } from "../support/sandbox.js";
import { HTTP_SETTINGS, serveOn, startGateway, TOKENS } from "./http-gateway.js";

const withAgents = (agents) => ({ ...HTTP_SETTINGS, http: { ...HTTP_SETTINGS.http, agents } });
const { builder, rival } = HTTP_SETTINGS.http.agents;

async function serving(sandbox) {
  const gateway = await serveOn(sandbox);
  const statusFor = async (token) =>
    (await gateway.send("/v1/changes", { headers: { authorization: `Bearer ${token}` } })).status;
  const untilRefused = (token) => eventually(async () => expect(await statusFor(token)).toBe(401));
  return { ...gateway, statusFor, untilRefused };
}

test("a token that is replaced in secrets.env gives way to the new one without a restart", async () => {
  const sandbox = new Sandbox(withAgents({ builder: { token: "${BUILDER}" } }));
  const save = (token) => writeFileSync(join(sandbox.root, "secrets.env"), `BUILDER=${token}\n`);
  save("first-test-token");
  const { statusFor, untilRefused } = await serving(sandbox);
  expect(await statusFor("first-test-token")).toBe(200);
  save("second-test-token");
  await untilRefused("first-test-token");
  expect(await statusFor("second-test-token")).toBe(200);
});

test("a rejected edit revokes a token and adds none", async () => {
  const sandbox = new Sandbox(HTTP_SETTINGS);
  const { statusFor, untilRefused } = await serving(sandbox);
  sandbox.configure({ ...withAgents({ rival, guest: { token: "guest-test-token" } }), gaurd: {} });
  await untilRefused(TOKENS.builder);
  expect([await statusFor(TOKENS.rival), await statusFor("guest-test-token")]).toEqual([200, 401]);
});

test("an upload that began before its token was revoked is refused", async () => {
  const sandbox = new Sandbox(withAgents({ builder, rival }));
  const { url, untilRefused } = await serving(sandbox);
  const headers = { authorization: `Bearer ${TOKENS.builder}`, expect: "100-continue" };
  const upload = request(`${url}/v1/changes`, { method: "POST", headers });
  await once(upload, "continue");
  sandbox.configure(withAgents({ rival }));
  await untilRefused(TOKENS.builder);
  const [response] = await once(upload.end(JSON.stringify(create("late"))), "response");
  expect(response.resume().statusCode).toBe(401);
});

test("/mcp refuses a web page of another host", async () => {
  const { send } = await serveOn(new Sandbox(HTTP_SETTINGS));
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const statusWith = async (headers) =>
    (await send("/mcp", { method: "POST", body, headers: { ...usual, ...headers } })).status;
  for (const origin of ["https://example.com", "http://localhost.example.com", "null"])
    expect(await statusWith({ origin })).toBe(403);
  expect([await statusWith({}), await statusWith({ origin: "http://localhost:6274" })]).toEqual([200, 200]);
});

test("both tokens of a rotation are one agent's, and any other is logged without its text", async () => {
  const agents = { builder: { token: [TOKENS.builder, TOKENS.rival] } };
  const { post, send, serve } = await startGateway({ http: { ...HTTP_SETTINGS.http, agents } });
  const { body } = await post(REPLICAS);
  expect(await send(`/v1/changes/${body.id}`, { as: "rival" })).toMatchObject({ body: { origin: "http:builder" } });
  expect(await send("/v1/changes", { as: "writer" })).toMatchObject({ status: 401 });
  await eventually(() => expect(serve.stderr).toContain("Refused an unknown token from 127.0.0.1."));
  expect(serve.stderr).not.toContain(TOKENS.writer);
});
