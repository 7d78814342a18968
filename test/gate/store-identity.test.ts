import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apply, controlSkill, discard, propose } from "../../src/gate/index.js";
import { driftChecks } from "../support/drift.js";
import { DEPLOY, eventually, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const EDITED = DEPLOY.replace("slow", "dear");
const owner = { by: { name: "owner", via: "cli" } };
const named = (name, dir = "skills") => ({
  skills: { dir: "main" },
  stores: { [name]: { dir, evolution_mode: "confirm" } },
});

/** The store "work", with a waiting change, a pinned skill and an outside edit. */
async function inUse() {
  const sandbox = new Sandbox(named("work"), { [FILE]: DEPLOY, "frozen/SKILL.md": skillText("frozen") });
  const { gate, reports } = await driftChecks(sandbox);
  const waiting = await propose(gate, REPLICAS, { origin: "mcp", store: "work" });
  await controlSkill(gate, "pin", "frozen", owner);
  sandbox.write(FILE, EDITED);
  const [report] = await reports();
  return { sandbox, waiting: waiting.id, report: report.id };
}

test.each([
  ["has a new name", "team", "skills"],
  ["has been moved", "work", "moved"],
])("a store that %s keeps its changes, pins, history and what was approved", async (_, store, dir) => {
  const { sandbox, waiting, report } = await inUse();
  renameSync(sandbox.store, join(sandbox.root, dir));
  sandbox.configure(named(store, dir));
  const { gate, reports } = await driftChecks(sandbox);

  expect(await reports()).toMatchObject([{ id: report, store }]);
  expect(await propose(gate, patch("check", "test", "frozen"), { origin: "mcp", store })).toMatchObject({
    code: "pinned",
  });
  expect(await discard(gate, report, owner)).toMatchObject({ success: true, state: "discarded" });
  expect(await apply(gate, waiting, owner)).toMatchObject({ state: "applied" });
  expect(sandbox.read(`../${dir}/${FILE}`)).toBe(DEPLOY.replace("2 replicas", "3 replicas"));
  expect(gate.history.read({ stores: [store], limit: 1 }).total).toBe(gate.history.read({ limit: 1 }).total);
});

test("two stores that swap names keep their own changes", async () => {
  const stores = (first, second) => ({
    skills: { dir: "main" },
    stores: { [first]: { dir: "skills", evolution_mode: "confirm" }, [second]: { dir: "other" } },
  });
  const sandbox = new Sandbox(stores("a", "b"));
  sandbox.write("../other/devops/deploy/SKILL.md", DEPLOY);
  const { id } = await (await sandbox.gateway()).propose(REPLICAS, { store: "a" });
  sandbox.configure(stores("b", "a"));

  await (await sandbox.gateway()).apply(id);
  expect([sandbox.read().includes("3 replicas"), sandbox.read(`../other/${FILE}`)]).toEqual([true, DEPLOY]);
});

test.each([
  ["a mistyped folder", named("work", "skils")],
  ["another folder that exists", named("work", "other")],
  ["drift being off", { skills: { dir: "main" }, stores: { work: { dir: "skills", evolution_mode: "auto" } } }],
])("a moment of %s does not approve an outside edit", async (_, settings) => {
  const { sandbox, report, waiting } = await inUse();
  mkdirSync(join(sandbox.root, "other"));
  sandbox.configure(settings);
  await driftChecks(sandbox);
  sandbox.configure(named("work"));
  const { gate, reports, state } = await driftChecks(sandbox);

  expect([await reports(), state(waiting)]).toMatchObject([[{ id: report }], "pending"]);
  await discard(gate, report, owner);
  expect(sandbox.read()).toBe(DEPLOY);
});

test("a revert in a store that has left the config says that nothing was reverted", async () => {
  const { sandbox, report } = await inUse();
  sandbox.configure({ skills: { dir: "main" } });

  const outcome = await (await sandbox.gateway()).discard(report);
  expect(outcome).toMatchObject({
    success: false,
    state: "expired",
    error: expect.stringContaining("nothing was reverted"),
  });
  sandbox.configure(named("work"));
  expect([sandbox.read(), await (await driftChecks(sandbox)).reports()]).toMatchObject([
    EDITED,
    [{ skillName: "deploy" }],
  ]);
});

test("serve stops, and says why, when its state folder is deleted", async () => {
  const sandbox = new Sandbox();
  const gateway = await sandbox.gateway();
  const { id } = await gateway.propose(REPLICAS);
  const serving = sandbox.start(["serve"]);
  await eventually(() => expect(serving.stdout).toContain(id));
  rmSync(join(sandbox.root, "state"), { recursive: true });

  await expect(gateway.apply(id)).rejects.toThrow("deleted or replaced");
  expect([await serving.exited, serving.stderr, sandbox.read()]).toEqual([
    3,
    expect.stringContaining("deleted or replaced"),
    DEPLOY,
  ]);
});
