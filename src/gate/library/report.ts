import { messageOf } from "../../base/fault.js";
import { DAY_MS } from "../../base/time.js";
import { checksWith } from "../../changes/review.js";
import { checkLiveSkill } from "../../checks/live.js";
import { references } from "../../checks/references.js";
import { skillStoresOf } from "../../config/store-lookup.js";
import { nameOf } from "../../skills/edit.js";
import { SKILL_FILE } from "../../skills/files.js";
import type { Store } from "../gate.js";

export interface LibraryIssue {
  kind: "unreadable" | "duplicate" | "broken link" | "unused";
  store: string;
  skill: string;
  message: string;
}

const UNUSED_DAYS = 90;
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
        const checks = await checkLiveSkill(store.skills, skill, { references });
        for (const { file, line, message } of checksWith({ checks }, "failed"))
          add("broken link", `${file}:${line}: ${message}`);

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
