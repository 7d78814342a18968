import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { discard } from "../../src/gate/decide/decide.js";
import { propose } from "../../src/gate/propose/propose.js";
import { filesToWrite } from "../../src/gate/write/archive.js";
import { exclusive, intend } from "../../src/gate/write/journal.js";
import { create, DEPLOY, REPLICAS, Sandbox } from "../support/sandbox.js";

const by = { name: "owner", via: "cli" };

test("a change can be discarded after its store has left the config", async () => {
  const sandbox = new Sandbox({ stores: { docs: { dir: "docs", evolution_mode: "confirm" } } });
  const { id } = await propose(await sandbox.gate(), create("notes"), { origin: "cli", store: "docs" });
  sandbox.configure({});

  expect(await discard(await sandbox.gate(), id, { by })).toMatchObject({ id, success: true, state: "discarded" });
});

test("an apply that is stuck on a missing store can be discarded, and is not written when the store is back", async () => {
  const sandbox = new Sandbox();
  const gate = await sandbox.gate();
  const { id } = await propose(gate, REPLICAS, { origin: "cli" });
  const change = gate.ledger.changes.byId(id);
  await exclusive(gate, () =>
    intend(gate, change, { outcome: "applied", by, ...filesToWrite(gate, gate.stores[0], change) }),
  );
  renameSync(sandbox.store, `${sandbox.store}-unmounted`);

  expect(await discard(gate, id, { by })).toMatchObject({ id, success: true, state: "discarded" });

  renameSync(`${sandbox.store}-unmounted`, sandbox.store);
  const { ledger } = await sandbox.gate();
  expect([sandbox.read(), ledger.changes.byId(id).state, ledger.intents.keys()]).toEqual([DEPLOY, "discarded", []]);
});
