import { join } from "node:path";
import { listFolder } from "../../../skills/read.js";
import type { Host } from "../host.js";
import { HERMES_HOOK } from "./calls.js";
import { hermesHome, profileHome } from "./profiles.js";

export function hermes(home = hermesHome(), title = "Hermes"): Host {
  const host: Host = {
    name: "hermes",
    title,
    home,
    settingsFile: join(home, "config.yaml"),
    skillsDirs: [join(home, "skills")],
    projectSkillsDirs: [".hermes/skills", ".agents/skills"],
    instructionFiles: [join(home, "SOUL.md")],
    projectInstructionFiles: [".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md", ".cursorrules"],
    memoryFiles: memoriesIn(home),
    kindRules: [
      { kind: "hermes-memory", files: [join(home, "**"), "/**/*hermes*/**"].flatMap(memoriesIn) },
      { kind: "hermes-memory", files: memoriesIn("/**"), beside: "../config.yaml" },
      { kind: "hermes-memory", files: memoriesIn("/**"), beside: "../SOUL.md" },
    ],
    knownProjects: async () => (await import("./folders.js")).trustedProjects(host),
    otherSkillSources: async () => (await import("./folders.js")).configuredSkillSources(host),
    storeFormat: "hermes",
    botSettingsFiles: async () => [".env", "config.yaml", "gateway.json"].map((name) => join(home, name)),
    profiles: () => profilesBeside(home),
    environment: home === hermesHome() ? {} : { HERMES_HOME: home },
    hook: HERMES_HOOK,
    connector: async () => (await import("./connector.js")).hermesConnector(host),
  };
  return host;
}

/** Each profile has its own skills, plugins and bots. */
function profilesBeside(home: string): Host[] {
  const root = profileHome(home, "default");
  const names = listFolder(join(root, "profiles"))
    .filter((entry) => !entry.isFile() && !entry.name.startsWith("."))
    .map(({ name }) => name);
  return [hermes(root), ...names.sort().map((name) => hermes(join(root, "profiles", name), `Hermes (${name})`))];
}

function memoriesIn(home: string): string[] {
  return [`${home}/memories/MEMORY.md`, `${home}/memories/USER.md`];
}
