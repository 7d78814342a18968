import { describe, expect, it } from "vitest";
import { parseReply } from "../../src/chat/interaction/reply.js";
import { CAUTION_LINE, create, patch } from "../support/sandbox.js";
import { MINUTE, PLATFORMS, startChat } from "./in-process.js";

describe("the words of a reply", () => {
  it.each([
    ["apply", ["y", "Y", "yes", "Yes!", "apply", "APPROVE.", " yes\n"]],
    ["discard", ["n", "no", "No.", "discard", "Reject!", "no:"]],
    ["diff", ["d", "Diff"]],
    ["later", ["Later."]],
  ])("mean %s", (verb, texts) => {
    expect(texts.map(parseReply)).toEqual(texts.map(() => ({ verb })));
  });

  it.each([
    ...["s", "Skip  all.", "discard all", "Reject them all!"].map((text) => [
      text,
      { verb: "all", decision: "discard" },
    ]),
    ["apply all", { verb: "all", decision: "apply" }],
    ["approve: good catch", { verb: "apply", reason: "good catch" }],
    ["discard: all of it is wrong", { verb: "discard", reason: "all of it is wrong" }],
    ["no: why three?", { verb: "discard", reason: "why three?" }],
    ["Fix: keep the check", { verb: "fix", reason: "keep the check" }],
    ["s/teh/the/", { verb: "replace", old: "teh", replacement: "the" }],
    ["S/a.*b /$1", { verb: "replace", old: "a.*b ", replacement: "$1" }],
    ["s/ twice//", { verb: "replace", old: " twice", replacement: "" }],
    ["edit s|/tmp|/var/tmp|", { verb: "replace", old: "/tmp", replacement: "/var/tmp" }],
    ["s/a\\/b/c/", { verb: "replace", old: "a/b", replacement: "c" }],
    ['only SKILL.md, "notes/a b.md"', { verb: "only", paths: ["SKILL.md", "notes/a b.md"] }],
  ])("are understood in %j", (text, reply) => expect(parseReply(text)).toEqual(reply));

  it.each(["discard too vague", "Reject: too vague", "discard, too vague", "no: too vague", "N:too vague"])(
    "give a reason in %j",
    (text) => expect(parseReply(text)).toEqual({ verb: "discard", reason: "too vague" }),
  );

  it.each([
    "yes, but fix the typo",
    "no problem",
    "no, wait",
    "yes?",
    "ok",
    "👍",
    "apply later",
    "discarded",
    "discard all please",
    "Discard all handoff",
    "reject, the rest too",
    "reject seems harsh, what do you think?",
    "skip",
    "only joking",
    "s/a/b/x",
    "s/usr/bin/env/",
    "s/half/",
    "",
  ])("decide nothing in %j", (text) => expect(parseReply(text)).toBeUndefined());
});

describe.each(PLATFORMS)("a reply on %s", (platform) => {
  it("decides only when it is clear and an approver's", async () => {
    const { fake, ...chat } = await startChat(platform);
    const { stranger } = fake.users;
    const { id, card } = await chat.card();
    await fake.say("yes");
    await fake.reply(card, "what is this?", { user: stranger });
    const refusal = await chat.answerTo(() => fake.reply(card, "yes", { user: stranger }), stranger);
    expect(refusal).toContain("not an approver");
    expect(await chat.answerTo(() => fake.reply(card, "yes, but fix the typo"))).toContain("Nothing was decided");
    expect([chat.state(id), fake.answers().length, fake.answers(stranger).length]).toEqual(["pending", 1, 1]);

    await fake.reply(card, "No: two are enough");
    await chat.seen(id, "Discarded by owner", "Reason two are enough");
    await fake.reply(card, "thanks");
    expect(await chat.answerTo(() => fake.reply(card, "y"))).toContain("already discarded by owner");
  });

  it("asks before it skips all, and takes only a yes for that, also after a restart", async () => {
    const { fake, ...chat } = await startChat(platform);
    const first = await chat.card();
    const second = await chat.card(create("notes"));
    await fake.reply(first.card, "s");
    const question = await chat.seen("Discard 2 skill changes?");
    expect(await chat.answerTo(() => fake.reply(question, "apply"))).toContain("Nothing was decided");
    await chat.stop();
    await chat.start();
    await fake.reply(question, "yes");
    await chat.seen("2 of 2 skill changes discarded");
    expect([chat.state(first.id), chat.state(second.id)]).toEqual(["discarded", "discarded"]);
  });

  it("needs a second yes for a caution", async () => {
    const { fake, ...chat } = await startChat(platform);
    const { id, card } = await chat.card(patch("1. Build the image.", `1. Run ${CAUTION_LINE}`));
    await fake.reply(card, "y");
    const question = await chat.seen("Apply anyway?");
    expect(chat.state(id)).toBe("pending");
    await fake.reply(question, "y");
    await chat.seen(id, "Applied by owner");
  });
});

it("takes an edit in a Slack thread in which a question is open", async () => {
  const { fake, ...chat } = await startChat("slack");
  const { id, card } = await chat.card(patch("Build the image.", CAUTION_LINE));
  await fake.tap(card, "Apply");
  const question = await chat.seen("Apply anyway?");
  await fake.reply(card, "edit s/install.sh/setup.sh/", { user: fake.users.oncall });
  await chat.seen(`${id} · revision 2`, "Edited by oncall");
  await fake.tap(question, "Apply anyway");
  await chat.seen("was not applied");
  expect(chat.state(id)).toBe("pending");
});

it("does not take a late answer in a Slack thread for an answer to its card", async () => {
  const { fake, ...chat } = await startChat("slack");
  const { id, card } = await chat.card();
  await fake.reply(card, "skip all");
  await fake.tap(await chat.seen("Discard 1 skill change?"), "Cancel", { user: fake.users.oncall });
  await chat.seen("Cancelled");
  expect(await chat.answerTo(() => fake.reply(card, "yes"))).toContain("answered already");
  expect(chat.state(id)).toBe("pending");
  chat.skip(MINUTE);
  await fake.reply(card, "yes");
  await chat.seen(id, "Applied by owner");
});

it("says why a Discord reply without its ping decides nothing", async () => {
  const { fake, ...chat } = await startChat("discord");
  const { id, card } = await chat.card();
  expect(await chat.answerTo(() => fake.replyWithoutPing(card, "yes"))).toContain("Leave its ping on");
  expect(chat.state(id)).toBe("pending");
});
