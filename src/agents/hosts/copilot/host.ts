import { join } from "node:path";
import { type Host, homeOf, sharedSkillsDir } from "../host.js";
import { COPILOT_HOOK } from "./calls.js";

export function copilot(): Host {
  const home = homeOf("COPILOT_HOME", ".copilot");
  const settingsFile = join(home, "hooks", "skillgate.json");
  const host: Host = {
    name: "copilot",
    title: "Copilot CLI",
    home,
    settingsFile,
    skillsDirs: [join(home, "skills"), sharedSkillsDir()],
    projectSkillsDirs: [".github/skills", ".agents/skills", ".claude/skills"],
    instructionFiles: ["copilot-instructions.md", "instructions/**/*.md", "agents/*.md"].map((file) =>
      join(home, file),
    ),
    projectInstructionFiles: [
      "AGENTS.md",
      "CLAUDE.md",
      "GEMINI.md",
      ".github/copilot-instructions.md",
      ".github/instructions/**/*.md",
      ".github/agents/*.md",
    ],
    otherSkillSources: async () => [
      ...(await import("../listed-folders.js")).listedFolders(join(home, "settings.json"), ["skillDirectories"]),
      { kind: "plugin", dir: join(home, "installed-plugins") },
    ],
    hook: COPILOT_HOOK,
    connector: async () => (await import("./connector.js")).copilotConnector(host),
  };
  return host;
}
