import type { HookProtocol } from "../../judge/protocol.js";
import {
  editing,
  fieldsOf,
  patching,
  running,
  runningPowerShell,
  snakeCaseCall,
  type ToolReader,
  writing,
} from "../../judge/tools.js";

const replacementIn = (edit: unknown) => {
  const { old_string: oldText, new_string: newText, replace_all: replaceAll } = fieldsOf(edit);
  return { oldText, newText, replaceAll };
};

const shell: ToolReader = (input, cwd) => running(input.command ?? input.cmd, cwd, input.workdir);

const writesNothing: ToolReader = () => ({ actions: [] });

const TOOLS: Record<string, ToolReader> = {
  Write: (input, cwd) => writing(input.file_path, input.content, cwd),
  Edit: (input, cwd) => editing(input.file_path, [replacementIn(input)], cwd),
  MultiEdit: ({ file_path, edits }, cwd) => editing(file_path, [edits].flat().map(replacementIn), cwd),
  NotebookEdit: (input, cwd) => writing(input.notebook_path, undefined, cwd),
  Bash: shell,
  Monitor: shell,
  PowerShell: (input, cwd) => runningPowerShell(input.command, cwd),
  // These may be given a skill's path, which in a tool of unknown shape would count as a write.
  Skill: writesNothing,
  Workflow: writesNothing,
  ReportFindings: writesNothing,
  // Codex shares this protocol, and adds these.
  apply_patch: ({ command, input, patch }, cwd) => patching([command ?? input ?? patch].flat().at(-1), cwd),
  shell,
  local_shell: shell,
  shell_command: shell,
  exec_command: shell,
};

export const CLAUDE_CODE_HOOK: HookProtocol = {
  callIn: snakeCaseCall,
  events: { before: "PreToolUse", after: "PostToolUse", session: "SessionStart" },
  tools: TOOLS,
  deny: (reason) => ({
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
  }),
  brief: (text) => ({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: text } }),
  notify: (message) => ({ systemMessage: message }),
  // Claude Code checks an Edit against the disk before any hook hears of it.
  followUpAdvice:
    "Further files that you Write for a new skill join the same change. Read and Edit see only what is on disk, so to revise a file of a new skill, Write it again whole. A second write to a live skill is a change of its own: if it corrects this one, tell the user to discard this one.",
  singleFileAdvice:
    "Read and Edit see only what is on disk, so to revise a new file, Write it again whole. A second write to a live file is a change of its own: if it corrects this one, tell the user to discard this one.",
};
