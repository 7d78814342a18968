/*
 * Removes skillgate's own files. The config can put them in folders that hold other things, so each is known by its
 * name, and no folder that the user may have chosen is ever removed with its contents.
 */

import { rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as yaml from "yaml";
import { type HostEdit, readText } from "../../agents/connect/settings-files.js";
import { cacheDir, copiesDir } from "../../agents/judge/gated-paths.js";
import { attempt } from "../../base/fault.js";
import type { Config } from "../../config/config.js";
import { ConfigDocument, defaultConfigFile } from "../../config/document.js";
import { defaultStateDir, secretsFileOf } from "../../config/folders.js";
import { REPOSITORIES } from "../../fleet/repository.js";
import { removeViews } from "../../gate/index.js";
import { entryAt, listFolder } from "../../skills/read.js";
import { removeTree } from "../../skills/write.js";
import { SECRETS_HEADING, variableIn } from "./files.js";

const LEDGER_FILE = /^ledger(?:-schema-\d+)?\.sqlite(?:\.partial)?(?:-wal|-shm|-journal)?$/;
const LOCK_FILE = /^(?:serve|git|sync)\.lock$/;
const FETCHED_SOURCE = /^[\da-f]{32}$/;

function pathsIn(folder: string, pattern = /^/): string[] {
  return listFolder(folder).flatMap(({ name }) => (pattern.test(name) ? join(folder, name) : []));
}

function removeIfEmpty(folder: string): void {
  attempt(() => rmdirSync(folder), undefined);
}

export function hasLedger({ stateDir }: Config): boolean {
  return entryAt(join(stateDir, "ledger.sqlite")) !== undefined;
}

/** All that skillgate would make again by itself: the views of waiting changes, fetched repositories and the cache. */
export function removeDerivedFiles(config: Config | undefined): void {
  for (const folder of [copiesDir(), join(cacheDir(), "compiled")]) removeTree(folder);
  removeIfEmpty(cacheDir());
  if (!config) return;
  const { stateDir, stores, projects } = config;
  const parents = [...new Set([join(stateDir, "pending"), ...(projects ? [projects.settings.pendingDir] : [])])];
  const views = [...stores.map(({ pendingDir }) => pendingDir), ...parents.flatMap((parent) => pathsIn(parent))];
  const fetched = pathsIn(join(stateDir, "sources"), FETCHED_SOURCE).filter((path) => entryAt(join(path, "HEAD")));
  const shared = [
    join(stateDir, REPOSITORIES.followed),
    ...pathsIn(join(stateDir, REPOSITORIES.published), /^[\da-f]{16}\.git$/),
  ];
  for (const repository of [...fetched, ...shared]) removeTree(repository);
  const removed = [...fetched, ...shared, ...views.filter((view) => removeViews(view))];
  for (const folder of new Set(removed.map(dirname))) if (dirname(folder) === stateDir) removeIfEmpty(folder);
}

/** The ledger comes first: should this be cut short, the config is still there to say where the rest lies. */
export function purgeEdits({ stateDir, file }: Config): HostEdit[] {
  const locks = pathsIn(stateDir, LOCK_FILE).filter((path) => entryAt(path)?.size === 0);
  const ledger = [...pathsIn(stateDir, LEDGER_FILE), ...locks].map(removal);
  if (!file) return ledger;
  // Elsewhere, a file with such a name may be the user's own copy.
  const copies = dirname(file) === dirname(defaultConfigFile()) ? copiesBeside(file) : [];
  return [...ledger, ...copies.map(removal), ...withoutTokens(file), removal(file)];
}

/** What `init` keeps of a config or of tokens that it replaces. */
export function copiesBeside(configFile: string): string[] {
  const originals = [configFile, secretsFileOf(configFile)].map((path) => basename(path));
  return pathsIn(dirname(configFile), /\.bak\d*$/).filter((path) =>
    originals.includes(basename(path).replace(/\.bak\d*$/, "")),
  );
}

export function removeEmptyHomes(): void {
  for (const folder of [defaultStateDir(), dirname(defaultConfigFile()), cacheDir()]) removeIfEmpty(folder);
}

function removal(path: string): HostEdit {
  return { kind: "remove", path };
}

/** Lines that skillgate has no use for stay, and the file with them. */
function withoutTokens(configFile: string): HostEdit[] {
  const path = secretsFileOf(configFile);
  const before = readText(path);
  if (before === undefined) return [];
  const used = new ConfigDocument(yaml, configFile, {}).unset.map(({ name }) => name);
  const isOwn = (line: string) =>
    line.trim() === SECRETS_HEADING || used.includes(variableIn(line)) || variableIn(line).startsWith("SKILLGATE_");
  const after = before
    .split(/(?<=\n)/)
    .filter((line) => !isOwn(line))
    .join("");
  if (!after.trim() && entryAt(path)?.isFile()) return [removal(path)];
  return after === before ? [] : [{ kind: "settings", path, before, after }];
}
