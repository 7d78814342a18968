import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { watchedSkills } from "../../src/gate/baseline.js";
import { allOpen, decideAll } from "../../src/gate/decide/bulk.js";
import { apply, discard } from "../../src/gate/decide/decide.js";
import { undo } from "../../src/gate/decide/undo.js";
import { prepareBaseline } from "../../src/gate/drift/accept.js";
import { checkDrift } from "../../src/gate/drift/report.js";
import { permitOrPropose } from "../../src/gate/propose/permit.js";
import { propose } from "../../src/gate/propose/propose.js";
import { startUpkeep } from "../../src/gate/upkeep.js";
import { recordWrite } from "../../src/gate/write/permits.js";
import { fastClock } from "../support/drift.js";
import { create, DEPLOY, eventually, patch, Sandbox, skillText } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const EDITED = DEPLOY.replace("slow", "dear");
const owner = { by: { name: "owner", via: "cli" } };

async function watched(settings = {}, files?) {
  const sandbox = new Sandbox(settings, files);
  const gate = await sandbox.gate();
  const [store] = gate.stores;
  await prepareBaseline(gate, store);
  const open = () => gate.ledger.changes.list({ limit: 99, origin: "drift" });
  const reports = async () => {
    for (const folder of watchedSkills(gate, store)) await checkDrift(gate, store, folder);
    return open();
  };
  return { sandbox, gate, reports, open };
}

test("an outside edit is reported and left in place; its revert can be undone", async () => {
  const { sandbox, gate, reports } = await watched();
  expect(await reports()).toEqual([]);
  sandbox.write(FILE, EDITED);
  const [{ id }] = await reports();
  expect(sandbox.read()).toBe(EDITED);
  await discard(gate, id, owner);
  expect([sandbox.read(), await reports()]).toEqual([DEPLOY, []]);
  await undo(gate, id, owner);
  expect([sandbox.read(), await reports()]).toMatchObject([EDITED, [{ id }]]);
  await apply(gate, id, owner);
  expect([sandbox.read(), await reports()]).toEqual([EDITED, []]);
});

test.each([
  ["added", (sandbox) => sandbox.write("fresh/SKILL.md", skillText("fresh"))],
  ["removed", (sandbox) => rmSync(join(sandbox.store, "devops"), { recursive: true })],
  ["left without its SKILL.md", (sandbox) => rmSync(join(sandbox.store, FILE))],
])("a skill that was %s is reported, and reverting puts the store back", async (_, edit) => {
  const { sandbox, gate, reports } = await watched(
    {},
    { [FILE]: DEPLOY, "devops/deploy/a.md": "A", "other/SKILL.md": skillText("other") },
  );
  const before = sandbox.files();
  edit(sandbox);
  const [{ id }] = await reports();
  await discard(gate, id, owner);
  expect([sandbox.files(), await reports()]).toEqual([before, []]);
});

test("a revert never takes an edit that its card did not show", async () => {
  const { sandbox, gate, reports } = await watched();
  sandbox.write(FILE, EDITED);
  const [{ id }] = await reports();
  sandbox.write(FILE, `${EDITED}More.\n`);
  expect(await discard(gate, id, { ...owner, revision: 1 })).toMatchObject({ code: "outdated" });
  expect(await decideAll(gate, "discard", allOpen(gate), owner)).toMatchObject([{ code: "left_out" }]);
  expect(sandbox.read()).toBe(`${EDITED}More.\n`);
});

test("approving other lines of the file does not make an outside edit good", async () => {
  const { sandbox, gate, reports } = await watched();
  sandbox.write(FILE, EDITED);
  await apply(gate, (await propose(gate, patch("2 replicas", "3 replicas"), { origin: "mcp" })).id, owner);
  const [{ id }] = await reports();
  await discard(gate, id, owner);
  expect(sandbox.read()).toBe(DEPLOY.replace("2 replicas", "3 replicas"));
});

test("a report says so when its revert would take an approved change too", async () => {
  const { sandbox, gate, reports } = await watched();
  sandbox.write(FILE, DEPLOY.replace("Build", "Pull"));
  const { id } = await propose(gate, patch("2 replicas", "3 replicas"), { origin: "mcp" });
  await apply(gate, id, owner);
  expect((await reports())[0].review.notes).toMatchObject([{ text: expect.stringContaining(id) }]);
});

test("the gate's writes, permitted writes, Hermes' housekeeping and scratch files are no drift", async () => {
  const files = {
    [FILE]: DEPLOY,
    "idle/SKILL.md": skillText("idle"),
    "shipped/SKILL.md": skillText("shipped"),
    ".bundled_manifest": "shipped:aa\n",
  };
  const { sandbox, gate, reports } = await watched({ skills: { evolution_mode: "auto", drift: "report" } }, files);
  const { id } = await propose(gate, create("fresh"), { origin: "mcp" });
  await propose(gate, create("kept"), { origin: "mcp" });
  await undo(gate, id, owner);
  expect(await permitOrPropose(gate, patch("slow", "dear"), { origin: "codex", key: "call" })).toBe("permitted");
  sandbox.write(FILE, EDITED);
  expect(await reports()).toEqual([]);
  expect(await recordWrite(gate, "call")).toMatchObject({ status: "applied" });

  mkdirSync(join(sandbox.store, ".archive"));
  renameSync(join(sandbox.store, "idle"), join(sandbox.store, ".archive/idle"));
  sandbox.write("shipped/SKILL.md", skillText("shipped", "Updated.\n"));
  sandbox.write(".bundled_manifest", "shipped:bb\n");
  sandbox.write("bought/SKILL.md", skillText("bought"));
  sandbox.write(".hub/lock.json", JSON.stringify({ installed: { bought: { content_hash: "cc" } } }));
  for (const name of [".SKILL.md.swp", "SKILL.md~", ".DS_Store", "__pycache__/a.pyc"])
    sandbox.write(`devops/deploy/${name}`, "x");
  expect(await reports()).toEqual([]);

  sandbox.write("shipped/SKILL.md", skillText("shipped", "By hand.\n"));
  expect(await reports()).toMatchObject([{ skillName: "shipped" }]);
});

test("a running gate notices edits, new folders and conflicts, and a vanished store is no deletion", async () => {
  const { sandbox, gate, open } = await watched();
  const { id } = await propose(gate, patch("slow", "cheap"), { origin: "mcp" });
  onTestFinished(startUpkeep(gate, [], fastClock()));
  sandbox.write(FILE, EDITED);
  await eventually(() => expect(gate.ledger.changes.byId(id).state).toBe("conflict"));
  sandbox.write("new/category/fresh/SKILL.md", skillText("fresh"));
  await eventually(() => expect(open().map(({ skillName }) => skillName)).toEqual(["deploy", "fresh"]));

  renameSync(sandbox.store, `${sandbox.store}-away`);
  mkdirSync(sandbox.store);
  await eventually(() => expect(sandbox.warnings.join()).toContain("has vanished"));
  expect(open().map(({ summary }) => summary)).toEqual(["edited outside the gate", "added outside the gate"]);
  renameSync(`${sandbox.store}-away`, sandbox.store);
  sandbox.write(FILE, DEPLOY);
  await eventually(() => expect(open().map(({ skillName }) => skillName)).toEqual(["fresh"]));
});
