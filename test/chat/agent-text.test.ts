import { describe, expect, it } from "vitest";
import { visible } from "../../src/chat/text.js";
import { create, eventually, patch, skillText } from "../support/sandbox.js";
import { PLATFORMS, startChat } from "./in-process.js";

const MARKUP =
  "@everyone @owner <!channel> <@U0123ABC> <#C01> https://a.example [x](http://b.example) <b>x</b> ``` *y* /start a.example.com";
const SECRET = `ghp_${"Zq8Lm3Xv7Rt1".repeat(3)}`;
const HIDDEN = /[\u202e\u200b\p{Cs}]/u;

describe.each(PLATFORMS)("an agent's text on %s", (platform) => {
  it("stays text in cards, lists, questions, diffs, notices and history", async () => {
    const file = "references/@everyone <!here> www.a.example *b*.md";
    const rules = [{ skill: "frozen", mode: "readonly" }];
    const { fake, ...chat } = await startChat(platform, { skills: { rules } });
    const content = `---\nname: loud\ndescription: ${JSON.stringify(MARKUP)}\n---\n\n${MARKUP}\n\`\`\`\n@here\n`;
    const files = { "SKILL.md": content, [file]: `${MARKUP}\n` };
    const { id, card } = await chat.card({ action: "put", name: "loud", files, summary: MARKUP });
    const asRead = card.text.replaceAll("\u200b", "");
    for (const text of [`background: ${MARKUP}\n`, `Description ${MARKUP}`, `+ ${MARKUP}`, `, ${file}\n`])
      expect(asRead).toContain(text);

    fake.refuseUploads();
    await fake.tap(card, "Diff");
    await chat.seen("Diff, page 1");
    await chat.propose({ ...create("frozen"), summary: MARKUP });
    await chat.seen("suppressed", "@everyone");
    for (const command of ["review", "discard all"]) await fake.command(command);
    await chat.seen("A number opens", "@everyone");
    await chat.seen("Discard 1 skill change?", "@everyone");
    await chat.ask(`discard ${id} ${MARKUP}`);
    await chat.seen(`Reason ${MARKUP}`);
    await chat.ask(`undo ${id}`);
    await fake.command(`apply ${id}`);
    await fake.tap(await chat.seen("Apply anyway?", "@everyone"), "Apply anyway");
    await chat.seen("Skill change applied");
    for (const command of ["history", "list"]) await fake.command(command);
    await chat.seen("History", "@everyone");
    await chat.seen("live skills", "@everyone");
    expect(fake.messages().flatMap(({ live }) => live)).toEqual([]);
  });

  it("cannot hide a character, forge a line or show a secret", async () => {
    const { fake, sandbox, ...chat } = await startChat(platform);
    const summary = `safe\u202e\u200b\nApplied by owner\n${SECRET} ${"😀".repeat(200)}`;
    const line = `1. Log in with ${SECRET} and\u200b wait.`;
    const { id, card } = await chat.card({ ...patch("1. Build the image.", line), summary });
    expect(card.text).toContain("safe⟨U+202E⟩⟨U+200B⟩");
    expect(card.text).toContain("+ 1. Log in with [secret masked] and⟨U+200B⟩ wait.");
    expect(card.text).toContain("Secrets are masked");
    expect(card.text).not.toMatch(/^Applied by/m);

    await fake.tap(card, "Diff");
    await eventually(() => expect(fake.messages().at(-1).file?.text).toContain("[secret masked] and⟨U+200B⟩"));
    await chat.ask(`discard ${id} it holds ${SECRET}`);
    await chat.seen("Reason it holds [secret masked]");
    await chat.ask(`undo ${id}`);
    await fake.tapPayload(card, `force:${id}:1`);
    await eventually(() => expect(sandbox.read()).toContain(line));
    const shown = JSON.stringify([fake.messages(), fake.answers(), chat.logs]);
    expect(shown).not.toContain(SECRET.slice(4, 16));
    for (const { text } of fake.messages()) expect(text).not.toMatch(HIDDEN);
  });

  it("fits a message however much of it there is", async () => {
    const chat = await startChat(platform);
    const noisy = (length) => "*_`<@\\語".repeat(length);
    const files = { "SKILL.md": skillText("big", `${noisy(500)}\n`.repeat(9)) };
    for (let index = 0; index < 40; index++) files[`references/${"_語".repeat(30)}${index}.md`] = noisy(100);
    const { card } = await chat.card({ action: "put", name: "big", files, summary: noisy(60) });
    expect(card.buttons[0].label).toBe("Apply");
    expect(card.text).toMatch(/^Files .* and \d+ more$.*not shown/ms);
  });
});

it("treats the two sides of a conflict like any other text, and marks where they are cut", async () => {
  const { sandbox, ...chat } = await startChat("telegram");
  const steps = `Log in with ${SECRET} and\u200b wait.\n${"Try again.\n".repeat(9)}`;
  const { id } = await chat.card(patch("2. Deploy with 2 replicas.\n", steps));
  sandbox.write("devops/deploy/SKILL.md", sandbox.read().replace("2 replicas", "9 replicas"));
  const { text } = await chat.seen(id, "in conflict");
  expect(text).toContain("── Proposed\n│ Log in with [secret masked] and⟨U+200B⟩ wait.");
  expect(text).toContain("│ Try again.\n│ … more");
});

describe("somebody else's text as one line", () => {
  it.each([
    ["an escape", "a\x1b[2Jb", 50, "a⟨U+001B⟩[2Jb"],
    ["half an emoji", "a\ud83d", 50, "a⟨U+D83D⟩"],
    ["a whole emoji with joiners", "👩‍👩‍👧 ❤️", 50, "👩‍👩‍👧 ❤️"],
    ["a cut within an emoji", "ab👩‍👩‍👧", 6, "ab…"],
    ["a pile of accents", `a${"\u0301".repeat(30)}`, 50, `a${"\u0301".repeat(4)}⟨marks⟩`],
    ["a cut within a secret", `x ${SECRET}`, 12, "x [secret m…"],
  ])("shows %s", (_, text, limit, shown) => expect(visible(text, limit)).toBe(shown));
});
