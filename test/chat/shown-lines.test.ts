import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CAUTION_LINE, chatSettings, DEPLOY, eventually, patch, Sandbox } from "../support/sandbox.js";
import { answerTo, HOUR, labels, PLATFORMS, seen, startChat, startFake } from "./in-process.js";
import { serve } from "./serving.js";

test("after a restore from backup, nothing shown for one revision 2 decides another", async () => {
  const fake = await startFake("telegram");
  const sandbox = new Sandbox(chatSettings(fake));
  const copy = (from, to) => {
    rmSync(join(sandbox.root, to), { recursive: true, force: true });
    cpSync(join(sandbox.root, from), join(sandbox.root, to), { recursive: true });
  };
  const deployTo = (place) => sandbox.propose(patch("Deploy somewhere.", `Deploy to ${place}.\n${CAUTION_LINE}`));
  const { id } = await sandbox.propose(patch("Deploy with 2 replicas.", "Deploy somewhere."));
  copy("state", "backup");
  await deployTo("staging");
  const serving = await serve(sandbox, fake);
  const staging = await seen(fake, "Deploy to staging");
  await fake.tap(staging, "Apply");
  const question = await seen(fake, "Apply anyway?");
  await serving.stop();
  copy("backup", "state");
  await deployTo("production");
  await serve(sandbox, fake);
  await seen(fake, "Deploy to production");

  expect(await answerTo(fake, () => fake.tap(staging, "Apply"))).toContain("other lines");
  expect(await answerTo(fake, () => fake.reply(staging, "yes"))).toContain("other lines");
  expect(await answerTo(fake, () => fake.tapPayload(staging, `apply:${id}:2`))).toContain("other lines");
  await fake.tap(question, "Apply anyway");
  await seen(fake, "was not applied", "other lines");
  expect(labels(await seen(fake, id, "revision 2 is outdated"))).toEqual([]);
  expect(sandbox.read()).toBe(DEPLOY);
});

test("each old card is redrawn once, however many follow-ups come", async () => {
  const { fake, ...chat } = await startChat("telegram");
  const { id } = await chat.card();
  for (let count = 3; count < 8; count++) {
    await chat.wait(HOUR);
    await chat.card(patch(`${count} replicas`, `${count + 1} replicas`));
  }

  const old = () =>
    fake
      .messages()
      .filter(({ text }) => text.includes(id))
      .slice(0, -1);
  await eventually(() => expect(old().map(({ edits, buttons }) => [edits, buttons])).toEqual(Array(5).fill([1, []])));
  expect(old().map(({ text }) => /revision (\d) replaces/.exec(text)[1])).toEqual(["2", "3", "4", "5", "6"]);
});

describe.each(PLATFORMS)("on %s", (platform) => {
  test("everyone is told of a disable and an enable that were made in a shell", async () => {
    const { sandbox, ...chat } = await startChat(platform);
    await sandbox.run(["disable", "deploy"]);
    await chat.seen('(cli) disabled "deploy"');
    await sandbox.run(["enable", "deploy"]);
    chat.skip(2000);
    await chat.seen('(cli) enabled "deploy"');
  });
});
