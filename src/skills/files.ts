import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";

export const SKILL_FILE = "SKILL.md";
/** Claude Code loads a folder with this in it as a plugin, with or without a SKILL.md. */
export const PLUGIN_FOLDER = ".claude-plugin";
export const PRIVATE_MODE = 0o600;
export const PLAIN_MODE = 0o644;
export const EXECUTABLE_MODE = 0o755;

const MIB = 1024 * 1024;
/** What a change may carry. */
export const MAX_FILE_BYTES = 4 * MIB;
export const MAX_SKILL_BYTES = 16 * MIB;
export const MAX_FILES = 1000;

export interface SkillFile {
  bytes: Buffer;
  /** Permission bits. */
  mode: number;
  /** Present where asking for `bytes` would read the file. */
  size?: number;
  /** Present there too, for a look at a file that may be large. */
  readStart?(length: number): Buffer;
}

/** A skill's files by their path within its folder. */
export type SkillFiles = Map<string, SkillFile>;

export function sizeOf(file: SkillFile): number {
  return file.size ?? file.bytes.length;
}

export function hashOf(content: Buffer | string): string {
  return createHash("sha256").update(content).digest("hex");
}

export function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

export function isExecutable(mode: number): boolean {
  return (mode & 0o100) !== 0;
}

/** Equal as git sees it: other permission bits vary with the umask and are nobody's edit. */
export function sameFile(a: SkillFile | undefined, b: SkillFile | undefined): boolean {
  if (!a || !b || a === b) return a === b;
  return isExecutable(a.mode) === isExecutable(b.mode) && a.bytes.equals(b.bytes);
}

export function isBarePlugin(files: ReadonlyMap<string, unknown>): boolean {
  return !files.has(SKILL_FILE) && [...files.keys()].some((path) => path.startsWith(`${PLUGIN_FOLDER}/`));
}

/** Whether a folder's files are those of skills below it, and not of a skill of its own. */
export function isCategory(files: SkillFiles): boolean {
  return !files.has(SKILL_FILE) && [...files.keys()].some((path) => path.endsWith(`/${SKILL_FILE}`));
}

const SCRIPT_NAME =
  /(?:\.(?:(?:ba|z|k|fi)?sh|pyw?|[cm]?[jt]s|rb|pl|php|lua|r|go|psm?1|bat|cmd|vbs|command|applescript)|(?:^|\/)makefile)$/i;

export function hasScriptName(path: string): boolean {
  return SCRIPT_NAME.test(path);
}

export function hasShebang(file: Partial<SkillFile>): boolean {
  return (file.readStart?.(2) ?? file.bytes)?.toString("latin1", 0, 2) === "#!";
}

export function isScript(path: string, file: SkillFile): boolean {
  return hasScriptName(path) || hasShebang(file) || (isExecutable(file.mode) && isText(file.bytes));
}
