import { join } from "node:path";
import { defaultConfigFile } from "../../config/document.js";
import { secretsFileOf } from "../../config/folders.js";
import {
  type StoreFolder,
  type StoreLayout,
  type StorePath,
  skillStoresOf,
  storePathAt,
} from "../../config/store-lookup.js";
import { spellingsOf } from "../../skills/links.js";
import { NamedFiles } from "../../skills/named-files.js";
import { holds } from "../../skills/paths.js";
import { cacheDir, copiesDir, type Locations } from "./config-copy.js";

/** Tells whether a path is in a store, or is one of skillgate's own files. Links are followed as they are now. */
export class PathLookup {
  readonly #configFile: string;
  readonly #locations: Locations;
  #ownFiles: { what: string; spellings: string[]; mayBeRemoved: boolean }[] | undefined;

  constructor(configFile: string | undefined, locations: Locations) {
    this.#configFile = configFile ?? defaultConfigFile();
    this.#locations = locations;
  }

  get stores(): readonly StoreFolder[] {
    return skillStoresOf(this.#locations);
  }

  /** The user's gated single files, and those of a project in this folder. */
  singleFilesFrom(cwd: string): string[] {
    const { stores, projects } = this.#locations;
    const ofUser = new NamedFiles(
      "/",
      stores.flatMap(({ files }) => files ?? []),
    );
    const ofProject = new NamedFiles(cwd, projects?.files ?? []).list().map((name) => join(cwd, name));
    return [...ofUser.list(), ...ofProject.filter((path) => this.storeOf(path, cwd))];
  }

  get layout(): StoreLayout {
    return this.#locations;
  }

  storeOf(path: string, cwd: string): StorePath | undefined {
    return storePathAt(this.#locations, path, cwd);
  }

  /** Names what of skillgate's own this path is. With `orAbove`, a folder that holds such a file counts too. */
  ownFileAt(path: string, cwd: string, { orAbove = false } = {}): string | undefined {
    const given = spellingsOf(path, cwd);
    const own = (what: string, paths: string[], mayBeRemoved = false) => ({
      what,
      spellings: paths.flatMap((each) => spellingsOf(each, cwd)),
      mayBeRemoved,
    });
    this.#ownFiles ??= [
      own("config", [this.#configFile]),
      own("secrets file", [secretsFileOf(this.#configFile)]),
      own("state folder", this.#locations.stateDirs),
      own("view of the waiting changes", this.#locations.pendingDirs),
      own("copy of its config", [copiesDir()], true),
      own("compiled code", [cacheDir()], true),
    ];
    return this.#ownFiles.find(({ spellings, mayBeRemoved }) =>
      spellings.some((file) =>
        given.some((spelling) => holds(file, spelling) || (orAbove && !mayBeRemoved && holds(spelling, file))),
      ),
    )?.what;
  }
}
