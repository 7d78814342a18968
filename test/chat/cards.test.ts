import { describe, expect, it } from "vitest";
import { CAUTION_LINE, create, DEPLOY, eventually, patch } from "../support/sandbox.js";
import { HOUR, labels, messagesWith, PLATFORMS, REPLICAS, startChat } from "./in-process.js";

const RISKY = patch("1. Build the image.", `1. Run ${CAUTION_LINE}`);
const LONG = create("long", Array.from({ length: 120 }, (_, index) => `Step ${index + 1} of many.\n`).join(""));

describe.each(PLATFORMS)("a card on %s", (platform) => {
  it("is applied by a tap, undone by a tap, and says who did", async () => {
    const { fake, sandbox, ...chat } = await startChat(platform);
    const { id, card } = await chat.card();
    expect(card.text).toContain("💾 Skill edit · deploy");
    expect(card.text).toContain("From Hermes in the background: one more replica");
    expect(card.text).toContain("- 2. Deploy with 2 replicas.\n+ 2. Deploy with 3 replicas.");
    expect(sandbox.read()).toBe(DEPLOY);

    await fake.tap(card, "Apply");
    const applied = await chat.seen(id, `Applied by owner via ${platform}`);
    expect([applied.id, labels(applied)]).toEqual([card.id, ["Diff", "Undo"]]);
    expect(sandbox.read()).toBe(DEPLOY.replace("2 replicas", "3 replicas"));
    const late = await chat.answerTo(() => fake.tap(card, "Discard", { user: fake.users.oncall }), fake.users.oncall);
    expect(late).toContain(`already applied by owner (${platform})`);

    await fake.tap(applied, "Undo", { user: fake.users.oncall });
    expect(labels(await chat.seen(id, "Undone by oncall"))).toEqual(["Diff", "Review again"]);
    expect(sandbox.read()).toBe(DEPLOY);
    await chat.seen(`oncall (${platform}) undid change ${id}`);
    expect([fake.messages().length, fake.answers()]).toEqual([2, []]);
  });

  it("asks once more about a caution", async () => {
    const { fake, sandbox, ...chat } = await startChat(platform);
    const { id, card } = await chat.card(RISKY);
    expect(card.text).toMatch(/Caution SKILL\.md:6/);
    await fake.tap(card, "Apply");
    await fake.tap(await chat.seen("Apply anyway?"), "Cancel");
    await chat.seen("Cancelled");
    expect(sandbox.read()).toBe(DEPLOY);

    await fake.tap(card, "Apply");
    await fake.tap(await chat.seen("Apply anyway?"), "Apply anyway");
    await chat.seen(id, "Applied by owner");
    expect((await chat.seen(`Change ${id} is applied`)).buttons).toEqual([]);
    expect(sandbox.read()).toContain(CAUTION_LINE);
  });

  it("sends the whole diff as a file, or pages through it where files are refused", async () => {
    const { fake, ...chat } = await startChat(platform);
    const { id, card } = await chat.card(LONG);
    expect(card.text).toMatch(/^125 changed lines not shown/m);
    await fake.tap(card, "Diff");
    const { file } = await eventually(() => fake.messages().find((message) => message.file) ?? expect.fail("No file."));
    expect(file).toEqual({ name: `${id}.diff`, text: expect.stringContaining("+Step 120 of many.\n") });
    expect(messagesWith(fake, "Diff, page")).toHaveLength(platform === "slack" ? 0 : 1);

    fake.refuseUploads();
    await fake.tap(card, "Diff");
    await chat.logged(/files|upload/i);
    const rows = [];
    for (const number of [1, 2, 3]) {
      const page = await chat.seen(`page ${number} of 3`);
      rows.push(...page.text.match(/Step \d+ of/g));
      if (number < 3) await fake.tap(page, "Next ›");
      else expect(labels(page)).toEqual(["‹ Back"]);
    }
    expect(rows).toEqual(LONG.content.match(/Step \d+ of/g));
    expect(fake.messages()[0]).toEqual(card);

    await fake.reply(card, "yes");
    await chat.seen(id, "Applied by owner");
  });

  it("shrinks when a follow-up replaces it, and then decides nothing", async () => {
    const { fake, sandbox, ...chat } = await startChat(platform);
    const first = await chat.card(create("notes"));
    expect(first.card.text).toContain("Description Use when testing.");
    await chat.wait(HOUR);
    const file = { action: "write_file", name: "notes", file_path: "references/more.md", file_content: "More.\n" };
    const { id, card } = await chat.card(file, { origin: "mcp" });
    expect(id).toBe(first.id);
    expect(card.text).toMatch(/in the background, an agent over MCP.*Files SKILL\.md, references\/more\.md/s);
    const old = await chat.seen("revision 1 is outdated");
    expect([old.id, old.buttons, old.text.includes("\n")]).toEqual([first.card.id, [], false]);

    for (const act of [() => fake.tap(first.card, "Apply"), () => fake.reply(old, "y"), () => fake.reply(old, "n")]) {
      expect(await chat.answerTo(act)).toContain("now at revision 2");
    }
    expect(chat.state(id)).toBe("pending");
    await fake.tap(card, "Apply");
    await chat.seen("Applied by owner");
    expect(sandbox.read("notes/references/more.md")).toBe("More.\n");
  });
});

