import { join } from "node:path";
import { HookSettings } from "../../connect/hook-settings.js";
import { readJsonSettings } from "../../connect/json-settings.js";
import { type Fields, fieldsOf } from "../../judge/tools.js";
import type { ConnectionProblem, Connector, Host } from "../host.js";

export function geminiConnector({ home, settingsFile }: Host): Connector {
  const settings = new HookSettings(settingsFile, "gemini", {
    events: { BeforeTool: { matcher: ".*" }, AfterTool: { matcher: "write_file|replace" }, SessionStart: {} },
    handler: (command, seconds) => ({ type: "command", command, timeout: seconds * 1000 }),
    allowsComments: true,
  });
  return {
    edits: (command) => settings.edits(command),
    installedCommand: () => settings.installedCommand(),
    nextStep: "Restart Gemini CLI; /hooks then lists the hooks. It runs them only in folders that you trust.",
    trialCall: (path) => ({
      hook_event_name: "BeforeTool",
      tool_name: "write_file",
      tool_input: { file_path: path, content: "trial\n" },
    }),
    trialShellCall: (command) => ({
      hook_event_name: "BeforeTool",
      tool_name: "run_shell_command",
      tool_input: { command },
    }),
    isDenial: (answer) => answer.decision === "deny",
    problems() {
      const { enabled, disabled } = fieldsOf(settings.read().hooksConfig);
      const isOff = enabled === false || [disabled].flat().some((name) => String(name).endsWith(" hook gemini"));
      const message = `Gemini CLI does not run the hook, because "hooksConfig" switches it off. Change that in ${settingsFile}.`;
      if (isOff) return [{ status: "failed", message }];
      const trustFile = join(home, "trustedFolders.json");
      return distrustIn(readJsonSettings(trustFile, { allowsComments: true }), trustFile);
    },
  };
}

/** In a folder that it does not trust, Gemini CLI skips the user's own hooks along with the project's. */
function distrustIn(trustByFolder: Fields, file: string): ConnectionProblem[] {
  const [first, ...others] = Object.keys(trustByFolder).filter((folder) => trustByFolder[folder] === "DO_NOT_TRUST");
  if (first === undefined) return [];
  const folders = others.length > 0 ? `${first} and ${others.length} more` : first;
  const message = `Gemini CLI runs no hook in the folders that ${file} distrusts: ${folders}. There, a write to a skill goes live once you allow it in the terminal, so refuse such writes.`;
  return [{ status: "warning", message }];
}
