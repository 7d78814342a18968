import { Api } from "grammy";
import { expect, it, onTestFinished } from "vitest";
import { adapterContract } from "../adapters/contract.js";
import { startTelegramFake } from "../fakes/telegram.js";

adapterContract(() => startTelegramFake({ spec: true }));

it("notices a request that departs from the specification", async () => {
  const fake = await startTelegramFake({ spec: true });
  onTestFinished(fake.close);
  const api = new Api(fake.settings.token, { apiRoot: fake.settings.api_url });
  await api.sendMessage(fake.channels.main, "hi", { colour: "red", link_preview_options: { is_disabled: 1 } } as never);
  expect(fake.violations).toEqual([
    "sendMessage.colour is unknown",
    "sendMessage.link_preview_options.is_disabled is not Boolean",
  ]);
});
