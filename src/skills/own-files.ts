import { liesInPluginFolder } from "./capabilities.js";
import type { FileEdit } from "./edit.js";
import { hasScriptName, hasShebang, isExecutable, type SkillFile } from "./files.js";
import { type GlobMatcher, matcherOf } from "./patterns.js";

/*
 * A file is either part of its skill, or the skill's own: a secret, a saved sign-in, a database, a log. An own file is no
 * drift, what it holds is never shown or committed, and only a request that names it writes it. This is the one place that
 * tells the two apart. It reads the list below and the config, and nothing that lies in a skill, which an agent could write.
 */

const SETTINGS = "json|ya?ml|toml|ini|conf|cfg|txt|pickle|pkl|enc";
const named = (names: string) =>
  new RegExp(`(?:^|/)(?:${names})(?:[.-](?:bak|old|orig|backup|save)| copy(?: \\d+)?| \\(\\d+\\)|~)?$`, "i");

const BUILT_IN = [
  // Secrets.
  named(
    String.raw`\.env(?:[._-][^/]+)?|env\.(?:local|old|bak)|[^/]+\.env|\.dev\.vars|[._]netrc|\.(?:npmrc|pypirc|pgpass|git-credentials|htpasswd)`,
  ),
  named(
    String.raw`[^/]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|secret|token)|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?`,
  ),
  named(String.raw`(?:[^/]*[._-])?(?:secrets?|credentials?|creds|passwords?|api[_-]?keys?)(?:\.(?:${SETTINGS}))?`),
  named(String.raw`(?:client[_-]secret|service[_-]account)[^/]*\.json`),
  /(?:^|\/)(?:\.?secrets|\.?credentials|\.auth|\.tokens|\.ssh|\.gnupg|\.aws)\//i,
  // Saved sign-ins. The plural, "tokens.json", is mostly a design system's.
  named(String.raw`(?:[^/]*[._-])?(?:token|(?:o?auth|access|refresh)[_-]tokens|cookies?)(?:\.(?:${SETTINGS}))?`),
  named(
    String.raw`\.?(?:o?auth|auth[_-](?:info|state)|session|storage[_-]?state|tokens?[_-]cache)\.json|[^/]+\.session`,
  ),
  /(?:^|\/)\.?(?:browser|chrome)[_-](?:state|profile)\//i,
  // Databases, with what they keep beside them.
  named(String.raw`[^/]+\.(?:db3?|sqlite3?|duckdb)(?:-wal|-shm|-journal|\.wal)?`),
  // Logs, also once they are rotated.
  /(?:^|\/)\.?logs?\/|\.log(?:[.-][\d-]+)?(?:\.gz)?$|(?:^|\/)nohup\.out$/i,
  /(?:^|\/)\.?caches?\/|(?:^|[/._-])cache(?:\.jsonl?)?$/i,
  // What a running program, or a write under way, leaves for a while.
  /\.(?:pid|swp|tmp)$|\.tmp\.[\w.]+$/i,
  // What hosts and package tools keep in a skill's folder for themselves.
  /(?:^|\/)(?:\.clawhub\/|\.openclaw\/|\.system\/|\.usage\.json|\.skill-lock\.json$)/,
];
/** Shows which settings there are, and is meant to be shared. */
const SAMPLE = /(?:^|[/._-])(?:example|sample|template|dist)(?:\.\w+)?$/i;
const SKILL_FILE_NAME = /(?:^|\/)skill\.md$/i;
const INSTRUCTIONS_OR_CODE = /\.(?:md[cx]?|markdown|py[cod]|so|dylib|dll|node|wasm|jar|exe)$/i;
const LOADED_BY_HOSTS =
  /(?:^|\/)(?:hooks|commands|agents|monitors|output-styles|workflows)\/(?!.*(?:\.env|\.log)$)|(?:^|\/)\.(?:mcp|lsp)\.json$/i;

/** Without its content, a script is known only by its name or its mode. */
export type ClassedFile = Pick<SkillFile, "mode"> & Partial<SkillFile>;

/** `path` starts at the skill. */
export type IsOwn = (path: string, file?: ClassedFile) => boolean;

/** `ignore` is a store's list of globs, of which those that start with "!" keep a file part of its skill. */
export function ownFilesUnder(ignore: readonly string[]): IsOwn {
  const isAdded: GlobMatcher = matcherOf(ignore.filter((glob) => !glob.startsWith("!")));
  const isExempt = matcherOf(ignore.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  return (path, file = { mode: 0 }) => {
    if (SKILL_FILE_NAME.test(path) || isExempt(path)) return false;
    return (
      isAdded(path) || (BUILT_IN.some((name) => name.test(path)) && !SAMPLE.test(path) && !canBeLoaded(path, file))
    );
  };
}

/** A host could load it, or an agent follow or run it. Only the operator's own word takes such a file out of sight. */
export function canBeLoaded(path: string, file: ClassedFile): boolean {
  const isByName =
    INSTRUCTIONS_OR_CODE.test(path) || LOADED_BY_HOSTS.test(path) || liesInPluginFolder(path) || hasScriptName(path);
  return isByName || isExecutable(file.mode) || hasShebang(file);
}

/**
 * Own files, and those that would be but that they can be run: `.envrc`, or a `.env` after `chmod -R 755`. The latter
 * are watched and reviewed, but what they hold is kept as close as an own file's.
 */
export function confidentialUnder(isOwn: IsOwn): IsOwn {
  return (path, file) =>
    isOwn(path, file) || (isOwn(path.replace(/(^|\/)\.envrc/, "$1.env")) && !(file && hasShebang(file)));
}

export function touchesOwn(isOwn: IsOwn, { path, before, after }: FileEdit<ClassedFile>): boolean {
  return [before, after].some((file) => file && isOwn(path, file));
}

/** A skill's files, split by their class. */
export function byClass<File extends ClassedFile>(isOwn: IsOwn, files: ReadonlyMap<string, File>) {
  const [own, parts] = [new Map<string, File>(), new Map<string, File>()];
  for (const [path, file] of files) (isOwn(path, file) ? own : parts).set(path, file);
  return { own, parts };
}
