import { isDeepStrictEqual } from "node:util";
import type { Config } from "../../config/config.js";
import type { PolicyRule, StoreConfig } from "../../config/store.js";
import { fitsGlobs, fitsSkill, isExclusion, restricts, widenedIn } from "./rules.js";

// The ways in which a valid rule can do nothing. `skills` are the folders that its store holds now.

/** Stands for whatever a wildcard matches. No rule names it, so only another wildcard covers it. */
const ANY_NAME = "\uFFFF";

/** The rule's `skill` globs that match none of these skills. */
export function idleSkillGlobs(store: StoreConfig, rule: PolicyRule, skills: string[]): string[] {
  const { skill: globs = [] } = rule;
  const isIdle = (some: string[]) => !skills.some((folder) => fitsSkill(some, folder, widenedIn(store, rule, true)));
  const exclusions = globs.filter(isExclusion);
  if (exclusions.length === globs.length) return isIdle(globs) ? globs : [];
  return globs.filter((glob) => !isExclusion(glob) && isIdle([glob, ...exclusions]));
}

/** The schema knows every origin but those of HTTP agents. */
export function unknownOrigins({ http }: Config, { origin = [] }: PolicyRule): string[] {
  const isKnown = (glob: string) => http?.agents.some(({ name }) => fitsGlobs([glob], `http:${name}`));
  return origin.filter((glob) => glob.startsWith("http:") && !isKnown(glob));
}

/** An earlier rule that wins wherever this one matches. */
export function ruleHiding(store: StoreConfig, rule: PolicyRule, skills: string[]): PolicyRule | undefined {
  const matched = [
    ...examplesFor(store, rule, skills),
    ...skills.filter((folder) => fitsSkill(rule.skill ?? [], folder, widenedIn(store, rule, true))),
  ];
  // One file is enough for such a rule, and so is what the bytes show, so it is heard beside rules that go by either.
  const holdsByFile = rule.files !== undefined && restricts(store, rule);
  const coversSkills = (earlier: PolicyRule, globs = earlier.skill) =>
    !globs ||
    ((!globs.some(isExclusion) || isDeepStrictEqual(globs, rule.skill)) &&
      matched.every((folder) => fitsSkill(globs, folder, widenedIn(store, earlier, false))));
  const coversShape = ({ files, maxLines, additionsOnly }: PolicyRule) =>
    (!files || (!holdsByFile && isDeepStrictEqual(files, rule.files))) &&
    (maxLines === undefined || (rule.maxLines !== undefined && rule.maxLines <= maxLines)) &&
    (!additionsOnly || rule.additionsOnly);
  const coversRequests = ({ action, origin }: PolicyRule) =>
    (!action || (!holdsByFile && rule.action?.every((each) => action.includes(each)))) &&
    (!origin || rule.origin?.every((each) => fitsGlobs(origin, each)));
  return store.rules
    .slice(0, store.rules.indexOf(rule))
    .find((earlier) => coversRequests(earlier) && coversShape(earlier) && coversSkills(earlier));
}

/**
 * Paths that stand for the skills which the rule would match if they were made. A plain name stands for today's skill.
 */
function examplesFor(store: StoreConfig, rule: PolicyRule, skills: string[]): string[] {
  const wanted = rule.skill?.filter((glob) => !isExclusion(glob)) ?? [];
  return (wanted.length > 0 ? wanted : ["**"]).flatMap((glob) => {
    const isPlain = !/[*?[{(]|\/$/.test(glob);
    if (isPlain && idleSkillGlobs(store, { ...rule, skill: [glob] }, skills).length === 0) return [];
    const path = glob
      .replace(/^\.?\//, "")
      .replace(/\/$/, "/**")
      .replaceAll("**", "*/*")
      .replaceAll("*", ANY_NAME);
    return /\/./.test(glob) ? [path] : [path, `${ANY_NAME}/${path}`];
  });
}
