import { join } from "node:path";
import * as toml from "smol-toml";
import { readSettings } from "../../connect/file-edits.js";
import { HookSettings } from "../../connect/hook-settings.js";
import { fieldsOf } from "../../judge/tools.js";
import { isClaudeCodeDenial } from "../claude-code/connector.js";
import type { ConnectionProblem, Connector, Host } from "../host.js";

// A patch can come through the shell tool. Once this changes, Codex skips the hook until it is trusted again.
const WRITING_TOOLS = { matcher: "apply_patch|Bash" };

export function codexConnector({ home, settingsFile }: Host): Connector {
  const events = { PreToolUse: WRITING_TOOLS, PostToolUse: WRITING_TOOLS, SessionStart: {} };
  const settings = new HookSettings(settingsFile, "codex", { events });
  return {
    edits: (command) => settings.edits(command),
    installedCommand: () => settings.installedCommand(),
    nextStep:
      "Start Codex, open /hooks and trust its three hooks. Until you do, Codex skips them and nothing is gated.",
    trialCall: (path) => ({
      hook_event_name: "PreToolUse",
      tool_name: "apply_patch",
      tool_input: { command: `*** Begin Patch\n*** Add File: ${path}\n+trial\n*** End Patch\n` },
    }),
    trialShellCall: (command) => ({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } }),
    isDenial: isClaudeCodeDenial,
    verify: () => checkTrust(join(home, "config.toml"), settings.position()),
  };
}

/**
 * Codex records that its user trusted a group of hooks, by the group's position.
 * The record holds a hash of Codex's own making, so one for an earlier command cannot be told from a current one.
 */
async function checkTrust(file: string, position: number): Promise<ConnectionProblem | undefined> {
  const text = readSettings(file)?.replace(/^\uFEFF/, "") ?? "";
  let records: Record<string, unknown>;
  try {
    records = fieldsOf(fieldsOf(toml.parse(text, { integersAsBigInt: "asNeeded" }).hooks).state);
  } catch (error) {
    if (!(error instanceof toml.TomlError)) throw error;
    const message = `${file} is not valid TOML (line ${error.line}), so it does not say whether Codex trusts the hook. Repair it.`;
    return { status: "warning", message };
  }
  // The key starts with the file's path, which Codex may spell otherwise.
  const key = new RegExp(String.raw`hooks\.json:pre_tool_use:${position}:\d+$`);
  const isTrusted = Object.entries(records).some(([name, record]) => {
    const { trusted_hash: hash, enabled } = fieldsOf(record);
    return key.test(name) && hash !== undefined && enabled !== false;
  });
  const message = "Codex skips the hook until you trust it, so nothing is gated. Trust it in Codex, under /hooks.";
  return isTrusted ? undefined : { status: "warning", message };
}
