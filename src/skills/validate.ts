import { quoted, Refusal } from "../base/refusal.js";
import {
  isBarePlugin,
  isText,
  MAX_FILE_BYTES,
  MAX_FILES,
  MAX_SKILL_BYTES,
  SKILL_FILE,
  type SkillFiles,
  sizeOf,
} from "./files.js";
import type { Flaw, HostRules } from "./formats/format.js";
import { readFrontmatter, textField } from "./frontmatter.js";
import { parentsOf } from "./paths.js";

const MAX_DESCRIPTION = 1024;

/** What one skill, or one single file, has to meet. */
export interface Standard {
  mainFile: string;
  flawsOf(files: SkillFiles, isNew?: boolean): Flaw[];
}

export function skillStandard(folderName: string, hostRules?: HostRules): Standard {
  return {
    mainFile: SKILL_FILE,
    flawsOf: (files, isNew = false) => [
      ...structureFlaws(files),
      ...skillFileFlaws(files, folderName),
      ...(hostRules?.flawsOf(files, isNew) ?? []),
    ],
  };
}

/** Judges a skill as a change would leave it. Returns the warnings; flaws that it already had do not count. */
export function validateSkill(
  before: SkillFiles,
  after: SkillFiles,
  standard: Standard,
  tolerated: readonly Flaw[] = [],
): string[] | Refusal {
  const existed = before.has(standard.mainFile);
  const flaws = standard.flawsOf(after, !existed);
  const had = flaws.length > 0 && existed ? standard.flawsOf(before) : [];
  const known = new Map([...had, ...tolerated].map(({ key, size = 0 }) => [key, size]));
  const introduced = flaws.filter(({ key, size = 0 }) => size > (known.get(key) ?? -1));
  const blocking = introduced.find((flaw) => flaw.code);
  return blocking?.code ? new Refusal(blocking.code, blocking.message) : introduced.map((flaw) => flaw.message);
}

/** The flaws that show in the files' names and sizes, so that no file is read. */
export function structureFlaws(files: SkillFiles): Flaw[] {
  return [...sizeFlaws(files), ...layoutFlaws(files)];
}

export function* sizeFlaws(files: SkillFiles): Iterable<Flaw> {
  const code = "too_large";
  let total = 0;
  for (const [path, file] of files) {
    const size = sizeOf(file);
    total += size;
    if (size > MAX_FILE_BYTES) {
      yield { key: `size:${path}`, code, message: `${quoted(path)} is larger than 4 MiB. Shorten or split it.` };
    }
  }
  if (files.size > MAX_FILES) yield { key: "count", code, message: "The skill has more than 1,000 files. Split it." };
  if (total > MAX_SKILL_BYTES) yield { key: "total", code, message: "The skill is larger than 16 MiB. Split it." };
}

function* layoutFlaws(files: SkillFiles): Iterable<Flaw> {
  const code = "invalid_path";
  const spellings = new Map<string, string>();
  const fold = (path: string) => path.normalize().toLowerCase();
  const folders = new Set([...files.keys()].flatMap((path) => parentsOf(fold(path))));
  for (const path of files.keys()) {
    const folded = fold(path);
    const twin = spellings.get(folded);
    spellings.set(folded, path);
    if (twin) {
      const message = `${quoted(twin)} and ${quoted(path)} are one file on macOS and Windows. Rename one of them.`;
      yield { key: `twin:${folded}`, code, message };
    }
    if (folders.has(folded)) {
      const message = `${quoted(path)} cannot be both a file and a folder, even in another letter case. Rename one.`;
      yield { key: `clash:${path}`, code, message };
    }
  }
}

function* skillFileFlaws(files: SkillFiles, folderName: string): Iterable<Flaw> {
  const code = "invalid_frontmatter";
  const skillFile = files.get(SKILL_FILE);
  if (isBarePlugin(files)) return;
  if (!skillFile) {
    const message = 'A skill needs a SKILL.md. Include one, or use the action "delete" to remove the whole skill.';
    yield { key: "missing", code: "invalid_skill", message };
    return;
  }
  const parsed = isText(skillFile.bytes)
    ? readFrontmatter(skillFile.bytes.toString())
    : new Refusal(code, "SKILL.md is not UTF-8 text. Save it as UTF-8.");
  if (parsed instanceof Refusal) {
    // Frontmatter that runs as code is a new flaw even in a file that was already unreadable.
    const opening = /^\uFEFF?---(\S*)/.exec(skillFile.bytes.toString("utf8", 0, 64))?.[1] ?? "";
    yield { key: `unreadable:${opening}`, code, message: parsed.error };
    return;
  }

  const name = textField(parsed.fields, "name");
  const description = textField(parsed.fields, "description");
  if (!description) {
    yield {
      key: "description",
      code,
      message: 'The frontmatter has no description. Add a line "description: …" to it.',
    };
  }
  if (!name) {
    yield {
      key: "name",
      message: "The frontmatter has no name. Claude Code uses the folder's; other agents may skip the skill.",
    };
  }
  if (name && name !== folderName) {
    yield { key: `renamed:${name}`, message: "The name in the frontmatter differs from the folder's name." };
  }

  const length = [...(description ?? "")].length;
  if (length > MAX_DESCRIPTION) {
    const message = `The description has ${length} characters; the limit is ${MAX_DESCRIPTION}. Move the detail into the body.`;
    yield { key: "long-description", message };
  }
  if (!parsed.body.trim()) {
    yield { key: "empty", message: "SKILL.md has no instructions. Write them below the frontmatter." };
  }
}
