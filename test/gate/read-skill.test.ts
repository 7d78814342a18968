import { afterEach, expect, test, vi } from "vitest";
import { parseTime } from "../../src/base/time.js";
import { prepareBaseline } from "../../src/gate/drift/accept.js";
import { checkDrift } from "../../src/gate/drift/report.js";
import { apply, fileIn, propose, readSkill, undo } from "../../src/gate/index.js";
import { create, DEPLOY, patch, REPLICAS, Sandbox } from "../support/sandbox.js";

afterEach(() => vi.useRealTimers());

test("a skill reads as it was approved on each day, through applies, a merged undo, drift and its deletion", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-05-01T12:00Z") });
  const sandbox = new Sandbox();
  const gate = await sandbox.gate();
  await prepareBaseline(gate, gate.store());
  const by = { name: "owner", via: "cli" };
  const texts = [];
  const nextDay = () => {
    texts.push(sandbox.read());
    vi.setSystemTime(Date.now() + 86_400_000);
  };
  const applying = async (request) => {
    nextDay();
    const { id } = await propose(gate, request, { origin: "mcp" });
    await apply(gate, id, { by });
    return id;
  };
  const on = (day, name = "deploy") => readSkill(gate, name, { at: parseTime(`2026-05-0${day}`, "end") });
  const first = await applying(REPLICAS);
  await applying(patch("cold cache", "cold disk"));
  nextDay();
  await undo(gate, first, { by });
  await applying(create("notes"));
  nextDay();
  sandbox.write("devops/deploy/SKILL.md", `${DEPLOY}By hand.\n`);
  await checkDrift(gate, gate.store(), "devops/deploy");
  expect(fileIn(on(6)).toString()).toBe(texts[4]);
  await applying({ action: "delete", name: "deploy" });

  expect([1, 2, 3, 4, 5].map((day) => fileIn(on(day)).toString())).toEqual(texts.slice(0, 5));
  expect(new Set(texts).size).toBe(5);
  expect([on(7), on(4, "notes")]).toMatchObject(Array(2).fill({ code: "skill_not_found" }));
});

test.each([
  ["2026-05-07", "start", "2026-05-07T00:00:00.000Z"],
  ["2026-05-07", "end", "2026-05-07T23:59:59.999Z"],
  ["2026-05-07 14:30 UTC", "start", "2026-05-07T14:30:00.000Z"],
  ["2026-05-07T14:30:05+02:00", "end", "2026-05-07T12:30:05.000Z"],
  ["Yesterday", "start", "2026-05-09T00:00:00.000Z"],
  ["36h", "end", "2026-05-09T00:00:00.000Z"],
])("%s is a time", (typed, edge, time) => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-05-10T12:00Z") });
  expect(new Date(parseTime(typed, edge)).toISOString()).toBe(time);
});

test.each(["2026-02-31", "05/07/2026", "monday", ""])("%j is no time", (typed) => {
  expect(parseTime(typed, "end").error).toContain("such as 2026-05-07");
});
