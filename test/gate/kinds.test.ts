import { expect, onTestFinished, test } from "vitest";
import { apply, listChanges, propose } from "../../src/gate/index.js";
import { patch, Sandbox } from "../support/sandbox.js";
import { fileAt } from "../support/single-files.js";

const by = { name: "owner", via: "cli" };

async function gated(name, text, settings = {}, skills = {}) {
  const sandbox = new Sandbox({ skills, stores: { files: { files: name, evolution_mode: "confirm", ...settings } } });
  const file = fileAt(sandbox, name).write(text);
  const gate = await sandbox.gate();
  const send = (old, replacement) => propose(gate, patch(old, replacement, file.path), { origin: "cli" });
  return { gate, file, send };
}

test.for([
  ["work/memory/CLAUDE.md", "instructions"],
  ["app/CLAUDE.local.md", "personal-instructions"],
  [".claude/projects/app/memory/notes.md", "memory"],
  [".codex/memories/MEMORY.md", "memory"],
  [".hermes/memories/MEMORY.md", "hermes-memory"],
])("a change to %s is stored as one to %s", async ([name, itemKind]) => {
  const { gate, send } = await gated(name, "Uses zsh.");
  const { id } = await send("zsh", "fish");
  expect(gate.changes.byId(id).edit).toMatchObject([{ itemKind }]);
});

test("another agent's MEMORY.md has no limit of Hermes'", async () => {
  const { gate, file, send } = await gated(".codex/memories/MEMORY.md", `${"A note.\n".repeat(500)}Uses zsh.\n`);
  await apply(gate, (await send("zsh", "fish")).id, { by });
  expect(file.read()).toContain("Uses fish.");
});

test("the config's kind wins over what an agent would take the file for", async () => {
  const { send } = await gated("brain/MEMORY.md", "Uses zsh.", { kind: "hermes-memory" });
  expect(await send("zsh", "z".repeat(3000))).toMatchObject({ code: "memory_full" });
});

test("a change to a file expires although changes to skills never do", async () => {
  const { gate, send } = await gated("CLAUDE.md", "Uses zsh.\n", { pending_ttl_days: 1 }, { pending_ttl_days: 0 });
  const { id } = await send("zsh", "fish");
  const realNow = Date.now;
  onTestFinished(() => void Object.assign(Date, { now: realNow }));
  Date.now = () => realNow() + 2 * 24 * 3600_000;

  await listChanges(gate, { state: "applied", limit: 1 });
  expect(gate.changes.byId(id).state).toBe("expired");
});
