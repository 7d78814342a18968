import { join } from "node:path";
import type { HostFacts } from "../../config/store.js";
import type { Gate, Pause } from "../../gate/index.js";
import type { KindRule } from "../../skills/kinds.js";
import type { Fields } from "../judge/tools.js";
import { claudeCode } from "./claude-code/host.js";
import { codex } from "./codex/host.js";
import { copilot } from "./copilot/host.js";
import { isFromCursor } from "./cursor/calls.js";
import { cursor } from "./cursor/host.js";
import { gemini } from "./gemini/host.js";
import { hermes } from "./hermes/host.js";
import { hermesHome } from "./hermes/profiles.js";
import type { HookHost, Host } from "./host.js";
import { openClaw } from "./openclaw/host.js";
import { openCode } from "./opencode/host.js";

/** A folder that several agents load is named after the first of them. */
const DESCRIPTORS: Record<string, () => Host> = {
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

export async function importQueues(gate: Gate, pause?: Pause): Promise<void> {
  if (!gate.stores.some((store) => store.hermesQueue)) return;
  for (const host of hosts()) await host.importQueue?.(gate, pause);
}

/** The store that is meant where the config names no folder. */
export function defaultSkillsDir(): string {
  return join(hermesHome(), "skills");
}

export function hostFacts(): HostFacts {
  const all = hosts();
  return {
    defaultStore: { dir: defaultSkillsDir(), host: "hermes" },
    origins: all.flatMap(({ name, hook }) => hook?.origins ?? name),
    titles: new Map(
      all.flatMap(({ name, title, hook }) => [name, ...(hook?.origins ?? [])].map((key) => [key, title])),
    ),
    projectSkillsDirs: [...new Set(all.flatMap((host) => host.projectSkillsDirs))],
    kinds: kindRulesOf(all),
  };
}

/** What an agent names as its memory is one. Any other file that an agent takes for instructions is none. */
function kindRulesOf(all: Host[]): KindRule[] {
  const rules = all.flatMap(({ kindRules = [] }) => kindRules);
  const names = all.flatMap(({ projectInstructionFiles = [] }) => projectInstructionFiles.map((file) => `/**/${file}`));
  const isByNameAlone = ({ kind, files }: KindRule) =>
    kind === "memory" && files.every((file) => file.startsWith("/**"));
  return [
    ...rules.filter((rule) => !isByNameAlone(rule)),
    { files: all.flatMap(({ memoryFiles = [] }) => memoryFiles), kind: "memory" },
    { files: [...new Set(names)], kind: "instructions" },
    ...rules.filter(isByNameAlone),
  ];
}
