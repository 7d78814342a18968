import { mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cautionAbout, summaryOf } from "../../src/changes/summary.js";
import { propose } from "../../src/gate/index.js";
import { CAUTION_LINE, DANGEROUS_LINE, patch, skillText } from "../support/sandbox.js";
import { AGENT, APPROVER, MINE, OPERATOR, PDF, THEIRS, UPSTREAM_FILE, withUpstream } from "./upstream.js";

const AUTO = { skills: { evolution_mode: "auto" } };

test("the reviewed bytes go live, whatever upstream does meanwhile", async () => {
  const { repository, sandbox, ...scene } = await withUpstream(
    {},
    {
      [UPSTREAM_FILE]: PDF,
      "skills/pdf/scripts/run.sh": { content: "echo done\n", mode: 0o755 },
      "skills/pdf/__pycache__/run.pyc": "cache",
      ".claude/skills/pdf/SKILL.md": skillText("pdf", "A copy.\n"),
      ".gitattributes": "*.md text eol=crlf\n",
      LICENSE: "\n   Apache License\n   Version 2.0, January 2004\n",
    },
  );
  const commit = repository.head;

  const [answer] = await scene.install();
  expect(sandbox.files()).toEqual({});
  scene.publish(PDF.replace(...THEIRS));
  await scene.apply(answer.id);

  expect(sandbox.files()).toEqual({ "pdf/SKILL.md": PDF, "pdf/scripts/run.sh": "echo done\n" });
  expect(statSync(join(sandbox.store, "pdf/scripts/run.sh")).mode & 0o100).toBe(0o100);
  expect(summaryOf(scene.change(answer.id))).toMatchObject({ origin: "install", skill_name: "pdf" });
  expect(summaryOf(scene.change(answer.id)).source).toEqual({ url: repository.url, path: "skills/pdf", commit });
  expect(scene.change(answer.id).source.license).toBe("Apache License Version 2.0");
});

test("a source with several skills lists them, and takes names or a star", async () => {
  const scene = await withUpstream({}, { [UPSTREAM_FILE]: PDF, "skills/office/word/SKILL.md": skillText("docx") });
  const namesOf = async (skills) => (await scene.install({ skills })).map((answer) => answer.skill_name ?? answer.code);

  const [choice] = await scene.install();

  expect(choice).toMatchObject({ code: "choose_skill", skills: [{ name: "pdf" }, { name: "docx" }] });
  expect(await namesOf(["pdf", "missing"])).toEqual(["skill_not_found"]);
  expect(scene.gate.changes.count()).toBe(0);
  expect(await namesOf(["word"])).toEqual(["docx"]);
  expect(await namesOf(["*"])).toEqual(["pdf", "docx"]);
  expect(scene.gate.changes.count()).toBe(2);
});

test("a tag, a commit and a tree URL whose branch has a slash each name their version", async () => {
  const { repository, ...scene } = await withUpstream();
  const first = repository.head;
  repository.git("tag", "-a", "v1", "-m", "First");
  repository.git("branch", "release/1");
  scene.publish(PDF.replace(...THEIRS));
  const sourceOf = async (request) => {
    const [{ id, code }] = await scene.install(request);
    if (id) await scene.discard(id);
    return code ?? scene.change(id).source;
  };

  expect(await sourceOf({ ref: "v1" })).toMatchObject({ commit: first, ref: "v1" });
  expect(await sourceOf({ ref: first })).toMatchObject({ commit: first });
  const source = `${repository.url}/-/tree/release/1/skills/pdf`;
  expect(await sourceOf({ source })).toMatchObject({ commit: first, ref: "release/1", path: "skills/pdf" });
  expect(await sourceOf({ ref: "v9" })).toBe("ref_not_found");
});

test("a plain folder is a source for the command line alone, and is updated from", async () => {
  const { sandbox, ...scene } = await withUpstream();
  const source = join(sandbox.root, "draft");
  mkdirSync(source);
  writeFileSync(join(source, "SKILL.md"), PDF);

  for (const asker of [AGENT, APPROVER])
    expect(await scene.install({ source }, asker)).toMatchObject([{ code: "source_not_allowed" }]);
  await scene.installed({ source });
  expect(await scene.outdated()).toEqual([]);
  writeFileSync(join(source, "SKILL.md"), PDF.replace(...THEIRS));
  const [{ id }] = await scene.update();

  expect(cautionAbout(scene.change(id))).toBeUndefined();
  await scene.apply(id);
  expect(scene.live()).toBe(PDF.replace(...THEIRS));
});

test.each([
  ["auto", OPERATOR, "", "applied"],
  ["auto", AGENT, "", "applied"],
  ["auto", AGENT, CAUTION_LINE, "pending"],
  ["auto", OPERATOR, DANGEROUS_LINE, "refused"],
  ["readonly", OPERATOR, "", "pending"],
  ["readonly", APPROVER, "", "pending"],
  ["readonly", AGENT, "", "suppressed"],
])("in %s, an install by %o with the line %j is %s", async (evolution_mode, asker, line, status) => {
  const scene = await withUpstream({ skills: { evolution_mode } }, { [UPSTREAM_FILE]: `${PDF}${line}\n` });

  expect(await scene.install({}, asker)).toMatchObject([{ status }]);
  expect(scene.live() !== undefined).toBe(status === "applied");
});

