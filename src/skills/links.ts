import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, parse, resolve, sep } from "node:path";
import { attempt, isAbsent } from "../base/fault.js";
import { expandHome } from "../base/home.js";
import { isTidy } from "./paths.js";
import { entryAt } from "./read.js";

const MOST_LINKS = 40;

/** Follows links as far as the path exists. */
export function resolveLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!isAbsent(error) || dirname(path) === path) throw error;
    return join(resolveLinks(dirname(path)), basename(path));
  }
}

/** As `resolveLinks`, but a path that cannot be followed stays as it is. It looks first, since a thrown error is slow. */
export function realPathOr(path: string): string {
  if (!existsSync(path) && dirname(path) !== path) return join(realPathOr(dirname(path)), basename(path));
  try {
    return resolveLinks(path);
  } catch {
    return path;
  }
}

/** Where a path ends, even through a link that leads nowhere yet. */
export function destinationOf(path: string): string {
  if (isAbsolute(path) && isTidy(path) && existsSync(path)) return attempt(() => resolveLinks(path), path);
  return spellingsOf(path, "/")[0] ?? path;
}

/** Where a path ends, then its spelling at each link on the way there. A link that leads nowhere yet is followed too. */
export function spellingsOf(given: string, cwd: string): string[] {
  const typed = expandHome(given);
  const whole = isAbsolute(typed) ? typed : `${resolve(cwd)}${sep}${typed}`;
  if (isTidy(whole) && hasNoLinks(whole)) return [whole];
  // After a link, ".." means one folder to a host that tidies the path first, and another to the system.
  return [...new Set([resolve(whole), whole])].flatMap((path) => {
    const spellings: string[] = [];
    const segmentsOf = (text: string) => text.slice(parse(text).root.length).split(sep === "/" ? "/" : /[\\/]/);
    let at = parse(path).root;
    let rest = segmentsOf(path);
    for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
      const next = join(at, name);
      const target = spellings.length < MOST_LINKS ? linkTarget(next) : undefined;
      if (target === undefined) at = next;
      else {
        spellings.unshift(join(realPathOr(at), name, rest.join(sep)));
        at = parse(target).root || at;
        rest = [...segmentsOf(target), ...rest];
      }
    }
    return [realPathOr(at), ...spellings];
  });
}

function hasNoLinks(path: string): boolean {
  if (existsSync(path)) return attempt(() => realpathSync.native(path) === path, false);
  return linkTarget(path) === undefined && hasNoLinks(dirname(path));
}

// It looks before it asks, since a hook cannot afford dozens of thrown errors.
function linkTarget(path: string): string | undefined {
  return attempt(() => (entryAt(path)?.isSymbolicLink() ? readlinkSync(path) : undefined), undefined);
}
