import { resolve } from "node:path";
import { quoted } from "../../base/refusal.js";
import { pathsOf } from "./file-action.js";
import type { HookEvent, HookProtocol } from "./protocol.js";
import { type Fields, fieldsOf, type ToolEffects, textOf, unclearWrite } from "./tools.js";
import { guessedEffects } from "./unknown-tool.js";

export interface ToolCall extends ToolEffects {
  event: HookEvent | "unknown";
  /** The same before and after the tool has run. */
  identity: string;
  cwd: string;
  /** The event, the tool or its input is of a shape that the host's descriptor does not know. */
  isGuess: boolean;
}

/** Throws when the payload is not a hook's. A tool that writes no files has no actions. */
export function readToolCall(payload: Fields, { callIn, events, tools }: HookProtocol): ToolCall {
  const { event: eventName, session, callId, tool, input: given, ...parts } = callIn(payload);
  if (eventName === undefined && typeof tool !== "string") throw new Error("it names neither an event nor a tool");
  const event = (["before", "after", "session"] as const).find((each) => events[each] === (eventName ?? events.before));
  const name = String(tool ?? eventName);
  const input = inputOf(given ?? payload);
  const cwd = resolve(textOf(parts.cwd) ?? ".");
  const call = { identity: JSON.stringify([session, callId ?? [cwd, tool, input]]), cwd };
  if (event === "session") return { ...call, event, actions: [], isGuess: false };

  const known = Object.hasOwn(tools, name) ? tools[name]?.(input, cwd) : undefined;
  const effects = known ?? guessedEffects(name, input, cwd);
  if (event) return { ...call, ...effects, event, isGuess: !known };
  // The write may have been made already, so no change is made of it.
  const advice = `skillgate does not know the event ${quoted(String(eventName))}, so it cannot turn this call into a change. Ask the user to run "skillgate doctor".`;
  const actions = effects.actions.flatMap(pathsOf).map((path) => unclearWrite(path, cwd, advice));
  return { ...call, ...effects, actions, event: "unknown", isGuess: true };
}

/** Text is the input as JSON, or else the one argument of a free-form tool. */
function inputOf(given: unknown): Fields {
  if (typeof given !== "string") return fieldsOf(given);
  try {
    return given.trimStart().startsWith("{") ? JSON.parse(given) : { command: given };
  } catch {
    return { command: given };
  }
}
