import { describe, expect, test } from "vitest";
import { callsAt, denialOf } from "../agents/hook-calls.js";
import { CAUTION_LINE, DEPLOY, eventually, patch, skillText } from "../support/sandbox.js";
import { announcerDelay, DAY, HOUR, labels, messagesWith, PLATFORMS, startChat } from "./in-process.js";

const TYPO = patch("Run the smoke test.", "Run teh smoke test twice.");
const TWO_APPROVALS = { skills: { rules: [{ approvals: 2 }] } };

/** Presses More, and then the button behind it. */
async function underMore({ fake }, card, label, sender?) {
  await fake.tap(card, "More", sender);
  const expanded = await eventually(() => {
    const message = fake.messages().find(({ id }) => id === card.id);
    expect(labels(message)).toContain(label);
    return message;
  });
  await fake.tap(expanded, label, sender);
}

async function applied(chat, id, revision) {
  await chat.fake.tap(await chat.seen(`${id} · revision ${revision}`), "Apply");
  await chat.seen(id, "Applied by owner");
}

describe.each(PLATFORMS)("on %s", (platform) => {
  const hasForms = platform !== "telegram";

  test("a typo is mended, and applied by another tap", async () => {
    const chat = await startChat(platform);
    const { fake, sandbox } = chat;
    const { id, card } = await chat.card(TYPO);
    if (hasForms) {
      await underMore(chat, card, "Edit");
      await fake.submitForm((await fake.form()).value.replace("teh", "the"));
    } else {
      expect(await chat.answerTo(() => underMore(chat, card, "Edit"))).toContain("s/old text/new text/");
      await fake.reply(card, "s/teh/the/");
    }
    await chat.seen(`${id} · revision 2`, "Edited by owner", "Since revision 1", "+ 3. Run the smoke test twice.");
    await chat.seen("revision 1 is outdated");
    expect(sandbox.read()).toBe(DEPLOY);

    await applied(chat, id, 2);
    expect(sandbox.read()).toBe(DEPLOY.replace("smoke test", "smoke test twice"));
    expect(messagesWith(fake, `${id} · revision 2`)).toHaveLength(1);
  });

  test("a script is left out", async () => {
    const chat = await startChat(platform);
    const files = { "SKILL.md": skillText("notes"), "scripts/sync.sh": "#!/bin/sh\necho sync\n" };
    const { id, card } = await chat.card({ action: "put", name: "notes", files });
    await underMore(chat, card, "Pick");
    await chat.fake.tap(await chat.seen("Which parts", "✅ 2. scripts/sync.sh, new"), "✅ 2");
    await chat.fake.tap(await chat.seen("Which parts", "❌ 2. scripts/sync.sh"), "Keep 1 of 2");
    await applied(chat, id, 2);
    expect(Object.keys(chat.sandbox.files())).toEqual(["devops/deploy/SKILL.md", "notes/SKILL.md"]);
  });

  test("a change is sent back, revised through a hook, and applied", async () => {
    const chat = await startChat(platform);
    const { fake, sandbox } = chat;
    const edit = (text) =>
      denialOf(sandbox, "claude-code", callsAt(sandbox).edit("devops/deploy/SKILL.md", "2 replicas", text));
    const [id] = /\d{8}-[\da-f]{6}/.exec(await edit("30 replicas"));
    const card = await chat.seen(id);
    if (hasForms) await underMore(chat, card, "Send back").then(() => fake.submitForm("three are enough"));
    else await fake.reply(card, "fix: three are enough");
    await chat.seen("Skill change sent back", "Sent back by owner: three are enough");

    const start = { hook_event_name: "SessionStart", cwd: sandbox.root };
    expect((await sandbox.run(["hook", "claude-code"], { input: start })).stdout).toContain("three are enough");
    expect(await edit("3 replicas")).toContain(`replaces change ${id}`);
    await chat.seen("Revision 1 was sent back by owner: three are enough", "- 2. Deploy with 30 replicas.");
    await applied(chat, id, 2);
    expect(sandbox.read()).toBe(DEPLOY.replace("2 replicas", "3 replicas"));
  });

  test("Page sends the review page, and Less hides what More showed", async () => {
    const chat = await startChat(platform);
    const { id, card } = await chat.card();
    await underMore(chat, card, "Page");
    await eventually(() => expect(chat.fake.messages().map(({ file }) => file?.name)).toContain(`${id}.html`));
    await chat.fake.tap(chat.fake.messages()[0], "Less");
    await eventually(() => expect(labels(chat.fake.messages()[0])).toEqual(labels(card)));
  });

  test("a channel that asks for it pings those who may approve", async () => {
    const { fake, ...chat } = await startChat(platform, ({ settings, channels }) => ({
      skills: { rules: [{ approvers: ["oncall"] }] },
      [platform]: { ...settings, channels: [{ id: channels.main, mention: true }] },
    }));
    expect((await chat.card()).card.pings).toEqual([fake.users.oncall]);
  });
});

