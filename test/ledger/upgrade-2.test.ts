import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { STATES } from "../../src/changes/change.js";
import { startGateway } from "../../src/cli/gateway.js";
import { apply, diffOf, discard, getChange, propose, undo } from "../../src/gate/index.js";
import { seen, startFake } from "../chat/in-process.js";
import { chatSettings, create, eventually, Sandbox } from "../support/sandbox.js";
import { fileAt, fileStores } from "../support/single-files.js";

const by = { name: "owner", via: "cli" };
const fixture = (name, root) =>
  readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8").replaceAll("{root}", root);

/** Each skill is named for what happened to it, and has a .env whose value is "zebrahorse". The memory is about a quokka. */
async function openSchema2(settings = {}, sql = "") {
  const keep = { pending_ttl_days: 0 };
  const sandbox = new Sandbox(
    { ...fileStores(keep, keep), skills: { ...keep, rules: [{ skill: "voted", approvals: 2 }] }, ...settings },
    {},
  );
  const { files, buttons } = JSON.parse(fixture("schema-2-home.json", sandbox.root));
  for (const [path, text] of Object.entries(files)) fileAt(sandbox, path).write(text);
  mkdirSync(join(sandbox.root, "state"), { recursive: true });
  new Sqlite(join(sandbox.root, "state/ledger.sqlite")).exec(fixture("schema-2.sql", sandbox.root)).exec(sql).close();
  const gate = await sandbox.gate();
  const changeTo = (name) =>
    STATES.flatMap((state) => gate.changes.list({ state, limit: -1 })).find(({ skillName }) => skillName === name);
  return { sandbox, gate, buttons, changeTo };
}

test("a ledger of schema 2 opens whole, and each change has its kind", async () => {
  const { gate } = await openSchema2();
  expect(gate.changes.list({ limit: -1 }).map(({ skillName, edit }) => `${skillName} ${edit[0].itemKind}`)).toEqual([
    ...["waiting skill", "voted skill", "drifted skill", "deleted skill"],
    ...["CLAUDE.md instructions", "MEMORY.md hermes-memory", "edited skill"],
  ]);
  expect(gate.history.read({ limit: -1 }).events.filter(({ personal }) => personal)).toMatchObject([
    { skill_name: "MEMORY.md" },
  ]);
});

test("what it holds of a skill's own files is in no diff and no view", async () => {
  const { sandbox, gate, changeTo } = await openSchema2();
  const views = readdirSync(join(sandbox.store, ".pending"), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const shown = [
    ...["drifted", "deleted", "kept"].map((name) => diffOf(gate, changeTo(name))),
    ...views.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")),
  ];
  expect(shown.join()).toContain("3 replicas");
  expect(shown.join()).not.toMatch(/zebrahorse|rows/);
});

test("undoing an outside edit that it kept leaves the skill's data alone", async () => {
  const { sandbox, gate, changeTo } = await openSchema2();
  expect(await undo(gate, changeTo("kept").id, { by })).toMatchObject({ state: "undone" });
  expect([sandbox.read("kept/SKILL.md"), sandbox.read("kept/data.db")]).toEqual([
    expect.stringContaining("2 replicas"),
    "300 rows\n",
  ]);
});

test("an edit that a reviewer made under it is carried over", async () => {
  const { sandbox, gate } = await openSchema2();
  const { id, revision } = await propose(gate, create("edited", "1. Deploy to production.\n2. Rest.\n"), {
    origin: "mcp",
  });
  await apply(gate, id, { by, revision });
  expect(sandbox.read("edited/SKILL.md")).toContain("1. Deploy to staging.\n2. Rest.\n");
});

test("its cards lose what was private, and their buttons still decide", async () => {
  const fake = await startFake("telegram");
  const { sandbox, gate, buttons, changeTo } = await openSchema2(chatSettings(fake));
  const adapter = { ...fake.adapter(), pace: () => ({ burst: 1, everyMs: 0 }) };
  const old = { title: "zebrahorse and quokka", tone: "waiting", lines: [], code: [], footer: [], buttons: [] };
  for (const _ of gate.changes.list({ limit: -1 })) await adapter.post({ channel: fake.channels.main }, old);
  await adapter.post({ channel: fake.channels.main }, old);
  const log = { info() {}, warn() {}, error: (line) => expect.fail(line) };
  onTestFinished(await startGateway(gate, [{ adapter, channels: gate.config.platforms.telegram.channels }], log));
  await seen(fake, "A personal change waits");

  const press = (name, label, sender = {}) => fake.tapPayload(fake.messages()[0], buttons[name][label], sender);
  const decided = ["waiting", "deleted", "CLAUDE.md", "edited"];
  for (const name of decided) await press(name, "Apply");
  await press("voted", "Apply", { user: fake.users.oncall });
  await fake.command("list", { channel: "direct" });
  await fake.tapPayload(await seen(fake, "MEMORY.md"), buttons["MEMORY.md"].Apply, { channel: "direct" });
  await eventually(() =>
    expect([...decided, "voted", "MEMORY.md"].filter((name) => changeTo(name).state !== "applied")).toEqual([]),
  );
  await eventually(async () =>
    expect((await getChange(gate, changeTo("drifted").id)).review.files).toMatchObject([{ path: "SKILL.md" }]),
  );

  const known = fake.messages().filter(({ id }) => gate.chat.cards.at("telegram", id));
  expect(known.length).toBeGreaterThan(6);
  await eventually(() =>
    expect(
      fake.messages().filter(({ id, text }) => gate.chat.cards.at("telegram", id) && /zebrahorse|quokka/.test(text)),
    ).toEqual([]),
  );
  expect(fileAt(sandbox, "hermes/memories/MEMORY.md").read()).toBe("Has a quokka.\n§\nWalks the quokka.");
});

test("a file that schema 2 knew to keep changing is still left alone by a revert", async () => {
  const named = `UPDATE changes SET body = json_set(body, '$.review.restless', json('["*.json"]'), '$.since', ${Date.now()})
    WHERE open AND origin = 'drift'`;
  const { sandbox, gate, changeTo } = await openSchema2({}, named);
  sandbox.write("drifted/state.json", "earlier");
  const report = await getChange(gate, changeTo("drifted").id);
  sandbox.write("drifted/state.json", "later");
  expect(await discard(gate, report.id, { by })).toMatchObject({ success: true });
  expect(sandbox.read("drifted/state.json")).toBe("later");
});
