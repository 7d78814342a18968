import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

// Sessions in the shapes that Claude Code 2.1, Codex 0.177 and Gemini CLI 0.72 write, with none of their own prompts.

export const RELEASE =
  "---\nname: release\ndescription: Use when releasing.\n---\n\n```sh\nmake build\nmake publish-site\n```\n\nThen run `wrangler deploy --minify`.\n";

/** A command ends with an exit status, or is "blocked" by a hook, or is left in the "background". */
export const SESSION = {
  userSaid: "stop using npm in this repo, please",
  agentSaid: "I will note the release steps.",
  commands: [
    ["cd /srv/shop && make build", 0],
    ["make publish-site 2>&1", 2],
  ],
  content: RELEASE,
};

export const RESULTS = [
  { command: "make build", result: "succeeded" },
  { command: "make publish-site", result: "failed" },
  { command: "wrangler deploy --minify", result: "not_run" },
];

const INJECTED = "Text that the agent's program added.";

const claudeUser = (content, more = {}) => ({
  type: "user",
  promptId: "p1",
  message: { role: "user", content },
  ...more,
});
const claudeBlock = (block) => ({ type: "assistant", message: { role: "assistant", content: [block] } });
const codexItem = (item) => ({ type: "event_msg", payload: { type: "item_completed", turn_id: "t1", item } });
const codexResponse = (payload) => ({ type: "response_item", payload });

export const TRANSCRIPTS = {
  "claude-code": {
    start: (userSaid) => [claudeUser(userSaid), claudeUser([{ type: "text", text: INJECTED }], { isMeta: true })],
    command(id, command, ending, output) {
      const [content, more] = {
        0: [output, { toolUseResult: { stdout: output, interrupted: false } }],
        blocked: ["The hook said no.", { toolDenialKind: "permission-rule" }],
        background: ["Started.", { toolUseResult: { backgroundTaskId: "b1" } }],
      }[ending] ?? [`Exit code ${ending}\n${output}`, {}];
      const isError = ending !== 0 && ending !== "background";
      return [
        claudeBlock({ type: "tool_use", id, name: "Bash", input: { command } }),
        claudeUser([{ type: "tool_result", tool_use_id: id, content, is_error: isError }], more),
      ];
    },
    write: (agentSaid) => [
      claudeUser(INJECTED, { origin: { kind: "task-notification" }, promptSource: "system" }),
      claudeBlock({ type: "thinking", thinking: INJECTED }),
      claudeBlock({ type: "text", text: agentSaid }),
      claudeBlock({ type: "tool_use", id: "write", name: "Write", input: {} }),
    ],
    compaction: [{ type: "system", subtype: "compact_boundary" }, claudeUser(INJECTED, { isCompactSummary: true })],
    delegation: [claudeBlock({ type: "tool_use", id: "task", name: "Agent", input: {} })],
    call: (file_path, content) => ({
      hook_event_name: "PreToolUse",
      prompt_id: "p1",
      tool_use_id: "write",
      tool_name: "Write",
      tool_input: { file_path, content },
    }),
  },
  codex: {
    start: (text) => [
      { type: "session_meta", payload: { id: "s1", source: "exec" } },
      codexItem({ type: "UserMessage", content: [{ type: "text", text }] }),
      codexResponse({ type: "message", role: "user", content: [{ type: "input_text", text: INJECTED }] }),
    ],
    command(id, cmd, ending, output) {
      const call = { type: "function_call", name: "exec_command", call_id: id, arguments: JSON.stringify({ cmd }) };
      const ended = { type: "CommandExecution", id, command: ["/bin/bash", "-lc", cmd], exit_code: ending };
      const answer = ending === "blocked" ? "Command blocked by PreToolUse hook: no." : output;
      return [
        codexResponse(call),
        ...(typeof ending === "number" ? [codexItem(ended)] : []),
        codexResponse({ type: "function_call_output", call_id: id, output: answer }),
      ];
    },
    write: (text) => [codexItem({ type: "AgentMessage", content: [{ type: "Text", text }] })],
    compaction: [{ type: "compacted", payload: { message: INJECTED } }],
    delegation: [codexResponse({ type: "function_call", name: "spawn_agent", call_id: "task", arguments: "{}" })],
    call: (path, content) => ({
      hook_event_name: "PreToolUse",
      turn_id: "t1",
      tool_use_id: "write",
      tool_name: "apply_patch",
      tool_input: {
        command: `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, "+")}\n*** End Patch\n`,
      },
    }),
  },
  gemini: {
    start: (text) => [
      { sessionId: "s1", kind: "main" },
      { id: "context", type: "user", content: [{ text: `<session_context>\n${INJECTED}\n</session_context>` }] },
      { id: "prompt", type: "user", content: [{ text: INJECTED }], displayContent: [{ text }] },
      { $set: { lastUpdated: "2026-01-01T00:00:00.000Z" } },
    ],
    command(id, command, ending, output) {
      const call = { id, name: "run_shell_command", args: { command }, status: "scheduled" };
      const status = ending === 0 ? "" : `\nExit Code: ${ending}`;
      const response = {
        blocked: { error: "Tool execution blocked: no." },
        background: { output: "Command moved to background (PID: 7)." },
      }[ending] ?? {
        output: `<untrusted_context>\nOutput: ${output}${status}\nProcess Group PGID: 7\n</untrusted_context>`,
      };
      const result = [{ functionResponse: { id, response } }];
      return [
        { id, type: "gemini", content: "", toolCalls: [call] },
        {
          id,
          type: "gemini",
          content: "",
          toolCalls: [{ ...call, status: response.error ? "error" : "success", result }],
        },
        { id: `${id}-result`, type: "user", content: result },
      ];
    },
    write: (content) => [{ id: "write", type: "gemini", content, toolCalls: [{ name: "write_file" }] }],
    compaction: [{ $set: { messages: [] } }],
    delegation: [{ id: "task", type: "gemini", content: "", toolCalls: [{ name: "invoke_agent" }] }],
    call: (file_path, content) => ({
      hook_event_name: "BeforeTool",
      tool_name: "write_file",
      tool_input: { file_path, content },
    }),
  },
};

export const asLines = (records) =>
  records.map((record) => `${typeof record === "string" ? record : JSON.stringify(record)}\n`).join("");

/** `between` is more records, or lines of text, that come before the write. */
export function writeTranscript(agent, file, session = {}) {
  const { userSaid, agentSaid, commands, between = [] } = { ...SESSION, ...session };
  const { start, command, write } = TRANSCRIPTS[agent];
  const ran = commands.flatMap(([script, ending], index) => command(`call-${index}`, script, ending, "Some output."));
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, asLines([...start(userSaid), ...ran, ...between, ...write(agentSaid)]));
}

/** Writes the transcript below `root`, and gives the hook's call for a write to `path` from the repository "shop". */
export function hookPayload(agent, root, path, session = {}) {
  const [file, cwd] = [join(root, "transcripts", `${agent}.jsonl`), join(root, "shop")];
  writeTranscript(agent, file, session);
  mkdirSync(join(cwd, ".git"), { recursive: true });
  writeFileSync(join(cwd, ".git", "HEAD"), "ref: refs/heads/main\n");
  return { session_id: "s1", transcript_path: file, cwd, ...TRANSCRIPTS[agent].call(path, session.content ?? RELEASE) };
}
