import { basename, isAbsolute, relative, sep } from "node:path";
import { quoted, Refusal } from "../base/refusal.js";

const MAX_LEVELS = 10;
// Leaves room for the ".proposed" of a snapshot within the 255 bytes that file systems allow.
const MAX_SEGMENT_BYTES = 200;
const MAX_PATH_BYTES = 900;

export const CACHE_FOLDERS = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox"];

/** Tools fill these; they are not part of a skill, so they are neither read nor written. */
export const TOOL_FOLDERS = new Set([...CACHE_FOLDERS, ".git", ".venv", "venv", "node_modules", "site-packages"]);

/** No host looks for skills in these. */
export const UNLOADED_FOLDERS = new Set([
  ...TOOL_FOLDERS,
  ...[".github", ".hub", ".archive", ".curator_backups", ".locks", ".pending"],
]);

/** The gate's own temporary files, and what editors and file managers leave behind. */
export function isScratchFile(name: string): boolean {
  return /^\.skillgate-.*\.tmp$|^\.DS_Store$|^Thumbs\.db$|^\..*\.sw[a-p]$|^\.#|^#.*#$|~$|^4913$|___jb_\w+___$/.test(
    name,
  );
}

/** A file's path within its skill, in its one spelling. */
export function checkFilePath(path: string): string | Refusal {
  const checked = checkRelativePath(path, "file path", 'a path within the skill, such as "references/api.md"');
  if (checked instanceof Refusal) return checked;
  const reserved = checked.split("/").find((part) => TOOL_FOLDERS.has(part.toLowerCase()));
  if (reserved === undefined && !isScratchFile(basename(checked))) return checked;
  return new Refusal(
    "invalid_path",
    `${quoted(path)} belongs to a tool (a cache, a repository or a temporary file), not to a skill. Leave it out or rename it.`,
  );
}

/** A skill's name, category or both, as a path within the store. */
export function checkFolderPath(path: string, role: "name" | "category"): string | Refusal {
  const checked = checkRelativePath(path, role, `a plain ${role}, such as "${role === "name" ? "deploy" : "devops"}"`);
  if (checked instanceof Refusal) return checked;
  const reserved = checked.split("/").find((part) => UNLOADED_FOLDERS.has(part.toLowerCase()) || isScratchFile(part));
  if (reserved === undefined) return checked;
  return new Refusal(
    "invalid_path",
    `Agents do not load skills from a folder ${quoted(reserved)}. Use another ${role}.`,
  );
}

function checkRelativePath(path: string, role: string, example: string): string | Refusal {
  const refuse = (cause: string) =>
    new Refusal("invalid_path", `The ${role} ${quoted(path)} ${cause}. Use ${example}.`);
  if (/^(\/|[a-z]:[\\/]|~\/)/i.test(path)) return refuse("is absolute");
  if (path.includes("\\")) return refuse('has a backslash, where folders are separated by "/"');
  if (/\p{Cc}/u.test(path) || !path.isWellFormed()) return refuse("has a control character");

  const segments = path.split("/").filter((segment) => segment !== "" && segment !== ".");
  if (segments.length === 0) return refuse("is empty");
  if (segments.includes("..")) return refuse('leaves its folder through ".."');
  if (segments.length > MAX_LEVELS) return refuse(`is more than ${MAX_LEVELS} levels deep`);
  const tooLong = segments.some((segment) => Buffer.byteLength(segment) > MAX_SEGMENT_BYTES);
  if (tooLong || Buffer.byteLength(path) > MAX_PATH_BYTES) return refuse("is too long");
  return segments.join("/");
}

/** `path` relative to `folder`, with "/" between segments, or undefined when it lies outside. */
export function pathWithin(folder: string, path: string): string | undefined {
  if (isTidy(folder) && isTidy(path)) {
    return `${path}/`.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : undefined;
  }
  const inside = relative(folder, path);
  if (inside === ".." || inside.startsWith(`..${sep}`) || isAbsolute(inside)) return undefined;
  return inside.split(sep).join("/");
}

/** Whether a path is absolute and has nothing for node:path to tidy, which is slow in a process that has just started. */
export function isTidy(path: string): boolean {
  return sep === "/" && path.startsWith("/") && !/\/\.{0,2}(?:\/|$)/.test(path);
}

/** The folders above a relative path, nearest first: "a/b/c" gives "a/b" and "a". */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) parents.push(path.slice(0, end));
  return parents;
}

export function holds(folder: string, path: string): boolean {
  return pathWithin(folder, path) !== undefined;
}