test("a form keeps a secret, a hidden character and the line ends that it could not show", async () => {
  const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  const text = skillText("deploy", `1. Log in with ${token}.\n2. Wait\u00ad a minute.\n3. Deploy.`).replaceAll(
    "\n",
    "\r\n",
  );
  const chat = await startChat("discord", {}, { "deploy/SKILL.md": text });
  const { fake, sandbox } = chat;
  const { id, card } = await chat.card(patch("3. Deploy.", "3. Deploy slowely."));
  await underMore(chat, card, "Edit");
  const { value } = await fake.form();
  expect(value).toBe("1. Log in with [secret masked].\n2. Wait⟨U+00AD⟩ a minute.\n3. Deploy slowely.");

  expect(await chat.answerTo(() => fake.submitForm(value.replace("Log in", "Sign in")))).toContain("never written");
  await eventually(() => expect(fake.messages().at(-1).file.text).toContain("Sign in"));
  await fake.tap(fake.messages()[0], "Edit");
  await fake.submitForm(`${value.replace("slowely", "slowly")}\n4. Check.`);
  await applied(chat, id, 2);
  expect(sandbox.read("deploy/SKILL.md")).toBe(text.replace("Deploy.", "Deploy slowly.\r\n4. Check."));
});

test("a change that no form holds is edited part by part", async () => {
  const steps = Array.from({ length: 200 }, (_, at) => `${at + 1}. Do step number ${at + 1} with care.\n`).join("");
  const chat = await startChat("slack");
  const { id, card } = await chat.card({ action: "create", name: "long", content: skillText("long", steps) });
  await underMore(chat, card, "Edit");
  await chat.fake.tap(await chat.seen("Which part do you want to edit?"), "3");
  await chat.fake.submitForm((await chat.fake.form()).value.replace("number 200", "two hundred"));
  await applied(chat, id, 2);
  expect(chat.sandbox.read("long/SKILL.md")).toBe(skillText("long", steps.replace("number 200", "two hundred")));
});

test("Later brings the card again tomorrow, and keeps the change from expiring first", async () => {
  const { fake, ...chat } = await startChat("telegram", { skills: { pending_ttl_days: 1 } });
  const { id, card } = await chat.card();
  await fake.reply(card, "later");
  await chat.seen(id, "Put off");
  await chat.wait(DAY + HOUR);
  await eventually(() => expect(messagesWith(fake, "💾 Skill edit · deploy", id)).toHaveLength(2));
  expect(chat.state(id)).toBe("pending");
});

test("a vote carries its comment past a caution, and can be taken back", async () => {
  const chat = await startChat("telegram", TWO_APPROVALS);
  const { fake } = chat;
  const { id, card } = await chat.card(patch("Build the image.", CAUTION_LINE));
  await fake.reply(card, "approve: I know that installer");
  await fake.tap(await chat.seen("Apply anyway?"), "Apply anyway");
  const voted = await chat.seen("Approvals 1 of 2", "owner: I know that installer");

  const oncall = { user: fake.users.oncall };
  expect(await chat.answerTo(() => fake.reply(voted, "unvote", oncall), oncall.user)).toContain("no vote");
  await underMore(chat, voted, "Take back my vote");
  expect((await chat.seen(id, "Approvals 0 of 2")).text).not.toContain("installer");
});

test("cards for one skill name each other while both wait", async () => {
  const { fake, ...chat } = await startChat("telegram");
  const first = await chat.card();
  const second = await chat.card(TYPO);
  expect(second.card.text).toContain(`Also waiting for this skill: ${first.id.slice(-6)}`);
  await fake.tap(await chat.seen(first.id, `for this skill: ${second.id.slice(-6)}`), "Discard");
  await eventually(() => expect(messagesWith(fake, "Also waiting")).toEqual([]));
});

test("talk in a Slack card's thread gets no answer, and a try at deciding gets help", async () => {
  const { fake, ...chat } = await startChat("slack");
  const { card } = await chat.card();
  await fake.reply(card, "no idea why it wants three, do you?");
  await announcerDelay();
  expect(fake.answers()).toEqual([]);
  expect(await chat.answerTo(() => fake.reply(card, "ok"))).toMatch(/Nothing was decided.*discard all/);
});

test("Apply all says that it voted, and the list then shows the vote", async () => {
  const { fake, ...chat } = await startChat("telegram", TWO_APPROVALS);
  const { card } = await chat.card();
  expect(await chat.answerTo(() => fake.reply(card, "only scripts"))).toContain("with a slash");
  await fake.command("apply all");
  await fake.tap(await chat.seen("Vote for 1 change?"), "Yes, vote for 1");
  await chat.seen("1 of 1 skill change voted for");
  await fake.command("review");
  await chat.seen("+1 −1 · 1 vote");
});
