import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { listAt } from "../../../base/values.js";
import { xdgFolder } from "../../../config/document.js";
import { absoluteFolders, type Host, pathsIn, sharedSkillsDir, userSources } from "../host.js";
import { OPENCODE_HOOK } from "./calls.js";

/** What it reads in each of its own folders, in the plural and in the singular. */
const SKILLS = ["skills", "skill"];
const OWN_FILES = ["commands/**/*.md", "command/**/*.md", "agents/**/*.md", "agent/**/*.md", "modes/*.md", "mode/*.md"];

/** OpenCode runs no hook commands, so a plugin hands its calls to one. The payloads and answers are that plugin's. */
export function openCode(): Host {
  const home = join(xdgFolder("XDG_CONFIG_HOME", ".config"), "opencode");
  const configDirs = [home, ...absoluteFolders([process.env.OPENCODE_CONFIG_DIR])];
  const inConfigDirs = (...paths: string[]) => configDirs.flatMap((dir) => pathsIn(dir, ...paths));
  const inOwnFolder = (paths: string[]) => paths.map((path) => `.opencode/${path}`);
  return {
    name: "opencode",
    title: "OpenCode",
    home,
    skillsDirs: [...inConfigDirs(...SKILLS), sharedSkillsDir(), join(homedir(), ".claude", "skills")],
    projectSkillsDirs: [...inOwnFolder(SKILLS), ".agents/skills", ".claude/skills"],
    instructionFiles: [
      ...inConfigDirs("AGENTS.md", ...OWN_FILES),
      ...pathsIn(homedir(), ...inOwnFolder(OWN_FILES), ".claude/CLAUDE.md"),
    ],
    projectInstructionFiles: ["AGENTS.md", "CLAUDE.md", "CONTEXT.md", ...inOwnFolder(OWN_FILES)],
    otherSkillSources(read) {
      const listed = inConfigDirs("opencode.json", "opencode.jsonc").flatMap((file) =>
        listAt(read(file, "jsonc"), "skills", "paths"),
      );
      return userSources([
        ...pathsIn(homedir(), ...inOwnFolder(SKILLS)).filter(existsSync),
        ...absoluteFolders(listed),
      ]);
    },
    hook: OPENCODE_HOOK,
    connector: async () => ({
      plugin: {
        folder: join(home, "plugins"),
        isShared: true,
        files: { "skillgate.js": "dist/src/agents/hosts/opencode/plugin.js" },
        commandFile: "skillgate.json",
      },
      nextStep: "Restart OpenCode to load the plugin.",
      trialCall: (path) => ({ tool: "write", args: { filePath: path, content: "trial\n" } }),
      trialShellCall: (command) => ({ tool: "bash", args: { command } }),
      isDenial: (answer) => Boolean(answer.denial),
    }),
  };
}
