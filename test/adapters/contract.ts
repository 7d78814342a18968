import { describe, expect, it } from "vitest";
import type { Card } from "../../src/chat/adapter.js";
import type { FakePlatform } from "../fakes/platform.js";
import { acknowledge, card, eventually, type Harness, useHarness } from "./harness.js";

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
  "one long line of code": (size) => card({ code: ["x".repeat(size)] }),
  "one long literal": (size) => card({ lines: [[{ literal: "&".repeat(size) }]] }),
  "many short lines": (size) => card({ lines: lines(size, "a.md").map((literal) => [{ strong: "+" }, { literal }]) }),
};

/** What every adapter promises, checked through its real SDK against its platform's fake. */
export function adapterContract(startFake: () => Promise<FakePlatform>) {
  describe("the adapter contract", () => {
    let chat: Harness<FakePlatform>;
    useHarness(startFake, (harness) => {
      chat = harness;
    });

    describe("sending", () => {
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

      it("uploads a file's exact text in answer to a card", async () => {
        await chat.start();
        const { id } = await chat.post();
        const file = { name: "a1b2c3.patch", text: "--- a/SKILL.md\r\n+++ b/SKILL.md\n+日本語 😀 ```\n" };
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
          card({ footer: [["Reason ", { literal: text }]] }),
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
    });

    describe("listening", () => {
      it("reports a tap with who, where and which card, whatever its payload", async () => {
        await chat.start();
        const { users } = chat.fake;
        const message = await chat.post();
        await chat.fake.tap(message, "Discard");
        await chat.fake.tapPayload(message, "on no button", { user: users.stranger });
        const tap = { kind: "tap", message: message.id, place: chat.main, direct: false };
        expect(await chat.heard(2)).toMatchObject([
          { ...tap, user: { id: users.owner }, payload: "discard:a1b2c3:1" },
          { ...tap, user: { id: users.stranger }, payload: "on no button" },
        ]);
        expect(chat.events[0].place.thread).toBeUndefined();
      });

      it("reports a command's text", async () => {
        await chat.start();
        await chat.fake.command("show a1b2c3", { user: chat.fake.users.oncall });
        expect(await chat.heard(1)).toMatchObject([
          {
            kind: "command",
            text: "show a1b2c3",
            user: { id: chat.fake.users.oncall },
            place: chat.main,
            direct: false,
          },
        ]);
      });

      it("reports a reply with the card it answers, and none of its own messages", async () => {
        await chat.start();
        const message = await chat.post();
        await chat.fake.reply(message, "no, a < b & c");
        expect(await chat.heard(1)).toMatchObject([
          { kind: "message", text: "no, a < b & c", replyTo: message.id, place: chat.main, direct: false },
        ]);
      });

      it("holds a private conversation", async () => {
        await chat.start();
        await chat.fake.say("hello", { channel: "direct" });
        const [hello] = await chat.heard(1);
        expect(hello).toMatchObject({ kind: "message", text: "hello", user: { id: chat.fake.users.owner } });
        expect(hello).not.toHaveProperty("replyTo", expect.anything());
        await chat.fake.command("review", { channel: "direct" });
        await chat.fake.tap(await chat.post(card(), hello.place), "Apply", { channel: "direct" });
        const direct = { direct: true, place: { channel: hello.place.channel } };
        expect(await chat.heard(3)).toMatchObject([direct, direct, direct]);
      });

      it.each(["tap", "command"])("gives the sender of a %s its note and its answer", async (kind) => {
        await chat.start();
        const user = chat.fake.users.stranger;
        chat.handle = async (event) => {
          await event.acknowledge("You are not an approver.");
          await event.answer(["Ask about ", { literal: "<b> & @everyone" }]);
        };
        const message = await chat.post();
        await (kind === "tap" ? chat.fake.tap(message, "Apply", { user }) : chat.fake.command("review", { user }));
        await eventually(() =>
          expect(chat.fake.answers(user)).toEqual([
            expect.stringContaining("You are not an approver."),
            expect.stringContaining("Ask about <b> & @everyone"),
          ]),
        );
        expect(chat.fake.answers(chat.fake.users.owner)).toEqual([]);
        expect(chat.fake.messages()).toEqual([message]);
      });

      it("answers the sender of a reply", async () => {
        await chat.start();
        chat.handle = (event) => event.answer(["Reply with apply or discard."]);
        await chat.fake.reply(await chat.post(), "hmm");
        await eventually(() => expect(chat.fake.answers()).toEqual([expect.stringContaining("apply or discard")]));
      });

      it("opens a form and reports its text, if it says that it has forms", async () => {
        await chat.start();
        chat.handle = (event) =>
          event.kind === "tap" && event.ask && event.text === undefined
            ? event.ask({ title: "Discard", label: "Why?", payload: "reason:a1b2c3:1" })
            : acknowledge(event);
        const message = await chat.post();
        await chat.fake.tap(message, "Discard");
        const [tap] = await chat.heard(1);
        expect(tap.kind === "tap" && tap.ask !== undefined).toBe(chat.adapter.traits.forms);
        if (!chat.adapter.traits.forms) return;
        await chat.fake.submitForm("Too vague");
        expect((await chat.heard(2))[1]).toMatchObject({
          kind: "tap",
          message: message.id,
          place: chat.main,
          payload: "reason:a1b2c3:1",
          text: "Too vague",
        });
      });

      it("does not hold back events behind a slow handler", async () => {
        await chat.start();
        chat.handle = (event) => acknowledge(event).then(() => new Promise(() => {}));
        await chat.fake.tap(await chat.post(), "Apply");
        await chat.fake.command("review");
        expect(await chat.heard(2)).toMatchObject([{ kind: "tap" }, { kind: "command" }]);
      });

      it("serves an old card after a restart, and hears nothing twice", async () => {
        await chat.start();
        const message = await chat.post();
        await chat.fake.tap(message, "Diff");
        await chat.adapter.stop();
        await eventually(() => expect(chat.fake.connected()).toBe(false));
        const restarted = chat.another();
        await chat.start(restarted);
        await chat.fake.tap(message, "Apply");
        expect(await chat.heard(2)).toMatchObject([{ payload: "diff:a1b2c3:1" }, { message: message.id }]);
        await restarted.update(message.id, card({ buttons: [] }));
        expect(chat.seen(message.id).buttons).toEqual([]);
      });
    });

    describe("failing", () => {
      const file = { name: "a.patch", text: "+a\n" };
      const badTokens = () =>
        Object.fromEntries(chat.tokens().map(([key, token]) => [key, `${token.slice(0, -4)}0bad`]));

      it.each([
        [429, { kind: "throttled", retryAfterMs: expect.toSatisfy((ms) => ms >= 500 && ms <= 2000) }],
        [500, { kind: "unreachable" }],
      ] as const)("reports a %i, and sends again afterwards", async (status, failure) => {
        await chat.start();
        const { id } = await chat.post();
        chat.fake.fail(status);
        expect((await chat.refusal(chat.adapter.post(chat.main, card()))).failure).toEqual(failure);
        expect((await chat.refusal(chat.adapter.update(id, card({ buttons: [] })))).failure.kind).toBe(failure.kind);
        expect((await chat.refusal(chat.adapter.upload(chat.main, file))).failure.kind).toBe(failure.kind);
        chat.fake.fail("none");
        await eventually(() => chat.post());
        expect(chat.fake.messages()).toHaveLength(2);
      });

      it("never rejects an answer", async () => {
        await chat.start();
        await chat.fake.tap(await chat.post(), "Apply");
        const [tap] = await chat.heard(1);
        chat.fake.fail(500);
        await expect(tap.answer(["Applied."])).resolves.toBeUndefined();
      });

      it("reports a deleted card as gone", async () => {
        await chat.start();
        const message = await chat.post();
        chat.fake.deleteMessage(message);
        const error = await chat.refusal(chat.adapter.update(message.id, card({ buttons: [] })));
        expect(error.failure).toEqual({ kind: "message-gone" });
      });

      it("has no access to a missing channel, nor to one it was removed from until it is back", async () => {
        await chat.start();
        const { main, missing } = chat.fake.channels;
        chat.fake.setMember(main, false);
        for (const channel of [main, missing]) {
          expect((await chat.refusal(chat.adapter.post({ channel }, card()))).failure).toEqual({ kind: "no-access" });
        }
        chat.fake.setMember(main, true);
        expect(await chat.post()).toMatchObject({ channel: main });
      });

      it("reports a refused upload as rejected", async () => {
        await chat.start();
        chat.fake.refuseUploads();
        expect((await chat.refusal(chat.adapter.upload(chat.main, file))).failure).toEqual({ kind: "rejected" });
      });

      it("calls a bad token fatal", async () => {
        const starting = await chat.refusal(chat.another(badTokens()).start(chat.listener));
        const inspecting = await chat.refusal(chat.another(badTokens()).inspect([chat.main]));
        for (const error of [starting, inspecting]) {
          expect(error.failure).toEqual({ kind: "fatal" });
          expect(error.message).toMatch(/token/i);
        }
      });

      it("starts at the second try after an outage", async () => {
        chat.fake.fail(500);
        expect((await chat.refusal(chat.adapter.start(chat.listener))).failure).toEqual({ kind: "unreachable" });
        chat.fake.fail("none");
        await chat.start();
        await chat.fake.command("review");
        expect(await chat.heard(1)).toMatchObject([{ text: "review" }]);
      });

      it("reconnects by itself, and says so", async () => {
        await chat.start();
        chat.connections.length = 0;
        chat.fake.dropConnections();
        await eventually(() => {
          expect(chat.connections[0]).toEqual({ state: "reconnecting", problem: expect.stringMatching(/\w/) });
          expect(chat.connections.at(-1)).toEqual({ state: "connected" });
          expect(chat.fake.connected()).toBe(true);
        });
        await chat.fake.command("review");
        expect(await chat.heard(1)).toMatchObject([{ text: "review" }]);
      });

      it("stops while the platform is silent", async () => {
        await chat.start();
        chat.fake.fail("silence");
        await chat.adapter.stop();
        await eventually(() => expect(chat.fake.connected()).toBe(false));
        expect(chat.connections.map(({ state }) => state)).not.toContain("failed");
      });

      it("stops during a start that gets no answer", async () => {
        chat.fake.fail("silence");
        const starting = chat.refusal(chat.adapter.start(chat.listener));
        await chat.adapter.stop();
        await starting;
        expect(chat.fake.connected()).toBe(false);
      });
    });

    describe("inspecting", () => {
      it("names the bot and finds nothing wrong, without listening or posting", async () => {
        expect(await chat.adapter.inspect([chat.main, { ...chat.main, thread: chat.fake.thread }])).toMatchObject({
          bot: { id: expect.stringMatching(/\w/), name: expect.stringMatching(/\w/) },
          problems: [],
        });
        expect(chat.fake.connected()).toBe(false);
        expect(chat.fake.messages()).toEqual([]);
      });

      it("names a missing channel and one that the bot is not in", async () => {
        const { main, other, missing } = chat.fake.channels;
        chat.fake.setMember(other, false);
        const { problems } = await chat.adapter.inspect([main, missing, other].map((channel) => ({ channel })));
        chat.problems.push(...problems);
        expect(problems).toEqual([expect.stringContaining(missing), expect.stringContaining(other)]);
      });

      it("rejects during an outage", async () => {
        chat.fake.fail(500);
        expect((await chat.refusal(chat.adapter.inspect([chat.main]))).failure).toEqual({ kind: "unreachable" });
      });
    });
  });
}
