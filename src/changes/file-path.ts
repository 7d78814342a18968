import { homedir } from "node:os";
import { join } from "node:path";
import { nameOf } from "../skills/edit.js";
import { SKILL_FILE } from "../skills/files.js";
import { resolveLinks } from "../skills/links.js";
import { parentsOf } from "../skills/paths.js";
import { type Draft, isExact } from "./draft.js";

/** How skills write their own folder in their instructions. */
const OWN_FOLDER = /^(?:\$?\{(?:\w*SKILL_DIR|baseDir)\}|\$\w*SKILL_DIR)\//;
const USUAL_FOLDERS = ["references", "scripts", "templates", "assets"];
const LONGEST_PATH = 4096;

/**
 * A file's path from its skill's folder, where a model has started it somewhere else. A path that fits the skill as it
 * stands is never read another way. The result is still to be checked.
 */
export function pathMeant(
  draft: Draft,
  folder: string,
  sent: string,
  { name, action }: { name: string; action: string },
): string {
  const paths = [...draft.files(folder).keys()];
  const given = isExact(name) || sent.startsWith("./") || paths.includes(sent) ? sent : sent.trim();
  const topOf = (path: string) => path.split("/", 1)[0] ?? "";
  const fits = (path: string) => paths.some((known) => topOf(known) === topOf(path));
  if (isExact(name) || fits(given) || given.startsWith("./") || given.length > LONGEST_PATH) return given;
  if (OWN_FOLDER.test(given)) return given.replace(OWN_FOLDER, "");

  const isLikely = (path: string) => fits(path) || (path.includes("/") && USUAL_FOLDERS.includes(topOf(path)));
  const places = [join(draft.store.root, folder), resolveLinks(join(draft.store.root, folder))];
  const spelled = given.replace(/^~(?=\/)/, homedir());
  const place = places.find((each) => spelled.startsWith(`${each}/`));
  if (place) return spelled.slice(place.length + 1);
  if (given.startsWith("/")) return isLikely(given.slice(1)) ? given.slice(1) : given;

  for (const start of /^~|\.\.\//.test(given) ? [] : parentsOf(given).reverse()) {
    if (![nameOf(folder), nameOf(name)].includes(nameOf(start))) continue;
    const rest = given.slice(start.length + 1);
    const isLong = start.includes("/");
    if (isLong && places.some((each) => each.endsWith(`/${start}`))) return rest;
    if ((!isLong || start.split("/").includes("skills")) && isLikely(rest)) return rest;
  }

  // A patch must also find its text there. Nothing would check this guess for a file that is replaced or removed.
  if (action === "write_file" || action === "remove_file") return given;
  const [deeper, another] = paths.filter((path) => path.endsWith(`/${given}`));
  return deeper && !another ? deeper : given;
}

/** A skill may well hold a folder of its own name, so such a path is kept, and pointed out. */
export function nestingNote(draft: Draft, folder: string, path: string): string | undefined {
  const isNested = (each: string) => each.startsWith(`${nameOf(folder)}/`);
  if (!isNested(path) || [...draft.live(folder).files.keys()].some(isNested)) return undefined;
  return "A new file lies in a subfolder named like the skill. Its path may have been given from the wrong folder.";
}

/** The skill's own folder, with its slash, if every path of a `put` starts with it. Otherwise "". */
export function wrapperOf(paths: string[], folder: string): string {
  const ending = `/${nameOf(folder)}/${SKILL_FILE}`;
  const wrapper = paths.find((path) => `/${path}`.endsWith(ending))?.slice(0, -SKILL_FILE.length) ?? "";
  const isRelative = !/^[/~]|(?:^|\/)\.\.\//.test(wrapper);
  return isRelative && paths.every((path) => path.startsWith(wrapper)) ? wrapper : "";
}
