import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importHermesQueues } from "../../src/agents/hosts/hermes/queue.js";
import { CLI, patch, Sandbox } from "../support/sandbox.js";
import { inTerminal } from "./terminal.js";

const SECRET = `ghp_${"Zq8Lm3Xv7Rt1".repeat(3)}`;

test("diff spells hidden characters out in a terminal, and gives a pipe the exact patch", async () => {
  const sandbox = new Sandbox();
  const { id } = await (await sandbox.gateway()).propose(patch("is slow", "is\u200b slow"));
  const env = { ...process.env, SKILLGATE_CONFIG: sandbox.config };

  const screen = execFileSync("python3", inTerminal(process.execPath, CLI, "diff", id), { env, encoding: "utf8" });

  expect(screen).toContain("+- A cold cache is⟨U+200B⟩ slow.");
  expect((await sandbox.run(["diff", id])).stdout).toContain("+- A cold cache is\u200b slow.");
});

test("show makes the record behind a refused change safe to print", async () => {
  const sandbox = new Sandbox({ skills: { host: "hermes", hermes_queue: true } });
  const queue = join(sandbox.root, "pending", "skills");
  mkdirSync(queue, { recursive: true });
  writeFileSync(join(queue, "aaaaaaaa.json"), JSON.stringify({ payload: patch("absent", `${SECRET} \u009b2J`) }));
  const gate = await sandbox.gate();
  await importHermesQueues(gate);
  const [{ id }] = gate.ledger.changes.list({ state: "refused", limit: 1 });

  const { stdout } = await sandbox.run(["show", id]);

  expect(stdout).toContain("[secret masked] ⟨U+009B⟩2J");
  expect(stdout).not.toContain(SECRET);
});
