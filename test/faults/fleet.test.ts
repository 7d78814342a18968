import { cpSync, rmSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { STATES } from "../../src/changes/change.js";
import { startFleet } from "../support/fleet.js";
import { patch, skillText } from "../support/sandbox.js";
import { report, seededDice, sized } from "./run-size.js";

const ROUNDS = sized(1, 12);
const SKILLS = ["alpha", "beta", "gamma"];
/** Each write adds one numbered line under a heading of its own, so that any two can be merged. */
const body = Array.from({ length: 30 * ROUNDS }, (_, index) => `## Part ${index}.\n\nText ${index}.\n`).join("\n");
const lineOf = (number) => `Line ${number}.\n`;
const withLine = (text, number) => text.replace(`## Part ${number}.\n`, `$&${lineOf(number)}`);

test(
  "three followers hold only what is approved or their own, lose and double nothing, and end equal",
  async () => {
    const files = Object.fromEntries(
      SKILLS.flatMap((name) => [
        [`${name}/SKILL.md`, skillText(name, body)],
        [`${name}/notes.md`, body],
      ]),
    );
    const fleet = await startFleet({ machines: ["one", "two", "three"], files });
    const { sandbox } = fleet;
    const machines = [await fleet.join("one"), await fleet.join("two"), await fleet.join("three")];
    let serving = machines[0].start(["serve"]);
    const dice = seededDice();
    const approved = new Set(Object.values(files));
    const edited = new Map(machines.map((machine) => [machine, new Set()]));
    const [proposed, applied] = [[], []];
    let lines = 0;

    async function decide(verb, change) {
      await fleet.decide(verb, change);
      for (const text of Object.values(sandbox.files())) approved.add(text);
      if (verb === "apply") applied.push(change);
    }
    /** A reviewer heeds the warning about a base that a restored gateway does not know. */
    const review = async (change) => decide(change.warning || dice.oneIn(3) ? "discard" : "apply", change);

    async function approve() {
      const heading = `## Part ${lines}.\n`;
      const adding = patch(heading, heading + lineOf(lines++), dice.pick(SKILLS));
      await decide("apply", await sandbox.propose({ operations: [adding, { ...adding, file_path: "notes.md" }] }));
    }

    /** The first machine is never behind for long, so the others make the stale writes. */
    async function agentWrites(machine = dice.pick(machines.slice(1))) {
      const path = `${dice.pick(SKILLS)}/SKILL.md`;
      proposed.push(lines);
      // The writes of one session would join in one change.
      const call = machine.calls.write(path, withLine(machine.read(path), lines++));
      const told = await machine.hook({ ...call, session_id: `session-${lines}` });
      expect(told).toContain("Not saved yet");
    }

    async function editByHand(machine = dice.pick(machines.slice(1))) {
      const path = SKILLS.map((name) => `${name}/notes.md`).find((each) => approved.has(machine.read(each)));
      if (!path) return;
      proposed.push(lines);
      const text = withLine(machine.read(path), lines++);
      edited.get(machine).add(text);
      machine.write(path, text);
    }

    async function syncAll() {
      for (const machine of machines) await machine.sync();
    }

    const steps = {
      approve,
      agentWrites,
      editByHand,
      sync: () => dice.pick(machines).sync(),
      async staleWrite() {
        for (const _ of SKILLS) await approve();
        await agentWrites();
      },
      async review() {
        await syncAll();
        for (const change of await fleet.waiting())
          if (!dice.oneIn(4)) await review(await sandbox.json(["show", change.id]));
      },
      async undo() {
        if (applied.length === 0) await approve();
        await decide("undo", applied.splice(dice.below(applied.length), 1)[0]);
      },
      async outage() {
        await Promise.all([agentWrites(), sleep(dice.below(150)).then(() => fleet.stop())]);
        await agentWrites();
        await editByHand();
        await approve();
        await fleet.start();
      },
      async killFollower() {
        const machine = dice.pick(machines.slice(1));
        for (const _ of SKILLS) await approve();
        const sync = machine.start(["sync"]);
        const watchers = SKILLS.map((name) =>
          watch(join(machine.dir, name), (_, file) => file.endsWith(".md") && sync.stop("SIGKILL")),
        );
        await sync.exited;
        for (const watcher of watchers) watcher.close();
        // What the killed sync had begun to write is no longer the latest.
        await decide("undo", applied.pop());
        await serving.stop("SIGKILL");
        serving = machines[0].start(["serve"]);
      },
      async restore() {
        const folders = ["state", "skills"].map((name) => [
          join(sandbox.root, name),
          join(sandbox.root, `${name}.backup`),
        ]);
        const copy = async (from, to) => {
          await fleet.stop();
          for (const pair of folders) rmSync(pair[to], { recursive: true, force: true });
          for (const pair of folders) cpSync(pair[from], pair[to], { recursive: true });
          await fleet.start();
        };
        await copy(0, 1);
        const before = [...applied];
        for (const step of [agentWrites, approve, syncAll, agentWrites, editByHand, steps.review]) await step();
        await copy(1, 0);
        applied.splice(0, applied.length, ...before);
      },
    };

    for (let round = 0; round < ROUNDS; round++) {
      const names = [...Object.keys(steps), "agentWrites", "editByHand", "sync"];
      while (names.length > 0) {
        const [name] = names.splice(dice.below(names.length), 1);
        await steps[name]();
        for (const machine of machines) {
          const isAllowed = (text) => approved.has(text) || edited.get(machine).has(text);
          expect(
            Object.keys(files).filter((path) => !isAllowed(machine.read(path))),
            `${machine.name} after ${name}`,
          ).toEqual([]);
        }
      }
    }

    await syncAll();
    for (const { id } of await fleet.waiting()) await review(await sandbox.json(["show", id]));
    await syncAll();
    await serving.stop();
    for (const machine of machines) expect(machine.files()).toEqual(sandbox.files());
    expect(await fleet.waiting()).toEqual([]);

    // A change may carry lines that a restore has lost, but its own has the highest number.
    const found = [];
    for (const state of STATES) {
      for (const { id, origin, revisions } of (await sandbox.json(["list", "--state", state, "--limit", "5000"]))
        .changes) {
        // A further hand edit revises the change of one that waits.
        for (const { revision } of revisions.filter(({ via }) => via === "agent")) {
          const { stdout } = await sandbox.run(["diff", id, "--revision", String(revision)]);
          const number = Math.max(...[...stdout.matchAll(/^\+Line (\d+)/gm)].map(([, digits]) => Number(digits)));
          if (origin !== "cli") found.push(number);
          const isLive = Object.values(sandbox.files()).some((text) => text.includes(lineOf(number)));
          expect(isLive, `line ${number} from ${origin}, which is ${state}`).toBe(state === "applied");
        }
      }
    }
    expect(found.sort((a, b) => a - b)).toEqual(proposed);
    report("A gateway and three followers", { "lines written": lines, "by followers": proposed.length });
  },
  sized(180_000, 3_600_000),
);
