import { HookSettings } from "../../connect/hook-settings.js";
import { fieldsOf } from "../../judge/tools.js";
import type { Connector, Host } from "../host.js";

export const isClaudeCodeDenial: Connector["isDenial"] = (answer) =>
  fieldsOf(answer.hookSpecificOutput).permissionDecision === "deny";

export function claudeCodeConnector({ settingsFile }: Host): Connector {
  const settings = new HookSettings(settingsFile, "claude-code", {
    // Every tool, since the next version or an MCP server may bring one that writes.
    events: { PreToolUse: { matcher: ".*" }, PostToolUse: { matcher: "Write|Edit|MultiEdit" }, SessionStart: {} },
  });
  const disabled = `Claude Code runs no hook while disableAllHooks is on. Remove that from ${settingsFile}.`;
  return {
    edits: (command) => settings.edits(command),
    installedCommand: () => settings.installedCommand(),
    nextStep: "Restart Claude Code; /hooks then lists the hooks.",
    trialCall: (path) => ({
      hook_event_name: "PreToolUse",
      tool_name: "Write",
      tool_input: { file_path: path, content: "trial\n" },
    }),
    trialShellCall: (command) => ({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } }),
    isDenial: isClaudeCodeDenial,
    problems: () => (settings.read().disableAllHooks === true ? [{ status: "failed", message: disabled }] : []),
  };
}
