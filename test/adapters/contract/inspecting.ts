import { expect, it } from "vitest";
import type { FakePlatform } from "../../fakes/platform.js";
import { type Harness, useHarness } from "../harness.js";

export function inspecting(startFake: () => Promise<FakePlatform>) {
  let chat: Harness<FakePlatform>;
  useHarness(startFake, (harness) => {
    chat = harness;
  });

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
}
