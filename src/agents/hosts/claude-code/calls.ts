import { join } from "node:path";
import { commandLineOf, leftToUser } from "../../judge/installers.js";
import type { HookProtocol } from "../../judge/protocol.js";
import { snakeCaseCall } from "../../judge/protocol.js";
import {
  editing,
  fieldsOf,
  running,
  runningPowerShell,
  type ToolReader,
  writesNothing,
  writing,
} from "../../judge/tools.js";

const replacementIn = (edit: unknown) => {
  const { old_string: oldText, new_string: newText, replace_all: replaceAll } = fieldsOf(edit);
  return { oldText, newText, replaceAll };
};

const shell: ToolReader = (input, cwd) => running(input.command, cwd);

const TOOLS: Record<string, ToolReader> = {
  Write: (input, cwd) => writing(input.file_path, input.content, cwd),
  Edit: (input, cwd) => editing(input.file_path, [replacementIn(input)], cwd),
  MultiEdit: ({ file_path, edits }, cwd) => editing(file_path, [edits].flat().map(replacementIn), cwd),
  NotebookEdit: (input, cwd) => writing(input.notebook_path, undefined, cwd),
  Bash: shell,
  Monitor: shell,
  PowerShell: (input, cwd) => runningPowerShell(input.command, cwd),
  Skill: writesNothing,
  Workflow: writesNothing,
  ReportFindings: writesNothing,
  SendUserFile: writesNothing,
  // With a folder to save into, it counts as an unknown tool.
  Artifact: ({ out_dir: folder }) => (folder ? undefined : { actions: [] }),
};

export const CLAUDE_CODE_HOOK: HookProtocol = {
  callIn: snakeCaseCall,
  events: { before: "PreToolUse", after: "PostToolUse", session: "SessionStart" },
  tools: TOOLS,
  transcript: async (payload) => (await import("./transcript.js")).readTranscript(payload),
  commandWrites(run, { home }) {
    const [noun = "", verb = "", name = ""] = commandLineOf(run, ["claude", "claude-code"])?.operands ?? [];
    if (!/^plugins?$/.test(noun)) return [];
    if (/^(?:init|new)$/.test(verb)) return [leftToUser(join(home, "skills", name))];
    return /^(?:install|i|update|uninstall|remove)$/.test(verb) ? [leftToUser(join(home, "plugins"))] : [];
  },
  deny: (reason) => ({
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
  }),
  brief: (text, hasNewSkills) => ({
    hookSpecificOutput: {
      hookEventName: "SessionStart",
      additionalContext: text,
      ...(hasNewSkills && { reloadSkills: true }),
    },
  }),
  notify: (message) => ({ systemMessage: message }),
  // Claude Code checks an Edit against the disk before any hook hears of it.
  followUpAdvice:
    "Whatever else you write to this skill in this session joins the same change. Read and Edit see only what is on disk. To take back or correct what waits, first Write the file exactly as it is on disk, and then write all that you mean.",
  singleFileAdvice:
    "Read and Edit see only what is on disk, so to revise what waits, Write the file again whole. A second write to a memory is a change of its own: if it corrects this one, tell the user to discard this one.",
};
