import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { xdgFolder } from "../../../config/document.js";
import { editing, patching, running, writing } from "../../judge/tools.js";
import { type Host, type SkillSource, sharedSkillsDir } from "../host.js";

/** It reads these in a project and in the user's home. */
const OWN_FOLDERS = [".opencode/skills", ".opencode/skill"];
const CONFIG_FILES = ["opencode.json", "opencode.jsonc"];

/** OpenCode runs no hook commands, so a plugin hands its calls to one. The payloads and answers here are that plugin's. */
export function openCode(): Host {
  const home = join(xdgFolder("XDG_CONFIG_HOME", ".config"), "opencode");
  const settingsFile = join(home, "plugins", "skillgate.json");
  return {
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
    hook: {
      callIn: ({ event, sessionID, callID, cwd, tool, args }) => ({
        event,
        session: sessionID,
        callId: callID,
        cwd,
        tool,
        input: args,
      }),
      events: { before: "tool.execute.before", after: "tool.execute.after", session: "session" },
      tools: {
        write: (input, cwd) => writing(input.filePath, input.content, cwd),
        edit: ({ filePath, oldString: oldText, newString: newText, replaceAll }, cwd) =>
          editing(filePath, [{ oldText, newText, replaceAll }], cwd),
        apply_patch: (input, cwd) => patching(input.patchText, cwd),
        bash: (input, cwd) => running(input.command, cwd, input.workdir),
      },
      deny: (denial) => ({ denial }),
      brief: (briefing) => ({ briefing }),
      notify: (notice) => ({ notice }),
    },
    async connector() {
      const { pluginFile } = await import("../../connect/plugin-file.js");
      const shipped = "dist/src/agents/hosts/opencode/plugin.js";
      return {
        ...pluginFile(shipped, join(home, "plugins", "skillgate.js"), settingsFile),
        nextStep: "Restart OpenCode to load the plugin.",
        trialCall: (path) => ({ tool: "write", args: { filePath: path, content: "trial\n" } }),
        trialShellCall: (command) => ({ tool: "bash", args: { command } }),
        isDenial: (answer) => Boolean(answer.denial),
      };
    },
  };
}
