import { dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { attempt } from "../../../base/fault.js";
import { valueAt } from "../../../base/values.js";
import type { Transcript } from "../../../changes/session.js";
import { type Fields, fieldsOf, textOf } from "../../judge/tools.js";
import { MOST_BYTES_READ, parsed, resultOfExit, TranscriptBuilder } from "../transcript.js";

interface Message {
  calls: string | null;
  callId: string | null;
  /** Only of the terminal. */
  output: string | null;
  compacted: number;
}

const LATEST_MESSAGES = `
  SELECT tool_calls AS calls, tool_call_id AS callId, iif(tool_name = 'terminal', content, NULL) AS output, compacted
  FROM messages WHERE session_id = ? ORDER BY id DESC`;
const MOST_MESSAGES = 5000;
/** What these run is not among the session's messages. */
const DELEGATING_TOOLS: unknown[] = ["delegate_task", "execute_code"];

/**
 * The words come from the plugin, since a background review's are stored nowhere. The commands come from Hermes'
 * database, where a review's id leads to the conversation under review.
 */
export function readTranscript({ skillsDir, session: id, userSaid, agentSaid }: Fields): Transcript | undefined {
  const words = { userSaid: textOf(userSaid), agentSaid: textOf(agentSaid) };
  const stored = attempt(() => commandsIn(join(dirname(String(skillsDir)), "state.db"), String(id)), undefined);
  if (!stored && !words.userSaid && !words.agentSaid) return undefined;
  return { ...words, executions: stored?.executions ?? [], isComplete: stored?.isComplete ?? false };
}

function commandsIn(file: string, id: string): Transcript | undefined {
  const database = new Sqlite(file, { readonly: true, fileMustExist: true, timeout: 0 });
  try {
    const parent = database.prepare("SELECT parent_session_id FROM sessions WHERE id = ?").pluck().get(id);
    const session = new TranscriptBuilder();
    const messages: Message[] = [];
    let size = 0;
    for (const message of database.prepare<[string], Message>(LATEST_MESSAGES).iterate(id)) {
      size += (message.calls?.length ?? 0) + (message.output?.length ?? 0);
      session.isComplete = size <= MOST_BYTES_READ && messages.length < MOST_MESSAGES;
      if (!session.isComplete) break;
      messages.push(message);
    }
    // A subagent has a parent, and so has what goes on after a compaction.
    if (parent !== null || messages.some(({ compacted }) => compacted)) session.isComplete = false;
    for (const message of messages.reverse()) note(session, message);
    return messages.length > 0 ? session : undefined;
  } finally {
    database.close();
  }
}

function note(session: TranscriptBuilder, { calls, callId, output }: Message): void {
  for (const call of calls ? Object.values(parsed(calls) ?? [undefined]).map(fieldsOf) : []) {
    const name = valueAt(call, "function", "name");
    if (name === undefined || DELEGATING_TOOLS.includes(name)) session.isComplete = false;
    if (name !== "terminal") continue;
    const { command, background } = parsed(valueAt(call, "function", "arguments")) ?? {};
    session.starts(call.id, command);
    // Its answer has the exit code 0 as soon as it has started.
    if (background) session.ends(call.id, "ran");
  }
  if (output === null) return;
  // Hermes may add hints after the JSON. Within the command's output, quotes are escaped.
  const status = /"exit_code": (-?\d+)/.exec(output)?.[1];
  const isRefused = /"status": "(?:refused|blocked|pending_approval)"/.test(output) && !(Number(status) >= 0);
  session.ends(callId, isRefused ? "refused" : resultOfExit(status && Number(status)));
}
