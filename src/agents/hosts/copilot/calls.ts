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
};

/** The payload does not name its event, but only one event has each of these fields. */
function eventOf(payload: Fields): unknown {
  if ("toolResult" in payload) return "postToolUse";
  if ("toolName" in payload) return "preToolUse";
  return "source" in payload ? "sessionStart" : undefined;
}
