import { join } from "node:path";
import { expect, test } from "vitest";
import { applying } from "../support/applying.js";
import { DEPLOY, eventually, patch, Sandbox } from "../support/sandbox.js";
import { DAY, labels, messagesWith, PLATFORMS, REPLICAS, startChat } from "./in-process.js";

async function start(platform = "telegram", settings?) {
  const chat = await startChat(platform, settings);
  return { ...chat, applied: applying(chat.gate, { name: "oncall", via: "cli" }) };
}

test.each(PLATFORMS)("on %s, some words of a line lead to its change, its approver and Undo", async (platform) => {
  const { fake, sandbox, applied, ...chat } = await start(platform);
  const id = await applied(REPLICAS);
  expect(await chat.ask("blame deploy Replicas deploy")).toMatch(`came with change ${id}`);
  await fake.tap(await chat.seen("Applied by oncall", "one more replica"), "Undo");
  await eventually(() => expect(sandbox.read()).toBe(DEPLOY));
  expect(await chat.ask("blame deploy 2 replicas")).toContain("came with no change");
});

test("words that fit lines of several changes give a list that opens them", async () => {
  const { fake, applied, ...chat } = await start();
  await applied({ ...patch("Build the image", "Build the slim image"), summary: "smaller pulls" });
  await fake.command("blame deploy the");
  const list = await chat.seen("2 lines fit", "slim image", "older than the history");
  expect(labels(list)).toEqual(["1"]);
  await fake.tap(list, "1");
  await chat.seen("Applied by oncall", "smaller pulls");
});

test("blame finds no part of a secret, and nothing in a skill's own file", async () => {
  const { sandbox, ...chat } = await start();
  sandbox.write("devops/deploy/SKILL.md", `${DEPLOY}Use ghp_${"aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C2"} here.\n`);
  sandbox.write("devops/deploy/.env", "REGION=north\n");
  for (const words of ["ghp_aB3", "REGION"]) expect(await chat.ask(`blame deploy ${words}`)).toContain("No live line");
});

test.each(PLATFORMS)("on %s, history has one row for each change, and a number opens it", async (platform) => {
  const { fake, applied, ...chat } = await start(platform);
  await applied(REPLICAS);
  for (let count = 3; count < 12; count++) await applied(patch(`${count} replicas`, `${count + 1} replicas`));
  await fake.command("history");
  expect(labels(await chat.seen("History", "These are the latest"))).toEqual([..."12345678"]);
  await fake.command("history deploy --grep “with 3 replicas” --by oncall");
  const list = await chat.seen("History", "one more replica");
  expect(labels(list)).toEqual(["1", "2"]);
  await fake.tap(list, "2");
  expect(labels(await chat.seen("Applied by oncall", "one more replica"))).toContain("Undo");
});

test("what is personal is searched only in private", async () => {
  const file = join(new Sandbox().root, "notes.md");
  const { fake, gate, ...chat } = await start("telegram", { stores: { mine: { files: file, kind: "memory" } } });
  await chat.propose({ action: "create", name: file, content: "Sees a dentist.\n" }, { store: "mine" });
  await fake.command("history --grep dentist");
  await chat.seen("Nothing like that has happened");
  expect(await chat.ask(`blame ${file} dentist`)).toContain("That is personal");
  await fake.command("history --grep dentist", { channel: "direct" });
  await chat.seen("History", "notes.md");
});

test("restore brings a card, and a second one though the first was discarded", async () => {
  const { fake, sandbox, applied, ...chat } = await start();
  await chat.wait(2 * DAY);
  await applied(REPLICAS);
  for (const label of ["Discard", "Apply"]) {
    const [id] = /\d{8}-\w{6}/.exec(await chat.ask("restore deploy --at 1d"));
    await fake.tap(await chat.seen(id, "restore to how it was"), label);
    await chat.seen(id, "by owner");
  }
  expect(sandbox.read()).toBe(DEPLOY);
});

