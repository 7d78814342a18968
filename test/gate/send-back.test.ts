import { describe, expect, onTestFinished, test, vi } from "vitest";
import { summaryOf } from "../../src/changes/summary.js";
import { allOpen, apply, decideAll, explain, propose, putOff, sendBack, withdraw } from "../../src/gate/index.js";
import { create, DEPLOY, patch, REPLICAS, Sandbox } from "../support/sandbox.js";

const by = { name: "owner", via: "cli" };

async function proposed(request: object = REPLICAS, skills = {}) {
  const sandbox = new Sandbox({ skills });
  const gate = await sandbox.gate();
  const send = (next, origin = "mcp") => propose(gate, next, { origin });
  const { id } = await send(request);
  return { sandbox, gate, id, send, summary: () => summaryOf(gate.changes.byId(id)) };
}

async function sentBack(request?) {
  const site = await proposed(request);
  await sendBack(site.gate, site.id, { by, reason: "four, please" });
  return site;
}

test("sending a change back takes back the sender's vote, and no other", async () => {
  const approvers = { owner: { slack: "U1" }, oncall: { slack: "U2" }, lead: { slack: "U3" } };
  const [owner, oncall, lead] = Object.keys(approvers).map((name) => ({
    by: { name, via: "slack", account: `slack:${approvers[name].slack}` },
  }));
  const gate = await new Sandbox({ approvers, skills: { rules: [{ approvals: 3 }] } }).gate();
  const { id } = await propose(gate, REPLICAS, { origin: "mcp" });
  for (const decision of [owner, oncall]) await apply(gate, id, decision);
  await sendBack(gate, id, { ...owner, reason: "four, please" });
  expect(await apply(gate, id, lead)).toMatchObject({ success: true, state: "pending" });
  expect(await apply(gate, id, owner)).toMatchObject({ state: "applied" });
});

test("apply all leaves out a change that was put off, until its day is over", async () => {
  const { gate, id } = await proposed();
  await putOff(gate, id, { by });
  expect(await decideAll(gate, "apply", allOpen(gate), { by })).toMatchObject([{ code: "left_out" }]);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 25 * 3_600_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await decideAll(gate, "apply", allOpen(gate), { by })).toMatchObject([{ state: "applied" }]);
});

describe("a change that was sent back", () => {
  test("stays open, is left out of apply all, and gives its note to a repeat", async () => {
    const { gate, id, send, summary } = await sentBack();
    expect(summary()).toMatchObject({ state: "pending", sent_back: { by: "owner", reason: "four, please" } });
    expect(await decideAll(gate, "apply", allOpen(gate), { by })).toMatchObject([{ code: "left_out" }]);
    expect(await send(REPLICAS)).toMatchObject({ id, revision: 1, message: expect.stringContaining("four, please") });
  });

  test.each([
    ["from the live text", patch("2 replicas", "4 replicas")],
    ["from its own text", patch("3 replicas", "4 replicas")],
    ["as a whole file", { action: "edit", name: "deploy", content: DEPLOY.replace("2 replicas", "4 replicas") }],
  ])("takes the agent's next proposal for those lines, %s, as its revision", async (_, request) => {
    const { gate, id, send, summary } = await sentBack();
    expect(await send(request)).toMatchObject({ id, revision: 2 });
    expect(summary().sent_back).toBeUndefined();
    expect(gate.changes.byId(id).comparison.lines).toEqual([
      "- 2. Deploy with 3 replicas.",
      "+ 2. Deploy with 4 replicas.",
    ]);
  });

  test("takes neither other lines nor another agent's", async () => {
    const { id, send } = await sentBack();
    const others = [
      await send(patch("cold cache", "cold disk")),
      await send(patch("2 replicas", "5 replicas"), "codex"),
    ];
    expect(others.map((answer) => [answer.status, answer.id === id])).toEqual(Array(2).fill(["pending", false]));
  });
});

describe("revises", () => {
  test("replaces the change wholly, and says what is no longer in it", async () => {
    const script = { action: "write_file", name: "deploy", file_path: "scripts/a.sh", file_content: "echo\n" };
    const { id, send, summary } = await proposed({ operations: [REPLICAS, script] });
    const answer = await send({ ...patch("cold cache", "cold disk"), revises: id, summary: "disk" });
    expect(answer).toMatchObject({ id, revision: 2, message: expect.stringContaining("scripts/a.sh") });
    expect(summary()).toMatchObject({ action: "patch", summary: "disk", files: [{ path: "SKILL.md", added: 1 }] });
  });

  test("keeps a held change held, where the new lines alone would go live", async () => {
    const { sandbox, id, send } = await proposed(create("notes"), {
      evolution_mode: "auto",
      rules: [{ action: "create", mode: "confirm" }],
    });
    expect(await send({ ...REPLICAS, revises: id })).toMatchObject({ status: "pending", id });
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("names only a waiting change of the same origin", async () => {
    const { gate, id, send } = await proposed();
    const request = { ...patch("2 replicas", "4 replicas"), revises: id };
    expect(await send(request, "codex")).toMatchObject({ code: "not_found" });
    await withdraw(gate, id, { origin: "mcp" });
    expect(await send(request)).toMatchObject({ code: "already_decided", error: expect.stringContaining('"revises"') });
  });
});

test("an agent explains and withdraws its own change, and no other", async () => {
  const { gate, id, send, summary } = await proposed();
  for (const result of [
    await explain(gate, id, "mine", { origin: "codex" }),
    await withdraw(gate, id, { origin: "codex" }),
  ])
    expect(result).toMatchObject({ code: "not_found" });
  await explain(gate, id, " two fell over on Monday ", { origin: "mcp" });
  expect(summary()).toMatchObject({ summary: "two fell over on Monday", revision: 1 });
  await withdraw(gate, id, { origin: "mcp" });
  expect(summary()).toMatchObject({ state: "discarded", cause: "withdrawn" });

  const shared = await send(REPLICAS);
  await send(patch("3 replicas", "4 replicas"), "codex");
  expect(await withdraw(gate, shared.id, { origin: "mcp" })).toMatchObject({ code: "not_allowed" });
});
