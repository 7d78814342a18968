import { existsSync } from "node:fs";
import { dirname, normalize } from "node:path";
import { nearestSpelling } from "../base/text.js";
import { realPathOr } from "../skills/links.js";
import { NamedFiles } from "../skills/named-files.js";
import { pathWithin } from "../skills/paths.js";
import type { Config } from "./config.js";
import type { KeyPath } from "./document.js";
import { hint } from "./fields.js";
import { DEFAULT_STORE, secretsFileOf } from "./folders.js";
import { ProjectFolders } from "./project-folders.js";
import type { Settings } from "./schema.js";
import type { StoreConfig } from "./store.js";
import { EVERY_PROJECT, fileStoresOf, skillStoresOf } from "./store-lookup.js";

interface Problem {
  path: KeyPath;
  message: string;
}

export function overlap(a: string, b: string): boolean {
  const [one, other] = [realPathOr(a), realPathOr(b)];
  return pathWithin(one, other) !== undefined || pathWithin(other, one) !== undefined;
}

/** A folder with its links followed, and then each folder above it. */
function lineageOf(dir: string): string[] {
  const folders = [realPathOr(dir)];
  for (let last = folders[0] ?? ""; dirname(last) !== last; last = dirname(last)) folders.push(dirname(last));
  return process.platform === "win32" ? folders.map((folder) => folder.toLowerCase()) : folders;
}

/** What is wrong only in the light of another key. */
export function* crossCheck(config: Config, settings: Settings, hostOrigins: string[]): Iterable<Problem> {
  for (const [name, { dir, files, host, ignore, kind }] of Object.entries(settings.stores ?? {})) {
    if (!dir && !files)
      yield { path: ["stores", name, "dir"], message: "is missing. Give the folder that holds its skills." };
    for (const [key, value] of Object.entries(files ? { dir, host, ignore } : {})) {
      if (value)
        yield {
          path: ["stores", name, key],
          message: 'is for a folder of skills, and this store has "files". Remove one of them.',
        };
    }
    if (kind && !files) yield { path: ["stores", name, "kind"], message: 'is for a store with "files". Remove it.' };
    if (files && name === DEFAULT_STORE) {
      yield {
        path: ["stores", name],
        message: "is the name of the store of skills that takes every request without a store. Choose another.",
      };
    }
    if (name === DEFAULT_STORE && settings.skills) {
      yield { path: ["stores", name], message: 'is the name of the store under "skills". Choose another.' };
    }
  }
  const keyOf = ({ name }: StoreConfig): KeyPath => (settings.stores?.[name] ? ["stores", name] : ["skills"]);
  yield* folderProblems(config, keyOf);
  yield* fileProblems(config);
  yield* gatewayProblems(config);
  const origins = [...hostOrigins, "mcp", "cli", "install", "update", "git"];
  for (const store of config.stores) yield* settingProblems(store, keyOf(store), origins);
  yield* projectProblems(config);
  if (config.projects) yield* settingProblems(config.projects.settings, ["projects"], origins);

  for (const [platform, { channels }] of Object.entries(config.platforms)) {
    for (const [index, { stores = [] }] of channels.entries()) {
      yield* unknownStores(config, [platform, "channels", index, "stores"], stores);
    }
  }
  if ((config.http?.port ?? 0) > 65_535)
    yield { path: ["http", "listen"], message: "has a port above 65535. Choose another." };
  const agents = config.http?.agents ?? [];
  for (const agent of agents) {
    const path = ["http", "agents", agent.name];
    if (agent.store.endsWith("/") && config.projects) {
      const message = `must be one store. Name a skills folder, such as <repository>/${config.projects.skillsDirs[0]}.`;
      yield { path: [...path, "store"], message };
    }
    yield* unknownStores(config, [...path, "store"], [agent.store]);
    yield* unknownStores(config, [...path, "stores"], agent.stores);
    if (agents.find(({ tokens }) => tokens.some((token) => agent.tokens.includes(token))) !== agent) {
      yield { path: [...path, "token"], message: "is another agent's token too. Give each agent its own." };
    }
  }

  for (const approver of config.approvers) {
    if (Object.hasOwn(settings.groups ?? {}, approver.name))
      yield { path: ["groups", approver.name], message: "is an approver's name too. Give the group another." };
    for (const [platform, ids = []] of Object.entries(approver.accounts)) {
      const first = config.approvers.find(({ accounts }) => accounts[platform]?.some((id) => ids.includes(id)));
      if (!first || first === approver) continue;
      const message = `is also given for "${first.name}". One account is one person: keep it under one name.`;
      yield { path: ["approvers", approver.name, platform], message };
    }
  }
}

/** Each folder is resolved once and looked up, since comparing every pair takes seconds with hundreds of stores. */
function* folderProblems(config: Config, keyOf: (store: StoreConfig) => KeyPath): Iterable<Problem> {
  const [stores, { stateDir }] = [skillStoresOf(config), config];
  const [storeAt, storeWithin] = [new Map<string, StoreConfig>(), new Map<string, StoreConfig>()];
  for (const store of stores) {
    const lineage = lineageOf(store.dir);
    const [own = ""] = lineage;
    const twin = storeWithin.get(own) ?? lineage.map((folder) => storeAt.get(folder)).find(Boolean);
    if (twin) {
      const message = `overlaps the store "${twin.name}". Give each store a folder of its own.`;
      yield { path: [...keyOf(store), "dir"], message };
    }
    storeAt.set(own, store);
    for (const folder of lineage) if (!storeWithin.has(folder)) storeWithin.set(folder, store);
  }
  for (const store of lineageOf(stateDir).flatMap((folder) => storeAt.get(folder) ?? [])) {
    yield stateDirInside(store.name);
  }
  for (const store of stores.filter(({ pendingDir }) => storeWithin.has(lineageOf(pendingDir)[0] ?? ""))) {
    const message = "holds a store. Give it a folder of its own, such as <dir>/.pending.";
    yield { path: [...keyOf(store), "pending_dir"], message };
  }
}