test("a blocked undo offers to undo its blockers, and starts only while all of them can be undone", async () => {
  const { fake, sandbox, applied, ...chat } = await start();
  const first = await applied({ operations: [patch("2 replicas", "3 replicas"), patch("cold cache", "cold disk")] });
  const second = await applied(patch("3 replicas", "4 replicas"));
  expect(await chat.ask(`undo ${first}`)).toContain(`First undo ${second}`);
  const question = await chat.seen("and the 1 later change in its way?", second);
  await applied(patch("cold disk", "cold start"));
  await fake.tap(question, "Yes, undo 2");
  await chat.seen("0 of 2 skill changes undone");

  await fake.command(`undo ${first}`);
  await fake.tap(await chat.seen("and the 2 later changes in its way?"), "Yes, undo 3");
  await chat.seen("3 of 3 skill changes undone");
  expect(sandbox.read()).toBe(DEPLOY);
});

test.each(PLATFORMS)(
  "on %s, a freeze is told, shown on waiting cards, and logged like any decision",
  async (platform) => {
    const { fake, ...chat } = await start(platform);
    const { id, card } = await chat.card();
    expect(await chat.ask("freeze")).toContain("Froze every store");
    await chat.seen("Changed by an approver", "has frozen every store");
    await chat.seen(id, "🧊");
    expect(await chat.answerTo(() => fake.tap(card, "Apply"))).toContain("has frozen every store");
    await chat.ask("unfreeze");
    await eventually(() => expect(messagesWith(fake, "🧊")).toEqual([]));
    await fake.tap(card, "Apply");
    await chat.logged(new RegExp(` frozen store default by owner[^]* applied deploy ${id} by owner via ${platform}`));
  },
);

test("a channel freezes only the stores that it reviews, and cannot lift a freeze of all", async () => {
  const { gate, ...chat } = await start("telegram", (fake) => ({
    stores: { docs: { dir: "docs" } },
    telegram: { ...fake.settings, channels: [{ id: fake.channels.main, stores: "docs" }] },
  }));
  expect(await chat.ask("freeze --store default")).toContain("not reviewed here");
  expect(await chat.ask("freeze")).toContain('Froze "docs"');
  await chat.ask("freeze", { channel: "direct" });
  expect(await chat.ask("unfreeze")).toContain("Every store is frozen at once");
});

test.each(PLATFORMS)("on %s, a rollback undoes just what its question listed", async (platform) => {
  const { fake, sandbox, applied, ...chat } = await start(platform);
  await applied(REPLICAS);
  await applied(patch("3 replicas", "4 replicas"));
  await fake.command("rollback --origin mcp --since 1h");
  const question = await chat.seen("Roll back 2 changes?");
  await applied(patch("cold cache", "cold disk"));
  await fake.tap(question, "Yes, undo 2");
  await chat.seen("2 of 2 skill changes undone");
  expect((await chat.seen("is rolling back 2 changes")).text).not.toContain("undid");
  expect(sandbox.read()).toBe(DEPLOY.replace("cold cache", "cold disk"));
});

test("an undo that an outside edit blocks names that report", async () => {
  const { sandbox, gate, applied, ...chat } = await start();
  const id = await applied(REPLICAS);
  sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("2 replicas", "9 replicas"));
  await chat.seen("changed outside the gate");
  expect(await chat.ask(`undo ${id}`)).toContain(
    `First revert the outside edit ${gate.changes.list({ limit: 1 })[0].id}`,
  );
});

test("a deleted skill's card says what it was for, and restoring it brings its own files back", async () => {
  const { sandbox, ...chat } = await start();
  sandbox.write("devops/deploy/.env", "KEY=1\n");
  const [before, at] = [sandbox.files(), new Date().toISOString()];
  const { id: removal, card } = await chat.card({ action: "delete", name: "deploy" });
  expect(card.text).toContain("Description Use when testing.");
  await sandbox.json(["apply", removal]);

  const { id } = await sandbox.json(["restore", "deploy", "--at", at]);
  await sandbox.json(["apply", id]);
  expect(sandbox.files()).toEqual(before);
});

test("a store's name before a skill's narrows a list and a history to that store", async () => {
  const sandbox = new Sandbox({ stores: { other: { dir: "other", evolution_mode: "confirm" } } });
  sandbox.write("../other/deploy/SKILL.md", DEPLOY);
  await sandbox.propose(REPLICAS);
  const { id } = await sandbox.propose(REPLICAS, "--store", "other");

  expect((await sandbox.json(["list", "other:deploy"])).changes).toMatchObject([{ id }]);
  expect((await sandbox.json(["history", "other:deploy"])).events).toMatchObject([{ id }]);
});
