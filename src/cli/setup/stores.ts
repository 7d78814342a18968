import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { overlap } from "../../config/cross-check.js";
import { expandHome } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import { pathWithin, resolveLinks } from "../../skills/paths.js";
import { unlessAbsent } from "../../skills/read.js";
import { type AgentStore, agentStores } from "./agents.js";
import type { Dialogue } from "./dialogue.js";
import { withTilde } from "./files.js";

const ANOTHER = "another";

/** `own` are skillgate's own files and folders, which no store may hold. */
export async function chooseStores(
  { ask }: Dialogue,
  given: string[] | undefined,
  own: string[],
): Promise<AgentStore[]> {
  // Agents often share one folder through a link.
  const found = agentStores().filter(
    ({ dir }, index, all) => all.findIndex((each) => overlap(each.dir, dir)) === index,
  );
  const chosen: AgentStore[] = [];
  const problemWith = (typed: string) => folderProblem(typed, chosen, own);
  const add = (typed: string) => {
    const problem = problemWith(typed);
    if (problem) throw new ConfigError(problem);
    chosen.push(storeAt(resolve(expandHome(typed)), chosen));
  };

  const dirs = found.map(({ dir }) => dir);
  const choices = found.map(({ title, dir }) => ({ value: dir, label: `${title}: ${withTilde(dir)}` }));
  const picked =
    given ??
    (ask && found.length > 0
      ? await ask.some("Which skills should be gated?", [...choices, { value: ANOTHER, label: "Another folder" }], dirs)
      : dirs);
  for (const dir of picked) if (given || dir !== ANOTHER) add(dir);
  if (chosen.length === picked.length && chosen.length > 0) return chosen;
  if (!ask) throw new ConfigError("No agent was found on this machine. Name its skills folder with --dir.");
  add(await ask.text(`${found.length > 0 ? "" : "No agent was found. "}Which folder holds the skills?`, problemWith));
  return chosen;
}

function folderProblem(typed: string, chosen: readonly AgentStore[], own: string[]): string | undefined {
  if (!typed) return "Give a folder's path, such as ~/my-agent/skills.";
  const dir = resolve(expandHome(typed));
  if (dir.includes("${")) return `The config would read \${…} in ${dir} as a variable. Give the folder's own path.`;
  if (unlessAbsent(() => statSync(dir))?.isDirectory() === false) return `${dir} is a file. Give the skills' folder.`;
  const twin = chosen.find((other) => overlap(other.dir, dir));
  if (twin) return `${dir} overlaps ${twin.dir}. Give each folder once.`;
  const held = own.find((path) => pathWithin(resolveLinks(dir), resolveLinks(path)) !== undefined);
  return held && `${dir} holds skillgate's own ${held}. Give the folder that holds only the skills.`;
}

function storeAt(dir: string, chosen: readonly AgentStore[]): AgentStore {
  const known = agentStores().find((store) => resolveLinks(store.dir) === resolveLinks(dir));
  const folder = basename(dir) === "skills" ? basename(dirname(dir)) : basename(dir);
  const stem = (known?.name ?? folder).replace(/^[^\p{L}\p{N}]+/u, "").replace(/[^\p{L}\p{N}._-]+/gu, "-");
  const wanted = [...stem].slice(0, 50).join("") || "skills";
  const taken = [DEFAULT_STORE, ...chosen.map(({ name }) => name)];
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}-${number}`;
  return { name, title: known?.title ?? name, dir, isHermes: known?.isHermes ?? false };
}
