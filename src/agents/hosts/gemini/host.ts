import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import {
  editing,
  type Fields,
  fieldsOf,
  running,
  snakeCaseCall,
  type ToolEffects,
  textOf,
  writing,
} from "../../judge/tools.js";
import { type ConnectionProblem, type Host, homeOf, sharedSkillsDir } from "../host.js";

export function gemini(): Host {
  const home = join(homeOf("GEMINI_CLI_HOME", "."), ".gemini");
  const settingsFile = join(home, "settings.json");
  return {
    name: "gemini",
    title: "Gemini CLI",
    home,
    settingsFile,
    skillsDirs: [join(home, "skills"), sharedSkillsDir()],
    projectSkillsDirs: [".gemini/skills", ".agents/skills"],
    instructionFiles: ["GEMINI.md", "commands/**/*.toml", "agents/*.md"].map((file) => join(home, file)),
    projectInstructionFiles: ["GEMINI.md", ".gemini/commands/**/*.toml", ".gemini/agents/*.md"],
    otherSkillSources: async () => [{ kind: "plugin", dir: join(home, "extensions") }],
    hook: {
      callIn: snakeCaseCall,
      events: { before: "BeforeTool", after: "AfterTool", session: "SessionStart" },
      tools: {
        write_file: (input, cwd) => writing(pathIn(input, cwd), input.content, cwd),
        replace: replacing,
        run_shell_command: (input, cwd) => running(input.command, cwd, input.dir_path),
      },
      deny: (reason) => ({ decision: "deny", reason }),
      brief: (text) => ({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: text } }),
      notify: (message) => ({ systemMessage: message }),
    },
    async connector() {
      const [{ HookSettings }, { readJsonSettings }] = await Promise.all([
        import("../../connect/hook-settings.js"),
        import("../../connect/json-settings.js"),
      ]);
      const settings = new HookSettings(settingsFile, "gemini", {
        events: { BeforeTool: { matcher: ".*" }, AfterTool: { matcher: "write_file|replace" }, SessionStart: {} },
        handler: (command, seconds) => ({ type: "command", command, timeout: seconds * 1000 }),
        allowsComments: true,
      });
      return {
        edits: (command) => settings.edits(command),
        installedCommand: () => settings.installedCommand(),
        nextStep: "Restart Gemini CLI; /hooks then lists the hooks. It runs them only in folders that you trust.",
        trialCall: (path) => ({
          hook_event_name: "BeforeTool",
          tool_name: "write_file",
          tool_input: { file_path: path, content: "trial\n" },
        }),
        trialShellCall: (command) => ({
          hook_event_name: "BeforeTool",
          tool_name: "run_shell_command",
          tool_input: { command },
        }),
        isDenial: (answer) => answer.decision === "deny",
        problems() {
          const { enabled, disabled } = fieldsOf(settings.read().hooksConfig);
          const isOff = enabled === false || [disabled].flat().some((name) => String(name).endsWith(" hook gemini"));
          const message = `Gemini CLI does not run the hook, because "hooksConfig" switches it off. Change that in ${settingsFile}.`;
          if (isOff) return [{ status: "failed", message }];
          const trustFile = join(home, "trustedFolders.json");
          return distrustIn(readJsonSettings(trustFile, { allowsComments: true }), trustFile);
        },
      };
    },
  };
}

/** In a folder that it does not trust, Gemini CLI skips the user's own hooks along with the project's. */
function distrustIn(trustByFolder: Fields, file: string): ConnectionProblem[] {
  const [first, ...others] = Object.keys(trustByFolder).filter((folder) => trustByFolder[folder] === "DO_NOT_TRUST");
  if (first === undefined) return [];
  const folders = others.length > 0 ? `${first} and ${others.length} more` : first;
  const message = `Gemini CLI runs no hook in the folders that ${file} distrusts: ${folders}. There, a write to a skill goes live once you allow it in the terminal, so refuse such writes.`;
  return [{ status: "warning", message }];
}

function replacing(input: Fields, cwd: string): ToolEffects | undefined {
  const path = pathIn(input, cwd);
  const replaceAll = Number(input.expected_replacements) > 1 || input.allow_multiple;
  const effects = editing(path, [{ oldText: input.old_string, newText: input.new_string, replaceAll }], cwd);
  if (!effects || !path) return undefined;
  const isSearched = !isAbsolute(path) && input.old_string !== "" && !existsSync(resolve(cwd, path));
  return { ...effects, summary: textOf(input.instruction), ...(isSearched && { searchesFor: path }) };
}

/** Gemini CLI drops the "@" with which its user mentions a file, unless a file of that name exists. */
function pathIn(input: Fields, cwd: string): string | undefined {
  const path = textOf(input.file_path);
  return path && unescaped(path.startsWith("@") && !existsSync(resolve(cwd, path)) ? path.replace(/^@\/*/, "") : path);
}

/** It reads "%20" in a path as a space, as in a URL. */
function unescaped(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
