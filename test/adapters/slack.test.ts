import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { startSlackFake } from "../fakes/slack.js";
import { eventually } from "../support/sandbox.js";
import { acknowledge, card, type Harness, useHarness } from "./harness.js";

let chat: Harness<Awaited<ReturnType<typeof startSlackFake>>>;
useHarness(startSlackFake, (harness) => {
  chat = harness;
});

const patch = { name: "a1b2c3.patch", text: "+a\n" };
const states = () => chat.connections.map(({ state }) => state);
const socketRequests = () => chat.fake.calls.filter((method) => method === "apps.connections.open").length;

describe("messages", () => {
  it("hears a retried event once", async () => {
    await chat.start();
    await chat.fake.reply(await chat.post(), "apply");
    expect(await chat.fake.retryEvent()).toBe(true);
    await chat.fake.say("next");
    expect(await chat.heard(2)).toMatchObject([{ text: "apply" }, { text: "next" }]);
  });

  it("hears neither bots, edits nor its own uploads, but a reply that is also sent to the channel", async () => {
    await chat.start();
    const message = await chat.post();
    await chat.adapter.upload(chat.main, patch, { replyTo: message.id });
    await chat.fake.reply(message, "apply", { event: { bot_id: "B0OTHER" } });
    await chat.fake.reply(message, "apply", { event: { subtype: "message_changed" } });
    const broadcast = { subtype: "thread_broadcast", parent_user_id: undefined, root: { user: "U0BOT" } };
    await chat.fake.reply(message, "diff", { event: broadcast });
    expect(await chat.heard(1)).toMatchObject([{ text: "diff", replyTo: message.id }]);
  });

  it("gives back what was typed, without a mention of the bot", async () => {
    await chat.start();
    await chat.fake.say("no: see https://example.com/?a=1&b=2 and &lt;");
    await chat.fake.say("", { event: { text: "<@U0BOT> not <http://a.example|a.example>" } });
    expect((await chat.heard(2)).map((event) => event.text)).toEqual([
      "no: see https://example.com/?a=1&b=2 and &lt;",
      "not a.example",
    ]);
  });

  it("never gives a person of another workspace a local id", async () => {
    await chat.start();
    const message = await chat.post();
    const guest = { user: chat.fake.users.owner, team: "T0GUEST" };
    chat.handle = (event) =>
      event.kind === "tap" && event.text === undefined
        ? event.ask({ title: "Discard", label: "Why?", payload: "reason" })
        : acknowledge(event);
    await chat.fake.tap(message, "Discard", guest);
    await chat.fake.submitForm("", guest);
    await chat.fake.command("review", guest);
    await chat.fake.reply(message, "apply", guest);
    await chat.fake.reply(message, "apply", { ...guest, event: { team: undefined, user_team: undefined } });
    const ids = (await chat.heard(5)).map((event) => event.user.id);
    expect(ids).toEqual([...Array(4).fill("T0GUEST:U0OWNER"), "unknown:U0OWNER"]);
  });
});

describe("on Enterprise Grid", () => {
  const lookUps = () => chat.fake.calls.filter((method) => method === "users.info");

  async function idsOnEveryPath(sender?) {
    chat.handle = (event) =>
      event.kind === "tap" && event.text === undefined
        ? event.ask({ title: "Discard", label: "Why?", payload: "reason" })
        : acknowledge(event);
    const message = await chat.post();
    await chat.fake.command("whoami", sender);
    await chat.fake.tap(message, "Discard", sender);
    await chat.fake.submitForm("", sender);
    await chat.fake.reply(message, "apply", sender);
    await chat.heard(4);
    return new Set(chat.events.splice(0).map(({ user }) => user.id));
  }

  it.each(["T0SIBLING", "E0GRID"])("a member at home in %s has one id, which no outsider gets", async (home) => {
    chat.fake.joinGrid({ U0OWNER: home });
    await chat.start();
    expect(await idsOnEveryPath()).toEqual(new Set(["U0OWNER"]));
    expect(await idsOnEveryPath({ team: "T0GUEST" })).toEqual(new Set(["T0GUEST:U0OWNER"]));
    expect(await idsOnEveryPath({ team: "T0GUEST", user: "U0GUEST" })).toEqual(new Set(["T0GUEST:U0GUEST"]));
    expect(lookUps()).toHaveLength(home === "E0GRID" ? 2 : 3);
    expect(chat.problems).toEqual([]);
  });

  it("lets nobody in, and names the scope, when the app may not look a person up", async () => {
    chat.fake.removeScope("users:read");
    expect((await chat.adapter.inspect([])).problems).toEqual([]);
    chat.fake.joinGrid({ U0OWNER: "T0SIBLING" });
    const remedy = [expect.stringMatching(/users:read.*reinstall/)];
    expect((await chat.adapter.inspect([])).problems).toEqual(remedy);
    await chat.start();
    await chat.fake.tap(await chat.post(), "Apply");
    expect([chat.events[0].user.id, chat.problems]).toEqual(["T0SIBLING:U0OWNER", remedy]);
  });

  it("looks again after an outage", async () => {
    chat.fake.joinGrid({ U0OWNER: "T0SIBLING" });
    await chat.start();
    const message = await chat.post();
    for (const how of [500, "none"] as const) {
      chat.fake.fail(how);
      await chat.fake.tap(message, "Apply");
    }
    expect(chat.events.map(({ user }) => user.id)).toEqual(["T0SIBLING:U0OWNER", "U0OWNER"]);
  });
});

