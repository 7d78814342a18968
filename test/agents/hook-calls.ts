import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect } from "vitest";
import { chooseGateway } from "../../src/agents/gateway/gateway.js";
import { reply } from "../../src/agents/hosts/hermes/bridge.js";
import { hookHostNamed } from "../../src/agents/hosts/index.js";
import { isUnrelatedInput, readCall, readHookInput } from "../../src/agents/hosts/read-call.js";
import { judge } from "../../src/agents/judge/judge.js";
import { failureAnswer } from "../../src/agents/judge/protocol.js";

/** Payloads in the shape that the hosts send. Paths start at the sandbox's store. */
export function callsAt(sandbox) {
  const call = (tool_name, tool_input) => ({
    session_id: "session-1",
    hook_event_name: "PreToolUse",
    cwd: sandbox.store,
    tool_use_id: randomUUID(),
    tool_name,
    tool_input,
  });
  const file = (tool, path, input) => call(tool, { file_path: join(sandbox.store, path), ...input });
  return {
    call,
    write: (path, content) => file("Write", path, { content }),
    edit: (path, old_string, new_string, more = {}) => file("Edit", path, { old_string, new_string, ...more }),
    multiEdit: (path, edits) => file("MultiEdit", path, { edits }),
    applyPatch: (...parts) => call("apply_patch", { command: envelope(...parts) }),
    bash: (command) => call("Bash", { command }),
  };
}

export const envelope = (...parts) => ["*** Begin Patch", ...parts, "*** End Patch"].join("\n");
export const added = (path, text) => `*** Add File: ${path}\n${text.trimEnd().replace(/^/gm, "+")}`;
export const updated = (path, before, after) => `*** Update File: ${path}\n@@\n-${before}\n+${after}`;
export const afterwards = (call) => ({ ...call, hook_event_name: "PostToolUse", tool_response: {} });

/** Runs the built hook. Gives its reason for denying, or undefined when it passes the call in silence. */
export async function denialOf(sandbox, host, input, options = {}) {
  const { code, stdout, stderr } = await sandbox.run(["hook", host], { input, ...options });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  if (stdout === "") return undefined;
  const { hookSpecificOutput } = JSON.parse(stdout);
  expect(hookSpecificOutput).toMatchObject({ hookEventName: "PreToolUse", permissionDecision: "deny" });
  return hookSpecificOutput.permissionDecisionReason;
}

/** The judge's own answer to a host's payload. */
export async function judged(payload, host, config) {
  return judge(readCall(payload, host), host, await chooseGateway({ config }));
}

/** What `skillgate hook NAME` prints, without starting it. Silence is an empty object. */
export async function answerInProcess(name, payload, config) {
  const [named, gateway] = [hookHostNamed(name), await chooseGateway({ config })];
  if (!named) return reply(payload, gateway, undefined);
  const input = JSON.stringify(payload);
  if (isUnrelatedInput(input, named, config)) return {};
  const { call, host } = readHookInput(input, named);
  const answer = await judge(call, host, gateway).catch((error) => failureAnswer(call, error));
  return answer ? host.hook[answer.kind](answer.text) : {};
}

/** The one change that waits, which is then applied. */
export async function applyOnly(sandbox) {
  const gateway = await sandbox.gateway();
  const { changes } = await gateway.list({});
  expect(changes).toHaveLength(1);
  expect(await gateway.apply(changes[0].id, { revision: changes[0].revision })).toMatchObject({ success: true });
  return changes[0];
}

export async function waitingCount(sandbox) {
  return (await (await sandbox.gateway()).list({})).total;
}
