import fc from "fast-check";
import { expect, test } from "vitest";
import { replacing } from "../../src/changes/replace.js";
import {
  allOpen,
  apply,
  decideAll,
  editChange,
  getChange,
  propose,
  resolveConflict,
  sendBack,
  undo,
} from "../../src/gate/index.js";
import { patch, Sandbox, skillText } from "../support/sandbox.js";

const by = { name: "owner", via: "cli" };
const LIST = "## Pitfalls\n\n- A cold cache is slow.\n";
const FENCED = "## Steps\n\n```sh\nmake build\n```\n";

async function gateOn(body, path = "SKILL.md") {
  const text = path === "SKILL.md" ? skillText("deploy", body) : body;
  const sandbox = new Sandbox({}, { "deploy/SKILL.md": skillText("deploy"), [`deploy/${path}`]: text });
  const gate = await sandbox.gate();
  const send = async (request, options = {}) => (await propose(gate, request, { origin: "cli", ...options })).id;
  const write = (content, options?) =>
    send({ action: "write_file", name: "deploy", file_path: path, file_content: content }, options);
  return {
    gate,
    sandbox,
    text,
    send,
    write,
    live: () => sandbox.read(`deploy/${path}`),
    state: async (id) => (await getChange(gate, id)).state,
    apply: async (id) =>
      expect(await apply(gate, id, { by, revision: gate.changes.byId(id).revision })).toMatchObject({ success: true }),
  };
}

test.for([
  ["at the end of a file", (added) => `${LIST}${added}`],
  ["above the next section", (added) => `${LIST}${added}\n## Links\n`],
  ["at the top of a list", (added) => `## Pitfalls\n\n${added}- A cold cache is slow.\n`],
  ["with Windows line ends", (added) => `${LIST}${added}`.replaceAll("\n", "\r\n")],
  ["below a last line that has no line end", (added) => `${LIST}${added}`.trimEnd()],
])("additions %s all land in the order proposed, whatever the order of the taps", async ([, around]) => {
  const store = await gateOn(around(""), "notes.md");
  const ids = [];
  for (const line of ["- One.\n", "- Two.\n", "- Three.\n"]) ids.push(await store.write(around(line)));

  for (const at of [2, 0, 1]) await store.apply(ids[at]);

  expect(store.live()).toBe(around("- One.\n- Two.\n- Three.\n"));
  expect(ids.map((id) => store.gate.changes.byId(id).revision)).toEqual([1, 1, 1]);
});

test("sections with code fences of their own land whole, and a line stays under the heading it was written for", async () => {
  const store = await gateOn(LIST);
  const section = (name) => `\n## ${name}\n\n\`\`\`sh\nmake ${name}\n\`\`\`\n`;
  for (const added of [section("lint"), "- One.\n", section("ship")]) await store.write(store.text + added);

  await decideAll(store.gate, "apply", allOpen(store.gate), { by });

  expect(store.live()).toBe(`${store.text}- One.\n${section("lint")}${section("ship")}`);
});

test("a wholly identical addition lands once, and one that only repeats a line lands whole", async () => {
  const store = await gateOn(LIST);
  const retitled = store.text.replace("when testing", "when shipping");
  for (const text of [`${store.text}- One.\n- Two.\n`, `${store.text}- Three.\n`, `${store.text}- One.\n`])
    await store.write(text);
  const repeat = await store.write(`${retitled}- Three.\n`);

  await decideAll(store.gate, "apply", allOpen(store.gate), { by });
  await store.apply(repeat);

  expect(store.live()).toBe(`${retitled}- One.\n- Two.\n- Three.\n- One.\n`);
});

test.for([
  ["inside a fence", "SKILL.md", FENCED, "make build\n", (n) => `make step${n}\n`],
  ["in frontmatter", "SKILL.md", LIST, "description: Use when testing.\n", (n) => `key${n}: yes\n`],
  ["in a script", "run.sh", "make build\n", "make build\n", (n) => `make step${n}\n`],
])("two additions %s stay a conflict", async ([, path, body, above, line]) => {
  const store = await gateOn(body, path);
  const [first, second] = [
    await store.write(store.text.replace(above, above + line(1))),
    await store.write(store.text.replace(above, above + line(2))),
  ];

  await store.apply(first);

  expect(await store.state(second)).toBe("conflict");
});

