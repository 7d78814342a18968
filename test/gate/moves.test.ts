import { existsSync, mkdirSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apply, discard, undo } from "../../src/gate/index.js";
import { callsAt, denialOf } from "../agents/hook-calls.js";
import { driftChecks, driftWatcher } from "../support/drift.js";
import { create, DANGEROUS_LINE, DEPLOY, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const by = { name: "owner", via: "cli" };
const MOVE = { action: "move", name: "deploy", to: "ops/ship" };
const FILES = {
  "deploy/SKILL.md": DEPLOY,
  "deploy/references/hosts.md": "Hosts.\n",
  "deploy/.env": "PASSWORD=hunter2\n",
};
const movedTo = (folder) =>
  Object.fromEntries(Object.entries(FILES).map(([path, text]) => [path.replace("deploy", folder), text]));
const TWENTY = Array.from({ length: 20 }, (_, n) => `skill-${n}`);
const twentySkills = () => Object.fromEntries(TWENTY.map((name) => [`${name}/SKILL.md`, skillText(name)]));

async function applied(sandbox, request) {
  const { id } = await sandbox.propose(request);
  expect(await sandbox.json(["apply", id])).toMatchObject([{ state: "applied" }]);
  return id;
}

function moveByHand(sandbox, from, to) {
  mkdirSync(join(sandbox.store, to, ".."), { recursive: true });
  renameSync(join(sandbox.store, from), join(sandbox.store, to));
}

test("a move takes the skill's own files and its environment along, and so does its undo", async () => {
  const sandbox = new Sandbox({}, { ...FILES, "deploy/env/pyvenv.cfg": "home = /usr\n" });
  const before = sandbox.files();

  const id = await applied(sandbox, MOVE);

  expect(sandbox.files()).toEqual({ ...movedTo("ops/ship"), "ops/ship/env/pyvenv.cfg": "home = /usr\n" });
  expect(await sandbox.json(["show", id])).toMatchObject({
    action: "move",
    moves: [{ from: "deploy", to: "ops/ship" }],
    files: [],
  });
  await sandbox.json(["undo", id]);
  expect(sandbox.files()).toEqual(before);
  expect(existsSync(join(sandbox.store, "ops"))).toBe(false);
});

test("a delete and a create of the same files are one move, which shows only what differs", async () => {
  const sandbox = new Sandbox({}, { "deploy/SKILL.md": `${DEPLOY}${DANGEROUS_LINE}\n`, "deploy/.env": "A=b\n" });
  const content = `${DEPLOY}${DANGEROUS_LINE}\n`.replace("name: deploy", "name: ship");

  const id = await applied(sandbox, {
    operations: [
      { action: "delete", name: "deploy" },
      { action: "create", name: "ship", content },
    ],
  });

  expect(await sandbox.json(["show", id])).toMatchObject({
    action: "move",
    findings: [],
    files: [{ added: 1, removed: 1 }],
  });
  expect(sandbox.files()).toEqual({ "ship/SKILL.md": content, "ship/.env": "A=b\n" });
});

test("a skill that is edited while its move waits moves as it is then", async () => {
  const sandbox = new Sandbox({}, FILES);
  const { id } = await sandbox.propose(MOVE);
  await applied(sandbox, REPLICAS);

  expect(await sandbox.json(["apply", id])).toMatchObject([{ state: "applied" }]);

  expect(sandbox.read("ops/ship/SKILL.md")).toContain("3 replicas");
});

test("waiting changes, undos, closed changes and the history follow a move", async () => {
  const sandbox = new Sandbox({}, FILES);
  const earlier = await applied(sandbox, REPLICAS);
  const waiting = (await sandbox.propose(patch("is slow", "is very slow"))).id;
  const discarded = (await sandbox.propose(patch("when testing", "when shipping"))).id;
  await sandbox.json(["discard", discarded]);
  await applied(sandbox, MOVE);

  await sandbox.json(["apply", waiting]);
  await sandbox.json(["undo", earlier]);
  await sandbox.json(["undo", discarded]);
  await sandbox.json(["apply", discarded]);

  expect(sandbox.read("ops/ship/SKILL.md")).toBe(
    DEPLOY.replace("is slow", "is very slow").replace("when testing", "when shipping"),
  );
  expect(sandbox.read("deploy/SKILL.md")).toBeUndefined();
  expect((await sandbox.run(["history", "ship"])).stdout).toContain(`proposed deploy ${earlier}`);
});

test.for([
  ["its old path as a delete", { skill: "deploy", action: "delete", mode: "confirm" }],
  ["its new path as a create", { skill: "ops/*", action: "create", mode: "confirm" }],
])("a rule holds a move by %s", async ([, rule]) => {
  const sandbox = new Sandbox({ skills: { evolution_mode: "auto", rules: [rule] } }, FILES);
  expect(await sandbox.propose(MOVE)).toMatchObject({ status: "pending" });
});

test.for([
  ["a pin", MOVE, "pinned"],
  ["a skill in its place", { ...MOVE, name: "other", to: "deploy" }, "skill_exists"],
  ["a place inside a skill", { ...MOVE, name: "other", to: "deploy/inner" }, "invalid_path"],
])("%s refuses a move", async ([, request, code]) => {
  const sandbox = new Sandbox({}, { ...FILES, "other/SKILL.md": skillText("other") });
  await sandbox.run(["pin", "deploy"]);
  expect(await sandbox.propose(request)).toMatchObject({ status: "refused", code });
});

test("a move does not make an outside edit approved", async () => {
  const sandbox = new Sandbox({}, FILES);
  const { reports } = await driftChecks(sandbox);
  sandbox.write("deploy/SKILL.md", `${DEPLOY}- Slipped in.\n`);
  await reports();

  await applied(sandbox, MOVE);

  expect(await reports()).toMatchObject([
    { edit: [{ folder: "ops/ship", kind: "update" }], review: { files: [{ added: 1 }] } },
  ]);
});

test("twenty skills that are moved by hand are one report, one card and one decision", async () => {
  const sandbox = new Sandbox({}, twentySkills());
  const watcher = await driftWatcher(sandbox);

  for (const name of TWENTY) moveByHand(sandbox, name, `ops/${name}`);
  await watcher.pass(30);

  const [report, ...others] = await watcher.listed();
  expect([report.summary, others, watcher.announced()]).toEqual(["move of 20 skills outside the gate", [], ["card"]]);
  expect(await apply(watcher.gate, report.id, { by })).toMatchObject({ state: "applied" });
  await watcher.pass(30);
  expect(await watcher.listed()).toEqual([]);
});

test("reverting a move by hand takes the own files back, and its undo moves them again", async () => {
  const sandbox = new Sandbox({}, FILES);
  const { gate, reports } = await driftChecks(sandbox);
  moveByHand(sandbox, "deploy", "ship");
  const [{ id }] = await reports();

  await discard(gate, id, { by });
  expect([sandbox.files(), await reports()]).toEqual([FILES, []]);

  await undo(gate, id, { by });
  expect([sandbox.files(), await reports()]).toMatchObject([movedTo("ship"), [{ id }]]);
});

test("a report of moves follows the store: an edit shows in it, and a skill that is moved back leaves it", async () => {
  const sandbox = new Sandbox({}, { ...FILES, "other/SKILL.md": skillText("other") });
  const { reports } = await driftChecks(sandbox);
  for (const name of ["deploy", "other"]) moveByHand(sandbox, name, `ops/${name}`);
  await reports();

  sandbox.write("ops/deploy/SKILL.md", `${DEPLOY}${DANGEROUS_LINE}\n`);
  moveByHand(sandbox, "ops/other", "other");

  const [report, ...others] = await reports();
  expect(others).toEqual([]);
  expect(report.summary).toBe("move from deploy to ops/deploy outside the gate");
  expect(report.review.findings.map(({ severity }) => severity)).toContain("dangerous");
  moveByHand(sandbox, "ops/deploy", "deploy");
  sandbox.write("deploy/SKILL.md", DEPLOY);
  expect(await reports()).toEqual([]);
});

function withHook(files) {
  const sandbox = new Sandbox({}, files);
  const { bash } = callsAt(sandbox);
  const run = (command) => denialOf(sandbox, "claude-code", bash(command));
  const applyAll = async () => {
    const { changes } = await sandbox.json(["list"]);
    for (const { id, revision } of changes) await sandbox.json(["apply", id, "--revision", String(revision)]);
    return changes;
  };
  return { sandbox, run, applyAll };
}

test.for([
  ["mkdir -p ops && mv deploy ops/", movedTo("ops/deploy")],
  ["mv deploy ship", movedTo("ship")],
  ["rm -rf deploy", {}],
  ["rm -r deploy/references", { "deploy/SKILL.md": DEPLOY, "deploy/.env": FILES["deploy/.env"] }],
  [
    "cd deploy && mv references/hosts.md hosts.md",
    { "deploy/SKILL.md": DEPLOY, "deploy/hosts.md": "Hosts.\n", "deploy/.env": FILES["deploy/.env"] },
  ],
])("a hook makes one change of %s", async ([command, expected]) => {
  const { sandbox, run, applyAll } = withHook(FILES);

  expect(await run(command)).toContain("Not saved yet");

  expect(sandbox.files()).toEqual(FILES);
  expect(await applyAll()).toHaveLength(1);
  expect(sandbox.files()).toEqual(expected);
});

test("a hook makes a change of chmod +x", async () => {
  const { sandbox, run, applyAll } = withHook({ ...FILES, "deploy/run.sh": "echo hello\n" });
  await run("chmod +x deploy/run.sh");
  await applyAll();
  expect(statSync(join(sandbox.store, "deploy/run.sh")).mode & 0o100).toBe(0o100);
  expect(readFileSync(join(sandbox.store, "deploy/.env"), "utf8")).toBe(FILES["deploy/.env"]);
});

test.for(["mv deploy/.env deploy/settings.txt", "rm -r deploy && make", "mv deploy ..", "rm -r dep*", "rm alias"])(
  "%s becomes no change",
  async (command) => {
    const { sandbox, run, applyAll } = withHook(FILES);
    symlinkSync("deploy", join(sandbox.store, "alias"));
    expect(await run(command)).toContain("Shell commands may not write");
    expect(await applyAll()).toEqual([]);
  },
);

test("twenty moves that one session makes one by one are one change", async () => {
  const { sandbox, run, applyAll } = withHook(twentySkills());
  for (const name of TWENTY) await run(`mv ${name} ops/${name}`);

  expect(await applyAll()).toMatchObject([{ summary: "move of 20 skills" }]);
  expect(Object.keys(sandbox.files()).sort()).toEqual(TWENTY.map((name) => `ops/${name}/SKILL.md`).sort());
});

test("the undo of a change from before a move takes the people of the skill's new place", async () => {
  const sandbox = new Sandbox({}, FILES);
  const id = await applied(sandbox, REPLICAS);
  await applied(sandbox, MOVE);
  sandbox.configure({
    approvers: { lead: { telegram: "1" } },
    skills: { rules: [{ skill: "ops/**", approvers: ["lead"] }] },
  });

  expect(await undo(await sandbox.gate(), id, { by })).toMatchObject({ code: "not_allowed" });
});

test("a change that was undone after a move can be applied again in the new place", async () => {
  const sandbox = new Sandbox({}, FILES);
  const id = await applied(sandbox, REPLICAS);
  await applied(sandbox, MOVE);
  const gate = await sandbox.gate();
  await undo(gate, id, { by });
  await undo(gate, id, { by });
  await apply(gate, id, { by, revision: gate.changes.byId(id).revision });

  expect(sandbox.read("ops/ship/SKILL.md")).toContain("3 replicas");
});

test("the history of a renamed skill leaves out a later skill of its old name", async () => {
  const sandbox = new Sandbox({}, FILES);
  const [before, move] = [await applied(sandbox, REPLICAS), await applied(sandbox, MOVE)];
  await applied(sandbox, create("deploy"));

  const { events } = await sandbox.json(["history", "ship"]);
  expect([...new Set(events.map(({ id }) => id))]).toEqual([before, move]);
});

test("restoring a renamed skill to just before its move proposes nothing", async () => {
  const sandbox = new Sandbox({}, FILES);
  await applied(sandbox, REPLICAS);
  const at = new Date().toISOString();
  await applied(sandbox, MOVE);

  expect(await sandbox.json(["restore", "ship", "--at", at])).toMatchObject({ status: "unchanged" });
});

test("an addition that waits through a rename still lands beside those that were applied before it", async () => {
  const sandbox = new Sandbox({}, FILES);
  const below = (line, added) => patch(line, `${line}\n${added}`);
  const first = await applied(sandbox, below("- A cold cache is slow.", "- First."));
  const { id } = await sandbox.propose(below("- First.", "- Waiting."));
  await sandbox.json(["undo", first]);
  await applied(sandbox, below("- A cold cache is slow.", "- Other."));
  await applied(sandbox, MOVE);

  expect(await sandbox.json(["show", id])).toMatchObject({ state: "pending" });
});
