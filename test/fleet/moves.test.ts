import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startFleet } from "../support/fleet.js";
import { DEPLOY, REPLICAS } from "../support/sandbox.js";

const MOVE = { action: "move", name: "deploy", to: "ops/deploy" };

async function joined() {
  const fleet = await startFleet();
  return { fleet, laptop: await fleet.join() };
}

async function movedByHand() {
  const { fleet, laptop } = await joined();
  fleet.sandbox.write("devops/deploy/.env", "KEY=gateway\n");
  laptop.write("devops/deploy/.env", "KEY=laptop\n");
  mkdirSync(join(laptop.dir, "ops"));
  renameSync(join(laptop.dir, "devops/deploy"), join(laptop.dir, "ops/deploy"));
  await laptop.sync();
  return { fleet, laptop };
}

test.for([
  ["apply", "ops/deploy"],
  ["discard", "devops/deploy"],
])(
  "a move by hand on a follower is one change, and after %s each machine keeps its own files",
  async ([verb, place]) => {
    const { fleet, laptop } = await movedByHand();
    const waiting = await fleet.waiting();
    expect(waiting).toMatchObject([{ action: "move" }]);

    await fleet.decide(verb, waiting[0]);
    expect(await laptop.sync()).toContain("is up to date");
    expect(fleet.sandbox.files()).toEqual({ [`${place}/SKILL.md`]: DEPLOY, [`${place}/.env`]: "KEY=gateway\n" });
    expect(laptop.files()).toEqual({ [`${place}/SKILL.md`]: DEPLOY, [`${place}/.env`]: "KEY=laptop\n" });
  },
);

test("a move by hand that is taken back is withdrawn", async () => {
  const { fleet, laptop } = await movedByHand();
  renameSync(join(laptop.dir, "ops/deploy"), join(laptop.dir, "devops/deploy"));
  expect(await laptop.sync()).toContain("is up to date");
  expect(await fleet.waiting()).toEqual([]);
});

test("an edit to a skill that was moved by hand joins the move", async () => {
  const { fleet, laptop } = await movedByHand();
  laptop.write("ops/deploy/SKILL.md", `${DEPLOY}- More.\n`);
  await laptop.sync();
  for (const change of await fleet.waiting()) await fleet.decide("apply", change);

  expect(await laptop.sync()).toContain("is up to date");
  expect(fleet.sandbox.files()).toEqual({
    "ops/deploy/SKILL.md": `${DEPLOY}- More.\n`,
    "ops/deploy/.env": "KEY=gateway\n",
  });
});

test("a write from a follower that has not heard of a move follows the skill", async () => {
  const { fleet, laptop } = await joined();
  await fleet.approve(MOVE);
  await laptop.run(["propose"], {}, REPLICAS);
  await fleet.decide("apply", (await fleet.waiting())[0]);
  expect(fleet.sandbox.files()).toEqual({ "ops/deploy/SKILL.md": DEPLOY.replace("2 replicas", "3 replicas") });
});

test("the undo of a change from before a move reaches a follower", async () => {
  const { fleet, laptop } = await joined();
  const { id } = await fleet.approve(REPLICAS);
  await fleet.approve(MOVE);
  await laptop.sync();
  await fleet.sandbox.run(["undo", id]);
  await laptop.sync();
  expect(laptop.files()).toEqual({ "ops/deploy/SKILL.md": DEPLOY });
});
