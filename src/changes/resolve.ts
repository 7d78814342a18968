import { join } from "node:path";
import { quoted, Refusal } from "../base/refusal.js";
import type { Edit, SkillEdit } from "../skills/edit.js";
import type { SkillFiles } from "../skills/files.js";
import { SKILL_FILE } from "../skills/files.js";
import type { HostRules } from "../skills/formats/format.js";
import { kindOf } from "../skills/kinds.js";
import { sourceFolderOf } from "../skills/moves.js";
import { parentsOf } from "../skills/paths.js";
import { entryAt } from "../skills/read.js";
import { validateSkill } from "../skills/validate.js";
import type { Draft } from "./draft.js";
import { ignoredFieldRefusal } from "./ignored-fields.js";
import { linkInTheWay, perform, type ResolveOptions, type Step } from "./operations.js";
import { inOperation, type Operation } from "./request.js";

export interface Resolved {
  /** From the live files, so it includes whatever the draft began with. */
  edit: Edit;
  steps: (Step & { action: Operation["action"] })[];
  warnings: string[];
}

/** Turns operations into exact bytes, and judges the skills that would result. */
export function resolve(draft: Draft, operations: readonly Operation[], options: ResolveOptions): Resolved | Refusal {
  const steps: Resolved["steps"] = [];
  const started = new Map(draft.folders().map((folder) => [folder, draft.files(folder)]));
  for (const [index, operation] of operations.entries()) {
    const step = perform(draft, operation, options);
    if (step instanceof Refusal) return operations.length > 1 ? inOperation(index, step) : step;
    steps.push({ ...step, action: operation.action });
  }

  const ignoredField = ignoredFieldRefusal(operations, steps, draft, started);
  if (ignoredField) return ignoredField;

  const edit = draft.edit(steps.flatMap(({ folder, to }) => (to === undefined ? [] : { from: folder, to })));
  const inner = edit.find(({ folder }) => edit.some((other) => parentsOf(folder).includes(other.folder)));
  if (inner) {
    return new Refusal(
      "invalid_request",
      `${quoted(inner.folder)} lies inside another skill of this request. Change its files through the outer skill.`,
    );
  }

  const { hostRules } = draft.store.format;
  const warnings = steps.flatMap(({ note }) => note ?? []);
  for (const skill of edit) {
    const { folder, kind, files } = skill;
    const own = steps.filter((step) => step.folder === folder);
    if (hostRules && own.length > 0 && !started.has(folder) && own.every((step) => step.action !== "put")) {
      skill.underHostRules = true;
    }
    const link = files.map(({ path }) => linkInTheWay(draft, folder, path)).find(Boolean);
    if (link) return link;
    const live = draft.live(sourceFolderOf(edit, skill));
    if (kind === "delete") {
      if (live.untouchable.length > 0 && !skill.movePartner)
        warnings.push("Links, special files and virtual environments in the skill's folder are left in place.");
      continue;
    }
    const respelling = kindOf(skill).isFile ? undefined : respellingRefusal(draft.store.root, skill, live.files);
    if (respelling) return respelling;
    const after = draft.files(folder);
    const standard = (rules?: HostRules) => draft.store.standardOf(folder, rules);
    if (hostRules && own.some((step) => step.action !== "put")) {
      // A skill that came by `put` is not held to the host's rules for what it already had.
      const isCreated = (!skill.movePartner && own.some((step) => step.action === "create")) || !after.has(SKILL_FILE);
      const before = isCreated ? new Map() : (started.get(folder) ?? live.files);
      const verdict = validateSkill(before, after, standard(hostRules));
      if (verdict instanceof Refusal) return verdict;
    } else if (hostRules && own.length > 0) {
      const verdict = validateSkill(live.files, after, standard(frontmatterRulesOf(hostRules)));
      if (verdict instanceof Refusal) return verdict;
    }
    const verdict = validateSkill(live.files, after, standard());
    if (verdict instanceof Refusal) return verdict;
    warnings.push(...verdict);
  }
  return { edit, steps, warnings: [...new Set(warnings)] };
}

/** Even a `put` may not leave frontmatter that the host cannot read. */
function frontmatterRulesOf(rules: HostRules): HostRules {
  const flawsOf: HostRules["flawsOf"] = (files, isNew) =>
    [...rules.flawsOf(files, isNew)].filter(({ code }) => code === "invalid_frontmatter");
  return { ...rules, flawsOf };
}

/**
 * macOS usually ignores letter case and Unicode form. There a new path that differs from a live one only in those
 * is the live one, so the files would not end up as the card shows them.
 */
export function respellingRefusal(root: string, { folder, files }: SkillEdit, live: SkillFiles): Refusal | undefined {
  const added = files.filter(({ before }) => !before).flatMap(({ path }) => [path, ...parentsOf(path)]);
  if (added.length === 0) return undefined;
  const folded = (path: string) => path.normalize().toLowerCase();
  const existing = new Set([...live.keys()].flatMap((path) => [path, ...parentsOf(path)]));
  const spellings = new Map([...existing].map((path) => [folded(path), path]));
  for (const path of added) {
    const twin = existing.has(path) ? undefined : spellings.get(folded(path));
    if (twin === undefined || !entryAt(join(root, folder, path))) continue;
    return new Refusal(
      "invalid_path",
      `On this disk ${quoted(path)} is the same as the existing ${quoted(twin)}. Use the existing spelling. To change it, remove the old one first, in a change of its own.`,
    );
  }
  return undefined;
}
