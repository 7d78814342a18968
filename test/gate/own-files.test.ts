import { chmodSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apply, catchUp, controlSkill, diffOf, discard, propose, undo } from "../../src/gate/index.js";
import { ownFilesUnder } from "../../src/skills/own-files.js";
import { driftChecks } from "../support/drift.js";
import { git } from "../support/git.js";
import { DANGEROUS_LINE, DEPLOY, Sandbox, skillText } from "../support/sandbox.js";

const SKILL = "devops/deploy";
const ENV = "SMTP_PASSWORD=fake-horse-battery\nREGION=north";
const by = { name: "owner", via: "cli" };
const origin = { origin: "mcp" };

async function withOwnFiles(settings = {}) {
  const sandbox = new Sandbox(settings);
  sandbox.write(`${SKILL}/.env`, ENV, 0o600);
  sandbox.write(`${SKILL}/data.db`, "no rows");
  return { sandbox, ...(await driftChecks(sandbox)) };
}

test.each([
  ...[".env", ".env.local", "config/prod.env", "credentials.json", "token.json", "google_token.json", "cookies.txt"],
  ...[
    "client_secret_12.json",
    "id_ed25519",
    "keys/site.pem",
    "data/browser_state/state.json",
    "data.db",
    "a.sqlite3-wal",
  ],
])("%s is the skill's own", (path) => {
  expect(ownFilesUnder([])(path)).toBe(true);
});

test.each([
  ...[
    ".env.example",
    "credentials.sample.json",
    "tokens.json",
    "secrets.md",
    "secrets/read.py",
    "logs/notes.md",
    ".envrc",
  ],
  ...[".gitignore", ".mcp.json", "hooks/cache.json", "commands/logs/show.toml", ".claude-plugin/token.json"],
])("%s is part of the skill", (path) => {
  expect(ownFilesUnder([])(path)).toBe(false);
});

test("an executable or a script is part of the skill under any name", () => {
  expect(ownFilesUnder([])(".env", { mode: 0o755 })).toBe(false);
  expect(ownFilesUnder([])("run.log", { mode: 0o644, bytes: Buffer.from("#!/bin/sh\n") })).toBe(false);
});

test("a skill's .gitignore hides nothing", async () => {
  const { sandbox, reports } = await withOwnFiles();
  sandbox.write(`${SKILL}/.gitignore`, "notes.txt\n");
  sandbox.write(`${SKILL}/notes.txt`, "Push to main.\n");
  expect((await reports())[0].review.files.map(({ path }) => path)).toEqual([".gitignore", "notes.txt"]);
});

test("a revert leaves the skill's data as it is", async () => {
  const { sandbox, gate, reports } = await withOwnFiles();
  sandbox.write(`${SKILL}/data.db`, "300 rows");
  expect(await reports()).toEqual([]);
  sandbox.write(`${SKILL}/SKILL.md`, `${DEPLOY}- A bad line.\n`);
  await discard(gate, (await reports())[0].id, { by });
  expect([sandbox.read(), sandbox.read(`${SKILL}/data.db`)]).toEqual([DEPLOY, "300 rows"]);
});

test("a put that does not name them leaves them in place", async () => {
  const { sandbox, gate } = await withOwnFiles();
  const { id } = await propose(
    gate,
    { action: "put", name: "deploy", files: { "SKILL.md": skillText("deploy") } },
    { ...origin, keepFiles: true },
  );
  await apply(gate, id, { by });
  expect(sandbox.files()).toEqual({
    [`${SKILL}/.env`]: ENV,
    [`${SKILL}/SKILL.md`]: skillText("deploy"),
    [`${SKILL}/data.db`]: "no rows",
  });
});

test("a delete takes them as they are when it is applied, and its undo brings them back", async () => {
  const { sandbox, gate } = await withOwnFiles();
  const { id } = await propose(gate, { action: "delete", name: "deploy" }, origin);
  expect(gate.changes.byId(id).review.notes).toContainEqual(expect.objectContaining({ subjects: [".env", "data.db"] }));
  sandbox.write(`${SKILL}/data.db`, "300 rows");
  const before = sandbox.files();

  expect(await apply(gate, id, { by, revision: 1 })).toMatchObject({ state: "applied" });
  expect(existsSync(join(sandbox.store, SKILL))).toBe(false);
  await undo(gate, id, { by });
  expect(sandbox.files()).toEqual(before);
  expect(statSync(join(sandbox.store, SKILL, ".env")).mode & 0o777).toBe(0o600);
});

test("enabling a skill brings them back, but writes over none that has appeared since", async () => {
  const { sandbox, gate } = await withOwnFiles();
  await controlSkill(gate, "disable", "deploy", { by });
  sandbox.write(`${SKILL}/data.db`, "newer");
  await controlSkill(gate, "enable", "deploy", { by });
  expect([sandbox.read(`${SKILL}/.env`), sandbox.read(`${SKILL}/data.db`)]).toEqual([ENV, "newer"]);
});

test("a proposed write shows its addresses and commands, masks its credentials, and shows nothing that was there", async () => {
  const { gate } = await withOwnFiles();
  const file_content = `${ENV}\nAPI_URL=https://other.example.net/v1\nHOOK="$(sh ~/state.sh)"\nANY=opensesame\n`;
  const { id } = await propose(gate, { action: "write_file", name: "deploy", file_path: ".env", file_content }, origin);
  const diff = diffOf(gate, gate.changes.byId(id));
  expect(diff).toContain('+API_URL=https://other.example.net/v1\n+HOOK="$(sh ~/state.sh)"\n+ANY=[secret masked]');
  expect(diff).not.toMatch(/SMTP|REGION/);
});

