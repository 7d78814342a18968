import { describe, expect, it } from "vitest";
import { chatSettings, create, eventually } from "../support/sandbox.js";
import { announcerDelay, messagesWith, PLATFORMS, startChat } from "./in-process.js";

const STORES = { stores: { docs: { dir: "docs", evolution_mode: "confirm" } } };
const inChannels = (fake, channels) => ({
  ...chatSettings(fake),
  ...STORES,
  [fake.platform]: { ...fake.settings, channels },
});

it("refuses a removed approver whom a rule still names, and holds the change", async () => {
  const skills = { rules: [{ skill: "deploy", approvers: ["owner", "oncall"], approvals: 2 }] };
  const { fake, sandbox, ...chat } = await startChat("telegram", { skills });
  const { id, card } = await chat.card();
  const { approvers, ...settings } = chatSettings(fake);
  sandbox.configure({ ...settings, skills, approvers: { owner: approvers.owner } });
  await chat.logged(/Reloaded the config/);

  const oncall = { user: fake.users.oncall };
  expect(await chat.answerTo(() => fake.tap(card, "Apply", oncall), oncall.user)).toContain("not an approver");
  await fake.tap(card, "Apply");
  await chat.seen(id, "1 of 2");
  expect(chat.state(id)).toBe("pending");
});

describe.each(PLATFORMS)("on %s", (platform) => {
  it.each([
    ["removed", ({ main }) => [main], {}, "not in skillgate's config"],
    ["narrowed by a rejected edit", ({ main, other }) => [main, { id: other, stores: "docs" }], { gaurd: {} }, ""],
  ])("a channel that is %s decides nothing and hears no more", async (_, channelsOf, mistake, refusal) => {
    const { fake, sandbox, ...chat } = await startChat(platform, (fake) =>
      inChannels(fake, [fake.channels.main, fake.channels.other]),
    );
    const { main, other } = fake.channels;
    const inChannel = (channel, ...texts) => messagesWith(fake, ...texts).filter((each) => each.channel === channel);
    const { id } = await chat.card();
    const card = await eventually(() => inChannel(other, id)[0] ?? expect.unreachable());
    sandbox.configure({ ...inChannels(fake, channelsOf(fake.channels)), ...mistake });
    await chat.logged(/Reloaded the config|The config is broken/);

    expect(await chat.answerTo(() => fake.tap(card, "Apply", { channel: other }))).toContain(refusal);
    expect(chat.state(id)).toBe("pending");
    await fake.tap(inChannel(main, id)[0], "Apply");
    await chat.seen(id, "Applied by owner");
    const later = await chat.card(create("later"));
    await announcerDelay();
    expect([...inChannel(other, later.id), ...inChannel(other, "Applied by")]).toEqual([]);
  });
});

it("leaves out of Apply all a store that the channel has lost since the question", async () => {
  const { fake, sandbox, ...chat } = await startChat("telegram", STORES);
  const [lost, kept] = [await chat.card(), await chat.card(create("style"), { store: "docs" })];
  await fake.command("apply all");
  const question = await chat.seen("Apply 2");
  sandbox.configure(inChannels(fake, [{ id: fake.channels.main, stores: "docs" }]));
  await chat.logged(/Reloaded the config/);
  await fake.tap(question, question.buttons[0].label);
  await eventually(() => expect(chat.state(kept.id)).toBe("applied"));
  expect(chat.state(lost.id)).toBe("pending");
});

it("posts what waits in a channel that is added", async () => {
  const { fake, sandbox, ...chat } = await startChat("telegram");
  const { id } = await chat.card();
  const channels = [fake.channels.main, fake.channels.other];
  sandbox.configure(inChannels(fake, channels));
  await eventually(() => expect(messagesWith(fake, id).map(({ channel }) => channel)).toEqual(channels));
});
