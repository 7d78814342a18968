import { readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { discard } from "../../src/gate/decide/decide.js";
import { prepareBaseline } from "../../src/gate/drift/accept.js";
import { checkDrift } from "../../src/gate/drift/report.js";
import { DEPLOY, REPLICAS, Sandbox } from "../support/sandbox.js";

/** Moves the category out of the store and leaves a link in its place. Returns where its skill is now. */
function linkOut(sandbox) {
  const outside = join(sandbox.root, "outside");
  renameSync(join(sandbox.store, "devops"), outside);
  symlinkSync(outside, join(sandbox.store, "devops"));
  return join(outside, "deploy");
}

const contentOf = (folder) => readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));

test.each([
  ["patch", REPLICAS],
  ["delete", { action: "delete", name: "deploy" }],
])("a waiting %s is in conflict once a link leads its skill out of the store", async (_, request) => {
  const sandbox = new Sandbox();
  const gateway = await sandbox.gateway();
  const { id } = await gateway.propose(request);
  const outside = linkOut(sandbox);

  expect(await gateway.apply(id)).toMatchObject({ code: "conflict", error: expect.stringContaining("link") });
  expect(contentOf(outside)).toEqual([DEPLOY]);
});

test("an outside edit is not reverted through a link", async () => {
  const sandbox = new Sandbox();
  const gate = await sandbox.gate();
  await prepareBaseline(gate, gate.stores[0]);
  const edited = DEPLOY.replace("slow", "dear");
  sandbox.write("devops/deploy/SKILL.md", edited);
  const outside = linkOut(sandbox);
  await checkDrift(gate, gate.stores[0], "devops/deploy");
  const [id] = gate.ledger.changes.openIds();

  expect(await discard(gate, id, { by: { name: "owner", via: "cli" } })).toMatchObject({ code: "link_leaves_store" });
  expect(contentOf(outside)).toEqual([edited]);
});
