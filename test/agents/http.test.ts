import { renameSync, writeFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { create, DANGEROUS_LINE, DEPLOY, eventually, patch } from "../support/sandbox.js";
import { serveOn, startGateway, TOKENS } from "./http-gateway.js";

test("every answer has its status, and fits the OpenAPI description", async () => {
  const { sandbox, post, send } = await startGateway({ skills: { max_pending: 2 } });
  const description = (await send("/openapi.json", { as: null })).body;
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const fits = (content, value) =>
    ajv.validate({ ...content["application/json"].schema, components: description.components }, value);
  async function expectReply(sending, status, body, route = description.paths["/v1/changes"].post) {
    const reply = await sending;
    expect(reply).toMatchObject({ status, body });
    expect(fits(route.responses[status].content, reply.body), ajv.errorsText()).toBe(true);
    return reply;
  }
  const { post: proposing, get: listing } = description.paths["/v1/changes"];
  const reading = description.paths["/v1/changes/{id}"].get;
  expect([create("a"), { action: "nonsense" }].map((each) => fits(proposing.requestBody.content, each))).toEqual([
    true,
    false,
  ]);

  const held = await expectReply(post(patch("2 replicas", "3 replicas")), 202, { status: "pending", staged: true });
  await expectReply(post(create("style"), { as: "writer" }), 200, { status: "applied" });
  await expectReply(post({ action: "edit", name: "deploy", content: DEPLOY }), 200, { status: "unchanged" });
  await expectReply(post("{"), 400, { code: "invalid_json" });
  await expectReply(post({ action: "patch" }), 400, { code: "invalid_request" });
  await expectReply(post(patch("no such text", "x")), 422, { code: "no_match" });
  const blocked = await expectReply(post(create("leak", DANGEROUS_LINE)), 422, { code: "dangerous" });
  await expectReply(post(create("second")), 202, { status: "pending" });
  const full = await expectReply(post(create("third")), 429, { code: "queue_full" });
  expect(full.headers.get("retry-after")).toBe("60");
  await expectReply(post(create("third"), { as: null }), 401, { code: "unauthorized" });

  const change = await (await sandbox.gateway()).get(held.body.id);
  expect((await expectReply(send(held.headers.get("location")), 200, {}, reading)).body).toEqual(change);
  await expectReply(send("/v1/changes/20260101-000000"), 404, { code: "not_found" }, reading);
  await expectReply(send("/v1/changes?limit=1"), 200, { total: 2, changes: [change] }, listing);
  await expectReply(send("/v1/changes?offset=1"), 200, { changes: [{ skill_name: "second" }] }, listing);
  await expectReply(send("/v1/changes?state=refused&offset=3"), 200, { changes: [{ id: blocked.body.id }] }, listing);
  await expectReply(send("/v1/changes?state=open"), 400, { error: expect.stringContaining("pending") }, listing);
  await expectReply(send("/v1/changes?limit=-1"), 400, { error: expect.stringContaining("limit") }, listing);

  const { patch: explaining, delete: withdrawing } = description.paths["/v1/changes/{id}"];
  const onHeld = (method, { as, body } = {}) =>
    send(`/v1/changes/${held.body.id}`, { method, as, body: JSON.stringify(body) });
  await expectReply(onHeld("PATCH", { body: { summary: "more load" } }), 200, { state: "pending" }, explaining);
  await expectReply(onHeld("PATCH", { body: { summary: "x", state: "applied" } }), 400, {}, explaining);
  await expectReply(onHeld("DELETE", { as: "writer" }), 404, { code: "not_found" }, withdrawing);
  await expectReply(onHeld("DELETE"), 200, { state: "discarded" }, withdrawing);
  await expectReply(onHeld("PATCH", { body: { summary: "late" } }), 409, { code: "already_decided" }, explaining);
  await expectReply(onHeld("GET"), 200, { summary: "more load", cause: "withdrawn" }, reading);

  renameSync(sandbox.store, `${sandbox.store}-unmounted`);
  await expectReply(post(create("fourth")), 500, { code: "fault", error: expect.stringContaining("Mount or restore") });
});

test("a token fixes the store and the origin, shows only its own changes, and decides nothing", async () => {
  const { sandbox, post, send } = await startGateway();
  for (const authorization of ["", "Bearer", "Bearer wrong", `Bearer ${TOKENS.builder}x`, TOKENS.builder]) {
    for (const [method, path] of [
      ["POST", "/v1/changes"],
      ["GET", "/v1/changes"],
      ["GET", "/v1/changes/x"],
      ["POST", "/mcp"],
    ]) {
      const { status, headers } = await send(path, { method, headers: { authorization } });
      expect([status, headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
    }
  }

  const request = patch("2 replicas", "3 replicas");
  expect((await post({ ...request, store: "docs" })).body.error).toContain('"store" has no effect');
  const { id } = (await post({ ...request, summary: "the builder's words", origin: "cli" })).body;
  const path = `/v1/changes/${id}`;
  expect((await send(path)).body).toMatchObject({ origin: "http:builder", store: "default" });
  for (const as of ["rival", "writer"]) {
    expect((await send(path, { as })).status).toBe(404);
    expect((await send("/v1/changes", { as })).body).toEqual({ total: 0, changes: [] });
  }

  for (const method of ["POST", "PUT"]) expect((await send(path, { method })).status).toBe(405);
  expect((await send(`${path}/apply`, { method: "POST" })).status).toBe(404);
  expect((await send("/mcp")).headers.get("allow")).toBe("POST");

  expect((await post(request, { as: "rival" })).body.id).toBe(id);
  const status = { id, skill_name: "deploy", state: "pending", revision: 1 };
  expect((await send(path, { as: "rival" })).body).toEqual(status);
  await (await sandbox.gateway()).discard(id, { reason: "two is enough" });
  expect((await send(path, { as: "rival" })).body).toMatchObject({ state: "discarded", reason: "two is enough" });
});

test("a retry under one key happens once, at the same time or after a crash", async () => {
  const { sandbox, serve, post } = await startGateway({ skills: { evolution_mode: "auto" } });
  const request = patch("3. Run", "3. Wait.\n3. Run");
  const headers = { "idempotency-key": "attempt-1" };
  const [first, twin] = await Promise.all([post(request, { headers }), post(request, { headers })]);
  expect(first.body.status).toBe("applied");
  expect(twin.body).toEqual(first.body);

  await serve.stop("SIGKILL");
  const restarted = await serveOn(sandbox);
  expect((await restarted.post(request, { headers })).body).toEqual(first.body);
  expect(sandbox.read().match(/Wait/g)).toHaveLength(1);

  expect(await restarted.post(create("other"), { headers })).toMatchObject({
    status: 422,
    body: { code: "key_reused" },
  });
  expect((await restarted.post(create("other"), { headers, as: "rival" })).body.status).toBe("applied");
});

test("the server follows the config, and keeps the last good one", async () => {
  const { sandbox, settings, serve, post } = await startGateway();
  const suppressed = { status: 200, body: { status: "suppressed" } };
  sandbox.configure({ ...settings, skills: { evolution_mode: "readonly" } });
  await eventually(async () => expect(await post("not JSON")).toMatchObject(suppressed));
  writeFileSync(sandbox.config, "skills: [");
  await eventually(() => expect(serve.stderr).toContain("The config is broken"));
  expect(await post(create("later"))).toMatchObject(suppressed);
});

test("health follows the platform's connection, and metrics count without showing content", async () => {
  const { sandbox, telegram, post, send } = await startGateway();
  const expectHealth = (status, body) =>
    eventually(async () => {
      const reply = await send("/healthz", { as: null });
      expect([reply.status, reply.body]).toEqual([status, body]);
    });
  async function metrics() {
    const { body, headers } = await send("/metrics", { as: null });
    expect(headers.get("content-type")).toContain("text/plain; version=0.0.4");
    expect(body).toMatch(/^(# (HELP|TYPE) \w+ .+\n|\w+(\{\w+="\w+"(,\w+="\w+")*\})? [\d.]+\n)+$/);
    expect(body).not.toContain("private");
    const samples = [...body.matchAll(/^skillgate_(\S+) (\S+)$/gm)];
    return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
  }
  await expectHealth(200, { status: "ok", platforms: { telegram: "connected" } });
  expect(await metrics()).toMatchObject({
    'oldest_waiting_seconds{store="default"}': 0,
    'platform_connected{platform="telegram"}': 1,
    'delivery_failures_total{platform="telegram"}': 0,
  });

  telegram.fail(500);
  telegram.dropConnections();
  await expectHealth(503, { status: "degraded", platforms: { telegram: "reconnecting" } });
  await post(create("private-one"));
  await post(create("private-two"), { as: "writer" });
  await (await sandbox.gateway()).discard((await post(create("private-three"))).body.id, { reason: "private" });
  await eventually(async () =>
    expect((await metrics())['delivery_failures_total{platform="telegram"}']).toBeGreaterThan(0),
  );
  const during = await metrics();
  expect(during).toMatchObject({
    'changes_waiting{store="default",state="pending"}': 1,
    'changes_decided{store="default",state="discarded"}': 1,
    'changes_decided{store="docs",state="applied"}': 1,
    'platform_connected{platform="telegram"}': 0,
  });
  expect(during['oldest_waiting_seconds{store="default"}']).toBeGreaterThan(0);

  telegram.fail("none");
  await expectHealth(200, { status: "ok", platforms: { telegram: "connected" } });
});
