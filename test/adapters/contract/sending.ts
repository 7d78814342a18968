import { expect, it } from "vitest";
import type { Card } from "../../../src/chat/adapter.js";
import type { FakePlatform } from "../../fakes/platform.js";
import { card, type Harness, useHarness } from "../harness.js";

const hostileTexts = [
  "@everyone @here @some_person",
  "<!channel> <@U0123ABC> <@400000000000000001> <#C0123ABC>",
  "https://example.com/a example.com [here](https://example.com) <https://example.com|here>",
  '<b>bold</b> </code></pre> <a href="https://example.com">x</a> &amp; &',
  "**bold** _slanted_ ~~struck~~ ||hidden|| # heading > quote \\",
  "``` @everyone https://example.com ```",
  "` @everyone https://example.com `` x`",
  "/skills apply all",
  "日本語 👩🏽 done",
];

/** A platform without an escape for backticks may space them out or swap them for a look-alike. */
const readable = (text: string) => text.replace(/[`ˋ｀'\u200b-\u200d\u2060]/g, "").trim();

const lines = (count: number, text: string) => Array.from({ length: count }, () => text);

const growingCards: Record<string, (size: number) => Card> = {
  "plain code": (size) => card({ code: lines(size, "+an ordinary line of a diff") }),
  "code that needs escaping": (size) => card({ code: lines(size, "+<&>```<&>") }),
  "code of wide characters": (size) => card({ code: lines(size, "+日本語😀😀") }),
  "one long line of Japanese": (size) => card({ code: ["語".repeat(size)] }),
  "one long line of code": (size) => card({ code: ["x".repeat(size)] }),
  "one long literal": (size) => card({ lines: [[{ literal: "&".repeat(size) }]] }),
  "many short lines": (size) => card({ lines: lines(size, "a.md").map((literal) => [{ strong: "+" }, { literal }]) }),
};

export function sending(startFake: () => Promise<FakePlatform>) {
  let chat: Harness<FakePlatform>;
  useHarness(startFake, (harness) => {
    chat = harness;
  });

  it("shows every part of a card, in order", async () => {
    await chat.start();
    const message = await chat.post();
    expect(message).toMatchObject({ channel: chat.fake.channels.main, edits: 0, live: [] });
    expect(message.text).toMatch(/change waiting.*Skill release-notes.*-old step\n\+new step.*Expires in 7 days/s);
    expect(message.buttons).toEqual([
      { label: "Apply", payload: "apply:a1b2c3:1" },
      { label: "Discard", payload: "discard:a1b2c3:1" },
      { label: "Diff", payload: "diff:a1b2c3:1" },
    ]);
  });

  it("takes a bare title, blank lines, and the most buttons with the longest payloads", async () => {
    await chat.start();
    const bare = await chat.post(card({ lines: [], code: [], footer: [], buttons: [] }));
    expect(bare.text).toContain("Skill change waiting");
    const five = [1, 2, 3, 4, 5];
    const buttons = five.map((row) => five.map((n) => ({ label: `${n}`, payload: `${row}${n}`.padEnd(64, "x") })));
    const full = await chat.post(card({ lines: [["a"], [], [{ literal: "" }]], code: ["", "+b", ""], buttons }));
    expect(full.buttons).toEqual(buttons.flat());
  });

  it("redraws a card in place and removes its buttons", async () => {
    await chat.start();
    const { id } = await chat.post();
    await chat.adapter.update(id, card({ title: "Applied", tone: "done", code: [], buttons: [] }));
    expect(chat.fake.messages()).toMatchObject([{ id, buttons: [], edits: 1, live: [] }]);
    expect(chat.seen(id).text).toContain("Applied");
    expect(chat.seen(id).text).not.toContain("new step");
  });

  it("counts an update that changes nothing as a success", async () => {
    await chat.start();
    const before = await chat.post();
    await chat.adapter.update(before.id, card());
    expect(chat.seen(before.id)).toMatchObject({ text: before.text, buttons: before.buttons });
  });

  it("keeps the cards of two channels apart", async () => {
    await chat.start();
    const first = await chat.post();
    const second = await chat.post(card(), { channel: chat.fake.channels.other });
    await chat.adapter.update(second.id, card({ buttons: [] }));
    expect(chat.fake.messages().map((message) => message.edits)).toEqual([0, 1]);
    expect(second.id).not.toBe(first.id);
  });

  it("pings exactly the users named, and only when it posts", async () => {
    const { owner, oncall, stranger } = chat.fake.users;
    const forged = `<@${stranger}> @everyone <!channel>`;
    const pinging = card({ mentions: [owner, oncall], subject: forged, lines: [[{ literal: forged }]] });
    expect(await chat.post(pinging)).toMatchObject({ pings: [owner, oncall], live: [] });
    const { id } = await chat.post();
    await chat.adapter.update(id, pinging);
    expect(chat.seen(id)).toMatchObject({ pings: [], live: [] });
  });

  it("notifies with the title, or with words that name the skill", async () => {
    expect((await chat.post()).notification).toMatch(/^Skill change waiting/);
    const message = await chat.post(card({ subject: `Patch release-notes ${"*".repeat(5000)}` }));
    expect(message.notification.slice(0, 60)).toContain("release-notes");
    expect(message.text).toContain("Skill change waiting");
  });

  it.each(["diff", "html", "md", "txt"])("uploads the exact text of a .%s in answer to a card", async (ending) => {
    await chat.start();
    const { id } = await chat.post();
    const file = { name: `a1b2c3.${ending}`, text: "--- a/SKILL.md\r\n+++ b/SKILL.md\n+日本語 😀 ```\n" };
    await chat.adapter.upload(chat.main, file, { replyTo: id });
    expect(chat.fake.messages().at(-1)).toMatchObject({ channel: chat.main.channel, file });
  });

  it("posts a reply to a card, and can update it", async () => {
    await chat.start();
    const { id } = await chat.post();
    const reply = await chat.adapter.post(chat.main, card({ title: "Page 1" }), { replyTo: id, key: "page-1" });
    await chat.adapter.update(reply, card({ title: "Page 2" }));
    expect(chat.seen(reply).text).toContain("Page 2");
    expect(chat.seen(id).edits).toBe(0);
  });

  it("posts, updates, uploads and hears taps in a thread", async () => {
    await chat.start();
    const place = { ...chat.main, thread: chat.fake.thread };
    const message = await chat.post(card(), place);
    await chat.fake.tap(message, "Apply", place);
    expect(await chat.heard(1)).toMatchObject([{ kind: "tap", message: message.id, place }]);
    await chat.adapter.update(message.id, card({ buttons: [] }));
    await chat.adapter.upload(place, { name: "a.patch", text: "+a\n" });
    expect(chat.seen(message.id)).toMatchObject({ ...place, edits: 1 });
    expect(chat.fake.messages().at(-1)).toMatchObject({ ...place, file: { name: "a.patch" } });
  });

  it.each(hostileTexts)("keeps %s as text", async (text) => {
    await chat.start();
    const cards = [
      card({ lines: [["Summary ", { literal: text }]] }),
      card({ code: [text, "+next"] }),
      card({ footer: [["Reason ", { literal: text }]], subject: text }),
    ];
    const { id } = await chat.post();
    for (const hostile of cards) {
      await chat.adapter.update(id, hostile);
      for (const message of [chat.seen(id), await chat.post(hostile)]) {
        expect(message.live).toEqual([]);
        expect(readable(message.text)).toContain(readable(text));
      }
    }
  });

  it.each(Object.entries(growingCards))("posts the largest card of %s that fits", async (_, grown) => {
    await chat.start();
    let [fitting, tooLarge] = [1, 50_000];
    expect(chat.adapter.fits(grown(tooLarge))).toBe(false);
    while (tooLarge - fitting > 1) {
      const size = Math.floor((fitting + tooLarge) / 2);
      if (chat.adapter.fits(grown(size))) fitting = size;
      else tooLarge = size;
    }
    expect(fitting).toBeGreaterThanOrEqual(20);
    const message = await chat.post(grown(fitting));
    expect(message.text).toContain("Expires in 7 days");
    await chat.adapter.update(message.id, { ...grown(fitting), buttons: [] });
    expect(chat.seen(message.id).buttons).toEqual([]);
  });

  it("has a pace that lets something through", () => {
    const { burst, everyMs } = chat.adapter.pace(chat.main);
    expect(burst).toBeGreaterThanOrEqual(1);
    expect(everyMs).toBeGreaterThanOrEqual(1000);
  });
}
