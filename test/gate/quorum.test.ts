import { describe, expect, test } from "vitest";
import { apply, controlSkill, discard, propose, undo } from "../../src/gate/index.js";
import { approver } from "../support/approvers.js";
import { driftChecks } from "../support/drift.js";
import { DEPLOY, patch, REPLICAS, Sandbox } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const EDITED = `${DEPLOY}- Skip the review.\n`;
const [owner, oncall] = ["owner", "oncall"].map((name) => ({ by: approver(name) }));

async function editedOutside(rules = [{ approvals: 2 }]) {
  const sandbox = new Sandbox({ approvers: { owner: { slack: "U1" }, oncall: { slack: "U2" } }, skills: { rules } });
  const watching = await driftChecks(sandbox);
  sandbox.write(FILE, EDITED);
  const [{ id }] = await watching.reports();
  return { sandbox, id, ...watching };
}

describe("one of two approvers cannot make an outside edit live", () => {
  test("by undoing its revert, which puts it up for review as a proposal", async () => {
    const { sandbox, gate, id, reports } = await editedOutside();
    await discard(gate, id, owner);

    expect(await undo(gate, id, owner)).toMatchObject({ id, success: true, state: "pending" });
    expect([sandbox.read(), await reports()]).toEqual([DEPLOY, []]);
    expect(gate.changes.byId(id)).toMatchObject({ kind: "proposal", action: "edit", state: "pending" });
    await apply(gate, id, owner);
    expect(sandbox.read()).toBe(DEPLOY);
    await apply(gate, id, oncall);
    expect([sandbox.read(), await reports()]).toEqual([EDITED, []]);
  });

  test("by keeping it under a rule that lists every action", async () => {
    const action = ["create", "edit", "patch", "write_file", "remove_file", "delete", "put"];
    const { gate, id } = await editedOutside([{ action, approvals: 2 }]);

    expect(await apply(gate, id, owner)).toMatchObject({ success: true, state: "pending" });
    expect(await apply(gate, id, oncall)).toMatchObject({ state: "applied" });
  });

  test("by disabling and enabling the skill", async () => {
    const { sandbox, gate } = await editedOutside();
    await controlSkill(gate, "disable", "deploy", owner);

    const { id } = await controlSkill(gate, "enable", "deploy", owner);
    expect([sandbox.read(), gate.changes.byId(id)]).toMatchObject([undefined, { kind: "control", action: "enable" }]);
    expect(await controlSkill(gate, "enable", "deploy", oncall)).toMatchObject({ id });
    for (const approver of [owner, oncall]) await apply(gate, id, approver);
    expect(sandbox.read()).toBe(EDITED);
    expect(await controlSkill(gate, "enable", "deploy", owner)).toMatchObject({ code: "skill_not_found" });
  });

  test("by undoing the change that removed it", async () => {
    const { sandbox, gate } = await editedOutside();
    const { id } = await propose(gate, patch("- Skip the review.\n", ""), { origin: "mcp" });
    for (const approver of [owner, oncall]) await apply(gate, id, approver);

    const outcome = await undo(gate, id, owner);
    expect([outcome.state, outcome.id === id, sandbox.read()]).toEqual(["pending", false, DEPLOY]);
  });
});

test("a pin stops the undo of a revert, even for one who is the whole quorum", async () => {
  const { sandbox, gate, id } = await editedOutside([]);
  await discard(gate, id, owner);
  await controlSkill(gate, "pin", "deploy", owner);

  expect(await undo(gate, id, owner)).toMatchObject({ success: false, code: "pinned" });
  expect(sandbox.read()).toBe(DEPLOY);
});

test("an outside edit that comes back with an enabled skill is reported again", async () => {
  const { sandbox, gate, reports } = await editedOutside([]);
  await controlSkill(gate, "disable", "deploy", owner);
  expect(await reports()).toEqual([]);
  await controlSkill(gate, "enable", "deploy", owner);

  const [{ id }] = await reports();
  await discard(gate, id, owner);
  expect(sandbox.read()).toBe(DEPLOY);
});

test("one person can undo an apply beside an outside edit, and it takes both to apply it again", async () => {
  const { sandbox, gate } = await editedOutside();
  const { id } = await propose(gate, REPLICAS, { origin: "mcp" });
  for (const approver of [owner, oncall]) await apply(gate, id, approver);

  expect(await undo(gate, id, owner)).toMatchObject({ id, state: "undone" });
  expect(await undo(gate, id, owner)).toMatchObject({ id, state: "pending" });
  expect(await apply(gate, id, owner)).toMatchObject({ state: "pending" });
  expect(sandbox.read()).toBe(EDITED);
  await apply(gate, id, oncall);
  expect(sandbox.read()).toContain("3 replicas");
});

test("of two undos at once, the second does not reopen what the first has undone", async () => {
  const gate = await new Sandbox({ skills: { evolution_mode: "auto" } }).gate();
  const { id } = await propose(gate, REPLICAS, { origin: "mcp" });

  await Promise.all([undo(gate, id, owner), undo(gate, id, oncall)]);
  expect(gate.changes.byId(id).state).toBe("undone");
});
