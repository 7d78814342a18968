import { describe, expect, it } from "vitest";
import { OTHER_ROLE } from "../fakes/discord/world.js";
import { startDiscordFake } from "../fakes/discord.js";
import { eventually } from "../support/sandbox.js";
import { acknowledge, card, type Harness, useHarness } from "./harness.js";

let chat: Harness<Awaited<ReturnType<typeof startDiscordFake>>>;
useHarness(startDiscordFake, (harness) => {
  chat = harness;
});

const discard = {
  name: "discard",
  description: "Discard a change",
  parameters: [
    { name: "id", description: "The change", required: false },
    { name: "reason", description: "Why", required: false },
  ],
};
const registrations = () => chat.fake.requests.filter((request) => /^POST .*\/commands$/.test(request));

describe("/skills", () => {
  it("leaves other commands alone, and is registered again only when it differs", async () => {
    chat.fake.world.commands.push({ id: "1", type: 1, name: "weather", description: "Another program's" });
    await chat.start();
    await chat.start(chat.another());
    expect(registrations()).toHaveLength(1);
    chat.listener.commands = [discard];
    await chat.start(chat.another());
    expect(chat.fake.world.commands).toMatchObject([{ name: "weather" }, { options: [{ name: "discard" }] }]);
  });

  it("puts options in the parameters' order, and refuses a gap", async () => {
    chat.listener.commands = [discard];
    await chat.start();
    await chat.fake.commandWith("discard", { reason: "all wrong" });
    await chat.fake.commandWith("discard", { reason: "too vague", id: "a1b2c3" });
    await chat.fake.command("discard");
    expect(await chat.heard(2)).toMatchObject([{ text: "discard a1b2c3 too vague" }, { text: "discard" }]);
    expect(chat.fake.answers()).toEqual(['Fill in "id" as well.']);
  });

  it("completes an option, telling the core who asks and where", async () => {
    const queries = [];
    chat.listener.suggest = (query) => {
      queries.push(query);
      return [{ label: "a1b2c3 release-notes", value: "a1b2c3" }];
    };
    await chat.start();
    const { thread, users } = chat.fake;
    expect(await chat.fake.autocomplete("show", "id", "a1", { thread })).toEqual({
      choices: [{ name: "a1b2c3 release-notes", value: "a1b2c3" }],
    });
    const place = { ...chat.main, thread };
    expect(queries).toEqual([
      { userId: users.owner, place, direct: false, command: "show", suggests: "change", typed: "a1" },
    ]);
  });

  it("thinks while the core works, and no longer", async () => {
    let finish;
    const work = new Promise<void>((resolve) => {
      finish = resolve;
    });
    chat.handle = (event) => acknowledge(event).then(() => work);
    await chat.start();
    await chat.fake.command("review");
    expect(chat.fake.thinking()).toBe(1);
    finish();
    await eventually(() => expect(chat.fake.thinking()).toBe(0));
    await chat.events[0].answer(["Late."]);
    expect(chat.fake.answers()).toEqual(["Late."]);
  });

  it("keeps answers in order, also those that nobody awaited", async () => {
    chat.handle = async (event) => {
      for (const sending of [event.acknowledge(), event.answer(["One."]), event.answer(["Two."])]) void sending;
    };
    await chat.start();
    await chat.fake.command("review");
    await eventually(() => expect(chat.fake.answers()).toEqual(["One.", "Two."]));
    expect(chat.fake.thinking()).toBe(0);
  });
});

describe("messages", () => {
  it("hears mentions and replies, with or without their text, and no other talk", async () => {
    await chat.start();
    const { thread } = chat.fake;
    const message = await chat.post();
    await chat.fake.chatter("lunch?");
    await chat.fake.replyWithoutPing(message, "yes");
    await chat.heard(1);
    await chat.fake.say("pair 1234", { thread });
    const [reply, mention] = await chat.heard(2);
    expect(reply).toMatchObject({ text: "", replyTo: message.id });
    expect(reply.place).toEqual(chat.main);
    expect(mention).toMatchObject({ text: "pair 1234", replyTo: undefined, place: { ...chat.main, thread } });
  });

  it("says what to do when its role was mentioned and Discord hides the words, and hears them otherwise", async () => {
    await chat.start();
    await chat.fake.mentionRole("lunch?", OTHER_ROLE);
    await chat.fake.mentionRole("pair 1234");
    await eventually(() => expect(chat.fake.answers()).toEqual([expect.stringContaining("pick the bot itself")]));
    chat.fake.world.roleMentionsAreReadable = true;
    await chat.fake.mentionRole("pair 5678");
    expect(await chat.heard(1)).toMatchObject([{ kind: "message", text: "pair 5678", place: chat.main }]);
    expect(chat.fake.answers()).toHaveLength(1);
  });

  it("takes a form that was left empty", async () => {
    chat.handle = (event) =>
      event.kind === "tap" && event.ask
        ? event.ask({ title: "Discard", label: "Why?", payload: "p" })
        : acknowledge(event);
    await chat.start();
    await chat.fake.tap(await chat.post(), "Discard");
    await chat.fake.submitForm("");
    expect((await chat.heard(2))[1]).toMatchObject({ payload: "p", text: "" });
  });
});

