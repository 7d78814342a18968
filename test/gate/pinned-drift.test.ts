import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { controlSentence } from "../../src/chat/wording.js";
import { apply, controlSkill, discard } from "../../src/gate/index.js";
import { driftChecks, driftWatcher } from "../support/drift.js";
import { Sandbox, skillText } from "../support/sandbox.js";

const owner = { by: { name: "owner", via: "cli" } };
const AUTO = { evolution_mode: "auto", host: "hermes" };

function storeWith(skills) {
  const sandbox = new Sandbox({ skills }, { "kept/SKILL.md": skillText("kept"), "free/SKILL.md": skillText("free") });
  return {
    sandbox,
    edit: (name, body = "Edited.\n") => sandbox.write(`${name}/SKILL.md`, skillText(name, body)),
    control: async (control) => controlSkill(await sandbox.gate(), control, "kept", owner),
    move(to) {
      mkdirSync(join(sandbox.store, to));
      renameSync(join(sandbox.store, "kept"), join(sandbox.store, to, "kept"));
    },
  };
}

const namesIn = (reports) => reports.map(({ skillName }) => skillName);

test.each(["auto", "confirm"])("in %s, a skill is watched from its pin on, before serve has run", async (mode) => {
  const { sandbox, edit, control } = storeWith({ evolution_mode: mode });
  edit("kept", "Before the pin.\n");
  expect(await control("pin")).not.toContain("not reported");
  edit("kept");
  edit("free");
  const { gate, reports } = await driftChecks(sandbox);
  const found = await reports();
  expect(namesIn(found)).toEqual(["kept"]);

  await discard(gate, found[0].id, owner);
  expect(sandbox.read("kept/SKILL.md")).toContain("Before the pin.");
  expect(await reports()).toEqual([]);
});

test("the host's archiving of a pinned skill in auto gets a card, which unpinning does not decide", async () => {
  const { sandbox, control, move } = storeWith(AUTO);
  const { gate, reports } = await driftChecks(sandbox);
  await control("pin");
  move(".archive");
  expect(await reports()).toMatchObject([{ summary: "archived by Hermes" }]);
  await control("unpin");
  await discard(gate, (await reports())[0].id, owner);
  expect(sandbox.read("kept/SKILL.md")).toBe(skillText("kept"));
});

test("what is edited between two pins is no drift, and nor is what the gate does to a pinned skill", async () => {
  const { sandbox, edit, control } = storeWith(AUTO);
  const { gate, reports } = await driftChecks(sandbox);
  await control("pin");
  await control("unpin");
  expect(gate.ledger.baselines.keys()).toEqual([]);
  edit("kept");
  for (const each of ["pin", "disable", "enable"]) {
    expect(await reports()).toEqual([]);
    await control(each);
  }
  expect(await reports()).toEqual([]);
  edit("kept", "Again.\n");
  expect(namesIn(await reports())).toEqual(["kept"]);
});

test("the watch follows a pinned skill to another category", async () => {
  const { sandbox, edit, control, move } = storeWith(AUTO);
  await control("pin");
  move("ops");
  const { gate, reports } = await driftChecks(sandbox);
  expect(await reports()).toHaveLength(1);
  for (const { id } of await reports()) await apply(gate, id, owner);
  edit("ops/kept");
  expect(namesIn(await reports())).toEqual(["kept"]);
});

test.each([
  ["auto", "confirm"],
  ["confirm", "auto"],
])("going from %s to %s forgives no edit to a pinned skill", async (from, to) => {
  const { sandbox, edit, control } = storeWith({ evolution_mode: from });
  await driftChecks(sandbox);
  await control("pin");
  edit("kept");
  edit("free");
  sandbox.configure({ skills: { evolution_mode: to } });
  expect(namesIn(await (await driftChecks(sandbox)).reports())).toEqual(["kept"]);
});

test("with drift off, a pin says that it is not watched, and switching that on starts afresh", async () => {
  const { sandbox, edit, control } = storeWith(AUTO);
  await control("pin");
  sandbox.configure({ skills: { ...AUTO, drift: "off" } });
  expect(controlSentence(await control("pin"))).toContain(
    '"drift: off", so a write that goes round the gate is not reported',
  );
  edit("kept");
  expect(await (await driftChecks(sandbox)).reports()).toEqual([]);
  sandbox.configure({ skills: AUTO });
  expect(await (await driftChecks(sandbox)).reports()).toEqual([]);
});

test("a running gateway watches a skill once another process or the host has pinned it", async () => {
  const { sandbox, edit, control } = storeWith(AUTO);
  const { pass, open } = await driftWatcher(sandbox);
  await control("pin");
  sandbox.write(".usage.json", JSON.stringify({ free: { pinned: true } }));
  await pass(3);
  edit("kept");
  edit("free");
  await pass(10);
  expect(namesIn(open()).sort()).toEqual(["free", "kept"]);
});
