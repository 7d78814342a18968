import * as z from "zod";
import { attempt } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { type Operation, parseRequest } from "../../changes/request.js";
import { COMMAND_RESULTS, MOST_COMMANDS, type SessionSource } from "../../changes/session.js";
import { commandsIn, triedIn, withinBound } from "../../checks/commands/added.js";
import { foldersNamedIn } from "../../fleet/base.js";
import { isMarkdown } from "../../skills/markdown.js";
import type { SkillStore } from "../../skills/store.js";

// All that a remote gateway learns of a session. Every command in it is a part of the request, and no words are.

export const SESSION_HEADER = "Skillgate-Session";

/** Common proxies take 8 KB in a header. */
const LONGEST_HEADER = 6000;

const name = z.string().min(1).max(200);
const headerSchema = z.object({
  agent: z.string().regex(/^[a-z][a-z\d-]{0,39}$/),
  id: name,
  commands: z
    .array(
      z.object({ command: z.string().max(400), result: z.enum(COMMAND_RESULTS), onlyFailed: z.boolean().optional() }),
    )
    .max(MOST_COMMANDS)
    .default([]),
});

/** `store` is this machine's copy of the skills, which tells the commands that they had already. */
export async function sessionHeaders(
  session: SessionSource | undefined,
  input: unknown,
  store: SkillStore | undefined,
) {
  if (!session) return {};
  const [request, transcript] = [parseRequest(input), await session.read?.()];
  const written = request instanceof Refusal || !transcript ? [] : request.operations.flatMap(commandsWrittenBy);
  const had = store && written.length > 0 ? foldersNamedIn(store, input).map((folder) => store.read(folder).files) : [];
  const old = new Set(had.flatMap(commandsInSkill).map(({ text }) => text));
  let commands = transcript
    ? triedIn(
        transcript,
        written.filter(({ text }) => !old.has(text)),
      )
    : [];
  const encoded = () =>
    Buffer.from(JSON.stringify({ agent: session.agent, id: session.id, commands })).toString("base64");
  while (encoded().length > LONGEST_HEADER && commands.length > 0)
    commands = withinBound(commands, commands.length - 1);
  return headerSchema.safeParse(session).success ? { [SESSION_HEADER]: encoded() } : {};
}

export function sessionInHeader(header: string | undefined): SessionSource | Refusal | undefined {
  if (header === undefined) return undefined;
  const { data } = headerSchema.safeParse(attempt(() => JSON.parse(Buffer.from(header, "base64").toString()), null));
  if (data) return { agent: data.agent, id: data.id, reported: data.commands };
  const error = `The ${SESSION_HEADER} header is not as /openapi.json describes it, so nothing was saved. Mend it or leave it out.`;
  return new Refusal("invalid_request", error);
}

/**
 * Only the gateway has the file that a patch lands in, so it is read as prose and as code. The gateway keeps what is
 * added.
 */
function commandsWrittenBy(operation: Operation) {
  if ("content" in operation) return commandsIn(operation.content);
  if (operation.action === "put") return commandsInSkill(operation.files);
  if ("entry" in operation) return commandsIn(operation.entry);
  if (operation.action !== "patch") return [];
  const inText = (text: string) => [...commandsIn(text), ...commandsIn(`~~~sh\n${text}\n~~~`)];
  const old = new Set(inText(operation.oldText).map(({ text }) => text));
  return inText(operation.newText).filter(({ text }) => !old.has(text));
}

function commandsInSkill(files: ReadonlyMap<string, { bytes: Buffer }>) {
  return [...files].flatMap(([path, file]) => (isMarkdown(path) ? commandsIn(file.bytes.toString()) : []));
}
