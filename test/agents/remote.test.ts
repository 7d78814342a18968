import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { chooseGateway } from "../../src/agents/gateway/gateway.js";
import { LocalGateway } from "../../src/agents/gateway/local.js";
import { RemoteGateway } from "../../src/agents/gateway/remote.js";
import { Fault } from "../../src/base/fault.js";
import { ConfigError } from "../../src/config/error.js";
import { create, DEPLOY, patch, skillText } from "../support/sandbox.js";
import { startGateway, TOKENS } from "./http-gateway.js";
import { connect, overStdio } from "./mcp-client.js";

const NO_CONFIG = { SKILLGATE_CONFIG: "/nonexistent/config.yaml" };

async function serverThat(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Answers 503, then 429, then passes the request on and loses the answer. From then on it works. */
async function unreliableProxy(target) {
  const keys = [];
  const url = await serverThat(async (request, response) => {
    const body = await buffer(request);
    const { host: _host, connection: _connection, "content-length": _length, ...headers } = request.headers;
    const attempt = keys.push(headers["idempotency-key"]);
    if (attempt <= 2) return response.writeHead(attempt === 1 ? 503 : 429, { "retry-after": "1" }).end();
    const reply = await fetch(target + request.url, { method: "POST", headers, body });
    const text = await reply.text();
    return attempt === 3 ? response.destroy() : response.writeHead(reply.status).end(text);
  });
  return { url, keys };
}

test("propose needs no local config, and exits as it does locally", async () => {
  const {
    sandbox,
    env: remote,
    send,
  } = await startGateway({
    stores: { docs: { dir: "docs-skills", evolution_mode: "readonly" } },
  });
  const env = { ...remote, ...NO_CONFIG };
  sandbox.write("../draft/rotate/SKILL.md", skillText("rotate"));
  const { id } = await sandbox.json(["propose", "--dir", join(sandbox.root, "draft/rotate"), "--summary", "why"], {
    env,
  });
  expect((await send(`/v1/changes/${id}`)).body).toMatchObject({ origin: "http:builder", summary: "why" });

  const run = (input, flags = [], more = {}) => sandbox.run(["propose", ...flags], { input, env: { ...env, ...more } });
  const failure = (code, text) => ({ code, stdout: "", stderr: expect.stringContaining(text) });
  expect(await run("{")).toEqual(failure(1, "Refused (invalid_json)"));
  expect((await run("{", [], { SKILLGATE_TOKEN: TOKENS.writer })).stdout).toContain("Nothing was saved");
  expect(await run(create("a"), ["--origin", "cli"])).toEqual(failure(2, "the token fixes"));
  expect(await run(create("a"), [], { SKILLGATE_TOKEN: "wrong" })).toEqual(failure(2, "does not know this token"));
  expect(await run(create("a"), [], { SKILLGATE_URL: `${env.SKILLGATE_URL}/mcp` })).toEqual(
    failure(3, "without /v1 or /mcp"),
  );
});

test("mcp offers the gateway's tools, keeps files, and reports a gateway that is down", async () => {
  const { sandbox, serve, env } = await startGateway();
  sandbox.write("devops/deploy/references/api.md", "notes\n");
  const { call } = await connect(overStdio({ ...env, ...NO_CONFIG }));
  expect(await call("skill_list")).toMatchObject({ skills: [{ name: "deploy" }] });
  expect(await call("skill_view", { name: "deploy" })).toMatchObject({ content: DEPLOY });
  const { id } = await call("skill_propose", create("rotate"));
  expect(await call("skill_status", { id })).toMatchObject({ state: "pending", origin: "http:builder" });
  const dropping = { action: "put", name: "deploy", files: { "SKILL.md": DEPLOY } };
  expect(await call("skill_propose", dropping)).toMatchObject({ code: "would_drop_files" });
  expect(await call("skill_propose", create("huge", "x".repeat(48 << 20)))).toMatchObject({ code: "too_large" });
  expect((await sandbox.run(["mcp", "--store", "docs"], { env })).code).toBe(2);

  await serve.stop();
  const unreachable = { code: "fault", error: expect.stringContaining('"skillgate serve" is running') };
  expect(await call("skill_propose", create("later"))).toMatchObject(unreachable);
});

test("retries share one key, so a request whose answer was lost is applied once", async () => {
  const { sandbox, url, env } = await startGateway({ skills: { evolution_mode: "auto" } });
  const [forPropose, forMcp] = [await unreliableProxy(url), await unreliableProxy(url)];
  const { call } = await connect(overStdio({ ...env, SKILLGATE_URL: forMcp.url }));
  const answers = await Promise.all([
    new RemoteGateway({ address: forPropose.url, token: TOKENS.builder }).propose(patch("3. Run", "3. Wait.\n3. Run")),
    call("skill_propose", patch("1. Build", "1. Wait.\n1. Build")),
  ]);
  expect(answers).toMatchObject([{ status: "applied" }, { status: "applied" }]);
  expect(sandbox.read().match(/Wait/g)).toHaveLength(2);
  for (const { keys } of [forPropose, forMcp]) expect(keys).toEqual(Array(4).fill(keys[0]));
});

test.each([
  ["stays silent", () => {}, "no answer within 0.2 s", 200],
  ["redirects", (_, response) => response.writeHead(308, { location: "/moved" }).end(), "HTTP 308"],
  ["is some other server", (_, response) => response.end('{"success": true}'), "gateway's own address"],
  ["has a fault", (_, response) => response.writeHead(500).end('{"error": "Free some space."}'), "Free some space."],
])("it is a fault when the gateway %s", async (_, handle, text, timeLimitMs?) => {
  const error = await new RemoteGateway({ address: await serverThat(handle), token: "token", timeLimitMs })
    .propose(create("a"))
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Fault);
  expect(error.message).toContain(text);
});

test("the environment names a gateway with both variables, or none with neither", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const from = (url, token) => {
    vi.stubEnv("SKILLGATE_URL", url).stubEnv("SKILLGATE_TOKEN", token);
    return chooseGateway({});
  };
  const urlFrom = async (url, token) => (await from(url, token)).remote.url;
  expect(await from("", "")).toBeInstanceOf(LocalGateway);
  expect(await urlFrom("http://127.0.0.1:8787/gate/", "token\n")).toBe("http://127.0.0.1:8787/gate");
  await expect(urlFrom("http://127.0.0.1:8787", "")).rejects.toThrow("SKILLGATE_TOKEN is not");
  await expect(urlFrom("", "token")).rejects.toThrow("SKILLGATE_URL is not");
  for (const url of ["localhost:8787", "127.0.0.1", "http://me:secret@127.0.0.1"]) {
    await expect(urlFrom(url, "token")).rejects.toThrow(ConfigError);
  }
});

test.each(["list", "update", "history", "show a1b2c3", "apply a1b2c3", "pin deploy"])(
  "%s refuses to answer from the local ledger while changes go to a remote gateway",
  async (command) => {
    const { sandbox, url, env } = await startGateway();

    const result = await sandbox.run(command.split(" "), { env });

    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(`${url}, which does not offer`) });
  },
);
