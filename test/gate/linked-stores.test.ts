import { lstatSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { type Caller, changeFor, proposeAs } from "../../src/agents/caller.js";
import { proposeSkillCall } from "../../src/agents/hosts/hermes/skill-manage.js";
import { agentsByToken } from "../../src/agents/http/limits.js";
import { toolsOn } from "../../src/agents/mcp/calls.js";
import { apply, controlSkill, propose, readSkill } from "../../src/gate/index.js";
import { callsAt, denialOf } from "../agents/hook-calls.js";
import { LivedIn } from "../support/lived-in.js";
import { create, patch, skillText } from "../support/sandbox.js";

const OWNER = { by: { name: "owner", via: "cli" } };
const twice = (name) => patch("Run the check.", "Run the check twice.", name);
const TWICE = skillText("pdf", "1. Run the check twice.\n");

async function openHome(settings?) {
  const home = new LivedIn(settings);
  const gate = await home.gate();
  return { home, gate, send: (request, options = {}) => propose(gate, request, { origin: "cli", ...options }) };
}

test("an edit to a linked skill is one change of the store that holds it, by every way in", async () => {
  const agents = { builder: { token: "builder-token", stores: "agents" } };
  const { home, gate, send } = await openHome({ http: { agents } });
  home.link(".hermes/skills/documents", "../../.agents/skills/pdf");
  const { id } = await send(twice("pdf"));
  expect(gate.changes.byId(id).store).toBe("agents");

  const mcp = toolsOn(gate, { origin: "mcp", store: "default", seesOnlyItsOwn: false });
  const { caller } = agentsByToken(() => gate.config.http.agents)("Bearer builder-token");
  const skillsDir = home.at(".hermes/skills");
  const hermes = { skillsDir, folders: [`${skillsDir}/documents`], origin: "assistant_tool", key: "call" };
  expect([
    await send(twice("pdf"), { store: "agents" }),
    await mcp("skill_propose", twice("pdf")),
    await proposeAs(gate, caller, twice("pdf"), {}),
    await proposeSkillCall(gate, { ...hermes, request: twice("documents") }),
    await changeFor(gate, caller, id),
    ...(await mcp("skill_status", {})).waiting,
  ]).toMatchObject(Array(6).fill({ id }));
  expect(await denialOf(home, "claude-code", callsAt(home).write("pdf/SKILL.md", TWICE))).toContain(id);

  await apply(gate, id, OWNER);
  expect(readFileSync(home.at(".agents/skills/pdf/SKILL.md"), "utf8")).toBe(TWICE);
  expect(lstatSync(home.at(".claude/skills/pdf")).isSymbolicLink()).toBe(true);
});

test("the policy of the store that holds the skill decides, whatever the link's store allows", async () => {
  const { send } = await openHome({
    skills: { evolution_mode: "auto" },
    stores: { dotfiles: { dir: "~/dotfiles/skills", evolution_mode: "readonly" } },
  });
  expect(await send(twice("pdf"))).toMatchObject({ status: "pending" });
  expect(await send(twice("review"))).toMatchObject({ status: "suppressed" });
});

test("a token reaches no other store through a link", async () => {
  const { gate, send } = await openHome({ http: { agents: { builder: { token: "builder-token" } } } });
  const caller: Caller = agentsByToken(() => gate.config.http.agents)("Bearer builder-token").caller;
  const { id } = await send(twice("pdf"));

  expect(await proposeAs(gate, caller, twice("changelog"), {})).toMatchObject({
    code: "link_leaves_store",
    error: expect.stringContaining("does not cover"),
  });
  expect(await changeFor(gate, caller, id)).toMatchObject({ code: "not_found" });
  expect(gate.changes.count({ stores: ["agents"] })).toBe(1);
});

test.each([
  ["a whole skill", { action: "put", name: "pdf", files: { "SKILL.md": TWICE } }, "pdf/SKILL.md"],
  ["a new skill in a linked category", { ...create("notes"), category: "shared" }, "notes/SKILL.md"],
  ["a linked file", { action: "edit", name: "stowed", content: TWICE }, "pdf/SKILL.md"],
  ["a delete", { action: "delete", name: "pdf", absorbed_into: "changelog" }, "pdf/SKILL.md"],
])("%s goes to the store that holds it", async (_, request, path) => {
  const { home, gate, send } = await openHome();
  if (request.category) home.link(".claude/skills/shared", "../../.agents/skills");
  home.link(".claude/skills/stowed/SKILL.md", home.at(".agents/skills/pdf/SKILL.md"));
  const { store, state, edit } = gate.changes.byId((await send(request)).id);
  expect([store, state, `${edit[0].folder}/${edit[0].files[0].path}`]).toEqual(["agents", "pending", path]);
});

test("a revision follows the link too", async () => {
  const { send } = await openHome();
  const { id } = await send(twice("pdf"));
  expect(await send({ ...patch("the check", "both checks", "pdf"), revises: id })).toMatchObject({ id, revision: 2 });
});

test("a request for two stores is refused, and is not left to a host in auto mode", async () => {
  const { home, gate } = await openHome({ stores: { hermes: { dir: "~/.hermes/skills", host: "hermes" } } });
  home.link(".hermes/skills/pdf", "../../.agents/skills/pdf");
  const request = { operations: [patch("2 replicas", "3 replicas"), twice("pdf")] };
  const call = { skillsDir: home.at(".hermes/skills"), folders: [], request, origin: "assistant_tool", key: "call" };
  expect(await proposeSkillCall(gate, call)).toMatchObject({ error: expect.stringContaining("one request for each") });
});

test("a link that leads to no store is still refused", async () => {
  const { send } = await openHome({ stores: { dotfiles: undefined } });
  expect(await send(twice("review"))).toMatchObject({ code: "link_leaves_store" });
});

test("a linked skill is read and pinned by its name in either store, where its own store is in reach", async () => {
  const { gate, send } = await openHome();
  for (const name of ["pdf", "default:pdf"]) expect(readSkill(gate, name, {}).store.name).toBe("agents");
  expect(await controlSkill(gate, "pin", "pdf", { ...OWNER, stores: ["default"] })).toMatchObject({
    error: expect.stringContaining("out of reach from here"),
  });
  expect(await controlSkill(gate, "pin", "default:pdf", OWNER)).toMatchObject({ did: "pin" });
  expect(await send(twice("pdf"), { store: "agents" })).toMatchObject({ code: "pinned" });
  expect(await controlSkill(gate, "unpin", "default:pdf", OWNER)).toMatchObject({ did: "unpin" });
});
