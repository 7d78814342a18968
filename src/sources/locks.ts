import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { isSystemError } from "../base/fault.js";
import { Refusal } from "../base/refusal.js";
import type { Store } from "../gate/index.js";
import { gitModeOf, objectId } from "../git/formats.js";
import { nameOf } from "../skills/edit.js";
import { hashOf, SKILL_FILE, type SkillFiles } from "../skills/files.js";
import { readFrontmatter } from "../skills/frontmatter.js";
import { realPathOr } from "../skills/links.js";
import { pathWithin } from "../skills/paths.js";
import { listReadable, readSkill, readStoreFile } from "../skills/read.js";
import { folderOf, parseAddress, repositoryKey, withRef } from "./address.js";

/** What another installer has noted of a skill. Anybody may have written it, so it is checked as an agent's word is. */
export interface LockEntry {
  installer: "the skills CLI" | "Hermes' hub" | "gh skill";
  url: string;
  ref?: string | undefined;
  /** Absent where only the skill's name is known. */
  path?: string | undefined;
  /** Of the version that it installed, in the installer's own way. */
  hash: string;
  /** The files that it took, where that was not all. */
  files?: string[] | undefined;
  isPinned?: boolean | undefined;
}

/** Where the skills CLI puts a skill that several agents link to. */
const SHARED_FOLDER = ".agents/skills";

const text = z.string().optional().catch(undefined);
const skillsEntry = z.object({
  source: z.string(),
  sourceType: z.enum(["github", "gitlab", "git", "local"]),
  sourceUrl: text,
  ref: text,
  /** `gh skill` writes to the same lock. */
  pinnedRef: text,
  skillPath: text,
  computedHash: text,
  skillFolderHash: text,
});
const hubEntry = z.object({
  source: z.enum(["github", "skills.sh"]),
  identifier: z.string(),
  content_hash: text,
  install_path: text,
  files: z.array(z.string()).optional().catch(undefined),
  metadata: z.object({ source_url: text }).optional().catch(undefined),
});
const ghMetadata = z.object({
  "github-repo": z.string(),
  "github-ref": text,
  "github-path": text,
  "github-tree-sha": text,
  "github-pinned": z.unknown().optional(),
});

/** Reads a store's locks once, and gives the entry for a skill's folder. The locks are never written. */
export function readLocks(store: Store): (folder: string) => LockEntry | undefined {
  const hub = section(join(store.dir, ".hub", "lock.json"), "installed");
  const locks = skillsLockFiles(store).map((lock) => ({ ...lock, skills: section(lock.file, "skills") }));
  const inLock = ({ file, top, skills }: (typeof locks)[number], folder: string) => {
    const entry = fromSkillsCli(skills.get(folder), dirname(file));
    return entry && isInstalledCopy(entry, top, store, folder) ? entry : undefined;
  };
  return (folder) =>
    fromHub(hub.get(nameOf(folder)), folder) ??
    combined(locks.map((lock) => inLock(lock, folder)).find(Boolean), fromGh(store, folder));
}

/** The lock has one entry for all copies of a name, and lacks the branch, so gh's note in the copy itself says more. */
function combined(lock: LockEntry | undefined, gh: LockEntry | undefined): LockEntry | undefined {
  if (!lock || !gh) return lock ?? gh;
  if (repositoryKey(lock.url) !== repositoryKey(gh.url)) return lock;
  return gh.isPinned || (lock.hash === gh.hash && !lock.isPinned) ? gh : lock;
}

/** A lock covers the agents' folders in its `top`: a project, or the home. */
function skillsLockFiles({ dir }: Store): { file: string; top: string }[] {
  const { XDG_STATE_HOME: state } = process.env;
  const user = state ? join(state, "skills", ".skill-lock.json") : join(homedir(), ".agents", ".skill-lock.json");
  const project = ["..", "../.."].map((up) => ({ file: join(dir, up, "skills-lock.json"), top: join(dir, up) }));
  const isShared = realPathOr(dir) === realPathOr(join(homedir(), SHARED_FOLDER));
  const isCovered = isShared || pathWithin(homedir(), dir)?.startsWith(".");
  return isCovered ? [{ file: user, top: homedir() }, ...project] : project;
}

/**
 * The lock names no folder, and another agent may have a skill of its own by that name. Among namesakes, it means those
 * that have its hash, and the one in the shared folder.
 */
function isInstalledCopy(entry: LockEntry, top: string, store: Store, folder: string): boolean {
  const own = realPathOr(join(store.dir, folder));
  const shared = realPathOr(join(top, SHARED_FOLDER, folder));
  if (own === shared) return true;
  const namesakes = listReadable(top)
    .filter(({ name }) => name.startsWith("."))
    .map(({ name }) => realPathOr(join(top, name, "skills", folder)))
    .filter((path) => path !== own && existsSync(join(path, SKILL_FILE)));
  const hasHash = (path: string) => {
    try {
      return matchesLock(entry, readSkill(path).files);
    } catch (error) {
      if (isSystemError(error)) return false;
      throw error;
    }
  };
  return !namesakes.some((path) => path === shared || hasHash(path)) || hasHash(own);
}

