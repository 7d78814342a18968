import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cautionAbout } from "../../src/changes/summary.js";
import { catchUp, controlSkill, propose } from "../../src/gate/index.js";
import { loadConfig } from "../../src/load-config.js";
import { audit } from "../../src/sources/audit.js";
import { checkSources } from "../../src/sources/update.js";
import { git } from "../support/git.js";
import { create, DANGEROUS_LINE, patch, skillText } from "../support/sandbox.js";
import { AGENT, MINE, OPERATOR, PDF, skipDays, THEIRS, UPSTREAM_FILE, withUpstream } from "./upstream.js";

const NEWER = PDF.replace(...THEIRS);
const installed = async (...given) => (await withUpstream(...given)).installed({ skills: ["*"] });
const recorded = ({ gate }) => gate.sources.of(gate.stores[0], "pdf");
const check = ({ gate }) => checkSources(gate, async () => {});
const waiting = ({ gate }) => gate.changes.list({ limit: -1 });

test("an update keeps a person's and an agent's edits, and undo puts the recorded source back", async () => {
  const scene = await installed();
  const first = scene.repository.head;
  scene.editLocally(...MINE);
  await scene.apply((await propose(scene.gate, patch("fonts", "images", "pdf"), { origin: "mcp" })).id);
  scene.sandbox.write("pdf/notes.md", "Ours.\n");
  const edited = scene.live();
  scene.publish(NEWER, "Close gently");
  scene.repository.commit({ "README.md": "Other." }, "Add a README");
  // The base of the merge is in the ledger.
  rmSync(join(scene.sandbox.root, "state/sources"), { recursive: true });

  const [{ id }] = await scene.update();
  expect(scene.change(id).review.files).toEqual([{ path: "SKILL.md", status: "modified", added: 1, removed: 1 }]);
  expect(scene.change(id).source).toMatchObject({ subjects: ["Close gently"], cautions: [] });
  await scene.apply(id);
  expect(scene.sandbox.files()).toEqual({ "pdf/SKILL.md": edited.replace(...THEIRS), "pdf/notes.md": "Ours.\n" });
  expect(await scene.outdated()).toEqual([]);

  await scene.undo(id);
  expect(scene.live()).toBe(edited);
  expect(await scene.outdated()).toMatchObject([{ skill_name: "pdf", commit: first, latest: scene.repository.head }]);
  expect(await scene.update()).toMatchObject([{ status: "unchanged", message: expect.stringContaining("undone") }]);
});

test("the cool-down counts from the first sighting of the skill's version, whatever the commit's date", async () => {
  const scene = await installed();
  scene.publish(NEWER, "Long ago", "--date=2001-01-01T00:00:00");
  const statusAfter = async (days) => {
    skipDays(days);
    return (await scene.update({}))[0].status;
  };

  expect(await statusAfter(0)).toBe("unchanged");
  expect(await scene.update({ now: true }, AGENT)).toMatchObject([{ status: "unchanged" }]);
  scene.publish(`${NEWER}6. Rest.\n`);
  expect(await statusAfter(2)).toBe("unchanged");
  scene.repository.commit({ "README.md": "Other." });
  expect(await statusAfter(2)).toBe("unchanged");
  expect(await statusAfter(1.1)).toBe("pending");
});

test.each([
  [[], "pending"],
  [[{ skill: "pdf", mode: "auto" }], "pending"],
  [[{ origin: "update", mode: "auto" }], "applied"],
])("in auto with the rules %j, an update is %s", async (rules, status) => {
  const scene = await installed({ skills: { evolution_mode: "auto", rules } });
  scene.publish(NEWER);

  expect(await scene.update()).toMatchObject([{ status }]);
  expect(recorded(scene).commit === scene.repository.head).toBe(status === "applied");
});

test.each([
  ["mine", "Read all."],
  ["upstream", "Skim it."],
])("an overlap is a conflict even under a rule, and choosing %s makes a revision to review", async (side, line) => {
  const scene = await installed({ skills: { rules: [{ origin: "update", mode: "auto" }] } });
  scene.editLocally("Read it.", "Read all.");
  scene.editLocally("Use when testing", "Use when reading");
  const edited = scene.live();
  scene.publish(NEWER.replace("Read it.", "Skim it."));
  const [{ id }] = await scene.update();
  expect(scene.change(id).state).toBe("conflict");
  expect(await scene.update()).toMatchObject([{ id }]);

  await scene.resolve(id, side);

  expect(scene.change(id)).toMatchObject({ state: "pending", votes: [], revisions: [{}, { by: "owner" }] });
  expect(scene.live()).toBe(edited);
  expect(await scene.resolve(id, side)).toMatchObject({ code: "nothing_to_resolve" });
  await scene.apply(id);
  expect(scene.live()).toBe(edited.replace(...THEIRS).replace("Read all.", line));
});

