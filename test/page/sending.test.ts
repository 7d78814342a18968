import { describe, expect, it, onTestFinished } from "vitest";
import { PlatformClient } from "../../src/chat/delivery/client.js";
import { Context } from "../../src/chat/interaction/context.js";
import { sendPage } from "../../src/chat/interaction/reading.js";
import { plainText } from "../../src/chat/text.js";
import { PLATFORMS, startChat } from "../chat/in-process.js";

describe.each(PLATFORMS)("the review page on %s", (platform) => {
  it("comes as a file, or as the diff's pages where files are refused", async () => {
    const { fake, gate, ...chat } = await startChat(platform);
    const { id, card } = await chat.card();
    const adapter = { ...fake.adapter(), pace: () => ({ burst: 1, everyMs: 0 }) };
    onTestFinished(() => adapter.stop());
    const client = new PlatformClient(
      gate,
      { adapter, channels: [] },
      { warn() {} },
      new AbortController().signal,
      async () => [],
    );
    const answers = [];
    const answer = async (line) => void answers.push(plainText(line));
    const context = new Context(
      client,
      { kind: "tap", message: card.id, place: { channel: card.channel }, answer },
      {},
    );

    await sendPage(context, gate.changes.byId(id));
    expect(fake.messages().at(-1).file).toEqual({
      name: `${id}.html`,
      text: expect.stringContaining("<mark>3</mark>"),
    });
    expect(answers).toEqual([]);

    fake.refuseUploads();
    await sendPage(context, gate.changes.byId(id));
    expect(answers).toEqual([expect.stringContaining("could not be sent as a file")]);
    await chat.seen("Diff, page 1 of 1", "+2. Deploy with 3 replicas.");
  });
});
