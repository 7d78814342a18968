import { mkdirSync, readdirSync, readFileSync, rmdirSync, statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { STATES } from "../../src/changes/change.js";
import { startGateway } from "../../src/cli/gateway.js";
import { apply, discard } from "../../src/gate/decide/decide.js";
import { undo } from "../../src/gate/decide/undo.js";
import { catchUp } from "../../src/gate/open.js";
import { propose } from "../../src/gate/propose/propose.js";
import { diffOf, getChange, listChanges } from "../../src/gate/queries.js";
import { MIGRATIONS } from "../../src/ledger/migrations/all.js";
import { takeLock } from "../../src/ledger/process-lock.js";
import { serveOn } from "../agents/http-gateway.js";
import { answerTo, seen, startFake } from "../chat/in-process.js";
import { unreportedDrift } from "../support/drift.js";
import { git } from "../support/git.js";
import { chatSettings, eventually, patch, Sandbox } from "../support/sandbox.js";

const DAY = 86_400_000;
const [OWNER, ONCALL] = ["owner", "oncall"].map((name, index) => ({
  by: { name, via: "telegram", account: `telegram:${1000001 + index}` },
}));
const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

function inLedger(sandbox, work) {
  mkdirSync(join(sandbox.root, "state"), { recursive: true });
  const sqlite = new Sqlite(join(sandbox.root, "state", "ledger.sqlite"));
  try {
    return work(sqlite);
  } finally {
    sqlite.close();
  }
}

/** Each skill of the fixture is named for what happened to it. Its changes turn "2 replicas" into "3 replicas". */
function oldSandbox(skills = {}, more = {}) {
  const approvers = { owner: { telegram: 1000001 }, oncall: { telegram: 1000002 } };
  const settings = { skills: { rules: [{ skill: "voted", approvals: 2 }], ...skills }, approvers, ...more };
  const sandbox = new Sandbox(settings, JSON.parse(fixture("schema-1-store.json")));
  inLedger(sandbox, (sqlite) => sqlite.exec(fixture("schema-1.sql").replaceAll("{root}", sandbox.root)));
  return sandbox;
}

async function openedAfter(days) {
  const sandbox = oldSandbox();
  const writtenAt = inLedger(sandbox, (sqlite) => sqlite.prepare("SELECT max(at) FROM entries").pluck().get());
  vi.useFakeTimers({ toFake: ["Date"], now: writtenAt + days * DAY });
  onTestFinished(() => void vi.useRealTimers());
  const gate = await sandbox.gate();
  const changeTo = (skill) =>
    STATES.flatMap((state) => gate.ledger.changes.list({ state, limit: -1 })).find((each) => each.skillName === skill);
  const replicas = (skill) => /(\d) replicas/.exec(sandbox.read(`${skill}/SKILL.md`))?.[1];
  return { sandbox, gate, changeTo, replicas };
}

async function skillsByState(gate) {
  const found = {};
  for (const state of STATES)
    found[state] = (await listChanges(gate, { state, limit: 50 })).changes.map(({ skillName }) => skillName);
  return found;
}

test("a private copy of the old ledger is kept, or else nothing is migrated", async () => {
  const sandbox = oldSandbox();
  const copy = join(sandbox.root, "state", "ledger-schema-1.sqlite");
  const contentOf = (sqlite) => [sqlite.pragma("user_version"), sqlite.prepare("SELECT * FROM changes").all()];
  const before = inLedger(sandbox, contentOf);

  mkdirSync(copy);
  await expect(sandbox.gate()).rejects.toThrow("so it was not upgraded");
  expect(inLedger(sandbox, contentOf)).toEqual(before);

  rmdirSync(copy);
  await sandbox.gate();
  const kept = new Sqlite(copy, { readonly: true });
  onTestFinished(() => void kept.close());
  expect(contentOf(kept)).toEqual(before);
  expect(statSync(copy).mode & 0o777).toBe(0o600);
});

test("a ledger of schema 1 opens whole, and its interrupted apply is finished", async () => {
  const { sandbox, gate, changeTo, replicas } = await openedAfter(1);

  expect(await skillsByState(gate)).toEqual({
    pending: ["waiting", "voted", "revised", "drifted"],
    conflict: ["conflict"],
    applied: ["applied", "conflict", "disabled", "interrupted"],
    discarded: ["discarded"],
    expired: ["expired"],
    suppressed: ["suppressed"],
    refused: ["refused"],
    undone: ["undone"],
  });
  expect(replicas("interrupted")).toBe("3");
  expect(await getChange(gate, changeTo("discarded").id.slice(-6))).toMatchObject({
    decision: { by: { name: "owner", via: "telegram" }, reason: "Two are enough." },
  });
  for (const skill of ["waiting", "conflict", "applied", "discarded", "expired", "suppressed", "undone"])
    expect(diffOf(gate, changeTo(skill))).toContain("-1. Deploy with 2 replicas.\n+1. Deploy with 3 replicas.\n");
  expect(gate.ledger.history.read({ skill: "undone", limit: 50 }).events).toMatchObject([
    { event: "proposed", by: "background_review" },
    { event: "applied", by: "owner" },
    { event: "undone", by: "owner" },
  ]);
  expect(gate.ledger.cards.of(changeTo("waiting").seq)).toMatchObject([{ message: "-1001000000001:101", outdated: 1 }]);
  expect(gate.ledger.cards.nextOutdated("telegram", "-1001000000001")).toMatchObject({ change: changeTo("voted").seq });
  const [store] = gate.stores;
  expect(await unreportedDrift(gate, store)).toEqual([]);
  expect(sandbox.warnings).toEqual([]);
});

test("its changes can be applied and undone, and its votes, pins, receipts and refusals still count", async () => {
  const { sandbox, gate, changeTo, replicas } = await openedAfter(1);
  const again = (skill, options?) =>
    propose(gate, patch("2 replicas", "3 replicas", skill), { origin: "background_review", ...options });

  expect(await again("pinned")).toMatchObject({ code: "pinned" });
  expect(await again("discarded")).toMatchObject({ code: "discarded_before" });
  expect(await again("undone", { receipt: "example-receipt" })).toMatchObject({ id: changeTo("waiting").id });
  expect(await apply(gate, changeTo("voted").id, OWNER)).toMatchObject({ code: "already_voted" });
  expect(await apply(gate, changeTo("conflict").id, OWNER)).toMatchObject({ code: "conflict" });
  expect(await undo(gate, changeTo("expired").id, OWNER)).toMatchObject({ state: "pending" });
  await apply(gate, changeTo("voted").id, ONCALL);
  await apply(gate, changeTo("waiting").id, OWNER);
  await apply(gate, changeTo("expired").id, OWNER);
  await apply(gate, changeTo("revised").id, { ...OWNER, revision: 2 });
  await undo(gate, changeTo("applied").id, OWNER);
  await undo(gate, changeTo("disabled").id, OWNER);
  await discard(gate, changeTo("drifted").id, OWNER);

  expect(["voted", "waiting", "expired"].map(replicas)).toEqual(["3", "3", "3"]);
  expect(["applied", "disabled", "drifted"].map(replicas)).toEqual(["2", "2", "2"]);
  expect([...readFileSync(join(sandbox.store, "revised/assets/dot.bin"))]).toEqual([0, 255, 0]);
  expect(statSync(join(sandbox.store, "revised/scripts/run.sh")).mode & 0o100).toBeTruthy();
});

test("ten years on, what waited has expired, and what was applied can still be undone", async () => {
  const { sandbox, gate, changeTo, replicas } = await openedAfter(3650);
  vi.setSystemTime(Date.now() + DAY);
  await sandbox.gate();

  expect(await skillsByState(gate)).toMatchObject({
    pending: ["drifted"],
    expired: ["expired", "waiting", "voted", "revised", "conflict"],
  });
  expect(diffOf(gate, changeTo("discarded"))).toMatchObject({ code: "content_dropped" });
  expect(await undo(gate, changeTo("applied").id, OWNER)).toMatchObject({ state: "undone" });
  expect(["applied", "interrupted"].map(replicas)).toEqual(["2", "3"]);
});

test("a commit that schema 1 left waiting is made, even if the store has a new name by then", async () => {
  const sandbox = oldSandbox();
  git(sandbox.root, "init");
  git(sandbox.root, "add", "skills");
  git(sandbox.root, "commit", "-m", "Start");
  // Schema 1 wrote a job with its intent's files and its store's name.
  const toJob = `UPDATE entries SET kind = 'git-job', key = key || ':2', body = json_object(
    'store', body -> 'store', 'files', body -> 'files', 'message', 'patch interrupted') WHERE kind = 'intent'`;
  inLedger(sandbox, (sqlite) => sqlite.exec(toJob));
  sandbox.write("interrupted/SKILL.md", sandbox.read("interrupted/SKILL.md").replace("2 replicas", "3 replicas"));
  sandbox.configure({ skills: { dir: "other" }, stores: { team: { dir: "skills", git: { commit: true } } } });
  await catchUp(await sandbox.gate());

  expect(git(sandbox.root, "show")).toMatch(/patch interrupted.*\+1. Deploy with 3 replicas/s);
});

test("the command reads it at today's date", async () => {
  const sandbox = oldSandbox({ pending_ttl_days: 0 });

  const { total, changes } = await sandbox.json(["list"]);

  expect(total).toBe(5);
  expect((await sandbox.run(["show", changes[0].id])).stdout).toContain("3 replicas");
  expect((await sandbox.run(["history", "discarded"])).stdout).toContain("Two are enough.");
});

test("an upgraded ledger has the schema of a new one, so no released migration has been edited", async () => {
  const schemaOf = async (sandbox) => {
    const { database } = (await sandbox.gate()).ledger;
    return [database.values("PRAGMA user_version"), database.values("SELECT sql FROM sqlite_schema ORDER BY name")];
  };

  expect(await schemaOf(oldSandbox())).toEqual(await schemaOf(new Sandbox()));
});

describe("while an older gateway runs", () => {
  const REMEDY = /older \\?"skillgate serve\\?" is still running.*Restart it with this version/;
  const versionOf = (sandbox) => inLedger(sandbox, (sqlite) => sqlite.pragma("user_version", { simple: true }));

  function served() {
    const sandbox = oldSandbox({}, { http: { listen: 0 } });
    const stop = takeLock(join(sandbox.root, "state"), "serve", 0);
    onTestFinished(stop);
    return { sandbox, stop };
  }

  test("a command migrates nothing, and says what to do", async () => {
    const { sandbox } = served();
    expect(await sandbox.run(["list"])).toEqual({ code: 3, stdout: "", stderr: expect.stringMatching(REMEDY) });
    expect(versionOf(sandbox)).toBe(1);
  });

  test("a hook denies a write, with the same remedy", async () => {
    const { sandbox } = served();
    const tool_input = { file_path: join(sandbox.store, "waiting/notes.md"), content: "A note.\n" };
    const input = { hook_event_name: "PreToolUse", tool_name: "Write", tool_input, cwd: sandbox.root };
    const { stdout } = await sandbox.run(["hook", "claude-code"], { input });
    expect(JSON.parse(stdout).hookSpecificOutput).toMatchObject({
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringMatching(REMEDY),
    });
  });

  test("the new gateway migrates only once the old one has stopped", async () => {
    const { sandbox, stop } = served();
    expect(await sandbox.run(["serve"])).toMatchObject({ code: 1, stderr: expect.stringContaining("already running") });
    expect(versionOf(sandbox)).toBe(1);
    stop();
    await serveOn(sandbox);
    expect(versionOf(sandbox)).toBe(MIGRATIONS.length);
  });
});

test("a ledger of a newer schema is refused, and nothing is changed", async () => {
  const sandbox = oldSandbox();
  inLedger(sandbox, (sqlite) => sqlite.pragma(`user_version = ${MIGRATIONS.length + 1}`));
  const state = join(sandbox.root, "state");
  const everything = () => [sandbox.files(), readdirSync(state), readFileSync(join(state, "ledger.sqlite"), "base64")];
  const before = everything();

  expect(await sandbox.run(["list"])).toEqual({
    code: 3,
    stdout: "",
    stderr: expect.stringMatching(/^[^\n]*written by a newer skillgate.*Upgrade skillgate.*\n$/),
  });
  expect(everything()).toEqual(before);
});

test("a gate that is running when a newer skillgate migrates its ledger stops writing", async () => {
  const sandbox = new Sandbox();
  const gateway = await sandbox.gateway();
  const { id } = await gateway.propose(patch("2 replicas", "3 replicas"));
  inLedger(sandbox, (sqlite) => sqlite.pragma(`user_version = ${MIGRATIONS.length + 1}`));

  await expect(gateway.apply(id)).rejects.toThrow("written by a newer skillgate");
  expect(sandbox.read()).toContain("2 replicas");
});

test("the buttons that it posted still decide its changes, and count its votes", async () => {
  const fake = await startFake("telegram");
  const sandbox = oldSandbox({ pending_ttl_days: 0 }, chatSettings(fake));
  const adapter = { ...fake.adapter(), pace: () => ({ burst: 1, everyMs: 0 }) };
  const cards = {};
  for (const [skill, payload] of [
    ["waiting", "apply:20261225-98bcc6:1"],
    ["applied", "undo:20261225-62506a:1"],
    ["voted", "apply:20261225-a72951:1"],
    ["revised", "apply:20261225-d48a65:2"],
  ]) {
    const card = {
      title: skill,
      tone: "waiting",
      lines: [],
      code: [],
      footer: [],
      buttons: [[{ label: "Old", payload }]],
    };
    await adapter.post({ channel: fake.channels.main }, card);
    cards[skill] = fake.messages().at(-1);
  }
  const gate = await sandbox.gate();
  expect(gate.chat.cards.at("telegram", cards.waiting.id)).toMatchObject({ revision: 1 });
  const log = { info() {}, warn() {}, error: (line) => expect.fail(line) };
  onTestFinished(await startGateway(gate, [{ adapter, channels: gate.config.platforms.telegram.channels }], log));

  await eventually(() => expect(fake.connected()).toBe(true));
  expect(await answerTo(fake, () => fake.tapPayload(cards.revised, "apply:20261225-d48a65:1"))).toContain("revision 2");
  for (const card of Object.values(cards)) await fake.tap(card, "Old", { user: fake.users.oncall });
  const replicas = () => Object.keys(cards).map((skill) => /(\d) replicas/.exec(sandbox.read(`${skill}/SKILL.md`))[1]);
  await eventually(() => expect(replicas()).toEqual(["3", "2", "3", "2"]));
  await seen(fake, "20261225-a72951", "Applied by owner, oncall");
});

test("a vote of an earlier release counts as the account that its name had at the migration", async () => {
  const { sandbox, changeTo } = await openedAfter(0);
  const approvers = { lead: { telegram: 1000001 }, owner: { telegram: 1000002 } };
  sandbox.configure({ skills: { rules: [{ skill: "voted", approvals: 2 }] }, approvers });
  const [gate, { id }] = [await sandbox.gate(), changeTo("voted")];

  expect(await apply(gate, id, { by: { ...OWNER.by, name: "lead" } })).toMatchObject({ code: "already_voted" });
  expect(await apply(gate, id, { by: { ...ONCALL.by, name: "owner" } })).toMatchObject({ state: "applied" });
  expect(gate.history.read({ limit: 1 }).events).toMatchObject([{ by: "owner", account: "telegram:1000002" }]);
});
