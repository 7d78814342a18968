import { appendFileSync, lstatSync, readlinkSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apply, discard } from "../../src/gate/decide/decide.js";
import { undo } from "../../src/gate/decide/undo.js";
import { catchUp, getChange } from "../../src/gate/index.js";
import { propose } from "../../src/gate/propose/propose.js";
import { loadConfig } from "../../src/load-config.js";
import { ownFilesUnder } from "../../src/skills/own-files.js";
import { driftChecks } from "../support/drift.js";
import { git } from "../support/git.js";
import { DEPLOY, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const SKILL = "devops/deploy";
const FILE = `${SKILL}/SKILL.md`;
const EDITED = DEPLOY.replace("slow", "dear");
const owner = { by: { name: "owner", via: "cli" } };
const agent = { origin: "mcp" };

const filesOf = ({ review }) => review.files.map(({ path, status }) => `${status} ${path}`);

function addSparseFile(sandbox, path, bytes) {
  sandbox.write(path, "");
  truncateSync(join(sandbox.store, path), bytes);
}

function replaceByLink(sandbox, path) {
  sandbox.write("../elsewhere/SKILL.md", EDITED);
  const target = join(sandbox.root, path.endsWith(".md") ? "elsewhere/SKILL.md" : "elsewhere");
  rmSync(join(sandbox.store, path), { recursive: true });
  symlinkSync(target, join(sandbox.store, path));
  return target;
}

test.each([
  ["run.log", [], true],
  ["out/run.log.3.gz", [], true],
  ["logs/today.jsonl", [], true],
  [".cache/a/b", [], true],
  ["token_cache.json", [], true],
  ["SKILL.md.tmp.4711.17", [], true],
  ["cache/notes.md", [], false],
  ["cache/run.py", [], false],
  ["scripts/cache.sh", [], false],
  ["run.tmp.sh", [], false],
  ["scripts/json.pyc", [], false],
  [".clawhub/SKILL.md", [], false],
  ["catalog.json", [], false],
  ["data/a.csv", ["*.csv"], true],
  ["data/a.csv", ["/*.csv"], false],
  ["out/deep/notes.md", ["out/"], true],
  ["out/deep/notes.md", ["out/**"], true],
  ["examples/a.log", ["!examples/**"], false],
  ["SKILL.md", ["**"], false],
  ["out/inner/skill.md", ["out/**"], false],
])("%s with ignore %j: ignored is %s", (path, ignore, expected) => {
  expect(ownFilesUnder(ignore)(path)).toBe(expected);
});

test.each(["SKILL.md", "**/skill.md", "/"])("the config refuses to ignore %s", (glob) => {
  expect(() => loadConfig(new Sandbox({ skills: { ignore: [glob] } }).config)).toThrow(/skills\.ignore/);
});

test("no default hides a file that is executable, and a marker file hides no scripts", async () => {
  const sandbox = new Sandbox();
  const { reports } = await driftChecks(sandbox);
  sandbox.write(`${SKILL}/cache/data`, "1");
  sandbox.write(`${SKILL}/cache/tool`, "#!/bin/sh\n", 0o755);
  sandbox.write(`${SKILL}/scripts/pyvenv.cfg`, "");
  sandbox.write(`${SKILL}/scripts/run.py`, "");
  expect((await reports()).map(filesOf)).toEqual([
    ["added cache/tool", "added scripts/pyvenv.cfg", "added scripts/run.py"],
  ]);
});

test("an agent's write to an ignored path still waits for a person", async () => {
  const sandbox = new Sandbox({ skills: { ignore: ["*.csv"] } }, { [FILE]: DEPLOY, [`${SKILL}/hosts.csv`]: "a\n" });
  const { gate, reports } = await driftChecks(sandbox);
  const write = { action: "write_file", name: "deploy", file_path: "hosts.csv", file_content: "b\n" };
  const { id, status } = await propose(gate, write, agent);
  expect([status, sandbox.read(`${SKILL}/hosts.csv`)]).toEqual(["pending", "a\n"]);
  await apply(gate, id, owner);
  expect([sandbox.read(`${SKILL}/hosts.csv`), await reports()]).toEqual(["b\n", []]);
});

test("a skill whose log keeps growing can be patched and deleted", async () => {
  const sandbox = new Sandbox({}, { [FILE]: DEPLOY, [`${SKILL}/run.log`]: "1\n" });
  const { gate } = await driftChecks(sandbox);
  for (const request of [REPLICAS, { action: "delete", name: "deploy" }]) {
    const { id } = await propose(gate, request, agent);
    for (const _ of [1, 2]) {
      appendFileSync(join(sandbox.store, SKILL, "run.log"), "more\n");
      expect(await getChange(gate, id)).toMatchObject({ state: "pending" });
    }
    expect(await apply(gate, id, { ...owner, revision: gate.changes.byId(id).revision })).toMatchObject({
      success: true,
    });
  }
  expect(sandbox.files()).toEqual({});
});

test("a large file is reported by its size, and a revert leaves it and says so", async () => {
  const sandbox = new Sandbox();
  const { gate, reports } = await driftChecks(sandbox);
  addSparseFile(sandbox, `${SKILL}/data.csv`, 3_000_000_000);
  sandbox.write(FILE, EDITED);
  const [both] = await reports();
  expect(JSON.stringify(both.review.preview)).toContain("A file of 3,000,000,000 bytes");
  expect(both.review).toMatchObject({ unscanned: expect.any(String) });
  expect(both.review.notes[0]).toEqual({ text: expect.stringContaining("Revert leaves it"), subjects: ["data.csv"] });

  await discard(gate, both.id, owner);
  expect([sandbox.read(), lstatSync(join(sandbox.store, SKILL, "data.csv")).size]).toEqual([DEPLOY, 3_000_000_000]);
  const [rest] = await reports();
  expect(await discard(gate, rest.id, owner)).toMatchObject({ success: false, code: "conflict" });
  await apply(gate, rest.id, owner);
  expect(await reports()).toEqual([]);
  expect(await undo(gate, rest.id, owner)).toMatchObject({ success: false, code: "conflict" });

  appendFileSync(join(sandbox.store, SKILL, "data.csv"), "1");
  expect((await reports()).map(filesOf)).toEqual([["modified data.csv"]]);
});

test("a skill with a large file is deleted and brought back whole, and neither is drift", async () => {
  const sandbox = new Sandbox();
  addSparseFile(sandbox, `${SKILL}/font.ttf`, 5_000_000);
  const { gate, reports } = await driftChecks(sandbox);
  const { id } = await propose(gate, { action: "delete", name: "deploy" }, agent);
  await apply(gate, id, owner);
  expect([sandbox.files(), await reports()]).toEqual([{}, []]);
  await undo(gate, id, owner);
  expect([sandbox.read(`${SKILL}/font.ttf`).length, await reports()]).toEqual([5_000_000, []]);
});

test("thousands of files in a folder are one line, and hide no edit of an approved file among them", async () => {
  const sandbox = new Sandbox({}, { [FILE]: DEPLOY, [`${SKILL}/data/guide.md`]: "Old.\n" });
  const { gate, reports } = await driftChecks(sandbox);
  for (let n = 0; n < 2100; n++) sandbox.write(`${SKILL}/data/${n % 3}/${n}.txt`, "");
  const [crowd] = await reports();
  expect(filesOf(crowd)).toEqual(["added data/*"]);
  await apply(gate, crowd.id, owner);
  await apply(gate, (await propose(gate, REPLICAS, agent)).id, owner);
  expect([sandbox.read(), await reports()]).toEqual([expect.stringContaining("3 replicas"), []]);
  sandbox.write(`${SKILL}/data/guide.md`, "New.\n");
  expect((await reports()).map(filesOf)).toEqual([["modified data/guide.md"]]);
});

test("a file replaced by a link is reported as that, and a revert and its undo write nothing through it", async () => {
  const sandbox = new Sandbox({}, { [FILE]: DEPLOY, [`${SKILL}/a.md`]: "A\n" });
  const { gate, reports } = await driftChecks(sandbox);
  const target = replaceByLink(sandbox, FILE);
  const [report] = await reports();
  expect(report).toMatchObject({ summary: "SKILL.md replaced by a link outside the gate", edit: [{ kind: "update" }] });
  expect(filesOf(report)).toEqual(["modified SKILL.md"]);
  expect(JSON.stringify(report.review.preview)).toContain(target);

  expect(await discard(gate, report.id, owner)).toMatchObject({ success: true });
  expect([sandbox.files()[FILE], sandbox.read("../elsewhere/SKILL.md"), await reports()]).toEqual([DEPLOY, EDITED, []]);
  expect(await undo(gate, report.id, owner)).toMatchObject({ success: true });
  expect(readlinkSync(join(sandbox.store, FILE))).toBe(target);
  expect(await apply(gate, report.id, owner)).toMatchObject({ success: true });
  expect(await reports()).toEqual([]);
});

test("a folder replaced by a link is reported as that, and is not reverted through it", async () => {
  const sandbox = new Sandbox({}, { [FILE]: DEPLOY, [`${SKILL}/references/deep/a.md`]: "A\n" });
  const { gate, reports } = await driftChecks(sandbox);
  replaceByLink(sandbox, `${SKILL}/references`);
  const [{ id, summary }] = await reports();
  expect(summary).toBe("references replaced by a link outside the gate");
  expect(await discard(gate, id, owner)).toMatchObject({ code: "link_leaves_store" });
  await apply(gate, id, owner);
  expect(await reports()).toEqual([]);
});

test("a skill replaced by a link to another store's is reported once, and then left to that store", async () => {
  const stores = { shared: { dir: "shared", evolution_mode: "confirm" } };
  const sandbox = new Sandbox({ stores }, { [FILE]: DEPLOY, "../shared/deploy/SKILL.md": EDITED });
  const { gate, reports } = await driftChecks(sandbox);
  rmSync(join(sandbox.store, SKILL), { recursive: true });
  symlinkSync(join(sandbox.root, "shared/deploy"), join(sandbox.store, SKILL));
  const [report] = await reports();
  expect(report.store).toBe("default");
  await apply(gate, report.id, owner);
  expect(await reports()).toEqual([]);
  sandbox.write(FILE, skillText("deploy"));
  expect(await reports()).toMatchObject([{ store: "shared" }]);
});

test("keeping a link commits nothing in its place", async () => {
  const sandbox = new Sandbox({ skills: { git: { commit: true } } }, { [FILE]: DEPLOY, [`${SKILL}/a.md`]: "A\n" });
  git(sandbox.store, "init", "-q", "--template=");
  appendFileSync(join(sandbox.store, ".git/config"), "[user]\nname = Tester\nemail = tester@example.com\n");
  git(sandbox.store, "add", "-A");
  git(sandbox.store, "commit", "-q", "-m", "Start");
  const { gate, reports } = await driftChecks(sandbox);
  replaceByLink(sandbox, `${SKILL}/a.md`);
  await apply(gate, (await reports())[0].id, owner);
  await catchUp(gate);
  expect([git(sandbox.store, "log", "--format=%s").trim(), sandbox.warnings]).toEqual(["Start", []]);
});
