import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";

import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { loadConfig } from "../../src/load-config.js";
import { serveOn } from "../agents/http-gateway.js";
import { eventually, Sandbox } from "../support/sandbox.js";
import { checkHealth } from "./health-check.js";

afterEach(() => vi.unstubAllEnvs());

describe("the compose example", () => {
  const { gateway, agent } = parse(readFileSync("deploy/compose.yaml", "utf8")).services;

  function gatewayConfig() {
    for (const name of Object.keys(gateway.environment)) vi.stubEnv(name, `value-of-${name}`);
    return loadConfig("deploy/config/config.yaml");
  }

  test("its config loads with the gateway's variables, holds every change, and fits the volumes", () => {
    const { unset, stores, stateDir, approvers } = gatewayConfig();
    expect(unset).toEqual([]);
    expect(stores).toMatchObject([{ mode: "confirm", rules: [] }]);
    expect(approvers).toEqual([{ name: "owner", accounts: { telegram: [] } }]);
    expect(gateway.volumes).toEqual(["./config:/etc/skillgate:ro", `state:${stateDir}`, `skills:${stores[0].dir}`]);
  });

  test("the agent has the skills read-only, and a way to propose", () => {
    const { host, port, agents } = gatewayConfig().http;
    expect(agent.volumes).toMatchObject([{ source: "skills", read_only: true }]);
    expect(agent.environment).toEqual({ SKILLGATE_URL: `http://gateway:${port}`, SKILLGATE_TOKEN: "${AGENT_TOKEN:?}" });
    expect([host, agents]).toMatchObject(["0.0.0.0", [{ tokens: ["value-of-AGENT_TOKEN"] }]]);
  });
});

describe("the image's health check", () => {
  async function serverAnswering(status) {
    const server = createServer((_, response) => response.writeHead(status).end()).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    return { url: `http://127.0.0.1:${server.address().port}`, close: () => once(server.close(), "close") };
  }

  test("passes during a chat outage, and fails once the gateway is dead", async () => {
    const outage = await serverAnswering(502);
    const sandbox = new Sandbox({ http: { listen: 0 }, telegram: { token: "1:token", api_url: outage.url } });
    const { serve, url } = await serveOn(sandbox);
    expect(await checkHealth(url, sandbox)).toEqual([0, expect.stringMatching(/^503 .*degraded/)]);
    await serve.stop("SIGKILL");
    expect(await checkHealth(url, sandbox)).toEqual([1, expect.stringContaining("No gateway runs")]);
  });

  test("passes for a gateway without http, and fails on an answer that is a fault", async () => {
    const sandbox = new Sandbox();
    const serve = sandbox.start(["serve"]);
    serve.child.stdin.end();
    await eventually(() => expect(serve.stderr).toContain("Gating the store"));
    const faulty = await serverAnswering(500);
    expect(await checkHealth(faulty.url, sandbox)).toEqual([1, "500 \n"]);
    await faulty.close();
    expect(await checkHealth(faulty.url, sandbox)).toEqual([0, "Running, without HTTP.\n"]);
  });
});
