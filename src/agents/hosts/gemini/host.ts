import { join } from "node:path";
import { type Host, homeOf, sharedSkillsDir } from "../host.js";
import { GEMINI_HOOK } from "./calls.js";

export function gemini(): Host {
  const home = join(homeOf("GEMINI_CLI_HOME", "."), ".gemini");
  const settingsFile = join(home, "settings.json");
  const host: Host = {
    name: "gemini",
    title: "Gemini CLI",
    home,
    settingsFile,
    skillsDirs: [join(home, "skills"), sharedSkillsDir()],
    projectSkillsDirs: [".gemini/skills", ".agents/skills"],
    instructionFiles: ["GEMINI.md", "commands/**/*.toml", "agents/*.md"].map((file) => join(home, file)),
    projectInstructionFiles: ["GEMINI.md", ".gemini/commands/**/*.toml", ".gemini/agents/*.md"],
    otherSkillSources: async () => [{ kind: "plugin", dir: join(home, "extensions") }],
    hook: GEMINI_HOOK,
    connector: async () => (await import("./connector.js")).geminiConnector(host),
  };
  return host;
}