test("the origin alone gives no person's rights, and an agent's own rules still bind its install", async () => {
  const rules = [{ origin: ["mcp", "install"], skill: "pdf", mode: "readonly" }];
  const scene = await withUpstream({ skills: { evolution_mode: "auto", rules } });
  const request = { action: "put", name: "pdf", files: { "SKILL.md": PDF } };
  expect(await propose(scene.gate, request, { origin: "install" })).toMatchObject({ status: "suppressed" });

  const other = await withUpstream({ skills: { evolution_mode: "auto", rules: [{ origin: "mcp", mode: "confirm" }] } });
  expect(await other.install({}, AGENT)).toMatchObject([{ status: "pending" }]);
});

test("replacing a skill from elsewhere waits and says so, whatever the rules", async () => {
  const scene = await withUpstream({
    skills: { evolution_mode: "auto", rules: [{ origin: "install", mode: "auto" }] },
  });
  await scene.installed();
  const fork = scene.server.repository("acme/fork", { "SKILL.md": PDF.replace(...THEIRS) });

  const [{ id, status }] = await scene.install({ source: fork.url }, AGENT);

  expect(status).toBe("pending");
  expect(scene.change(id).source.cautions).toEqual([expect.stringContaining(scene.repository.url)]);
  expect(cautionAbout(scene.change(id))).toBeDefined();
});

test("an agent cannot move a skill to a fork that has the same bytes", async () => {
  const scene = await (await withUpstream(AUTO)).installed();
  const fork = scene.server.repository("acme/fork", { "SKILL.md": PDF });

  expect(await scene.install({ source: fork.url }, AGENT)).toMatchObject([{ status: "unchanged" }]);

  expect(scene.gate.sources.of(scene.gate.stores[0], "pdf").url).toBe(scene.repository.url);
});

test("installing again is an update: it keeps local edits, and an agent waits for the cool-down", async () => {
  const scene = await (await withUpstream(AUTO)).installed();
  scene.editLocally(...MINE);
  scene.publish(PDF.replace(...THEIRS));

  expect(await scene.install({}, AGENT)).toMatchObject([{ message: expect.stringContaining("cools down") }]);
  const [{ id }] = await scene.install();

  expect(scene.change(id)).toMatchObject({ origin: "update", state: "pending" });
  await scene.apply(id);
  expect(scene.live()).toBe(PDF.replace(...MINE).replace(...THEIRS));
});

test("no agent's lines get into an install that waits", async () => {
  const scene = await withUpstream();
  const [{ id }] = await scene.install();

  expect(await propose(scene.gate, patch(...MINE, "pdf"), { origin: "mcp" })).toMatchObject({ success: false });
  expect(scene.change(id).revision).toBe(1);
});

test.each([
  ["a backslash in a path", { "skills/pdf/..\\notes.md": "text" }, "invalid_path"],
  ["a huge file", { "skills/pdf/data.bin": Buffer.alloc(5 << 20) }, "too_large"],
  ["frontmatter that runs", { [UPSTREAM_FILE]: "---js\n{ name: 'pdf' }\n---\n" }, "invalid_frontmatter"],
])("a skill with %s is refused", async (_, files, code) => {
  const scene = await withUpstream(AUTO, { [UPSTREAM_FILE]: PDF, ...files });

  expect(await scene.install()).toMatchObject([{ status: "refused", code }]);
  expect(readdirSync(scene.sandbox.store)).toEqual([]);
});

test("a submodule is refused, and not fetched", async () => {
  const { repository, server, ...scene } = await withUpstream();
  repository.git("update-index", "--add", "--cacheinfo", `160000,${repository.head},skills/pdf/lib`);
  repository.git("commit", "--quiet", "-m", "Add a submodule");

  expect(await scene.install()).toMatchObject([{ error: expect.stringContaining("submodule") }]);
  expect(server.fetches()).toBe(1);
});

test("installing a skill again that its author has renamed makes no second copy", async () => {
  const scene = await (await withUpstream()).installed();
  const renamed = PDF.replace("name: pdf", "name: pdf-tools");
  scene.publish(renamed);

  await scene.installed();

  expect(scene.sandbox.files()).toEqual({ "pdf/SKILL.md": renamed });
});

test("an install over a link into another store names that store", async () => {
  const scene = await withUpstream({ stores: { shared: { dir: "shared", evolution_mode: "confirm" } } });
  mkdirSync(join(scene.sandbox.root, "shared"), { recursive: true });
  await scene.installed({ store: "shared" });
  symlinkSync("../shared/pdf", join(scene.sandbox.store, "pdf"));

  expect(await scene.install()).toMatchObject([{ error: expect.stringContaining("--store shared") }]);
  scene.publish(PDF.replace(...THEIRS));
  expect((await scene.sandbox.run(["update", "--now"])).stdout).toMatch(/^✓ shared:pdf: change/);
});
