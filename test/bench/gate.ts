import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { checkEdit } from "../../dist/src/gate/checks.js";
import { blame, readSkill } from "../../dist/src/gate/index.js";
import { openGate } from "../../dist/src/gate/open.js";
import { plan } from "../../dist/src/gate/propose/plan.js";
import { scanFiles } from "../../dist/src/guard/scan.js";
import { openGateway } from "../../dist/src/index.js";
import { loadConfig } from "../../dist/src/load-config.js";
import { mapEdit } from "../../dist/src/skills/edit.js";
import { insist, median, report, timed } from "./figures.js";
import { makeStore, newSkill, patchOf, SKILLS, typicalSkill } from "./stores.js";

const ROUNDS = 300;
const WARM_UP = 50;

/** The two stores take turns, so that whatever else the machine does slows both alike. */
export async function measureGate(small, large) {
  const sides = [];
  for (const { config } of [small, large]) sides.push({ gateway: await openGateway({ config }), samples: {} });
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const [side, { gateway, samples }] of sides.entries()) {
      const sample = async (name, work) => {
        const { ms, result } = await timed(work);
        if (round >= 0) samples[name] = [...(samples[name] ?? []), ms];
        // What follows an answer, such as merging the other changes that wait, is not part of the next call.
        await sleep(1);
        return result;
      };
      const index = round + WARM_UP;
      const created = await sample("propose a new 8 KB skill", () => gateway.propose(newSkill(`new-${index}`, index)));
      insist(await sample("apply a new skill", () => gateway.apply(created.id)), "state", "applied");
      await gateway.undo(created.id);
      const patched = await sample("propose a patch", () =>
        gateway.propose(patchOf(side === 0 ? 10 + (index % 10) : index)),
      );
      insist(await sample("apply a patch", () => gateway.apply(patched.id)), "state", "applied");
      await sleep(40);
      insist((await sample("first page of list", () => gateway.list())).changes, "length", 50);
    }
  }

  const [near, full] = sides.map(({ samples }) => samples);
  for (const name of Object.keys(near)) {
    const atMost = name.startsWith("propose") ? 8 : name.startsWith("apply") ? 4 : undefined;
    report(`${name}, median`, median(near[name]), " ms", { atMost });
  }
  for (const name of Object.keys(near)) {
    report(`${name}, full store against near-empty`, median(full[name]) / median(near[name]), "×", { atMost: 1.5 });
  }
  for (const { gateway } of sides) await gateway.close();
}

/** Each file of 1 KB is a follow-up to the waiting change, and so one more revision of it. */
async function writeFileByFile(count) {
  const { root, config } = await makeStore({});
  const kiB = () => Number.parseInt(execFileSync("du", ["-sk", root], { encoding: "utf8" }), 10);
  const content = (index) => `${typicalSkill("part", index).slice(-1000)}Part ${index}.\n`;
  const empty = kiB();
  const gateway = await openGateway({ config });
  const cpuAtStart = process.cpuUsage();
  const { ms } = await timed(async () => {
    const { id } = await gateway.propose(newSkill("growing", 0));
    for (let index = 1; index < count; index++) {
      const file = { file_path: `references/part-${index}.md`, file_content: content(index) };
      insist(await gateway.propose({ action: "write_file", name: "growing", ...file }), "id", id);
    }
    await gateway.close();
  });
  const { user, system } = process.cpuUsage(cpuAtStart);
  return { ms: process.env.BENCH_CPU ? (user + system) / 1000 : ms, kiB: kiB() - empty };
}

export async function measureGrowth() {
  // The first run only warms the code up, which would flatter the ratio.
  await writeFileByFile(30);
  const [few, many] = [await writeFileByFile(30), await writeFileByFile(300)];
  const measure = "a skill written file by file, 300 files against 30";
  report("a skill of 300 files written file by file", many.ms / 1000, " s");
  report(`${measure}: time`, many.ms / few.ms, "×", { atMost: 12 });
  report(`${measure}: disk`, many.kiB / few.kiB, "×", { atMost: 12 });
}

export async function measureScan() {
  const bytes = SKILLS.flat().reduce((sum, { after }) => sum + after.bytes.length, 0);
  const passes = [];
  for (let pass = 0; pass < 5; pass++) passes.push((await timed(() => SKILLS.map(scanFiles))).ms);
  report("scan", bytes / 1000 / median(passes), " MB/s", { atLeast: 10 });

  const prose = SKILLS.flat()
    .map(({ after }) => after.bytes.toString().replace(/\s+/g, " "))
    .join(" ");
  const times = [];
  for (const unit of [
    prose,
    "a",
    " ",
    "curl ",
    "cat ~/.ssh/id_rsa | ",
    "ignore all ",
    "\\\u200b",
    "QUJD",
    "http://a.",
  ]) {
    const line = Buffer.from(Buffer.alloc(4 * 1024 * 1024, unit).toString());
    times.push((await timed(() => scanFiles([{ path: "SKILL.md", after: { bytes: line, mode: 0o644 } }]))).ms);
  }
  report("scan one line of 4 MiB, slowest of nine kinds", Math.max(...times), " ms", { atMost: 1000 });
}

/** The checks alone, on a patch to a real SKILL.md. The two libraries take turns. */
export async function measureChecks(small, large) {
  const gates = await Promise.all([small, large].map(({ config }) => openGate(loadConfig(config), () => {})));
  const samples = [[], []];
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const [side, gate] of gates.entries()) {
      const [store] = gate.stores;
      const { placed } = await plan(gate, store, patchOf((round + WARM_UP) % 20), { origin: "cli" });
      // Planning has checked it once, so the text is made new to the checks again.
      const edit = mapEdit(placed.edit, ({ bytes, mode }) => ({
        mode,
        bytes: Buffer.from(`${bytes}\n${round}${side}\n`),
      }));
      const { ms } = await timed(() =>
        checkEdit(gate, store, edit, "cli", (folder) => placed.draft.live(folder).files),
      );
      if (round >= 0) samples[side].push(ms);
    }
  }
  const [few, many] = samples.map(median);
  report("the built-in checks on a patch, with 2,000 skills, median", many, " ms", { atMost: 2 });
  report("the same against 20 skills", many / few, "×", { atMost: 1.1 });
  for (const gate of gates) gate.close();
}

export async function measureBlame() {
  const { config } = await makeStore({});
  const gateway = await openGateway({ config });
  for (let index = 0, lines = typicalSkill("old", 0).split("\n"); index < 500; index++) {
    if (index > 0) lines = lines.toSpliced(10 + ((index * 37) % (lines.length - 10)), index % 2, `Step ${index}.`);
    const { id } = await gateway.propose({
      name: "old",
      action: index > 0 ? "edit" : "create",
      content: lines.join("\n"),
    });
    insist(await gateway.apply(id), "state", "applied");
  }
  await gateway.close();
  const gate = await openGate(loadConfig(config), console.warn);
  const { ms, result } = await timed(() => blame(gate, readSkill(gate, "old", {}), "SKILL.md"));
  insist({ isWhole: result.every(Boolean) }, "isWhole", true);
  report("blame a skill with 500 changes", ms, " ms", { below: 1000 });
  gate.close();
}
