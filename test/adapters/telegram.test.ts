import { Api } from "grammy";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startTelegramFake, type TelegramFake } from "../fakes/telegram.js";
import { eventually } from "../support/sandbox.js";
import { card, type Harness, useHarness } from "./harness.js";

let chat: Harness<TelegramFake>;
useHarness(startTelegramFake, (harness) => {
  chat = harness;
});

const ownBot = expect.stringMatching(/agent's own bot token was probably reused.*Give skillgate its own bot/);

describe("messages", () => {
  it("takes /skills when bare or addressed to this bot, and other text as a message", async () => {
    await chat.start();
    const { botName, say } = chat.fake;
    await say("/skills@other_bot review");
    await say("/start@other_bot 123456");
    await say("/skills");
    await say(`/Skills@${botName.toUpperCase()}  discard a1b2c3 too\nvague `);
    await say("/skillset review");
    await say(`/start@${botName} 123456`);
    expect(await chat.heard(4)).toMatchObject([
      { kind: "command", text: "" },
      { kind: "command", text: "discard a1b2c3 too\nvague" },
      { kind: "message", text: "/skillset review" },
      { kind: "message", text: "/start 123456" },
    ]);
  });

  it("takes the bot's name for a mention only where it is one", async () => {
    await chat.start();
    const { mention, say } = chat.fake;
    const kept = [`s/${mention}/x/`, `ask ${mention}_two`, `me${mention}`];
    for (const text of [`${mention.toUpperCase()} /skills review`, ...kept]) await say(text);
    expect((await chat.heard(4)).map(({ text }) => text)).toEqual(["review", ...kept]);
  });

  it("passes on nothing anonymous, forwarded, written by a bot or without text", async () => {
    await chat.start();
    const text = "/skills apply a1b2c3";
    await chat.fake.send({ text, sender_chat: { id: Number(chat.main.channel), type: "supergroup" } });
    await chat.fake.send({ text, forward_origin: { type: "hidden_user", sender_user_name: "someone", date: 1 } });
    await chat.fake.send({ text, from: { id: 42, is_bot: true, first_name: "agent" } });
    await chat.fake.send({ sticker: {} });
    expect(chat.events).toEqual([]);
    expect(chat.problems).toEqual([expect.stringContaining("Remain anonymous")]);
  });

  it("takes neither a topic's opening for a card nor a chain of replies for a topic", async () => {
    await chat.start();
    await chat.fake.say("apply", { thread: chat.fake.thread });
    await chat.fake.send({ text: "apply", message_thread_id: 55 });
    const [inTopic, inChain] = await chat.heard(2);
    expect(inTopic).toMatchObject({ place: { thread: chat.fake.thread }, replyTo: undefined });
    expect(inChain.place).toEqual(chat.main);
  });

  it("adds /skills to the menu once, beside the bot's other commands", async () => {
    chat.fake.state.commands = [{ command: "weather", description: "Forecast" }];
    await chat.start();
    await eventually(() =>
      expect(chat.fake.state.commands).toMatchObject([{ command: "weather" }, { command: "skills" }]),
    );
    await chat.adapter.stop();
    await chat.start(chat.another());
    await chat.fake.command("review");
    expect(chat.fake.calls.filter((method) => method === "setMyCommands")).toHaveLength(1);
  });
});

describe("answers", () => {
  it("cuts a long alert and a long reply between characters", async () => {
    await chat.start();
    chat.handle = async (event) => {
      await event.acknowledge("😀".repeat(150));
      await event.answer([{ literal: "😀".repeat(3000) }]);
    };
    await chat.fake.tap(await chat.post(), "Apply");
    const cut = expect.stringMatching(/^😀+…$/u);
    await eventually(() => expect(chat.fake.answers()).toEqual([cut, cut]));
  });

  it("answers an unacknowledged tap with an alert alone", async () => {
    await chat.start();
    chat.handle = (event) => event.answer(["Already applied."]);
    await chat.fake.tap(await chat.post(), "Apply");
    expect(chat.fake.answers()).toEqual(["Already applied."]);
    expect(chat.fake.calls.filter((method) => method === "sendMessage")).toHaveLength(1);
  });

  it("reports a tap on a deleted card, and can still answer it", async () => {
    await chat.start();
    const message = await chat.post();
    chat.fake.deleteMessage(message);
    await chat.fake.tap(message, "Apply");
    expect(chat.events).toMatchObject([{ kind: "tap", message: message.id }]);
    await chat.events[0].answer(["Applied."]);
    expect(chat.problems).toEqual([]);
  });
});

describe("while the gateway is down", () => {
  it.each([
    [60, ["tap", "message"]],
    [200, ["message"]],
  ])("for %i s, it then hears %j", async (seconds, kinds) => {
    const message = await chat.post();
    void chat.fake.tap(message, "Apply");
    const replied = chat.fake.reply(message, "apply");
    chat.fake.advance(seconds * 1000);
    await chat.start();
    await replied;
    await chat.events[0].acknowledge();
    expect(chat.events.map(({ kind }) => kind)).toEqual(kinds);
    expect(chat.problems).toEqual([]);
  });

  it("hears nothing twice, even when stopped in the middle of a batch", async () => {
    await chat.start();
    const stopped = new Promise((resolve) => {
      chat.handle = async () => resolve(chat.adapter.stop());
    });
    void chat.fake.command("first");
    await stopped;
    chat.handle = async () => {};
    await chat.start(chat.another());
    await chat.fake.command("second");
    expect(chat.events).toMatchObject([{ text: "first" }, { text: "second" }]);
  });
});

describe("polling", () => {
  it("still hears after update ids restart at a lower number", async () => {
    await chat.start();
    await chat.fake.command("before");
    chat.fake.state.updates.nextId = 3;
    chat.fake.dropConnections();
    await eventually(() => expect(chat.connections).toHaveLength(3));
    await chat.fake.command("after");
    expect(chat.events).toMatchObject([{ text: "before" }, { text: "after" }]);
  });

  /** Another program calls `getUpdates` after each of these pauses, in seconds. */
  async function rivalPolls(...pauses: number[]) {
    const rival = new Api(chat.fake.settings.token, { apiRoot: chat.fake.settings.api_url });
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    let now = Date.now();
    for (const seconds of pauses) {
      await eventually(() => expect(chat.fake.connected()).toBe(true));
      const heard = chat.connections.length;
      now += seconds * 1000;
      vi.setSystemTime(now);
      await rival.getUpdates();
      await eventually(() => expect(chat.connections.length).toBeGreaterThan(heard));
    }
  }

  it("comes back after stray calls of getUpdates, close together or far apart", async () => {
    await chat.start();
    await rivalPolls(0, 5, 600);
    await chat.fake.command("review");
    expect(chat.events).toMatchObject([{ text: "review" }]);
    expect(chat.connections.at(1)).toEqual({ state: "reconnecting", problem: expect.stringContaining("409") });
    expect(chat.connections.at(-1)).toEqual({ state: "connected" });
  });

  it("gives way for good to a poller that lasts", async () => {
    await chat.start();
    await chat.fake.command("review");
    await rivalPolls(0, 45, 45, 45);
    expect(chat.connections.at(-1)).toEqual({ state: "failed", problem: ownBot });
    chat.fake.calls.length = 0;
    await chat.adapter.stop();
    expect(chat.fake.calls).toEqual([]);
  });

  it("leaves another program's webhook alone, and explains it", async () => {
    await chat.start();
    chat.fake.setWebhook("https://agent.example/hook");
    await eventually(() => expect(chat.connections.at(-1)).toEqual({ state: "failed", problem: ownBot }));
    const error = await chat.refusal(chat.another().start(chat.listener));
    expect(error).toMatchObject({ failure: { kind: "fatal" }, message: ownBot });
    expect((await chat.adapter.inspect([chat.main])).problems).toEqual([expect.stringContaining("webhook")]);
    expect(chat.fake.state.webhook).toBe("https://agent.example/hook");
  });

  it.each([429, 500] as const)("rides out a %i", async (status) => {
    await chat.start();
    chat.fake.fail(status);
    const sent = chat.fake.command("review");
    await eventually(() => expect(chat.connections).toHaveLength(2));
    chat.fake.fail("none");
    await sent;
    expect(chat.connections.map(({ state }) => state)).toEqual(["connected", "reconnecting", "connected"]);
    expect(chat.events).toMatchObject([{ text: "review" }]);
  });
});

describe("chats", () => {
  it("gives a migrated group's new id, and counts its old cards as gone", async () => {
    await chat.start();
    const old = { channel: chat.fake.channels.other };
    const { id } = await chat.post(card(), old);
    const channel = chat.fake.migrate(old.channel);
    expect((await chat.refusal(chat.adapter.post(old, card()))).failure).toEqual({ kind: "moved", channel });
    expect((await chat.refusal(chat.adapter.update(id, card()))).failure).toEqual({ kind: "message-gone" });
    expect((await chat.adapter.inspect([old])).problems).toEqual([expect.stringContaining(channel)]);
    await eventually(() => expect(chat.problems).toEqual([expect.stringContaining(channel)]));
    expect(chat.seen(await chat.adapter.post({ channel }, card(), { replyTo: id })).channel).toBe(channel);
  });

  it("has no access to a missing topic, a muted group or a person who blocked the bot", async () => {
    const { channels, users, state } = chat.fake;
    state.chats.get(channels.other).permissions.can_send_messages = false;
    chat.fake.setMember(users.owner, false);
    for (const place of [{ ...chat.main, thread: "99" }, { channel: channels.other }, { channel: users.owner }]) {
      expect((await chat.refusal(chat.adapter.post(place, card()))).failure).toEqual({ kind: "no-access" });
    }
  });

  it("inspects rights, topics and ids without polling", async () => {
    const { channels, users, state, botName } = chat.fake;
    state.addChat({ id: -1003, type: "supergroup", username: "public_group" }).permissions.can_send_messages = false;
    state.chats.get(channels.main).permissions.can_send_documents = false;
    const places = [channels.main, "-1003", "@public_group", users.owner].map((channel) => ({ channel }));
    const { bot, problems } = await chat.adapter.inspect([...places, { channel: channels.other, thread: "7" }]);
    expect(bot.link).toBe(`https://t.me/${botName}`);
    const expected = ["may not send files", "may not post", "Write -1003", "has no topics"];
    expect(problems).toEqual(expected.map((words) => expect.stringContaining(words)));
    expect(chat.fake.calls).not.toContain("getUpdates");
  });

  it("is slower in a group than in private", () => {
    expect(chat.adapter.pace({ channel: chat.fake.users.owner })).toEqual({ burst: 3, everyMs: 1000 });
    expect(chat.adapter.pace(chat.main)).toEqual({ burst: 3, everyMs: 3000 });
  });

  it("links no file name or command in the gate's own words, and sends half an emoji", async () => {
    const lines = [[{ strong: "SKILL.md changed" }, " see /skills review, ", { literal: "😀".slice(0, 1) }]];
    expect(await chat.post(card({ lines }))).toMatchObject({
      text: expect.stringContaining("SKILL.md changed see /skills review, \ufffd"),
      live: [],
    });
  });

  it("uploads under a name that cannot break its header", async () => {
    await chat.adapter.upload(chat.main, { name: 'a;b "c"\n.patch', text: "+a\n" });
    expect(chat.fake.messages()).toMatchObject([{ file: { name: "a_b__c__.patch" } }]);
  });
});

describe("settings", () => {
  it("takes an api_url with a trailing slash", async () => {
    const adapter = chat.another({ api_url: `${chat.fake.settings.api_url}/` });
    expect((await adapter.inspect([])).bot.name).toBe(chat.fake.botName);
  });

  it("calls a token of the wrong shape fatal", async () => {
    const error = await chat.refusal(chat.another({ token: "paste it here" }).inspect([]));
    expect(error).toMatchObject({ failure: { kind: "fatal" }, message: expect.stringContaining("@BotFather") });
  });

  it("blames another 404 on the address, and does not give up", async () => {
    const error = await chat.refusal(chat.another({ api_url: `${chat.fake.settings.api_url}/wrong` }).inspect([]));
    expect(error).toMatchObject({ failure: { kind: "unreachable" }, message: expect.stringMatching(/404.*api_url/) });
    expect(error.message).not.toContain("token");
  });

  it("names a refused connection, without the token", async () => {
    await chat.fake.close();
    expect((await chat.refusal(chat.adapter.post(chat.main, card()))).message).toContain("ECONNREFUSED");
  });
});

describe("the fake", () => {
  it("refuses what Telegram refuses, and links what Telegram links", async () => {
    const api = new Api(chat.fake.settings.token, { apiRoot: chat.fake.settings.api_url });
    await api.sendMessage(chat.main.channel, "@someone /go SKILL.md @kept", {
      entities: [{ type: "code", offset: 22, length: 5 }],
    });
    expect(chat.fake.messages()[0].live).toEqual(["@someone", "/go", "SKILL.md", "preview of SKILL.md"]);
    const tooLarge = [
      card({ code: ["x".repeat(4096)] }),
      card({ lines: Array.from({ length: 101 }, () => [{ literal: "a" }]) }),
      card({ buttons: [[{ label: "Apply", payload: "é".repeat(33) }]] }),
    ];
    for (const each of tooLarge) {
      expect((await chat.refusal(chat.adapter.post(chat.main, each))).failure).toEqual({ kind: "rejected" });
    }
    expect(chat.fake.violations.splice(0)).toHaveLength(3);
  });
});
