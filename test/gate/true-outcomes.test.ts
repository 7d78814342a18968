import { mkdirSync, renameSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { apply, catchUp, diffOf, discard, getChange, propose, undo } from "../../src/gate/index.js";
import { repository, SKILL } from "../git/repository.js";
import { driftChecks } from "../support/drift.js";
import { create, DEPLOY, patch, REPLICAS, Sandbox } from "../support/sandbox.js";
import { fileAt, fileStores, RULES } from "../support/single-files.js";

const by = { name: "owner", via: "cli" };
const DAY = 86_400_000;

test("an undo on a branch that lacks the change is refused, and works back on its own branch", async () => {
  const { sandbox, gate, run, decide } = await repository();
  run("branch", "older");
  const id = await decide();
  run("switch", "older");
  expect(await undo(gate, id, { by })).toMatchObject({
    success: false,
    state: "applied",
    error: expect.stringContaining('branch "main"'),
  });
  run("switch", "main");
  expect(await undo(gate, id, { by })).toMatchObject({ state: "undone" });
  expect(sandbox.read()).toBe(DEPLOY);
});

test.each(["no folder", "an empty folder"])("a delete goes on waiting while its volume leaves %s", async (left) => {
  const sandbox = new Sandbox(fileStores());
  const file = fileAt(sandbox, "claude/CLAUDE.md").write(RULES);
  const gate = await sandbox.gate();
  const { id } = await propose(gate, { action: "delete", name: file.path }, { origin: "mcp" });
  const [volume, away] = [join(sandbox.root, "claude"), join(sandbox.root, "away")];
  renameSync(volume, away);
  if (left === "an empty folder") mkdirSync(volume);
  expect(await apply(gate, id, { by })).toMatchObject({ success: false, state: "conflict" });

  if (left === "an empty folder") rmdirSync(volume);
  renameSync(away, volume);
  expect(await apply(gate, id, { by })).toMatchObject({ state: "applied" });
  expect(file.read()).toBeUndefined();
});

test("the revert of a committed outside edit is committed and pushed", async () => {
  const { sandbox, run, remote, log } = await repository({ push: true });
  const { gate, reports } = await driftChecks(sandbox);
  sandbox.write("devops/deploy/SKILL.md", `${DEPLOY}- A bad line.\n`);
  run("commit", "-am", "A bad line");
  run("push");
  await discard(gate, (await reports())[0].id, { by });
  await catchUp(gate);
  expect(log("main", remote)[0]).toBe("Revert drift deploy");
  expect(`${remote("show", `main:${SKILL}`)}\n`).toBe(DEPLOY);
});

test("the revert of an edit that git never had commits nothing", async () => {
  const { sandbox, log } = await repository();
  sandbox.write("untracked/SKILL.md", DEPLOY);
  const { gate, reports } = await driftChecks(sandbox);
  for (const skill of ["untracked", "devops/deploy"]) sandbox.write(`${skill}/SKILL.md`, `${DEPLOY}- A bad line.\n`);
  for (const { id } of await reports()) await discard(gate, id, { by });
  await catchUp(gate);
  expect(log()).toEqual(["Start"]);
});

test("the card of a patch to an untracked file says that all of it is pushed", async () => {
  const { sandbox, gate } = await repository({ push: true });
  sandbox.write("untracked/SKILL.md", DEPLOY);
  const notesOf = async (request) =>
    gate.changes.byId((await propose(gate, request, { origin: "mcp" })).id).review.notes;
  expect((await notesOf(patch("2 replicas", "3 replicas", "untracked")))[0]).toEqual({
    text: expect.stringContaining("the whole file is committed and pushed"),
    subjects: ["untracked/SKILL.md"],
  });
  expect(await notesOf(REPLICAS)).toEqual([]);
});

test("an undo of several changes, run again, leaves those that are undone already", async () => {
  const sandbox = new Sandbox({ skills: { evolution_mode: "auto" } });
  const gateway = await sandbox.gateway();
  const [first, second] = [(await gateway.propose(create("a"))).id, (await gateway.propose(create("b"))).id];
  await gateway.undo(first);
  expect(await sandbox.json(["undo", first, second])).toMatchObject([{ state: "undone" }, { state: "undone" }]);
});

test("commands under a clock that is far ahead drop no content", async () => {
  const sandbox = new Sandbox();
  const { id } = await propose(await sandbox.gate(), REPLICAS, { origin: "mcp" });
  await discard(await sandbox.gate(), id, { by });
  const now = Date.now();
  onTestFinished(() => void vi.useRealTimers());
  for (const days of [400, 400.1, 0, 402, 1]) {
    vi.useFakeTimers({ toFake: ["Date"], now: now + days * DAY });
    await sandbox.gate();
  }
  const gate = await sandbox.gate();
  expect(diffOf(gate, await getChange(gate, id))).toContain("+2. Deploy with 3 replicas.");
});
