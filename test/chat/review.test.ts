import { describe, expect, it } from "vitest";
import { CAUTION_LINE, create, eventually, patch } from "../support/sandbox.js";
import { DAY, labels, messagesWith, PLATFORMS, REPLICAS, startChat } from "./in-process.js";

/** They wait when the gateway starts, so that chat gets one digest. */
async function backlog(chat, requests) {
  await chat.stop();
  const ids = [];
  for (const request of requests) ids.push(await chat.propose(request));
  chat.skip(5000);
  await chat.start();
  return ids;
}

const skills = (count) => Array.from({ length: count }, (_, index) => create(`skill-${index + 1}`));

describe.each(PLATFORMS)("a review on %s", (platform) => {
  it("turns its pages in place, and opens any change", async () => {
    const { fake, ...chat } = await startChat(platform);
    const ids = await backlog(chat, skills(7));
    await fake.tap(await chat.seen("7 pending skill changes", "and 2 more"), "Review");
    const first = await chat.seen("Page 1 of 2");
    expect(labels(first)).toEqual(["1", "2", "3", "4", "5", "Next ›", "Apply all", "Discard all"]);
    await fake.tap(first, "Next ›");
    const second = await chat.seen("Page 2 of 2");
    expect([second.id, labels(second)]).toEqual([first.id, ["6", "7", "‹ Back", "Apply all", "Discard all"]]);

    await fake.tap(second, "7");
    await fake.tap(await chat.seen("💾 New skill", ids[6]), "Apply");
    await chat.seen(ids[6], "Applied by owner");
    chat.skip(2000);
    await chat.seen("6 pending skill changes");
    await chat.seen("💾 New skill", ids[0]);
    expect(fake.messages()).toHaveLength(4);
  });

  it("applies exactly what its question counted, and reports each outcome", async () => {
    const { fake, sandbox, ...chat } = await startChat(platform);
    const risky = create("risky", `${CAUTION_LINE}\n`);
    const requests = [REPLICAS, patch("2 replicas", "9 replicas"), risky, ...skills(3)];
    const [applied, overlapping, cautioned, revised, discarded, plain] = await backlog(chat, requests);
    await fake.command("review");
    await fake.tap(await chat.seen("deploy · 2 changes", "⚠️ caution"), "Apply all");
    const question = await chat.seen("Apply 4 skill changes?", "2 other changes will be left waiting");

    const late = await chat.propose(create("late"));
    await chat.propose(patch("the check", "every check", "skill-1"));
    await chat.ask(`discard ${discarded}`);
    const stranger = { user: fake.users.stranger };
    expect(await chat.answerTo(() => fake.tap(question, "Yes, apply 4", stranger), stranger.user)).toContain("not an");
    await fake.tap(question, "Yes, apply 4");

    const result = await chat.seen("2 of 4 skill changes applied");
    expect([result.id, result.buttons]).toEqual([question.id, []]);
    const outcome = (id) => result.text.split("\n").find((line) => line.includes(id));
    expect([applied, plain, revised, discarded].map(outcome)).toEqual(
      [/^✓/, /^✓/, /^✗.*revision 2/, /^✗.*already discarded/].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(Object.keys(sandbox.files())).toEqual(["devops/deploy/SKILL.md", "skill-3/SKILL.md"]);
    expect(await chat.answerTo(() => fake.tap(question, "Yes, apply 4"))).toContain("answered already");
    await eventually(() =>
      expect([late, cautioned, overlapping].map(chat.state)).toEqual(["pending", "pending", "conflict"]),
    );
  });
});

describe("Discard all", () => {
  it("spares what came later, and sends many outcomes as a file", async () => {
    const { fake, gate, ...chat } = await startChat("telegram");
    const ids = await backlog(chat, skills(20));
    await fake.command("discard all");
    const question = await chat.seen("Discard 20 skill changes?");
    const late = await chat.propose(create("late"));
    await fake.tap(question, "Yes, discard 20");
    await chat.seen("20 of 20 skill changes discarded", "5 more outcomes");
    const { file } = await eventually(() => fake.messages().find((message) => message.file) ?? expect.fail("No file."));
    expect(file.text.match(/\d{8}-\w{6}/g)).toEqual(ids);
    expect(gate.ledger.changes.openIds()).toEqual([late]);
  });

  it("still reports when its question was deleted and files are refused", async () => {
    const { fake, ...chat } = await startChat("telegram");
    await backlog(chat, skills(20));
    await fake.command("discard all");
    const question = await chat.seen("Discard 20 skill changes?");
    fake.deleteMessage(question);
    fake.refuseUploads();
    await fake.tap(question, "Yes, discard 20");
    await chat.seen("The file of outcomes could not be sent");
    expect(messagesWith(fake, "20 of 20 skill changes discarded")).toHaveLength(1);
  });

  it("decides nothing once cancelled, or after a day", async () => {
    const { fake, ...chat } = await startChat("telegram");
    expect(await chat.ask("discard all")).toBe("No skill change is waiting.");
    const { id } = await chat.card();
    await fake.command("discard all");
    const cancelled = await chat.seen("Discard 1 skill change?");
    await fake.tap(cancelled, "Cancel");
    await chat.seen("Cancelled");
    expect(await chat.answerTo(() => fake.tap(cancelled, "Yes, discard 1"))).toContain("answered already");

    await fake.command("discard all");
    const old = await chat.seen("Discard 1 skill change?");
    chat.skip(DAY + 1000);
    await fake.tap(old, "Yes, discard 1");
    await chat.seen("over a day old");
    expect(chat.state(id)).toBe("pending");
  });
});
