import { readFileSync, writeFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { loadConfig } from "../../src/load-config.js";
import { Sandbox } from "../support/sandbox.js";

const published = readFileSync("config.schema.json", "utf8");
const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(published));

function errorsIn(text) {
  validate(parse(text));
  return validate.errors ?? [];
}

function load(text) {
  const { config } = new Sandbox();
  writeFileSync(config, text);
  return loadConfig(config);
}

test.each(["config.example.yaml", "deploy/config/config.yaml"])("it accepts %s", (file) => {
  expect(errorsIn(readFileSync(file, "utf8"))).toEqual([]);
});

test.each([
  ["an unquoted id", "approvers: { owner: { discord: 400000000000000001 } }"],
  ["a variable for an id", 'approvers: { owner: { telegram: "${OWNER_ID}" } }'],
  ["one value for a list", "skills: { rules: { skill: deploy, mode: auto } }"],
  ["a section with nothing in it", "http:"],
  ["a name in another script", "approvers: { дежурный: { local: root } }"],
])("it accepts %s, as skillgate does", (_, text) => {
  expect(errorsIn(text)).toEqual([]);
  expect(() => load(text)).not.toThrow();
});

test.each([
  ["a mistyped key", "skills: { evolution_mod: confirm }", { additionalProperty: "evolution_mod" }],
  ["a mistyped section", "aprovers: {}", { additionalProperty: "aprovers" }],
  ["a mistyped mode", "skills: { evolution_mode: confrim }", { allowedValues: ["auto", "confirm", "readonly"] }],
  ["a missing token", "telegram: { channels: 1 }", { missingProperty: "token" }],
  ["a user's name for an id", 'approvers: { owner: { telegram: "@owner" } }', { pattern: expect.any(String) }],
])("it rejects %s, as skillgate does", (_, text, problem) => {
  expect(errorsIn(text).map(({ params }) => params)).toContainEqual(problem);
  expect(() => load(text)).toThrow(/line 1/);
});
