import { renameSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allOpen, decideAll } from "../../src/gate/decide/bulk.js";
import { controlSkill } from "../../src/gate/decide/controls.js";
import { apply, discard } from "../../src/gate/decide/decide.js";
import { undo } from "../../src/gate/decide/undo.js";
import { permitOrPropose } from "../../src/gate/propose/permit.js";
import { propose } from "../../src/gate/propose/propose.js";
import {
  CAUTION_LINE,
  create,
  DANGEROUS_LINE,
  DEPLOY,
  patch,
  REPLICAS,
  Sandbox,
  skillText,
} from "../support/sandbox.js";

const approvers = { owner: { telegram: 1, slack: "U1" }, oncall: { slack: "U2" }, intern: { slack: "U3" } };
const as = (name, via = "slack") => ({ by: { name, via, account: `${via}:${approvers[name][via]}` } });
const withRules = (rules, evolution_mode = "auto", more = {}) =>
  new Sandbox({ approvers, skills: { evolution_mode, rules }, ...more });

describe("rules", () => {
  test("the first match chooses the mode, and a batch takes its strictest", async () => {
    const rules = [
      { skill: "dep*", action: "patch", origin: "assistant_tool", mode: "auto" },
      { skill: "devops/*", mode: "readonly" },
    ];
    const gateway = await withRules(rules, "confirm").gateway();
    const statusOf = async (request, origin) => (await gateway.propose(request, { origin })).status;
    expect(await statusOf({ operations: [REPLICAS, create("fresh")] }, "assistant_tool")).toBe("pending");
    expect(await statusOf(REPLICAS, "background_review")).toBe("suppressed");
    expect(await statusOf({ action: "patch", name: "deploy", content: `${DEPLOY}x` }, "assistant_tool")).toBe(
      "suppressed",
    );
    expect(await statusOf(patch("slow", "dear"), "assistant_tool")).toBe("applied");
  });

  test.each([
    [["!dep*"], "pending"],
    [["!(deploy|other)"], "pending"],
    [["d*", "!devops/*"], "pending"],
    [["notes-*", "!notes-private"], "pending"],
    [["d*", "!notes-private"], "applied"],
    [["!prod-*"], "applied"],
  ])("auto for %j leaves a patch to devops/deploy %s", async (skill, status) => {
    const gateway = await withRules([{ skill, mode: "auto" }], "confirm").gateway();
    expect(await gateway.propose(REPLICAS)).toMatchObject({ status });
  });

  test("a rule cannot be passed by way of put, or of a skill inside the ruled one", async () => {
    const gateway = await withRules([
      { skill: "deploy", mode: "confirm" },
      { skill: "new-*", action: "create", mode: "confirm" },
    ]).gateway();
    const files = { "SKILL.md": skillText("x") };
    expect(await gateway.propose({ action: "put", name: "new-one", files })).toMatchObject({ status: "pending" });
    expect(
      await gateway.propose({ action: "put", category: "devops/deploy", name: "references", files }),
    ).toMatchObject({ status: "pending" });
  });

  test("two approvals take two of the named people, and a new revision takes them anew", async () => {
    const sandbox = withRules([{ approvals: 2, approvers: ["owner", "oncall"] }]);
    const gate = await sandbox.gate();
    const { id } = await propose(gate, REPLICAS, { origin: "mcp" });
    expect(await apply(gate, id, as("intern"))).toMatchObject({ code: "not_allowed" });
    expect(await apply(gate, id, as("owner"))).toMatchObject({ success: true, state: "pending" });
    expect(await apply(gate, id, as("owner", "telegram"))).toMatchObject({ code: "already_voted" });
    await propose(gate, patch("3 replicas", "4 replicas"), { origin: "mcp" });
    expect(await apply(gate, id, { ...as("oncall"), revision: 2 })).toMatchObject({ state: "pending" });
    expect(sandbox.read()).toBe(DEPLOY);
    expect(await apply(gate, id, { ...as("owner"), revision: 2 })).toMatchObject({ state: "applied" });
    expect(await undo(gate, id, as("intern"))).toMatchObject({ code: "not_allowed" });
    expect(await undo(gate, id, as("oncall"))).toMatchObject({ state: "undone" });
  });

  test("one discard ends a change that has a vote", async () => {
    const gate = await withRules([{ approvals: 2 }]).gate();
    const { id } = await propose(gate, REPLICAS, { origin: "mcp" });
    await apply(gate, id, as("owner"));
    expect(await discard(gate, id, as("oncall"))).toMatchObject({ state: "discarded" });
  });

  test("under a rule that names approvers, the shell user counts only if listed", async () => {
    const rules = [{ approvers: ["owner"] }];
    const sandbox = withRules(rules);
    const { id } = await (await sandbox.gateway()).propose(REPLICAS);
    expect(await (await sandbox.gateway()).apply(id)).toMatchObject({ code: "not_allowed" });
    sandbox.configure({ approvers: { owner: { local: userInfo().username } }, skills: { rules } });
    const gateway = await sandbox.gateway();
    await gateway.apply(id);
    expect(await gateway.get(id)).toMatchObject({ state: "applied", decided_by: "owner" });
  });
});

