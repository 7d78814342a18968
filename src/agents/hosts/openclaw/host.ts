import { join } from "node:path";
import { type Host, pathsIn, sharedSkillsDir, userSources } from "../host.js";
import { OPENCLAW_HOOK } from "./calls.js";
import {
  configuredSkillsDirs,
  filesWithTokens,
  openClawHome,
  pathIn,
  usualAgentDir,
  usualWorkspace,
  workshopDir,
  workspaceSkillsDirs,
} from "./folders.js";

/** OpenClaw runs no hook commands, so a plugin hands its calls to one. The payloads and answers are that plugin's. */
export function openClaw(): Host {
  const home = openClawHome();
  const settingsFile = pathIn("OPENCLAW_CONFIG_PATH") ?? join(home, "openclaw.json");
  const [ownDir, projectDir] = workspaceSkillsDirs(usualWorkspace(home));
  const inWorkspace = (...files: string[]) => pathsIn(usualWorkspace(home), ...files);
  return {
    name: "openclaw",
    title: "OpenClaw",
    home,
    skillsDirs: [ownDir, join(home, "skills"), workshopDir(usualAgentDir(home)), projectDir, sharedSkillsDir()],
    projectSkillsDirs: [],
    // The last two are retired, but older versions load them, and OpenClaw's doctor turns them into live instructions.
    // BOOTSTRAP.md is left out: only a new workspace loads it, and the agent has to remove it there.
    instructionFiles: inWorkspace("AGENTS.md", "SOUL.md", "IDENTITY.md", "BOOT.md", "TOOLS.md", "HEARTBEAT.md"),
    memoryFiles: inWorkspace("MEMORY.md", "USER.md", "memory/*.md"),
    kindRules: [{ kind: "memory", files: ["/**/MEMORY.md", "/**/USER.md", "/**/memory/*.md"] }],
    otherSkillSources: (read) => userSources(configuredSkillsDirs(home, read(settingsFile, "json5"))),
    botSettingsFiles: (read) => filesWithTokens(home, settingsFile, read),
    hook: OPENCLAW_HOOK,
    connector: async () => (await import("./connector.js")).openClawConnector(home, settingsFile),
  };
}
