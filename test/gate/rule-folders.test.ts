import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkRules } from "../../src/cli/checks/policy.js";
import { Sandbox, skillText } from "../support/sandbox.js";

const FOLDERS = ["infra/db", "infra/cloud/dns", "team/infra/vpn", "infrastructure/wiki", "notes"];
const FILES = Object.fromEntries(FOLDERS.map((folder) => [`${folder}/SKILL.md`, skillText(folder.split("/").at(-1))]));
const write = (name, file_path = "a.md") => ({ action: "write_file", name, file_path, file_content: "A line.\n" });
const OPPOSITE = { auto: "confirm", confirm: "auto" };

/** The labels of those requests that get the rule's mode, in a store that has the opposite one. */
async function matchedBy(rule, requests) {
  const gateway = await new Sandbox(
    { skills: { evolution_mode: OPPOSITE[rule.mode], rules: [rule] } },
    FILES,
  ).gateway();
  const matched = [];
  for (const [label, request] of requests) {
    const { status } = await gateway.propose(request);
    expect(["applied", "pending"]).toContain(status);
    if ((status === "applied") === (rule.mode === "auto")) matched.push(label);
  }
  return matched.join(" ");
}

test.each([
  ["infra/", "confirm", "db dns vpn"],
  ["infra/", "auto", "db dns vpn"],
  ["/infra/", "auto", "db dns"],
  ["INFRA/cloud/", "auto", "dns"],
  ["notes/", "auto", "notes"],
  ["/db", "confirm", ""],
  ["infra", "confirm", "db dns vpn"],
  ["infra", "auto", ""],
  ["infra/*", "confirm", "db dns"],
  ["infra/*", "auto", "db"],
  ["!infra/", "confirm", "wiki notes"],
  ["!infra", "confirm", "db dns vpn wiki notes"],
  ["!infra", "auto", "wiki notes"],
])("skill: %s in a rule for %s matches %j", async (skill, mode, expected) => {
  const requests = ["db", "dns", "vpn", "wiki", "notes"].map((name) => [name, write(name)]);
  expect(await matchedBy({ skill, mode }, requests)).toBe(expected);
});

test.each([
  ["docs/", "auto", "docs/b.md docs/x.md/c.txt old/docs/d.txt"],
  ["/docs/", "confirm", "docs/b.md docs/x.md/c.txt"],
  ["docs", "confirm", "docs/b.md docs/x.md/c.txt old/docs/d.txt"],
  ["docs", "auto", ""],
  ["a.md/", "auto", ""],
  ["*.md", "auto", "a.md"],
  ["**/*.md", "auto", "a.md docs/b.md"],
  ["*.md", "confirm", "a.md docs/b.md docs/x.md/c.txt"],
  ["!*.md", "confirm", "docs/b.md docs/x.md/c.txt old/docs/d.txt"],
])("files: %s in a rule for %s matches %j", async (files, mode, expected) => {
  const requests = ["a.md", "docs/b.md", "docs/x.md/c.txt", "old/docs/d.txt"].map((path) => [
    path,
    write("notes", path),
  ]);
  expect(await matchedBy({ files, mode }, requests)).toBe(expected);
});

test("a rule that matches a folder only by its bare name does not loosen a later one", async () => {
  const rules = [
    { skill: "infra", mode: "confirm" },
    { skill: "db", mode: "readonly" },
  ];
  const gateway = await new Sandbox({ skills: { rules } }, FILES).gateway();
  expect(await gateway.propose(write("db"))).toMatchObject({ status: "suppressed" });
});

describe("doctor", () => {
  const SETTINGS = { approvers: { owner: { local: "deploy" } }, http: { agents: { builder: { token: "b" } } } };
  async function warningsFor(rules) {
    const gate = await new Sandbox({ ...SETTINGS, skills: { rules } }, FILES).gate();
    return [...checkRules(gate)].map(({ message }) => message);
  }

  test.each([
    [{ skill: ["infra/", "infar/"] }, "matches no skill with infar/."],
    [{ skill: "infra", mode: "auto" }, "matches no skill with infra. "],
    [{ skill: ["db", "!infra/"] }, "matches no skill with db."],
    [{ origin: ["mcp", "http:bilder"] }, "names the origin http:bilder, which is no agent"],
    [{ approvers: ["owner", "ownr"] }, 'names "ownr", who is no approver and so never counts. Did you mean "owner"?'],
  ])("names the rule %j", async (rule, text) => {
    expect(await warningsFor([rule])).toEqual([expect.stringContaining(`Rule 1 of the store "default" ${text}`)]);
  });

  test.each([
    [{ mode: "auto" }, { skill: "db" }],
    [{ skill: "infra/" }, { skill: "db", approvers: "owner" }],
    [{ skill: "infra/" }, { skill: "infra/cloud/" }],
    [{ skill: "*" }, { skill: "d*", action: "patch" }],
    [{ origin: "http:*" }, { origin: "http:builder" }],
    [{ action: ["patch", "edit"] }, { action: "edit" }],
    [{ max_lines: 9 }, { max_lines: 5, additions_only: true }],
  ])("says that %j hides %j", async (...rules) => {
    expect(await warningsFor(rules)).toEqual([expect.stringMatching(/^Rule 2 .* is hidden by rule 1/)]);
  });

  test.each([
    [{ skill: "notes" }, { skill: "no*" }],
    [{ skill: "infra/cloud/*" }, { skill: "infra/cloud/" }],
    [{ skill: ["*", "!secret"] }, { mode: "readonly" }],
    [{ origin: "http:builder" }, { origin: "http:*" }],
    [{ action: "edit" }, { action: ["patch", "edit"] }],
    [{ max_lines: 5 }, { max_lines: 9 }],
    [{ files: "*.md", mode: "auto" }, { files: "*.md" }],
  ])("has nothing against %j before %j", async (...rules) => {
    expect(await warningsFor(rules)).toEqual([]);
  });

  test("judges the rules of projects once, by the skills of them all", async () => {
    const rules = [{ skill: "api" }, { skill: "web" }, { skill: "app", approvals: 2 }];
    const sandbox = new Sandbox({ ...SETTINGS, projects: { under: "code", rules } });
    for (const name of ["api", "web"]) {
      const folder = join(sandbox.root, "code", name, ".claude/skills", name);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "SKILL.md"), skillText(name));
    }
    const { checks } = await sandbox.json(["doctor"]);
    expect(checks.filter(({ message }) => message.startsWith("Rule"))).toMatchObject([
      {
        check: "approvers",
        status: "failed",
        message: expect.stringMatching(/^Rule 3 .* needs 2 approvals.*stays held/),
      },
      { check: "rules", status: "warning", message: expect.stringMatching(/^Rule 3 .*"projects" matches no skill/) },
    ]);
  });
});
