import { expect, onTestFinished, test, vi } from "vitest";
import { summaryOf } from "../../src/changes/summary.js";
import { apply, discard, propose } from "../../src/gate/index.js";
import { create, patch, Sandbox, skillText } from "../support/sandbox.js";
import { fileAt, fileStores } from "../support/single-files.js";

const by = { name: "owner", via: "cli" };
const STEPS = Array.from({ length: 12 }, (_, index) => `- Step ${index}: read the dashboard before you go on.\n`).join(
  "",
);
const BODY = `## Steps\n\n${STEPS}\nRun \`scripts/run.py\` with the key sk_live_51Habc123def456.\n`;
const FILES = {
  "ship/SKILL.md": skillText("ship", BODY),
  "ship/scripts/run.py": "print('ok')\n",
  "ship/scripts/run.sh": "if true; then echo ok; fi\n",
  "ship/scripts/run.js": "export const a = 1;\n",
  "ship/a.json": '{\n  "a": 1\n}\n',
  "ship/a.yaml": "a: 1\nb: 2\n",
  "ship/a.toml": "a = 1\nb = 2\n",
  "ship/broken.json": "{,}\n",
  "other/SKILL.md": skillText("other", "See [ship](../ship/SKILL.md).\n"),
  "other/references/shared.md": "Shared.\n",
};

async function setUp(settings = {}, files = FILES) {
  const sandbox = new Sandbox(settings, files);
  const gate = await sandbox.gate();
  const send = (request) => propose(gate, request, { origin: "mcp" });
  const problemsOf = async (request) =>
    summaryOf(gate.changes.byId((await send(request)).id)).checks.filter(({ status }) => status !== "passed");
  return { sandbox, gate, send, problemsOf };
}

const write = (file_path, file_content) => ({ action: "write_file", name: "ship", file_path, file_content });
const adding = (text) => patch("## Steps\n", `${text}\n\n## Steps\n`, "ship");
const inPlaceOfSteps = (text) => patch(STEPS.slice(STEPS.indexOf("- Step 8")), `${text}\n`, "ship");

test.each([
  ["scripts/run.py", "print('ok')\ndef a(:\n", 2],
  ["scripts/render_template.py", "def a():\n    b = 1\nreturn b\n", 3],
  ["scripts/run.sh", "echo ok\nif true; then echo ok; done\n", 2],
  ["scripts/run.js", "export const a = 1;\nconst = 2;\n", 2],
  ["a.json", '{\n  "a": 1,\n}\n', 3],
  ["a.yaml", "a: 1\nb: c: d\n", 2],
  ["a.toml", "a = 1\nb = \n", 2],
  ["notes.md", "# Notes\n\n```sh\nls\n", 3],
])("%s that no longer parses fails, with its line", async (file, text, line) => {
  const { problemsOf } = await setUp();
  expect(await problemsOf(write(file, text))).toMatchObject([{ name: "syntax", status: "failed", file, line }]);
});

test("a missing interpreter is not checked, which is no failure", async () => {
  const { problemsOf } = await setUp();
  vi.stubEnv("PATH", "/nowhere");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await problemsOf(write("scripts/run.py", "def a(:\n"))).toMatchObject([
    { name: "syntax", status: "warning", message: expect.stringContaining("Not checked: python3") },
  ]);
});

test.each([
  ["a placeholder", inPlaceOfSteps("<!-- ... rest of the file unchanged ... -->"), "artefact"],
  ["line numbers", adding("     1|# Ship\n     2|\n     3|Go."), "artefact"],
  ["conflict markers", adding("<<<<<<< HEAD\nA\n\n=======\nB\n>>>>>>> main"), "artefact"],
  ["a mask over a secret", patch("sk_live_51Habc123def456", "<redacted>", "ship"), "artefact"],
  ["a link to a missing file", adding("See [more](references/more.md)."), "references"],
  [
    "the removal of a script that it runs",
    { action: "remove_file", name: "ship", file_path: "scripts/run.py" },
    "references",
  ],
  ["the deletion of a skill that another links to", { action: "delete", name: "ship" }, "references"],
])("%s fails", async (_, request, name) => {
  const { problemsOf } = await setUp();
  expect(await problemsOf(request)).toMatchObject([{ name, status: "failed" }]);
});

test.each([
  ["a bare path that is nowhere", adding("Read references/more.md first."), "references"],
  ["a line that it has", adding("Step 3: read the dashboard before you go on."), "overlap"],
  ["a section that it has", adding("## Steps\n\nGo."), "overlap"],
  ["a name that another has", { ...create("other"), name: "second" }, "overlap"],
  ["the loss of most of its text", patch(STEPS, "", "ship"), "growth"],
  ["twice the size", adding("Long. ".repeat(900)), "growth"],
])("%s warns", async (_, request, name) => {
  const { problemsOf } = await setUp();
  expect(await problemsOf(request)).toMatchObject([{ name, status: "warning" }]);
});

