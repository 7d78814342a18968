import { existsSync, mkdirSync, readdirSync, renameSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { importHermesQueues } from "../../src/agents/hosts/hermes/queue.js";
import { expireAll } from "../../src/gate/expire.js";
import { startTelegramFake } from "../fakes/telegram.js";
import { chatSettings, create, DEPLOY, eventually, patch, Sandbox } from "../support/sandbox.js";

const DAY = 86_400;
const now = () => Date.now() / 1000;

/** A Hermes home whose skill "deploy" was last modified 100 days ago. */
function hermesSite(skills = {}, settings = {}) {
  const sandbox = new Sandbox({ skills: { host: "hermes", hermes_queue: true, ...skills }, ...settings });
  const queue = join(sandbox.root, "pending", "skills");
  mkdirSync(queue, { recursive: true });
  utimesSync(join(sandbox.store, "devops/deploy/SKILL.md"), now() - 100 * DAY, now() - 100 * DAY);
  const put = (id, text) => {
    writeFileSync(join(queue, `${id}.tmp`), text);
    renameSync(join(queue, `${id}.tmp`), join(queue, `${id}.json`));
    return text;
  };
  const stage = (id, payload, fields = {}) =>
    put(
      id,
      JSON.stringify({ id, subsystem: "skills", origin: "background_review", created_at: now(), payload, ...fields }),
    );
  /** Creates skill-0, skill-1, … in that order, in records whose names sort another way. */
  const stageMany = (count) =>
    Array.from({ length: count }, (_, index) => {
      const id = ((index * 7919) % 10_007).toString(16).padStart(8, "0");
      stage(id, create(`skill-${index}`, `1. Do step ${index}.\n`), { created_at: now() - DAY + index });
      return `skill-${index}`;
    });
  return { sandbox, queue, put, stage, stageMany, queued: () => readdirSync(queue) };
}

const proposedIn = (gate) =>
  gate.ledger.history.read({ limit: 10_000 }).events.map(({ event, skill_name }) => `${event} ${skill_name}`);

test("records are taken in the order in which they were staged, so a follow-up finds its skill", async () => {
  const { sandbox, stage, queued } = hermesSite();
  const file = { action: "write_file", name: "notes", file_path: "references/a.md", file_content: "a\n" };
  stage("aaaaaaaa", file, { created_at: now() - 1, origin: "assistant_tool" });
  stage("bbbbbbbb", create("notes"), { created_at: now() - 2 });
  stage("cccccccc", { action: "batch", operations: [patch("2 replicas", "3 replicas")] }, { created_at: now() - 3 });

  const { changes } = await sandbox.json(["list"]);

  expect(changes).toMatchObject([
    { skill_name: "deploy", origin: "background_review" },
    { skill_name: "notes", revision: 2, origins: ["background_review", "assistant_tool"] },
  ]);
  expect(queued()).toEqual([]);
  expect(sandbox.files()).toEqual({ "devops/deploy/SKILL.md": DEPLOY });
});

test("a record cannot claim another way in", async () => {
  const { sandbox, stage } = hermesSite({ rules: [{ origin: "cli", mode: "auto" }] });
  const gate = await sandbox.gate();
  await importHermesQueues(gate);
  stage("00000001", create("notes"), { origin: "cli" });
  await importHermesQueues(gate);
  expect(gate.ledger.changes.list({ limit: 9 })).toMatchObject([{ origin: "background_review", state: "pending" }]);
});

test("an invalid or unreadable record is refused, and its original is kept", async () => {
  const { sandbox, stage, put, queued } = hermesSite();
  const originals = [
    stage("00000001", patch("no such text", "x")),
    put("00000002", '{"id": "00000002", "payl'),
    put("00000003", "[]"),
    stage("00000004", { action: "add", content: "likes tea" }, { subsystem: "memory" }),
  ];
  stage("00000005", create("notes"));

  const { changes } = await sandbox.json(["list", "--state", "refused"]);
  const shown = [];
  for (const { id } of changes) shown.push(await sandbox.json(["show", id]));

  const reasonFor = (original) => shown.find((change) => change.original === original)?.reason;
  expect(shown).toHaveLength(4);
  expect(originals.map(reasonFor)).toEqual([
    expect.stringContaining("old_string"),
    expect.stringContaining("cannot be read"),
    expect.stringContaining('no "payload"'),
    expect.stringContaining("not about skills"),
  ]);
  expect((await (await sandbox.gateway()).list()).changes).toMatchObject([{ skill_name: "notes" }]);
  expect(queued()).toEqual([]);
});

test("a file that cannot be read at all is refused once, and set aside", async () => {
  const { sandbox, put, queue, queued } = hermesSite();
  put("00000001", "");
  // Permissions would not stop root. This size stops anyone, and a sparse file takes no room.
  truncateSync(join(queue, "00000001.json"), 2 ** 31);
  const gate = await sandbox.gate();
  await importHermesQueues(gate);
  await importHermesQueues(gate);
  expect(gate.ledger.changes.list({ state: "refused", limit: 9 })).toMatchObject([
    { decision: { reason: expect.stringContaining("00000001.json.unreadable") } },
  ]);
  expect(queued()).toEqual(["00000001.json.unreadable"]);
});

test("a record that is still there after its import, as after a crash, is not imported again", async () => {
  const { sandbox, stage, put, queued } = hermesSite({ evolution_mode: "auto" });
  const gate = await sandbox.gate();
  await importHermesQueues(gate);
  const records = [stage("00000001", patch("smoke test.", "smoke test. Twice.")), put("00000002", "{")];
  await importHermesQueues(gate);
  const history = proposedIn(gate);

  records.forEach((text, index) => void put(`0000000${index + 1}`, text));
  await importHermesQueues(gate);

  expect(proposedIn(gate)).toEqual(history);
  expect(sandbox.read()).toBe(DEPLOY.replace("smoke test.", "smoke test. Twice."));
  expect(queued()).toEqual([]);
});

test("after kill -9 in mid-import, two importers at once take the rest: each record once, in order, as backlog", async () => {
  const { sandbox, stageMany, queued } = hermesSite({ evolution_mode: "auto" });
  const names = stageMany(120);

  const first = sandbox.start(["list"]);
  await vi.waitFor(() => expect(queued().length).toBeLessThan(names.length), { timeout: 30_000, interval: 1 });
  await first.stop("SIGKILL");
  const rest = await Promise.all([sandbox.runBuilt(["list"]), sandbox.runBuilt(["list"])]);

  expect(rest).toMatchObject([
    { code: 0, stderr: "" },
    { code: 0, stderr: "" },
  ]);
  expect(proposedIn(await sandbox.gate())).toEqual(names.map((name) => `proposed ${name}`));
  expect(queued()).toEqual([]);
});

test("a record whose target was modified after it was staged warns, and is left out of Apply all", async () => {
  const { sandbox, stage } = hermesSite();
  stage("00000001", { action: "edit", name: "deploy", content: `${DEPLOY}- Agent.\n` }, { created_at: now() - DAY });
  stage("00000002", create("notes"));
  sandbox.write("devops/deploy/SKILL.md", `${DEPLOY}- A person's later work.\n`);

  const outcomes = await sandbox.json(["review", "--apply-all"]);

  expect(outcomes).toMatchObject([{ code: "left_out", state: "pending" }, { state: "applied" }]);
  expect((await sandbox.json(["show", outcomes[0].id])).warning).toContain("modified after the agent staged this");
  expect(sandbox.read()).toContain("A person's later work.");
});

test.each([
  [undefined, "pending", "pending"],
  ["confirm", "pending", "pending"],
  ["auto", "pending", "applied"],
  ["readonly", "pending", "suppressed"],
])("with evolution_mode %s, the backlog is %s and a later record %s", async (mode, backlog, later) => {
  const { sandbox, stage } = hermesSite({ evolution_mode: mode });
  const gate = await sandbox.gate();
  stage("00000001", create("earlier"));
  await importHermesQueues(gate);
  stage("00000002", create("later"));
  await importHermesQueues(gate);
  expect([1, 2].map((seq) => gate.ledger.changes.bySeq(seq))).toMatchObject([
    { skillName: "earlier", state: backlog },
    { skillName: "later", state: later },
  ]);
});

test("a backlog's expiry counts from the import", async () => {
  const { sandbox, stage } = hermesSite({ pending_ttl_days: 7 });
  stage("00000001", create("notes"), { created_at: now() - 90 * DAY });
  const gate = await sandbox.gate();
  await importHermesQueues(gate);
  const waitingAfter = async (days) => {
    vi.setSystemTime(vi.getRealSystemTime() + days * DAY * 1000);
    await expireAll(gate);
    return gate.ledger.changes.count();
  };
  onTestFinished(() => void vi.useRealTimers());
  expect([await waitingAfter(6), await waitingAfter(8)]).toEqual([1, 0]);
});

test("at max_pending the rest stays in the queue, and is still backlog when there is room", async () => {
  const { sandbox, stageMany, queued } = hermesSite({ max_pending: 2, evolution_mode: "auto" });
  stageMany(3);
  const { stderr } = await sandbox.run(["review", "--discard-all"]);
  expect(stderr).toContain("max_pending");
  expect(queued()).toHaveLength(1);
  expect((await sandbox.json(["list"])).changes).toMatchObject([{ skill_name: "skill-2", state: "pending" }]);
});

test("without hermes_queue the queue is left alone", async () => {
  const { sandbox, stage, queue } = hermesSite({ hermes_queue: false });
  stage("00000001", create("notes"));
  await importHermesQueues(await sandbox.gate());
  expect(existsSync(join(queue, "00000001.json"))).toBe(true);
});

test("serve announces a backlog of 400 as one digest, and a later record by its own card", async () => {
  const telegram = await startTelegramFake();
  onTestFinished(() => telegram.close());
  const { sandbox, stage, stageMany, queued } = hermesSite({}, chatSettings(telegram));
  stageMany(400);

  sandbox.start(["serve"]);
  await vi.waitFor(() => expect(telegram.messages()[0]?.text).toContain("400 pending skill changes"), {
    timeout: 150_000,
    interval: 100,
  });
  stage("ffffffff", patch("2 replicas", "3 replicas"));
  await eventually(() => expect(telegram.messages().at(-1)?.text).toContain("3 replicas"));

  expect(telegram.messages()).toHaveLength(2);
  await telegram.tap(telegram.messages()[1], "Apply");
  await eventually(() => expect(sandbox.read()).toContain("3 replicas"));
  expect(queued()).toEqual([]);
  expect(telegram.violations).toEqual([]);
}, 200_000);
