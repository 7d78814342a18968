import { isAbsolute, resolve } from "node:path";
import { expandHome } from "../../base/home.js";
import { ConfigError } from "../../config/error.js";
import { readSettings } from "../connect/file-edits.js";
import { parseJson5Settings } from "../connect/json5-settings.js";
import { fieldsOf } from "../judge/tools.js";
import type { SkillSource } from "./host.js";

/** The skills folders that an agent's JSON settings list under these keys. A relative one differs by project, and is left out. */
export function listedFolders(file: string, keys: string[]): SkillSource[] {
  const list = keys.reduce<unknown>((value, key) => fieldsOf(value)[key], settingsIn(file));
  return (Array.isArray(list) ? list : [])
    .map((typed) => expandHome(String(typed)))
    .filter(isAbsolute)
    .map((dir) => ({ kind: "user", dir: resolve(dir) }));
}

/** A file that cannot be read must not hide the agent's other folders. */
function settingsIn(file: string): unknown {
  try {
    return parseJson5Settings(file, readSettings(file) ?? "{}");
  } catch (error) {
    if (error instanceof ConfigError) return {};
    throw error;
  }
}
