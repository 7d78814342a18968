import picomatch from "picomatch";
import { parentsOf } from "./paths.js";

/** A path that ends in a slash is a folder's. */
export type GlobMatcher = (path: string) => boolean;

interface Options {
  ignoreCase?: boolean;
  /** Only a glob that ends in a slash stands for a folder's contents. Any other has to fit the whole path. */
  exact?: boolean;
}

/** As in .gitignore, a bare name fits at any depth, and a folder's name fits all that is in it. */
export function matcherOf(globs: readonly string[], options: Options = {}): GlobMatcher {
  const matchers = globs.map((glob) => matcherOfOne(glob, options));
  return (path) => matchers.some((matches) => matches(path));
}

function matcherOfOne(glob: string, { ignoreCase = false, exact = false }: Options): GlobMatcher {
  const stem = glob.replace(/\/+$/, "");
  const isWholePath = exact && stem === glob;
  const anchored = stem.includes("/") || isWholePath ? stem.replace(/^\.?\//, "") : `**/${stem}`;
  if (anchored === "") return () => false;
  const isMatch = picomatch(anchored, { dot: true, nonegate: true, nocase: ignoreCase });
  return (path) => {
    const own = path.replace(/\/$/, "");
    const tried = isWholePath ? [own] : exact ? parentsOf(path) : [own, ...parentsOf(path)];
    return tried.some((each) => isMatch(each));
  };
}
