import { beforeAll, expect, it } from "vitest";
import { adapterContract } from "../adapters/contract.js";
import { specProblems } from "../fakes/discord/spec.js";
import { startDiscordFake } from "../fakes/discord.js";

const JSON_BODY = "application/json";

// Compiling the callback's schema must not count against an interaction's three seconds.
beforeAll(() => {
  specProblems("POST", "/interactions/1/token/callback", JSON_BODY, { type: 6 });
});

adapterContract(() => startDiscordFake({ spec: true }));

it("records a request that only the spec forbids", async () => {
  const fake = await startDiscordFake({ spec: true });
  await fetch(`${fake.settings.api_url}/v10/channels/${fake.channels.main}/messages`, {
    method: "POST",
    headers: { authorization: `Bot ${fake.settings.token}`, "content-type": JSON_BODY },
    body: JSON.stringify({ content: "text", tts: "yes", allowed_mentions: { parse: [] } }),
  });
  await fake.close();
  expect(fake.violations).toEqual([expect.stringContaining("tts")]);
});
