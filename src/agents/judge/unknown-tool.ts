import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { quoted } from "../../base/refusal.js";
import { pathsNamedIn } from "./apply-patch.js";
import { type Fields, running, type ToolEffects, textOf, unclearWrite } from "./tools.js";

const READS =
  /\b(?:read|view|cat|head|tail|show|get|fetch|list|ls|tree|glob|grep|rg|search|find|stat|info|describe|inspect|diff|status|log|lints?|lsp)\b/;
const WRITES =
  /\b(?:write|edit|replace|patch|insert|append|update|set|create|put|save|download|copy|move|rename|delete|remove)\b/;
/** skillgate's MCP tools go through the gate by themselves. */
const OWN_TOOL = /(?:^|[\W_])skill_(?:manage|status|explain|withdraw|install)$/;
const PATH_KEY = /\b(?:(?:file)?paths?|file(?:s|name)?|dir|directory|folder|target|destination|dest)\b/;
/** Words for a model or a person, and where the call is made: neither is what it writes. */
const OTHER_KEY =
  /\b(?:prompt|description|content|text|message|summary|query|pattern|question|plan|cwd|workdir|working|workspace|transcript)\b/;
const MOST_DEPTH = 6;
const LONGEST_PATH = 4096;

/** What a tool that no descriptor knows may do: unless its name says that it reads, it may write any path that it is given. */
export function guessedEffects(name: string, input: Fields, cwd: string): ToolEffects {
  const script = input.command ?? input.cmd ?? input.script;
  // Some tools do several things, and a field says which.
  const verb = [script, input.action, input.operation].map(textOf).find((text) => /^\w+$/.test(text ?? ""));
  const words = wordsOf(`${name.split("__").at(-1)} ${verb ?? ""}`);
  const reads = READS.test(wordsOf(verb ?? "")) || (READS.test(words) && !WRITES.test(words));
  if (reads || OWN_TOOL.test(name)) return { actions: [] };

  const advice = `skillgate does not know what ${quoted(name)} would do to this gated path, so the call was stopped. Read and edit it with your usual tools for files, which turn a write into a change for review.`;
  const shell = running(script, cwd, input.workdir ?? input.cwd);
  const named = pathsIn(input, "", 0, cwd).map((path) => unclearWrite(path, cwd, advice));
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
