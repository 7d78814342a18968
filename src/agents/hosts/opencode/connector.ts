import { join } from "node:path";
import { pluginFile } from "../../connect/plugin-file.js";
import type { Connector, Host } from "../host.js";

export function openCodeConnector({ home, settingsFile }: Host): Connector {
  const shipped = "dist/src/agents/hosts/opencode/plugin.js";
  return {
    ...pluginFile(shipped, join(home, "plugins", "skillgate.js"), settingsFile),
    nextStep: "Restart OpenCode to load the plugin.",
    trialCall: (path) => ({ tool: "write", args: { filePath: path, content: "trial\n" } }),
    trialShellCall: (command) => ({ tool: "bash", args: { command } }),
    isDenial: (answer) => Boolean(answer.denial),
  };
}