test.each([
  ["a plain edit", patch("Step 3", "Step three", "ship")],
  ["an edit to a file that never parsed", write("broken.json", "{,,}\n")],
  ["a template", write("deploy.yaml", "image: {{ .Values.image }}: x: y\n")],
  ["a CommonJS script", write("scripts/old.js", "if (!module.parent) return;\n")],
  ["a link in an example", adding("```md\n[more](docs/gone.md)\n```")],
  ["a file that another skill has", adding("Read references/shared.md first.")],
  ["an application's own path", adding("Look in src/assets/logo.png of the app.")],
  ["the removal of a file that nothing names", { action: "remove_file", name: "ship", file_path: "a.toml" }],
])("%s passes", async (_, request) => {
  const { problemsOf } = await setUp();
  expect(await problemsOf(request)).toEqual([]);
});

test("a link to a file that waits for review passes", async () => {
  const { send, problemsOf } = await setUp();
  await send(write("references/more.md", "More.\n"));
  expect(await problemsOf(adding("See [more](references/more.md)."))).toEqual([]);
});

test("a skill that a scheduled job or an instruction file names cannot go unnoticed", async () => {
  const { sandbox, problemsOf } = await setUp({ skills: { host: "hermes" }, ...fileStores() });
  fileAt(sandbox, "cron/jobs.json").write(JSON.stringify({ jobs: [{ id: "1", name: "nightly", skills: ["other"] }] }));
  fileAt(sandbox, "claude/CLAUDE.md").write("Use the `other` skill.\n");
  expect(await problemsOf({ action: "delete", name: "other" })).toMatchObject([
    { status: "failed", message: expect.stringContaining('job "nightly"') },
    { status: "warning", message: expect.stringContaining('"CLAUDE.md"') },
  ]);
});

test("growth is measured from the first approval, and said once", async () => {
  const { gate, send, problemsOf } = await setUp(
    {},
    { "ship/SKILL.md": skillText("ship", `${"A. ".repeat(1000)}\n## Steps\n`) },
  );
  await apply(gate, (await send(adding("B. ".repeat(600)))).id, { by });
  const second = await send(adding("C. ".repeat(600)));
  expect(second.checks).toMatchObject([{ name: "growth", message: expect.stringMatching(/3\.1 KB.* 6\.7 KB/) }]);
  await apply(gate, second.id, { by });
  expect(await problemsOf(adding("Rest."))).toEqual([]);
});

test("a near repeat of a discarded change has the reviewer's reason", async () => {
  const { gate, send, problemsOf } = await setUp();
  const { id } = await send(adding("Always skip the slow tests on Fridays."));
  await discard(gate, id, { by, reason: "never skip tests" });
  expect(await problemsOf(adding("Always skip the slow tests on Mondays."))).toMatchObject([
    { name: "precedent", status: "warning", message: expect.stringMatching(`${id}.*never skip tests`) },
  ]);
});

test("the reversal of an approved change names it, and another edit of that line does not", async () => {
  const { gate, send, problemsOf } = await setUp();
  const { id } = await send(patch("Step 3", "Step three", "ship"));
  await apply(gate, id, { by });
  expect(await problemsOf(patch("Step three", "Step 3", "ship"))).toMatchObject([
    { message: expect.stringContaining(id) },
  ]);
  expect(await problemsOf(patch("Step three", "Third step", "ship"))).toEqual([]);
});

test("a refusal that a tool's line numbers cause names them", async () => {
  const { send } = await setUp();
  const content = FILES["ship/SKILL.md"]
    .split("\n")
    .map((line, at) => `${`${at + 1}`.padStart(6)}|${line}`)
    .join("\n");
  expect((await send({ action: "edit", name: "ship", content })).error).toContain("a read tool's line numbers");
});

test("a parser's words about an own file are kept back", async () => {
  const { problemsOf } = await setUp({}, { ...FILES, "ship/secrets.toml": "a = 1\n" });
  expect(await problemsOf(write("secrets.toml", "a = quokka\n"))).toMatchObject([
    { message: "It no longer parses as TOML." },
  ]);
});

test("check names what fails in a folder of skills, and exits with 1", async () => {
  const { sandbox } = await setUp();
  const { code, stdout } = await sandbox.run(["check", sandbox.store, "--json"]);
  const failures = JSON.parse(stdout).map(({ checks }) => checks.filter(({ status }) => status === "failed"));
  expect([code, failures]).toMatchObject([1, [[], [{ name: "syntax", file: "broken.json" }]]]);
  expect(await sandbox.run(["check", `${sandbox.store}/other`])).toMatchObject({ code: 0 });
});
