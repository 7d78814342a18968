import { join } from "node:path";
import { listAt } from "../../../base/values.js";
import { CLAUDE_PROJECT_SETTINGS } from "../claude-code/host.js";
import { absoluteFolders, type Host, homeOf, pathsIn, sharedSkillsDir, userSources } from "../host.js";
import { COPILOT_HOOK } from "./calls.js";

export function copilot(): Host {
  const home = homeOf("COPILOT_HOME", ".copilot");
  const userFile = join(home, "settings.json");
  const foldersIn = (variable: string) => absoluteFolders(process.env[variable]?.split(",") ?? []);
  return {
    name: "copilot",
    title: "Copilot CLI",
    home,
    homeVariable: "COPILOT_HOME",
    skillsDirs: [join(home, "skills"), sharedSkillsDir(), ...foldersIn("COPILOT_SKILLS_DIRS")],
    projectSkillsDirs: [".github/skills", ".agents/skills", ".claude/skills"],
    projectCommandDirs: [".claude/commands"],
    instructionFiles: [
      ...pathsIn(home, "copilot-instructions.md", "instructions/**/*.md", "agents/*.md"),
      ...foldersIn("COPILOT_CUSTOM_INSTRUCTIONS_DIRS").flatMap((dir) =>
        pathsIn(dir, "AGENTS.md", "**/*.instructions.md"),
      ),
    ],
    projectInstructionFiles: [
      ...["AGENTS.md", "CLAUDE.md", "GEMINI.md"],
      ...[".github/copilot-instructions.md", ".github/instructions/**/*.md", ".github/agents/*.md"],
      ...[".claude/commands/**/*.md", ".claude/agents/**/*.md", ".claude/rules/**/*.md"],
    ],
    otherSkillSources: (read) => [
      ...userSources(absoluteFolders(listAt(read(userFile, "jsonc"), "skillDirectories"))),
      { kind: "plugin", dir: join(home, "installed-plugins") },
    ],
    hook: COPILOT_HOOK,
    connector: async () => ({
      settings: { file: join(home, "hooks", "skillgate.json"), format: "json" },
      hooks: {
        events: {
          preToolUse: [{}],
          postToolUse: [{ matcher: "create|edit|str_replace_editor|apply_patch|bash" }],
          sessionStart: [{}],
        },
        handler: (bash, timeoutSec) => ({ type: "command", bash, timeoutSec }),
        isFlat: true,
        isOwnFile: true,
      },
      offSwitch: {
        key: ["disableAllHooks"],
        offValue: true,
        format: "jsonc",
        userFile,
        projectFiles: [
          ".github/copilot/settings.local.json",
          ".github/copilot/settings.json",
          ...CLAUDE_PROJECT_SETTINGS,
        ],
      },
      nextStep: "Restart Copilot CLI to load the hooks.",
      trialCall: (path) => ({ toolName: "create", toolArgs: { path, file_text: "trial\n" } }),
      trialShellCall: (command) => ({ toolName: "bash", toolArgs: { command } }),
      isDenial: (answer) => answer.permissionDecision === "deny",
    }),
  };
}
