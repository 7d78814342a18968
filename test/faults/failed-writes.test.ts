import { expect, test } from "vitest";
import { discard } from "../../src/gate/decide/decide.js";
import { propose } from "../../src/gate/propose/propose.js";
import { filesToWrite } from "../../src/gate/write/archive.js";
import { carryOut, exclusive, intend } from "../../src/gate/write/journal.js";
import { MIGRATIONS } from "../../src/ledger/migrations/all.js";
import { chatSettings, DEPLOY, patch, Sandbox } from "../support/sandbox.js";
import { cardWith, inTheEnd, serve, startFakes } from "./serving.js";

const SKILL = "devops/deploy/SKILL.md";
const by = { name: "owner", via: "cli" };

/** A change whose apply is recorded and not yet written: a moment too short to hit from outside. */
async function decided(intent = {}) {
  const sandbox = new Sandbox();
  const gate = await sandbox.gate();
  const change = gate.ledger.changes.byId(
    (await propose(gate, patch("2 replicas", "3 replicas"), { origin: "cli" })).id,
  );
  await exclusive(gate, () =>
    intend(gate, change, { outcome: "applied", by, ...filesToWrite(gate, gate.stores[0], change), ...intent }),
  );
  return { sandbox, gate, change };
}

test("an apply is no success when another process failed at its write and then discarded the change", async () => {
  const { sandbox, gate, change } = await decided();
  sandbox.write(SKILL, DEPLOY.replace("2 replicas", "9 replicas"));

  expect(await discard(await sandbox.gate(), change.id, { by })).toMatchObject({ state: "discarded" });

  await expect(carryOut(gate, change)).rejects.toThrow("could not be written");
  expect(sandbox.read()).toContain("9 replicas");
});

test("a crash while the old files are being put back is mended at the next start", async () => {
  const { sandbox, change } = await decided({ abandoned: true });
  sandbox.write(SKILL, DEPLOY.replace("2 replicas", "3 replicas"));
  sandbox.write(`devops/deploy/.skillgate-${change.id}-0.tmp`, DEPLOY.slice(0, 10));

  const { ledger } = await sandbox.gate();

  expect(sandbox.files()).toEqual({ [SKILL]: DEPLOY });
  expect([ledger.intents.keys(), ledger.changes.openIds()]).toEqual([[], [change.id]]);
});

test("a card is not posted over and over while the ledger cannot record it", async () => {
  const [fake] = await startFakes(["slack"]);
  const sandbox = new Sandbox(chatSettings(fake));
  const [gate, running] = [await sandbox.gate(), await serve(sandbox, [fake])];
  const setSchema = (version) => gate.ledger.database.run(`PRAGMA user_version = ${version}`);
  fake.fail(500);
  const { id } = await propose(gate, patch("2 replicas", "3 replicas"), { origin: "cli" });
  await inTheEnd(() => expect(running.stderr).toContain("will be tried again"));

  setSchema(MIGRATIONS.length + 1);
  fake.fail("none");
  await inTheEnd(() => expect(running.stderr).toMatch(/newer skillgate.*will be tried again/));
  setSchema(MIGRATIONS.length);
  await inTheEnd(() => expect(running.stderr).toContain("works again"));

  expect(fake.messages()).toHaveLength(1);
  await fake.tap(fake.messages()[0], "Apply");
  await cardWith(fake, id, "Undo");
});
