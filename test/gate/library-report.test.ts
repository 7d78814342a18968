import { expect, test } from "vitest";
import { reportOnLibrary } from "../../src/gate/library/report.js";
import { propose } from "../../src/gate/propose/propose.js";
import { create, patch, Sandbox, skillText } from "../support/sandbox.js";

test("the report names what is wrong with the library, and changes nothing", async () => {
  const links =
    "[here](references/a%20b.md#top) [gone](references/gone.md) [web](https://example.com/x.md) `[code](no.md)`\n";
  const sandbox = new Sandbox(
    {},
    {
      "broken/SKILL.md": "No frontmatter.\n",
      "a/twin/SKILL.md": skillText("twin"),
      "b/other/SKILL.md": skillText("twin"),
      "linked/SKILL.md": skillText("linked", links),
      "linked/references/a b.md": "A\n",
      ".usage.json": JSON.stringify({
        linked: { last_used_at: "2020-01-01T00:00:00+00:00" },
        twin: { last_used_at: new Date() },
      }),
    },
  );
  const before = sandbox.files();
  const { skills, issues } = await reportOnLibrary((await sandbox.gate()).stores);
  expect(skills).toBe(4);
  expect(issues.map(({ kind, skill }) => `${skill}: ${kind}`)).toEqual([
    "b/other: duplicate",
    "broken: unreadable",
    "linked: broken link",
    "linked: unused",
  ]);
  expect(sandbox.files()).toEqual(before);
});

test("a reviewer is told when a skill shadows or resembles another, or came with Hermes", async () => {
  const sandbox = new Sandbox(
    {},
    { "release-notes/SKILL.md": skillText("release-notes"), ".bundled_manifest": "release-notes:aa\n" },
  );
  const gate = await sandbox.gate();
  const notesOn = async (request) => {
    const change = gate.ledger.changes.byId((await propose(gate, request, { origin: "mcp" })).id);
    const warnings = change.review.checks.filter(({ status }) => status === "warning").map(({ message }) => message);
    return [...change.review.notes.map(({ text, subjects }) => `${text}: ${subjects}`), ...warnings];
  };
  expect(await notesOn(create("release-note"))).toEqual([expect.stringContaining('much like that of "release-notes"')]);
  expect(await notesOn({ ...create("release-notes"), name: "harmless" })).toContain(
    'The skill "release-notes" has the same name, so an agent loads only one of them.',
  );
  expect(await notesOn(patch("check", "test", "release-notes"))).toEqual([
    "Changes a skill bundled with Hermes: release-notes",
  ]);
  expect(await notesOn(create("unrelated"))).toEqual([]);
});
