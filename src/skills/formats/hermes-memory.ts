import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseDocument } from "yaml";
import { entriesIn, isWellSeparated, joinEntries, stripped } from "../entries.js";
import type { SkillFile } from "../files.js";
import { unlessAbsent } from "../read.js";
import type { Flaw } from "./format.js";

const LIMITS = {
  memory: { key: "memory_char_limit", usual: 2200 },
  user: { key: "user_char_limit", usual: 1375 },
};

/** What would stop Hermes from writing to this memory again. `path` is the one by which Hermes knows it. */
export function* memoryFlaws(path: string, file: SkillFile): Iterable<Flaw> {
  if (!isWellSeparated(file)) {
    const message = 'Put one line with just "§" between two entries, with no blank line or space beside it.';
    yield { key: "separators", code: "invalid_memory", message };
  }
  const [size, limit] = [[...stripped(file.bytes.toString())].length, limitOf(path)];
  if (size <= limit) return;
  const message = `${basename(path)} would have ${size.toLocaleString("en")} characters, and its limit is ${limit.toLocaleString("en")}. Shorten the new text, or shorten or remove other entries in the same change.`;
  // A memory that is too full may shrink. Dropping repeats, which Hermes does not count, makes no room.
  yield { key: "full", code: "memory_full", message, size: [...joinEntries(entriesIn(file))].length };
}

function limitOf(path: string): number {
  const { key, usual } = basename(path) === "USER.md" ? LIMITS.user : LIMITS.memory;
  const config = unlessAbsent(() => readFileSync(join(path, "..", "..", "config.yaml"), "utf8"));
  const set = Number(parseDocument(config ?? "", { logLevel: "silent", uniqueKeys: false }).getIn(["memory", key]));
  return set > 0 ? set : usual;
}
