import { expect, test } from "vitest";
import { summaryOf } from "../../src/changes/summary.js";
import { controlSkill, propose } from "../../src/gate/index.js";
import { git } from "../support/git.js";
import { eventually, patch, Sandbox } from "../support/sandbox.js";
import { fileAt } from "../support/single-files.js";
import { inPersonalChannel, startChat } from "./in-process.js";

const by = { name: "owner", via: "cli" };
const SETTINGS = {
  stores: { memory: { files: "projects/*/memory/*.md", evolution_mode: "confirm", drift: "off" } },
  projects: { under: "code", files: ["AGENTS.md"], evolution_mode: "confirm", drift: "off" },
};

const memoriesIn = (sandbox) =>
  ["api", "web"].map((name) => fileAt(sandbox, `projects/${name}/memory/MEMORY.md`).write("Uses zsh.\n"));

function agentsFilesIn(sandbox) {
  return ["api", "web"].map((name) => {
    git(sandbox.root, "init", `code/${name}`);
    return fileAt(sandbox, `code/${name}/AGENTS.md`).write("Uses zsh.\n");
  });
}

const toFish = ({ path }) => patch("zsh", "fish", path);

test("a card says which of them it changes, and a path decides that file's changes alone", async () => {
  const chat = await startChat("telegram", inPersonalChannel(SETTINGS));
  const [api, web] = memoriesIn(chat.sandbox);
  const other = await chat.propose(toFish(web));
  const { card } = await chat.card(toFish(api));

  expect(card.text).toMatch(/MEMORY\.md in \S*projects\/api\/memory\n\nFrom .*: “Uses zsh\.” → “Uses fish\.”\n/);
  expect(card.text).not.toContain("Also waiting");
  expect(await chat.ask("apply all MEMORY.md")).toContain("fits several files");
  await chat.fake.command(`apply all ${api.path}`);
  await chat.fake.tap(await chat.seen("Apply 1 memory change?"), "Yes, apply 1");
  await eventually(() => expect(api.read()).toContain("fish"));
  expect(chat.state(other)).toBe("pending");
});

test("a project's card shows no name of the gate's own making", async () => {
  const chat = await startChat("telegram", inPersonalChannel(SETTINGS));
  const [api] = agentsFilesIn(chat.sandbox);
  const { card } = await chat.card(toFish(api));
  await chat.fake.command("list");

  expect(card.text).toContain("· AGENTS.md in code/api\n");
  expect(card.text + (await chat.seen(api.path)).text).not.toContain(".instruction-files");
});

test.each([
  ["memories", memoriesIn],
  ["projects' files", agentsFilesIn],
])("of two %s, a path names one in every command", async (_, filesIn) => {
  const sandbox = new Sandbox(SETTINGS);
  const [api, web] = filesIn(sandbox);
  const gate = await sandbox.gate();
  const ids = [];
  for (const file of [api, web]) ids.push((await propose(gate, toFish(file), { origin: "mcp" })).id);

  expect(await sandbox.json(["review", api.path, "--apply-all"])).toMatchObject([{ id: ids[0], state: "applied" }]);
  expect(web.path.endsWith(summaryOf(gate.changes.byId(ids[1])).file)).toBe(true);
  for (const { path } of [api, web]) {
    for (const control of ["pin", "unpin", "disable"] as const) {
      expect(await controlSkill(gate, control, path, { by })).toMatchObject({ name: path });
    }
  }
  const { events } = await sandbox.json(["history", api.path]);
  expect(events.map(({ event }) => event)).toEqual([
    "proposed",
    "applied",
    "pinned",
    "unpinned",
    "proposed",
    "applied",
  ]);

  const name = events[0].skill_name;
  expect(await controlSkill(gate, "enable", name, { by })).toMatchObject({ error: expect.stringContaining(web.path) });
  expect(await controlSkill(gate, "enable", api.path, { by })).toMatchObject({ did: "enable" });
  expect([api.read(), web.read()]).toEqual(["Uses fish.\n", undefined]);
});