describe("threads", () => {
  it("puts a file in the card's thread, and the card keeps its id and place", async () => {
    await chat.start();
    const message = await chat.post();
    await chat.adapter.upload(chat.main, patch, { replyTo: message.id });
    expect(chat.fake.messages()[1]).toMatchObject({ thread: message.id.split(":")[1], file: patch });
    await chat.fake.tap(message, "Apply");
    await chat.fake.reply(message, "apply");
    const [tap, reply] = await chat.heard(2);
    expect(tap).toMatchObject({ message: message.id });
    expect([tap.place, reply.place]).toEqual([chat.main, chat.main]);
  });

  it("answers a reply inside its thread", async () => {
    await chat.start();
    const message = await chat.post();
    await chat.fake.reply(message, "hmm");
    await (await chat.heard(1))[0].answer(["Reply with apply or discard."]);
    expect(chat.fake.answerThread()).toBe(message.id.split(":")[1]);
  });

  it("asks in the card's thread after a reply, and stays there after a tap on that question", async () => {
    await chat.start();
    const { id } = await chat.post();
    const question = chat.seen(await chat.adapter.post(chat.main, card(), { replyTo: id }));
    expect(question.thread).toBe(id.split(":")[1]);
    await chat.fake.tap(question, "Apply");
    const [tap] = await chat.heard(1);
    expect([tap.message, tap.place]).toEqual([question.id, chat.main]);
    await tap.answer(["Applied."]);
    expect(chat.fake.answerThread()).toBe(question.thread);
    const next = await chat.adapter.post(tap.place, card(), { replyTo: question.id, beside: true });
    expect(chat.seen(next).thread).toBe(question.thread);
  });

  it("asks in the channel after a tap on a card there", async () => {
    const { id } = await chat.post();
    const question = chat.seen(await chat.adapter.post(chat.main, card(), { replyTo: id, beside: true }));
    expect(question).not.toHaveProperty("thread");
    expect(question.buttons).toHaveLength(3);
  });

  it("keeps a configured thread's cards inside it, and takes no talk there for a reply to one", async () => {
    await chat.start();
    const place = { ...chat.main, thread: chat.fake.thread };
    const message = await chat.post(card(), place);
    await chat.fake.reply(message, "yes", { event: { parent_user_id: undefined } });
    await chat.fake.reply(message, "yes");
    const [unnamedParent, named] = await chat.heard(2);
    expect(unnamedParent.replyTo).not.toBe(message.id);
    expect(named).toMatchObject({ place, replyTo: undefined });
    const question = chat.seen(await chat.adapter.post(place, card(), { replyTo: message.id }));
    expect(question).toMatchObject(place);
  });

  it.each(["deleteMessage", "lockThread"])("replies in the channel after %s", async (mishap) => {
    const message = await chat.post();
    chat.fake[mishap](message);
    const reply = await chat.adapter.post(chat.main, card(), { replyTo: message.id });
    await chat.adapter.upload(chat.main, patch, { replyTo: message.id });
    expect(chat.seen(reply).thread).toBeUndefined();
    expect(chat.fake.messages().at(-1)).not.toHaveProperty("thread");
  });
});

