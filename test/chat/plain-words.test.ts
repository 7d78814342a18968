import { describe, expect, it } from "vitest";
import { renderCard } from "../../adapters/telegram/render.js";
import { moment, parseTime } from "../../src/base/time.js";
import { changeCard } from "../../src/chat/cards/change.js";
import { reviewPage } from "../../src/chat/page/review-page.js";
import { fileDiffsOf, propose } from "../../src/gate/index.js";
import { create, DEPLOY, patch, Sandbox, skillText } from "../support/sandbox.js";
import { announcerDelay, PLATFORMS, REPLICAS, startChat } from "./in-process.js";

async function drawn(request, origin = "claude-code", files = undefined) {
  const sandbox = new Sandbox({}, files);
  const gate = await sandbox.gate();
  const change = gate.changes.byId((await propose(gate, request, { origin })).id);
  const card = changeCard(gate, change)(1);
  return { gate, change, card, text: renderCard(card).text };
}

describe("a card", () => {
  it.each([
    [REPLICAS, "claude-code", "💾 Skill edit · deploy\n\nFrom Claude Code: one more replica\n"],
    [create("notes"), "http:laptop", "💾 New skill · notes\n\nFrom the remote agent laptop\n"],
    [{ action: "put", name: "notes", files: { "SKILL.md": skillText("notes") } }, "mcp", "💾 New skill · notes"],
    [
      { action: "write_file", name: "deploy", file_path: "references/a.md", file_content: "A." },
      "constructor",
      "💾 Skill edit · deploy\n\nFrom constructor: ",
    ],
  ])("starts with the action, the skill and the origin in plain words (%#)", async (request, origin, start) => {
    expect((await drawn(request, origin)).text.slice(0, start.length)).toBe(start);
  });

  it("has Page on its first row only for a new skill", async () => {
    const firstRow = async (request) => (await drawn(request)).card.buttons[0].map(({ label }) => label);
    expect(await firstRow(create("notes"))).toEqual(["Apply", "Discard", "Diff", "Page", "More"]);
    expect(await firstRow(REPLICAS)).toEqual(["Apply", "Discard", "Diff", "More"]);
  });

  it("names no host that another skill names", async () => {
    const files = {
      "devops/deploy/SKILL.md": DEPLOY,
      "notes/SKILL.md": skillText("notes"),
      "notes/scripts/a.sh": "curl https://known.test\n",
    };
    const { text } = await drawn(patch("2 replicas", "`curl https://known.test https://new.test`"), "mcp", files);
    expect(text).toContain("New outside host: new.test\n");
  });
});

it("shows the checks on the review page", async () => {
  const { gate, change } = await drawn(patch("2 replicas", "[the list](references/list.md)"));
  const { text } = reviewPage(gate.config, change, fileDiffsOf(gate, change));
  expect(text).toMatch(/<aside class="caution">.*references failed.*list\.md.*Passed: syntax/s);
});

describe("a time", () => {
  it.each([
    ["Europe/Oslo", "2026-07-01T22:30Z", "2026-07-02 00:30 UTC+2"],
    ["Europe/Oslo", "2026-03-29T00:30Z", "2026-03-29 01:30 UTC+1"],
    ["America/St_Johns", "2026-01-01T12:00Z", "2026-01-01 08:30 UTC-3:30"],
    ["Europe/London", "2026-01-01T12:00Z", "2026-01-01 12:00 UTC"],
  ])("in %s at %s is shown as %s, and read back with or without its offset", (timezone, time, shown) => {
    expect(moment(time, { timezone })).toBe(shown);
    expect(parseTime(shown, "start")).toBe(Date.parse(time));
    expect(parseTime(shown.slice(0, 16), "start", { timezone })).toBe(Date.parse(time));
  });

  it("is in the config's zone on a card, in what is typed in chat and in the shell's text, but not in JSON", async () => {
    const chat = await startChat("telegram", { timezone: "Asia/Tokyo" });
    expect((await chat.card()).card.text).toMatch(/expires .* UTC\+9/);
    const inTokyo = moment(Date.now() - 60_000, chat.gate.config)
      .slice(0, 16)
      .replace(" ", "T");
    await chat.fake.command(`history --since ${inTokyo}`);
    await chat.seen("🕘 History", "UTC+9 proposed");
    expect((await chat.sandbox.run(["history"])).stdout).toContain("UTC+9 proposed");
    expect((await chat.sandbox.run(["history", "--json"])).stdout).toMatch(/"timestamp": ".*Z"/);
    expect((await chat.sandbox.run(["history", "--since", inTokyo])).stdout).not.toContain("proposed");
  });

  it("needs a zone that exists", async () => {
    expect((await new Sandbox({ timezone: "Oslo" }).run(["list"])).stderr).toContain("such as Europe/Oslo");
  });
});

it.each(PLATFORMS)("answers a bare y on %s only for an approver in private, and decides nothing", async (platform) => {
  const chat = await startChat(platform);
  const { id } = await chat.card();
  await chat.fake.say("y");
  await chat.fake.say("y", { channel: "direct", user: chat.fake.users.stranger });
  expect(await chat.answerTo(() => chat.fake.say("y", { channel: "direct" }))).toContain("Nothing was decided");
  await announcerDelay();
  expect([chat.fake.answers().length, chat.fake.answers(chat.fake.users.stranger).length]).toEqual([1, 0]);
  expect(chat.state(id)).toBe("pending");
});

it("replaces every place with s/old/new/g", async () => {
  const chat = await startChat("telegram");
  const { id, card } = await chat.card(create("notes", "Read teh list, and teh log.\n\nzzz\n"));
  await chat.fake.reply(card, "s/teh/the/g");
  await chat.fake.reply(await chat.seen(`${id} · revision 2`, "Read the list, and the log."), "s/zz/y/g");
  await chat.seen(`${id} · revision 3`, "+ yz");
});

describe("help", () => {
  it.each(PLATFORMS)("leads with six commands on %s, and ends with the last of the others", async (platform) => {
    const text = await (await startChat(platform)).ask("help");
    const [first, others] = text.split("Or reply").map((part) => part.match(/(?<=\/skills )[\w-]+/g));
    expect(first).toEqual(["status", "review", "list", "undo", "history", "read"]);
    expect(others.at(-1)).toBe("help");
  });

  it("leads with six commands in the shell", async () => {
    const { stdout } = await new Sandbox().run(["--help"]);
    const [, first] = stdout.split(/^\S.*:$/m).slice(1);
    expect(first.match(/(?<=^ {2})\w+/gm)).toEqual(["serve", "status", "review", "undo", "history", "init"]);
  });
});
