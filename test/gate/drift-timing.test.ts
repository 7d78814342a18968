import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apply, discard } from "../../src/gate/decide/decide.js";
import { undo } from "../../src/gate/decide/undo.js";
import { loadConfig } from "../../src/load-config.js";
import { driftWatcher } from "../support/drift.js";
import { git } from "../support/git.js";
import { LivedIn } from "../support/lived-in.js";
import { DEPLOY, Sandbox, skillText } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const STATE = "devops/deploy/state.json";
const owner = { by: { name: "owner", via: "cli" } };
const TWO_SKILLS = { [FILE]: DEPLOY, "other/SKILL.md": skillText("other") };

const pathsOf = ({ review }) => review.files.map(({ path }) => path);
const once = (action) => (second) => second === 0 && action();
const every = (seconds, action) => (second) => second % seconds === 0 && action(second);

test("three saves by hand are one card, which shows the last", async () => {
  const sandbox = new Sandbox();
  const { pass, announced, open } = await driftWatcher(sandbox);
  await pass(
    9,
    every(3, (second) => sandbox.write(FILE, `${DEPLOY}Saved at ${second}.\n`)),
  );
  expect(announced()).toEqual([]);
  await pass(60);
  expect(announced()).toEqual(["card"]);
  expect(JSON.stringify(open()[0].review.preview)).toContain("Saved at 6.");
});

test.each([
  ["rewritten every second", 1, (sandbox, second) => sandbox.write(STATE, `${second}`), "state.json"],
  ["rewritten every five seconds", 5, (sandbox, second) => sandbox.write(STATE, `${second}`), "state.json"],
  ["rewritten every eight seconds", 8, (sandbox, second) => sandbox.write(STATE, `${second}`), "state.json"],
  ["added anew each time", 2, (sandbox, second) => sandbox.write(`devops/deploy/out/${second}.csv`, "1"), "out/*.csv"],
])("the second card about a file that never settles says how to ignore it: %s", async (_, period, write, subject) => {
  const sandbox = new Sandbox();
  const { pass, announced, open } = await driftWatcher(sandbox);
  await pass(
    300,
    every(period, (second) => write(sandbox, second)),
  );
  expect(announced()).toEqual(["card", "card"]);
  expect(open()[0].review.notes[0]).toEqual({ text: expect.stringContaining("skills.ignore"), subjects: [subject] });
});

test.each([STATE, FILE])("a file that keeps changing is announced ever more rarely: %s", async (path) => {
  const sandbox = new Sandbox();
  const { pass, skip, announced } = await driftWatcher(sandbox);
  const save = async () =>
    pass(
      6,
      once(() => sandbox.write(path, `${DEPLOY}${announced().length}`)),
    );
  await save();
  for (const [earlier, minutes] of [1, 10, 100, 1000, 1440, 1440].entries()) {
    await save();
    await skip(minutes - 0.25);
    expect(announced()).toHaveLength(earlier + 1);
    await skip(0.25);
    expect(announced()).toHaveLength(earlier + 2);
  }
});

test("a change that the back-off holds is announced on time after a restart", async () => {
  const sandbox = new Sandbox();
  const before = await driftWatcher(sandbox);
  await before.pass(
    6,
    once(() => sandbox.write(STATE, "1")),
  );
  await before.pass(
    6,
    once(() => sandbox.write(STATE, "2")),
  );
  const { pass, skip, announced } = await driftWatcher(sandbox, before.now());
  await pass(10);
  expect(announced()).toEqual(["card"]);
  await skip(1);
  expect(announced()).toEqual(["card", "card"]);
});

test("after a decision, the next edit to instructions is announced without a wait", async () => {
  const sandbox = new Sandbox();
  const { gate, pass, open } = await driftWatcher(sandbox);
  for (const round of [1, 2, 3]) {
    await pass(
      6,
      once(() => sandbox.write(FILE, `${DEPLOY}Round ${round}.\n`)),
    );
    expect(await discard(gate, open()[0].id, owner)).toMatchObject({ success: true });
  }
});

test("a decision sees a change to instructions that the back-off holds", async () => {
  const sandbox = new Sandbox();
  const { gate, pass, open } = await driftWatcher(sandbox);
  await pass(130, (second) => sandbox.write("devops/deploy/seen.md", `${second}`));
  const [{ id, revision }] = open();
  expect(await apply(gate, id, { ...owner, revision })).toMatchObject({ code: "outdated" });
});

test("skills that one slow command writes are one digest", async () => {
  const sandbox = new Sandbox({}, TWO_SKILLS);
  const { pass, announced } = await driftWatcher(sandbox);
  await pass(
    3,
    once(() => sandbox.write(FILE, `${DEPLOY}Pulled.\n`)),
  );
  await pass(
    7,
    once(() => sandbox.write("other/SKILL.md", skillText("other", "Pulled.\n"))),
  );
  expect(announced()).toEqual(["digest", "digest"]);
});

test("a file that comes and goes is not reported each time", async () => {
  const sandbox = new Sandbox();
  const { pass, announced } = await driftWatcher(sandbox);
  const flip = (second) => (second % 16 ? rmSync(join(sandbox.store, STATE)) : sandbox.write(STATE, "running"));
  await pass(160, every(8, flip));
  expect(announced().length).toBeLessThanOrEqual(3);
});

