import { expect, test } from "vitest";
import { summaryOf } from "../../src/changes/summary.js";
import { allOpen, decideAll, getChange, propose } from "../../src/gate/index.js";
import { labels, startChat } from "../chat/in-process.js";
import { git } from "../support/git.js";
import { create, DEPLOY, REPLICAS, Sandbox } from "../support/sandbox.js";

const OWNER = { by: { name: "owner", via: "cli" } };

/** Gives a function that runs git in the store, which is on the branch "main". */
function repositoryIn({ store }) {
  git(store, "init", "-q", "--template=");
  git(store, "add", ".");
  git(store, "commit", "-q", "-m", "Start");
  return (...args) => git(store, ...args);
}

async function proposedOnMain(request = REPLICAS) {
  const sandbox = new Sandbox();
  const inStore = repositoryIn(sandbox);
  const gate = await sandbox.gate();
  const { id } = await propose(gate, request, { origin: "mcp" });
  return { sandbox, gate, id, inStore, look: async () => summaryOf(await getChange(gate, id)) };
}

test("a tap on another branch asks first, and names both branches", async () => {
  const { fake, sandbox, ...chat } = await startChat("telegram");
  const inStore = repositoryIn(sandbox);
  const { id, card } = await chat.card();
  inStore("switch", "-q", "-c", "release");

  await fake.tap(card, "Apply");
  const question = await chat.seen("Apply anyway?", 'proposed on the branch "main", not on "release"');
  expect(sandbox.read()).toBe(DEPLOY);
  await fake.tap(question, labels(question)[0]);
  await chat.seen(`${id} is applied`);
  expect(sandbox.read()).toContain("3 replicas");
});

test.each([
  ["another branch", ["-c", "release"]],
  ["a detached HEAD", ["--detach"]],
])("Apply all leaves a change out on %s, and takes it once its branch is back", async (_, target) => {
  const { gate, inStore, look } = await proposedOnMain();
  const applyAll = () => decideAll(gate, "apply", allOpen(gate), OWNER);
  inStore("switch", "-q", ...target);
  expect(await applyAll()).toMatchObject([{ code: "left_out", error: expect.stringContaining("another branch") }]);

  inStore("switch", "-q", "main");
  expect(await look()).not.toHaveProperty("warning");
  expect(await applyAll()).toMatchObject([{ state: "applied" }]);
});

test("another branch that holds the change already does not close it", async () => {
  const { sandbox, inStore, look } = await proposedOnMain();
  inStore("switch", "-q", "-c", "release");
  sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("2 replicas", "3 replicas"));
  inStore("commit", "-q", "-a", "-m", "Scale up");
  expect(await look()).toMatchObject({ state: "conflict" });

  inStore("switch", "-q", "main");
  expect(await look()).toMatchObject({ state: "pending", revision: 1 });
});

test("work on another branch does not join a waiting change", async () => {
  const { gate, id, inStore } = await proposedOnMain(create("notes"));
  inStore("switch", "-q", "-c", "release");
  const second = await propose(gate, create("notes", "1. Tag the release.\n"), { origin: "mcp" });
  expect(second).toMatchObject({ status: "pending", revision: 1 });
  expect(second.id).not.toBe(id);
});
