import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expandHome } from "../../../base/home.js";
import { valueAt } from "../../../base/values.js";
import { type Fields, fieldsOf, textOf } from "../../judge/tools.js";
import type { ReadSettings } from "../connector.js";
import { pathInSettings } from "../host.js";

const MAIN_AGENT = "main";

/** The path that this variable names, if it is set. */
export function pathIn(variable: string): string | undefined {
  const path = process.env[variable]?.trim();
  return path ? resolve(expandHome(path)) : undefined;
}

/** What OpenClaw calls its state folder. */
export function openClawHome(): string {
  const profile = process.env.OPENCLAW_PROFILE?.trim() || "default";
  const folder = profile.toLowerCase() === "default" ? ".openclaw" : `.openclaw-${profile}`;
  return pathIn("OPENCLAW_STATE_DIR") ?? join(pathIn("OPENCLAW_HOME") ?? homedir(), folder);
}

export function usualWorkspace(home: string): string {
  return pathIn("OPENCLAW_WORKSPACE_DIR") ?? join(home, "workspace");
}

export function usualAgentDir(home: string, agent = MAIN_AGENT): string {
  return join(home, "agents", agent, "agent");
}

export function workspaceSkillsDirs(workspace: string): [string, string] {
  return [join(workspace, "skills"), join(workspace, ".agents", "skills")];
}

export function workshopDir(agentDir: string): string {
  return join(agentDir, "workshop-skills");
}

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
