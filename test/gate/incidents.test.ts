import { describe, expect, test } from "vitest";
import { apply, freezesOn, permitOrPropose, propose, undo } from "../../src/gate/index.js";
import { OwnChecks } from "../../src/gate/own-checks.js";
import { callsAt, denialOf } from "../agents/hook-calls.js";
import { applying } from "../support/applying.js";
import { approver } from "../support/approvers.js";
import { driftChecks } from "../support/drift.js";
import { create, DEPLOY, eventually, patch, REPLICAS, Sandbox } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const AUTO = { skills: { evolution_mode: "auto" } };

async function start(settings?) {
  const sandbox = new Sandbox(settings);
  const { gate, reports, state } = await driftChecks(sandbox);
  const notices = () => gate.ledger.database.values("SELECT text FROM announcements WHERE kind = 'control'");
  return { sandbox, gate, reports, state, notices, applied: applying(gate) };
}

describe("a freeze", () => {
  test("stops an apply, a keep, an enable and the undo of a revert, until it is lifted", async () => {
    const { sandbox, applied, reports } = await start();
    for (const name of ["off", "kept", "reverted"]) await applied(create(name));
    await sandbox.run(["disable", "off"]);
    for (const name of ["kept", "reverted"]) sandbox.write(`${name}/by-hand.md`, `${name}\n`);
    const drift = Object.fromEntries((await reports()).map(({ skillName, id }) => [skillName, id]));
    const { id } = await sandbox.propose(REPLICAS);
    await sandbox.run(["discard", drift.reverted]);
    const commands = [`apply ${id}`, `apply ${drift.kept}`, `undo ${drift.reverted}`, "enable off"];
    const codes = async () => {
      const results = [];
      for (const command of commands) results.push(await sandbox.json(command.split(" ")));
      return results.flat().map(({ code }) => code);
    };

    await sandbox.run(["freeze"]);
    const before = sandbox.files();
    expect([await codes(), sandbox.files()]).toEqual([Array(4).fill("frozen"), before]);
    await sandbox.run(["unfreeze"]);
    expect(await codes()).toEqual(Array(4).fill(undefined));
  });

  test("lets undo, revert and disable through", async () => {
    const { sandbox, applied, reports } = await start();
    const id = await applied(REPLICAS);
    await applied(create("notes"));
    await sandbox.run(["freeze"]);
    await sandbox.run(["undo", id]);
    sandbox.write("devops/deploy/by-hand.md", "By hand.\n");
    await sandbox.run(["discard", (await reports())[0].id]);
    await sandbox.run(["disable", "notes"]);
    expect(sandbox.files()).toEqual({ [FILE]: DEPLOY });
  });

  test("holds what an auto store would let through, by any way in, and that waits on after the thaw", async () => {
    const { sandbox, gate, state } = await start(AUTO);
    await sandbox.run(["freeze"]);
    const { edit, bash } = callsAt(sandbox);
    expect(await denialOf(sandbox, "claude-code", edit(FILE, "cold cache", "cold disk"))).toContain("waiting");
    expect(await denialOf(sandbox, "claude-code", bash(`sed -i s/2/3/ ${FILE}`))).toBeDefined();
    const answers = [
      await sandbox.propose(REPLICAS),
      await permitOrPropose(gate, create("notes"), { origin: "foreground", key: "call" }),
    ];
    await sandbox.run(["unfreeze"]);
    expect([answers.map(({ id }) => state(id)), sandbox.files()]).toEqual([["pending", "pending"], { [FILE]: DEPLOY }]);
    expect(await sandbox.propose(create("later"))).toMatchObject({ status: "applied" });
  });

  test("leaves to a person what only waited for its checks, though they pass after the thaw", async () => {
    const { sandbox, gate } = await start({
      skills: { rules: [{ mode: "auto" }] },
      checks: { name: "evals", command: "true" },
    });
    const { id, message } = await sandbox.propose(REPLICAS);
    expect(message).toContain("goes live once its checks have passed");
    for (const verb of ["freeze", "unfreeze"]) await sandbox.run([verb]);
    new OwnChecks(gate, new AbortController().signal).startDue();
    await eventually(() => expect(gate.ledger.checksDue.keys()).toEqual([]));
    expect([gate.ledger.intents.keys(), gate.changes.byId(id).state]).toEqual([[], "pending"]);
  });

  test("of one store leaves the others, and is in the history and told once", async () => {
    const { sandbox, gate, notices } = await start({ ...AUTO, stores: { docs: { dir: "docs" } } });
    for (let times = 0; times < 2; times++) await sandbox.run(["freeze", "--store", "docs"]);
    expect(await sandbox.propose(REPLICAS)).toMatchObject({ status: "applied" });
    expect(await sandbox.propose(create("notes"), "--store", "docs")).toMatchObject({ status: "pending" });
    expect(freezesOn(gate)).toMatchObject([{ store: "docs", by: { via: "cli" }, since: expect.any(Number) }]);
    expect(notices()).toEqual([expect.stringContaining('has frozen the store "docs"')]);
    expect((await sandbox.run(["history"])).stdout).toContain("frozen store docs by");
  });

  test("is made by any shell user, and lifted only by an approver", async () => {
    const { sandbox } = await start({ approvers: { owner: { slack: "U1" } } });
    expect(await sandbox.json(["freeze"])).toMatchObject({ success: true });
    expect(await sandbox.json(["unfreeze"])).toMatchObject({ code: "not_allowed" });
  });

  test.each(["unfreeze", "rollback --origin mcp --since 1h --yes", "restore deploy --at 1d"])(
    "no agent may run %s",
    async (command) => {
      const sandbox = new Sandbox();
      const call = callsAt(sandbox).bash(`skillgate ${command}`);
      expect(await denialOf(sandbox, "claude-code", call)).toContain("only a person may run");
    },
  );
});

