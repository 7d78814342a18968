import { homedir } from "node:os";
import { join } from "node:path";
import { snakeCaseTrials } from "../connector.js";
import type { HookHost } from "../host.js";
import { pathsIn } from "../host.js";
import { CURSOR_HOOK } from "./calls.js";

/** Built from Cursor's documents and from other projects' reports: Cursor itself has not been run. */
export function cursor(): HookHost {
  const home = join(homedir(), ".cursor");
  const skillsDirs = [".cursor/skills", ".agents/skills", ".claude/skills", ".codex/skills"];
  return {
    name: "cursor",
    title: "Cursor",
    home,
    skillsDirs: pathsIn(homedir(), ...skillsDirs),
    projectSkillsDirs: skillsDirs,
    instructionFiles: pathsIn(home, "commands/*.md", "agents/*.md"),
    projectInstructionFiles: [
      "AGENTS.md",
      ".cursorrules",
      ".cursor/rules/**/*.mdc",
      ".cursor/commands/*.md",
      ".cursor/agents/*.md",
    ],
    otherSkillSources: () => [{ kind: "plugin", dir: join(home, "plugins") }],
    hook: CURSOR_HOOK,
    connector: async () => ({
      settings: { file: join(home, "hooks.json"), format: "jsonc" },
      hooks: {
        events: { preToolUse: [{}], postToolUse: [{}], sessionStart: [{}] },
        // With `failClosed`, Cursor is reported to deny every call that the hook passes in silence.
        handler: (command, timeout) => ({ command, timeout }),
        isFlat: true,
      },
      nextStep:
        'Restart Cursor. The hook has not been tried in Cursor itself, so ask its agent to edit a skill, and check that "skillgate list" shows the change.',
      ...snakeCaseTrials("preToolUse", "Write", "Shell"),
      isDenial: (answer) => answer.permission === "deny",
    }),
  };
}
