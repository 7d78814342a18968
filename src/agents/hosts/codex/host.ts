import { join } from "node:path";
import type { Fields } from "../../judge/tools.js";
import { fieldsOf } from "../../judge/tools.js";
import { isClaudeCodeDenial } from "../claude-code/host.js";
import type { ConnectionProblem } from "../connector.js";
import { snakeCaseTrials } from "../connector.js";
import { type Host, homeOf, pathsIn, sharedSkillsDir } from "../host.js";
import { CODEX_HOOK } from "./calls.js";

export function codex(): Host {
  const home = homeOf("CODEX_HOME", ".codex");
  const configFile = join(home, "config.toml");
  return {
    name: "codex",
    title: "Codex",
    home,
    homeVariable: "CODEX_HOME",
    skillsDirs: [sharedSkillsDir(), join(home, "skills")],
    projectSkillsDirs: [".agents/skills", ".codex/skills"],
    instructionFiles: pathsIn(home, "AGENTS.md", "AGENTS.override.md", "prompts/*.md", "agents/*.toml"),
    projectInstructionFiles: ["AGENTS.md", "AGENTS.override.md", ".codex/agents/*.toml"],
    kindRules: [
      { kind: "memory", files: [join(home, "memories/**")] },
      { kind: "memory", files: ["/**/memories/**"] },
    ],
    otherSkillSources: () =>
      [...pathsIn(home, "plugins/cache", "memories/skills"), "/etc/codex/skills"].map((dir) => ({
        kind: "plugin",
        dir,
      })),
    hook: CODEX_HOOK,
    connector: async () => ({
      settings: { file: join(home, "hooks.json"), format: "json" },
      // Once an entry changes, Codex skips it until it is trusted again. A patch can come through the shell tool.
      hooks: {
        events: { PreToolUse: [{ matcher: ".*" }], PostToolUse: [{ matcher: "apply_patch|Bash" }], SessionStart: [{}] },
      },
      offSwitch: {
        key: ["features", "hooks"],
        offValue: false,
        format: "toml",
        userFile: configFile,
        projectFiles: [".codex/config.toml"],
      },
      nextStep:
        "Start Codex, open /hooks and trust its three hooks. Until you do, Codex skips them and nothing is gated.",
      ...snakeCaseTrials("PreToolUse", "apply_patch", "Bash"),
      trialCall: (path) => ({
        hook_event_name: "PreToolUse",
        tool_name: "apply_patch",
        tool_input: { command: `*** Begin Patch\n*** Add File: ${path}\n+trial\n*** End Patch\n` },
      }),
      isDenial: isClaudeCodeDenial,
      verify: (read, position) => checkTrust(read(configFile, "toml"), position),
    }),
  };
}

/**
 * Codex records that its user trusted a group of hooks, by the group's position.
 * The record holds a hash of Codex's own making, so one for an earlier command cannot be told from a current one.
 */
function checkTrust(config: Fields, position: number): ConnectionProblem | undefined {
  // The key starts with the file's path, which Codex may spell otherwise.
  const key = new RegExp(String.raw`hooks\.json:pre_tool_use:${position}:\d+$`);
  const isTrusted = Object.entries(fieldsOf(fieldsOf(config.hooks).state)).some(([name, record]) => {
    const { trusted_hash: hash, enabled } = fieldsOf(record);
    return key.test(name) && hash !== undefined && enabled !== false;
  });
  const message = "Codex skips the hook until you trust it, so nothing is gated. Trust it in Codex, under /hooks.";
  return isTrusted ? undefined : { status: "warning", message };
}
