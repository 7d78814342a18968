import { join } from "node:path";
import { listFolder } from "../../../skills/read.js";
import { fieldsOf } from "../../judge/tools.js";
import type { ReadSettings } from "../connector.js";
import type { Host } from "../host.js";
import { pathInSettings, pathsIn, userSources } from "../host.js";
import { HERMES_HOOK } from "./calls.js";
import { hermesHome, profileHome } from "./profiles.js";

export function hermes(home = hermesHome(), title = "Hermes"): Host {
  const host: Host = {
    name: "hermes",
    title,
    home,
    homeVariable: "HERMES_HOME",
    skillsDirs: [join(home, "skills")],
    projectSkillsDirs: [".hermes/skills", ".agents/skills"],
    instructionFiles: [join(home, "SOUL.md")],
    projectInstructionFiles: [
      ...[".hermes.md", "HERMES.md", "AGENTS.override.md", "AGENTS.md", "agents.md", "CLAUDE.md", "claude.md"],
      ...[".cursorrules", ".cursor/rules/*.mdc"],
    ],
    memoryFiles: memoriesIn(home),
    kindRules: [
      { kind: "hermes-memory", files: [join(home, "**"), "/**/*hermes*/**"].flatMap(memoriesIn) },
      { kind: "hermes-memory", files: memoriesIn("/**"), beside: "../config.yaml" },
      { kind: "hermes-memory", files: memoriesIn("/**"), beside: "../SOUL.md" },
    ],
    // It loads a repository's skills once `hermes skills trust` has listed it.
    knownProjects: (read) => configuredPaths(home, read, ["trusted_project_dirs"]),
    otherSkillSources: (read) => userSources(configuredPaths(home, read, ["create_dir", "external_dirs"])),
    storeFormat: "hermes",
    botSettingsFiles: () => pathsIn(home, ".env", "config.yaml", "gateway.json"),
    profiles: () => profilesBeside(home),
    environment: home === hermesHome() ? {} : { HERMES_HOME: home },
    hook: HERMES_HOOK,
    connector: async () => (await import("./connector.js")).hermesConnector(host),
    conversationOrigin: "assistant_tool",
    importQueue: async (gate, pause) => (await import("./queue.js")).importHermesQueues(gate, pause),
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

/** What these keys of its `skills` section name. A relative path starts at its home. */
function configuredPaths(home: string, read: ReadSettings, keys: string[]): string[] {
  const skills = fieldsOf(read(join(home, "config.yaml"), "yaml").skills);
  return keys.flatMap((key) => skills[key]).flatMap((typed) => pathInSettings(typed, home) ?? []);
}
