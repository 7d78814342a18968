import { homedir } from "node:os";
import { join } from "node:path";
import { type HookHost, sharedSkillsDir } from "../host.js";
import { CURSOR_HOOK } from "./calls.js";

/** Built from Cursor's documents and from other projects' reports: Cursor itself has not been run. */
export function cursor(): HookHost {
  const home = join(homedir(), ".cursor");
  const settingsFile = join(home, "hooks.json");
  const host: HookHost = {
    name: "cursor",
    title: "Cursor",
    home,
    settingsFile,
    skillsDirs: [
      join(home, "skills"),
      sharedSkillsDir(),
      join(homedir(), ".claude", "skills"),
      join(homedir(), ".codex", "skills"),
    ],
    projectSkillsDirs: [".cursor/skills", ".agents/skills", ".claude/skills", ".codex/skills"],
    instructionFiles: ["commands/*.md", "agents/*.md"].map((file) => join(home, file)),
    projectInstructionFiles: [
      "AGENTS.md",
      ".cursorrules",
      ".cursor/rules/**/*.mdc",
      ".cursor/commands/*.md",
      ".cursor/agents/*.md",
    ],
    hook: CURSOR_HOOK,
    connector: async () => (await import("./connector.js")).cursorConnector(host),
  };
  return host;
}
