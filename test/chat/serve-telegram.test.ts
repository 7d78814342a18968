import { expect, it } from "vitest";
import { startTelegramEmulator } from "../fakes/telegram-emulator.js";
import { chatSettings, create, DEPLOY, eventually, patch, Sandbox } from "../support/sandbox.js";
import { answerTo, labels, REPLICAS, seen, startFake } from "./in-process.js";
import { logged, logOf, serve } from "./serving.js";

/** A private chat has a faster pace than a group. */
async function inPrivate(skills = {}, files?) {
  const fake = await startFake("telegram");
  const telegram = { ...fake.settings, channels: [fake.users.owner] };
  return { fake, sandbox: new Sandbox({ ...chatSettings(fake), telegram, skills }, files) };
}

it("applies, discards and takes a reply on cards from before a restart", async () => {
  const saved = `\ufeff${DEPLOY.replaceAll("\n", "\r\n")}`;
  const { fake, sandbox } = await inPrivate({}, { "devops/deploy/SKILL.md": saved });
  const first = await serve(sandbox, fake);
  const ids = [];
  for (const request of [patch("2 replicas", "3 réplicas 🚀"), create("unwanted"), create("notes")])
    ids.push((await sandbox.propose(request)).id);
  const [edit, unwanted, notes] = await Promise.all(ids.map((id) => seen(fake, id)));
  expect(sandbox.files()).toEqual({ "devops/deploy/SKILL.md": saved });
  expect(await first.stop()).toBe(0);

  await serve(sandbox, fake);
  await fake.tap(edit, "Apply");
  await fake.tap(unwanted, "Discard");
  await fake.reply(notes, "Yes!");
  const closed = await Promise.all(ids.map((id) => seen(fake, id, "by owner via telegram")));
  expect(closed.map(({ text }) => text.split("\n")[0])).toEqual([
    "✅ Skill change applied · deploy",
    "🗑 Skill change discarded · unwanted",
    "✅ Skill change applied · notes",
  ]);
  expect(closed.map(labels)).toEqual(ids.map(() => ["Diff", "Undo"]));
  expect(fake.messages()).toHaveLength(3);
  expect(sandbox.files()).toEqual({
    "devops/deploy/SKILL.md": saved.replace("2 replicas", "3 réplicas 🚀"),
    "notes/SKILL.md": create("notes").content,
  });
});

it("says what it gates and who may approve, refuses a stranger in private, and comes back after a 409", async () => {
  const fake = await startFake("telegram");
  const sandbox = new Sandbox(chatSettings(fake));
  const gateway = await serve(sandbox, fake);
  expect(logOf(gateway)).toContain(`Gating the store "default" (${sandbox.store}): confirm.`);
  expect(logOf(gateway)).toContain("On telegram, these may approve: owner, oncall.");
  expect(logOf(gateway)).not.toContain("warn:");

  const card = await seen(fake, (await sandbox.propose(REPLICAS)).id);
  const { stranger } = fake.users;
  const refusal = await answerTo(fake, () => fake.tap(card, "Apply", { user: stranger }), stranger);
  expect(refusal).toContain("not an approver");
  expect(fake.calls.filter((method) => method === "sendMessage")).toHaveLength(1);
  expect([fake.messages(), sandbox.read()]).toEqual([[card], DEPLOY]);

  await eventually(() => expect(fake.connected()).toBe(true));
  fake.pollFromElsewhere();
  await logged(
    gateway,
    /warn: Another program read this Telegram bot's messages \(409\).*\ninfo: Connected to telegram/,
  );
  expect(await gateway.stop()).toBe(0);
  expect(gateway.stderr).not.toContain(fake.settings.token);
});

it("warns when chat is configured but everything is on auto", async () => {
  const { sandbox } = await inPrivate({ evolution_mode: "auto", rules: [{ skill: "sets-no-mode" }] });
  await logged(await serve(sandbox), /warn: .*every store is on "auto".*evolution_mode: confirm/);
});

it("tells chat of a change that readonly suppressed", async () => {
  const { fake, sandbox } = await inPrivate({ evolution_mode: "readonly" });
  await serve(sandbox, fake);
  expect(await sandbox.propose(REPLICAS)).toMatchObject({ success: true, suppressed: true });
  await seen(fake, "💾 1 skill change suppressed (skills.evolution_mode=readonly)", "deploy");
  expect(sandbox.read()).toBe(DEPLOY);
});

it("closes the card of a change that expires while it runs", async () => {
  const { fake, sandbox } = await inPrivate();
  await serve(sandbox, fake);
  const { id } = await sandbox.propose(REPLICAS);
  const card = await seen(fake, id);
  const { ledger } = await sandbox.gate();
  const change = ledger.changes.byId(id);
  await ledger.write(() => ledger.changes.save(change, { ...change, since: Date.now() - 8 * 86_400_000 }));

  expect(labels(await seen(fake, id, "expired", "can no longer be applied"))).toEqual(["Diff", "Undo"]);
  expect(await answerTo(fake, () => fake.tap(card, "Apply"))).toContain("has expired");
  expect(sandbox.read()).toBe(DEPLOY);
});

it("applies a change by a tap in an emulator written by others", async () => {
  const { server, token } = await startTelegramEmulator();
  const sandbox = new Sandbox({
    approvers: { owner: { telegram: 11 } },
    telegram: { token, api_url: server.config.apiURL, channels: 11 },
  });
  await serve(sandbox);
  await sandbox.propose(REPLICAS);
  const posted = await eventually(() => server.storage.botMessages[0] ?? expect.fail("No card."));
  const owner = server.getClient(token, { userId: 11, chatId: 11 });
  const [apply] = posted.message.reply_markup.inline_keyboard[0];
  await owner.sendCallback(owner.makeCallbackQuery(apply.callback_data, { message: { message_id: posted.messageId } }));
  await eventually(() => expect(posted.message.text).toContain("Applied by owner"));
  expect(sandbox.read()).toBe(DEPLOY.replace("2 replicas", "3 replicas"));
});
