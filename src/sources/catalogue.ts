import { posix } from "node:path";
import { Refusal } from "../base/refusal.js";
import { shortened } from "../base/text.js";
import { SKILL_FILE, type SkillFiles } from "../skills/files.js";
import { headingIn, readFrontmatter, textField } from "../skills/frontmatter.js";
import { parentsOf } from "../skills/paths.js";
import { realPathIn } from "./links.js";
import { belongsToTool, isFile, type Repository } from "./repository.js";

/** A skill that a source has. */
export interface Listed {
  name: string;
  /** Its folder in the repository, which is "" for the top. */
  path: string;
  description?: string | undefined;
}

export interface Found extends Listed {
  version: string;
}

const MOST_LISTED = 2000;
const LARGEST_READ = 256 * 1024;
const FOLDER_NAME = /^\w[\w.-]{0,63}$/;
const LICENSE_FILE = /^(?:licen[cs]e|copying)(?:\.(?:md|txt))?$/i;

/** The skills at or below a folder, plainest path first. `topName` is for one at the top that gives no usable name. */
export async function skillsIn(
  repository: Repository,
  commit: string,
  under: string,
  topName: string,
): Promise<Found[]> {
  const isBelow = (path: string) => under === "" || path.startsWith(`${under}/`);
  const tree = await repository.treeAt(commit);
  const skillFiles = [...tree.paths]
    .filter((path) => posix.basename(path) === SKILL_FILE && isBelow(path))
    .filter((path) => !belongsToTool(path) && !/\p{Cc}/u.test(path))
    .slice(0, MOST_LISTED);
  const files = await repository.read(
    skillFiles.flatMap((path) => {
      const entry = tree.byPath.get(realPathIn(tree, path) ?? "");
      return entry && isFile(entry) && entry.size <= LARGEST_READ ? { ...entry, path } : [];
    }),
  );
  const all = new Set(skillFiles.map((path) => parentsOf(path)[0] ?? ""));
  const rank = (path: string) => (isInDotFolder(path) ? 100 : 0) + path.split("/").length;
  const folders = [...all]
    .filter((path) => !parentsOf(path).some((parent) => all.has(parent)))
    .sort((a, b) => rank(a) - rank(b));
  const trees = await repository.resolve(folders.map((path) => `${commit}:${path}`));
  return Promise.all(
    folders.map(async (path, index) => {
      const file = files.get(posix.join(path, SKILL_FILE));
      const { name: title = "", description } = file ? headingIn(file.bytes) : {};
      return {
        name: FOLDER_NAME.test(title) ? title : posix.basename(path) || topName,
        path,
        description: description && shortened(description, 200),
        version: await repository.versionOf(commit, path, trees[index] ?? ""),
      };
    }),
  );
}

export function isInDotFolder(path: string): boolean {
  return /(?:^|\/)\./.test(path);
}

/** As its author states it: in the frontmatter, or in a licence file of the skill or the repository. */
export async function licenseOf(repository: Repository, commit: string, skill: SkillFiles) {
  const frontmatter = readFrontmatter(skill.get(SKILL_FILE)?.bytes.toString() ?? "");
  const stated = frontmatter instanceof Refusal ? undefined : textField(frontmatter.fields, "license");
  if (stated) return shortened(stated, 100);

  const atTop = async () => {
    const entries = await repository.entries(commit, { deep: false });
    const found = entries.find((each) => LICENSE_FILE.test(each.path) && isFile(each) && each.size <= LARGEST_READ);
    return found && [...(await repository.read([found]))][0];
  };
  const [path, file] = [...skill].find(([each]) => LICENSE_FILE.test(each)) ?? (await atTop()) ?? [];
  if (!file) return undefined;
  const [first = "", second = ""] = file.bytes.toString("utf8", 0, 1000).match(/\w.*\S/g) ?? [];
  if (!/licen[cs]e/i.test(first)) return `see ${path}`;
  return shortened([first, ...(/^version [\d.]+/i.exec(second) ?? [])].join(" "), 100);
}
