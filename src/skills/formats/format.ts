import type { Refusal } from "../../base/refusal.js";
import type { SkillEdit } from "../edit.js";
import type { SkillFiles } from "../files.js";

export interface Flaw {
  /** The same before and after a change, when the flaw is the same. */
  key: string;
  message: string;
  /** The refusal's code. A flaw without one is only a warning. */
  code?: string;
  /** With one, a flaw that was there already still counts if it has grown. */
  size?: number;
}

/** What a host's own tool demands beyond the skill format. Under them a skill's name is unique across categories. */
export interface HostRules {
  /** `segments` are a new skill's category and name. */
  nameRefusal(segments: readonly string[]): Refusal | undefined;
  filePathRefusal(path: string): Refusal | undefined;
  flawsOf(files: SkillFiles, isNew: boolean): Iterable<Flaw>;
}

/** Who installed a skill. */
export interface Supplier {
  /** Completes "a skill …". */
  description: string;
  /** Changes whenever they update it. */
  version: string;
}

/** What a host keeps beside the skills. Only the host may write it. */
export interface HostRecords {
  /** The host's name, for messages. */
  readonly host: string;
  /** The files at the store's root whose change can turn a write into the host's own. */
  readonly files: readonly string[];
  /** The file at the store's root that holds its pins. */
  readonly pinsFile?: string;
  isPinned(name: string): boolean;
  /** When the skill was last used, or else first recorded. */
  idleSince(name: string): number | undefined;
  supplierOf(name: string): Supplier | undefined;
  /** The names of its scheduled jobs that load this skill. */
  jobsUsing(name: string): string[];
  /** Where in the store the host has archived the skill of this removal, if it has. */
  archiveOf(removal: SkillEdit): string | undefined;
}

/** All that differs between kinds of store. The gate knows no host but through this. */
export interface StoreFormat {
  hostRules: HostRules | undefined;
  records: HostRecords;
  /** How many characters of a description its index shows a model, if not all. */
  indexedLength?: number;
  /** A free place in the store for a skill that this origin deletes, where the host would archive it. */
  archivePlaceFor(name: string, origin: string): string | undefined;
}

export const NO_HOST: StoreFormat = {
  hostRules: undefined,
  records: {
    host: "its host",
    files: [],
    isPinned: () => false,
    idleSince: () => undefined,
    supplierOf: () => undefined,
    jobsUsing: () => [],
    archiveOf: () => undefined,
  },
  archivePlaceFor: () => undefined,
};
