import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { metricsOf } from "../../src/agents/http/monitoring.js";
import { propose } from "../../src/gate/propose/propose.js";
import { MIGRATIONS } from "../../src/ledger/migrations/all.js";
import { checkHealth } from "../package/health-check.js";
import { create, eventually, Sandbox } from "../support/sandbox.js";
import { HTTP_SETTINGS, serveOn } from "./http-gateway.js";

const setSchema = async (sandbox, version) =>
  (await sandbox.gate()).ledger.database.run(`PRAGMA user_version = ${version}`);

test.each([
  {
    flag: "store_vanished",
    metric: "stores_vanished",
    cause: (sandbox) => renameSync(sandbox.store, `${sandbox.store}-unmounted`),
    container: "passes",
  },
  {
    flag: "config_rejected",
    metric: "config_rejected",
    cause: (sandbox) => sandbox.configure({ ...HTTP_SETTINGS, gaurd: {} }),
    container: "passes",
  },
  {
    flag: "ledger_newer",
    metric: "ledger_newer",
    cause: (sandbox) => setSchema(sandbox, MIGRATIONS.length + 1),
    container: "fails",
  },
])(
  "/healthz and the metrics show $flag, and the image's check $container",
  async ({ flag, metric, cause, container }) => {
    const sandbox = new Sandbox(HTTP_SETTINGS);
    const { url, send, post } = await serveOn(sandbox);
    const get = (path) => send(path, { as: null });
    await post(create("first"));
    expect((await get("/metrics")).body).toContain(`\nskillgate_${metric} 0\n`);

    await cause(sandbox);
    await eventually(async () => expect((await get("/healthz")).status).toBe(503));
    expect((await get("/healthz")).body).toEqual({ status: "degraded", platforms: {}, [flag]: true });
    const metrics = (await get("/metrics")).body;
    expect(metrics).toContain(`\nskillgate_${metric} 1\n`);
    expect(metrics).not.toContain(sandbox.root);
    expect((await checkHealth(url, sandbox))[0]).toBe(container === "passes" ? 0 : 1);
  },
);

test("a label is escaped", async () => {
  const sandbox = new Sandbox({ projects: { under: "code", evolution_mode: "confirm" } });
  const store = join(sandbox.root, 'code/my "new" \\ app/.claude/skills');
  mkdirSync(store, { recursive: true });
  const gate = await sandbox.gate();
  await propose(gate, create("notes"), { origin: "cli", store });
  expect(metricsOf(gate)).toContain('{store="code/my \\"new\\" \\\\ app/.claude/skills",state="pending"} 1\n');
});
