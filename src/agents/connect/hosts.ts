import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expandHome } from "../../config/document.js";
import { defaultSkillsDir, hermesHome } from "../../config/folders.js";

export type HookHostName = "claude-code" | "codex";
export type HostName = "hermes" | HookHostName;

export interface Host {
  name: HostName;
  title: string;
  home: string;
  /** Where it loads the user's skills from, the usual folder first. They need not exist. */
  skillsDirs: string[];
  /** The file that `connect` edits. */
  settingsFile: string;
  /** Its home folder exists. */
  isInstalled: boolean;
}

export function hosts(): Host[] {
  return (["hermes", "claude-code", "codex"] as const).map(hostNamed);
}

export function hostNamed(name: HostName): Host {
  const host = (title: string, home: string, settings: string, skillsDirs: string[]): Host => ({
    name,
    title,
    home,
    skillsDirs,
    settingsFile: join(home, settings),
    isInstalled: existsSync(home),
  });
  if (name === "hermes") return host("Hermes", hermesHome(), "config.yaml", [defaultSkillsDir()]);
  if (name === "claude-code") {
    const home = homeOf("CLAUDE_CONFIG_DIR", ".claude");
    return host("Claude Code", home, "settings.json", [join(home, "skills")]);
  }
  const home = homeOf("CODEX_HOME", ".codex");
  return host("Codex", home, "hooks.json", [join(homedir(), ".agents", "skills"), join(home, "skills")]);
}

function homeOf(variable: string, usual: string): string {
  return resolve(expandHome(process.env[variable] || join(homedir(), usual)));
}
