import type { HookProtocol } from "../../judge/protocol.js";
import { snakeCaseCall } from "../../judge/protocol.js";
import { deleting, editing, type Fields, patching, running, type ToolReader, writing } from "../../judge/tools.js";

const EVENTS = { before: "preToolUse", after: "postToolUse", session: "sessionStart" };

/** Reports differ on the names of these fields, and on which tool an edit arrives as. */
const write: ToolReader = (input, cwd) => {
  const path = input.file_path ?? input.path;
  const edit = { oldText: input.old_string, newText: input.new_string, replaceAll: input.replace_all };
  return "old_string" in input ? editing(path, [edit], cwd) : writing(path, input.content ?? input.contents, cwd);
};

export const CURSOR_HOOK: HookProtocol = {
  callIn: (payload) => ({
    ...snakeCaseCall(payload),
    session: payload.conversation_id ?? payload.session_id,
    cwd: payload.cwd || [payload.workspace_roots].flat()[0],
  }),
  events: EVENTS,
  tools: {
    Write: write,
    Edit: write,
    StrReplace: write,
    Delete: (input, cwd) => deleting(input.file_path ?? input.path, cwd),
    ApplyPatch: (input, cwd) => patching(input.patch ?? input.command, cwd),
    Shell: (input, cwd) => running(input.command, cwd, input.working_directory || input.cwd),
  },
  // Which of the two messages reaches the model is reported to depend on the version.
  deny: (reason) => ({ permission: "deny", agent_message: reason, user_message: reason }),
  brief: (text) => ({ additional_context: text }),
  notify: (message) => ({ additional_context: `Tell the user this. ${message}` }),
  followUpAdvice:
    "Further files of a new skill join the same change. To revise a file that is waiting, write it again whole.",
  singleFileAdvice: "To revise a file that is waiting, write it again whole.",
};

export function isFromCursor(payload: Fields): boolean {
  const hasItsEvent = Object.values(EVENTS).includes(String(payload.hook_event_name));
  return hasItsEvent || "cursor_version" in payload || "workspace_roots" in payload;
}