describe("sending without the socket", () => {
  it("drops a repeat of a post, but not its twin in another channel or its file", async () => {
    const options = { key: "a key that is longer than a nonce may be" };
    const first = await chat.adapter.post(chat.main, card(), options);
    expect(await chat.adapter.post(chat.main, card(), options)).toBe(first);
    await chat.adapter.post({ channel: chat.fake.channels.other }, card(), options);
    await chat.adapter.upload(chat.main, { name: "a.patch", text: "+a\n" }, options);
    expect(chat.fake.messages()).toHaveLength(3);
  });

  it.each([429, 500] as const)("tries once on a %i", async (status) => {
    chat.fake.fail(status);
    await chat.refusal(chat.adapter.post(chat.main, card()));
    expect(chat.fake.requests).toHaveLength(1);
  });

  it.each([
    [403, { code: 50013, message: "Missing Permissions" }, "no-access", /lacks a permission/],
    [403, { code: 40333, message: "internal network error" }, "unreachable", /firewall.*Cloudflare.*discord\.proxy/],
    [403, "<html>Sorry, you have been blocked</html>", "unreachable", /firewall.*HTTP 403/],
    [401, "<html>Sign in to this network</html>", "unreachable", /firewall.*HTTP 401/],
    [403, { code: 50278, message: "no mutual guilds" }, "no-access", /shares no server/],
    [403, { code: 200000, message: "Blocked by AutoMod" }, "rejected", /content filter/],
    [403, { code: 40004, message: "Sending is disabled" }, "no-access", /Sending is disabled \(40004\)/],
  ])("names the cause of a %i with %j, and sends again afterwards", async (status, body, kind, cause) => {
    chat.fake.refuseWith({ status, body });
    const { failure, message } = await chat.refusal(chat.adapter.post(chat.main, card()));
    expect([failure.kind, message]).toEqual([kind, expect.stringMatching(cause)]);
    chat.fake.refuseWith(undefined);
    expect(await chat.post()).toMatchObject(chat.main);
  });

  it("sends a refused token only once", async () => {
    chat.fake.world.token = "reset";
    for (const _ of [1, 2]) {
      expect((await chat.refusal(chat.adapter.post(chat.main, card()))).failure).toEqual({ kind: "fatal" });
    }
    expect(chat.fake.requests).toHaveLength(1);
  });

  it("posts to a thread named as a channel, and reopens it to edit", async () => {
    const { thread, world } = chat.fake;
    const { id } = await chat.post(card(), { channel: thread });
    world.channel(thread).thread_metadata.archived = true;
    await chat.adapter.update(id, card({ buttons: [] }));
    expect(chat.seen(id)).toMatchObject({ ...chat.main, thread, buttons: [] });
    world.channel(thread).thread_metadata = { archived: true, locked: true };
    expect((await chat.refusal(chat.adapter.update(id, card()))).failure).toEqual({ kind: "no-access" });
  });

  it("withdraws a card whose text Discord dropped, so that nobody applies blindly", async () => {
    chat.fake.world.setPermission(chat.main.channel, "EmbedLinks", false);
    expect(await chat.refusal(chat.adapter.post(chat.main, card()))).toMatchObject({
      failure: { kind: "no-access" },
      message: expect.stringContaining("Embed Links"),
    });
    expect(chat.fake.messages()).toEqual([]);
  });
});