test("an edit that is made while an update waits is kept too", async () => {
  const scene = await installed();
  scene.publish(NEWER);
  const [{ id }] = await scene.update();

  scene.editLocally(...MINE);
  await scene.apply(id);

  expect(scene.live()).toBe(NEWER.replace(...MINE));
});

test("keeping mine where nothing else changed writes nothing, and still settles that version", async () => {
  const scene = await installed({ skills: { git: { commit: true } } });
  git(scene.sandbox.store, "init", "--quiet");
  await catchUp(scene.gate);
  scene.editLocally("Close it.", "Leave it open.");
  scene.publish(NEWER);
  const [{ id }] = await scene.update();

  await scene.resolve(id, "mine");
  expect(await scene.outdated()).toHaveLength(1);
  await scene.apply(id);

  await catchUp(scene.gate);
  expect(scene.sandbox.warnings).toEqual([]);
  expect(git(scene.sandbox.store, "rev-list", "--count", "HEAD")).toBe("1");
  expect(scene.live()).toContain("Leave it open.");
  expect(await scene.outdated()).toEqual([]);
  expect(await scene.undo(id)).toMatchObject({ state: "undone" });
  expect(await scene.outdated()).toHaveLength(1);
});

test("a discarded update comes again only when upstream changes the skill", async () => {
  const scene = await installed();
  scene.publish(NEWER);
  await scene.discard((await scene.update())[0].id);
  scene.repository.commit({ "README.md": "Other." });

  expect(await scene.update({ now: true, skills: ["pdf"] })).toMatchObject([{ code: "discarded_before" }]);
  scene.publish(`${NEWER}6. Rest.\n`);
  expect(await scene.update()).toMatchObject([{ status: "pending" }]);
});

test("an update that waits is revised by a newer version, and withdrawn when upstream takes it back", async () => {
  const scene = await installed();
  scene.publish(NEWER);
  const [{ id }] = await scene.update();

  scene.publish(`${PDF}6. Rest.\n`);
  expect(await scene.update()).toMatchObject([{ id, revision: 2 }]);
  expect(scene.change(id)).toMatchObject({
    source: { commit: scene.repository.head },
    review: { files: [{ removed: 0 }] },
  });

  scene.publish(PDF);
  await scene.update();
  expect(scene.change(id)).toMatchObject({ state: "discarded", cause: "withdrawn" });
});

test("a rewritten history is said, and is never applied unread", async () => {
  const scene = await installed({ skills: { rules: [{ origin: "update", mode: "auto" }] } });
  scene.editLocally(...MINE);
  scene.publish(NEWER, "Start again", "--amend");

  expect(await scene.outdated()).toMatchObject([{ note: expect.stringContaining("rewritten") }]);
  const [{ id }] = await scene.update();

  expect(cautionAbout(scene.change(id))).toBeDefined();
  await scene.apply(id);
  expect(scene.live()).toBe(NEWER.replace(...MINE));
});

test("a vanished skill is told of once, and stays", async () => {
  const scene = await installed();
  scene.publish(null);

  await check(scene);
  skipDays(4);
  await check(scene);

  expect(await scene.outdated()).toMatchObject([{ latest: null, note: expect.stringContaining("no longer has it") }]);
  const alerts = scene.gate.chat.announcements.due({ kind: "alert", after: 0, notBefore: 0 }, 9);
  expect(alerts).toMatchObject([{ text: expect.stringContaining("Nothing was deleted") }]);
  expect([scene.live(), waiting(scene)]).toEqual([PDF, []]);
});

test("pins hold, and the guard reads every update", async () => {
  const scene = await installed();
  scene.publish(`${PDF}${DANGEROUS_LINE}\n`);
  await controlSkill(scene.gate, "pin", "pdf", OPERATOR);

  expect(await scene.update({ now: true, skills: ["pdf"] })).toMatchObject([{ code: "pinned" }]);
  await controlSkill(scene.gate, "unpin", "pdf", OPERATOR);
  expect(await scene.update()).toMatchObject([{ code: "dangerous" }]);
});

