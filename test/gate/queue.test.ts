import { chmodSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { create, DANGEROUS_LINE, DEPLOY, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const DAY_MS = 86_400_000;
const addFile = (name, file_content = "A\n") => ({
  action: "write_file",
  name,
  file_path: "references/a.md",
  file_content,
});

afterEach(() => vi.useRealTimers());

async function waiting(request = REPLICAS, settings = {}) {
  const sandbox = new Sandbox(settings);
  const gateway = await sandbox.gateway();
  const { id } = await gateway.propose(request);
  return { sandbox, gateway, id };
}

describe("when the skill moves under a waiting change", () => {
  test("a clean merge keeps the person's edit, and the revision", async () => {
    const { sandbox, gateway, id } = await waiting();
    sandbox.write(FILE, `${DEPLOY}- By hand.\n`);
    expect(await gateway.apply(id)).toMatchObject({ success: true });
    expect(sandbox.read()).toBe(`${DEPLOY.replace("2 replicas", "3 replicas")}- By hand.\n`);
  });

  test("an overlap is a conflict that writes nothing, until it goes away", async () => {
    const { sandbox, gateway, id } = await waiting();
    sandbox.write(FILE, DEPLOY.replace("2 replicas", "9 replicas"));
    expect(await gateway.apply(id)).toMatchObject({ success: false, state: "conflict", code: "conflict" });
    expect(sandbox.read()).toContain("9 replicas");
    expect((await gateway.get(id)).reason).toMatch(/propose the change anew/);
    sandbox.write(FILE, DEPLOY);
    expect(await gateway.get(id)).toMatchObject({ state: "pending", revision: 1 });
  });

  test("other lines make a new revision, which the old one's approval does not apply", async () => {
    const both = DEPLOY.replace("2 replicas", "3 replicas").replace("slow", "very slow");
    const { sandbox, gateway, id } = await waiting({ action: "edit", name: "deploy", content: both });
    sandbox.write(FILE, DEPLOY.replace("slow", "very slow"));
    expect(await gateway.apply(id, { revision: 1 })).toMatchObject({ code: "outdated" });
    expect(await gateway.apply(id)).toMatchObject({ code: "revision_required" });
    expect(sandbox.read()).toContain("2 replicas");
    expect(await gateway.apply(id, { revision: 2 })).toMatchObject({ success: true });
    expect(sandbox.read()).toBe(both);
  });

  test("a change that the store already holds closes itself, and its undo takes nobody's work", async () => {
    const { sandbox, gateway, id } = await waiting();
    sandbox.write(FILE, DEPLOY.replace("2 replicas", "3 replicas"));
    expect(await gateway.list()).toEqual({ total: 0, changes: [] });
    expect(await gateway.undo(id)).toMatchObject({ success: false, code: "nothing_to_undo" });
  });

  test("a merge that is not valid is a conflict", async () => {
    const sandbox = new Sandbox(
      {},
      { [FILE]: "---\ndescription: D\nx: 1\ny: 2\ndescription: D\nname: deploy\n---\nDo.\n" },
    );
    const gateway = await sandbox.gateway();
    const { id } = await gateway.propose(patch("description: D\nx", "x"));
    sandbox.write(FILE, sandbox.read().replace("y: 2\ndescription: D\n", "y: 2\n"));
    expect(await gateway.get(id)).toMatchObject({
      state: "conflict",
      reason: expect.stringContaining("no description"),
    });
  });

  test.each([
    ["edited", (sandbox) => sandbox.write(FILE, `${DEPLOY}More.\n`)],
    ["given a file", (sandbox) => sandbox.write("devops/deploy/notes.md", "Mine.\n")],
  ])("deleting a skill that was %s since is a conflict, and Discard still works", async (_, edit) => {
    const { sandbox, gateway, id } = await waiting({ action: "delete", name: "deploy" });
    edit(sandbox);
    expect(await gateway.apply(id)).toMatchObject({ code: "conflict" });
    expect(await gateway.discard(id)).toMatchObject({ success: true, state: "discarded" });
  });

  test("a patch to a skill that is gone does not bring half of it back", async () => {
    const { sandbox, gateway, id } = await waiting(addFile("deploy"));
    rmSync(join(sandbox.store, "devops/deploy"), { recursive: true });
    expect(await gateway.apply(id)).toMatchObject({ code: "conflict" });
    expect(sandbox.files()).toEqual({});
  });

  test("a delete is not done just because the skill was moved or disabled", async () => {
    const { sandbox, gateway, id } = await waiting({ action: "delete", name: "deploy" });
    await sandbox.run(["disable", "deploy"]);
    expect(await gateway.get(id)).toMatchObject({ state: "conflict" });
    await sandbox.run(["enable", "deploy"]);
    expect(await gateway.get(id)).toMatchObject({ state: "pending" });
    renameSync(join(sandbox.store, "devops"), join(sandbox.store, "ops"));
    expect(await gateway.get(id)).toMatchObject({ state: "conflict", reason: expect.stringContaining("ops/deploy") });
  });

  test("a new skill does not swallow a category that appeared since", async () => {
    const { sandbox, gateway, id } = await waiting(create("web"));
    sandbox.write("web/react/SKILL.md", skillText("react"));
    expect(await gateway.apply(id)).toMatchObject({ code: "conflict" });
  });

  test("a file that was made private since stays private", async () => {
    const { sandbox, gateway, id } = await waiting();
    chmodSync(join(sandbox.store, FILE), 0o600);
    await gateway.apply(id);
    expect(statSync(join(sandbox.store, FILE)).mode & 0o777).toBe(0o600);
  });

  test("a competing change is in conflict as soon as the other is applied", async () => {
    const { sandbox, gateway, id } = await waiting();
    const rival = await gateway.propose(patch("2 replicas", "4 replicas"));
    await gateway.apply(id);
    await gateway.close();
    expect(JSON.parse(sandbox.read(`.pending/${rival.id}/manifest.json`)).state).toBe("conflict");
  });
});

describe("follow-ups", () => {
  test("a file for an unapproved skill and a patch to pending text fold into one change", async () => {
    const { sandbox, gateway, id } = await waiting(create("fresh"));
    expect(await gateway.propose(addFile("fresh"), { origin: "mcp" })).toMatchObject({ id, revision: 2 });
    expect(await gateway.propose(patch("the check", "all checks", "fresh"))).toMatchObject({ id, revision: 3 });
    expect(await gateway.list()).toMatchObject({ total: 1, changes: [{ action: "create", origins: ["cli", "mcp"] }] });
    await gateway.apply(id, { revision: 3 });
    expect(sandbox.files()).toMatchObject({
      "fresh/SKILL.md": skillText("fresh", "1. Run all checks.\n"),
      "fresh/references/a.md": "A\n",
    });
  });

  test("a second try at a new skill replaces the first and keeps its files", async () => {
    const { sandbox, gateway, id } = await waiting(create("fresh"), { skills: { host: "hermes" } });
    await gateway.propose(addFile("fresh"));
    expect(await gateway.propose({ ...create("fresh", "Better.\n"), category: "web" })).toMatchObject({
      id,
      revision: 3,
    });
    await gateway.apply(id, { revision: 3 });
    expect(Object.keys(sandbox.files())).toEqual([FILE, "web/fresh/SKILL.md", "web/fresh/references/a.md"]);
  });

  test("going back to an earlier text is a revision, not a repeat", async () => {
    const { gateway, id } = await waiting(create("fresh"));
    for (const text of ["A\n", "B\n"]) await gateway.propose(addFile("fresh", text));
    expect(await gateway.propose(addFile("fresh", "A\n"))).toMatchObject({ id, revision: 4 });
  });

  test("a request that stands by itself stays a change of its own", async () => {
    const { gateway, id } = await waiting();
    expect((await gateway.propose(patch("slow", "very slow"))).id).not.toBe(id);
  });

  test("a follow-up is held even where its own origin is on auto", async () => {
    const { sandbox, gateway, id } = await waiting(REPLICAS, {
      skills: { rules: [{ origin: "assistant_tool", mode: "auto" }] },
    });
    const answer = await gateway.propose(patch("3 replicas", "5 replicas"), { origin: "assistant_tool" });
    expect(answer).toMatchObject({ status: "pending", id, revision: 2 });
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("an HTTP agent folds only into its own changes", async () => {
    const gateway = await new Sandbox().gateway();
    const { id } = await gateway.propose(create("fresh"), { origin: "http:one" });
    expect(await gateway.propose(addFile("fresh"), { origin: "http:two" })).toMatchObject({ code: "skill_not_found" });
    expect(await gateway.propose(addFile("fresh"), { origin: "http:one" })).toMatchObject({ id, revision: 2 });
  });

  test("an agent can take back its own change, but not another's", async () => {
    const { gateway, id } = await waiting(create("fresh"));
    const remove = { action: "delete", name: "fresh" };
    expect(await gateway.propose(remove, { origin: "mcp" })).toMatchObject({ code: "not_allowed" });
    expect(await gateway.propose(remove)).toMatchObject({ status: "unchanged", message: expect.stringContaining(id) });
    expect((await gateway.list()).total).toBe(0);
  });

  test("a dangerous follow-up leaves the waiting change as it was", async () => {
    const { gateway, id } = await waiting(create("fresh"));
    expect(await gateway.propose(addFile("fresh", DANGEROUS_LINE))).toMatchObject({ code: "dangerous" });
    expect(await gateway.get(id)).toMatchObject({ state: "pending", revision: 1, findings: [] });
  });
});

describe("memory", () => {
  test("a repeat of a waiting change, or of its follow-up, gets the same id and revision", async () => {
    const { gateway, id } = await waiting();
    expect(await gateway.propose({ ...REPLICAS, summary: "again" })).toMatchObject({ id, revision: 1 });
    for (const request of [patch("3 replicas", "5 replicas"), patch("3 replicas", "5 replicas")]) {
      expect(await gateway.propose(request)).toMatchObject({ id, revision: 2 });
    }
  });

  test("a repeat of a discarded change is refused with the reason, however it is worded", async () => {
    const { gateway, id } = await waiting();
    await gateway.discard(id, { reason: "Two is the quota." });
    const reworded = { action: "edit", name: "deploy", content: DEPLOY.replace("2 replicas", "3 replicas") };
    for (const request of [REPLICAS, reworded]) {
      expect(await gateway.propose(request)).toMatchObject({
        code: "discarded_before",
        error: expect.stringContaining("Two is the quota."),
      });
    }
  });

  test("a follow-up that is sent twice is made once, and an overtaken request is no repeat", async () => {
    const { gateway, id } = await waiting();
    const addStep = patch("3 replicas.", "3 replicas.\nWait.");
    for (const request of [addStep, addStep]) expect(await gateway.propose(request)).toMatchObject({ id, revision: 2 });
    expect((await gateway.propose(REPLICAS)).id).not.toBe(id);
  });

  test("the same lines in another place are another change", async () => {
    const sandbox = new Sandbox(
      {},
      { [FILE]: skillText("deploy", "Staging\nreplicas: 2\n\nProduction\nreplicas: 2\n") },
    );
    const gateway = await sandbox.gateway();
    const raise = (section) => gateway.propose(patch(`${section}\nreplicas: 2`, `${section}\nreplicas: 5`));
    const [staging, production] = [await raise("Staging"), await raise("Production")];
    expect(production.id).not.toBe(staging.id);
    await gateway.discard(staging.id);
    expect(await raise("Production")).toMatchObject({ id: production.id });
    expect(await raise("Staging")).toMatchObject({ code: "discarded_before" });
  });

  test("a bulk discard is not held against a repeat", async () => {
    const { sandbox, gateway } = await waiting();
    await sandbox.run(["review", "--discard-all"]);
    expect(await gateway.propose(REPLICAS)).toMatchObject({ status: "pending", revision: 1 });
  });
});

describe("time", () => {
  const later = (days) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * DAY_MS });

  test("an expired change cannot be applied, is not held against a repeat, and leaves the view", async () => {
    const { sandbox, gateway, id } = await waiting(REPLICAS, { skills: { pending_ttl_days: 0.5 } });
    later(0.6);
    expect(await gateway.apply(id)).toMatchObject({ success: false, state: "expired" });
    expect(sandbox.read()).toBe(DEPLOY);
    expect(sandbox.read(`.pending/${id}/manifest.json`)).toBeUndefined();
    expect(await gateway.propose(REPLICAS)).toMatchObject({ status: "pending" });
  });

  test("a time to live of 0 keeps a change for ever", async () => {
    const { gateway } = await waiting(REPLICAS, { skills: { pending_ttl_days: 0 } });
    later(4000);
    expect((await gateway.list()).total).toBe(1);
  });

  test("content that was never applied is dropped once the clock has shown for a day that 30 have passed, and the events stay", async () => {
    const { sandbox, gateway, id } = await waiting(create("fresh", "Never live.\n"));
    await gateway.discard(id);
    const applied = await gateway.propose(REPLICAS);
    await gateway.apply(applied.id);
    later(31);
    await sandbox.gate();
    later(33);
    const { ledger } = await sandbox.gate();
    expect(ledger.database.values("SELECT bytes FROM blobs").join()).not.toContain("Never live.");
    expect(ledger.history.read({ skill: "fresh", limit: 9 }).events.map(({ event }) => event)).toEqual([
      "proposed",
      "discarded",
    ]);
    expect(await gateway.undo(id)).toMatchObject({ code: "content_dropped" });
    expect(await gateway.propose(create("fresh", "Never live.\n"))).toMatchObject({ status: "pending" });
    expect(await gateway.undo(applied.id)).toMatchObject({ success: true });
  });
});
