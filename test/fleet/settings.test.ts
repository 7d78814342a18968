import { appendFileSync, cpSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startFleet, tokenOf } from "../support/fleet.js";
import { create, DEPLOY, eventually, patch, REPLICAS } from "../support/sandbox.js";

const AUTO = { skills: { evolution_mode: "auto" } };
const ROLLBACK = ["rollback", "--origin", "http:*", "--since", "1h", "--yes"];

/** Stops the gateway, and starts it again with this text replaced in its config. */
async function restartWith(fleet, old, replacement) {
  await fleet.stop("SIGTERM");
  writeFileSync(fleet.sandbox.config, readFileSync(fleet.sandbox.config, "utf8").replace(old, replacement));
  await fleet.start();
}

test("renaming a machine does not bring back what it proposed and was rolled back", async () => {
  const fleet = await startFleet(AUTO);
  const laptop = await fleet.join();
  await laptop.run(["propose"], {}, REPLICAS);
  expect((await fleet.sandbox.run(ROLLBACK)).stdout).toContain("undone");

  await restartWith(fleet, "laptop:", "renamed:");
  await laptop.sync();
  expect([fleet.sandbox.read(), laptop.read(), await fleet.waiting()]).toEqual([DEPLOY, DEPLOY, []]);
});

test("after a restore, a proposal that was lost waits for a person even in auto", async () => {
  const fleet = await startFleet(AUTO);
  const laptop = await fleet.join();
  const [state, backup] = ["state", "backup"].map((name) => join(fleet.sandbox.root, name));
  await fleet.stop("SIGTERM");
  cpSync(state, backup, { recursive: true });
  await fleet.start();
  await laptop.run(["propose"], {}, REPLICAS);
  await fleet.sandbox.run(ROLLBACK);

  await fleet.stop("SIGTERM");
  rmSync(state, { recursive: true });
  cpSync(backup, state, { recursive: true });
  await fleet.start();
  await laptop.sync();
  const [waiting] = await fleet.waiting();
  expect([fleet.sandbox.read(), laptop.read()]).toEqual([DEPLOY, DEPLOY]);
  expect((await fleet.sandbox.run(["show", waiting.id])).stdout).toContain("may have been discarded or undone");
});

test("a mistyped folder on the gateway takes no skill from a follower", async () => {
  const fleet = await startFleet();
  const laptop = await fleet.join();
  await restartWith(fleet, /dir: .*skills$/m, "dir: skils");

  expect((await laptop.run(["sync"])).stderr).toContain("has no folder");
  expect(laptop.read()).toBe(DEPLOY);
});

test("a follower that sets its time zone still has no store of its own", async () => {
  const fleet = await startFleet();
  const laptop = await fleet.join();
  appendFileSync(laptop.config, "timezone: Europe/Oslo\n");
  await laptop.run(["propose"], {}, create("notes"));
  expect(await fleet.waiting()).toMatchObject([{ skill_name: "notes" }]);
});

test("joining again with another folder takes the agents' links along", async () => {
  const fleet = await startFleet();
  const laptop = await fleet.join("laptop", "--link", "~/.claude/skills");
  const other = join(laptop.home, "other");
  const { stderr } = await laptop.run(["join", fleet.url, "--dir", other, "--yes"], {
    SKILLGATE_TOKEN: tokenOf("laptop"),
  });

  expect(readlinkSync(join(laptop.home, ".claude/skills/deploy"))).toBe(join(other, "devops/deploy"));
  expect(stderr).toContain("~/team-skills is no longer synced or gated");
});

test("joining again for another agent keeps the first one's links, and asks for nothing that is saved", async () => {
  const fleet = await startFleet();
  const laptop = await fleet.join("laptop", "--link", "~/.claude/skills");
  expect(await laptop.run(["join", fleet.url, "--link", "~/.agents/skills", "--yes"])).toMatchObject({ code: 0 });
  await fleet.approve(create("notes"));
  await laptop.sync();

  for (const folder of [".claude", ".agents"])
    expect(readlinkSync(join(laptop.home, folder, "skills/notes"))).toBe(join(laptop.dir, "notes"));
});

test("the refusal of a change that serve sent late is told at the next sync, and once", async () => {
  const fleet = await startFleet();
  const laptop = await fleet.join();
  await fleet.stop();
  await laptop.run(["propose"], {}, patch("no such text", "other text"));
  await fleet.start();
  const serve = laptop.start(["serve"]);
  await fleet.approve(REPLICAS);
  await eventually(() => expect(serve.stderr).toContain("Synced"));
  await serve.stop();

  expect(await laptop.sync()).toContain("A change to deploy that had waited here was refused");
  expect(await laptop.sync()).not.toContain("had waited here");
});
