import type { z } from "zod";
import { quoted, Refusal } from "../../base/refusal.js";
import { shortened } from "../../base/text.js";
import { Draft } from "../../changes/draft.js";
import { pathMeant } from "../../changes/file-path.js";
import { nameOf } from "../../skills/edit.js";
import { isText, SKILL_FILE } from "../../skills/files.js";
import { byClass, confidentialUnder } from "../../skills/own-files.js";
import { checkFilePath } from "../../skills/paths.js";
import type { SkillStore } from "../../skills/store.js";
import type { listInput, viewInput } from "./tools.js";

// Hosts cut or reject a tool's result from about 25,000 tokens.
const SKILLS_A_PAGE = 100;
const CHARACTERS_A_PAGE = 50_000;
const LONGEST_DESCRIPTION = 300;

export function listSkills(store: SkillStore, { query, offset }: z.infer<typeof listInput>) {
  const words = query?.toLowerCase().match(/\S+/g) ?? [];
  const hasWords = (path: string) => {
    const text = `${path} ${descriptionOf(store, path)}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const paths = words.length > 0 ? store.index.all().filter(hasWords) : store.index.all();
  const end = (offset ?? 0) + SKILLS_A_PAGE;
  const skills = paths.slice(offset ?? 0, end).map((path) => ({
    name: nameOf(path),
    path,
    description: shortened(descriptionOf(store, path), LONGEST_DESCRIPTION),
  }));
  return { total: paths.length, skills, ...(end < paths.length && { next_offset: end }) };
}

function descriptionOf(store: SkillStore, path: string): string {
  try {
    return store.headingOf(path).description ?? "";
  } catch {
    // One unreadable skill must not hide the rest. Viewing it names the fault.
    return "";
  }
}

export function viewSkill(store: SkillStore, { name, file_path, offset }: z.infer<typeof viewInput>) {
  const path = folderOf(store, name.trim());
  if (path instanceof Refusal) return path;
  const wanted = checkFilePath(pathMeant(new Draft(store), path, file_path || SKILL_FILE, { name, action: "view" }));
  if (wanted instanceof Refusal) return wanted;
  // The agent's path is looked up among the skill's files, and never opened. No link is among them.
  const files = byClass(confidentialUnder(store.isOwn), store.read(path).files).parts;
  const paths = [...files.keys()].sort();
  const bytes = files.get(wanted)?.bytes;
  if (!bytes) {
    const choices = quoted(paths.join(", "), 1000);
    return new Refusal("file_not_found", `The skill has no ordinary file ${quoted(wanted)}. Its files are ${choices}.`);
  }
  const file = { name: nameOf(path), path, files: paths, file_path: wanted };
  return isText(bytes)
    ? { ...file, ...pageOf(bytes.toString(), offset ?? 0) }
    : { ...file, binary: true, size: bytes.length };
}

/** A skill that the operator linked into the store cannot be changed through it, but it is live, so it can be read. */
function folderOf(store: SkillStore, name: string): string | Refusal {
  const draft = new Draft(store);
  const found = draft.find(name);
  if (!(found instanceof Refusal) || found.code !== "link_leaves_store") return found;
  const candidates = draft.candidates(name, { nested: false });
  return store.index.all().find((path) => Array.isArray(candidates) && candidates.includes(path)) ?? found;
}

function pageOf(text: string, start: number) {
  const limit = start + CHARACTERS_A_PAGE;
  const splitsCharacter = (text.codePointAt(limit - 1) ?? 0) > 0xffff;
  const end = splitsCharacter ? limit + 1 : limit;
  return { content: text.slice(start, end), ...(end < text.length && { next_offset: end }) };
}