test("a disabled skill comes back with its source, and a new skill of a deleted one's name has none", async () => {
  const scene = await installed();
  scene.publish(NEWER);
  for (const control of ["disable", "enable"]) await controlSkill(scene.gate, control, "pdf", OPERATOR);
  expect(await scene.outdated()).toHaveLength(1);

  for (const request of [{ action: "delete", name: "pdf" }, create("pdf")])
    await scene.apply((await propose(scene.gate, request, { origin: "mcp" })).id);

  expect(await scene.outdated()).toEqual([]);
});

test("one source that fails, or one ref that is gone, holds up no other", async () => {
  const { server, repository, ...scene } = await installed();
  repository.commit({ "skills/docx/SKILL.md": skillText("docx") });
  repository.git("branch", "beta");
  await scene.installed({ skills: ["docx"], ref: "beta" });
  await scene.installed({ source: server.repository("acme/gone", { "SKILL.md": skillText("xlsx") }).url });
  repository.git("branch", "-D", "beta");
  server.intercept = ({ url }, response) => url.includes("gone") && response.writeHead(503).end();
  scene.publish(NEWER);

  const outcomes = (await scene.update()).map(({ skill_name, code, status }) => [skill_name, code ?? status]);

  expect(Object.fromEntries(outcomes)).toEqual({ pdf: "pending", docx: "ref_not_found", xlsx: "source_unreachable" });
});

test("the schedule fetches each repository once a day, and offers what has cooled down", async () => {
  const names = ["a", "b", "c"];
  const files = (body) => Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skillText(name, body)]));
  const { server, ...scene } = await installed({}, files("Old.\n"));
  scene.repository.commit(files("New.\n"));
  server.requests.length = 0;

  await check(scene);
  await check(scene);
  expect([server.fetches(), waiting(scene).length]).toEqual([1, 0]);

  skipDays(3.1);
  await check(scene);
  expect([server.fetches(), waiting(scene).length]).toEqual([2, 3]);
});

test("the schedule contacts nothing until the config has sources or a person has used them", async () => {
  const { server, sandbox, gate, ...scene } = await withUpstream({ skills: { evolution_mode: "auto" } });
  await scene.install({}, AGENT);
  const fetchesWith = async (sources) => {
    await gate.reconfigure({ ...loadConfig(sandbox.config), sources: { ...gate.config.sources, ...sources } });
    server.requests.length = 0;
    skipDays(2);
    await check({ gate });
    return server.fetches();
  };

  expect(await fetchesWith({ isConfigured: false })).toBe(0);
  await scene.update();
  expect(await fetchesWith({ isConfigured: false })).toBe(1);
  expect(await fetchesWith({ checkEveryMs: 0 })).toBe(0);
});

test("audit scans what is live, and says what differs from its source, without fetching", async () => {
  const { gate, server, sandbox, repository, ...scene } = await installed();
  sandbox.write("own/SKILL.md", skillText("own"));
  server.requests.length = 0;
  const source = { url: repository.url, path: "skills/pdf", commit: repository.head };
  const clear = { checks: expect.any(Array), store: "default", verdict: "clear", findings: [] };
  expect(await audit(gate, gate.stores)).toEqual([
    { ...clear, skill_name: "own" },
    { ...clear, skill_name: "pdf", source, modified: false },
  ]);

  scene.editLocally("Read it.", DANGEROUS_LINE);

  expect((await audit(gate, gate.stores))[1]).toMatchObject({ verdict: "dangerous", modified: true });
  expect(server.requests).toEqual([]);
});

test.each([
  ["its folder", UPSTREAM_FILE],
  ["the top", "SKILL.md"],
])("a skill that moves out of %s has vanished, and installing it again follows it", async (_, path) => {
  const scene = await (
    await withUpstream({}, { [path]: PDF, [path.replace("SKILL", "README")]: "Hello.\n" })
  ).installed();
  scene.editLocally(...MINE);
  scene.repository.commit({ [path]: null, "office/pdf/SKILL.md": PDF.replace(...THEIRS) });

  expect(await scene.outdated()).toMatchObject([{ latest: null, note: expect.stringContaining("install it again") }]);
  await scene.installed();

  expect(scene.live()).toBe(PDF.replace(...MINE).replace(...THEIRS));
  expect(await scene.outdated()).toEqual([]);
});
