import { HookSettings } from "../../connect/hook-settings.js";
import type { Connector, Host } from "../host.js";

export function cursorConnector({ settingsFile }: Host): Connector {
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
}
