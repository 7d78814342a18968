import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { changePayload } from "../../src/chat/payload.js";
import { hasBaseline } from "../../src/gate/baseline.js";
import { percentile } from "../bench/figures.js";
import { LivedIn } from "../support/lived-in.js";
import { chatSettings, skillText } from "../support/sandbox.js";
import { report, sized } from "./run-size.js";
import { inTheEnd, serve, startFakes } from "./serving.js";

const execFileAsync = promisify(execFile);
const SECONDS = Number(process.env.STRESS_SECONDS ?? 600);
const TAP_EVERY_MS = 250;
/** Fewer than the cards that a channel takes in a minute, so that each message can be told apart. */
const PROPOSE_EVERY_MS = 8000;
const ABOUT_RUNTIME_FILES =
  /collect\.log|cache\.json|state\.json|export\.csv|env\/|(?:metrics|convert).*outside the gate/;

/** Only under `npm run stress`, since its point is a timing. */
test.runIf(sized(false, true))(
  "in a lived-in home, taps are answered at once and runtime files stay quiet",
  async () => {
    const [fake] = await startFakes(["telegram"]);
    const home = new LivedIn({ ...chatSettings(fake), projects: { under: ["~/code"], evolution_mode: "confirm" } });
    home.addBigLog();
    home.addAssets();
    home.addVirtualEnvironment();
    home.runCollector();
    const running = await serve(home, [fake]);
    const gate = await home.gate();
    await inTheEnd(() => expect(gate.stores.every((store) => hasBaseline(gate, store))).toBe(true));

    const propose = (n) =>
      home.propose({ action: "write_file", name: "slides", file_path: `tip-${n}.md`, file_content: `Tip ${n}.\n` });
    const first = await propose(0);
    const card = await inTheEnd(() => fake.messages().find(({ text }) => text.includes(first.id)) ?? expect.fail());
    const waiting = [first.id];

    const end = Date.now() + SECONDS * 1000;
    const repeat = async (everyMs, work) => {
      for (let n = 1; Date.now() + everyMs < end; n++) await sleep(everyMs).then(() => work(n));
    };
    const answerTimes = [];
    let lastTapped = first.id;
    // A tap applies a change if one waits, and otherwise repeats the last one.
    const tap = async () => {
      lastTapped = waiting.shift() ?? lastTapped;
      const payload = changePayload("apply", gate.changes.byId(lastTapped));
      const startedAt = performance.now();
      await fake.tapPayload(card, payload);
      answerTimes.push(performance.now() - startedAt);
    };
    const csv = Buffer.alloc(38_000_000, "2026-01-05,42,ok\n");
    const proposed = [first.id];
    await Promise.all([
      repeat(TAP_EVERY_MS, tap),
      repeat(PROPOSE_EVERY_MS, async (n) => {
        const { id } = await propose(n);
        proposed.push(id);
        waiting.push(id);
      }),
      // No default knows these two, so each may have a card.
      repeat(1000, (n) => home.write("metrics/state.json", `{"run":${n}}\n`)),
      sleep(5000).then(() => writeFile(home.at(".claude/skills/convert/export.csv"), csv)),
      repeat(20_000, (n) => home.put(".codex/skills/triage/SKILL.md", skillText("triage", `Saved ${n} times.\n`))),
      repeat(45_000, (n) =>
        execFileAsync("git", ["switch", "-q", n % 2 ? "experiment" : "main"], { cwd: home.at("dotfiles") }),
      ),
    ]);
    while (waiting.length > 0) await tap();
    await inTheEnd(() => expect(proposed.filter((id) => gate.changes.byId(id).state !== "applied")).toEqual([]));

    const messages = fake.messages();
    const isRuntimeSkill = ({ change }) => ["metrics", "convert"].includes(gate.changes.bySeq(change)?.skillName);
    const announced = gate.ledger.database.all("SELECT change FROM announcements").filter(isRuntimeSkill).length;
    const p99 = percentile(answerTimes, 0.99);
    const cards = messages.filter(({ notification }) => !/pending skill change|💾 Skill edit/.test(notification));
    const aboutRuntimeFiles = cards.filter(({ text }) => ABOUT_RUNTIME_FILES.test(text)).length;
    report("A lived-in home", {
      seconds: SECONDS,
      taps: answerTimes.length,
      "changes applied by a tap": proposed.length,
      "tap to answer, median": `${percentile(answerTimes, 0.5).toFixed(1)} ms`,
      "tap to answer, p99": `${p99.toFixed(1)} ms`,
      "tap to answer, slowest": `${Math.max(...answerTimes).toFixed(1)} ms`,
      "cards about runtime files": aboutRuntimeFiles,
      "announcements about them, as a card or in a digest": announced,
      "messages in all": messages.length,
    });
    expect([await running.stop(), fake.violations]).toEqual([0, []]);
    expect(announced).toBeGreaterThan(0);
    expect(Math.max(announced, aboutRuntimeFiles)).toBeLessThanOrEqual(5);
    expect(p99).toBeLessThanOrEqual(100);
  },
);