test.for([
  ["was rewritten", "- A cold cache is slow.\n", "- A cold cache is fine.\n"],
  ["has gone with its heading", LIST, ""],
])("an addition is a conflict where the line above it %s", async ([, old, replacement]) => {
  const store = await gateOn(`Intro.\n\n${LIST}`);
  const id = await store.write(`${store.text}- One.\n`);

  store.sandbox.write("deploy/SKILL.md", store.text.replace(old, replacement));

  expect(await store.state(id)).toBe("conflict");
});

test("an undo takes an added line out of the place that it was moved to", async () => {
  const store = await gateOn(`${LIST}- A.\n- B.\n- C.\n`);
  const id = await store.write(`${store.text}- One.\n`);
  await store.apply(id);
  store.sandbox.write("deploy/SKILL.md", store.text.replace("- A.", "- One.\n- A."));

  await undo(store.gate, id, { by });

  expect(store.live()).toBe(store.text);
});

test("an undo leaves the same line where a later change has added it again", async () => {
  const store = await gateOn(LIST);
  const [first, second] = [
    await store.write(`${store.text}- One.\n`),
    await store.write(`${store.text}- Two.\n- One.\n`),
  ];
  for (const id of [first, second]) await store.apply(id);

  await undo(store.gate, first, { by });

  expect(store.live()).toBe(`${store.text}- Two.\n- One.\n`);
});

test("any order of applies and undos keeps every added line of the applied changes, and no other", async () => {
  const SHAPES = [
    (n) => `- Lesson ${n}.\n`,
    (n) => `- Lesson ${n}.\n  Detail ${n}.\n`,
    (n) => `\nParagraph ${n}.\n`,
    (n) => `\n## Section ${n}\n\n\`\`\`sh\nmake ${n}\n\`\`\`\n`,
    (n) => `- Lesson ${n}.\n\n## Section ${n}\n\nText ${n}.\n`,
  ];
  const additions = fc.array(fc.record({ shape: fc.nat(SHAPES.length - 1), isAtEnd: fc.boolean() }), {
    minLength: 2,
    maxLength: 5,
  });
  const property = fc.asyncProperty(
    additions,
    fc.array(fc.nat(4), { minLength: 4, maxLength: 14 }),
    async (wanted, taps) => {
      const around = (middle, end) => `${LIST}${middle}\n## Links\n\n- The runbook.\n${end}`;
      const store = await gateOn(around("", ""), "notes.md");
      const changes = [];
      for (const [n, { shape, isAtEnd }] of wanted.entries()) {
        const added = SHAPES[shape](n);
        changes.push({ added, id: await store.write(isAtEnd ? around("", added) : around(added, "")) });
      }
      const stateOf = ({ id }) => store.gate.changes.byId(id).state;
      const sortedLines = (text) => text.split("\n").sort();

      for (const tap of taps) {
        const change = changes[tap % changes.length];
        if (stateOf(change) === "pending") await store.apply(change.id);
        else if (stateOf(change) === "applied")
          expect(await undo(store.gate, change.id, { by })).toMatchObject({ success: true });

        const applied = changes.filter((each) => stateOf(each) === "applied");
        expect(sortedLines(store.live())).toEqual(sortedLines(around("", applied.map(({ added }) => added).join(""))));
        expect(changes.map(stateOf)).not.toContain("conflict");
      }
    },
  );
  await fc.assert(property, { numRuns: Number(process.env.PROPERTY_RUNS ?? 40) });
}, 600_000);

async function inConflict() {
  const store = await gateOn("Deploy with 2 replicas.\n\nThen test.\n");
  const id = await store.send(patch("2 replicas", "3 replicas"));
  store.sandbox.write("deploy/SKILL.md", store.text.replace("2 replicas", "5 replicas"));
  expect(await store.state(id)).toBe("conflict");
  return { ...store, id };
}

