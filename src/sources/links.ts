import { posix } from "node:path";
import { confidentialUnder, ownFilesUnder } from "../skills/own-files.js";
import { parentsOf } from "../skills/paths.js";

/** The target of a link that is to be left out. */
export const NOWHERE = "/";

const MOST_HOPS = 40;
/** Far more than a skill may have. Links to folders of links multiply, so the walk has to end somewhere. */
const MOST_VISITED = 20_000;

const isConfidential = confidentialUnder(ownFilesUnder([]));

/** The files of a source, by their paths from its top. */
export interface SourceTree {
  /** Links included. */
  paths: ReadonlySet<string>;
  /** Undefined for what is no link. */
  targetOf(path: string): string | undefined;
}

export interface LinkedFiles {
  /** By its path in the folder, where each file really lies in the source. */
  files: Map<string, string>;
  /** The links that lead out of the source, to nothing, to a secret, or round in a circle. */
  leftOut: string[];
}

/** What lies below a folder once each link stands for what it leads to. Undefined when that is far too much. */
export function followLinksIn(tree: SourceTree, folder: string): LinkedFiles | undefined {
  const result: LinkedFiles = { files: new Map(), leftOut: [] };
  const below = (parent: string) => [...tree.paths].filter((path) => parent === "" || path.startsWith(`${parent}/`));
  const queue = below(folder).map((path) => ({ shown: posix.relative(folder, path), path, via: [path] }));
  for (const { shown, path, via } of queue) {
    if (queue.length > MOST_VISITED) return undefined;
    const real = realPathIn(tree, path);
    if (real !== undefined && tree.paths.has(real)) {
      // Under another name, a secret would be shown and committed like any file.
      const inSkill = real.startsWith(`${folder}/`) ? real.slice(folder.length + 1) : real;
      if (isConfidential(inSkill) && !isConfidential(shown)) result.leftOut.push(shown);
      else result.files.set(shown, real);
      continue;
    }
    const inner = !real || via.some((link) => parentsOf(link).includes(real)) ? [] : below(real);
    if (inner.length === 0) result.leftOut.push(shown);
    for (const each of inner) queue.push({ shown: shown + each.slice(real?.length), path: each, via: [...via, each] });
  }
  return result;
}

/** Undefined when a link on the way leaves the source or never ends. */
export function realPathIn({ paths, targetOf }: SourceTree, path: string): string | undefined {
  const real: string[] = [];
  const rest = path.split("/");
  let hops = 0;
  for (let segment = rest.shift(); segment !== undefined; segment = rest.shift()) {
    if (segment === "" || segment === ".") continue;
    if (segment === "..") {
      if (real.pop() === undefined) return undefined;
      continue;
    }
    const here = [...real, segment].join("/");
    const target = paths.has(here) ? targetOf(here) : undefined;
    if (target === undefined) real.push(segment);
    else if (target.startsWith("/") || ++hops > MOST_HOPS) return undefined;
    else rest.unshift(...target.split("/"));
  }
  return real.join("/");
}
