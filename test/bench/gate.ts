import { setTimeout as sleep } from "node:timers/promises";
import { scanFiles } from "../../dist/src/guard/scan.js";
import { openGateway } from "../../dist/src/index.js";
import { insist, median, report, timed } from "./figures.js";
import { newSkill, patchOf, SKILLS } from "./stores.js";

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
