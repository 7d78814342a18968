import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { DANGEROUS_LINE, Sandbox } from "../support/sandbox.js";
import { fileAt, fileStores, RULES } from "../support/single-files.js";
import { afterwards, applyOnly, callsAt, denialOf, updated } from "./hook-calls.js";

function setUp(settings = {}) {
  const sandbox = new Sandbox(fileStores(settings));
  const calls = callsAt(sandbox);
  return {
    sandbox,
    calls,
    rules: fileAt(sandbox, "claude/CLAUDE.md").write(RULES),
    edit: (file_path, old_string, new_string) => calls.call("Edit", { file_path, old_string, new_string }),
    write: (file_path, content) => calls.call("Write", { file_path, content }),
    deny: (call, host = "claude-code") => denialOf(sandbox, host, call),
  };
}

test("a new command and its follow-up are one change, and a neighbour passes", async () => {
  const { sandbox, write, edit, deny } = setUp();
  const command = fileAt(sandbox, "claude/commands/ship.md");

  expect(await deny(write(command.path, "Ship it.\n"))).toContain("is waiting for a person");
  expect(await deny(edit(command.path, "it", "it on Monday"))).toContain("this was added to");
  expect(await deny(write(fileAt(sandbox, "claude/notes.md").path, "Mine."))).toBeUndefined();
  await applyOnly(sandbox);
  expect(command.read()).toBe("Ship it on Monday.\n");
});

test("a patch to the target of a link is held, and shell writes are turned back", async () => {
  const { sandbox, calls, rules, deny } = setUp();
  const target = fileAt(sandbox, "dotfiles/rules").write(RULES);
  rmSync(rules.path);
  symlinkSync(target.path, rules.path);
  fileAt(sandbox, "claude/commands/old.md").write("Old.");

  expect(await deny(calls.applyPatch(updated(target.path, "Use tabs.", "Use spaces.")), "codex")).toContain("waiting");
  for (const command of [`echo hi >> ${rules.path}`, `cp /tmp/x.md ${sandbox.root}/claude/commands/`]) {
    expect(await deny(calls.bash(command)), command).toBeDefined();
  }
  expect(await deny(calls.bash(`cat ${rules.path}`))).toBeUndefined();
  await applyOnly(sandbox);
  expect(rules.read()).toContain("Use spaces.");
});

test("in auto the host writes and the history has it, and a broken config denies", async () => {
  const { sandbox, rules, edit, deny } = setUp({ evolution_mode: "auto" });
  const call = edit(rules.path, "tabs", "spaces");

  expect(await deny(call)).toBeUndefined();
  rules.write(RULES.replace("tabs", "spaces"));
  await deny(afterwards(call));
  expect((await sandbox.json(["history"])).events.at(-1)).toMatchObject({ event: "applied", skill_name: "CLAUDE.md" });
  writeFileSync(sandbox.config, "stores: [");
  expect(await deny(edit(rules.path, "spaces", "tabs"))).toContain("could not be checked");
});

test("what the agent is told of a file says nothing of skills", async () => {
  const { rules, edit, deny } = setUp();

  for (const text of ["Use spaces.", DANGEROUS_LINE]) {
    const reason = await deny(edit(rules.path, "Use tabs.", text));
    expect(reason).toContain("instruction file");
    expect(reason).not.toMatch(/\bskills?\b/);
  }
});

test("Codex is not given advice about tools that it lacks", async () => {
  const { calls, rules, deny } = setUp();
  const reason = await deny(calls.applyPatch(updated(rules.path, "Use tabs.", "Use spaces.")), "codex");
  expect(reason).toContain("Further patches may build");
  expect(reason).not.toContain("Read and Edit");
});
