import { describe, expect, test } from "vitest";
import { checkDrift } from "../../src/gate/drift/report.js";
import { CAUTION_LINE, create, DEPLOY, eventually, patch, skillText } from "../support/sandbox.js";
import { DAY, labels, messagesWith, PLATFORMS, startChat } from "./in-process.js";

const TWO_SKILLS = { "devops/deploy/SKILL.md": DEPLOY, "handoff/SKILL.md": skillText("handoff") };
const IN_PRIVATE = { channel: "direct" };

describe.each(PLATFORMS)("on %s", (platform) => {
  test("deciding a change that was opened from the list opens the next", async () => {
    const { fake, ...chat } = await startChat(platform);
    const ids = [];
    for (const name of ["one", "two", "three"]) ids.push((await chat.card(create(name))).id);
    const opened = (id) =>
      eventually(() => {
        const [, again] = messagesWith(fake, "💾 New skill", id);
        expect(again).toBeDefined();
        return again;
      });
    await fake.command("review");
    await fake.tap(await chat.seen("3 pending skill changes", "+6 −0"), "2");
    await fake.tap(await opened(ids[1]), "Apply");
    await fake.reply(await opened(ids[2]), "no");
    await fake.tap(await opened(ids[0]), "Apply");
    await eventually(() => expect(fake.answers().at(-1)).toContain("last change of this review"));
    expect(ids.map(chat.state)).toEqual(["applied", "applied", "discarded"]);
  });

  test("a skill's name offers to read it, page by page", async () => {
    const steps = Array.from({ length: 150 }, (_, at) => `${at + 1}. Do step number ${at + 1} with care.\n`).join("");
    const { fake, ...chat } = await startChat(platform, {}, { "long/SKILL.md": skillText("long", steps) });
    await fake.command("show long");
    await fake.tap(await chat.seen("That is a skill"), "Read");
    await fake.tap(await chat.seen("Live skill", "Page 1 of", "1. Do step number 1 with"), "Next ›");
    expect(labels(await chat.seen("Live skill", "Page 2 of"))).toContain("‹ Back");
  });
});

test("the list, and Apply all with it, can be kept to one skill", async () => {
  const { fake, ...chat } = await startChat("telegram", {}, TWO_SKILLS);
  const ids = [
    await chat.propose(patch("2 replicas", "3 replicas")),
    await chat.propose(patch("check", "test", "handoff")),
  ];
  await fake.command("review handoff");
  await fake.tap(await chat.seen("Only changes to handoff"), "Discard all");
  await chat.seen("Discard 1 skill change?", "handoff");
  await fake.command("apply all handoff");
  await fake.tap(await chat.seen("Apply 1 skill change?", "handoff"), "Yes, apply 1");
  await chat.seen("1 of 1 skill change applied");
  expect(ids.map(chat.state)).toEqual(["pending", "applied"]);
});

test("Apply all gives the number that it then applies", async () => {
  const { fake, gate, sandbox, ...chat } = await startChat("telegram", {}, TWO_SKILLS);
  const sentBack = await chat.propose(create("draft"));
  await fake.command(`send-back ${sentBack} say when to use it`);
  await chat.propose(patch("2 replicas", "3 replicas"));
  await chat.propose(patch("2 replicas", "4 replicas"));
  await chat.propose(patch("cold cache", "cold disk"));
  await chat.propose(create("setup", CAUTION_LINE));
  await eventually(() => expect(gate.ledger.baselinedStores.keys()).toHaveLength(1));
  sandbox.write("handoff/SKILL.md", skillText("handoff", "By hand.\n"));
  await checkDrift(gate, gate.store(), "handoff");

  await fake.command("apply all");
  const question = await chat.seen("Apply 2 skill changes and keep 1 outside change?", "3 other changes will be left");
  await fake.tap(question, "Yes, apply 2, keep 1");
  await chat.seen("3 of 3 skill changes applied");
  expect(sandbox.read()).toBe(DEPLOY.replace("2 replicas", "3 replicas").replace("cold cache", "cold disk"));
});

test('the reply "discard all" asks about all, and no word of a command is ignored', async () => {
  const { fake, ...chat } = await startChat("telegram");
  const { id, card } = await chat.card();
  await chat.card(create("notes"));
  await fake.reply(card, "discard all");
  await chat.seen("Discard 2 skill changes?");

  const posted = fake.messages().length;
  for (const command of [
    `show ${id} now`,
    `diff ${id} x`,
    `later ${id} friday`,
    "list all",
    "list 1 2",
    "doctor deploy",
  ])
    expect(await chat.ask(command, IN_PRIVATE)).toContain("is not understood here");
  expect(await chat.ask("apply all handoff")).toContain('No change waits for a skill named "handoff"');
  expect(await chat.ask("history --after 3d")).toContain("--since");
  expect([chat.state(id), fake.messages().length]).toEqual(["pending", posted]);
});

test("history and read look back", async () => {
  const { fake, ...chat } = await startChat("telegram");
  await chat.wait(2 * DAY);
  const { card } = await chat.card();
  await fake.tap(card, "Apply");
  await chat.seen("Applied by owner");
  await fake.command("read deploy —at 1d");
  await chat.seen("Skill as approved at", "Deploy with 2 replicas");
  await fake.command("history deploy --by owner --since 1h");
  expect((await chat.seen("History", "applied deploy")).text).not.toContain("proposed");
});
