import { listAt, valueAt } from "../../../base/values.js";
import type { Transcript } from "../../../changes/session.js";
import { type Fields, fieldsOf, textOf } from "../../judge/tools.js";
import { resultOfExit, TranscriptBuilder, tailOf, textsIn, typedText } from "../transcript.js";

/** The lines that Gemini CLI puts below the output of a command that has ended. Success has no exit code. */
const ENDING =
  /(?:\nExit Code: (\d+))?(\nSignal: .*)?(?:\nBackground PIDs: .*)?\nProcess Group PGID: \d+\s*(?:<\/\w+>\s*)?$/;
const LONGEST_ENDING = 1000;

export async function readTranscript(payload: Fields): Promise<Transcript | undefined> {
  const { records, isWhole } = await tailOf(payload.transcript_path);
  const session = new TranscriptBuilder();
  const isRewritten = records.some(
    (record) => record.$rewindTo || record.$patch || valueAt(record, "$set", "messages"),
  );
  const isSubagent = records[0]?.kind === "subagent";
  session.isComplete = isWhole && !isRewritten && !isSubagent;
  // A message is written again each time that one of its calls gets further.
  const messages = [...new Map(records.filter(({ id }) => id).map((message) => [message.id, message])).values()];
  for (const message of messages) {
    if (message.type === "user" && !isSubagent) noteUser(session, message);
    if (message.type === "gemini") noteReply(session, message);
  }
  // No id leads from the hook's call to the file. If the last reply did not make it, a subagent did.
  const calls = listAt(
    messages.findLast(({ type }) => type === "gemini"),
    "toolCalls",
  );
  if (calls.some((call) => valueAt(call, "name") === payload.tool_name)) return session;
  return session.userSaid ? { ...session, agentSaid: undefined, isComplete: false } : undefined;
}

/** `displayContent` is what was typed, where a command or a file's mention was expanded. */
function noteUser(session: TranscriptBuilder, { content, displayContent }: Fields): void {
  const [first = ""] = textsIn(content);
  if (first.includes("<state_snapshot>")) session.isComplete = false;
  const isResult = [content].flat().some((part) => valueAt(part, "functionResponse"));
  if (!isResult && !first.startsWith("System: ")) session.userSays(typedText(displayContent ?? first));
}

function noteReply(session: TranscriptBuilder, message: Fields): void {
  session.agentSays(textsIn(message.content).join(""));
  for (const call of listAt(message, "toolCalls").map(fieldsOf)) {
    if (call.name === "invoke_agent" || call.agentId) session.isComplete = false;
    if (call.name !== "run_shell_command") continue;
    session.starts(call.id, valueAt(call, "args", "command"));
    session.ends(call.id, endingOf(call));
  }
}

/** Its status is "success" whatever the command's was. */
function endingOf({ status, result }: Fields) {
  const { output, error } = fieldsOf(valueAt(result, 0, "functionResponse", "response"));
  if (/^Tool execution (?:blocked|denied)|User denied/.test(textOf(error) ?? "")) return "refused";
  const [ending, exitCode = 0, signal] = ENDING.exec(textOf(output)?.slice(-LONGEST_ENDING) ?? "") ?? [];
  return status === "success" && ending && !signal ? resultOfExit(Number(exitCode)) : "ran";
}
