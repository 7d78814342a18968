import { existsSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { isBarePlugin, PLAIN_MODE, PRIVATE_MODE, SKILL_FILE } from "./files.js";
import { NamedFiles } from "./named-files.js";

/*
 * A store holds items: skills, or single files that each take a skill's place. An item's kind is chosen by the config or
 * by its host, and is stored with every change to it. All that differs between kinds is in the table below.
 */

export const KIND_NAMES = ["skill", "instructions", "personal-instructions", "memory", "hermes-memory"] as const;
export type KindName = (typeof KIND_NAMES)[number];
export type Noun = "skill" | "instruction file" | "memory";

export interface Item {
  /** A skill's folder within its store. A single file's is its own path, starts with a slash, and holds one file of that name. */
  folder: string;
  itemKind: KindName;
}

interface Kind {
  /** What people call it. */
  noun: Noun;
  isFile: boolean;
  /** It is about its user, and not about their work. */
  isPersonal: boolean;
  /** What it is compared and merged by. Notes are lines of which neighbours have nothing to do with each other. */
  madeOf: "lines" | "notes" | "entries";
  /** Of a new file. */
  mode: number;
  /** The file that every writer of the one at `path` holds an exclusive flock on. */
  lockOf?(path: string): string;
}

const FILE = { isFile: true, isPersonal: false, madeOf: "lines", mode: PLAIN_MODE } as const;

const KINDS: Record<KindName, Kind> = {
  skill: { ...FILE, noun: "skill", isFile: false },
  instructions: { ...FILE, noun: "instruction file" },
  "personal-instructions": { ...FILE, noun: "instruction file", isPersonal: true },
  memory: { ...FILE, noun: "memory", isPersonal: true, madeOf: "notes" },
  "hermes-memory": {
    ...FILE,
    noun: "memory",
    isPersonal: true,
    madeOf: "entries",
    mode: PRIVATE_MODE,
    lockOf: (path) => `${path}.lock`,
  },
};

export function kindOf({ itemKind }: Pick<Item, "itemKind">): Kind {
  return KINDS[itemKind];
}

/** Says which kind the files that fit some patterns have. Of several rules, the first that fits counts. */
export interface KindRule {
  /** Absolute, with `*` and `**`. */
  files: string[];
  kind: KindName;
  /** A file that has to exist too, by its path from the file's folder. */
  beside?: string;
}

const compiled = new WeakMap<KindRule, NamedFiles>();

export function kindNameAt(rules: readonly KindRule[], path: string): KindName {
  const fits = (rule: KindRule) => {
    const files = compiled.get(rule) ?? new NamedFiles("/", rule.files);
    compiled.set(rule, files);
    return files.covers(path) && (!rule.beside || existsSync(join(dirname(path), rule.beside)));
  };
  return rules.find(fits)?.kind ?? "instructions";
}

export function skillAt(folder: string): Item {
  return { folder, itemKind: "skill" };
}

/** The file without which the rest is nothing. */
export function mainFileOf(item: Item): string {
  return kindOf(item).isFile ? basename(item.folder) : SKILL_FILE;
}

/** Whether a host would load these files of an item. */
export function isLoadable(item: Item, files: ReadonlyMap<string, unknown>): boolean {
  return files.has(mainFileOf(item)) || isBarePlugin(files);
}

/** A skill's path in its store, or a single file's name: in a project, that file's path would pass for an absolute one. */
export function labelOf(item: Item, file = ""): string {
  return kindOf(item).isFile ? basename(item.folder) : posix.join(item.folder, file);
}

/** What finds the changes to an item. Single files of one name have nothing to do with each other, so each has its own. */
export function indexKeyOf(item: Item): string {
  return kindOf(item).isFile ? `file:${item.folder}` : basename(item.folder);
}
