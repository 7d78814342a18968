import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, vi } from "vitest";
import { startGateway } from "../../src/cli/gateway.js";
import { propose } from "../../src/gate/propose/propose.js";
import { fakes } from "../fakes/all.js";
import type { FakePlatform, SeenMessage } from "../fakes/platform.js";
import { chatSettings, eventually, patch, Sandbox } from "../support/sandbox.js";

export const PLATFORMS = ["telegram", "discord", "slack"] as const;
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const REPLICAS = { ...patch("2 replicas", "3 replicas"), summary: "one more replica" };

/** Closed when the test ends, which fails if a request broke one of the platform's limits. */
export async function startFake<Platform extends keyof typeof fakes>(platform: Platform, options = {}) {
  const fake = (await fakes[platform](options)) as Awaited<ReturnType<(typeof fakes)[Platform]>>;
  onTestFinished(async () => {
    await fake.close();
    expect(fake.violations).toEqual([]);
  });
  return fake;
}

export const labels = (message: SeenMessage) => message.buttons.map(({ label }) => label);

export function messagesWith(fake: FakePlatform, ...texts: string[]) {
  return fake.messages().filter((message) => texts.every((text) => message.text.includes(text)));
}

/** Waits for a message with all of these texts, and gives the latest. */
export function seen(fake: FakePlatform, ...texts: string[]) {
  return eventually(() => {
    const message = messagesWith(fake, ...texts).at(-1);
    if (message) return message;
    const all = [...fake.messages().map(({ text }) => text), ...fake.answers()];
    throw new Error(`No message on ${fake.platform} has ${JSON.stringify(texts)}:\n${all.join("\n=====\n")}`);
  });
}

/** Does something, and gives the answer that its sender then gets. */
export async function answerTo(fake: FakePlatform, action: () => Promise<unknown>, user?: string) {
  const before = fake.answers(user).length;
  await action();
  await eventually(() => expect(fake.answers(user).length).toBeGreaterThan(before));
  return fake.answers(user)[before];
}

/** Long enough for the announcer to act, for tests of what it must not do. */
export const announcerDelay = () => sleep(300);

/** A gateway in this process on one platform's fake, without its pauses between sends, and with a clock to move on. */
/** Settings under which the group may read what is personal, such as memory. */
export const inPersonalChannel = (settings: object) => (fake: FakePlatform) => ({
  ...settings,
  [fake.platform]: { ...fake.settings, channels: [{ id: fake.channels.main, personal: true }] },
});

export async function startChat<Platform extends keyof typeof fakes>(
  platform: Platform,
  settings: object | ((fake: FakePlatform) => object) = {},
  files?: Record<string, string>,
) {
  const fake = await startFake(platform);
  const sandbox = new Sandbox(
    { ...chatSettings(fake), ...(typeof settings === "function" ? settings(fake) : settings) },
    files,
  );
  const gate = await sandbox.gate();
  const logs: string[] = [];
  const errors: string[] = [];
  const log = (line) => void logs.push(line);
  let stop = async () => {};

  let posts: { type: string }[] = [];
  let skipped = 0;
  const realNow = Date.now;
  Date.now = () => realNow() + skipped;
  onTestFinished(async () => {
    await stop();
    Date.now = realNow;
    expect(errors.filter((error) => error.includes("\n    at "))).toEqual([]);
  });

  const chat = {
    fake,
    sandbox,
    gate,
    logs,
    skip(ms: number) {
      skipped += ms;
    },
    /** Lets time pass once every post has been answered, so that none is stamped with the later time. */
    async wait(ms: number) {
      await eventually(() => expect(posts.filter(({ type }) => type === "incomplete")).toEqual([]));
      await sleep(0);
      skipped += ms;
    },
    stop: () => stop(),
    async start() {
      const adapter = { ...fake.adapter(), pace: () => ({ burst: 1, everyMs: 0 }) };
      posts = vi.spyOn(adapter, "post").mock.settledResults;
      const starting = vi.spyOn(adapter, "start");
      const { channels } = gate.config.platforms[platform];
      const error = (line) => log(line) ?? errors.push(line);
      const stopGateway = await startGateway(gate, [{ adapter, channels }], { info: log, warn: log, error });
      stop = () => {
        stop = async () => {};
        return stopGateway();
      };
      await eventually(() => expect(starting).toHaveResolved());
    },
    /** Gives the change's id. */
    async propose(request, options = {}): Promise<string> {
      const answer = await propose(gate, request, { origin: "background_review", ...options });
      if (!answer.id) throw new Error(JSON.stringify(answer));
      return answer.id;
    },
    /** Proposes, and waits for the card. */
    async card(request: object = REPLICAS, options = {}) {
      const id = await chat.propose(request, options);
      // Spares the wait for the rest of a burst, and on Slack for the next revision.
      const { revision, state, decision } = gate.ledger.changes.byId(id);
      chat.skip(revision > 1 && platform === "slack" ? MINUTE : 200);
      if (state === "refused") throw new Error(decision.reason);
      return { id, card: await seen(fake, revision > 1 ? `${id} · revision ${revision}` : id) };
    },
    state: (id: string) => gate.ledger.changes.byId(id).state,
    seen: (...texts: string[]) => seen(fake, ...texts),
    answerTo: (action: () => Promise<unknown>, user?: string) => answerTo(fake, action, user),
    ask: (command: string, sender?) => answerTo(fake, () => fake.command(command, sender), sender?.user),
    logged: (pattern: RegExp) => eventually(() => expect(logs.join("\n")).toMatch(pattern)),
  };
  await chat.start();
  return chat;
}
