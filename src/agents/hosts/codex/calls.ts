import type { HookProtocol } from "../../judge/protocol.js";
import { CLAUDE_CODE_HOOK } from "../claude-code/calls.js";

export const CODEX_HOOK: HookProtocol = {
  ...CLAUDE_CODE_HOOK,
  followUpAdvice: "Further patches may build on the waiting text, and then join the same change.",
};
