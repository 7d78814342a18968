import { join } from "node:path";
import type { HookProtocol } from "../../judge/protocol.js";
import { editing, patching, running, writing } from "../../judge/tools.js";

export const OPENCODE_HOOK: HookProtocol = {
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
  transcript: async (payload) => (await import("../transcript.js")).collectedIn(payload),
  pluginPaths: ({ home }) => ["skillgate.js", "skillgate.json"].map((name) => join(home, "plugins", name)),
  deny: (denial) => ({ denial }),
  brief: (briefing) => ({ briefing }),
  notify: (notice) => ({ notice }),
};