describe("a rollback", () => {
  const ROLLBACK = ["rollback", "--origin", "mcp", "--since", "1h"];

  test("undoes one origin's changes in a freeze, keeps others' work, names what is left, and can run twice", async () => {
    const { sandbox, applied, notices } = await start();
    const blocked = await applied(REPLICAS);
    const created = await applied(create("notes"));
    const patched = await applied(patch("the check", "the tests", "notes"));
    const pitfall = await applied(patch("cold cache", "cold disk"));
    const theirs = await applied(patch("3 replicas", "4 replicas"), "cli");
    await sandbox.run(["freeze"]);
    expect(await sandbox.run(ROLLBACK)).toMatchObject({ code: 2, stdout: expect.stringContaining(pitfall) });

    const left = { id: blocked, code: "conflict", blocked_by: [theirs] };
    const undone = [pitfall, patched, created].map((id) => ({ id, state: "undone" }));
    expect(await sandbox.json([...ROLLBACK, "--yes"])).toMatchObject([...undone, left]);
    expect(await sandbox.json([...ROLLBACK, "--yes"])).toMatchObject([left]);
    expect(sandbox.files()).toEqual({ [FILE]: DEPLOY.replace("2 replicas", "4 replicas") });
    expect(notices().slice(1)).toEqual([expect.stringContaining("is rolling back 3 changes from mcp")]);
  });

  test("covers a change that holds the origin's follow-up, and says whose work goes with it", async () => {
    const { sandbox, applied, state } = await start();
    const { id } = await sandbox.propose(create("notes"));
    await applied(patch("the check", "the tests", "notes"));
    const { stdout } = await sandbox.run([...ROLLBACK, "--yes"]);
    expect([stdout, state(id)]).toEqual([expect.stringContaining("also undoes the work of cli"), "undone"]);
  });

  test("leaves what was applied before the time, and what a person disabled", async () => {
    const { sandbox, applied } = await start();
    await applied(create("notes"));
    await sandbox.run(["disable", "deploy"]);
    const soon = new Date(Date.now() + 1000).toISOString();
    expect(await sandbox.json(["rollback", "--origin", "mcp", "--since", soon])).toEqual([]);
    expect(await sandbox.json(["rollback", "--origin", "cli", "--since", "1h"])).toEqual([]);
  });
});

describe("an agent's owner", () => {
  const approvers = { owner: { slack: "U1" }, oncall: { slack: "U2" }, intern: { slack: "U3" } };
  const http = { agents: { laptop: { token: "a", owner: "oncall" }, server: { token: "b" } } };

  test("cannot approve that agent's changes, nor can an unlisted shell user, but can approve others'", async () => {
    const { sandbox, gate } = await start({ approvers, http });
    const own = await propose(gate, REPLICAS, { origin: "http:laptop" });
    const other = await propose(gate, create("notes"), { origin: "http:server" });
    expect((await apply(gate, own.id, { by: approver("oncall") })).error).toContain("owns the agent");
    expect(await sandbox.json(["apply", own.id])).toMatchObject([{ code: "not_allowed" }]);
    expect(await apply(gate, other.id, { by: approver("oncall") })).toMatchObject({ state: "applied" });
    expect(await apply(gate, own.id, { by: approver("intern") })).toMatchObject({ state: "applied" });
    expect(await undo(gate, own.id, { by: approver("oncall") })).toMatchObject({ state: "undone" });
  });

  test("loses a vote that was cast before, and a group stands for its members", async () => {
    const groups = { infra: ["oncall", "intern"] };
    const settings = { approvers, groups, skills: { rules: [{ approvals: 2, approvers: ["infra", "owner"] }] } };
    const { sandbox, gate } = await start(settings);
    const { id } = await propose(gate, REPLICAS, { origin: "http:laptop" });
    await apply(gate, id, { by: approver("oncall") });
    sandbox.configure({ ...settings, http });
    const later = await sandbox.gate();
    expect(await apply(later, id, { by: approver("intern") })).toMatchObject({ success: true, state: "pending" });
    expect(await apply(later, id, { by: approver("owner") })).toMatchObject({ state: "applied" });
  });

  test("who is no approver is found by doctor", async () => {
    const { stdout } = await new Sandbox({ approvers: { owner: approvers.owner }, http }).run(["doctor"]);
    expect(stdout).toContain('"oncall", is no approver');
  });
});
