import { isExecutable, isText, type SkillFile } from "./files.js";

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
