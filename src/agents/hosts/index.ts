import type { HOOK_ORIGINS } from "../../config/origins.js";
import type { Fields } from "../judge/tools.js";
import { claudeCode } from "./claude-code/host.js";
import { codex } from "./codex/host.js";
import { copilot } from "./copilot/host.js";
import { isFromCursor } from "./cursor/calls.js";
import { cursor } from "./cursor/host.js";
import { gemini } from "./gemini/host.js";
import { hermes } from "./hermes/host.js";
import type { ConnectableHost, HookHost, Host } from "./host.js";
import { openClaw } from "./openclaw/host.js";
import { openCode } from "./opencode/host.js";

/** A folder that several agents load is named after the first of them. */
const DESCRIPTORS: Record<"hermes" | (typeof HOOK_ORIGINS)[number], () => Host> = {
  hermes,
  "claude-code": claudeCode,
  codex,
  openclaw: openClaw,
  gemini,
  copilot,
  opencode: openCode,
  cursor,
};

export function hosts(): Host[] {
  return Object.values(DESCRIPTORS).map((describe) => describe());
}

/** Makes no other descriptor, since a hook has no time for them. */
export function hookHostNamed(name: string): HookHost | undefined {
  const host = Object.entries(DESCRIPTORS).find(([key]) => key === name)?.[1]();
  return host && hasHook(host) ? host : undefined;
}

/** Cursor also runs the hooks in Claude Code's settings, with payloads of its own. */
export function senderOf(payload: Fields, named: HookHost): HookHost {
  return isFromCursor(payload) ? cursor() : named;
}

export function hasHook(host: Host): host is HookHost {
  return host.hook !== undefined && !host.hook.hasBridge;
}

export function isConnectable(host: Host): host is ConnectableHost {
  return host.connector !== undefined;
}
