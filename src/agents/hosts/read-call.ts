import { readToolCall, type ToolCall } from "../judge/tool-call.js";
import type { HookHost } from "./host.js";
import { senderOf } from "./index.js";

/** The call, and who made it: some agents also run the hooks in another's settings. Throws when it is no call. */
export function readHookInput(input: string, named: HookHost): { call: ToolCall; host: HookHost } {
  const payload = Object(JSON.parse(input.replace(/^\uFEFF/, "")));
  const host = senderOf(payload, named);
  return { call: readToolCall(payload, host.hook), host };
}
