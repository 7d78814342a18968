import { constants } from "node:fs";
import { open } from "node:fs/promises";
import * as z from "zod";
import { valueAt } from "../../base/values.js";
import type { Execution, Transcript } from "../../changes/session.js";
import { type Fields, fieldsOf, textOf } from "../judge/tools.js";

// What the hosts' readers share. It is loaded only once a write is held or recorded.

/** Of a transcript's end. A session's length then makes no difference to a write. */
export const MOST_BYTES_READ = 4 * 1024 * 1024;

/** Takes a session's events in their order. */
export class TranscriptBuilder implements Transcript {
  userSaid: string | undefined;
  agentSaid: string | undefined;
  executions: Execution[] = [];
  isComplete = true;
  readonly #started = new Map<unknown, Execution>();

  /** A turn starts, so what the agent said before is about something else. */
  userSays(text: string | undefined): void {
    if (text?.trim()) [this.userSaid, this.agentSaid] = [text, undefined];
  }

  agentSays(text: string | undefined): void {
    if (text?.trim()) this.agentSaid = text;
  }

  starts(id: unknown, script: unknown): void {
    if (typeof script !== "string") {
      this.isComplete = false;
      return;
    }
    const execution: Execution = { script, result: "ran" };
    this.executions.push(execution);
    this.#started.set(id, execution);
  }

  isRunning(id: unknown): boolean {
    return this.#started.has(id);
  }

  /** A command that was `refused` never ran. */
  ends(id: unknown, result: Execution["result"] | "refused"): void {
    const execution = this.#started.get(id);
    this.#started.delete(id);
    if (!execution) return;
    if (result === "refused") this.executions.splice(this.executions.lastIndexOf(execution), 1);
    else execution.result = result;
  }
}

/** A command that was timed out, interrupted or killed may have been about to work. */
export function resultOfExit(status: unknown): Execution["result"] {
  if (typeof status !== "number" || status < 0 || [124, 130, 137, 143].includes(status)) return "ran";
  return status === 0 ? "succeeded" : "failed";
}

/** The last records of a file of JSON lines. It `isWhole` if they are all that it has, and none is torn. */
export async function tailOf(file: unknown, mostBytes = MOST_BYTES_READ) {
  // Opening a pipe would otherwise wait for its writer.
  const handle = await open(String(file), constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const { size } = await handle.stat();
    const length = Math.min(size, mostBytes);
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, size - length);
    const records: Fields[] = [];
    let isWhole = bytesRead === size;
    const lines = buffer.toString("utf8", 0, bytesRead).split("\n");
    for (const line of lines.slice(isWhole ? 0 : 1)) {
      // Throwing is slow, and a file of another kind may have a million lines.
      const record = line.startsWith("{") && line.trimEnd().endsWith("}") ? parsed(line) : undefined;
      if (record) records.push(record);
      else if (line.trim()) isWhole = false;
    }
    return { records, isWhole };
  } finally {
    await handle.close();
  }
}

export function parsed(json: unknown): Fields | undefined {
  try {
    return fieldsOf(JSON.parse(String(json)));
  } catch {
    return undefined;
  }
}

/** A message's content is text, or a list of parts of which some have text. */
export function textsIn(content: unknown): string[] {
  return [content].flat().flatMap((part) => textOf(part) ?? textOf(valueAt(part, "text")) ?? []);
}

/** Agents put what they add to a person's message in tags. */
export function typedText(content: unknown): string | undefined {
  return textsIn(content).find((text) => text.trim() && !/^\s*<[a-z][\w-]*[\s>]/.test(text));
}

const collectedSchema = z.object({
  userSaid: z.string().optional(),
  agentSaid: z.string().optional(),
  executions: z.array(z.object({ script: z.string(), exitCode: z.unknown().optional() })),
  isComplete: z.boolean().default(false),
});

/** What one of skillgate's plugins has collected, and sent with the call. */
export function collectedIn({ collected }: Fields): Transcript | undefined {
  const { data } = collectedSchema.safeParse(collected);
  const executions = data?.executions.map(({ script, exitCode }) => ({ script, result: resultOfExit(exitCode) }));
  return executions && data && { ...data, executions };
}
