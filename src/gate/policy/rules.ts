import picomatch from "picomatch";
import { withTilde } from "../../base/home.js";
import type { Mode, PolicyRule, StoreConfig } from "../../config/store.js";
import type { Effect } from "../../ledger/change.js";
import { nameOf } from "../../skills/edit.js";
import { isSingleFile } from "../../skills/single-file.js";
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

/** The strictest of what each effect would get. It is judged anew at every decision, so a changed rule covers what waits. */
export function policyFor(store: StoreConfig, { effects, edit, review }: Subject): Policy {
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

/** Readonly is there to stop agents. Auto trusts them, and not a third party's new version of a skill, unless a rule says so. */
function modeFor(store: StoreConfig, rule: PolicyRule | undefined, effect: Effect): Mode {
  const mode = modeOf(store, rule);
  const needsConsent = effect.isThirdParty && effect.amountsTo !== "create" && !rule?.origin?.includes(effect.origin);
  return (mode === "readonly" && effect.byPerson) || (mode === "auto" && needsConsent) ? "confirm" : mode;
}

/** Every mode that a change to this store can get. */
export function modesOf(store: StoreConfig): Set<Mode> {
  return new Set([store.mode, ...store.rules.map((rule) => modeOf(store, rule))]);
}

export function isAllAuto(store: StoreConfig): boolean {
  return [...modesOf(store)].every((mode) => mode === "auto");
}

/**
 * The first rule that matches the verb, or undefined for the store's own mode. Ahead of that one, a rule that restricts
 * also matches what the bytes show, and a change of which any file fits its `files`, so that neither a verb nor a second
 * file gets round it. Such a match only adds to the first, or it could loosen that. A rule that allows goes by the verb alone.
 */
function rulesFor(store: StoreConfig, effect: Effect, shape: Shape | undefined): (PolicyRule | undefined)[] {
  const restricts = (rule: PolicyRule) => modeOf(store, rule) !== "auto";
  const candidates = store.rules.filter(
    (rule) => coversSkill(rule, effect) && (shape ? fitsShape(rule, shape) : !hasShape(rule) || restricts(rule)),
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
      (rule) => shape && !candidates.includes(rule) && coversSkill(rule, effect) && fitsInPart(rule, shape, effect),
    );
  if (ahead.length + inPart.length === 0) return [first];
  const shown = shape ? actionsShown(shape, effect.folder, effect.action === "patch") : [];
  const byBytes = shown.flatMap((action) => ahead.find(lists(action)) ?? []);
  const byFile = inPart.filter((rule) => byVerb(rule) || shown.some((action) => lists(action)(rule)));
  return [first, ...[...byBytes, ...ahead.filter(byVerb), ...byFile].filter(restricts)];
}

function coversSkill({ skill, origin }: PolicyRule, effect: Effect): boolean {
  const otherSpellings = isSingleFile(effect.folder) ? [effect.folder.slice(1), withTilde(effect.folder)] : [];
  return (
    (!origin || fits(origin, [effect.origin])) &&
    (!skill || fits(skill, [nameOf(effect.folder), effect.folder, ...otherSpellings]))
  );
}

function hasShape({ files, maxLines, additionsOnly }: PolicyRule): boolean {
  return files !== undefined || maxLines !== undefined || additionsOnly === true;
}

/** Each condition has to hold for the whole change. */
function fitsShape({ files, maxLines, additionsOnly }: PolicyRule, shape: Shape): boolean {
  return (
    (!files || shape.edit.every((skill) => skill.files.every(({ path }) => fits(files, [path])))) &&
    (maxLines === undefined || changedLines(shape) <= maxLines) &&
    (!additionsOnly || onlyAdds(shape))
  );
}

function fitsInPart({ files, ...rest }: PolicyRule, shape: Shape, { folder }: Effect): boolean {
  if (!files || !fitsShape(rest, shape)) return false;
  return editsOf(shape, folder).some((skill) => skill.files.some(({ path }) => fits(files, [path])));
}

/** A glob that starts with "!" excludes. Left to the library, it would match nearly everything by one spelling or another. */
function fits(globs: string[], spellings: string[]): boolean {
  // Folders that differ only in case are one folder on macOS and Windows.
  const options = { dot: true, nocase: true, nonegate: true };
  const isMatch = (glob: string) => glob !== "" && spellings.some((text) => picomatch.isMatch(text, glob, options));
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const isExcluded = globs.some(
    (glob) => glob.startsWith("!") && isMatch(glob.slice(1).replace(/^\((.*)\)$/, "@($1)")),
  );
  return !isExcluded && (wanted.length === 0 || wanted.some(isMatch));
}
