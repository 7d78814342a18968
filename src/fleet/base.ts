import * as z from "zod";
import { Refusal } from "../base/refusal.js";
import { Draft } from "../changes/draft.js";
import { isFields } from "../changes/normalize.js";
import { encodedFiles, parseRequest } from "../changes/request.js";
import type { Base, Gate, Store } from "../gate/index.js";
import { GitError } from "../git/spawn.js";
import { nameOf } from "../skills/edit.js";
import { EXECUTABLE_MODE, MAX_FILE_BYTES, PLAIN_MODE, type SkillFiles, sizeOf } from "../skills/files.js";
import { byClass, confidentialUnder } from "../skills/own-files.js";
import type { SkillStore } from "../skills/store.js";
import { isPlainPath, skillsInTree } from "../skills/tree.js";
import { publishedRepository } from "./publisher.js";
import { COMMIT_ID } from "./repository.js";

// A request's `base` says what its sender had: a commit, or the skills themselves where it knows of no such commit.

const encodedFile = z.object({ base64: z.base64(), executable: z.boolean() });

export const baseSchema = z
  .union([z.string().regex(COMMIT_ID), z.record(z.string(), z.record(z.string(), encodedFile))])
  .describe("What the sender had: a commit of /v1/store.git, or the files of each skill that it names, by folder.");

/** The files of a skill on this machine that another may see. */
export function sharedFilesOf(store: SkillStore, folder: string): SkillFiles {
  const { parts } = byClass(confidentialUnder(store.isOwn), store.read(folder).files);
  return new Map([...parts].filter(([path, file]) => isPlainPath(folder, path) && sizeOf(file) <= MAX_FILE_BYTES));
}

export function namesIn(input: unknown): string[] {
  const request = parseRequest(isFields(input) ? { ...input, base: undefined } : input);
  return (request instanceof Refusal ? [] : request.operations).flatMap((operation) =>
    operation.action === "delete" && operation.absorbedInto ? [operation.name, operation.absorbedInto] : operation.name,
  );
}

/** The folders of this store's skills that a request names. */
export function foldersNamedIn(store: SkillStore, request: unknown): string[] {
  const draft = new Draft(store);
  return namesIn(request).flatMap((name) => {
    const folder = draft.locate(name);
    return folder instanceof Refusal ? [] : folder;
  });
}

/** The base of a request that was made from these files. Patches need none, since each must find its text. */
export function filesAsBase(store: SkillStore, input: unknown): z.infer<typeof baseSchema> | undefined {
  const request = parseRequest(input);
  if (request instanceof Refusal || request.operations.every(({ action }) => action === "patch")) return undefined;
  return Object.fromEntries(
    foldersNamedIn(store, input).map((folder) => [folder, encodedFiles(sharedFilesOf(store, folder))]),
  );
}

/** Takes the base out of a request that has arrived, and turns it into files. */
export async function splitBase(
  gate: Gate,
  storeName: string,
  input: unknown,
): Promise<{ request: unknown; base?: Base }> {
  const store = gate.store(storeName);
  if (!isFields(input) || input.base == null || store instanceof Refusal) return { request: input };
  const { base: given, ...request } = input;
  const { data: base } = baseSchema.safeParse(given);
  if (!base) {
    const error =
      '"base" must be the whole id of the commit of /v1/store.git that you had. Give that, or leave it out.';
    return { request: new Refusal("invalid_request", error) };
  }
  if (typeof base === "string") return { request, base: await skillsAt(gate, store, base, request) };
  const decoded = ({ base64, executable }: z.infer<typeof encodedFile>) => ({
    bytes: Buffer.from(base64, "base64"),
    mode: executable ? EXECUTABLE_MODE : PLAIN_MODE,
  });
  const filesOf = (files: (typeof base)[string]) =>
    new Map(Object.entries(files).map(([path, file]) => [path, decoded(file)]));
  return { request, base: new Map(Object.entries(base).map(([folder, files]) => [folder, filesOf(files)])) };
}

async function skillsAt(gate: Gate, store: Store, commit: string, request: unknown): Promise<Base> {
  const repository = publishedRepository(gate, store);
  const names = new Set([...namesIn(request), ...foldersNamedIn(store.skills, request)].map(nameOf));
  try {
    const named = [...skillsInTree(await repository.tree(commit))].filter(([folder]) => names.has(nameOf(folder)));
    const files = await repository.read(named.map(([, version]) => version));
    return new Map(named.map(([folder], index) => [folder, files[index] ?? new Map()]));
  } catch (error) {
    if (error instanceof GitError) return "unknown";
    throw error;
  }
}