it.each(["discord", "slack"] as const)("discards with a reason from a form on %s", async (platform) => {
  const { fake, gate, ...chat } = await startChat(platform);
  const { id, card } = await chat.card();
  await fake.tap(card, "Discard with reason");
  expect(chat.state(id)).toBe("pending");
  await fake.submitForm("Two are enough.");
  await chat.seen(id, "Discarded by owner", "Reason Two are enough.");
  expect(gate.ledger.changes.byId(id).decision.reason).toBe("Two are enough.");
});

describe("a card", () => {
  it("comes back for review when a discard is undone, and that Undo never undoes a later apply", async () => {
    const { fake, sandbox, ...chat } = await startChat("telegram");
    const { id, card } = await chat.card();
    await fake.tap(card, "Discard");
    const discarded = await chat.seen(id, "Discarded by owner");
    await fake.tap(discarded, "Undo");
    await fake.tap(await chat.seen(id, "💾 Skill edit"), "Apply");
    await chat.seen(id, "Applied by owner");
    expect(await chat.answerTo(() => fake.tap(discarded, "Undo"))).toContain("already applied");
    expect(sandbox.read()).toContain("3 replicas");
    expect(fake.messages()).toHaveLength(1);
  });

  it("does not take a yes to a caution for a yes to a later revision", async () => {
    const { fake, sandbox, ...chat } = await startChat("telegram");
    const { id, card } = await chat.card(RISKY);
    await fake.tap(card, "Apply");
    const question = await chat.seen("Apply anyway?");
    await chat.card(patch(CAUTION_LINE, `${CAUTION_LINE}\n1. Restart it.`));
    await fake.tap(question, "Apply anyway");
    await chat.seen(`Change ${id} was not applied`, "now at revision 2");
    expect(sandbox.read()).toBe(DEPLOY);
  });

  it("shows both sides of a conflict, and offers no Apply", async () => {
    const { fake, sandbox, ...chat } = await startChat("telegram");
    const winner = await chat.card();
    const loser = await chat.card(patch("2 replicas", "9 replicas"));
    await fake.tap(winner.card, "Apply");
    const conflict = await chat.seen(loser.id, "in conflict");
    expect(conflict.text).toMatch(/in the store now\n│ 2. Deploy with 3 replicas.\n── Proposed\n│ 2. Deploy with 9/);
    expect(labels(conflict)).not.toContain("Apply");
    expect(await chat.answerTo(() => fake.tap(loser.card, "Apply"))).toContain("in conflict, and nothing was written");
    await fake.tap(conflict, "Discard");
    await chat.seen(loser.id, "Discarded by owner");
    expect(sandbox.read()).toContain("3 replicas");
  });

  it("does not look approved when the store came to hold its change by itself", async () => {
    const { sandbox, ...chat } = await startChat("telegram", { skills: { drift: "off" } });
    const { id } = await chat.card();
    sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("2 replicas", "3 replicas"));
    const { text } = await chat.seen(id, "already in the store");
    expect(text).not.toMatch(/applied/i);
  });

  it("is headed by what it removes", async () => {
    const chat = await startChat("telegram", {}, { "deploy/SKILL.md": DEPLOY, "deploy/references/a.md": "A.\n" });
    const { card } = await chat.card({ action: "remove_file", name: "deploy", file_path: "references/a.md" });
    expect(card.text.split("\n")[2]).toBe("🗑 Removes 1 file: references/a.md");
  });

  it("offers Undo for what auto mode applied, with notify_applied", async () => {
    const { fake, sandbox, ...chat } = await startChat("telegram", {
      skills: { evolution_mode: "auto", notify_applied: true },
    });
    const { id, card } = await chat.card(REPLICAS);
    expect(card.text).toMatch(/Applied in auto mode.*\+ 2. Deploy with 3 replicas/s);
    await fake.tap(card, "Undo");
    await chat.seen(id, "Undone by owner");
    expect(sandbox.read()).toBe(DEPLOY);
  });

  it("leaves a skill to the approvers that its rule names", async () => {
    const { fake, ...chat } = await startChat("telegram", {
      skills: { rules: [{ skill: "deploy", approvers: "oncall" }] },
    });
    const { id, card } = await chat.card();
    expect(card.text).toContain("Approvals 0 of 1 · open to oncall");
    expect(await chat.answerTo(() => fake.tap(card, "Apply"))).toContain("leaves this skill to oncall");
    await fake.tap(card, "Apply", { user: fake.users.oncall });
    const applied = await chat.seen(id, "Applied by oncall");
    expect(await chat.answerTo(() => fake.tap(applied, "Undo"))).toContain("leaves this skill to oncall");
    // An alert, which only the one who tapped sees.
    expect(fake.calls.filter((method) => method === "sendMessage")).toHaveLength(1);
  });

  it("decides nothing by a payload that no button carries", async () => {
    const { fake, ...chat } = await startChat("telegram");
    const { id, card } = await chat.card();
    const tap = (payload) => chat.answerTo(() => fake.tapPayload(card, payload));
    expect(await tap("apply")).toContain("not one of skillgate's");
    expect(await tap("apply:20200101-000000:1")).toContain("not known here");
    expect(await tap(`apply:${id}:2`)).toContain("revision 1, not 2");
    expect(await tap("confirm:abc")).toContain("answered already");
    expect(chat.state(id)).toBe("pending");
  });
});
