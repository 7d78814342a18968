import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { install } from "../../src/sources/install.js";
import { announcerDelay, DAY, labels, messagesWith, PLATFORMS, startChat } from "../chat/in-process.js";
import { eventually, skillText } from "../support/sandbox.js";
import { gitServer, MINE, OPERATOR, PDF, THEIRS, UPSTREAM_FILE } from "./upstream.js";

async function chatWithUpstream(platform, files: object = { [UPSTREAM_FILE]: PDF }, settings = {}) {
  const server = await gitServer();
  const repository = server.repository("acme/skills", files);
  const chat = await startChat(platform, { ...settings, sources: { allow: `${server.url}/**`, ...settings.sources } });
  const live = () => chat.sandbox.read("pdf/SKILL.md");
  const installAll = () => install(chat.gate, { source: repository.url, skills: ["*"] }, OPERATOR);
  return { ...chat, server, repository, live, installAll };
}

const AUTO = { skills: { evolution_mode: "auto" } };
const manySkills = (body) =>
  Object.fromEntries([..."abcdefg"].map((name) => [`${name}/SKILL.md`, skillText(name, body)]));

test.each(PLATFORMS)("on %s, a skill is installed, edited, updated with both edits, and undone", async (platform) => {
  const files = { [UPSTREAM_FILE]: PDF, LICENSE: "MIT License\n" };
  const { fake, repository, live, ...chat } = await chatWithUpstream(platform, files);

  await fake.command(`install ${repository.url}`);
  await fake.tap(
    await chat.seen("From a third party", repository.url, repository.head.slice(0, 10), "MIT License"),
    "Apply",
  );
  await eventually(() => expect(live()).toBe(PDF));

  chat.sandbox.write("pdf/SKILL.md", PDF.replace(...MINE));
  repository.commit({ [UPSTREAM_FILE]: PDF.replace(...THEIRS) }, "Close gently, @everyone");
  await fake.command("update --now");
  const card = await chat.seen("From its upstream source", "Close gently", "+ 5. Close it gently.");
  expect(card.text).not.toContain("our file");
  await fake.tap(card, "Apply");
  await eventually(() => expect(live()).toBe(PDF.replace(...MINE).replace(...THEIRS)));

  await fake.tap(await chat.seen("from its upstream source", "Applied"), "Undo");
  await eventually(() => expect(live()).toBe(PDF.replace(...MINE)));
  await fake.command("outdated");
  await chat.seen("1 of 1 skill changed upstream", repository.head.slice(0, 10));
  await fake.command("audit");
  await chat.seen("2 skills audited", "differs from");
});

test("a conflict's card offers both sides, and a side gives a new card to apply", async () => {
  const { fake, repository, live, ...chat } = await chatWithUpstream("telegram", undefined, AUTO);
  await chat.installAll();
  chat.sandbox.write("pdf/SKILL.md", PDF.replace("Close it.", "Leave it open."));
  repository.commit({ [UPSTREAM_FILE]: PDF.replace(...THEIRS) });

  await fake.command("update pdf —now");
  const conflict = await chat.seen("in conflict", "Leave it open.", "Close it gently.");
  expect(labels(conflict)).toEqual(expect.arrayContaining(["Keep mine", "Take upstream's"]));
  await fake.tap(conflict, "Take upstream's");
  const revised = await chat.seen("From its upstream source", "revision 2");

  expect(live()).toContain("Leave it open.");
  await fake.tap(revised, "Apply");
  await eventually(() => expect(live()).toBe(PDF.replace(...THEIRS)));
});

test("a card that replaces a skill says so first", async () => {
  const { fake, repository, ...chat } = await chatWithUpstream("telegram", { "SKILL.md": skillText("deploy") });

  await fake.command(`install ${repository.url}`);

  const [title, first] = (await chat.seen("From a third party")).text.split("\n").filter(Boolean);
  expect([title, first]).toEqual([expect.stringContaining("source"), expect.stringContaining("replaces a skill")]);
});

test("many skills are listed for choosing, and serve offers their updates in one digest", async () => {
  const settings = { ...AUTO, sources: { cooldown_days: 0 } };
  const { fake, repository, ...chat } = await chatWithUpstream("telegram", manySkills("Old.\n"), settings);
  await fake.command(`install ${repository.url}`);
  await chat.seen("has 7 skills", "• g");
  await chat.installAll();
  repository.commit(manySkills("New.\n"));

  await chat.stop();
  chat.skip(DAY);
  await chat.start();

  await chat.seen("7 pending skill changes");
  await announcerDelay();
  expect(messagesWith(fake, "from its upstream source")).toHaveLength(1);
});

test("a source that does not answer delays no tap, and a folder is no source", async () => {
  const { fake, server, repository, ...chat } = await chatWithUpstream("telegram");
  const { id, card } = await chat.card();
  const held = [];
  server.intercept = (_, response) => held.push(response);

  await fake.command(`install ${repository.url}`);
  await eventually(() => expect(held).toHaveLength(1));
  await fake.tap(card, "Apply");
  await eventually(() => expect(chat.state(id)).toBe("applied"));

  expect(await chat.answerTo(() => held[0].writeHead(503).end())).toContain("Could not fetch");
  expect(await chat.ask(`install ${repository.dir}`)).toContain("only for a person on the command line");
});

test("a person's run of another installer is one digest that names the source", async () => {
  const { fake, repository, sandbox, gate, ...chat } = await chatWithUpstream("telegram");
  await eventually(() => expect(gate.ledger.baselinedStores.keys()).toHaveLength(1));
  const entry = { source: repository.url, sourceType: "git" };

  for (const name of ["pdf", "docx"]) sandbox.write(`${name}/SKILL.md`, skillText(name));
  writeFileSync(join(sandbox.root, "skills-lock.json"), JSON.stringify({ skills: { pdf: entry, docx: entry } }));

  await chat.seen("2 pending skill changes", "the skills CLI", repository.url);
  expect(messagesWith(fake, "outside the gate")).toHaveLength(1);
});
