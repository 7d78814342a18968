import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { replacing } from "../../src/changes/replace.js";
import { keepingPieces } from "../../src/changes/rewrite.js";
import { apply, diffOf, editChange, propose, undo } from "../../src/gate/index.js";
import { Sandbox } from "../support/sandbox.js";
import { addEntry, fileAt, fileStores, memoryOf, removeEntry, replaceEntry } from "../support/single-files.js";

const by = { name: "owner", via: "cli" };

async function setUp(entries, settings = {}) {
  const sandbox = new Sandbox(fileStores({}, settings));
  const memory = fileAt(sandbox, "hermes/memories/MEMORY.md");
  if (entries) memory.write(memoryOf(...entries));
  const gate = await sandbox.gate();
  const ask = (request) => propose(gate, request, { origin: "background_review", store: "memory" });
  return { sandbox, gate, memory, ask, applied: async (id) => (await apply(gate, id, { by })).state };
}

test.each([[undefined], [["Uses zsh."]]])(
  "ten waiting additions to %j apply in any order, and each is undone alone",
  async (start) => {
    const { gate, memory, ask, applied } = await setUp(start);
    const ids = [];
    for (let number = 0; number < 10; number++) ids.push((await ask(addEntry(`Fact ${number}.`))).id);

    const order = [3, 0, 9, 1, 2, 8, 4, 7, 5, 6];
    for (const number of order) expect(await applied(ids[number])).toBe("applied");
    expect(ids.map((id) => gate.changes.byId(id).revision)).toEqual(Array(10).fill(1));
    for (const number of [3, 8]) expect(await undo(gate, ids[number], { by })).toMatchObject({ state: "undone" });
    const left = order.filter((number) => number !== 3 && number !== 8).map((number) => `Fact ${number}.`);
    expect(memory.read()).toBe(memoryOf(...(start ?? []), ...left));
  },
);

test("neighbouring entries change side by side, and two changes to one entry conflict", async () => {
  const { gate, memory, ask, applied } = await setUp(["Uses zsh.", "Lives in Oslo.\nWorks late.", "Likes tea."]);
  const requests = [
    replaceEntry("Oslo", "Lives in Bergen."),
    removeEntry("zsh"),
    removeEntry("Works late"),
    replaceEntry("Oslo", "Moved."),
  ];
  const ids = [];
  for (const request of requests) ids.push((await ask(request)).id);

  expect(diffOf(gate, gate.changes.byId(ids[0]))).toContain("-Lives in Oslo. ⏎ Works late.\n+Lives in Bergen.\n");
  const states = [];
  for (const id of ids) states.push(await applied(id));
  expect(states).toEqual(["applied", "applied", "conflict", "conflict"]);
  await undo(gate, ids[1], { by });
  expect(memory.read()).toBe(memoryOf("Uses zsh.", "Lives in Bergen.", "Likes tea."));
});

test("a follow-up may replace an entry that only waits, and a reviewer may pick entries", async () => {
  const { gate, memory, ask } = await setUp(["One.\nMore.", "Two.", "Three."]);
  const { id } = await ask({ operations: [removeEntry("One"), addEntry("Fuor.")] });
  expect(await ask(replaceEntry("Fuor", "Four.\nFive."))).toMatchObject({ id, revision: 2 });

  await editChange(
    gate,
    id,
    { by },
    keepingPieces(20, (pieces) => pieces.slice(1)),
  );
  await apply(gate, id, { by, revision: 3 });
  expect(memory.read()).toBe(memoryOf("One.\nMore.", "Two.", "Three.", "Four.\nFive."));
});

test("what no longer fits the host's limit says so, and applies once a reviewer has shortened it", async () => {
  const { sandbox, gate, memory, ask, applied } = await setUp(["Uses zsh."]);
  fileAt(sandbox, "hermes/config.yaml").write("memory:\n  memory_char_limit: 50\n");
  expect(await ask(addEntry("😀".repeat(39)))).toMatchObject({ code: "memory_full" });
  const [first, second] = [
    await ask(addEntry("Deploys on Fridays.")),
    await ask(addEntry("Likes tea, above all green.")),
  ];

  await applied(first.id);
  expect(await apply(gate, second.id, { by })).toMatchObject({
    state: "conflict",
    error: expect.stringMatching(/no longer fits.*limit is 50/),
  });
  expect(await editChange(gate, second.id, { by }, replacing("all ", ""))).toMatchObject({ code: "memory_full" });
  expect(await editChange(gate, second.id, { by }, replacing(", above all green", ""))).toMatchObject({
    state: "pending",
  });
  await apply(gate, second.id, { by, revision: 2 });
  expect(memory.read()).toBe(memoryOf("Uses zsh.", "Deploys on Fridays.", "Likes tea."));
});

test("a file that the host would refuse to write again is refused", async () => {
  const { ask } = await setUp(["Uses zsh."]);
  expect(await ask({ action: "edit", name: "MEMORY.md", content: "One.\n\n§\nTwo." })).toMatchObject({
    code: "invalid_memory",
  });
});

const SLOW_WRITER = `
import fcntl, sys, time
path = sys.argv[1]
with open(path + ".lock", "a+") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    text = open(path).read()
    print("locked", flush=True)
    time.sleep(0.7)
    open(path, "w").write(text + "\\n§\\nThe host's own.")
`;

test("an apply waits for the host's lock, and keeps what the host wrote under it", async () => {
  const { memory, ask, applied } = await setUp(["Uses zsh."]);
  const { id } = await ask(addEntry("Likes tea."));
  const host = spawn("python3", ["-c", SLOW_WRITER, memory.path], { env: { ...process.env, PYTHONUTF8: "1" } });
  const exited = once(host, "exit");
  await once(host.stdout, "data");

  expect(await applied(id)).toBe("applied");
  await exited;
  expect(memory.read()).toBe(memoryOf("Uses zsh.", "The host's own.", "Likes tea."));
});
