import { homedir } from "node:os";
import { join } from "node:path";
import {
  deleting,
  editing,
  type Fields,
  patching,
  running,
  snakeCaseCall,
  type ToolReader,
  writing,
} from "../../judge/tools.js";
import { type HookHost, sharedSkillsDir } from "../host.js";

const EVENTS = { before: "preToolUse", after: "postToolUse", session: "sessionStart" };

/** Reports differ on the names of these fields, and on which tool an edit arrives as. */
const write: ToolReader = (input, cwd) => {
  const path = input.file_path ?? input.path;
  const edit = { oldText: input.old_string, newText: input.new_string, replaceAll: input.replace_all };
  return "old_string" in input ? editing(path, [edit], cwd) : writing(path, input.content ?? input.contents, cwd);
};

/** Built from Cursor's documents and from other projects' reports: Cursor itself has not been run. */
export function cursor(): HookHost {
  const home = join(homedir(), ".cursor");
  const settingsFile = join(home, "hooks.json");
  return {
    name: "cursor",
    title: "Cursor",
    home,
    settingsFile,
    skillsDirs: [
      join(home, "skills"),
      sharedSkillsDir(),
      join(homedir(), ".claude", "skills"),
      join(homedir(), ".codex", "skills"),
    ],
    projectSkillsDirs: [".cursor/skills", ".agents/skills", ".claude/skills", ".codex/skills"],
    instructionFiles: ["commands/*.md", "agents/*.md"].map((file) => join(home, file)),
    projectInstructionFiles: [
      "AGENTS.md",
      ".cursorrules",
      ".cursor/rules/**/*.mdc",
      ".cursor/commands/*.md",
      ".cursor/agents/*.md",
    ],
    hook: {
      callIn: (payload) => ({
        ...snakeCaseCall(payload),
        session: payload.conversation_id ?? payload.session_id,
        cwd: payload.cwd || [payload.workspace_roots].flat()[0],
      }),
      events: EVENTS,
      tools: {
        Write: write,
        Edit: write,
        StrReplace: write,
        Delete: (input, cwd) => deleting(input.file_path ?? input.path, cwd),
        ApplyPatch: (input, cwd) => patching(input.patch ?? input.command, cwd),
        Shell: (input, cwd) => running(input.command, cwd, input.working_directory || input.cwd),
      },
      // Which of the two messages reaches the model is reported to depend on the version.
      deny: (reason) => ({ permission: "deny", agent_message: reason, user_message: reason }),
      brief: (text) => ({ additional_context: text }),
      notify: (message) => ({ additional_context: `Tell the user this. ${message}` }),
      followUpAdvice:
        "Further files of a new skill join the same change. To revise a file that is waiting, write it again whole.",
      singleFileAdvice: "To revise a file that is waiting, write it again whole.",
    },
    async connector() {
      const { HookSettings } = await import("../../connect/hook-settings.js");
      const settings = new HookSettings(settingsFile, "cursor", {
        events: { preToolUse: {}, postToolUse: {}, sessionStart: {} },
        // With `failClosed`, Cursor is reported to deny every call that the hook passes in silence.
        handler: (command, timeout) => ({ command, timeout }),
        isFlat: true,
        allowsComments: true,
      });
      return {
        edits: (command) => settings.edits(command),
        installedCommand: () => settings.installedCommand(),
        nextStep:
          'Restart Cursor. The hook has not been tried in Cursor itself, so ask its agent to edit a skill, and check that "skillgate list" shows the change.',
        trialCall: (path) => ({
          hook_event_name: "preToolUse",
          tool_name: "Write",
          tool_input: { file_path: path, content: "trial\n" },
        }),
        trialShellCall: (command) => ({ hook_event_name: "preToolUse", tool_name: "Shell", tool_input: { command } }),
        isDenial: (answer) => answer.permission === "deny",
      };
    },
  };
}

export function isFromCursor(payload: Fields): boolean {
  const hasItsEvent = Object.values(EVENTS).includes(String(payload.hook_event_name));
  return hasItsEvent || "cursor_version" in payload || "workspace_roots" in payload;
}
