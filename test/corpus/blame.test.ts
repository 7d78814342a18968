import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { blame, propose, readSkill } from "../../src/gate/index.js";
import { corpusRecords } from "../support/corpus.js";
import { git } from "../support/git.js";
import { Sandbox } from "../support/sandbox.js";

test("blame agrees with git on the lines of real histories", async () => {
  const sandbox = new Sandbox({ skills: { evolution_mode: "auto" } }, {});
  const gate = await sandbox.gate();
  const tally = { histories: 0, writes: 0, lines: 0, same: 0 };
  for (const [index, { revisions }] of corpusRecords("edits").entries()) {
    const [name, repository] = [`skill-${index}`, join(sandbox.root, `repository-${index}`)];
    mkdirSync(repository);
    git(repository, "init");
    const changeOf = new Map();
    for (const text of revisions) {
      const request = { action: "put", name, files: { "SKILL.md": text } };
      const { status, id } = await propose(gate, request, { origin: "cli" });
      if (status !== "applied") continue;
      writeFileSync(join(repository, "SKILL.md"), sandbox.read(`${name}/SKILL.md`));
      git(repository, "add", ".");
      git(repository, "commit", "-m", id);
      changeOf.set(git(repository, "rev-parse", "HEAD"), id);
    }
    if (changeOf.size < 2) continue;
    const expected = git(repository, "blame", "--root", "-l", "-s", "SKILL.md").split("\n");
    const sources = blame(gate, readSkill(gate, name, {}), "SKILL.md");
    tally.histories++;
    tally.writes += changeOf.size;
    tally.lines += expected.length;
    tally.same += expected.filter((line, at) => changeOf.get(line.split(" ")[0]) === sources[at]?.id).length;
  }

  console.info(tally);
  expect(tally.histories).toBeGreaterThan(50);
  expect(tally.same / tally.lines).toBeGreaterThanOrEqual(0.95);
}, 600_000);