describe("answers and forms", () => {
  it("answers a command in a channel that the bot is not in", async () => {
    await chat.start();
    chat.fake.setMember(chat.main.channel, false);
    chat.handle = (event) => event.acknowledge("Not here.").then(() => event.answer(["You are U0OWNER."]));
    await chat.fake.command("whoami");
    await eventually(() => expect(chat.fake.answers()).toEqual(["Not here.", "You are U0OWNER."]));
  });

  it("goes on answering when the response URL is used up, and cuts an answer that is too long", async () => {
    await chat.start();
    await chat.fake.command("apply all");
    const [command] = await chat.heard(1);
    for (const word of ["1", "2", "3", "4", "5", "😀".repeat(20_000)]) await command.answer([{ literal: word }]);
    expect(chat.fake.answers()).toEqual(["1", "2", "3", "4", "5", expect.stringMatching(/^(😀)+…$/u)]);
  });

  it("takes a form with a long title and an empty answer", async () => {
    await chat.start();
    await chat.fake.tap(await chat.post(), "Discard");
    const [tap] = await chat.heard(1);
    await tap.ask({ title: "Discard the change 20260507-a1b2c3", label: "Why?", payload: "reason" });
    await chat.fake.submitForm("");
    expect((await chat.heard(2))[1]).toMatchObject({ payload: "reason", text: "" });
  });

  it("says so when a form does not open", async () => {
    await chat.start();
    const message = await chat.post();
    chat.fake.revoke("bot_token");
    chat.handle = (tap) => tap.ask({ title: "Discard", label: "Why?", payload: "reason" });
    await chat.fake.tap(message, "Discard");
    await eventually(() => expect(chat.fake.answers()).toEqual([expect.stringContaining("nothing was decided")]));
    expect(chat.problems).toEqual([expect.stringContaining("slack.bot_token")]);
  });
});

describe("sending", () => {
  it("pings an approver from another organisation", async () => {
    expect((await chat.post(card({ mentions: ["T0GUEST:U0GUEST"] }))).pings).toEqual(["U0GUEST"]);
  });

  it("takes half an emoji, a long title, and a patch too large for a snippet", async () => {
    expect((await chat.post(card({ title: "cut \ud83d" }))).text).toContain("cut \ufffd");
    expect((await chat.post(card({ title: "x".repeat(151) }))).text).toContain("x".repeat(151));
    const large = { name: "a.patch", text: "+a\n".repeat(400_000) };
    await chat.adapter.upload(chat.main, large);
    expect(chat.fake.messages().at(-1).file.text).toHaveLength(large.text.length);
  });

  it("refuses what Slack would, without asking it", async () => {
    const tooMany = card({ footer: Array(50).fill(["a"]) });
    const attempts = [chat.adapter.post(chat.main, tooMany), chat.adapter.upload(chat.main, { name: "a", text: "" })];
    for (const error of await Promise.all(attempts.map((attempt) => chat.refusal(attempt)))) {
      expect(error.failure).toEqual({ kind: "rejected" });
    }
    expect(chat.fake.calls).toEqual([]);
  });

  it.each([429, 500, "silence"] as const)("tries once, and gives up, on %s", async (how) => {
    chat.fake.fail(how);
    const error = await chat.refusal(chat.adapter.post(chat.main, card()));
    expect(error.failure.kind).toBe(how === 429 ? "throttled" : "unreachable");
    expect(chat.fake.calls).toEqual(["chat.postMessage"]);
  });
});

