import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { watchedSkills } from "../../src/gate/baseline.js";
import { prepareBaseline } from "../../src/gate/drift/accept.js";
import { checkDrift } from "../../src/gate/drift/report.js";
import { apply, controlSkill, discard, undo } from "../../src/gate/index.js";
import { Sandbox, skillText } from "../support/sandbox.js";

const owner = { by: { name: "owner", via: "cli" } };
const lock = (installed) => JSON.stringify({ installed });

async function hermesStore(skills) {
  const sandbox = new Sandbox(
    { skills: { host: "hermes", ...skills } },
    {
      "idle/SKILL.md": skillText("idle"),
      "idle/references/a.md": "A",
      "shipped/SKILL.md": skillText("shipped"),
      "bought/SKILL.md": skillText("bought"),
      ".bundled_manifest": "shipped:aa\n",
      ".hub/lock.json": lock({ bought: { content_hash: "aa" } }),
    },
  );
  const gate = await sandbox.gate();
  const [store] = gate.stores;
  const folders = new Set(watchedSkills(gate, store));
  await prepareBaseline(gate, store);
  const changesAfterCheck = async () => {
    for (const folder of new Set([...folders, ...watchedSkills(gate, store)])) await checkDrift(gate, store, folder);
    const ids = gate.history.read({ limit: 99 }).events.flatMap(({ id }) => id ?? []);
    return [...new Set(ids)].map((id) => gate.changes.byId(id));
  };
  const skillFiles = () => Object.entries(sandbox.files()).filter(([path]) => !path.startsWith("."));
  return { sandbox, gate, changesAfterCheck, skillFiles };
}

function archive(sandbox) {
  mkdirSync(join(sandbox.store, ".archive"));
  renameSync(join(sandbox.store, "idle"), join(sandbox.store, ".archive/idle"));
}

const WRITES = Object.entries({
  "archived by Hermes": archive,
  "updated by Hermes": (sandbox) => {
    sandbox.write("shipped/SKILL.md", skillText("shipped", "Updated.\n"));
    sandbox.write(".bundled_manifest", "shipped:bb\n");
  },
  "installed by Hermes": (sandbox) => {
    sandbox.write("fresh/SKILL.md", skillText("fresh"));
    sandbox.write(".hub/lock.json", lock({ bought: { content_hash: "aa" }, fresh: { content_hash: "bb" } }));
  },
  "removed by Hermes": (sandbox) => {
    rmSync(join(sandbox.store, "bought"), { recursive: true });
    sandbox.write(".hub/lock.json", lock({}));
  },
});

test.each(WRITES)("a skill %s is in the history without a card, and that can be undone", async (summary, write) => {
  const { sandbox, gate, changesAfterCheck, skillFiles } = await hermesStore({ evolution_mode: "confirm" });
  const before = skillFiles();
  write(sandbox);
  const changes = await changesAfterCheck();
  expect(changes).toMatchObject([{ summary, state: "applied", revisions: [{ by: "Hermes" }] }]);

  await undo(gate, changes[0].id, owner);
  expect(skillFiles()).toEqual(before);
  expect(Object.keys(sandbox.files()).join()).not.toContain(".archive");
  expect(await changesAfterCheck()).toMatchObject([{ state: "undone" }]);
});

test.each(WRITES)("in readonly, a skill %s gets a card, and can be reverted", async (summary, write) => {
  const { sandbox, gate, changesAfterCheck, skillFiles } = await hermesStore({ evolution_mode: "readonly" });
  const before = skillFiles();
  write(sandbox);
  const changes = await changesAfterCheck();
  expect(changes).toMatchObject([{ summary, state: "pending", kind: "drift" }]);

  await discard(gate, changes[0].id, owner);
  expect(skillFiles()).toEqual(before);
  expect(await changesAfterCheck()).toMatchObject([{ state: "discarded" }]);
});

test("the archiving of a pinned skill gets a card, which unpinning does not decide", async () => {
  const { sandbox, gate, changesAfterCheck } = await hermesStore({ evolution_mode: "confirm" });
  await controlSkill(gate, "pin", "idle", owner);
  archive(sandbox);
  const [{ id }] = await changesAfterCheck();
  expect(await controlSkill(gate, "unpin", "idle", owner)).toMatchObject({ did: "unpin" });
  expect(await changesAfterCheck()).toMatchObject([{ id, summary: "archived by Hermes", state: "pending" }]);

  await apply(gate, id, owner);
  expect(await changesAfterCheck()).toMatchObject([{ id, state: "applied" }]);
});
