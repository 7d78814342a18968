import { quoted, Refusal } from "../../../base/refusal.js";
import { unknownFieldRefusal, unknownFieldsIn } from "../../../changes/ignored-fields.js";
import { isFields } from "../../../changes/normalize.js";
import { inOperation } from "../../../changes/request.js";
import { stripped } from "../../../skills/entries.js";
import { memoryFilesIn } from "./profiles.js";

type Call = Record<string, unknown>;

const ACTIONS: unknown[] = ["add", "replace", "remove"];
/** In its queue, a later Hermes notes the entry that `old_text` found. */
const ENTRY_FIELDS = ["action", "content", "new_text", "old_text", "matched_entry"];

/** The file that a call of Hermes' `memory` tool is about. */
export function memoryFileOf(home: string, { target }: Call): string | Refusal {
  return memoryFilesIn(home).get(target ?? "memory") ?? invalid('"target" must be "memory" or "user".');
}

/**
 * The request that has the result of this call. What is not known here is refused, since only Hermes could carry it
 * out.
 */
export function memoryRequest(home: string, call: Call): Call | Refusal {
  const name = memoryFileOf(home, call);
  if (name instanceof Refusal) return name;
  const { operations: calls } = call;
  if (!calls || (Array.isArray(calls) && calls.length === 0))
    return unknownFieldIn(call, [call]) ?? entryCall(name, call, call.content ?? call.new_text);
  if (!Array.isArray(calls) || !calls.every(isFields))
    return invalid('"operations" must be a list of objects with "action", "content" and "old_text".');
  const operations = calls.map((each) => entryCall(name, each, each.content || each.new_text));
  for (const [index, operation] of operations.entries())
    if (operation instanceof Refusal) return inOperation(index, operation);
  return unknownFieldIn(call, calls) ?? { operations };
}

/** The request leaves out what is not known here, so that has to be refused before an entry goes. */
function unknownFieldIn(whole: Call, calls: Call[]): Refusal | undefined {
  if (!calls.some(({ action }) => action === "replace" || action === "remove")) return undefined;
  const repeatsTarget = ({ target }: Call) => target === (whole.target ?? "memory");
  const [field] = [
    ...unknownFieldsIn(whole, [...ENTRY_FIELDS, "target", "operations"]),
    ...calls
      .filter((call) => call !== whole)
      .flatMap((call) => unknownFieldsIn(call, repeatsTarget(call) ? [...ENTRY_FIELDS, "target"] : ENTRY_FIELDS)),
  ];
  return field === undefined ? undefined : unknownFieldRefusal(field);
}

function entryCall(name: string, { action, old_text: oldText }: Call, content: unknown): Call | Refusal {
  if (!ACTIONS.includes(action)) {
    const given = typeof action === "string" && action ? `, not ${quoted(action, 40)}` : "";
    return invalid(`"action" must be add, replace or remove${given}. To change a part of an entry, replace all of it.`);
  }
  const isText = (value: unknown) => typeof value === "string" && stripped(value) !== "";
  if (action !== "add" && !isText(oldText)) return invalid(`"${action}" needs "old_text": a part of the entry.`);
  if (action !== "remove" && !isText(content)) return invalid(`"${action}" needs "content": the whole entry.`);
  return {
    action: `${action}_entry`,
    name,
    ...(action !== "add" && { old_string: oldText }),
    ...(action !== "remove" && { content }),
  };
}

function invalid(error: string): Refusal {
  return new Refusal("invalid_request", error);
}