describe("the connection", () => {
  it.each(["warning", "refresh_requested"])("is renewed on a %s without a gap or an alarm", async (reason) => {
    await chat.start();
    const message = await chat.post();
    for (const round of [1, 2]) {
      chat.fake.requestRefresh(reason);
      // The fake fails a tap that finds no socket, or whose socket closes on it.
      do await chat.fake.tap(message, "Diff");
      while (chat.fake.sockets() < 2);
      await chat.fake.tap(message, "Diff");
      await chat.fake.tap(message, "Diff");
      chat.fake.requestRefresh();
      await eventually(() => expect([chat.fake.sockets(), socketRequests()]).toEqual([1, round + 1]));
    }
    await chat.fake.command("review");
    expect([states(), chat.problems]).toEqual([["connected"], []]);
  });

  it.each([500, "no greeting"] as const)("keeps the old socket when its renewal meets %s", async (how) => {
    await chat.start();
    if (how === "no greeting") chat.fake.setGreeting(false);
    else chat.fake.fail(how);
    chat.fake.requestRefresh("warning");
    await eventually(() => expect(states()).toContain("reconnecting"));
    await chat.fake.command("review");
    chat.fake.fail("none");
    chat.fake.setGreeting(true);
    await eventually(() => expect([states().at(-1), chat.fake.sockets()]).toEqual(["connected", 2]));
  });

  it("names the reason that Slack gives for a close", async () => {
    await chat.start();
    chat.fake.requestRefresh("too_many_websockets");
    await eventually(() => expect(chat.connections[1]?.problem).toContain("too_many_websockets"));
  });

  it.each([429, 500, "no greeting"] as const)("recovers after %s", async (how) => {
    await chat.start();
    if (how === "no greeting") chat.fake.setGreeting(false);
    else chat.fake.fail(how);
    chat.fake.dropConnections();
    await eventually(() => expect(states().slice(1, 3)).toEqual(["reconnecting", "reconnecting"]));
    chat.fake.fail("none");
    chat.fake.setGreeting(true);
    await eventually(() => expect(states().at(-1)).toBe("connected"));
    await chat.fake.command("review");
    expect(await chat.heard(1)).toMatchObject([{ text: "review" }]);
  });

  it("fails with the remedy when the app token is revoked", async () => {
    await chat.start();
    chat.fake.revoke("app_token");
    chat.fake.dropConnections();
    const failed = { state: "failed", problem: expect.stringContaining("slack.app_token") };
    await eventually(() => expect(chat.connections.at(-1)).toEqual(failed));
    expect(socketRequests()).toBe(2);
  });

  it("warns of a second process on the same app", async () => {
    await chat.start();
    await chat.start(chat.another());
    expect(chat.problems).toEqual([expect.stringContaining("2 connections")]);
  });

  it("prints nothing, and lets the process end when stopped during an outage", async () => {
    const script = `
      const { createSlackAdapter } = await import("./dist/adapters/slack/adapter.js");
      const { bot_token: botToken, app_token: appToken, api_url: apiUrl } = JSON.parse(process.argv[1]);
      const adapter = createSlackAdapter({ botToken, appToken, apiUrl });
      await adapter.start({ onConnection: ({ problem }) => problem?.includes("HTTP 500") && adapter.stop() });`;
    const args = ["--input-type=module", "-e", script, JSON.stringify(chat.fake.settings)];
    const ended = promisify(execFile)(process.execPath, args, { timeout: 50_000 });
    await eventually(() => expect(chat.fake.connected()).toBe(true));
    chat.fake.requestRefresh();
    chat.fake.fail(500);
    expect(await ended).toEqual({ stdout: "", stderr: "" });
  });
});

describe("checking the set-up", () => {
  it.each([
    ["app_token", ""],
    ["app_token", "xapp-wrong"],
    ["app_token", "xoxb-fake-bot-token"],
    ["bot_token", ""],
    ["bot_token", "xoxb-fake-bot-token\nmore"],
    ["bot_token", "xapp-1-A0APP-fake-app-token"],
  ])("names %s when it is %j", async (key, token) => {
    const adapter = chat.another({ [key]: token });
    for (const attempt of [() => adapter.start(chat.listener), () => adapter.inspect([])]) {
      const error = await chat.refusal(attempt());
      expect(error).toMatchObject({ failure: { kind: "fatal" }, message: expect.stringContaining(`slack.${key}`) });
    }
  });

  it("names a missing scope and a missing thread, and links to the bot", async () => {
    chat.fake.removeScope("files:write");
    expect(await chat.adapter.inspect([{ ...chat.main, thread: "1600000000.000100" }])).toEqual({
      bot: { id: "U0BOT", name: "skillgate", link: "https://slack.com/app_redirect?app=A0APP&team=T0HOME" },
      problems: [expect.stringMatching(/files:write.*reinstall/), expect.stringContaining("thread_not_found")],
    });
  });
});
