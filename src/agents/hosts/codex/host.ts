import { join } from "node:path";
import { type Host, homeOf, sharedSkillsDir } from "../host.js";
import { CODEX_HOOK } from "./calls.js";

export function codex(): Host {
  const home = homeOf("CODEX_HOME", ".codex");
  const settingsFile = join(home, "hooks.json");
  const host: Host = {
    name: "codex",
    title: "Codex",
    home,
    settingsFile,
    skillsDirs: [sharedSkillsDir(), join(home, "skills")],
    kindRules: [{ kind: "memory", files: ["/**/memories/**"] }],
    projectSkillsDirs: [".agents/skills"],
    instructionFiles: ["AGENTS.md", "AGENTS.override.md", "prompts/*.md", "agents/*.toml"].map((file) =>
      join(home, file),
    ),
    projectInstructionFiles: ["AGENTS.md", "AGENTS.override.md", ".codex/agents/*.toml"],
    hook: CODEX_HOOK,
    connector: async () => (await import("./connector.js")).codexConnector(host),
  };
  return host;
}
