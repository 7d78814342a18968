import { join } from "node:path";
import { listAt } from "../../../base/values.js";
import type { ConnectionProblem, ReadSettings } from "../connector.js";
import { snakeCaseTrials } from "../connector.js";
import { type Host, homeOf, pathsIn, sharedSkillsDir } from "../host.js";
import { GEMINI_HOOK } from "./calls.js";

export function gemini(): Host {
  const userHome = homeOf("GEMINI_CLI_HOME", ".");
  const home = join(userHome, ".gemini");
  const file = join(home, "settings.json");
  return {
    name: "gemini",
    title: "Gemini CLI",
    home,
    homeVariable: "GEMINI_CLI_HOME",
    skillsDirs: [join(home, "skills"), sharedSkillsDir(userHome)],
    projectSkillsDirs: [".gemini/skills", ".agents/skills"],
    instructionFiles: pathsIn(home, "GEMINI.md", "commands/**/*.toml", "agents/*.md"),
    projectInstructionFiles: ["GEMINI.md", ".gemini/commands/**/*.toml", ".gemini/agents/*.md"],
    // The second is for its sandbox on macOS.
    memoryFiles: pathsIn(userHome, ".gemini/tmp/*/memory/*.md", ".cache/.gemini/tmp/*/memory/*.md"),
    otherSkillSources: () => [{ kind: "plugin", dir: join(home, "extensions") }],
    hook: GEMINI_HOOK,
    connector: async () => ({
      settings: { file, format: "jsonc" },
      hooks: {
        events: { BeforeTool: [{ matcher: ".*" }], AfterTool: [{ matcher: "write_file|replace" }], SessionStart: [{}] },
        handler: (command, seconds) => ({ type: "command", command, timeout: seconds * 1000 }),
      },
      offSwitch: {
        key: ["hooksConfig", "enabled"],
        offValue: false,
        format: "jsonc",
        userFile: file,
        projectFiles: [".gemini/settings.json"],
      },
      nextStep: "Restart Gemini CLI; /hooks then lists the hooks. It runs them only in folders that you trust.",
      ...snakeCaseTrials("BeforeTool", "write_file", "run_shell_command"),
      isDenial: (answer) => answer.decision === "deny",
      *problems(settings, read) {
        if (listAt(settings, "hooksConfig", "disabled").some((name) => String(name).endsWith(" hook gemini"))) {
          yield {
            status: "failed",
            message: `Gemini CLI skips the hook. Take it out of hooksConfig.disabled in ${file}.`,
          };
        }
        yield* distrustIn(join(home, "trustedFolders.json"), read);
      },
    }),
  };
}

/** In a folder that it does not trust, Gemini CLI skips the user's own hooks along with the project's. */
function distrustIn(file: string, read: ReadSettings): ConnectionProblem[] {
  const [first, ...others] = Object.entries(read(file, "jsonc")).filter(([, trust]) => trust === "DO_NOT_TRUST");
  if (!first) return [];
  const folders = others.length > 0 ? `${first[0]} and ${others.length} more` : first[0];
  const message = `Gemini CLI runs no hook in the folders that ${file} distrusts: ${folders}. There, a write to a skill goes live once you allow it in the terminal, so refuse such writes.`;
  return [{ status: "warning", message }];
}
