import { describe, expect, test } from "vitest";
import { addEntry, fileStores } from "../support/single-files.js";
import { labels, PLATFORMS, startChat } from "./in-process.js";

const ENTRY = "Sees a doctor on Mondays.";

async function withMemory(platform, channelsOf) {
  const chat = await startChat(platform, (fake) => ({
    ...fileStores(),
    [platform]: { ...fake.settings, channels: channelsOf(fake) },
  }));
  return { ...chat, ...(await chat.card(addEntry(ENTRY), { store: "memory" })) };
}

describe.each(PLATFORMS)("a change to memory, on %s", (platform) => {
  test("tells a group only that something waits, and is reviewed in private", async () => {
    const { fake, id, card, ask, seen, state } = await withMemory(platform, (fake) => [fake.channels.main]);
    expect(card.text).toMatch(/A personal change waits\n.*\/skills review to the bot in a private chat/s);
    expect(card.text).not.toMatch(/doctor|MEMORY/);
    expect(labels(card)).toEqual([]);
    expect(await ask(`apply ${id}`)).toContain("That is personal");

    await fake.command(`show ${id}`, { channel: "direct" });
    await fake.tap(await seen(id, ENTRY), "Apply", { channel: "direct" });
    await seen(id, "A personal change was applied");
    expect(state(id)).toBe("applied");
  });

  test("is shown in a channel with personal: true", async () => {
    const { card } = await withMemory(platform, (fake) => [{ id: fake.channels.main, personal: true }]);
    expect(card.text).toContain(ENTRY);
    expect(labels(card)).toContain("Apply");
  });
});

test("a configured private chat needs no setting", async () => {
  const { card } = await withMemory("telegram", (fake) => [fake.users.owner]);
  expect(card.text).toContain(ENTRY);
});

test("Apply all in a group leaves a personal change waiting", async () => {
  const { id, ask, state } = await withMemory("telegram", (fake) => [fake.channels.main]);
  expect(await ask("apply all")).toContain("is personal");
  expect(state(id)).toBe("pending");
});
