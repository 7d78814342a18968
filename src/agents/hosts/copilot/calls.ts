import { join } from "node:path";
import { commandLineOf, installIn, installWrites } from "../../judge/installers.js";
import type { HookProtocol } from "../../judge/protocol.js";
import {
  editing,
  type Fields,
  patching,
  running,
  runningPowerShell,
  type ToolReader,
  writing,
} from "../../judge/tools.js";

const create: ToolReader = (input, cwd) => writing(input.path, input.file_text, cwd);
const edit: ToolReader = (input, cwd) =>
  editing(input.path, [{ oldText: input.old_str, newText: input.new_str ?? "" }], cwd);

export const COPILOT_HOOK: HookProtocol = {
  callIn: (payload) => {
    const { sessionId: session, cwd, toolName: tool, toolArgs: input } = payload;
    return { event: eventOf(payload), session, cwd, tool, input };
  },
  pluginPaths: ({ home }) => [join(home, "hooks", "skillgate.json")],
  events: { before: "preToolUse", after: "postToolUse", session: "sessionStart" },
  tools: {
    create,
    edit,
    str_replace_editor(input, cwd) {
      if (input.command === "view") return { actions: [] };
      return input.command === "str_replace" ? edit(input, cwd) : create(input, cwd);
    },
    apply_patch: (input, cwd) => patching(input.command ?? input.input, cwd),
    bash: (input, cwd) => running(input.command, cwd),
    powershell: (input, cwd) => runningPowerShell(input.command, cwd),
  },
  commandWrites(run, { home }) {
    const line = commandLineOf(run, ["copilot"]);
    const install = line && installIn(line.operands);
    if (!line || !install) return [];
    const root = line.has("--project") ? join(run.cwd, ".github") : home;
    // Its source is a file, a folder or one file's URL, and never a repository.
    return installWrites({ ...install, source: undefined }, [join(root, "skills")]);
  },
  installerName: "github-copilot",
  deny: (reason) => ({ permissionDecision: "deny", permissionDecisionReason: reason }),
  brief: (text) => ({ additionalContext: text }),
  // A hook has no way to the user but through the model.
  notify: (message) => ({ additionalContext: `Tell the user this. ${message}` }),
};

/** The payload does not name its event, but only one event has each of these fields. */
function eventOf(payload: Fields): unknown {
  if ("toolResult" in payload) return "postToolUse";
  if ("toolName" in payload) return "preToolUse";
  return "source" in payload ? "sessionStart" : undefined;
}
