import { shellWord } from "../../../base/shell/syntax.js";
import { valueAt } from "../../../base/values.js";
import type { Transcript } from "../../../changes/session.js";
import { type Fields, fieldsOf } from "../../judge/tools.js";
import { parsed, resultOfExit, TranscriptBuilder, tailOf, textsIn, typedText } from "../transcript.js";

const SHELL_TOOLS: unknown[] = ["exec_command", "shell_command", "shell"];
/** In code mode, a command that has not ended has no item yet, and only the script's output tells of it. */
const STILL_RUNNING = /^Script running|"session_id"/;

export async function readTranscript(payload: Fields): Promise<Transcript | undefined> {
  const { records, isWhole } = await tailOf(payload.transcript_path);
  const session = new TranscriptBuilder();
  const start = fieldsOf(records.find(({ type }) => type === "session_meta")?.payload);
  // A subagent's user is the agent that started it.
  const isSubagent = payload.agent_id !== undefined || valueAt(start, "source", "subagent") !== undefined;
  session.isComplete = isWhole && start.id !== undefined && !isSubagent && !start.forked_from_id;
  let hasTurn = false;
  for (const record of records) {
    const event = fieldsOf(record.payload);
    if (record.type === "compacted") session.isComplete = false;
    if (record.type === "response_item") noteCall(session, event);
    if (record.type !== "event_msg" || event.type !== "item_completed") continue;
    hasTurn ||= event.turn_id === payload.turn_id;
    noteItem(session, fieldsOf(event.item));
  }
  if (isSubagent) session.userSaid = undefined;
  return hasTurn ? session : undefined;
}

/** Unlike the messages that the model is sent, items hold neither AGENTS.md nor a skill's text. */
function noteItem(session: TranscriptBuilder, item: Fields): void {
  if (item.type === "UserMessage") session.userSays(typedText(item.content));
  if (item.type === "AgentMessage") session.agentSays(textsIn(item.content).join("\n"));
  if (/^(?:Collab|SubAgent|ContextCompaction)/.test(String(item.type))) session.isComplete = false;
  if (item.type !== "CommandExecution") return;
  if (!session.isRunning(item.id)) session.starts(item.id, scriptOf(item.command));
  session.ends(item.id, item.status === "declined" ? "refused" : resultOfExit(item.exit_code));
}

function noteCall(session: TranscriptBuilder, call: Fields): void {
  if (call.type === "function_call" && SHELL_TOOLS.includes(call.name)) {
    const { cmd, command } = parsed(call.arguments) ?? {};
    session.starts(call.call_id, scriptOf(cmd ?? command));
  }
  const output = textsIn(call.output);
  if (output[0]?.startsWith("Command blocked by")) session.ends(call.call_id, "refused");
  const isUnfinished = call.type === "custom_tool_call_output" && output.some((text) => STILL_RUNNING.test(text));
  if (isUnfinished || call.name === "spawn_agent") session.isComplete = false;
}

function scriptOf(command: unknown): unknown {
  return Array.isArray(command) ? command.map(String).map(shellWord).join(" ") : command;
}
