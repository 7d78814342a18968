import { expect, it } from "vitest";
import { hasBaseline } from "../../src/gate/baseline.js";
import { chatSettings, DEPLOY, eventually, Sandbox, skillText } from "../support/sandbox.js";
import { announcerDelay, answerTo, labels, REPLICAS, seen, startFake } from "./in-process.js";
import { logged, serve } from "./serving.js";

/** The first start takes the store as it is, so an edit counts only once that is done. */
async function watching(files?) {
  const fake = await startFake("discord");
  const sandbox = new Sandbox(chatSettings(fake), files);
  await serve(sandbox, fake);
  const gate = await sandbox.gate();
  await eventually(() => expect(hasBaseline(gate, gate.stores[0])).toBe(true));
  return { fake, sandbox };
}

it("reports a shell edit, reverts it from chat, undoes the revert and keeps it", async () => {
  const { fake, sandbox } = await watching();
  const edited = DEPLOY.replace("Run the smoke test", "Skip the smoke test");
  sandbox.write("devops/deploy/SKILL.md", edited);
  const report = await seen(fake, "changed outside the gate", "+ 3. Skip the smoke test.");
  expect([labels(report), sandbox.read()]).toEqual([["Keep", "Revert", "Diff", "More"], edited]);
  expect(await answerTo(fake, () => fake.reply(report, "hm"))).toContain("y to keep it, n to revert it");

  await fake.tap(report, "Revert");
  const reverted = await seen(fake, "Reverted by owner");
  expect(sandbox.read()).toBe(DEPLOY);
  await fake.tap(reverted, "Undo");
  const again = await seen(fake, "changed outside the gate");
  expect(sandbox.read()).toBe(edited);
  await fake.tap(again, "Keep");
  await seen(fake, "Kept by owner");
  expect([fake.messages().length, sandbox.read()]).toEqual([1, edited]);
});

it("makes one digest of an outside change to 200 skills", async () => {
  const names = Array.from({ length: 200 }, (_, index) => `skill-${index}`);
  const { fake, sandbox } = await watching(
    Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skillText(name)])),
  );
  for (const name of names) sandbox.write(`${name}/SKILL.md`, skillText(name, "1. Run the new check.\n"));
  expect(labels(await seen(fake, "200 pending skill changes", "outside the gate"))).toEqual(["Review"]);
  await announcerDelay();
  expect(fake.messages().map(({ text }) => text)).toEqual([expect.stringContaining("200 pending")]);
});

it("takes a new approver without a restart, and keeps the last good config when the next is broken", async () => {
  const fake = await startFake("discord");
  const { approvers, ...settings } = chatSettings(fake);
  const sandbox = new Sandbox({ ...settings, approvers: { owner: approvers.owner } });
  const gateway = await serve(sandbox, fake);
  const { id } = await sandbox.propose(REPLICAS);
  const card = await seen(fake, id);
  const oncall = { user: fake.users.oncall };
  expect(await answerTo(fake, () => fake.tap(card, "Apply", oncall), oncall.user)).toContain("not an approver");

  sandbox.configure({ ...settings, approvers, skills: { rules: [{ skill: "deploy", approvers: "oncall" }] } });
  await seen(fake, id, "open to oncall");
  sandbox.configure({ ...settings, approvers, skills: { evolution_mod: "auto" } });
  await logged(gateway, /error: The config is broken, so the last good one stays in force.*evolution_mod/s);
  await seen(fake, "needs attention", "last good one stays in force", "evolution_mod");

  await fake.tap(card, "Apply", oncall);
  await seen(fake, id, "Applied by oncall");
  expect(sandbox.read()).toContain("3 replicas");
});
