import { readFileSync } from "node:fs";
import { entryAt, unlessAbsent } from "../../skills/read.js";
import type { Connector } from "../hosts/host.js";
import { packaged } from "./command.js";
import { type HostEdit, readSettings, settingsEdit } from "./file-edits.js";

/** A plugin of one file that its host loads for lying in a folder. It reads its command from `commandFile`. */
export function pluginFile(
  shipped: string,
  installed: string,
  commandFile: string,
): Pick<Connector, "edits" | "installedCommand"> {
  return {
    // The plugin comes last and goes first, so it is never without its command.
    edits(command): HostEdit[] {
      if (!command)
        return [installed, commandFile].filter((path) => entryAt(path)).map((path) => ({ kind: "remove", path }));
      const bytes = readFileSync(packaged(shipped));
      const settings = settingsEdit(commandFile, () => `${JSON.stringify({ command }, null, 2)}\n`);
      const isCurrent = unlessAbsent(() => readFileSync(installed))?.equals(bytes);
      return isCurrent ? settings : [...settings, { kind: "copy", path: installed, bytes }];
    },
    installedCommand() {
      try {
        const { command } = JSON.parse(readSettings(commandFile) ?? "{}");
        return entryAt(installed) && Array.isArray(command) && command.length > 0 ? command.map(String) : undefined;
      } catch {
        // Connecting again repairs it.
        return undefined;
      }
    },
  };
}
