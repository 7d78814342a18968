import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { answerInProcess } from "./hook-calls.js";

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
    const answer = await answerInProcess(hook, payload, sandbox.config);
    return Object.keys(answer).length > 0 ? textIn(answer, obeys.denial) : undefined;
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
