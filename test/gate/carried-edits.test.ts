import { expect, test } from "vitest";
import { replacing } from "../../src/changes/replace.js";
import { keepingPaths } from "../../src/changes/rewrite.js";
import { cautionAbout } from "../../src/changes/summary.js";
import { changeCard } from "../../src/chat/cards/change.js";
import { plainText } from "../../src/chat/text.js";
import { apply, editChange, propose, withdraw } from "../../src/gate/index.js";
import { create, DEPLOY, patch, Sandbox, skillText } from "../support/sandbox.js";

const by = { name: "owner", via: "cli" };
const STEPS = "1. Build.\n2. Deploy to production.\n3. Tell the team.\n";

/** A new skill waits, and a reviewer has made these edits to it. */
async function edited(...rewrites) {
  const gate = await new Sandbox().gate();
  const send = (request) => propose(gate, request, { origin: "mcp" });
  const { id } = await send(create("ship", STEPS));
  for (const rewrite of rewrites) expect(await editChange(gate, id, { by }, rewrite)).toMatchObject({ success: true });
  const change = () => gate.changes.byId(id);
  return {
    gate,
    id,
    send,
    change,
    text: () => gate.ledger.blobs.get(change().edit[0].files[0].after).bytes.toString(),
    card: () => changeCard(gate, change())(1).lines.map(plainText).join("\n"),
  };
}
const STAGING = replacing("production", "staging");

test.each([
  ["at the end", `${STEPS}4. Rest.\n`],
  ["right below it", STEPS.replace("3. Tell", "   Then wait.\n3. Tell")],
  ["right above it", STEPS.replace("2. Deploy", "   Then wait.\n2. Deploy")],
  ["and changes its neighbours", STEPS.replace("Build", "Compile").replace("team", "client")],
])("a reviewer's edit stays when the agent writes the file again with a line %s", async (_, again) => {
  const { send, text, change } = await edited(STAGING);
  await send({ action: "edit", name: "ship", content: skillText("ship", again) });
  expect(text()).toBe(skillText("ship", again.replace("production", "staging")));
  expect(cautionAbout(change())).toBeUndefined();
});

test.each([
  ["a second create", () => create("ship", `${STEPS}4. Rest.\n`)],
  ["a put", () => ({ action: "put", name: "ship", files: { "SKILL.md": skillText("ship", `${STEPS}4. Rest.\n`) } })],
  ["a revision by id", (id) => ({ ...create("ship", `${STEPS}4. Rest.\n`), revises: id })],
  ["a patch on top of it", () => patch("team.\n", "team.\n4. Rest.\n", "ship")],
])("a reviewer's edit is carried over to %s", async (_, requestFor) => {
  const { id, send, text } = await edited(STAGING);
  expect(await send(requestFor(id))).toMatchObject({ id, revision: 3 });
  expect(text()).toBe(skillText("ship", `${STEPS.replace("production", "staging")}4. Rest.\n`));
});

test("of two edits to one line the later stands, through any number of rewrites", async () => {
  const { send, text, change } = await edited(STAGING, replacing("staging", "the test cluster"));
  await send(patch("Build.", "Build it.", "ship"));
  expect(change().unmergedEdit).toBeUndefined();
  await send(create("ship", `${STEPS}4. Rest.\n`));
  expect(text()).toContain("2. Deploy to the test cluster.\n3. Tell the team.\n4. Rest.");
});

test("a line that a reviewer took out stays out, and one that they added stays in", async () => {
  const { send, text } = await edited(replacing("1. Build.\n", ""), replacing("team.\n", "team.\nAsk first.\n"));
  await send(create("ship", `${STEPS}4. Rest.\n`));
  expect(text()).toBe(skillText("ship", "2. Deploy to production.\n3. Tell the team.\nAsk first.\n4. Rest.\n"));
});

test("a file that a reviewer left out stays out", async () => {
  const { gate, id, send, change } = await edited();
  const files = { "SKILL.md": skillText("ship", STEPS), "scripts/go.sh": "echo go\n" };
  await send({ action: "put", name: "ship", files });
  await editChange(gate, id, { by }, keepingPaths(["SKILL.md"]));
  await send({ action: "put", name: "ship", files: { ...files, "notes.md": "A note.\n" } });
  expect(change().review.files.map(({ path }) => path)).toEqual(["SKILL.md", "notes.md"]);
});

test("where the agent changes the edited line itself, the card says so and shows the edit", async () => {
  const { send, text, change, card } = await edited(STAGING);
  await send(create("ship", STEPS.replace("production", "production, twice")));
  expect(text()).toContain("production, twice");
  expect(card()).toMatch(
    /An edit did not merge.*owner did:\n@@ SKILL.md\n- 2. Deploy to production.\n\+ 2. Deploy to staging./,
  );
  expect(card()).not.toContain("Edited by");
  expect(cautionAbout(change())).toBeDefined();
});

/** A line waits to be added to a live skill, and a reviewer has reworded it. */
async function editedAddition() {
  const sandbox = new Sandbox();
  const gate = await sandbox.gate();
  const send = (request, origin = "mcp") => propose(gate, request, { origin });
  const rewrite = (added) => ({ action: "edit", name: "deploy", content: `${DEPLOY}${added}` });
  const { id } = await send(rewrite("Restart production daily.\n"));
  await editChange(gate, id, { by }, replacing("Restart production", "Restart staging"));
  return { sandbox, gate, id, send, rewrite };
}

test.each(["mcp", "claude-code"])("a live skill that %s rewrites joins the change that was edited", async (origin) => {
  const { sandbox, gate, id, send, rewrite } = await editedAddition();
  expect(await send(rewrite("Restart production daily.\nRest.\n"), origin)).toMatchObject({ id, revision: 3 });
  await apply(gate, id, { by, revision: 3 });
  expect(sandbox.read()).toBe(`${DEPLOY}Restart staging daily.\nRest.\n`);
});

test("other lines for that skill stay a change of their own", async () => {
  const { id, send, rewrite } = await editedAddition();
  expect((await send(rewrite("Rest.\n"))).id).not.toBe(id);
});

test("an agent cannot shed a reviewer's edit by withdrawing the change", async () => {
  const { gate, id } = await editedAddition();
  expect(await withdraw(gate, id, { origin: "mcp" })).toMatchObject({ code: "not_allowed" });
});
