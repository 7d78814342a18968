import type { HookProtocol } from "../../judge/protocol.js";
import { snakeCaseCall } from "../../judge/protocol.js";
import type { ToolReader } from "../../judge/tools.js";
import { patching, running, writesNothing } from "../../judge/tools.js";
import { CLAUDE_CODE_HOOK } from "../claude-code/calls.js";

const shell: ToolReader = (input, cwd) => running(input.command ?? input.cmd, cwd, input.workdir);

/** Codex has adopted Claude Code's payloads and answers. */
const { events, tools, deny, brief, notify } = CLAUDE_CODE_HOOK;

export const CODEX_HOOK: HookProtocol = {
  callIn: (payload) => ({
    ...snakeCaseCall(payload),
    writesNothingHere: payload.review_only === true || payload.tool_target_is_remote === true,
  }),
  events,
  tools: {
    ...tools,
    apply_patch: ({ command, input, patch }, cwd) => patching([command ?? input ?? patch].flat().at(-1), cwd),
    Bash: shell,
    shell,
    local_shell: shell,
    shell_command: shell,
    exec_command: shell,
    request_permissions: writesNothing,
  },
  transcript: async (payload) => (await import("./transcript.js")).readTranscript(payload),
  deny,
  brief,
  notify,
  followUpAdvice: "Further patches may build on the waiting text, and then join the same change.",
};
