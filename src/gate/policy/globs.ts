import { isAbsolute } from "node:path";
import { withTilde } from "../../base/home.js";
import { nameOf } from "../../skills/edit.js";
import { type Matcher, matcherOf } from "../../skills/patterns.js";

/**
 * Which globs of a list are read in full as .gitignore reads them, where `infra` is a folder too and `*.md` fits at any
 * depth. The others are read exactly, and only a slash at the end makes one a folder.
 */
export type Widened = "wanted" | "excluded" | "none";

const matchers = new Map<string, Matcher>();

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

export function fits(globs: string[], path: string, widened: Widened = "none"): boolean {
  return fitsBy(globs, widened, (glob, exact) => matches(glob, path, exact));
}

/** By its path in the store or, unless the glob starts at the store's top, by its name. */
export function fitsSkill(globs: string[], folder: string, widened: Widened): boolean {
  const paths = isAbsolute(folder) ? [folder, folder.slice(1), withTilde(folder)] : [`${folder}/`];
  return fitsBy(globs, widened, (glob, exact) =>
    [...paths, ...(glob.startsWith("/") ? [] : [nameOf(folder)])].some((path) => matches(glob, path, exact)),
  );
}
