import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, it } from "vitest";
import manifest from "../../adapters/slack/manifest.json" with { type: "json" };
import { adapterContract } from "../adapters/contract.js";
import { specViolations } from "../fakes/slack/spec.js";
import { startSlackFake } from "../fakes/slack.js";
import { corpusPath } from "../support/corpus.js";

adapterContract(() => startSlackFake({ spec: true }));

it("has a manifest that Slack's schema accepts", () => {
  const schema = JSON.parse(readFileSync(corpusPath("specs/slack/manifest.schema.1.0.0.json"), "utf8"));
  const validate = new Ajv({ strict: false, unicodeRegExp: false, validateFormats: false }).compile(schema);
  validate(manifest);
  expect(validate.errors).toBeNull();
  expect(validate({ ...manifest, display_information: { name: "x".repeat(36) } })).toBe(false);
});

it("notices a request that departs from the method reference", () => {
  expect(specViolations("chat.update", { channel: "C1", ts: "1.5", unfurl_links: "false" })).toEqual([
    "chat.update has a wrong ts: 1.5",
    "chat.update takes no unfurl_links",
  ]);
  expect(specViolations("chat.postMessage", {})).toEqual(["chat.postMessage lacks channel"]);
  expect(specViolations("conversations.info", { channel: "C1" })).toEqual([expect.stringContaining("channels:read")]);
});
