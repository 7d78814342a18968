import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { propose } from "../../src/gate/propose/propose.js";
import { asText, gitApply } from "../support/git.js";
import { create, DEPLOY, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const PATCHED = DEPLOY.replace("2 replicas", "3 replicas");
const AUTO = { skills: { evolution_mode: "auto" } };
const put = (files, more = {}) => ({
  action: "put",
  name: "fresh",
  files: { "SKILL.md": skillText("fresh"), ...files },
  ...more,
});

describe("modes", () => {
  test("auto writes at once and records it", async () => {
    const sandbox = new Sandbox(AUTO);
    const gateway = await sandbox.gateway();
    const answer = await gateway.propose(REPLICAS, { origin: "background_review" });
    expect(answer).toMatchObject({ success: true, status: "applied" });
    expect(sandbox.read()).toBe(PATCHED);
    expect(readdirSync(sandbox.store)).toEqual(["devops"]);
    expect(await gateway.get(answer.id)).toMatchObject({ state: "applied", origin: "background_review" });
  });

  test("confirm leaves the skill alone until the change is applied", async () => {
    const sandbox = new Sandbox();
    const gateway = await sandbox.gateway();
    const answer = await gateway.propose({ ...REPLICAS, summary: "more room", category: null });
    expect(answer).toMatchObject({ success: true, status: "pending", staged: true, revision: 1 });
    expect(answer.message).toMatch(/^Not saved yet: /);
    expect(sandbox.read()).toBe(DEPLOY);
    expect(await gateway.get(answer.id.slice(-6))).toEqual({
      id: expect.stringMatching(/^\d{8}-[\da-f]{6}$/),
      store: "default",
      action: "patch",
      skill_name: "deploy",
      timestamp: expect.stringMatching(/Z$/),
      origin: "cli",
      summary: "more room",
      state: "pending",
      kind: "proposal",
      revision: 1,
      revisions: [{ revision: 1, by: "cli", via: "agent", timestamp: expect.any(String) }],
      files: [{ path: "SKILL.md", status: "modified", added: 1, removed: 1 }],
      findings: [],
      checks: Array(6).fill(expect.objectContaining({ status: "passed" })),
    });
    expect(await gateway.apply(answer.id)).toEqual({ id: answer.id, success: true, state: "applied" });
    expect(sandbox.read()).toBe(PATCHED);
  });

  test.each([[REPLICAS], [patch("absent", "x")], [{ action: "fly" }], ["words"]])(
    "readonly suppresses %j",
    async (request) => {
      const sandbox = new Sandbox({ skills: { evolution_mode: "readonly" } });
      const answer = await (await sandbox.gateway()).propose(request);
      expect(answer).toMatchObject({ success: true, status: "suppressed", suppressed: true, id: expect.any(String) });
      expect(answer.message).toMatch(/Nothing was saved.*Do not retry/);
      expect(sandbox.files()).toEqual({ "devops/deploy/SKILL.md": DEPLOY });
    },
  );

  test("what the store already holds is unchanged", async () => {
    const gateway = await new Sandbox().gateway();
    expect(await gateway.propose({ action: "edit", name: "deploy", content: DEPLOY })).toMatchObject({
      status: "unchanged",
    });
    expect((await gateway.list()).total).toBe(0);
  });

  test("each store has its own mode", async () => {
    const sandbox = new Sandbox({ stores: { other: { dir: "other" } } });
    const gateway = await sandbox.gateway();
    expect(await gateway.propose(create("fresh"), { store: "other" })).toMatchObject({ status: "applied" });
    expect(await gateway.propose(create("fresh"))).toMatchObject({ status: "pending" });
    expect(await gateway.propose(create("fresh"), { store: "nowhere" })).toMatchObject({ code: "unknown_store" });
    expect(sandbox.read("../other/fresh/SKILL.md")).toBe(skillText("fresh"));
  });

  test("past max_pending a request is refused until there is room", async () => {
    const gateway = await new Sandbox({ skills: { max_pending: 1 } }).gateway();
    const { id } = await gateway.propose(create("one"));
    expect(await gateway.propose(create("two"))).toMatchObject({
      code: "queue_full",
      error: expect.stringContaining("max_pending"),
    });
    await gateway.discard(id);
    expect(await gateway.propose(create("two"))).toMatchObject({ status: "pending" });
  });
});

test("nothing of a waiting change is loadable or executable, and its view is private", async () => {
  const sandbox = new Sandbox();
  const script = { base64: Buffer.from("#!/bin/sh\n").toString("base64"), executable: true };
  const { id } = await (await sandbox.gateway()).propose(put({ "scripts/run.sh": script, "notes.md": "Notes\n" }));
  const pending = join(sandbox.store, ".pending");
  const files = readdirSync(pending, { recursive: true }).filter((path) => statSync(join(pending, path)).isFile());
  expect(files.sort()).toEqual([
    ".gitignore",
    ...["fresh/SKILL.md.proposed", "fresh/notes.md.proposed", "fresh/scripts/run.sh.proposed", "manifest.json"].map(
      (path) => `${id}/${path}`,
    ),
  ]);
  expect(files.map((path) => statSync(join(pending, path)).mode & 0o177)).toEqual(files.map(() => 0));
  expect(statSync(pending).mode & 0o777).toBe(0o700);
  expect(JSON.parse(readFileSync(join(pending, id, "manifest.json"), "utf8"))).toMatchObject({
    id,
    diff: expect.stringContaining("+++ b/SKILL.md"),
    skill_dir_snapshot: join(pending, id, "fresh"),
  });
});

describe("request forms", () => {
  test("put makes the folder hold exactly its files, with their modes", async () => {
    const sandbox = new Sandbox(AUTO, { "a/b/fresh/SKILL.md": skillText("fresh"), "a/b/fresh/old/gone.md": "x" });
    const image = Buffer.from([0, 255, 1, 254]);
    const files = { "logo.png": { base64: image.toString("base64") }, run: { base64: "", executable: true } };
    expect(await (await sandbox.gateway()).propose(put(files))).toMatchObject({ status: "applied" });
    expect(readdirSync(join(sandbox.store, "a/b/fresh")).sort()).toEqual(["SKILL.md", "logo.png", "run"]);
    expect(readFileSync(join(sandbox.store, "a/b/fresh/logo.png"))).toEqual(image);
    expect(statSync(join(sandbox.store, "a/b/fresh/run")).mode & 0o777).toBe(0o755);
  });

  test("a patch keeps the file's mode, BOM and line ends, and leaves other files alone", async () => {
    const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    const sandbox = new Sandbox(AUTO, { "deploy/SKILL.md": windows(DEPLOY), "deploy/notes.md": "x" });
    chmodSync(join(sandbox.store, "deploy/SKILL.md"), 0o640);
    const { ino } = statSync(join(sandbox.store, "deploy/notes.md"));
    await (await sandbox.gateway()).propose(patch("image.\n2.", "image 🚀.\n2."));
    expect(sandbox.read("deploy/SKILL.md")).toBe(windows(DEPLOY.replace("image.", "image 🚀.")));
    expect(statSync(join(sandbox.store, "deploy/SKILL.md")).mode & 0o777).toBe(0o640);
    expect(statSync(join(sandbox.store, "deploy/notes.md")).ino).toBe(ino);
  });

  test("a batch over several skills is one change, whose diff starts at the store", async () => {
    const sandbox = new Sandbox();
    const gateway = await sandbox.gateway();
    const file = { action: "write_file", name: "fresh", file_path: "references/a.md", file_content: "A\n" };
    const { id } = await gateway.propose({
      operations: [create("fresh"), file, { ...REPLICAS, name: "devops/deploy" }],
    });
    const expected = asText(gitApply(sandbox.files(), JSON.parse(sandbox.read(`.pending/${id}/manifest.json`)).diff));
    await gateway.apply(id);
    expect(sandbox.files()).toEqual(expected);
    expect(Object.keys(expected)).toHaveLength(3);
  });

  test.each([put({}), create("fresh")])("a batch keeps two skills of one name in two categories", async (call) => {
    const sandbox = new Sandbox(AUTO, {});
    await (await sandbox.gateway()).propose({ operations: ["aws", "gcp"].map((category) => ({ ...call, category })) });
    expect(Object.keys(sandbox.files())).toEqual(["aws/fresh/SKILL.md", "gcp/fresh/SKILL.md"]);
  });

  test("a batch with one bad operation changes nothing", async () => {
    const sandbox = new Sandbox(AUTO);
    const answer = await (await sandbox.gateway()).propose({
      name: "deploy",
      operations: [{ ...REPLICAS, name: null }, patch("absent", "x")],
    });
    expect(answer).toMatchObject({ code: "no_match", error: expect.stringMatching(/^Operation 2: /) });
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test.each([
    ["an unquoted colon", "---\nname: fresh\ndescription: Use when: it breaks\n---\nDo it.\n"],
    ["any script", "---\nname: 翻译\ndescription: מדריך 👨‍👩‍👧\n---\n做。"],
    ["a BOM and CRLF", "\uFEFF---\r\nname: fresh\r\ndescription: Fine.\r\n---\r\nDo it.\r\n"],
  ])("a skill with %s is stored as it came", async (_, content) => {
    const sandbox = new Sandbox(AUTO);
    expect(await (await sandbox.gateway()).propose({ action: "create", name: "fresh", content })).toMatchObject({
      status: "applied",
    });
    expect(sandbox.read("fresh/SKILL.md")).toBe(content);
  });

  test("a flaw that the skill already had does not block a change", async () => {
    const sandbox = new Sandbox(AUTO, { "old/SKILL.md": "No frontmatter.\n" });
    expect(await (await sandbox.gateway()).propose(patch("No", "Still no", "old"))).toMatchObject({
      status: "applied",
    });
  });

  test("Hermes' own rules apply to its actions but not to put", async () => {
    const gateway = await new Sandbox({ skills: { host: "hermes" } }).gateway();
    const loose = { action: "write_file", name: "deploy", file_path: "notes.md", file_content: "x" };
    expect(await gateway.propose(create("Bad Name"))).toMatchObject({ code: "invalid_name" });
    expect(await gateway.propose(loose)).toMatchObject({ code: "invalid_path" });
    expect(await gateway.propose({ ...create("deploy"), category: "other" })).toMatchObject({ code: "skill_exists" });
    expect(await gateway.propose(put({ "notes.md": "x" }, { name: "Bad Name" }))).toMatchObject({ status: "pending" });
  });

  test("a put that must keep files is refused when it would drop one", async () => {
    const gate = await new Sandbox({}, { "fresh/SKILL.md": skillText("fresh"), "fresh/notes.md": "x" }).gate();
    expect(await propose(gate, put({}), { origin: "mcp", keepFiles: true })).toMatchObject({
      code: "would_drop_files",
    });
  });
});

describe("bad input is refused with its cause, and nothing is written", () => {
  const write = (file_path, file_content = "x") => ({ action: "write_file", name: "deploy", file_path, file_content });
  test.each([
    ["a path that leaves the skill", write("../other/SKILL.md"), "invalid_path"],
    ["an absolute path", write("/tmp/x"), "invalid_path"],
    ["a repository's own files", write(".git/hooks/pre-commit"), "invalid_path"],
    ["eleven levels", write(`${"a/".repeat(10)}b`), "invalid_path"],
    ["a file below a file", write("SKILL.md/inner"), "invalid_path"],
    ["a name that leaves the store", create("../escape"), "invalid_path"],
    ["the view of waiting changes", { ...create("x"), category: ".pending" }, "invalid_path"],
    ["a category's name", create("devops"), "invalid_name"],
    ["a linked folder", write("linked/x.md"), "link_leaves_store"],
    ["a linked skill", patch("check", "x", "elsewhere"), "link_leaves_store"],
    ["a file over 4 MiB", write("big.txt", "x".repeat(4 * 1024 * 1024 + 1)), "too_large"],
    [
      "executable frontmatter",
      { action: "create", name: "x", content: "---js\n{name: 'x'}\n---\nx" },
      "invalid_frontmatter",
    ],
    ["no description", { action: "create", name: "x", content: "---\nname: x\n---\nx" }, "invalid_frontmatter"],
    ["a patch that breaks the frontmatter", patch("description:", "about:"), "invalid_frontmatter"],
    ["removing SKILL.md", { action: "remove_file", name: "deploy", file_path: "SKILL.md" }, "invalid_skill"],
    ["a name that fits two skills", patch("check", "x", "twin"), "ambiguous_name"],
    ["a mistyped name", patch("a", "b", "deplyo"), "skill_not_found"],
    ["broken base64", put({ a: { base64: "not base64!" } }), "invalid_request"],
    ["half an emoji", write("a.md", "\ud83d"), "invalid_request"],
    ["a field of the wrong type", { ...REPLICAS, new_string: 3 }, "invalid_request"],
  ])("%s", async (_, request, code) => {
    const sandbox = new Sandbox(AUTO, {
      "devops/deploy/SKILL.md": DEPLOY,
      "a/twin/SKILL.md": skillText("twin"),
      "b/twin/SKILL.md": skillText("twin"),
    });
    const outside = join(sandbox.root, "outside");
    mkdirSync(outside);
    writeFileSync(join(outside, "SKILL.md"), skillText("elsewhere"));
    symlinkSync(outside, join(sandbox.store, "devops/deploy/linked"));
    symlinkSync(outside, join(sandbox.store, "elsewhere"));
    const before = sandbox.files();

    expect(await (await sandbox.gateway()).propose(request)).toMatchObject({ success: false, status: "refused", code });
    expect(sandbox.files()).toEqual(before);
    expect(readdirSync(outside)).toEqual(["SKILL.md"]);
    expect(readFileSync(join(outside, "SKILL.md"), "utf8")).toBe(skillText("elsewhere"));
  });
});
