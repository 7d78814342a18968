import { execFileSync } from "node:child_process";
import { cpSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { modelBriefing } from "../../src/briefing.js";
import { summaryOf } from "../../src/changes/summary.js";
import { apply, discard, getChange, listChanges, propose } from "../../src/gate/index.js";
import { driftChecks } from "../support/drift.js";
import { create, DEPLOY, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const owner = { by: { name: "owner", via: "cli" } };
const write = (file_path) => ({ action: "write_file", name: "deploy", file_path, file_content: `${file_path}\n` });

test("every revision is kept with its author, and diff shows any", async () => {
  const sandbox = new Sandbox();
  const gateway = await sandbox.gateway();
  const { id } = await gateway.propose(REPLICAS, { origin: "mcp" });
  await gateway.propose(patch("3 replicas", "4 replicas"), { origin: "codex" });
  await gateway.apply(id, { revision: 2 });

  expect((await gateway.get(id)).revisions).toMatchObject([
    { revision: 1, by: "mcp" },
    { revision: 2, by: "codex" },
  ]);
  expect((await sandbox.run(["diff", id, "--revision", "1"])).stdout).toContain("+2. Deploy with 3 replicas.");
  expect(await sandbox.json(["diff", id, "--revision", "3"])).toMatchObject({ code: "not_found" });
  const { database } = (await sandbox.gate()).ledger;
  expect(() => database.run("UPDATE revisions SET content = NULL")).toThrow("immutable");
});

test.each([
  ["Notes.md", "notes.md"],
  ["references/api", "references/api/v1.md"],
  ["references/api/v1.md", "references/api"],
  ["references/api/v1.md", "references/API"],
])("once %s is applied, a waiting %s is a conflict", async (first, second) => {
  const sandbox = new Sandbox();
  const gateway = await sandbox.gateway();
  const [a, b] = [await gateway.propose(write(first)), await gateway.propose(write(second))];
  await gateway.apply(a.id);

  expect(await gateway.apply(b.id)).toMatchObject({ success: false, code: "conflict", state: "conflict" });
  expect(Object.keys(sandbox.files()).sort()).toEqual([FILE, `devops/deploy/${first}`].sort());
  await gateway.undo(a.id);
  expect(await gateway.apply(b.id)).toMatchObject({ state: "applied" });
});

test("an undo does not bring back the twin of a later file", async () => {
  const sandbox = new Sandbox(
    { skills: { evolution_mode: "auto" } },
    { [FILE]: DEPLOY, "devops/deploy/Notes.md": "A\n" },
  );
  const gateway = await sandbox.gateway();
  const { id } = await gateway.propose({ action: "remove_file", name: "deploy", file_path: "Notes.md" });
  await gateway.propose(write("notes.md"));

  expect(await gateway.undo(id)).toMatchObject({ success: false, code: "conflict" });
});

test("a skill comes back from an undo with the flaws that it had", async () => {
  const sandbox = new Sandbox({ skills: { evolution_mode: "auto" } }, { "bare/SKILL.md": "No frontmatter.\n" });
  const gateway = await sandbox.gateway();
  const { id } = await gateway.propose({ action: "delete", name: "bare" });

  expect(await gateway.undo(id)).toMatchObject({ state: "undone" });
  expect(sandbox.read("bare/SKILL.md")).toBe("No frontmatter.\n");
});

describe("where drift is watched, only approved content fulfils a change", () => {
  test("so a waiting delete outlasts a branch without the skill", async () => {
    const sandbox = new Sandbox({}, { [FILE]: DEPLOY, "other/SKILL.md": skillText("other") });
    const { gate, reports, state } = await driftChecks(sandbox);
    const { id } = await propose(gate, { action: "delete", name: "deploy" }, { origin: "mcp" });

    renameSync(join(sandbox.store, "devops"), join(sandbox.root, "aside"));
    await reports();
    expect(state(id)).toBe("conflict");
    renameSync(join(sandbox.root, "aside"), join(sandbox.store, "devops"));
    await reports();
    expect(state(id)).toBe("pending");
  });

  test.each([
    ["kept", apply, { state: "applied", cause: "already_in_store" }],
    ["reverted", discard, { state: "pending" }],
  ])("so the same edit made outside waits until it is %s", async (_, decide, expected) => {
    const sandbox = new Sandbox();
    const { gate, reports } = await driftChecks(sandbox);
    const { id } = await propose(gate, REPLICAS, { origin: "mcp" });
    sandbox.write(FILE, DEPLOY.replace("2 replicas", "3 replicas"));

    await decide(gate, (await reports())[0].id, owner);
    expect(summaryOf(await getChange(gate, id))).toMatchObject(expected);
  });

  test("and a file that an outside edit had supplied is part of the change again when that is reverted", async () => {
    const sandbox = new Sandbox();
    const { gate, reports } = await driftChecks(sandbox);
    const { id } = await propose(gate, { operations: [REPLICAS, write("a.md")] }, { origin: "mcp" });
    sandbox.write("devops/deploy/a.md", "a.md\n");

    await discard(gate, (await reports())[0].id, owner);
    expect((await getChange(gate, id)).review.files.map(({ path }) => path)).toEqual(["SKILL.md", "a.md"]);
  });
});

test("an outside edit that was taken back is not told as an expiry, and no undo is advised", async () => {
  const sandbox = new Sandbox();
  const { gate, reports } = await driftChecks(sandbox);
  sandbox.write(FILE, `${DEPLOY}More.\n`);
  const [{ id }] = await reports();
  sandbox.write(FILE, DEPLOY);
  await reports();

  expect(summaryOf(gate.changes.byId(id))).toMatchObject({ kind: "drift", state: "expired", cause: "taken_back" });
  expect((await apply(gate, id, owner)).error).toMatch(/^(?!.*Undo).*taken back/);
  expect(await modelBriefing(gate, {})).toBe("");
});

test("a follow-up that takes everything back is told apart from a discard", async () => {
  const gateway = await new Sandbox().gateway();
  const { id } = await gateway.propose(REPLICAS);
  await gateway.propose(patch("3 replicas", "2 replicas"));

  expect(await gateway.get(id)).toMatchObject({ state: "discarded", cause: "withdrawn" });
  expect(await gateway.propose(REPLICAS)).toMatchObject({ status: "pending" });
});

test("the conflicts are found beyond the first page of open changes", async () => {
  const sandbox = new Sandbox();
  const gate = await sandbox.gate();
  for (const name of ["a", "b", "c"]) await propose(gate, create(name), { origin: "mcp" });
  const { id } = await propose(gate, REPLICAS, { origin: "mcp" });
  sandbox.write(FILE, DEPLOY.replace("2 replicas", "9 replicas"));

  expect(await listChanges(gate, { state: "conflict", limit: 2 })).toMatchObject({ total: 1, changes: [{ id }] });
});

test("ten applies on one skill through the library give no warning", async () => {
  const steps = Array.from({ length: 10 }, (_, index) => `Step ${index}.`);
  const sandbox = new Sandbox({}, { [FILE]: skillText("deploy", `${steps.join("\n\n\n")}\n`) });
  const warnings = [];
  const note = (warning) => warnings.push(warning.message);
  process.on("warning", note);
  onTestFinished(() => void process.off("warning", note));
  const gateway = await sandbox.gateway();
  const ids = [];
  for (const step of steps) ids.push((await gateway.propose(patch(step, `${step} Done.`))).id);

  const outcomes = await Promise.all(ids.slice(0, 5).map((id) => gateway.apply(id)));
  for (const id of ids.slice(5)) outcomes.push(await gateway.apply(id));
  await gateway.close();
  await new Promise(setImmediate);
  expect([outcomes.filter(({ success }) => !success), sandbox.read().match(/Done/g).length, warnings]).toEqual([
    [],
    10,
    [],
  ]);
});

test("the linter refuses an import past the gate's face, and any use of its ledger", () => {
  const { root } = new Sandbox();
  for (const path of ["biome.json", ".gitignore", "scripts"]) cpSync(path, join(root, path), { recursive: true });
  cpSync("src/chat/payload.ts", join(root, "src/chat/payload.ts"));
  const lint = (text) => {
    writeFileSync(join(root, "src/chat/payload.ts"), text);
    const biome = join(process.cwd(), "node_modules/.bin/biome");
    return () => execFileSync(biome, ["lint", "--vcs-enabled=false", "src"], { cwd: root, stdio: "pipe" });
  };

  expect(lint('export { apply } from "../gate/index.js";\n')).not.toThrow();
  expect(lint('export { apply } from "../gate/decide/decide.js";\n')).toThrow("only its face");
  expect(lint('export { Ledger } from "../ledger/ledger.js";\n')).toThrow("only its face");
  expect(lint("export const of = (gate: { ledger: 1 }) => gate.ledger;\n")).toThrow("views of the ledger");
});
