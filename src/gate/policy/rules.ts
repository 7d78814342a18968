import { isAbsolute } from "node:path";
import { withTilde } from "../../base/home.js";
import type { Effect } from "../../changes/change.js";
import type { Mode, PolicyRule, StoreConfig } from "../../config/store.js";
import { nameOf } from "../../skills/edit.js";
import { type GlobMatcher, matcherOf } from "../../skills/patterns.js";
import { actionsShown, changedLines, editsOf, onlyAdds, type Shape } from "./shape.js";

export interface Requirement {
  approvals: number;
  approvers: string[] | undefined;
}

export interface Policy {
  mode: Mode;
  /** A rule had a say, so the guard counts even in auto. */
  byRule: boolean;
  /** All must be met. With none, anyone who may decide is enough. */
  requirements: Requirement[];
}

const STRICTEST_FIRST: Mode[] = ["readonly", "confirm", "auto"];

/** What policy is asked about. Without an edit, its bytes are not known, and could be any. */
export interface Subject {
  effects: readonly Effect[];
  edit?: Shape["edit"] | undefined;
  review?: Omit<Shape, "edit"> | undefined;
}

/**
 * The strictest of what each effect would get. It is judged anew at every decision, so a changed rule covers what
 * waits.
 */
export function policyFor(store: StoreConfig, subject: Subject): Policy {
  return versionsOf(store)
    .map((version) => policyOf(version, subject))
    .reduce(stricterOf);
}

function versionsOf(store: StoreConfig): StoreConfig[] {
  return [store, ...(store.alsoUnder ?? []).map((other) => ({ ...store, ...other }))];
}

/** Both must be met, and only somebody whom both allow has a say. */
function stricterOf(one: Policy, other: Policy): Policy {
  const limitedBy =
    ({ requirements }: Policy) =>
    (own: Requirement) => {
      if (requirements.length === 0 || requirements.some(({ approvers }) => !approvers)) return own;
      const allowed = requirements.flatMap(({ approvers = [] }) => approvers);
      return { ...own, approvers: own.approvers?.filter((name) => allowed.includes(name)) ?? allowed };
    };
  return {
    mode: STRICTEST_FIRST.find((mode) => mode === one.mode || mode === other.mode) ?? one.mode,
    byRule: one.byRule || other.byRule,
    requirements: [...one.requirements.map(limitedBy(other)), ...other.requirements.map(limitedBy(one))],
  };
}

function policyOf(store: StoreConfig, { effects, edit, review }: Subject): Policy {
  const shape = edit?.length && review ? { ...review, edit } : undefined;
  const matches = effects.flatMap((effect) => rulesFor(store, effect, shape).map((rule) => ({ effect, rule })));
  const rules = matches.map(({ rule }) => rule);
  const modes = matches.map(({ effect, rule }) => modeFor(store, rule, effect));
  const demanding = [...new Set(rules)].filter((rule) => rule?.approvers || (rule?.approvals ?? 1) > 1);
  return {
    mode: STRICTEST_FIRST.find((mode) => modes.includes(mode)) ?? store.mode,
    byRule: rules.some((rule) => rule?.mode !== undefined),
    requirements: demanding.map((rule) => ({ approvals: rule?.approvals ?? 1, approvers: rule?.approvers })),
  };
}

/** A rule that asks for people holds a change even in an auto store. */
function modeOf({ mode }: StoreConfig, rule: PolicyRule | undefined): Mode {
  return rule?.mode ?? (mode === "auto" && (rule?.approvals || rule?.approvers) ? "confirm" : mode);
}

/**
 * Readonly is there to stop agents. Auto trusts them, and not a third party's new version of a skill, unless a rule
 * says so.
 */
function modeFor(store: StoreConfig, rule: PolicyRule | undefined, effect: Effect): Mode {
  const mode = modeOf(store, rule);
  if (effect.wasReviewed) return mode === "readonly" || rule?.approvals || rule?.approvers ? "confirm" : "auto";
  const needsConsent = effect.isThirdParty && effect.amountsTo !== "create" && !rule?.origin?.includes(effect.origin);
  return (mode === "readonly" && effect.byPerson) || (mode === "auto" && needsConsent) ? "confirm" : mode;
}

/** Every mode that a change to this store can get. */
export function modesOf(store: StoreConfig): Set<Mode> {
  return new Set(versionsOf(store).flatMap((each) => [each.mode, ...each.rules.map((rule) => modeOf(each, rule))]));
}

export function isAllAuto(store: StoreConfig): boolean {
  return [...modesOf(store)].every((mode) => mode === "auto");
}

export function restricts(store: StoreConfig, rule: PolicyRule): boolean {
  return modeOf(store, rule) !== "auto";
}

/** A wide reading of a rule's globs is only ever used to hold more back. */
export function widenedIn(store: StoreConfig, rule: PolicyRule, widely: boolean): Widened {
  if (!restricts(store, rule)) return "excluded";
  return widely ? "wanted" : "none";
}

/**
 * A rule that restricts and matches only when read widely adds to the others, since in their place it could loosen
 * them.
 */
function rulesFor(store: StoreConfig, effect: Effect, shape: Shape | undefined): (PolicyRule | undefined)[] {
  const added = matching(store, effect, shape, true).filter((rule) => rule && restricts(store, rule));
  return [...matching(store, effect, shape, false), ...added];
}

