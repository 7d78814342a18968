import { expect, test } from "vitest";
import { CAUTION_LINE, eventually, patch } from "../support/sandbox.js";
import { addEntry, fileAt, fileStores, memoryOf, RULES, replaceEntry } from "../support/single-files.js";
import { announcerDelay, DAY, inPersonalChannel, labels, messagesWith, PLATFORMS, startChat } from "./in-process.js";

// The tests write the memory by hand, which would be reported.
const QUIET = { drift: "off", notify_applied: "daily", rules: [{ additions_only: true, mode: "auto" }] };
const MEMORY = { store: "memory" };

test("a card names an instruction file by its path, and a tap applies it", async () => {
  const chat = await startChat("telegram", inPersonalChannel(fileStores()));
  const rules = fileAt(chat.sandbox, "claude/CLAUDE.md").write(RULES);
  const { card } = await chat.card(patch("Use tabs.", "Use spaces.", "CLAUDE.md"), { store: "instructions" });

  expect(card.text).toContain("💾 Instruction file edit · CLAUDE.md");
  expect(card.text).toContain(`${rules.path} +1 −1`);
  expect(card.text.replaceAll(chat.sandbox.root, "")).not.toMatch(/skill/i);
  await chat.fake.tap(card, "Apply");
  await chat.seen("Instruction file change applied");
  expect(rules.read()).toContain("Use spaces.");
});

test("a memory's card shows whole entries, and offers Edit once the entry no longer fits", async () => {
  const chat = await startChat("telegram", inPersonalChannel(fileStores()));
  const entry = `${"The user reviews every migration before it runs, ".repeat(4)}on Mondays.`;
  const memory = fileAt(chat.sandbox, "hermes/memories/MEMORY.md").write(memoryOf("Uses zsh.", entry));
  const longer = entry.replace("Mondays", "Mondays and on Fridays");
  const { card } = await chat.card(replaceEntry("Mondays", longer), MEMORY);

  expect(card.text).toContain("💾 Memory edit · MEMORY.md");
  expect(card.text).toContain(`- ${entry}\n+ ${longer}`);
  memory.write(memoryOf("z".repeat(2197 - entry.length), entry));
  await chat.fake.tap(card, "Apply");
  expect(labels(await chat.seen("Memory change in conflict", "no longer fits"))).toContain("Edit");
});

test.each(PLATFORMS)(
  "on %s, additions are told once a day with an Undo for each, and the rest waits",
  async (platform) => {
    const chat = await startChat(platform, inPersonalChannel(fileStores({}, QUIET)));
    const memory = fileAt(chat.sandbox, "hermes/memories/MEMORY.md").write("Uses zsh.");
    await chat.propose(addEntry("Fact zero."), MEMORY);
    await chat.seen("1 memory change went live", "Fact zero.");
    await chat.wait(1000);
    for (let number = 1; number <= 12; number++) await chat.propose(addEntry(`Fact ${number}.`), MEMORY);
    await announcerDelay();
    expect(chat.fake.messages()).toHaveLength(1);

    await chat.wait(DAY);
    const digest = await chat.seen("12 memory changes went live", "Fact 10.");
    await chat.fake.tap(digest, "Undo 2");
    await eventually(() => expect(memory.read()).not.toContain("Fact 2."));
    await chat.fake.tap(digest, "Show the other 2");
    await chat.fake.tap(await chat.seen("Fact 12."), "Undo 2");
    await eventually(() => expect(memory.read()).toMatch(/Fact 1\.\n§\nFact 3.*Fact 11\.$/s));
    expect(messagesWith(chat.fake, "12 memory changes went live")).toHaveLength(1);

    for (const request of [replaceEntry("zsh", "Uses fish."), addEntry(CAUTION_LINE)]) {
      expect(chat.state(await chat.propose(request, MEMORY))).toBe("pending");
    }
  },
);
