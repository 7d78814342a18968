import { existsSync, readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { quoted, Refusal } from "../base/refusal.js";
import { gitModeOf } from "../git/formats.js";
import { GitError } from "../git/spawn.js";
import { SKILL_FILE, type SkillFiles } from "../skills/files.js";
import { SkillIndex } from "../skills/find.js";
import { realPathOr } from "../skills/links.js";
import { listSkill } from "../skills/listing.js";
import { pathWithin, TOOL_FOLDERS } from "../skills/paths.js";
import { entryAt, isBehindLink, readableEntryAt, unreadFile } from "../skills/read.js";
import { sizeFlaws } from "../skills/validate.js";
import { untrustedGit } from "./git.js";
import { followLinksIn, NOWHERE, type SourceTree } from "./links.js";
import { belongsToTool, TOO_LARGE } from "./repository.js";

interface WorkTree extends SourceTree {
  top: string;
}

export function isRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || ["HEAD", "objects"].every((name) => existsSync(join(folder, name)));
}

/**
 * The skills in a plain folder as one commit on `target`, for `git fast-import`, so that they are read as any source
 * is. The same files give the same commit.
 */
export async function snapshotOf(
  folder: string,
  cache: string,
  refs: readonly (string | undefined)[],
  target: string,
  mostBytes: number,
): Promise<Buffer | Refusal> {
  const named = quoted(folder, 300);
  if (!entryAt(`${folder}/.`))
    return new Refusal("source_unreachable", `${named} is not a folder. Nothing was changed. Check its path.`);
  if (refs.some(Boolean))
    return new Refusal("ref_not_found", `${named} is not the top of a git repository. Leave the ref out.`);

  const parts: Buffer[] = [Buffer.from(`commit ${target}\ncommitter skillgate <> 0 +0000\ndata 0\n`)];
  let size = 0;
  const add = (mode: string, path: string, bytes: Buffer) => {
    const escaped = path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
    parts.push(Buffer.from(`M ${mode} inline "${escaped}"\ndata ${bytes.length}\n`), bytes, Buffer.from("\n"));
    size += bytes.length;
  };
  const root = realPathOr(folder);
  const around = await workTreeAt(root, cache);
  const index = new SkillIndex(folder, join(folder, ".pending"));
  for (const skill of index.holds("") ? [""] : index.all()) {
    const real = realPathOr(join(folder, skill));
    const tree = pathWithin(root, real) === undefined ? await workTreeAt(real, cache) : around;
    for (const { mode, path, bytes } of entriesOf(tree, real)) add(mode, posix.join(skill, path), bytes);
    if (size > mostBytes) return new Refusal("too_large", `${named} holds too much. Name one skill's folder.`);
  }
  return Buffer.concat(parts);
}

/** What cannot be taken becomes a link to nowhere, which is left out with a word about it when the skill is read. */
function entriesOf(tree: WorkTree, folder: string) {
  const link = (path: string, target: string) => ({ mode: "120000", path, bytes: Buffer.from(target) });
  const inTree = pathWithin(tree.top, folder) ?? "";
  if (!tree.paths.has(posix.join(inTree, SKILL_FILE))) return [];
  const unlisted = [...listSkill(folder).unlisted];
  const isInEnvironment = (path: string) =>
    unlisted.some(([parent, why]) => why === "environment" && path.startsWith(`${parent}/`));
  const linked = followLinksIn(tree, inTree);
  const leftOut = [
    ...(linked?.leftOut ?? []),
    ...unlisted.flatMap(([path, why]) => (why === "unreadable" ? path : [])),
  ];
  const files: SkillFiles = new Map();
  for (const [path, real] of linked?.files ?? []) {
    const entry = isInEnvironment(path) ? undefined : readableEntryAt(join(tree.top, real));
    if (entry !== "denied" && entry?.isFile()) files.set(path, unreadFile(join(tree.top, real), entry));
    else if (entry) leftOut.push(path);
  }
  // Such a skill is refused when it is asked for, and stops no other.
  if (!linked || [...sizeFlaws(files)].length > 0) return [link(SKILL_FILE, TOO_LARGE)];
  return [
    ...[...files].map(([path, { mode, bytes }]) => ({ mode: gitModeOf(mode), path, bytes })),
    ...leftOut.filter((path) => !isInEnvironment(path)).map((path) => link(path, NOWHERE)),
  ];
}

/**
 * The files in `folder` that git does not ignore, and for links to lead to, those that the repository around it tracks.
 * Where there is none, or it ignores the skills themselves, the bare `cache` stands in, so that a .gitignore counts.
 */
async function workTreeAt(folder: string, cache: string): Promise<WorkTree> {
  const repository = await repositoryAround(folder);
  const kept = repository ? await unignoredIn(folder) : [];
  const top = repository && kept.some((path) => basename(path) === SKILL_FILE) ? repository : undefined;
  const files = top
    ? [...kept, ...(await listed(top, ["--cached"]))]
    : await unignoredIn(folder, [`--git-dir=${cache}`, "--work-tree=."]);
  return treeOf(top ?? folder, files);
}

function treeOf(top: string, files: string[]): WorkTree {
  const targetOf = (path: string) => {
    const link = join(top, path);
    const entry = readableEntryAt(link);
    // Git may still list a file whose folder has since become a link.
    if (entry === "denied" || isBehindLink(top, path)) return NOWHERE;
    if (!entry?.isSymbolicLink()) return undefined;
    const target = readlinkSync(link);
    return isAbsolute(target) ? relative(dirname(link), realPathOr(target)) : target;
  };
  const paths = files.flatMap((file) => pathWithin(top, file) ?? []).filter((path) => !belongsToTool(path));
  return { top, paths: new Set(paths), targetOf };
}

async function repositoryAround(folder: string): Promise<string | undefined> {
  try {
    return (await untrustedGit(folder, ["rev-parse", "--show-toplevel"], { isWorkTree: true }))
      .toString()
      .replace(/\n$/, "");
  } catch (error) {
    if (error instanceof GitError && error.message.includes("not a git repository")) return undefined;
    throw error;
  }
}

/** Git names a repository within the folder, but not its files, so that one is asked in its turn. */
async function unignoredIn(folder: string, options: string[] = []): Promise<string[]> {
  const tools = [...TOOL_FOLDERS].map((name) => `--exclude=${name}`);
  const files: string[] = [];
  for (const path of await listed(folder, ["--cached", "--others", "--exclude-standard", ...tools], options)) {
    const entry = readableEntryAt(path);
    const isNested = entry !== "denied" && entry?.isDirectory() && existsSync(join(path, ".git"));
    for (const file of isNested ? await unignoredIn(path) : [path]) files.push(file);
  }
  return files;
}

async function listed(folder: string, which: string[], options: string[] = []): Promise<string[]> {
  const output = await untrustedGit(folder, [...options, "ls-files", "-z", ...which], { isWorkTree: true });
  return output
    .toString()
    .split("\0")
    .filter(Boolean)
    .map((path) => resolve(folder, path));
}
