import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { importHermesQueues } from "../../src/agents/hosts/hermes/queue.js";
import { readRequestJson } from "../../src/changes/json.js";
import { discard } from "../../src/gate/decide/decide.js";
import { undo } from "../../src/gate/decide/undo.js";
import { propose } from "../../src/gate/propose/propose.js";
import { DEPLOY, patch, Sandbox, skillText } from "../support/sandbox.js";
import { mutated, runs, textOf } from "./inputs.js";

const FILES = { "devops/deploy/SKILL.md": DEPLOY, "devops/deploy/references/a.md": "a\n", "plain-file": "text\n" };
const by = { name: "owner", via: "cli" };

const mostly = (usual, odd) => fc.oneof({ arbitrary: usual, weight: 3 }, { arbitrary: odd, weight: 1 });
// At most one step up for each folder between the store and the test's own.
const path = textOf(
  [
    "../",
    "/",
    "./",
    "deploy",
    "devops/",
    "link/",
    "outside",
    "references/",
    "SKILL.md",
    "plain-file",
    ".pending/",
    ".git/",
    "__proto__",
    "x".repeat(199),
  ],
  4,
);
const name = mostly(fc.constantFrom("deploy", "fresh", "devops", "link"), path);
const filePath = mostly(
  fc.constantFrom("SKILL.md", "references/a.md", "references/b.md", "references", "link/a.md"),
  path,
);
const content = mostly(fc.constant(skillText("fresh")), mutated(DEPLOY, textOf(["---\n", ": ", "name"], 2)));
const file = fc.oneof(content, fc.record({ base64: textOf(["AP8A", "="], 3), executable: fc.boolean() }));
const usualCall = fc.record({
  action: fc.constantFrom("create", "edit", "patch", "write_file", "remove_file", "delete", "put"),
  name,
  category: fc.option(path, { freq: 2 }),
  content,
  old_string: textOf(["2 replicas", "a", "deploy", "---"], 2),
  new_string: textOf(["3 replicas"], 2),
  replace_all: fc.boolean(),
  file_path: fc.option(filePath, { freq: 2 }),
  file_content: content,
  absorbed_into: fc.option(name, { freq: 2 }),
  files: fc.option(
    fc
      .tuple(content, fc.dictionary(filePath, file, { maxKeys: 3 }))
      .map(([text, more]) => ({ "SKILL.md": text, ...more })),
    { freq: 2 },
  ),
});
const KEYS = ["action", "name", "category", "content", "file_path", "files", "operations", "summary", "absorbed_into"];
const oddCall = fc
  .tuple(usualCall, fc.constantFrom(...KEYS), fc.jsonValue({ maxDepth: 2 }))
  .map(([usual, key, value]) => ({ ...usual, [key]: value }));
const call = mostly(usualCall, oddCall);
const request = mostly(call, fc.oneof(fc.record({ operations: fc.array(call, { maxLength: 3 }) }), fc.jsonValue()));

/** A store deep in its scratch folder, with links to a skill outside it. `surroundings` lists all that is not the store's. */
function nestedSite(skills) {
  const nest = "a/b/c/d/e/f/g/h/i/j/k/l/";
  const inNest = Object.entries({ ...FILES, "../outside/SKILL.md": skillText("outside") });
  const sandbox = new Sandbox(
    { skills: { dir: `skills/${nest}store`, ...skills } },
    Object.fromEntries(inNest.map(([file, text]) => [`${nest}store/${file}`, text])),
  );
  const store = join(sandbox.store, nest, "store");
  for (const link of ["link", "devops/deploy/link"]) symlinkSync(join(store, "../outside"), join(store, link));
  const surroundings = () => Object.entries(sandbox.files()).filter(([file]) => !file.startsWith(`${nest}store/`));
  return { sandbox, store, surroundings };
}

test.for(["generic", "hermes"])(
  "any request to a %s store is answered, writes nothing outside it, and can be undone exactly",
  async (host) => {
    const { sandbox, surroundings } = nestedSite({ host, evolution_mode: "auto" });
    const [gate, files, around] = [await sandbox.gate(), sandbox.files(), surroundings()];
    const statuses = new Set();
    const asBytes = mostly(
      request.map((value) => JSON.stringify(value)),
      mutated(JSON.stringify(patch("2 replicas", "3 replicas")), textOf(['"', "{", "[", ",", "\\u"], 2)),
    );

    const check = async (json) => {
      const answer = await propose(gate, readRequestJson(Buffer.from(json)), { origin: "cli" });
      statuses.add(answer.status);
      expect((answer.error ?? answer.message).length).toBeLessThan(5000);
      expect(surroundings()).toEqual(around);
      if (answer.status === "applied") expect(await undo(gate, answer.id, { by })).toMatchObject({ state: "undone" });
      expect(sandbox.files()).toEqual(files);
    };
    await fc.assert(fc.asyncProperty(asBytes, check), { ...runs(200), endOnFailure: true });

    expect([...statuses]).toEqual(expect.arrayContaining(["applied", "refused"]));
    expect(sandbox.warnings).toEqual([]);
  },
);

test("any record of Hermes' queue is taken once, and leaves a trace in the history", async () => {
  const { sandbox, store, surroundings } = nestedSite({ host: "hermes", hermes_queue: true });
  const queue = join(store, "../pending/skills");
  mkdirSync(queue, { recursive: true });
  const [gate, around] = [await sandbox.gate(), surroundings()];
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant({ toString: 1, valueOf: 1 }));
  const record = fc.record(
    { payload: request, origin: odd, summary: odd, created_at: odd, subsystem: mostly(fc.constant("skills"), odd) },
    { requiredKeys: ["payload"] },
  );
  const bytes = mostly(
    record.map((value) => JSON.stringify(value)),
    fc.oneof(fc.uint8Array(), fc.json()),
  );
  let records = 0;

  const check = async (content) => {
    const { changes, history } = gate.ledger;
    const before = history.read({ limit: 0 }).total;
    writeFileSync(join(queue, `${records++}.json`), content);
    await importHermesQueues(gate);
    expect([sandbox.warnings, readdirSync(queue), surroundings()]).toEqual([[], [], around]);
    const { events, total } = history.read({ limit: 3 });
    expect(events.slice(before - total).filter(({ event }) => event === "proposed")).toHaveLength(1);
    expect(total).toBeGreaterThan(before);
    for (const id of changes.openIds()) await discard(gate, id, { by, inBulk: true });
  };
  await fc.assert(fc.asyncProperty(bytes, check), { ...runs(150), endOnFailure: true });
});
