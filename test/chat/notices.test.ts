import { describe, expect, it } from "vitest";
import { discard } from "../../src/gate/decide/decide.js";
import { create, DANGEROUS_LINE, DEPLOY, eventually, patch } from "../support/sandbox.js";
import {
  announcerDelay,
  DAY,
  HOUR,
  labels,
  MINUTE,
  messagesWith,
  PLATFORMS,
  REPLICAS,
  startChat,
} from "./in-process.js";

const by = { name: "owner", via: "cli" };

/** All are due at once, since the gateway is away while they arrive. */
async function arrive(chat, count, prefix = "skill", options = {}) {
  await chat.stop();
  const ids = [];
  for (let index = 1; index <= count; index++) ids.push(await chat.propose(create(`${prefix}-${index}`), options));
  chat.skip(200);
  await chat.start();
  return ids;
}

describe("a digest", () => {
  it("stands for more than five cards that are due at once, and not for five", async () => {
    const { fake, ...chat } = await startChat("telegram");
    await chat.seen((await arrive(chat, 5)).at(-1));
    expect(messagesWith(fake, "💾 New skill")).toHaveLength(5);
    await arrive(chat, 6, "more");
    expect(labels(await chat.seen("11 pending skill changes"))).toEqual(["Review"]);
    await announcerDelay();
    expect(fake.messages()).toHaveLength(6);
  });

  it("takes in the rest of its burst, counts down, and is then left alone", async () => {
    const { fake, gate, ...chat } = await startChat("telegram");
    await chat.stop();
    const ids = [];
    for (const name of "abcdef") ids.push(await chat.propose(create(name)));
    const wasAt = Date.now();
    await chat.start();
    const digest = await chat.seen("6 pending skill changes");
    // However slow this machine is, the next change follows within a second.
    chat.skip(wasAt + 500 - Date.now());
    ids.push(await chat.propose(create("g")));
    chat.skip(3000);
    expect((await chat.seen("7 pending skill changes")).id).toBe(digest.id);

    for (const id of ids) await discard(gate, id, { by });
    chat.skip(5000);
    expect(await chat.seen("No skill change is waiting")).toMatchObject({ id: digest.id, buttons: [] });
    await chat.card();
    chat.skip(5000);
    await announcerDelay();
    expect(fake.messages().map(({ text }) => text.split("\n")[0])).toEqual([
      "💾 No skill change is waiting",
      "💾 Skill edit · deploy",
    ]);
  });

  it("is posted anew for a backlog that follows one which is done with", async () => {
    const { fake, gate, ...chat } = await startChat("telegram");
    const options = { queued: { backlog: true } };
    const [id] = await arrive(chat, 1, "first", options);
    await chat.seen("first-1");
    await discard(gate, id, { by });
    chat.skip(5000);
    await chat.seen("No skill change is waiting");
    await arrive(chat, 2, "second", options);
    await chat.seen("2 pending skill changes");
    expect(fake.messages()).toHaveLength(2);
  });

  it("takes over from cards when twenty have gone out within a minute", async () => {
    const { fake, ...chat } = await startChat("telegram");
    for (let round = 0; round < 4; round++) {
      const ids = [];
      for (const name of "abcde") ids.push(await chat.propose(create(`${name}-${round}`)));
      chat.skip(200);
      await chat.seen(ids.at(-1));
    }
    await chat.propose(create("one-more"));
    await chat.seen("21 pending skill changes");
    expect(fake.messages()).toHaveLength(21);
  });

  it("counts what auto mode applied", async () => {
    const chat = await startChat("telegram", { skills: { evolution_mode: "auto", notify_applied: true } });
    await arrive(chat, 6);
    await chat.seen("6 skill changes applied", "/skills history");
    expect(chat.fake.messages()).toHaveLength(1);
  });
});

describe("the reminder", () => {
  it("comes once a day at most, across restarts, and names what is about to expire", async () => {
    const { fake, ...chat } = await startChat("telegram", { skills: { pending_ttl_days: 3 } });
    const reminders = async () => {
      await announcerDelay();
      return messagesWith(fake, "still waiting").length;
    };
    const { id } = await chat.card();
    await chat.wait(23 * HOUR);
    await chat.card(create("notes"));
    expect(await reminders()).toBe(0);

    await chat.wait(2 * HOUR);
    expect(labels(await chat.seen("2 skill changes still waiting", "None expires"))).toEqual(["Review"]);
    await chat.stop();
    await chat.wait(23 * HOUR);
    await chat.start();
    expect(await reminders()).toBe(1);

    await chat.wait(2 * HOUR);
    const second = await chat.seen("About to expire", "deploy — one more replica (skill edit");
    expect(second.text).not.toContain("notes");
    await chat.wait(DAY);
    await chat.seen(id, "Skill change expired");
  });

  it("does not follow on the heels of a card that is itself late", async () => {
    const { fake, ...chat } = await startChat("telegram");
    await chat.stop();
    const id = await chat.propose(REPLICAS);
    await chat.wait(2 * DAY);
    await chat.start();
    await chat.seen(id);
    await chat.wait(2 * HOUR);
    await announcerDelay();
    expect(fake.messages()).toHaveLength(1);
    await chat.wait(DAY);
    await chat.seen("1 skill change still waiting");
  });

  it("warns of an expiry even on a day that had a digest", async () => {
    const chat = await startChat("telegram", { skills: { pending_ttl_days: 1 } });
    await arrive(chat, 6);
    await chat.seen("6 pending skill changes");
    await chat.wait(19 * HOUR);
    await chat.seen("6 skill changes still waiting", "About to expire");
  });
});

describe.each(PLATFORMS)("a notice on %s", (platform) => {
  it("tells of the first suppression at once, and combines the next minute's", async () => {
    const { fake, sandbox, ...chat } = await startChat(platform, { skills: { evolution_mode: "readonly" } });
    await chat.propose(REPLICAS);
    await chat.seen("💾 1 skill change suppressed (skills.evolution_mode=readonly)", "deploy");
    for (const name of ["alpha", "beta", "gamma"]) await chat.propose(create(name));
    await announcerDelay();
    expect(fake.messages()).toHaveLength(1);
    await chat.wait(MINUTE);
    await chat.seen("💾 3 skill changes suppressed (skills.evolution_mode=readonly)", "alpha", "beta", "gamma");
    expect([fake.messages().length, sandbox.files()]).toEqual([2, { "devops/deploy/SKILL.md": DEPLOY }]);
  });

  it("tells what the guard refused, with no way to apply it, and combines a flood", async () => {
    const { fake, ...chat } = await startChat(platform);
    const id = await chat.propose(patch("1. Build the image.", DANGEROUS_LINE));
    const notice = await chat.seen("1 dangerous skill change refused by the guard", id, "SKILL.md:6", "guard.allow");
    expect(notice.buttons).toEqual([]);
    for (const name of "abcdef") await chat.propose(create(name, `${DANGEROUS_LINE}\n`));
    await chat.wait(MINUTE);
    await chat.seen("6 dangerous skill changes refused");
    await fake.command(`show ${id}`);
    await eventually(() => expect(fake.messages()).toHaveLength(3));
    expect(labels(await chat.seen("Skill change refused"))).toEqual(["Diff"]);
  });
});
