import { basename, dirname, join } from "node:path";
import { messageOf } from "../../base/fault.js";
import { DAY_MS } from "../../base/time.js";
import { skillStoresOf } from "../../config/store-lookup.js";
import { nameOf } from "../../skills/edit.js";
import { isText, MAX_FILE_BYTES, SKILL_FILE, type SkillFiles, sizeOf } from "../../skills/files.js";
import { entryAt } from "../../skills/read.js";
import type { Store } from "../gate.js";

export interface LibraryIssue {
  kind: "unreadable" | "duplicate" | "broken link" | "unused";
  store: string;
  skill: string;
  message: string;
}

const UNUSED_DAYS = 90;
const FENCED_CODE = /^[ \t]{0,8}(```|~~~)/;
const LINK = /\]\(<?([^\s()<>]{1,300})>?(?:[ \t]"[^"\n]{0,200}")?\)/g;

/** Reads every skill and changes nothing. `pause` lets other work in between skills. */
export async function reportOnLibrary(stores: readonly Store[], pause?: () => Promise<void>) {
  const issues: LibraryIssue[] = [];
  let skills = 0;
  for (const store of skillStoresOf({ stores })) {
    const firstNamed = new Map<string, string>();
    for (const skill of store.skills.index.all()) {
      await pause?.();
      skills++;
      const add = (kind: LibraryIssue["kind"], message: string) =>
        issues.push({ kind, store: store.name, skill, message });
      try {
        const { files, untouchable } = store.skills.read(skill);
        const flaws = untouchable.includes(SKILL_FILE) ? [] : store.skills.standardOf(skill).flawsOf(files);
        for (const { code, message } of flaws) if (code === "invalid_frontmatter") add("unreadable", message);
        for (const message of brokenLinks(join(store.dir, skill), files)) add("broken link", message);

        const names = [...new Set([nameOf(skill), store.skills.headingOf(skill).name ?? nameOf(skill)])];
        const twin = names.map((name) => firstNamed.get(name)).find(Boolean);
        if (twin) add("duplicate", `It has the same name as ${twin}, so an agent loads only one of them.`);
        for (const name of names) if (!firstNamed.has(name)) firstNamed.set(name, skill);
      } catch (error) {
        add("unreadable", messageOf(error));
      }
      const idleDays = Math.floor(
        (Date.now() - (store.skills.format.records.idleSince(nameOf(skill)) ?? Date.now())) / DAY_MS,
      );
      if (idleDays >= UNUSED_DAYS) add("unused", `Not used for ${idleDays} days.`);
    }
  }
  return { skills, issues };
}

function* brokenLinks(folder: string, files: SkillFiles): Iterable<string> {
  for (const [path, file] of files) {
    if (!path.endsWith(".md") || sizeOf(file) > MAX_FILE_BYTES || !isText(file.bytes)) continue;
    let inCode = false;
    for (const [index, line] of file.bytes.toString().split("\n").entries()) {
      if (FENCED_CODE.test(line)) inCode = !inCode;
      if (inCode || !line.includes("](")) continue;
      for (const [, link = ""] of line.replace(/`[^`]{0,500}`/g, "").matchAll(LINK)) {
        const target = relativeTarget(link);
        // Skills link from their own folder as often as from the file's.
        const isFound = (from: string) => target && entryAt(join(folder, from, target));
        if (target && !isFound(dirname(path)) && !isFound(""))
          yield `${path}:${index + 1} links to ${target}, which is missing.`;
      }
    }
  }
}

/** Undefined for an address, an anchor, or a placeholder such as "url" or "{path}". */
function relativeTarget(link: string): string | undefined {
  const path = link.replace(/[#?].*/, "");
  if (/^(?:[a-z][\w+.-]*:|\/|~)|[{}$*\0]/i.test(path) || !/[./]/.test(path) || Buffer.byteLength(basename(path)) > 200)
    return undefined;
  try {
    return decodeURIComponent(path).replaceAll("\0", "");
  } catch {
    return path;
  }
}