test.for([
  ["proposed", "Deploy with 3 replicas.\n"],
  ["both", "Deploy with 5 replicas.\nDeploy with 3 replicas.\n"],
])("an agent's conflict that is settled for %s is a revision to review", async ([side, expected]) => {
  const store = await inConflict();

  expect(await resolveConflict(store.gate, store.id, side, { by })).toMatchObject({ state: "pending" });
  expect(store.live()).toContain("5 replicas");
  await store.apply(store.id);

  expect(store.live()).toBe(store.text.replace("Deploy with 2 replicas.\n", expected));
});

test("keeping the store's lines discards a change of which nothing else is left", async () => {
  const { sandbox, id, live } = await inConflict();

  expect(await sandbox.json(["resolve", id, "--mine"])).toMatchObject([{ success: true, state: "discarded" }]);
  expect(live()).toContain("5 replicas");
});

test("an edit of a conflict starts from its proposed side", async () => {
  const store = await inConflict();

  await editChange(store.gate, store.id, { by }, replacing("3 replicas", "4 replicas"));
  await store.apply(store.id);

  expect(store.live()).toBe(store.text.replace("2 replicas", "4 replicas"));
});

test("a conflict that is sent back is replaced by the agent's next try", async () => {
  const store = await inConflict();

  expect(await sendBack(store.gate, store.id, { by, reason: "Start from 5." })).toMatchObject({ state: "conflict" });

  expect(await store.send(patch("5 replicas", "6 replicas"))).toBe(store.id);
  await store.apply(store.id);
  expect(store.live()).toContain("6 replicas");
});

test("the removal of a skill that was edited since can still be taken", async () => {
  const store = await gateOn(LIST);
  const id = await store.send({ action: "delete", name: "deploy" });
  store.sandbox.write("deploy/SKILL.md", `${store.text}- Mine.\n`);

  expect((await getChange(store.gate, id)).conflict.sides).toEqual(["proposed"]);
  await resolveConflict(store.gate, id, "proposed", { by });
  await store.apply(id);

  expect(store.live()).toBeUndefined();
});

const SESSION = { session: { agent: "claude-code", id: "one" } };

test("two edits and a corrective rewrite in one session are one change", async () => {
  const store = await gateOn(`Deploy with 2 replicas.\n\n${LIST}`);
  const corrected = `${store.text.replace("2 replicas", "4 replicas")}- Install with pnpm, always.\n`;

  const ids = [
    await store.send(patch("2 replicas", "3 replicas"), SESSION),
    await store.send(patch("is slow.\n", "is slow.\n- Install with npm, always.\n"), SESSION),
    await store.write(corrected, SESSION),
  ];
  await store.apply(ids[0]);

  expect(new Set(ids).size).toBe(1);
  expect(store.live()).toBe(corrected);
});

test("a session's additions at one place are all kept, and another session's are a change of their own", async () => {
  const store = await gateOn(LIST);
  const add = (line, options) => store.send(patch("is slow.\n", `is slow.\n${line}\n`), options);

  const [first, second] = [await add("- Lesson one.", SESSION), await add("- Lesson two.", SESSION)];
  const third = await store.write(`${store.text}- Warm the pool first.\n`, SESSION);
  const other = await add("- Lesson three.", { session: { agent: "claude-code", id: "two" } });
  await store.apply(first);

  expect([second, third, other === first]).toEqual([first, first, false]);
  expect(store.live()).toBe(`${store.text}- Lesson one.\n- Lesson two.\n- Warm the pool first.\n`);
});

test.for([
  [
    "a like line drops nothing",
    ["- Production needs the VPN."],
    ["- Staging needs the VPN.", "- Warm the pool first.", "- Production needs the VPN."],
  ],
  ["one of the waiting lines drops the other", ["- Warm the pool first."], ["- Warm the pool first."]],
])("a session's whole file with %s", async ([, written, kept]) => {
  const store = await gateOn(LIST);
  const withLines = (lines) => `${store.text}${lines.join("\n")}\n`;
  const id = await store.write(withLines(["- Staging needs the VPN.", "- Warm the pool first."]), SESSION);
  await store.write(withLines(written), SESSION);
  await store.apply(id);

  expect(store.live()).toBe(withLines(kept));
});
