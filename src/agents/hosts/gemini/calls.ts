import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { commandLineOf, installIn, installWrites, leftToUser } from "../../judge/installers.js";
import type { HookProtocol } from "../../judge/protocol.js";
import { snakeCaseCall } from "../../judge/protocol.js";
import { editing, type Fields, running, type ToolEffects, textOf, writing } from "../../judge/tools.js";

export const GEMINI_HOOK: HookProtocol = {
  callIn: snakeCaseCall,
  events: { before: "BeforeTool", after: "AfterTool", session: "SessionStart" },
  tools: {
    write_file: (input, cwd) => writing(pathIn(input, cwd), input.content, cwd),
    replace: replacing,
    run_shell_command: (input, cwd) => running(input.command, cwd, input.dir_path),
  },
  transcript: async (payload) => (await import("./transcript.js")).readTranscript(payload),
  commandWrites(run, { home }) {
    const line = commandLineOf(run, ["gemini", "gemini-cli"]);
    if (!line) return [];
    const changesExtensions = /^extensions? (?:install|link|update|uninstall)\b/.test(line.operands.join(" "));
    if (changesExtensions) return [leftToUser(join(home, "extensions"))];
    const root = line.values("--scope").includes("workspace") ? join(run.cwd, ".gemini") : home;
    return installWrites(installIn(line.operands), [join(root, "skills")]);
  },
  installerName: "gemini-cli",
  deny: (reason) => ({ decision: "deny", reason }),
  brief: (text) => ({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: text } }),
  notify: (message) => ({ systemMessage: message }),
};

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
