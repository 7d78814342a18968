import { join } from "node:path";
import { readSettings } from "./file-edits.js";
import type { Host } from "./hosts.js";

/**
 * Whether Codex has a record that its user trusted this group of PreToolUse hooks, and has not switched it off.
 * The record holds a hash of Codex's own making, so one for an earlier command cannot be told from a current one.
 */
export function isTrustedInCodex({ home }: Host, group: number): boolean {
  const tables = (readSettings(join(home, "config.toml")) ?? "").split(/^\s*\[/m);
  // The key starts with the file's path, which Codex may spell otherwise.
  const header = new RegExp(String.raw`^hooks\.state\..*hooks\.json:pre_tool_use:${group}:\d+["']\]`);
  return tables.some(
    (table) => header.test(table) && /^\s*trusted_hash\s*=/m.test(table) && !/^\s*enabled\s*=\s*false/m.test(table),
  );
}
