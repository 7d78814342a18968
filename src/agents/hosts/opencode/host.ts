import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { xdgFolder } from "../../../config/document.js";
import { type Host, type SkillSource, sharedSkillsDir } from "../host.js";
import { OPENCODE_HOOK } from "./calls.js";

/** It reads these in a project and in the user's home. */
const OWN_FOLDERS = [".opencode/skills", ".opencode/skill"];
const CONFIG_FILES = ["opencode.json", "opencode.jsonc"];

/** OpenCode runs no hook commands, so a plugin hands its calls to one. The payloads and answers here are that plugin's. */
export function openCode(): Host {
  const home = join(xdgFolder("XDG_CONFIG_HOME", ".config"), "opencode");
  const settingsFile = join(home, "plugins", "skillgate.json");
  const host: Host = {
    name: "opencode",
    title: "OpenCode",
    home,
    settingsFile,
    skillsDirs: [join(home, "skills"), join(home, "skill"), sharedSkillsDir(), join(homedir(), ".claude", "skills")],
    projectSkillsDirs: [...OWN_FOLDERS, ".agents/skills", ".claude/skills"],
    instructionFiles: ["AGENTS.md", "commands/**/*.md", "command/**/*.md", "agents/**/*.md", "agent/**/*.md"].map(
      (file) => join(home, file),
    ),
    projectInstructionFiles: [
      "AGENTS.md",
      "CLAUDE.md",
      ".opencode/commands/**/*.md",
      ".opencode/command/**/*.md",
      ".opencode/agents/**/*.md",
      ".opencode/agent/**/*.md",
    ],
    async otherSkillSources() {
      const { listedFolders } = await import("../listed-folders.js");
      const inHome = OWN_FOLDERS.map((dir): SkillSource => ({ kind: "user", dir: join(homedir(), dir) }));
      return [
        ...inHome.filter(({ dir }) => existsSync(dir)),
        ...CONFIG_FILES.flatMap((name) => listedFolders(join(home, name), ["skills", "paths"])),
      ];
    },
    hook: OPENCODE_HOOK,
    connector: async () => (await import("./connector.js")).openCodeConnector(host),
  };
  return host;
}
