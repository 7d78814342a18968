import { describe, expect, test } from "vitest";
import { propose } from "../../src/gate/index.js";
import { CAUTION_LINE, create, DEPLOY, eventually, patch, skillText } from "../support/sandbox.js";
import { announcerDelay, DAY, HOUR, labels, MINUTE, messagesWith, PLATFORMS, startChat } from "./in-process.js";

const SKILLS = ["deploy", "review", "release", "triage", "backup"];
const LIST = "## Pitfalls\n\n- A cold cache is slow.\n";
const adding = (line, name = "deploy") => patch("is slow.\n", `is slow.\n${line}\n`, name);

describe.for(PLATFORMS)("on %s", (platform) => {
  test("sixty additions to five skills, over two weeks with the laptop shut, are cleared in eight taps", async () => {
    const chat = await startChat(
      platform,
      {},
      Object.fromEntries(SKILLS.map((name) => [`${name}/SKILL.md`, skillText(name, LIST)])),
    );
    await chat.stop();
    for (let n = 0; n < 60; n++) {
      await chat.propose(adding(`- Lesson ${n}.`, SKILLS[n % 5]));
      chat.skip((14 * DAY) / 60);
    }
    await chat.sandbox.json(["list"]);
    await chat.start();
    let taps = 0;
    const tap = async (label, ...texts) => {
      const message = await eventually(() => {
        const found = messagesWith(chat.fake, ...texts).findLast((each) =>
          labels(each).some((text) => label.test(text)),
        );
        return (
          found ?? Promise.reject(new Error(`No button ${label} in ${chat.fake.messages().map(({ text }) => text)}`))
        );
      });
      taps++;
      await chat.fake.tap(
        message,
        labels(message).findLast((text) => label.test(text)),
      );
    };

    await tap(/^Review .* again$/, "expired without a decision");
    await tap(/^1$/, "60 pending");
    for (const name of SKILLS) await tap(/^Apply 12$/, `12 skill changes together · ${name}`);

    await eventually(() => expect(chat.gate.changes.count()).toBe(0));
    expect(taps).toBeLessThanOrEqual(8);
    for (const [at, name] of SKILLS.entries()) {
      const lessons = Array.from({ length: 12 }, (_, n) => `- Lesson ${5 * n + at}.\n`);
      expect(chat.sandbox.read(`${name}/SKILL.md`)).toBe(skillText(name, LIST + lessons.join("")));
    }
  });

  test("a skill that is written file by file leaves one card, and makes no sound while it is written", async () => {
    const chat = await startChat(platform);
    const { id } = await chat.card(create("notes"));

    for (const name of ["a", "b", "c"]) {
      await chat.propose({
        action: "write_file",
        name: "notes",
        file_path: `references/${name}.md`,
        file_content: "Text.\n",
      });
      await chat.wait(5000);
      await announcerDelay();
    }
    const meanwhile = chat.fake.messages().filter(({ isSilent }) => !isSilent);
    await chat.wait(MINUTE);
    await chat.seen(`${id} · revision 4`);

    expect(meanwhile.filter(({ buttons }) => buttons.length > 0)).toEqual([]);
    await eventually(() => expect(chat.fake.messages()).toHaveLength(1));
    expect(chat.fake.messages()[0].isSilent ?? false).toBe(platform !== "slack");
  });
});

test.for([
  ["somebody has answered", (chat, card) => chat.answerTo(() => chat.fake.reply(card, "hm"))],
  ["has stood for an hour", (chat) => chat.wait(HOUR)],
])("a card that %s stays when it is replaced", async ([, meanwhile]) => {
  const chat = await startChat("telegram");
  const { card } = await chat.card(create("notes"));
  await meanwhile(chat, card);

  await chat.card({ action: "write_file", name: "notes", file_path: "references/a.md", file_content: "Text.\n" });
  await announcerDelay();

  expect(chat.fake.messages().map(({ id }) => id)).toContain(card.id);
});

