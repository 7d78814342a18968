import { expect, test } from "vitest";
import { listChanges, propose } from "../../src/gate/index.js";
import { DEPLOY, patch, Sandbox } from "../support/sandbox.js";

const statesIn = async (gate) => (await listChanges(gate, { limit: 9 })).changes.map(({ state }) => state);

test("a listing finds the conflict of every change that was made against the same file", async () => {
  const sandbox = new Sandbox();
  const gate = await sandbox.gate();
  for (const word of ["cheap", "quick"]) await propose(gate, patch("slow", word), { origin: "mcp" });
  expect(await statesIn(gate)).toEqual(["pending", "pending"]);
  sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("slow", "dear"));
  expect(await statesIn(gate)).toEqual(["conflict", "conflict"]);
});

test("a change that fits the live file does not vouch for one that was made against another version", async () => {
  const sandbox = new Sandbox();
  const gate = await sandbox.gate();
  await propose(gate, patch("2 replicas", "3 replicas"), { origin: "mcp" });
  sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("slow", "dear"));
  await propose(gate, patch("dear", "cheap"), { origin: "mcp" });
  sandbox.write("devops/deploy/SKILL.md", DEPLOY);
  expect(await statesIn(gate)).toEqual(["pending", "conflict"]);
});
