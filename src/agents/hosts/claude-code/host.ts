import { readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../../base/fault.js";
import { decodeText } from "../../../base/text.js";
import { valueAt } from "../../../base/values.js";
import type { Connector } from "../connector.js";
import { snakeCaseTrials } from "../connector.js";
import { absoluteFolders, type Host, homeOf, pathsIn } from "../host.js";
import { CLAUDE_CODE_HOOK } from "./calls.js";

const OWN_FILES = ["commands/**/*.md", "agents/**/*.md", "rules/**/*.md", "output-styles/**/*.md", "workflows/**/*"];
const WRITING_TOOLS = ["Write", "Edit", "MultiEdit", "NotebookEdit"];

export const CLAUDE_PROJECT_SETTINGS = [".claude/settings.local.json", ".claude/settings.json"];

export const isClaudeCodeDenial: Connector["isDenial"] = (answer) =>
  valueAt(answer, "hookSpecificOutput", "permissionDecision") === "deny";

export function claudeCode(): Host {
  const home = homeOf("CLAUDE_CONFIG_DIR", ".claude");
  const file = join(home, "settings.json");
  return {
    name: "claude-code",
    title: "Claude Code",
    home,
    homeVariable: "CLAUDE_CONFIG_DIR",
    skillsDirs: [join(home, "skills")],
    projectSkillsDirs: [".claude/skills"],
    projectCommandDirs: [".claude/commands"],
    instructionFiles: pathsIn(home, "CLAUDE.md", ...OWN_FILES),
    projectInstructionFiles: ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ...OWN_FILES.map((own) => `.claude/${own}`)],
    get memoryFiles() {
      const chosen = attempt(() => JSON.parse(decodeText(readFileSync(file)) ?? "").autoMemoryDirectory, undefined);
      const elsewhere = absoluteFolders([chosen]).map((dir) => join(dir, "**/*.md"));
      return [...pathsIn(home, "projects/*/memory/**/*.md", "agent-memory/**/*.md"), ...elsewhere];
    },
    kindRules: [
      { kind: "personal-instructions", files: ["/**/*.local.md"] },
      { kind: "memory", files: ["/**/memory/**", "/**/agent-memory*/**"] },
    ],
    otherSkillSources: () => [
      { kind: "commands", dir: join(home, "commands") },
      { kind: "plugin", dir: join(home, "plugins") },
    ],
    hook: CLAUDE_CODE_HOOK,
    connector: async () => ({
      settings: { file, format: "json" },
      hooks: {
        events: {
          // If the hook cannot run, the file tools stop and the rest go on, so the agent can still help to mend it.
          // Every other tool is shown to it too, since the next version or an MCP server may bring one that writes.
          PreToolUse: [
            { matcher: WRITING_TOOLS.join("|"), onFailure: "block" },
            { matcher: `^${WRITING_TOOLS.map((tool) => `(?!${tool}$)`).join("")}.*` },
          ],
          PostToolUse: [{ matcher: "Write|Edit|MultiEdit" }],
          SessionStart: [{}],
        },
      },
      offSwitch: {
        key: ["disableAllHooks"],
        offValue: true,
        format: "json",
        userFile: file,
        projectFiles: CLAUDE_PROJECT_SETTINGS,
      },
      nextStep: "Restart Claude Code; /hooks then lists the hooks.",
      ...snakeCaseTrials("PreToolUse", "Write", "Bash"),
      isDenial: isClaudeCodeDenial,
    }),
  };
}
