import type { StoreConfig } from "../../config/store.js";
import { isExecutable } from "../../skills/files.js";
import type { Matcher } from "../../skills/patterns.js";
import { matcherOf } from "../../skills/patterns.js";
import { hasScriptName } from "../../skills/scripts.js";

const DEFAULTS = [
  // Logs, also once they are rotated.
  /(?:^|\/)\.?logs?\/|\.log(?:[.-][\d-]+)?(?:\.gz)?$|(?:^|\/)nohup\.out$/i,
  /(?:^|\/)\.?caches?\/|(?:^|[/._-])cache(?:\.(?:jsonl?|db|sqlite3?))?$/i,
  // What a running program, or a write under way, leaves for a while.
  /\.(?:pid|swp|tmp)$|\.tmp\.[\w.]+$|\.(?:db|sqlite3?)-(?:wal|shm|journal)$/i,
  // What hosts and package tools keep in a skill's folder for themselves.
  /(?:^|\/)(?:\.clawhub\/|\.openclaw\/|\.system\/|\.usage\.json|\.skill-lock\.json$)/,
];
const SKILL_FILE_NAME = /(?:^|\/)skill\.md$/i;
const INSTRUCTIONS_OR_CODE = /\.(?:md[cx]?|markdown|py[cod]|so|dylib|dll|node|wasm|jar|exe)$/i;

const matchers = new WeakMap<readonly string[], { ignores: Matcher; watches: Matcher }>();

/** Whether a change to this file, by its path in its skill, is no drift. */
export function isIgnored({ ignore, files }: Pick<StoreConfig, "ignore" | "files">, path: string, mode = 0): boolean {
  if (files || SKILL_FILE_NAME.test(path)) return false;
  const { ignores, watches } = matchersFor(ignore);
  if (watches(path)) return false;
  return ignores(path) || (DEFAULTS.some((pattern) => pattern.test(path)) && !canBeLoaded(path, mode));
}

/** An agent could follow it or run it. Only the operator's own word takes such a file out of sight. */
export function canBeLoaded(path: string, mode: number): boolean {
  return INSTRUCTIONS_OR_CODE.test(path) || hasScriptName(path) || isExecutable(mode);
}

function matchersFor(globs: readonly string[]) {
  const known = matchers.get(globs) ?? {
    ignores: matcherOf(globs.filter((glob) => !glob.startsWith("!"))),
    watches: matcherOf(globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1))),
  };
  matchers.set(globs, known);
  return known;
}