function* fileProblems(config: Config): Iterable<Problem> {
  const [stores, fileStores, { stateDir, file }] = [skillStoresOf(config), fileStoresOf(config), config];
  const closed = [
    ...stores.map(({ name, dir }) => ({ dir, what: `the store "${name}", which gates it already` })),
    { dir: stateDir, what: "skillgate's state folder" },
  ];
  for (const store of fileStores) {
    const path = ["stores", store.name, "files"];
    const patterns = store.files ?? [];
    for (const pattern of patterns) {
      const holder = closed.find(({ dir }) => pathWithin(realPathOr(dir), realPathOr(pattern)) !== undefined);
      const twin = fileStores.find(
        (other) => other !== store && new NamedFiles("/", other.files ?? []).covers(pattern),
      );
      const names = (problem: string) => ({ path, message: `names ${pattern}, which ${problem}.` });
      if (holder) yield names(`lies in ${holder.what}. Remove it`);
      if (twin) yield names(`the store "${twin.name}" names too. Keep it in one of them`);
      if (existsSync(`${pattern}/.`)) yield names(`is a folder. Name its files, as in ${pattern}/*.md`);
    }
    if (file && [file, secretsFileOf(file)].some((own) => new NamedFiles("/", patterns).covers(own))) {
      yield { path, message: "covers skillgate's own config or secrets. Narrow it." };
    }
  }
}

function* gatewayProblems(config: Config): Iterable<Problem> {
  const { gateway, stateDir } = config;
  if (!gateway || gateway.isMounted) return;
  const others = [...skillStoresOf(config).map(({ dir }) => dir), ...gateway.links, stateDir];
  const twin = others.find((dir) => overlap(dir, gateway.store.dir));
  if (twin)
    yield { path: ["gateway", "dir"], message: `overlaps ${twin}. Give the shared skills a folder of their own.` };
}

function stateDirInside(store: string): Problem {
  return { path: ["state_dir"], message: `lies inside the store "${store}". Move it out of every skills folder.` };
}

function* projectProblems(config: Config): Iterable<Problem> {
  const { projects, stores, stateDir } = config;
  if (!projects) return;
  const { settings, under } = projects;
  const folders = new ProjectFolders(projects);
  if (stores.some(({ name }) => name === settings.name)) {
    yield { path: ["stores", settings.name], message: 'is the name of the stores under "projects". Choose another.' };
  }
  const skillsDir = under.find((dir) => projects.skillsDirs.some((end) => dir.endsWith(normalize(`/${end}`))));
  if (skillsDir) {
    const message = `names ${skillsDir}, which is a skills folder. Give the repository, or a folder of repositories.`;
    yield { path: ["projects", "under"], message };
  }
  const holder = folders.at(realPathOr(stateDir));
  if (holder) yield stateDirInside(holder.name);
  if (folders.at(realPathOr(settings.pendingDir))) {
    yield { path: ["projects", "pending_dir"], message: "lies inside a project's skills. Move it out of them." };
  }
}

function* unknownStores({ stores, projects }: Config, path: KeyPath, entries: string[]): Iterable<Problem> {
  const roots = projects ? new ProjectFolders(projects).roots : [];
  const isOfProjects = (entry: string) =>
    roots.some(({ name }) => entry === EVERY_PROJECT || entry.startsWith(`${name}/`));
  const others = entries.filter((entry) => !isOfProjects(entry));
  for (const folder of others.filter((entry) => /[\\/]/.test(entry))) {
    yield { path, message: `names "${folder}", which is not beneath projects.under. Add it there, or name a store.` };
  }
  const names = [...stores, ...(projects ? [projects.settings] : [])].map(({ name }) => name);
  for (const name of others.filter((each) => !names.includes(each))) {
    const near = nearestSpelling(name, names);
    const remedy = near ? `Did you mean "${near}"?` : 'Add it under "stores".';
    yield { path, message: `names "${name}", which is no store. ${remedy}` };
  }
}

function* settingProblems(store: StoreConfig, at: KeyPath, origins: string[]): Iterable<Problem> {
  if (store.git.pull && (!store.git.commit || store.files)) {
    yield {
      path: [...at, "git", "pull"],
      message: "is for a store of skills with git.commit. Set that to true, or leave this out.",
    };
  }
  if (store.git.push && !store.git.commit) {
    yield { path: [...at, "git", "push"], message: "has nothing to push. Set git.commit to true as well." };
  }

  // A rule may name somebody who is no approver, or else removing a person could be rejected. `doctor` reports it.
  for (const [index, { mode, approvals, approvers, origin = [] }] of store.rules.entries()) {
    for (const [place, typed] of origin.entries()) {
      if (origins.includes(typed) || /^http:./.test(typed)) continue;
      const message = `cannot be ${JSON.stringify(typed)}. ${hint(typed, [...origins, "http:<agent>"])}`;
      yield { path: [...at, "rules", index, "origin", place], message };
    }
    if (mode === "auto" && (approvers || (approvals ?? 1) > 1)) {
      yield {
        path: [...at, "rules", index, "mode"],
        message: 'is "auto", so nobody would be asked. Use "confirm", or drop the approvers.',
      };
    }
  }
}