/** By the name that the skill's folder gets. A lock that cannot be read names nothing, as for its own installer. */
function section(file: string, key: string): Map<string, unknown> {
  try {
    const entries = Object.entries(JSON.parse(readFileSync(file, "utf8").replace(/^\uFEFF/, ""))[key]);
    const asFolder = (name: string) => name.toLowerCase().replace(/[^a-z\d._]+/g, "-");
    return new Map([...entries.map(([name, entry]) => [asFolder(name), entry] as const), ...entries]);
  } catch {
    return new Map();
  }
}

function checkedEntry(typed: string, given: Omit<LockEntry, "url">): LockEntry | undefined {
  const parsed = parseAddress(typed);
  const address = parsed instanceof Refusal ? parsed : withRef({ url: parsed.url }, given.ref || undefined);
  if (address instanceof Refusal || parsed instanceof Refusal) return undefined;
  const path = folderOf(given.path) ?? parsed.path;
  return /\p{Cc}|(?:^|\/)\.\.(?:\/|$)/u.test(path ?? "") ? undefined : { ...given, ...address, path };
}

function fromSkillsCli(given: unknown, lockDir: string): LockEntry | undefined {
  const { data } = skillsEntry.safeParse(given);
  if (!data) return undefined;
  const place = data.sourceUrl ?? data.source;
  return checkedEntry(data.sourceType === "local" ? resolve(lockDir, place) : place, {
    installer: "the skills CLI",
    ref: data.pinnedRef || data.ref,
    isPinned: Boolean(data.pinnedRef),
    path: data.skillPath,
    hash: data.skillFolderHash ?? data.computedHash ?? "",
  });
}

function fromHub(given: unknown, folder: string): LockEntry | undefined {
  const { data } = hubEntry.safeParse(given);
  if (!data || (data.install_path ?? folder) !== folder) return undefined;
  const url = data.metadata?.source_url;
  // An identifier from skills.sh ends in the skill's name, and not in its path.
  const named = data.source === "github" ? data.identifier : data.identifier.split("/").slice(1, 3).join("/");
  const entry = { installer: "Hermes' hub", hash: data.content_hash ?? "", files: data.files } as const;
  return checkedEntry(url?.includes("/tree/") ? url : named, entry);
}

function fromGh(store: Store, folder: string): LockEntry | undefined {
  const file = readStoreFile(store.dir, `${folder}/${SKILL_FILE}`);
  if (typeof file !== "object" || !file.bytes.includes("github-repo")) return undefined;
  const frontmatter = readFrontmatter(file.bytes.toString());
  const data = frontmatter instanceof Refusal ? undefined : ghMetadata.safeParse(frontmatter.fields.metadata).data;
  if (!data) return undefined;
  const { "github-ref": ref, "github-pinned": pinned } = data;
  return checkedEntry(data["github-repo"], {
    installer: "gh skill",
    // Unpinned, a tag is only the release that was the latest then.
    ref: pinned || ref?.startsWith("refs/heads/") ? ref : undefined,
    path: data["github-path"],
    hash: data["github-tree-sha"] ?? "",
    isPinned: Boolean(pinned),
  });
}

/** Whether these files are the version that an installer noted. The length of its hash tells how it was made. */
export function matchesLock({ hash, files: taken }: LockEntry, files: SkillFiles): boolean {
  if (hash.length === 40) return gitTreeId(files) === hash;
  const paths = [...files.keys()].filter((path) => taken?.includes(path) ?? true);
  const digest = (ordered: string[], separator: string) =>
    hashOf(
      Buffer.concat(ordered.flatMap((path) => [Buffer.from(path + separator), files.get(path)?.bytes ?? []].flat())),
    );
  return hash.startsWith("sha256:")
    ? `sha256:${digest(paths.sort(), "\0").slice(0, 16)}` === hash
    : digest(paths.sort(new Intl.Collator().compare), "") === hash;
}

/** The id that git would give a folder of these files. */
export function gitTreeId(files: SkillFiles): string {
  // Git orders a folder as if its name ended in a slash.
  const names = new Set([...files.keys()].map((path) => /^[^/]*\/?/.exec(path)?.[0] ?? ""));
  const entries = [...names]
    .sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)))
    .flatMap((name) => {
      const file = files.get(name);
      const below = [...files].filter(([path]) => path.startsWith(name));
      const [mode, id] = file
        ? [gitModeOf(file.mode), objectId("blob", file.bytes)]
        : ["40000", gitTreeId(new Map(below.map(([path, inner]) => [path.slice(name.length), inner])))];
      return [Buffer.from(`${mode} ${name.replace("/", "")}\0`), Buffer.from(id, "hex")];
    });
  return objectId("tree", Buffer.concat(entries));
}
