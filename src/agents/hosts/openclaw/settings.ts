import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { valueAt } from "../../../base/values.js";
import { type Fields, fieldsOf, textOf } from "../../judge/tools.js";
import type { ReadSettings } from "../connector.js";
import { pathInSettings } from "../host.js";
import { MAIN_AGENT, usualAgentDir, usualWorkspace, workshopDir, workspaceSkillsDirs } from "./folders.js";

/** The folders of every agent that the settings name, and the extra ones that they add. */
export function configuredSkillsDirs(home: string, settings: Fields): string[] {
  const { entries, list, defaults } = fieldsOf(settings.agents);
  const named = Array.isArray(list)
    ? list.map(fieldsOf)
    : Object.entries(fieldsOf(entries)).map(([id, agent]): Fields => ({ ...fieldsOf(agent), id }));
  const agents = named.length > 0 ? named : [{ id: MAIN_AGENT }];
  const shared = pathInSettings(fieldsOf(defaults).workspace);
  const defaultAgent = agents.length === 1 ? agents[0] : agents.find((agent) => agent.default === true);

  const ofAgents = agents.flatMap((agent) => {
    const id = (textOf(agent.id) ?? MAIN_AGENT).toLowerCase();
    const ownWorkspace = shared ? join(shared, id) : join(home, `workspace-${id}`);
    const workspace =
      pathInSettings(agent.workspace) ?? (agent === defaultAgent ? (shared ?? usualWorkspace(home)) : ownWorkspace);
    return [...workspaceSkillsDirs(workspace), workshopDir(pathInSettings(agent.agentDir) ?? usualAgentDir(home, id))];
  });
  const extra = [valueAt(settings, "skills", "load", "extraDirs")]
    .flat()
    .flatMap((typed) => pathInSettings(typed) ?? []);
  return [...ofAgents, ...extra];
}

/** Its dotenv files, its settings with all that they include, and the files of secrets that those name. */
export function filesWithTokens(home: string, settingsFile: string, read: ReadSettings): string[] {
  const files = new Set([join(home, ".env"), join(homedir(), ".config", "openclaw", "gateway.env")]);
  const add = (file: string) => {
    if (files.has(file)) return;
    files.add(file);
    for (const typed of filesNamedIn(read(file, "json5"))) {
      const named = pathInSettings(typed, dirname(file));
      if (named) add(named);
    }
  };
  add(settingsFile);
  return [...files];
}

function filesNamedIn(section: unknown): unknown[] {
  if (typeof section !== "object") return [];
  const fields = fieldsOf(section);
  const own = [fields.$include, fields.tokenFile, fields.source === "file" ? fields.path : undefined].flat();
  return [...own, ...Object.values(fields).flatMap(filesNamedIn)];
}
