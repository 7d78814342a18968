import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Refusal } from "../../../base/refusal.js";
import { Draft } from "../../../changes/draft.js";
import { pathMeant } from "../../../changes/file-path.js";
import { normalizeRequest } from "../../../changes/normalize.js";
import { type Operation, parseRequest } from "../../../changes/request.js";
import type { SessionSource } from "../../../changes/session.js";
import type { StoreFolder } from "../../../config/store-lookup.js";
import { storePathAt } from "../../../config/store-lookup.js";
import { foldersNamedIn } from "../../../fleet/base.js";
import {
  type Gate,
  type ProposalResult,
  permitOrPropose,
  refused,
  type Store,
  storesBehind,
} from "../../../gate/index.js";
import { nameOf } from "../../../skills/edit.js";
import { SKILL_FILE } from "../../../skills/files.js";
import { checkFilePath } from "../../../skills/paths.js";
import type { SkillStore } from "../../../skills/store.js";
import type { Gateway } from "../../gateway/gateway.js";
import { storeWithDir } from "../../gateway/local.js";
import { draftOf } from "../../gateway/request.js";
import { HERMES_ORIGINS } from "./calls.js";
import { memoryFilesIn } from "./profiles.js";

interface SkillCall {
  skillsDir: string;
  request: Record<string, unknown>;
  /** Where Hermes finds the skills that the request names, or its `create_dir` for one that it does not find. */
  folders: string[];
}

/** What one operation would touch of a live skill, in the terms of Hermes' own checks. */
interface Target {
  action: Operation["action"];
  name: string;
  folder: string;
  file: string;
  absorbedInto: string | undefined;
}

const IN_SEVERAL_STORES = new Refusal(
  "invalid_request",
  "These skills lie in different stores. Send one call for each skill.",
);

/** Hermes also writes to skills in its `external_dirs`, which may be another store with another policy. */
export function storeFor(gate: Gate, { skillsDir, folders }: SkillCall): Store | Refusal {
  const own = storeWithDir(gate, skillsDir);
  const names = new Set(folders.map((folder) => (gate.storeAt(folder, skillsDir)?.store ?? own).name));
  if (names.size > 1) return IN_SEVERAL_STORES;
  return gate.store([...names][0] ?? own.name);
}

/** Where the skills that a call names lie, links included. A new one is made in Hermes' own folder. */
function placesOf({ skillsDir, request, folders }: SkillCall): string[] {
  const own = foldersNamedIn(draftOf({ name: "hermes", dir: skillsDir }).store, request);
  const found = own.length > 0 ? folders.filter((folder) => existsSync(join(folder, SKILL_FILE))) : folders;
  const places = [...own.map((folder) => join(skillsDir, folder)), ...found];
  return places.length > 0 ? places : [skillsDir];
}

/** The store that a remote gateway keeps, if the call is for that one. */
export function sharedStoreFor(gateway: Gateway, call: SkillCall): StoreFolder | Refusal | undefined {
  const layout = gateway.layout([{ name: "hermes", dir: call.skillsDir }]);
  if (!layout.stores.some(({ isShared }) => isShared)) return undefined;
  const stores = placesOf(call).map((place) => storePathAt(layout, place)?.store);
  const shared = stores.find((store) => store?.isShared);
  return shared && stores.some((store) => store !== shared) ? IN_SEVERAL_STORES : shared;
}

/** The gate understands more spellings of a name than Hermes does, and Hermes does not check a skill it cannot find. */
export function targetsOf(skills: SkillStore, input: unknown): Target[] {
  const request = parseRequest(input);
  const draft = new Draft(skills);
  return (request instanceof Refusal ? [] : request.operations).flatMap((operation) => {
    const { action, name } = operation;
    const folder = action === "create" ? undefined : draft.find(name);
    if (typeof folder !== "string") return [];
    const given = ("path" in operation && operation.path) || SKILL_FILE;
    const file = checkFilePath(pathMeant(draft, folder, given, operation));
    if (file instanceof Refusal) return [];
    const absorbedInto = action === "delete" ? operation.absorbedInto : undefined;
    return { action, name: nameOf(folder), folder: join(skills.root, folder), file, absorbedInto };
  });
}

/** Refuses what Hermes and the gate would read differently, so that a permit never covers another write. */
export function foreignCall(request: SkillCall["request"]): ProposalResult | undefined {
  const { action, operations }: SkillCall["request"] = Object(normalizeRequest(request));
  const invalid = (error: string) => refused(new Refusal("invalid_request", error));
  const calls: unknown[] = Array.isArray(operations) ? operations : [];
  if (action && action !== "batch" && operations) return invalid('Give either "action" or "operations", not both.');
  const isPut = action === "put" || calls.some((call) => Object(call).action === "put");
  return isPut
    ? invalid('skill_manage has no action "put". Use create, edit, patch, write_file, remove_file or delete.')
    : undefined;
}

export async function proposeSkillCall(
  gate: Gate,
  call: SkillCall & { origin: string; key: string },
  session: SessionSource | undefined,
): Promise<"permitted" | ProposalResult> {
  const store = storeFor(gate, call);
  if (store instanceof Refusal) return refused(store);
  // A link need not have its target's name, and then only the store that holds the link knows the skill.
  const own = storeWithDir(gate, call.skillsDir);
  const isCreateDir = call.folders.some((folder) => gate.storeAt(folder, call.skillsDir)?.path === "");
  const isOnlyKnownAsLink =
    store !== own &&
    storesBehind(gate, own).includes(store.name) &&
    !isCreateDir &&
    targetsOf(store.skills, call.request).length === 0;
  const { name } = isOnlyKnownAsLink ? own : store;
  return permitOrPropose(gate, call.request, { origin: call.origin, session, store: name, key: call.key });
}

/**
 * The names of the stores that a session hears of: those of its skills, its memory and SOUL.md, and the projects' files
 * that Hermes has tried to change.
 */
export function storesChangedFrom(gate: Gate, skillsDir: string): string[] {
  const home = dirname(skillsDir);
  const own = [...memoryFilesIn(home).values(), join(home, "SOUL.md")].flatMap(
    (file) => gate.storeAt(file)?.store.name ?? [],
  );
  const stores = gate.stores.filter(({ files, project }) => files && project).map(({ name }) => name);
  const wasChanged = (name: string, origin: string) =>
    gate.changes.count({ stores: [name], origin }) > 0 ||
    gate.changes.closedSince(0, 1, { stores: [name], origin }).length > 0;
  const ofProjects = stores.filter((name) => HERMES_ORIGINS.some((origin) => wasChanged(name, origin)));
  return [...new Set([...storesBehind(gate, storeWithDir(gate, skillsDir)), ...own, ...ofProjects])];
}
