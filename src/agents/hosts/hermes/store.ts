import { dirname, join } from "node:path";
import { ConfigError } from "../../../config/error.js";
import { type Gate, type Store, storesBehind } from "../../../gate/index.js";
import { resolveLinks } from "../../../skills/links.js";
import { ORIGINS } from "./file-tools.js";
import { memoryFilesIn } from "./memory.js";

/** Each Hermes profile has its own skills folder. One that the config does not name gets no default. */
export function storeAt(gate: Gate, skillsDir: string): Store {
  const store = gate.stores.find(({ dir }) => resolveLinks(dir) === resolveLinks(skillsDir));
  if (store) return store;
  throw new ConfigError(
    `No store in ${gate.config.file ?? "skillgate's config"} has this Hermes' skills folder. Ask the user to add one under "stores", with "dir: ${skillsDir}" and "host: hermes".`,
  );
}

/** The names of the stores that a session hears of: those of its skills, its memory and SOUL.md, and the projects' files that Hermes has tried to change. */
export function storesChangedFrom(gate: Gate, skillsDir: string): string[] {
  const home = dirname(skillsDir);
  const own = [...memoryFilesIn(home), join(home, "SOUL.md")].flatMap((file) => gate.storeAt(file)?.store.name ?? []);
  const stores = gate.stores.filter(({ files, project }) => files && project).map(({ name }) => name);
  const wasChanged = (name: string, origin: string) =>
    gate.changes.count({ stores: [name], origin }) > 0 ||
    gate.changes.closedSince(0, 1, { stores: [name], origin }).length > 0;
  const ofProjects = stores.filter((name) => ORIGINS.some((origin) => wasChanged(name, origin)));
  return [...new Set([...storesBehind(gate, storeAt(gate, skillsDir)), ...own, ...ofProjects])];
}
