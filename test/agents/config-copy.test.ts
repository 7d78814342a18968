import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { claudeCode } from "../../src/agents/hosts/claude-code/host.js";
import { isUnrelatedInput } from "../../src/agents/hosts/read-call.js";
import { copiesDir } from "../../src/agents/judge/gated-paths.js";
import { Sandbox } from "../support/sandbox.js";
import { judged as judgedBy } from "./hook-calls.js";

afterEach(() => vi.unstubAllEnvs());

/** A sandbox whose config a hook has already read. Paths start at its root. */
async function setUp(settings = {}) {
  const sandbox = new Sandbox(settings);
  vi.stubEnv("XDG_CACHE_HOME", join(sandbox.root, "cache"));
  const write = (file_path) =>
    JSON.stringify({ cwd: sandbox.root, tool_name: "Write", tool_input: { file_path, content: "Text" } });
  const passesAtOnce = (path) => isUnrelatedInput(write(path), claudeCode(), sandbox.config);
  const judged = (path) => judgedBy(JSON.parse(write(path)), claudeCode(), sandbox.config);
  await judged("app.js");
  return { sandbox, passesAtOnce, judged };
}

test("the copy lets other work pass, but no write to a store, a project's skills or skillgate's files", async () => {
  const { passesAtOnce } = await setUp({ projects: { under: ["code"] } });
  expect(["app.js", "code/new/app.js", "other/.claude/skills/a/SKILL.md"].filter((it) => !passesAtOnce(it))).toEqual(
    [],
  );
  const gated = ["skills/a/SKILL.md", "code/new/.gemini/skills/a/SKILL.md", "~/.claude/skills/a/SKILL.md"];
  const own = ["config.yaml", "state/ledger.db", "cache/skillgate/configs/any.json"];
  expect([...gated, ...own].filter(passesAtOnce)).toEqual([]);
});

test("an edit of the same length, a variable's new value and a new link each take effect at once", async () => {
  vi.stubEnv("TEAM", "red");
  const { sandbox, passesAtOnce, judged } = await setUp({ skills: { dir: "${TEAM}/one" } });
  const changes = {
    "red/two/a/SKILL.md": () => sandbox.configure({ skills: { dir: "${TEAM}/two" } }),
    "blue/two/a/SKILL.md": () => vi.stubEnv("TEAM", "blue"),
    "skills/two/a/SKILL.md": () => symlinkSync("skills", join(sandbox.root, "blue")),
  };
  for (const [path, change] of Object.entries(changes)) {
    expect(passesAtOnce(path)).toBe(true);
    change();
    expect(passesAtOnce(path)).toBe(false);
    await judged("app.js");
    expect([passesAtOnce(path), passesAtOnce("app.js")]).toEqual([false, true]);
  }
});

test.each([
  ["is emptied", (file) => writeFileSync(file, "")],
  ["is removed", (file) => rmSync(file)],
  ["mistypes its keys", (file) => writeFileSync(file, "skills: { dri: skills }\nprojcets: { under: [code] }\n")],
])("a config that %s still closes what it last named", async (_, breakIt) => {
  const { sandbox, passesAtOnce, judged } = await setUp({ projects: { under: ["code"] } });
  breakIt(sandbox.config);
  expect(passesAtOnce("app.js")).toBe(false);
  expect(await judged("app.js")).toBeUndefined();
  for (const path of ["skills/a/SKILL.md", "code/app/.claude/skills/a/SKILL.md"]) {
    await expect(judged(path)).rejects.toThrow("config.yaml");
  }
});

test("the copy holds no token, and damage to it or a cache that cannot be written only costs time", async () => {
  const token = "a-token-for-the-builder-agent";
  const { sandbox, passesAtOnce, judged } = await setUp({ http: { agents: { builder: { token } } } });
  const copy = join(copiesDir(), readdirSync(copiesDir())[0]);
  expect(readFileSync(copy, "utf8")).not.toContain(token);
  const clearing = { cwd: sandbox.root, tool_name: "Bash", tool_input: { command: "rm -r cache" } };
  expect(await judgedBy(clearing, claudeCode(), sandbox.config)).toBeUndefined();

  writeFileSync(copy, '{"format":1,"dig');
  expect([passesAtOnce("app.js"), await judged("app.js"), passesAtOnce("app.js")]).toEqual([false, undefined, true]);
  rmSync(copy);
  mkdirSync(copy);
  expect(await judged("app.js")).toBeUndefined();
  expect(await judged("config.yaml")).toMatchObject({ kind: "deny" });
});