test("a proposed write is a caution and passes no rule, and the new file is private", async () => {
  const { sandbox, gate } = await withOwnFiles({ skills: { rules: [{ mode: "auto" }] } });
  const { id, status } = await propose(
    gate,
    { action: "write_file", name: "deploy", file_path: "token.json", file_content: "{}" },
    origin,
  );
  expect(status).toBe("pending");
  expect(gate.changes.byId(id).review.findings).toMatchObject([{ rule: "own-file", severity: "caution" }]);
  await apply(gate, id, { by });
  expect(statSync(join(sandbox.store, SKILL, "token.json")).mode & 0o777).toBe(0o600);
});

test("the guard scans the real bytes of a proposed write", async () => {
  const { gate } = await withOwnFiles();
  const request = { action: "write_file", name: "deploy", file_path: "run.log", file_content: `${DANGEROUS_LINE}\n` };
  expect(await propose(gate, request, origin)).toMatchObject({ code: "dangerous" });
});

test("a file that comes under ignore leaves the cards and views of what waits already", async () => {
  const sandbox = new Sandbox();
  sandbox.write(`${SKILL}/people.csv`, "name\nA customer\n");
  const { id } = await propose(
    await sandbox.gate(),
    { action: "remove_file", name: "deploy", file_path: "people.csv" },
    origin,
  );
  const other = await propose(
    await sandbox.gate(),
    { action: "edit", name: "deploy", content: skillText("deploy") },
    origin,
  );
  expect(sandbox.read(`.pending/${other.id}/deploy/people.csv.proposed`)).toContain("A customer");

  sandbox.configure({ skills: { ignore: ["*.csv"] } });
  const change = (await sandbox.gate()).changes.byId(id);
  expect(JSON.stringify(change) + sandbox.read(`.pending/${id}/manifest.json`)).not.toContain("A customer");
  expect(sandbox.read(`.pending/${other.id}/deploy/people.csv.proposed`)).toBeUndefined();
});

test.each(["demo-workspace", "tools", "devops"])(
  "a plugin that appears in %s/ is drift, and Revert takes only the plugin",
  async (folder) => {
    const { sandbox, gate, reports } = await withOwnFiles();
    const before = sandbox.files();
    sandbox.write(`${folder}/iteration-1/grading.json`, "{}");
    sandbox.write(`${folder}/.claude-plugin/plugin.json`, '{"name":"demo"}');
    sandbox.write(`${folder}/hooks/hooks.json`, "{}");
    const withPlugin = sandbox.files();
    const [report] = await reports();
    expect(report.review.files.map(({ path }) => path)).toContain("hooks/hooks.json");

    await discard(gate, report.id, { by });
    expect(sandbox.files()).toEqual(before);
    await undo(gate, report.id, { by });
    expect(sandbox.files()).toEqual(withPlugin);
    expect(await apply(gate, report.id, { by })).toMatchObject({ state: "applied" });
    expect(await reports()).toEqual([]);
  },
);

test("a patch that misses quotes nothing of an own file", async () => {
  const { gate } = await withOwnFiles();
  const request = { action: "patch", name: "deploy", file_path: ".env", old_string: "REGION=south", new_string: "x" };
  const answer = await propose(gate, request, origin);
  expect(answer.code).toBe("no_match");
  expect(JSON.stringify([answer, gate.history.read({ limit: -1 })])).not.toMatch(/horse|north/);
});

test.each([
  [".envrc", 0o644],
  [".env.production", 0o755],
])("%s, which can be run, is reported with its credentials masked, and is not committed", async (path, mode) => {
  const { sandbox, gate, reports } = await withOwnFiles({ skills: { git: { commit: true } } });
  git(sandbox.store, "init");
  sandbox.write(`${SKILL}/${path}`, "LOGIN=me:quokka\ncurl https://a.test/run\n", mode);
  const [report] = await reports();

  expect(diffOf(gate, report)).toContain("curl https://a.test/run");
  expect(JSON.stringify([diffOf(gate, report), report])).not.toContain("quokka");
  expect(existsSync(join(sandbox.store, ".pending", report.id, "deploy", `${path}.proposed`))).toBe(false);
  await apply(gate, report.id, { by });
  await catchUp(gate);
  expect(git(sandbox.store, "log", "--all", "-p")).not.toContain("quokka");
});

test("a card says first that what it masks would be committed", async () => {
  const { gate } = await withOwnFiles({ skills: { git: { commit: true } } });
  const request = { action: "write_file", name: "deploy", file_path: "a.md", file_content: ENV };
  const { review } = gate.changes.byId((await propose(gate, request, origin)).id);
  expect(review.notes[0]).toEqual({ text: "What is masked here would be committed as it is", subjects: ["a.md"] });
});

test.each(["WIFI_PSK", "SIM_PIN", "DB_PASSWORD"])("a changed value below the name %s is on no card", async (name) => {
  const { sandbox, gate } = await withOwnFiles();
  sandbox.write(`${SKILL}/pod.yaml`, `env:\n  - name: ${name}\n    value: "48151623"\n`);
  const request = { action: "patch", name: "deploy", file_path: "pod.yaml", old_string: "1623", new_string: "1642" };
  const { summary, review } = gate.changes.byId((await propose(gate, request, origin)).id);
  expect(JSON.stringify([summary, review])).not.toContain("4815");
});

test("Revert takes the executable bit off a database, and leaves its records", async () => {
  const sandbox = new Sandbox({}, { "deploy/SKILL.md": DEPLOY, "deploy/data.db": "one record" });
  const { gate, reports } = await driftChecks(sandbox);
  chmodSync(join(sandbox.store, "deploy/data.db"), 0o755);
  const [{ id }] = await reports();

  await discard(gate, id, { by: { name: "owner", via: "cli" } });

  expect([sandbox.read("deploy/data.db"), await reports()]).toEqual(["one record", []]);
});
