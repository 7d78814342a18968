import { join } from "node:path";
import { listAt, valueAt } from "../../../base/values.js";
import type { Transcript } from "../../../changes/session.js";
import { type Fields, fieldsOf, textOf } from "../../judge/tools.js";
import { MOST_BYTES_READ, resultOfExit, TranscriptBuilder, tailOf, textsIn, typedText } from "../transcript.js";

const SHELL_TOOLS: unknown[] = ["Bash", "PowerShell", "Monitor"];
/** What these run is in other files. */
const DELEGATING_TOOLS: unknown[] = ["Agent", "Task", "Workflow", "SendMessage"];
const IN_BACKGROUND = /^Command (?:running in|did not complete|.*moved to the) background|^Command did not complete/;

/** A subagent has a file of its own, in which the user is the agent that started it. */
export async function readTranscript(payload: Fields): Promise<Transcript | undefined> {
  const [file, subagent] = [textOf(payload.transcript_path), textOf(payload.agent_id)];
  if (!file) return undefined;
  const subagentFile = subagent && join(file.replace(/\.jsonl$/, ""), "subagents", `agent-${subagent}.jsonl`);
  const main = await read(file, payload, subagentFile ? MOST_BYTES_READ / 2 : MOST_BYTES_READ);
  const own = subagentFile ? await read(subagentFile, payload, MOST_BYTES_READ / 2) : undefined;
  const { hasCall, session } = own ?? main;
  const isAlone = own ? main.delegations <= 1 && own.delegations === 0 : main.delegations === 0;
  // The file is written with a lag. Until it has this call, it may lack what came just before.
  if (!hasCall && !main.hasPrompt) return undefined;
  return {
    userSaid: main.session.userSaid,
    agentSaid: hasCall ? session.agentSaid : undefined,
    executions: [...main.session.executions, ...(own?.session.executions ?? [])],
    isComplete: hasCall && isAlone && session.isComplete && main.session.isComplete,
  };
}

async function read(file: string, payload: Fields, mostBytes: number) {
  const { records, isWhole } = await tailOf(file, mostBytes);
  const session = new TranscriptBuilder();
  session.isComplete = isWhole;
  const found = { session, hasCall: false, hasPrompt: false, delegations: 0 };
  // A file that has lost its start begins with a record that follows on another.
  if (records.find(({ uuid }) => uuid)?.parentUuid) session.isComplete = false;
  for (const record of records) {
    if (record.isCompactSummary || record.subtype === "compact_boundary") session.isComplete = false;
    else if (record.type === "user") noteUser(session, record);
    found.hasPrompt ||= record.promptId !== undefined && record.promptId === payload.prompt_id;
    const blocks = record.type === "assistant" ? listAt(record, "message", "content") : [];
    for (const { type, text, id, name, input } of blocks.map(fieldsOf)) {
      if (type === "text" && !found.hasCall) session.agentSays(textOf(text));
      if (type !== "tool_use") continue;
      found.hasCall ||= id === payload.tool_use_id;
      if (SHELL_TOOLS.includes(name)) session.starts(id, valueAt(input, "command"));
      // A monitor's answer says only that it has started.
      if (name === "Monitor") session.ends(id, "ran");
      if (DELEGATING_TOOLS.includes(name)) found.delegations++;
    }
  }
  return found;
}

/** Tools' results, loaded skills and notifications are the user's records too. */
function noteUser(session: TranscriptBuilder, record: Fields): void {
  const content = valueAt(record, "message", "content");
  const results = [content].flat().filter((block) => valueAt(block, "type") === "tool_result");
  for (const result of results.map(fieldsOf))
    if (session.isRunning(result.tool_use_id)) session.ends(result.tool_use_id, endingOf(result, record));
  const isPersons = (valueAt(record, "origin", "kind") ?? "human") === "human" && record.promptSource !== "system";
  if (results.length > 0 || record.isMeta || !isPersons) return;

  const [first = ""] = textsIn(content);
  const tag = (name: string) =>
    first.startsWith("<") ? first.split(`<${name}>`)[1]?.split(`</${name}>`)[0] : undefined;
  if (tag("bash-input")) session.starts(record.uuid, tag("bash-input"));
  else if (tag("command-name")) session.userSays(`${tag("command-name")} ${tag("command-args") ?? ""}`);
  else if (!first.startsWith("[Request interrupted")) session.userSays(typedText(content));
}

function endingOf({ content, is_error: isError }: Fields, { toolUseResult, toolDenialKind }: Fields) {
  const [text = ""] = textsIn(content);
  if (isError) {
    const status = /^Exit code (\d+)/.exec(text)?.[1];
    if (status) return resultOfExit(Number(status));
    return toolDenialKind || text.startsWith("<tool_use_error>") ? "refused" : "ran";
  }
  // It reports no error for a status that it can explain, such as grep's for no match.
  const { backgroundTaskId, interrupted, returnCodeInterpretation } = fieldsOf(toolUseResult);
  const isUnknown = backgroundTaskId || interrupted || returnCodeInterpretation || IN_BACKGROUND.test(text);
  return isError === false && !isUnknown ? "succeeded" : "ran";
}