/**
 * The first rule that matches the verb, or undefined for the store's own mode. Ahead of that one, a rule that restricts
 * also matches what the bytes show, and a change of which any file fits its `files`, so that neither a verb nor a
 * second file gets round it. Such a match only adds to the first, or it could loosen that. A rule that allows goes by
 * the verb alone.
 */
function matching(
  store: StoreConfig,
  effect: Effect,
  shape: Shape | undefined,
  widely: boolean,
): (PolicyRule | undefined)[] {
  const widened = (rule: PolicyRule) => widenedIn(store, rule, widely);
  const covers = (rule: PolicyRule) => coversSkill(rule, effect, widened(rule));
  const candidates = store.rules.filter(
    (rule) =>
      covers(rule) && (shape ? fitsShape(rule, shape, widened(rule)) : !hasShape(rule) || restricts(store, rule)),
  );
  const lists = (action: string | undefined) => (rule: PolicyRule) => rule.action?.includes(action ?? "") ?? true;
  // With the bytes unknown, a rule by shape may or may not match, so those after it count as well.
  const isSure = (rule: PolicyRule) => shape !== undefined || !hasShape(rule);
  const byVerb = (rule: PolicyRule) => lists(effect.action)(rule) || lists(effect.amountsTo)(rule);
  const first = candidates.find((rule) => byVerb(rule) && isSure(rule));
  const ahead = first ? candidates.slice(0, candidates.indexOf(first)) : candidates;
  const inPart = store.rules
    .slice(0, first && store.rules.indexOf(first))
    .filter(
      (rule) => shape && !candidates.includes(rule) && covers(rule) && fitsInPart(rule, shape, effect, widened(rule)),
    );
  if (ahead.length + inPart.length === 0) return [first];
  const shown = shape ? actionsShown(shape, effect.folder, effect.action === "patch") : [];
  const byBytes = shown.flatMap((action) => ahead.find(lists(action)) ?? []);
  const byFile = inPart.filter((rule) => byVerb(rule) || shown.some((action) => lists(action)(rule)));
  return [first, ...[...byBytes, ...ahead.filter(byVerb), ...byFile].filter((rule) => restricts(store, rule))];
}

function coversSkill({ skill, origin }: PolicyRule, effect: Effect, widened: Widened): boolean {
  return (!origin || fitsGlobs(origin, effect.origin)) && (!skill || fitsSkill(skill, effect.folder, widened));
}

function hasShape({ files, maxLines, additionsOnly }: PolicyRule): boolean {
  return files !== undefined || maxLines !== undefined || additionsOnly === true;
}

/** Each condition has to hold for the whole change. */
function fitsShape({ files, maxLines, additionsOnly }: PolicyRule, shape: Shape, widened: Widened): boolean {
  return (
    (!files || shape.edit.every((skill) => skill.files.every(({ path }) => fitsGlobs(files, path, widened)))) &&
    (maxLines === undefined || changedLines(shape) <= maxLines) &&
    (!additionsOnly || onlyAdds(shape))
  );
}

function fitsInPart({ files, ...rest }: PolicyRule, shape: Shape, { folder }: Effect, widened: Widened): boolean {
  // A changed capability is never small to a rule that allows, and must not escape one that restricts.
  if (!fitsShape(rest, { ...shape, withCapabilities: [] }, widened)) return false;
  return (
    !files || editsOf(shape, folder).some((skill) => skill.files.some(({ path }) => fitsGlobs(files, path, widened)))
  );
}

/**
 * Which globs of a list are read in full as .gitignore reads them, where `infra` is a folder too and `*.md` fits at any
 * depth. The others are read exactly, and only a slash at the end makes one a folder.
 */
export type Widened = "wanted" | "excluded" | "none";

const matchers = new Map<string, GlobMatcher>();

function matches(glob: string, path: string, exact: boolean): boolean {
  const key = `${exact} ${glob}`;
  // Folders that differ only in case are one folder on macOS and Windows.
  const matcher = matchers.get(key) ?? matcherOf([glob], { exact, ignoreCase: true });
  matchers.set(key, matcher);
  return matcher(path);
}

export function isExclusion(glob: string): boolean {
  return glob.startsWith("!");
}

/**
 * A glob that starts with "!" excludes. Left to the library, it would match nearly everything by one spelling or
 * another.
 */
function fitsBy(globs: string[], widened: Widened, isMatch: (glob: string, exact: boolean) => boolean): boolean {
  const wanted = globs.filter((glob) => !isExclusion(glob));
  const excluded = globs.filter(isExclusion).map((glob) => glob.slice(1).replace(/^\((.*)\)$/, "@($1)"));
  return (
    !excluded.some((glob) => isMatch(glob, widened !== "excluded")) &&
    (wanted.length === 0 || wanted.some((glob) => isMatch(glob, widened !== "wanted")))
  );
}

export function fitsGlobs(globs: string[], path: string, widened: Widened = "none"): boolean {
  return fitsBy(globs, widened, (glob, exact) => matches(glob, path, exact));
}

/** By its path in the store or, unless the glob starts at the store's top, by its name. */
export function fitsSkill(globs: string[], folder: string, widened: Widened): boolean {
  const paths = isAbsolute(folder) ? [folder, folder.slice(1), withTilde(folder)] : [`${folder}/`];
  return fitsBy(globs, widened, (glob, exact) =>
    [...paths, ...(glob.startsWith("/") ? [] : [nameOf(folder)])].some((path) => matches(glob, path, exact)),
  );
}
