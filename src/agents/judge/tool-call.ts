import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { quoted } from "../../base/refusal.js";
import type { Session } from "../../changes/session.js";
import { pathsNamedIn } from "../gateway/apply-patch.js";
import { pathsOf } from "../gateway/file-actions.js";
import type { Agent, HookEvent } from "./protocol.js";
import { type Fields, fieldsOf, running, type ToolEffects, textOf, unclearWrite } from "./tools.js";

export interface ToolCall extends ToolEffects {
  event: HookEvent | "unknown";
  /** The same before and after the tool has run. */
  identity: string;
  origin: string;
  cwd: string;
  /** Every agent names its session. The calls with which `doctor` tries a hook do not. */
  isTrial: boolean;
  session: Session | undefined;
  /** As the host sent it, for its reader of transcripts. */
  payload: Fields;
  /** Where skillgate's plugins lie. It takes every agent's descriptor, which most calls can do without. */
  pluginPaths?(): string[];
  /** The event, the tool or its input is of a shape that the host's descriptor does not know. */
  isGuess: boolean;
}

/** Throws when the payload is not a hook's. A tool that writes no files has no actions. */
export function readToolCall(payload: Fields, agent: Agent): ToolCall {
  const { callIn, events, tools } = agent.hook;
  const { event: eventName, session, callId, tool, input: given, ...parts } = callIn(payload);
  if (eventName === undefined && typeof tool !== "string") throw new Error("it names neither an event nor a tool");
  const event = (["before", "after", "session"] as const).find((each) => events[each] === (eventName ?? events.before));
  const name = String(tool ?? eventName);
  const input = inputOf(given ?? payload);
  const cwd = resolve(textOf(parts.cwd) ?? ".");
  const id = textOf(session);
  const identity = JSON.stringify([session, callId ?? [cwd, tool, input]]);
  const call = {
    identity,
    origin: textOf(parts.origin) ?? agent.name,
    cwd,
    isTrial: session === undefined,
    session: id ? { agent: agent.name, id } : undefined,
    payload,
  };
  if (event === "session" || parts.writesNothingHere)
    return { ...call, event: event ?? "unknown", actions: [], isGuess: false };

  const known = Object.hasOwn(tools, name) ? tools[name]?.(input, cwd) : undefined;
  const effects = known ?? guessedEffects(name, input, cwd);
  if (event) return { ...call, ...effects, event, isGuess: !known };
  // The write may have been made already, so no change is made of it.
  const advice = `skillgate does not know the event ${quoted(String(eventName))}, so it cannot turn this call into a change. Ask the user to run "skillgate doctor".`;
  const actions = effects.actions.flatMap(pathsOf).map((path) => unclearWrite(path, cwd, advice));
  return { ...call, ...effects, actions, event: "unknown", isGuess: true };
}

export function mayWrite({ runs, actions }: ToolCall): boolean {
  return runs !== undefined || actions.length > 0;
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

const READS =
  /\b(?:read|view|cat|head|tail|show|get|fetch|list|ls|tree|glob|grep|rg|search|find|stat|info|describe|inspect|diff|status|log|lints?|lsp)\b/;
const WRITES =
  /\b(?:write|edit|replace|patch|insert|append|update|set|create|put|save|download|copy|move|rename|delete|remove)\b/;
/** skillgate's MCP tools go through the gate by themselves. */
const OWN_TOOL = /(?:^|[\W_])skill_(?:propose|status|list|view|explain|withdraw|install)$/;
/** Where a tool that reads puts what it has read. */
const OUTPUT_KEY = /\b(?:out|output|outfile|save|download)\b/;
const PATH_KEY = /\b(?:(?:file)?paths?|file(?:s|name)?|dir|directory|folder|target|destination|dest)\b/;
/** Words for a model or a person, and where the call is made: neither is what it writes. */
const OTHER_KEY =
  /\b(?:prompt|description|content|text|message|summary|query|pattern|question|plan|cwd|workdir|working|workspace|transcript)\b/;
const MOST_DEPTH = 6;
const LONGEST_PATH = 4096;

/**
 * What a tool that no descriptor knows may do: unless its name says that it reads, it may write any path that it is
 * given.
 */
function guessedEffects(name: string, input: Fields, cwd: string): ToolEffects {
  const script = input.command ?? input.cmd ?? input.script;
  // Some tools do several things, and a field says which.
  const verb = [script, input.action, input.operation].map(textOf).find((text) => /^\w+$/.test(text ?? ""));
  const words = wordsOf(`${name.split("__").at(-1)} ${verb ?? ""}`);
  const reads = READS.test(wordsOf(verb ?? "")) || (READS.test(words) && !WRITES.test(words));
  if (OWN_TOOL.test(name)) return { actions: [] };

  const advice = `skillgate does not know what ${quoted(name)} would do to this gated path, so the call was stopped. Read and edit it with your usual tools for files, which turn a write into a change for review.`;
  const shell = reads ? undefined : running(script, cwd, input.workdir ?? input.cwd);
  const written = Object.fromEntries(Object.entries(input).filter(([key]) => !reads || OUTPUT_KEY.test(wordsOf(key))));
  const named = pathsIn(written, "", 0, cwd).map((path) => unclearWrite(path, cwd, advice));
  return { ...shell, actions: [...(shell?.actions ?? []), ...named] };
}

function pathsIn(value: unknown, key: string, depth: number, cwd: string): string[] {
  if (typeof value === "string") {
    if (value.includes("*** Begin Patch")) return pathsNamedIn(value);
    if (value === "" || value.length > LONGEST_PATH || value.includes("\n")) return [];
    const path = value
      .replace(/^file:\/\/(?:localhost(?=\/))?(.*)/, (_, rest) => percentDecoded(rest))
      .replace(/^\$(?:HOME|\{HOME\})(?=\/)/, "~");
    const words = wordsOf(key);
    const isCommand = /^(?:command|cmd|script)$/.test(key);
    return !isCommand && !OTHER_KEY.test(words) && (PATH_KEY.test(words) || looksLikePath(path, cwd)) ? [path] : [];
  }
  if (typeof value !== "object" || value === null || depth === MOST_DEPTH) return [];
  return Object.entries(value).flatMap(([name, inner]) =>
    Array.isArray(value)
      ? pathsIn(inner, key, depth + 1, cwd)
      : [...pathsIn(name, "", depth, cwd), ...pathsIn(inner, name, depth + 1, cwd)],
  );
}

/** A branch or a repository has a slash in its name too, so a relative path has to start with a folder that exists. */
function looksLikePath(text: string, cwd: string): boolean {
  const first = /^([^/]*)\//.exec(text)?.[1];
  return first !== undefined && (first === "" || first === "~" || existsSync(resolve(cwd, first)));
}

function wordsOf(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();
}
