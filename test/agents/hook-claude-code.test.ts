import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DANGEROUS_LINE, DEPLOY, Sandbox, skillText } from "../support/sandbox.js";
import { afterwards, applyOnly, callsAt, denialOf, waitingCount } from "./hook-calls.js";

const SKILL = "devops/deploy/SKILL.md";

function setUp(...args) {
  const sandbox = new Sandbox(...args);
  return { sandbox, ...callsAt(sandbox), hook: (input) => denialOf(sandbox, "claude-code", input) };
}

test("a Write becomes a change, and the denial names it", async () => {
  const { sandbox, hook, write } = setUp();
  const reason = await hook(write(SKILL, `${DEPLOY}- So is DNS.\n`));
  expect(sandbox.read()).toBe(DEPLOY);

  const change = await applyOnly(sandbox);
  expect(change).toMatchObject({ origin: "claude-code", action: "edit", skill_name: "deploy" });
  expect(reason).toContain(`Not saved yet: change ${change.id}`);
  expect(sandbox.read()).toBe(`${DEPLOY}- So is DNS.\n`);
});

test("an Edit keeps the file's line ends and takes the new text literally", async () => {
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  const { sandbox, hook, edit } = setUp({}, { [SKILL]: crlf(DEPLOY) });
  await hook(edit(SKILL, "image.\n2. Deploy", "image for $&.\n2. Ship"));
  expect(await applyOnly(sandbox)).toMatchObject({ action: "patch" });
  expect(sandbox.read()).toBe(crlf(DEPLOY.replace("image.\n2. Deploy", () => "image for $&.\n2. Ship")));
});

test("the edits of a MultiEdit build on each other", async () => {
  const { sandbox, hook, multiEdit } = setUp();
  const edits = [
    { old_string: "2 replicas", new_string: "the replicas" },
    { old_string: "the ", new_string: "our ", replace_all: true },
  ];
  await hook(multiEdit(SKILL, edits));
  await applyOnly(sandbox);
  expect(sandbox.read()).toBe(DEPLOY.replace("2 replicas", "the replicas").replaceAll("the ", "our "));
});

test("what the host or the guard would refuse is denied with the cause, and nothing waits", async () => {
  const { sandbox, hook, edit, write, call } = setUp();
  expect(await hook(edit(SKILL, "Deploy  with  2", "Ship"))).toContain("is not in");
  expect(await hook(edit(SKILL, "the ", "our "))).toContain("fits 2 places");
  expect(await hook(write(SKILL, `${DEPLOY}${DANGEROUS_LINE}\n`))).toContain("Refused (dangerous)");
  expect(await hook(write("notes.md", "Loose"))).toContain("in no skill");
  expect(await hook(call("NotebookEdit", { notebook_path: "devops/deploy/a.ipynb" }))).toContain("whole file");
  expect(await waitingCount(sandbox)).toBe(0);
});

test("a new skill that is written file by file, and then revised, is one change", async () => {
  const { sandbox, hook, write, edit } = setUp();
  const notes = write("ops/backup/references/notes.md", "Keep 7 days.\n");
  expect(await hook(notes)).toContain("SKILL.md first");
  await hook(write("ops/backup/SKILL.md", skillText("backup")));
  await hook(notes);
  await hook(write("ops/backup/SKILL.md", skillText("backup", "1. Dump it.\n")));
  expect(await hook(edit("ops/backup/references/notes.md", "7 days", "30 days"))).toContain("was added to change");

  expect(await applyOnly(sandbox)).toMatchObject({ action: "create", revision: 4 });
  expect(sandbox.files()).toEqual({
    [SKILL]: DEPLOY,
    "ops/backup/SKILL.md": skillText("backup", "1. Dump it.\n"),
    "ops/backup/references/notes.md": "Keep 30 days.\n",
  });
});

test("a write names its skill by path, not by a name that another skill shares", async () => {
  const { sandbox, hook, write } = setUp();
  await hook(write("deploy/SKILL.md", skillText("deploy")));
  await applyOnly(sandbox);
  expect(sandbox.files()).toEqual({ [SKILL]: DEPLOY, "deploy/SKILL.md": skillText("deploy") });
});

test("a link elsewhere that leads into a store is gated, even before its target exists", async () => {
  const { sandbox, hook, edit, write } = setUp();
  symlinkSync(join(sandbox.store, "devops/deploy"), join(sandbox.root, "linked"));
  symlinkSync(join(sandbox.store, "devops/deploy/new.md"), join(sandbox.root, "dangling.md"));
  await hook(edit("../linked/SKILL.md", "2 replicas", "3 replicas"));
  await applyOnly(sandbox);
  await hook(write("../dangling.md", "New\n"));
  await applyOnly(sandbox);
  expect(sandbox.files()).toEqual({ [SKILL]: DEPLOY.replace("2 rep", "3 rep"), "devops/deploy/new.md": "New\n" });
});

test("a skill that is a link out of the store is refused with the remedy", async () => {
  const { sandbox, hook, edit } = setUp();
  renameSync(join(sandbox.store, "devops/deploy"), join(sandbox.root, "checkout"));
  symlinkSync(join(sandbox.root, "checkout"), join(sandbox.store, "devops/deploy"));
  expect(await hook(edit(SKILL, "2 replicas", "3 replicas"))).toMatch(/link_leaves_store.*Replace the link/);
  expect(await waitingCount(sandbox)).toBe(0);
});

test("in auto mode the host writes, and history and undo cover it", async () => {
  const { sandbox, hook, edit, write } = setUp({ skills: { evolution_mode: "auto" } });
  const writes = [
    [edit(SKILL, "2 replicas", "3 replicas"), SKILL, DEPLOY.replace("2 replicas", "3 replicas")],
    [write("backup/scripts/dump.sh", "true\n"), "backup/scripts/dump.sh", "true\n"],
    [write("backup/SKILL.md", skillText("backup")), "backup/SKILL.md", skillText("backup")],
  ];
  for (const [call, path, result] of writes) {
    expect(await hook(call)).toBeUndefined();
    expect(sandbox.read(path)).not.toBe(result);
    sandbox.write(path, result);
    expect(await hook(afterwards(call))).toBeUndefined();
  }

  const gateway = await sandbox.gateway();
  const { changes } = await gateway.list({ state: "applied" });
  expect(changes.map(({ origin }) => origin)).toEqual(Array(3).fill("claude-code"));
  expect((await sandbox.run(["history", "deploy"])).stdout).toContain(changes[0].id);
  for (const { id } of changes) expect(await gateway.undo(id)).toMatchObject({ success: true });
  expect(sandbox.files()).toEqual({ [SKILL]: DEPLOY });
});

test("a rule holds one skill of an auto store, against the shell too", async () => {
  const { sandbox, hook, edit, bash } = setUp({
    skills: { evolution_mode: "auto", rules: [{ skill: "deploy", mode: "confirm" }] },
  });
  mkdirSync(join(sandbox.store, "other"));
  expect(await hook(edit(SKILL, "2 replicas", "3 replicas"))).toContain("Not saved yet");
  expect(await hook(bash(`echo more >> ${SKILL}`))).toContain("Shell commands may not write");
  expect(await hook(bash("rm -r devops"))).toContain("Not saved yet");
  expect(await hook(bash("echo more >> other/SKILL.md"))).toBeUndefined();
});

test("readonly says that nothing was saved", async () => {
  const { hook, edit } = setUp({ skills: { evolution_mode: "readonly" } });
  expect(await hook(edit(SKILL, "2 replicas", "3 replicas"))).toMatch(/Nothing was saved.*Do not retry/);
});