test("a file that keeps changing holds up no other edit for more than a minute", async () => {
  const sandbox = new Sandbox({}, TWO_SKILLS);
  const { pass, open } = await driftWatcher(sandbox);
  let runs = 0;
  const rewrite = () => sandbox.write(STATE, `${runs++}`);
  await pass(130, rewrite);
  sandbox.write("other/SKILL.md", skillText("other", "Edited.\n"));
  await pass(11, rewrite);
  expect(open().map(pathsOf)).toEqual([["state.json"], ["SKILL.md"]]);
  sandbox.write(FILE, `${DEPLOY}Edited.\n`);
  await pass(60, rewrite);
  expect(open().map(pathsOf)).toEqual([["SKILL.md", "state.json"], ["SKILL.md"]]);
});

test("a card about a file that keeps changing can be kept, and the next comes when the back-off ends", async () => {
  const sandbox = new Sandbox();
  const { gate, pass, skip, open, listed } = await driftWatcher(sandbox);
  let runs = 0;
  const rewrite = () => sandbox.write(STATE, `${runs++}`);
  await pass(130, rewrite);
  const [{ id, revision }] = await listed();
  expect(revision).toBe(2);
  expect(await discard(gate, id, owner)).toMatchObject({ success: false, error: expect.stringContaining("ignore") });
  expect(await apply(gate, id, { ...owner, revision })).toMatchObject({ success: true });
  await pass(130, rewrite);
  expect(open()).toEqual([]);

  await skip(10);
  expect(open().map(pathsOf)).toEqual([["state.json"]]);
});

test("reverting an edit beside a file that keeps changing leaves that file, and can be undone", async () => {
  const sandbox = new Sandbox();
  const { gate, pass, open } = await driftWatcher(sandbox);
  sandbox.write(FILE, `${DEPLOY}Edited.\n`);
  await pass(135, (second) => sandbox.write(STATE, `${second}`));
  const [{ id }] = open();
  expect(await discard(gate, id, owner)).toMatchObject({ success: true });
  expect(sandbox.files()).toEqual({ [FILE]: DEPLOY, [STATE]: "134" });
  expect(await undo(gate, id, owner)).toMatchObject({ success: true });
  expect(sandbox.files()).toEqual({ [FILE]: `${DEPLOY}Edited.\n`, [STATE]: "134" });
});

test("following the card's advice closes it without a restart", async () => {
  const sandbox = new Sandbox();
  const { gate, pass, open } = await driftWatcher(sandbox);
  await pass(135, (second) => sandbox.write(STATE, `${second}`));
  const [{ id }] = open();
  sandbox.configure({ skills: { ignore: "state.json" } });
  await gate.reconfigure(loadConfig(sandbox.config));
  await pass(10, (second) => sandbox.write(STATE, `again ${second}`));
  expect(open()).toEqual([]);
  expect(gate.changes.byId(id)).toMatchObject({
    state: "expired",
    decision: { reason: expect.stringMatching(/ignored/) },
  });
});

test("stores are watched as they come, and no longer once they go", async () => {
  const sandbox = new Sandbox();
  const { gate, pass, open } = await driftWatcher(sandbox);
  const write = (text) => sandbox.write("../more/fresh/SKILL.md", skillText("fresh", text));
  const use = (stores) => gate.reconfigure(sandbox.configure({ stores }) ?? loadConfig(sandbox.config));
  write("One.\n");
  // An edit that is still waiting for quiet outlasts the reload.
  sandbox.write(FILE, `${DEPLOY}Edited.\n`);
  await pass(3);
  await use({ more: { dir: "more", evolution_mode: "confirm" } });
  await pass(6);
  expect(open().map(({ store }) => store)).toEqual(["default"]);
  write("Two.\n");
  await pass(7);
  expect(open().map(({ store }) => store)).toEqual(["default", "more"]);
  await use({});
  write("Three.\n");
  await pass(30);
  expect(open().map(({ revision }) => revision)).toEqual([1, 1]);
});

test("in a lived-in home a branch switch is one digest, and logs, caches and housekeeping are nothing", async () => {
  const home = new LivedIn();
  const { pass, announced, open } = await driftWatcher(home);
  home.addVirtualEnvironment(10);
  rmSync(home.at(".codex/skills/.system"), { recursive: true });
  home.put(".codex/skills/.system/skill-installer/SKILL.md", skillText("skill-installer"));
  home.write(".trash/1700000000/convert/SKILL.md", skillText("convert"));
  home.write("slides-workspace/skill-snapshot/SKILL.md", skillText("slides"));
  mkdirSync(home.at(".claude/skills/metrics/logs"));
  await pass(40, (second) => {
    appendFileSync(home.at(".claude/skills/metrics/collect.log"), "INFO\n");
    home.write("metrics/cache.json", `${second}`);
    home.write(`metrics/logs/run-${second}.txt`, "done");
  });
  expect(announced()).toEqual([]);

  git(home.at("dotfiles"), "switch", "-q", "experiment");
  await pass(7);
  expect(announced()).toEqual(["digest", "digest"]);
  expect(open().map(({ store, skillName }) => `${store}:${skillName}`)).toEqual([
    "dotfiles:commit-style",
    "dotfiles:review",
  ]);
  git(home.at("dotfiles"), "switch", "-q", "main");
  await pass(7);
  expect([open(), announced().length, home.warnings]).toEqual([[], 2, []]);
});