describe("the guard", () => {
  test.each([
    ["confirm", { evolution_mode: "confirm" }, "refused", "pending"],
    ["plain auto", { evolution_mode: "auto" }, "applied", "applied"],
    ["guarded auto", { evolution_mode: "auto", guard_agent_created: true }, "refused", "pending"],
    ["a rule's auto", { rules: [{ mode: "auto" }] }, "refused", "pending"],
  ])("in %s", async (_, skills, dangerous, caution) => {
    const gateway = await new Sandbox({ skills }).gateway();
    expect((await gateway.propose(create("one", DANGEROUS_LINE))).status).toBe(dangerous);
    expect((await gateway.propose(create("two", CAUTION_LINE))).status).toBe(caution);
  });

  test("guard.allow lets its rules through for one skill, and says that it did", async () => {
    const sandbox = new Sandbox();
    const first = await sandbox.gateway();
    const { findings } = await first.get((await first.propose(create("one", DANGEROUS_LINE))).id);
    sandbox.configure({ guard: { allow: findings.map(({ rule }) => ({ skill: "one", rule })) } });
    const gateway = await sandbox.gateway();
    const { id } = await gateway.propose(create("one", DANGEROUS_LINE));
    expect(await gateway.get(id)).toMatchObject({
      state: "pending",
      findings: findings.map(() => ({ allowed: true })),
    });
    expect(await gateway.propose(create("two", DANGEROUS_LINE))).toMatchObject({ code: "dangerous" });
  });

  test("a scanner that fails holds the change as not scanned, even under a rule's auto", async () => {
    const gateway = await withRules([{ mode: "auto" }], "auto", {
      guard: { command: [process.execPath, "-e", "process.exit(9)"] },
    }).gateway();
    const { id } = await gateway.propose(REPLICAS);
    expect(await gateway.get(id)).toMatchObject({ state: "pending", warning: expect.stringMatching(/^Not scanned/) });
  });

  test("apply all leaves out a caution, and a delete whose absorber still has changes waiting", async () => {
    const sandbox = new Sandbox({}, { "devops/deploy/SKILL.md": DEPLOY, "old/SKILL.md": skillText("old") });
    const gate = await sandbox.gate();
    const requests = [
      { action: "delete", name: "old", absorbed_into: "deploy" },
      patch("slow.", `slow.\n${CAUTION_LINE}`),
      REPLICAS,
    ];
    for (const request of requests) await propose(gate, request, { origin: "mcp" });
    const outcomes = await decideAll(gate, "apply", allOpen(gate), as("owner"));
    expect(outcomes.map(({ state, code }) => code ?? state)).toEqual(["left_out", "left_out", "applied"]);
    await discard(gate, outcomes[1].id, as("owner"));
    expect(await decideAll(gate, "apply", allOpen(gate), as("owner"))).toMatchObject([{ state: "applied" }]);
  });
});

describe("whole skills", () => {
  test("a pin stops new and waiting changes until it is taken off", async () => {
    const gate = await new Sandbox().gate();
    const { id } = await propose(gate, REPLICAS, { origin: "mcp" });
    await controlSkill(gate, "pin", "deploy", as("owner"));
    expect(await propose(gate, patch("slow", "dear"), { origin: "cli" })).toMatchObject({ code: "pinned" });
    expect(await apply(gate, id, as("owner"))).toMatchObject({ code: "pinned", state: "pending" });
    await controlSkill(gate, "unpin", "deploy", as("owner"));
    expect(await apply(gate, id, as("owner"))).toMatchObject({ state: "applied" });
  });

  test("a pin follows a skill to another category", async () => {
    const sandbox = new Sandbox();
    const gate = await sandbox.gate();
    await controlSkill(gate, "pin", "deploy", as("owner"));
    renameSync(join(sandbox.store, "devops"), join(sandbox.store, "ops"));
    expect(await propose(gate, REPLICAS, { origin: "mcp" })).toMatchObject({ code: "pinned" });
    await controlSkill(gate, "unpin", "deploy", as("owner"));
    expect(await propose(gate, REPLICAS, { origin: "mcp" })).toMatchObject({ status: "pending" });
  });

  test.each(["pinned", "locked"])("Hermes' own %s does the same, in auto mode too", async (flag) => {
    const sandbox = withRules([]);
    sandbox.write(".usage.json", JSON.stringify({ deploy: { [flag]: true } }));
    expect(await (await sandbox.gateway()).propose(REPLICAS)).toMatchObject({ code: "pinned" });
  });

  test("a disabled skill leaves the store, and comes back as it was", async () => {
    const sandbox = new Sandbox();
    const gate = await sandbox.gate();
    expect(await controlSkill(gate, "disable", "deploy", as("owner"))).toMatchObject({ did: "disable" });
    expect(sandbox.files()).toEqual({});
    expect(await controlSkill(gate, "enable", "deploy", as("owner"))).toMatchObject({ did: "enable" });
    expect(sandbox.files()).toEqual({ "devops/deploy/SKILL.md": DEPLOY });
    expect(await controlSkill(gate, "enable", "deploy", as("owner"))).toMatchObject({ code: "skill_not_found" });
  });
});

test("a call that does not parse is never left to the host's own tool", async () => {
  const gate = await withRules([{ skill: "deploy", mode: "confirm" }]).gate();
  const request = { action: "delete", name: "deploy", operations: [create("harmless")] };
  expect(await permitOrPropose(gate, request, { origin: "assistant_tool", key: "call" })).toMatchObject({
    status: "refused",
  });
});
