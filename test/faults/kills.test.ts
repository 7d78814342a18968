import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { afterEach, expect, test } from "vitest";
import { importHermesQueues } from "../../src/agents/hosts/hermes/queue.js";
import { discard } from "../../src/gate/decide/decide.js";
import { prepareBaseline } from "../../src/gate/drift/accept.js";
import { closeGate, openGate } from "../../src/gate/open.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { loadConfig } from "../../src/load-config.js";
import { unreportedDrift } from "../support/drift.js";
import { Sandbox, skillText } from "../support/sandbox.js";
import { report, seededDice, sized } from "./run-size.js";
import { Scenario } from "./scenario.js";
import { Worker } from "./worker.js";

const TIME_LIMIT_MS = sized(300_000, 3_600_000);

afterEach(Worker.killAll);

/** As any command starts, but closed again, so that the next process to open the ledger is alone with it. */
async function nextStart(sandbox, look) {
  const gate = await openGate(loadConfig(sandbox.config), (warning) => sandbox.warnings.push(warning));
  try {
    return await look(gate);
  } finally {
    await closeGate(gate);
  }
}

async function leftAnIntent(sandbox) {
  const ledger = await Ledger.open(join(sandbox.root, "state"));
  const intents = ledger.intents.keys();
  ledger.database.close();
  return intents.length > 0;
}

const emptyFolders = (sandbox) =>
  readdirSync(sandbox.store, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((folder) => !folder.includes(".pending") && readdirSync(folder).length === 0);

const RULES = [{ origin: "cli", mode: "auto" }];
const FORMATS = {
  skills: { skills: { hermes_queue: true, rules: RULES } },
  "single files": {
    skills: { dir: "unused" },
    stores: { files: { files: "skills/**/*.md", evolution_mode: "confirm", rules: RULES } },
  },
};

test.each(Object.keys(FORMATS))(
  "after kill -9 at any moment in a store of %s, the step under way has happened wholly or not at all, and every earlier one stands",
  async (format) => {
    const sandbox = new Sandbox(FORMATS[format], {});
    const isOfFiles = format === "single files";
    // The memory's lock is its host's, and stays.
    const filesNow = () =>
      Object.fromEntries(Object.entries(sandbox.files()).filter(([path]) => !path.endsWith(".lock")));
    const queue = join(sandbox.root, "pending", "skills");
    mkdirSync(queue, { recursive: true });
    await nextStart(sandbox, (gate) => prepareBaseline(gate, gate.stores.at(-1)));
    const random = seededDice();
    const scenario = new Scenario(random, queue, isOfFiles && sandbox.store);
    const counts = { kills: 0, "left an intent": 0, "left a store half written": 0, "more kills, of the recovery": 0 };
    const count = (name, by = 1) => Object.assign(counts, { [name]: (counts[name] ?? 0) + Number(by) });
    let spare = new Worker(sandbox);
    const takeWorker = () => {
      const worker = spare;
      spare = new Worker(sandbox);
      return worker;
    };
    let eventsSeen = 0;

    // Kills that all missed the writing would prove nothing, so it goes on until some have not.
    while (counts.kills < sized(10, 1000) || counts["left an intent"] < 2 || counts["left a store half written"] < 1) {
      const [worker, steps] = [takeWorker(), scenario.steps(40)];
      // A change's files are all in place within a few milliseconds, which a kill from outside seldom hits.
      if (random.oneIn(2)) {
        await worker.start(steps, 1 + random.below(40));
        await worker.exited;
      } else {
        await worker.start(steps);
        await worker.acknowledged(1 + random.below(8));
        await sleep(random.below(25));
      }
      if ((await worker.kill()) === "SIGKILL") count("kills");
      expect(worker.stderr).toBe("");
      expect(worker.results.filter(({ success }) => !success)).toEqual([]);

      const acknowledged = steps.slice(0, worker.results.length);
      const withUnderWay = steps.slice(0, worker.results.length + 1);
      const isWhole = [acknowledged, withUnderWay].some((done) => isDeepStrictEqual(filesNow(), done.at(-1).files));
      const isDecided = await leftAnIntent(sandbox);
      count(`during ${withUnderWay.at(-1).verb}`);
      count("acknowledged steps", acknowledged.length);
      count("left an intent", isDecided);
      count("left a store half written", !isWhole);
      if (isDecided && random.oneIn(4)) {
        const rescuer = takeWorker();
        await rescuer.start([]);
        await sleep(random.below(40));
        count("more kills, of the recovery", (await rescuer.kill()) === "SIGKILL");
      }

      await nextStart(sandbox, async (gate) => {
        const { history, changes, intents, database } = gate.ledger;
        const store = gate.stores.at(-1);
        await importHermesQueues(gate);
        const news = history.read({ limit: history.read({ limit: 0 }).total - eventsSeen }).events;
        const found = { files: filesNow(), events: news.map(({ event }) => event) };
        const [without, withIt] = [acknowledged, withUnderWay].map((done) => ({
          files: done.at(-1).files,
          events: done.flatMap(({ events }) => events),
        }));
        expect(found).toEqual(isDecided || found.events.length > without.events.length ? withIt : without);
        for (const { id } of worker.results) if (id) expect(changes.byId(id)).toBeDefined();
        expect(intents.keys()).toEqual([]);
        if (!isOfFiles) expect(emptyFolders(sandbox)).toEqual([]);
        expect(readdirSync(queue).filter((name) => !name.endsWith(".tmp"))).toEqual([]);
        expect(await unreportedDrift(gate, store)).toEqual([]);
        if (counts.kills % 50 === 10) expect(() => database.requireSound()).not.toThrow();
        if (changes.count() > 0)
          expect(readdirSync(store.pendingDir).sort()).toEqual([".gitignore", ...changes.openIds().sort()]);

        for (const id of changes.openIds())
          await discard(gate, id, { by: { name: "owner", via: "cli" }, inBulk: true });
        eventsSeen = history.read({ limit: 0 }).total;
        scenario.files = found.files;
      });
      expect(sandbox.warnings).toEqual([]);
    }
    expect(counts["left an intent"]).toBeGreaterThanOrEqual(counts["left a store half written"]);
    report("kill -9", counts);
  },
  TIME_LIMIT_MS,
);

test("an edit made between the crash and the next start is kept, and the change waits again", async () => {
  const names = Array.from({ length: 100 }, (_, index) => `references/${index}.md`);
  const version = (text) => ({
    "SKILL.md": skillText("big"),
    ...Object.fromEntries(names.map((name) => [name, text])),
  });
  const inStore = (files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [`big/${path}`, text]));

  for (;;) {
    const sandbox = new Sandbox({}, inStore(version("old\n")));
    const worker = new Worker(sandbox);
    const request = { action: "put", name: "big", files: version("new\n") };
    await worker.start([{ verb: "propose", origin: "mcp", request }, { verb: "apply" }]);
    await worker.acknowledged(1);
    while (sandbox.read("big/references/0.md") === "old\n" && !worker.stderr) await new Promise(setImmediate);
    await worker.kill();
    expect(worker.stderr).toBe("");
    if (!(await leftAnIntent(sandbox))) continue;
    sandbox.write("big/references/50.md", "mine\n");

    const { stdout, stderr } = await sandbox.run(["list", "--json"]);

    expect(stderr).toContain("big/references/50.md was edited while the change");
    expect(sandbox.files()).toEqual({ ...inStore(version("old\n")), "big/references/50.md": "mine\n" });
    expect(JSON.parse(stdout).changes).toMatchObject([{ id: worker.results[0].id, state: "conflict" }]);
    return;
  }
});