describe("the gateway", () => {
  const failed = { state: "failed", problem: expect.stringMatching(/token/) };
  // Three of the SDK's half-second pauses between dials.
  const longEnoughToRedial = () => new Promise((resolve) => setTimeout(resolve, 1500));

  it.each([4004, 4014])("calls close code %i at the start fatal", async (code) => {
    chat.fake.gateway.refusing = code;
    expect((await chat.refusal(chat.adapter.start(chat.listener))).failure).toEqual({ kind: "fatal" });
  });

  it("leaves the retry of a failed start to the core", async () => {
    chat.fake.gateway.refusing = 4000;
    expect((await chat.refusal(chat.adapter.start(chat.listener))).failure).toEqual({ kind: "unreachable" });
    await longEnoughToRedial();
    expect(chat.fake.gateway.dials).toBe(1);
  });

  it("names the close that ends a start", async () => {
    chat.fake.gateway.refusing = 4008;
    expect((await chat.refusal(chat.adapter.start(chat.listener))).message).toContain("4008, RateLimited");
  });

  it.each([
    [4009, "4009, SessionTimedOut"],
    [undefined, "1006, cut off"],
  ])("names the close %s of a live connection", async (code, reason) => {
    await chat.start();
    chat.fake.gateway.disconnect(code);
    await eventually(() =>
      expect(chat.connections[1]).toEqual({ state: "reconnecting", problem: expect.stringContaining(reason) }),
    );
  });

  it("gives up after a fatal close", async () => {
    await chat.start();
    chat.fake.gateway.disconnect(4004);
    await eventually(() => expect(chat.connections.at(-1)).toEqual(failed));
    await longEnoughToRedial();
    expect(chat.fake.gateway.dials).toBe(1);
  });

  it("does not come back when stopped between two dials", async () => {
    chat.listener.onConnection = ({ state }) => state === "reconnecting" && chat.adapter.stop();
    await chat.start();
    chat.fake.dropConnections();
    await longEnoughToRedial();
    expect(chat.fake.gateway.dials).toBe(1);
  });

  it("resumes without a login, and hears the reply that it missed", async () => {
    await chat.start();
    const message = await chat.post();
    chat.fake.dropConnections();
    await chat.fake.reply(message, "yes");
    expect(await chat.heard(1)).toMatchObject([{ text: "yes" }]);
    expect(chat.fake.world.logins.remaining).toBe(999);
  });

  it.each([
    ["a request to reconnect", (gateway) => gateway.requestReconnect()],
    ["a server's restart", (gateway) => gateway.disconnect(1001)],
  ])("takes %s for routine, unless the next connection fails", async (_, renew) => {
    const { gateway } = chat.fake;
    await chat.start();
    renew(gateway);
    await eventually(() => expect(chat.connections).toEqual([{ state: "connected" }, { state: "connected" }]));
    expect([gateway.dials, chat.fake.world.logins.remaining]).toEqual([2, 999]);
    gateway.refusing = 4000;
    renew(gateway);
    await eventually(() => expect(chat.connections.at(-1).state).toBe("reconnecting"));
  });

  it("rations the last logins of the day", async () => {
    Object.assign(chat.fake.world.logins, { remaining: 110, reset_after: 50_000 });
    const { failure, message } = await chat.refusal(chat.adapter.start(chat.listener));
    expect(failure).toEqual({ kind: "throttled", retryAfterMs: expect.toSatisfy((ms) => ms <= 500) });
    expect(message).toContain("restart loop");
    expect(chat.fake.gateway.dials).toBe(0);
    await eventually(() => chat.start());
  });

  it("never spends the reserve, not even to replace a lost session", async () => {
    await chat.start();
    chat.fake.world.logins.remaining = 10;
    chat.fake.gateway.forgetSessions();
    chat.fake.dropConnections();
    await eventually(() =>
      expect(chat.connections.at(-1)).toEqual({ state: "reconnecting", problem: expect.stringContaining("10 logins") }),
    );
    expect(chat.fake.world.logins.remaining).toBe(10);
  });

  it("logs in again when its session is gone", async () => {
    await chat.start();
    chat.fake.gateway.forgetSessions();
    chat.fake.dropConnections();
    await eventually(() => expect(chat.fake.connected()).toBe(true));
    await chat.fake.command("review");
    expect(await chat.heard(1)).toMatchObject([{ text: "review" }]);
  });
});

describe("inspecting", () => {
  it("links to an invitation with the scopes and permissions", async () => {
    const { bot } = await chat.adapter.inspect([]);
    expect(Object.fromEntries(new URL(bot.link).searchParams)).toEqual({
      client_id: chat.fake.world.application.id,
      scope: "bot applications.commands",
      permissions: "274878024704",
    });
  });

  it("names the permissions that a channel and its thread lack", async () => {
    const { thread, world } = chat.fake;
    world.setPermission(chat.main.channel, "AttachFiles", false);
    world.setPermission(chat.main.channel, "SendMessagesInThreads", false);
    expect((await chat.adapter.inspect([chat.main, { ...chat.main, thread }])).problems).toEqual([
      expect.stringContaining(`lacks Attach Files in Discord channel ${chat.main.channel}`),
      expect.stringContaining(`lacks Attach Files, Send Messages in Threads in Discord channel ${thread}`),
    ]);
  });

  it("finds an endpoint URL, a name in place of an id, and a thread of another channel", async () => {
    const { thread, world, channels } = chat.fake;
    world.application.interactions_endpoint_url = "https://example.com/interactions";
    const { problems } = await chat.adapter.inspect([{ channel: "#skills" }, { channel: channels.other, thread }]);
    expect(problems).toEqual([
      expect.stringContaining("Interactions Endpoint URL"),
      expect.stringContaining("Copy Channel ID"),
      expect.stringContaining("is not a thread of"),
    ]);
  });
});