test("a skill's changes are one diff whose Apply is bound to those revisions, and a caution stays apart", async () => {
  const chat = await startChat("telegram");
  const ids = [];
  for (const line of ["- One.", "- Two.", "- Three.", CAUTION_LINE]) ids.push(await chat.propose(adding(line)));

  await chat.fake.command("review deploy");
  const together = await chat.seen("3 skill changes", "+ - One.\n+ - Two.\n+ - Three.");
  await chat.propose({ ...adding("- Two, and more."), revises: ids[1] });
  await chat.fake.tap(together, "Apply 3");

  await chat.seen("2 of 3 skill changes applied");
  expect(together.text).not.toContain("curl");
  expect(chat.sandbox.read()).toBe(`${DEPLOY}- One.\n- Three.\n`);
  expect(ids.map(chat.state)).toEqual(["applied", "pending", "applied", "pending"]);
});

test("a skill's changes together still say which of their commands were run", async () => {
  const chat = await startChat("telegram");
  const executions = [{ script: "make warm-cache", result: "succeeded" }];
  for (const [id, line] of ["- Run `make warm-cache`.", "- Run `make drain`."].entries()) {
    const session = { agent: "codex", id: `${id}`, read: async () => ({ executions, isComplete: true }) };
    await propose(chat.gate, adding(line), { origin: "codex", session });
  }
  await chat.fake.command("review deploy");

  const { text } = await chat.seen("2 skill changes together");
  expect(text).toContain("? make drain was not run · ✓ make warm-cache");
});

test("a skill's changes can be read on one page, and taken one by one", async () => {
  const chat = await startChat("telegram");
  const ids = [(await chat.card(adding("- One."))).id, (await chat.card(adding("- Two."))).id];
  await chat.fake.command("review deploy");
  const together = await chat.seen("2 skill changes together");

  await chat.fake.tap(together, "Page");
  await eventually(() => expect(chat.fake.messages().at(-1).file.text).toMatch(/One\.[\s\S]*Two\./));
  await chat.fake.tap(together, "One by one");
  await eventually(() => expect(messagesWith(chat.fake, ids[0], "+ - One.")).toHaveLength(2));
  await chat.fake.tap(await chat.seen(ids[0], "+ - One."), "Discard");

  await eventually(() => expect(messagesWith(chat.fake, ids[1], "+ - Two.")).toHaveLength(2));
});

test("a conflict's card shows the two sides as sides, and has every exit", async () => {
  const chat = await startChat("discord");
  const { id } = await chat.card(patch("2 replicas", "3 replicas"));
  chat.sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("2 replicas", "5 replicas"));
  await chat.sandbox.json(["show", id]);

  const card = await chat.seen(id, "in conflict");

  expect(card.text).toContain(
    "in the store now\n│ 2. Deploy with 5 replicas.\n── Proposed\n│ 2. Deploy with 3 replicas.",
  );
  expect(labels(card)).toEqual(
    expect.arrayContaining(["Keep mine", "Take proposed", "Keep both", "Edit", "Send back"]),
  );
  await chat.fake.tap(card, "Edit");
  await chat.fake.submitForm((await chat.fake.form()).value.replace("3 replicas", "4 replicas"));
  await chat.seen(`${id} · revision 2`, "- 2. Deploy with 5 replicas.\n+ 2. Deploy with 4 replicas.");
});

test("with one approver, nothing is said that a redrawn card says already", async () => {
  const chat = await startChat("telegram", (fake) => ({ approvers: { owner: { telegram: fake.users.owner } } }));
  const { id, card } = await chat.card();

  await chat.fake.reply(card, "y");
  await chat.fake.tap(await chat.seen(id, "applied"), "Undo");
  await chat.seen(id, "undone");
  await chat.wait(MINUTE);
  await announcerDelay();

  expect([chat.fake.messages().length, chat.fake.answers()]).toEqual([1, []]);
});
