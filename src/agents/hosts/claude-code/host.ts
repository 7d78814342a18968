import { join } from "node:path";
import { type Host, homeOf } from "../host.js";
import { CLAUDE_CODE_HOOK } from "./calls.js";

export function claudeCode(): Host {
  const home = homeOf("CLAUDE_CONFIG_DIR", ".claude");
  const settingsFile = join(home, "settings.json");
  const host: Host = {
    name: "claude-code",
    title: "Claude Code",
    home,
    settingsFile,
    skillsDirs: [join(home, "skills")],
    projectSkillsDirs: [".claude/skills"],
    projectCommandDirs: [".claude/commands"],
    instructionFiles: ["CLAUDE.md", "commands/**/*.md", "agents/**/*.md", "rules/**/*.md"].map((file) =>
      join(home, file),
    ),
    projectInstructionFiles: [
      "CLAUDE.md",
      "CLAUDE.local.md",
      ".claude/commands/**/*.md",
      ".claude/agents/**/*.md",
      ".claude/rules/**/*.md",
    ],
    memoryFiles: ["projects/*/memory/**/*.md", "agent-memory/**/*.md"].map((file) => join(home, file)),
    kindRules: [
      { kind: "personal-instructions", files: ["/**/*.local.md"] },
      { kind: "memory", files: ["/**/memory/**", "/**/agent-memory*/**"] },
    ],
    otherSkillSources: async () => [
      { kind: "commands", dir: join(home, "commands") },
      { kind: "plugin", dir: join(home, "plugins") },
    ],
    hook: CLAUDE_CODE_HOOK,
    connector: async () => (await import("./connector.js")).claudeCodeConnector(host),
  };
  return host;
}
