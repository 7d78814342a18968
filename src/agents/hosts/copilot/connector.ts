import { join } from "node:path";
import { HookSettings } from "../../connect/hook-settings.js";
import { readJsonSettings } from "../../connect/json-settings.js";
import type { Connector, Host } from "../host.js";

export function copilotConnector({ home, settingsFile }: Host): Connector {
  const settings = new HookSettings(settingsFile, "copilot", {
    events: { preToolUse: {}, postToolUse: { matcher: "create|edit|apply_patch|bash" }, sessionStart: {} },
    handler: (bash, timeoutSec) => ({ type: "command", bash, timeoutSec }),
    isFlat: true,
  });
  return {
    edits: (command) => settings.edits(command),
    installedCommand: () => settings.installedCommand(),
    nextStep: "Restart Copilot CLI to load the hooks.",
    trialCall: (path) => ({ toolName: "create", toolArgs: { path, file_text: "trial\n" } }),
    trialShellCall: (command) => ({ toolName: "bash", toolArgs: { command } }),
    isDenial: (answer) => answer.permissionDecision === "deny",
    problems() {
      const file = join(home, "settings.json");
      const message = `Copilot CLI runs no hook while disableAllHooks is on. Remove that from ${file}.`;
      const isOff = readJsonSettings(file, { allowsComments: true }).disableAllHooks === true;
      return isOff ? [{ status: "failed", message }] : [];
    },
  };
}
