import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { hookHostNamed } from "../../src/agents/hosts/index.js";
import { readHookInput } from "../../src/agents/hosts/read-call.js";
import { failure, judge } from "../../src/agents/judge/judge.js";
import { isUnrelated } from "../../src/agents/judge/screen.js";

/**
 * Plays an agent from `fixtures/NAME.json`: what the real program sends to its hook, and the answers that it obeys.
 * `inProcess` saves starting the command for each tool call.
 */
export function recordedHost(name, sandbox, { hook = name, env = {}, inProcess = false } = {}) {
  const { sends, obeys } = JSON.parse(readFileSync(new URL(`fixtures/${name}.json`, import.meta.url), "utf8"));
  const folders = { "/STORE": sandbox.store, "/PROJECT": join(sandbox.root, "project"), "/HOME": sandbox.root };

  /** The recorded payload, with each key of `changes` replaced in turn by its value. */
  function payload(kind, changes = {}) {
    const pairs = [changes, folders].flatMap(Object.entries);
    const changed = (text) => pairs.reduce((result, [from, to]) => result.replaceAll(from, to), text);
    return JSON.parse(JSON.stringify(sends[kind]), (_, value) => (typeof value === "string" ? changed(value) : value));
  }

  async function ask(input, shape) {
    const { code, stdout, stderr } = await sandbox.run(["hook", hook], { input, env });
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return stdout === "" ? undefined : textIn(JSON.parse(stdout), shape);
  }

  /** The reason for denying, or undefined when the hook is silent. */
  async function send(payload) {
    if (!inProcess) return ask(payload, obeys.denial);
    const input = JSON.stringify(payload);
    if (isUnrelated(input, hookHostNamed(hook), sandbox.config)) return undefined;
    const { call, host } = readHookInput(input, hookHostNamed(hook));
    const answer = await judge(call, host, sandbox.config).catch((error) => failure(call, error));
    return answer && textIn(host.hook[answer.kind](answer.text), obeys.denial);
  }

  return {
    sends,
    payload,
    send,
    call: (kind, changes?) => send(payload(kind, changes)),
    shell: (command) => send(payload("shell", { "npm --version": command })),
    briefing: () => ask(payload("session"), obeys.briefing),
  };
}

/** Checks an answer against a shape, and gives what it holds where the shape says "TEXT". */
function textIn(answer, shape) {
  if (shape === "TEXT") {
    expect(answer).toBeTypeOf("string");
    return answer;
  }
  if (typeof shape !== "object") return void expect(answer).toBe(shape);
  return Object.keys(shape)
    .map((key) => textIn(answer?.[key], shape[key]))
    .find((text) => text !== undefined);
}
