import { join } from "node:path";
import {
  editing,
  type Fields,
  patching,
  running,
  runningPowerShell,
  type ToolReader,
  writing,
} from "../../judge/tools.js";
import { type Host, homeOf, sharedSkillsDir } from "../host.js";

const create: ToolReader = (input, cwd) => writing(input.path, input.file_text, cwd);
const edit: ToolReader = (input, cwd) =>
  editing(input.path, [{ oldText: input.old_str, newText: input.new_str ?? "" }], cwd);

export function copilot(): Host {
  const home = homeOf("COPILOT_HOME", ".copilot");
  const settingsFile = join(home, "hooks", "skillgate.json");
  return {
    name: "copilot",
    title: "Copilot CLI",
    home,
    settingsFile,
    skillsDirs: [join(home, "skills"), sharedSkillsDir()],
    projectSkillsDirs: [".github/skills", ".agents/skills", ".claude/skills"],
    instructionFiles: ["copilot-instructions.md", "instructions/**/*.md", "agents/*.md"].map((file) =>
      join(home, file),
    ),
    projectInstructionFiles: [
      "AGENTS.md",
      "CLAUDE.md",
      "GEMINI.md",
      ".github/copilot-instructions.md",
      ".github/instructions/**/*.md",
      ".github/agents/*.md",
    ],
    otherSkillSources: async () => [
      ...(await import("../listed-folders.js")).listedFolders(join(home, "settings.json"), ["skillDirectories"]),
      { kind: "plugin", dir: join(home, "installed-plugins") },
    ],
    hook: {
      callIn: (payload) => {
        const { sessionId: session, cwd, toolName: tool, toolArgs: input } = payload;
        return { event: eventOf(payload), session, cwd, tool, input };
      },
      events: { before: "preToolUse", after: "postToolUse", session: "sessionStart" },
      tools: {
        create,
        edit,
        apply_patch: (input, cwd) => patching(input.command ?? input.input, cwd),
        bash: (input, cwd) => running(input.command, cwd),
        powershell: (input, cwd) => runningPowerShell(input.command, cwd),
      },
      deny: (reason) => ({ permissionDecision: "deny", permissionDecisionReason: reason }),
      brief: (text) => ({ additionalContext: text }),
      // A hook has no way to the user but through the model.
      notify: (message) => ({ additionalContext: `Tell the user this. ${message}` }),
    },
    async connector() {
      const [{ HookSettings }, { readJsonSettings }] = await Promise.all([
        import("../../connect/hook-settings.js"),
        import("../../connect/json-settings.js"),
      ]);
      const settings = new HookSettings(settingsFile, "copilot", {
        events: { preToolUse: {}, postToolUse: { matcher: "create|edit|apply_patch|bash" }, sessionStart: {} },
        handler: (bash, timeoutSec) => ({ type: "command", bash, timeoutSec }),
        isFlat: true,
      });
      return {
        edits: (command) => settings.edits(command),
        installedCommand: () => settings.installedCommand(),
        nextStep: "Restart Copilot CLI to load the hooks.",
        trialCall: (path) => ({ toolName: "create", toolArgs: { path, file_text: "trial\n" } }),
        trialShellCall: (command) => ({ toolName: "bash", toolArgs: { command } }),
        isDenial: (answer) => answer.permissionDecision === "deny",
        problems() {
          const file = join(home, "settings.json");
          const message = `Copilot CLI runs no hook while disableAllHooks is on. Remove that from ${file}.`;
          const isOff = readJsonSettings(file, { allowsComments: true }).disableAllHooks === true;
          return isOff ? [{ status: "failed", message }] : [];
        },
      };
    },
  };
}

/** The payload does not name its event, but only one event has each of these fields. */
function eventOf(payload: Fields): unknown {
  if ("toolResult" in payload) return "postToolUse";
  if ("toolName" in payload) return "preToolUse";
  return "source" in payload ? "sessionStart" : undefined;
}
