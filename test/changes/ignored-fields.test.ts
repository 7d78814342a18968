import { expect, test } from "vitest";
import { create, DEPLOY, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";
import { addEntry, fileAt, fileStores, RULES, removeEntry, replaceEntry } from "../support/single-files.js";

const FILES = { "devops/deploy/SKILL.md": DEPLOY, "devops/deploy/notes.md": "Notes.\n" };
const DELETE = { action: "delete", name: "deploy" };
const WRITE = { action: "write_file", name: "deploy", file_path: "notes.md", file_content: "New.\n" };
const REMOVE = { action: "remove_file", name: "deploy", file_path: "notes.md" };
const EDIT = { action: "edit", name: "deploy", content: skillText("deploy") };
const PUT = { action: "put", name: "deploy", files: { "SKILL.md": DEPLOY } };
const refusalOf = (field) => ({ code: "invalid_request", error: expect.stringContaining(`"${field}"`) });

async function site(evolution_mode = "auto") {
  const sandbox = new Sandbox({ skills: { evolution_mode }, ...fileStores() }, FILES);
  return { sandbox, gateway: await sandbox.gateway() };
}

test.each([
  ...[DELETE, WRITE, REMOVE, EDIT, PUT, REPLICAS].map((call) => ["dry_run", { ...call, dry_run: true }]),
  ["overwrite", { ...WRITE, overwrite: false }],
  ["if_match", { ...EDIT, if_match: "" }],
  ["category", { ...DELETE, category: "web" }],
  ["category", { ...REPLICAS, category: "ops" }],
  ["path", { ...DELETE, path: "web/deploy" }],
  ["file_path", { ...DELETE, file_path: "examples/SKILL.md" }],
  ["files", { ...DELETE, files: { "notes.md": "" } }],
  ["skill", { ...DELETE, skill: "another" }],
  ["content", { ...REMOVE, content: "Notes." }],
  ["old_string", { ...EDIT, old_string: "2 replicas" }],
  ["file_path", { ...PUT, file_path: "notes.md" }],
  ["keep", { ...PUT, files: { "SKILL.md": { base64: Buffer.from(DEPLOY).toString("base64"), keep: true } } }],
  ["dry_run", { operations: [create("fresh"), DELETE], dry_run: true }],
  ["dry_run", { operations: [{ ...create("fresh"), dry_run: true }, DELETE] }],
  ["category", { operations: [DELETE], category: "web" }],
  ["dryRun", { operations: JSON.stringify([{ ...DELETE, dryRun: "yes" }]) }],
])("a request that would remove or overwrite is refused for its %s: %j", async (field, request) => {
  const { sandbox, gateway } = await site();

  expect(await gateway.propose(request)).toMatchObject(refusalOf(field));
  expect(sandbox.files()).toEqual(FILES);
});

test.each([
  { ...DELETE, category: "devops", path: "/srv/skills/devops/deploy", reason: "Unused.", dry_run: false },
  { ...DELETE, content: "", files: {}, replace_all: false, file_path: "", limit: null },
  { ...WRITE, overwrite: "true", encoding: "UTF-8", content: WRITE.file_content },
  { action: "patch", skill_name: "deploy", oldString: "2 replicas", new_str: "3 replicas" },
  { ...WRITE, file_path: "more.md", overwrite: false },
  { ...create("fresh"), tags: ["ops"] },
])("a harmless field stops nothing: %j", async (request) => {
  const { gateway } = await site();

  expect(await gateway.propose(request)).toMatchObject({ status: "applied" });
});

test("text that waits for review is not overwritten either", async () => {
  const { gateway } = await site("confirm");
  await gateway.propose(create("fresh"));
  await gateway.propose(REPLICAS);

  for (const request of [patch("check", "test", "fresh"), patch("3 replicas", "4 replicas")])
    expect(await gateway.propose({ ...request, line: 5 })).toMatchObject(refusalOf("line"));
});

test("a create over a single file, and the loss of a memory's entry, count too", async () => {
  const { sandbox, gateway } = await site();
  const rules = fileAt(sandbox, "claude/CLAUDE.md").write(RULES);
  fileAt(sandbox, "hermes/memories/MEMORY.md").write("Uses zsh.");
  const remember = (call) => gateway.propose({ ...call, dry_run: true }, { store: "memory" });

  const again = { action: "create", name: rules.path, content: "New.\n", overwrite: false };
  expect(await gateway.propose(again)).toMatchObject(refusalOf("overwrite"));
  expect(await remember(removeEntry("zsh"))).toMatchObject(refusalOf("dry_run"));
  expect(await remember(replaceEntry("zsh", "Uses fish."))).toMatchObject(refusalOf("dry_run"));
  expect(await remember(addEntry("Likes tea."))).toMatchObject({ status: "pending" });
});
