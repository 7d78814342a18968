import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { fits, renderCard } from "../../adapters/telegram/render.js";
import { fitted } from "../../src/chat/cards/card.js";
import { changeCard } from "../../src/chat/cards/change.js";
import { SendQueue } from "../../src/chat/delivery/send-queue.js";
import { discard } from "../../src/gate/decide/decide.js";
import { propose } from "../../src/gate/propose/propose.js";
import { PLATFORMS, startFake } from "../chat/in-process.js";
import { corpusRecords } from "../support/corpus.js";
import { Sandbox } from "../support/sandbox.js";

const by = { name: "owner", via: "cli" };
const nameOf = (path) => path.split("/").at(-1);

/** Each sample is a `put`, on a store that holds only what it names as `live`. */
async function expectAccepted(samples) {
  const sandbox = new Sandbox({ skills: { drift: "off" } }, {});
  const gate = await sandbox.gate();
  const platforms = [];
  for (const platform of PLATFORMS) {
    const fake = await startFake(platform, { spec: true });
    const adapter = fake.adapter();
    onTestFinished(() => adapter.stop());
    // discord.js holds itself to 50 requests a second.
    const outlet = new SendQueue({ burst: 1, everyMs: 22 }, new AbortController().signal);
    platforms.push({ fake, adapter, paced: (send) => outlet.send(() => send), messages: [] });
  }
  const drawn = (adapter, id) =>
    fitted(adapter, changeCard(gate, gate.ledger.changes.byId(id), { forms: adapter.traits.forms }));

  const ids = [];
  for (const { name, live, files } of samples) {
    if (live) sandbox.write(`${name}/SKILL.md`, live);
    const answer = await propose(gate, { action: "put", name, files }, { origin: "background_review" });
    // What the guard refuses has a card too.
    expect(answer.status === "pending" || answer.code === "dangerous", `${name}: ${answer.error}`).toBe(true);
    const { id } = answer;
    ids.push(id);
    await Promise.all(
      platforms.map(async ({ fake, adapter, paced, messages }) => {
        messages.push(await paced(() => adapter.post({ channel: fake.channels.main }, drawn(adapter, id))));
      }),
    );
    await discard(gate, id, { by, inBulk: true, reason: "Only a sample." });
    rmSync(join(sandbox.store, name), { recursive: true, force: true });
  }

  const expectShown = (fake, text) => {
    const shown = fake.messages();
    expect(shown).toHaveLength(ids.length);
    expect(shown.filter((card, index) => !card.text.includes(ids[index]) || !text.test(card.text))).toEqual([]);
    expect(shown.flatMap(({ live }) => live)).toEqual([]);
  };
  await Promise.all(
    platforms.map(async ({ fake, adapter, paced, messages }) => {
      expectShown(fake, /^@@ .*^[-+] |^Description .* lines not shown|^🛑 Skill change refused/ms);
      for (const [index, id] of ids.entries()) await paced(() => adapter.update(messages[index], drawn(adapter, id)));
      expectShown(fake, /^(Discarded by owner|Refused)/m);
    }),
  );
}

it("has a card for every skill, open and decided, that all three platforms take", async () => {
  const samples = corpusRecords("skills").map(({ path, files }) => ({ name: nameOf(path), files }));
  expect(samples).toHaveLength(578);
  await expectAccepted(samples);
});

it("has one for every edit", async () => {
  const samples = corpusRecords("edits").flatMap(({ path, revisions }) =>
    revisions
      .slice(1)
      .map((text, index) => ({ name: nameOf(path), live: revisions[index], files: { "SKILL.md": text } })),
  );
  expect(samples).toHaveLength(700);
  await expectAccepted(samples);
});

it("keeps a new skill's card to one screen, with Page on its first row", async () => {
  const sandbox = new Sandbox({ skills: { drift: "off" } }, {});
  const gate = await sandbox.gate();
  const texts: string[] = [];
  for (const { path, files } of corpusRecords("skills")) {
    const { id, status } = await propose(gate, { action: "put", name: nameOf(path), files }, { origin: "claude-code" });
    if (status !== "pending") continue;
    const card = fitted({ fits }, changeCard(gate, gate.changes.byId(id)));
    expect(card.buttons[0].map(({ label }) => label)).toContain("Page");
    texts.push(renderCard(card).text);
    await discard(gate, id, { by, inBulk: true });
  }
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  const [median, ninth] = [0.5, 0.9].map((share) => lengths[Math.floor(lengths.length * share)]);
  const withHost = texts.filter((text) => text.includes("New outside host")).length;
  console.log(`${texts.length} new skills: median ${median}, 9 in 10 up to ${ninth}, ${withHost} with a new host`);
  expect(median).toBeLessThan(1100);
  expect(texts.flatMap((text) => text.match(/^\+ +(?:try:|else:|[)\]}]+[;,]?)$/gm) ?? [])).toEqual([]);
});
