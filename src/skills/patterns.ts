import picomatch from "picomatch";
import { parentsOf } from "./paths.js";

export type Matcher = (path: string) => boolean;

/** As in .gitignore, a bare name fits at any depth, and a folder's name fits all that is in it. */
export function matcherOf(globs: readonly string[]): Matcher {
  const anchored = globs
    .map((glob) => glob.replace(/\/+$/, ""))
    .map((glob) => (glob.includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`));
  if (anchored.length === 0) return () => false;
  const isMatch = picomatch(anchored, { dot: true, nonegate: true });
  return (path) => [path, ...parentsOf(path)].some((each) => isMatch(each));
}
