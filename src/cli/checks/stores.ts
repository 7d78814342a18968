import { spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isAbsent } from "../../base/fault.js";
import { withTilde } from "../../base/home.js";
import { counted } from "../../base/text.js";
import type { StoreConfig } from "../../config/store.js";
import { type Gate, isMounted, modesOf, type Store, vanishedMessage } from "../../gate/index.js";
import { SKILL_FILE } from "../../skills/files.js";
import { misnamedSkillFileIn, SkillIndex } from "../../skills/find.js";
import { kindNameAt, kindOf } from "../../skills/kinds.js";
import { resolveLinks } from "../../skills/links.js";
import { NamedFiles } from "../../skills/named-files.js";
import { listFolder, unlessAbsent } from "../../skills/read.js";
import { failed, ok, type Result, some, warning } from "../check-result.js";
import { typedPath } from "../setup/files.js";

/** Without a gate, as when the ledger is damaged, a vanished store cannot be told from an empty one. */
export function* checkStore(store: Store, gate: Gate | undefined): Iterable<Result> {
  const { name, dir } = store;
  if (gate && !isMounted(gate, store)) return yield failed(vanishedMessage(store));
  const entry = unlessAbsent(() => statSync(dir));
  if (!entry?.isDirectory()) {
    const what = entry ? "is not a folder" : "does not exist";
    return yield failed(`The store "${name}" has no folder: ${dir} ${what}. Correct its dir, or create the folder.`);
  }

  const modes = modesOf(store);
  const skills = store.skills.index.all();
  const isWritten = modes.has("auto") || modes.has("confirm");
  const folders = isWritten ? [dir, store.pendingDir, ...skills.map((skill) => join(dir, skill))] : [];
  const locked = folders.filter((folder) => !mayWrite(folder));
  if (locked.length > 0) yield unwritable(locked);
  const planted = [...new Set([store.pendingDir, join(dir, ".pending")])].flatMap(loadableIn);
  if (planted.length > 0) {
    yield failed(
      `An agent could load ${some(planted)}, which nobody approved. skillgate puts no such file there: find out who did, and remove it.`,
    );
  }
  yield* verdictOn(store, dir, counted(skills.length, "skill"), locked.length + planted.length === 0);
}

export function* checkFileStore(store: StoreConfig): Iterable<Result> {
  const patterns = store.files ?? [];
  const named = new NamedFiles("/", patterns);
  const files = named.list();
  const modes = modesOf(store);
  const isWritten = modes.has("auto") || modes.has("confirm");
  // A file is replaced by a rename, so it is the folder that has to be writable.
  const starts = patterns.map((pattern) => dirname(named.realPathOf(pattern.replace(/\*.*/s, "*"))));
  const folders = new Set([...starts, ...files.map((file) => dirname(named.realPathOf(file))), store.pendingDir]);
  const locked = isWritten ? [...folders].filter((folder) => !mayWrite(folder)) : [];
  if (locked.length > 0) yield unwritable(locked);
  const needsFlock =
    isWritten &&
    process.platform !== "darwin" &&
    [...patterns, ...files].some((path) => kindOf({ itemKind: kindNameAt(store.kinds ?? [], path) }).lockOf);
  const lacksFlock = needsFlock && spawnSync("flock", ["--version"]).error !== undefined;
  if (lacksFlock) yield failed(`Changes to "${store.name}" need the command "flock" for its lock. Install util-linux.`);
  yield* verdictOn(
    store,
    some(patterns.map(withTilde)),
    counted(files.length, "file"),
    locked.length === 0 && !lacksFlock,
  );
}

function unwritable(folders: string[]): Result {
  return failed(
    `Changes cannot be written to ${some(folders)}. Give the user that runs skillgate permission to write there.`,
  );
}

function* verdictOn(store: StoreConfig, where: string, contents: string, isSound: boolean): Iterable<Result> {
  const { name, mode, rules } = store;
  if (!store.modeIsExplicit && modesOf(store).size === 1) {
    yield warning(
      `The store "${name}" (${where}) is on "auto", so changes go live unreviewed. Set "evolution_mode: confirm" to hold them.`,
    );
  } else if (isSound) {
    const policy = rules.length > 0 ? `${mode} with ${counted(rules.length, "rule")}` : mode;
    yield ok(`"${name}" (${where}): ${contents}, ${policy}.`);
  }
}

/** `dirs` are skills folders. */
export function* checkSkillFileNames(dirs: string[]): Iterable<Result> {
  const files = dirs.flatMap((dir) => {
    const index = new SkillIndex(dir, join(dir, ".pending"));
    return [...index.categories(), ...index.all()].flatMap((folder) => misnamedSkillFileIn(join(dir, folder)) ?? []);
  });
  for (const file of new Set(files.map(resolveLinks))) {
    const rename = `mv ${typedPath(file)} ${typedPath(join(dirname(file), SKILL_FILE))}`;
    yield warning(
      `${some([withTilde(file)])} is not named ${SKILL_FILE}, so some agents skip it, and none can propose a change to it. Run: ${rename}`,
    );
  }
}

function mayWrite(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK | constants.X_OK);
    return true;
  } catch (error) {
    return isAbsent(error);
  }
}

/** Hermes does not skip `.pending`, and loads any Markdown file that it finds, through links too. */
function loadableIn(folder: string): string[] {
  return listFolder(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return loadableIn(path);
    return entry.isSymbolicLink() || /\.md$/i.test(entry.name) ? [path] : [];
  });
}
