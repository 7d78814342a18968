import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { attempt } from "../../../base/fault.js";
import { expandHome } from "../../../base/home.js";
import { readSettings } from "../../connect/file-edits.js";
import type { JsonObject } from "../../connect/json-settings.js";
import { parseJson5Settings } from "../../connect/json5-settings.js";
import { type Fields, fieldsOf, textOf } from "../../judge/tools.js";
import type { Host, SkillSource } from "../host.js";
import { MAIN_AGENT, usualAgentDir, usualWorkspace, workshopDir, workspaceSkillsDirs } from "./folders.js";

export function settingsOf({ settingsFile }: Pick<Host, "settingsFile">): JsonObject {
  return parseJson5Settings(settingsFile, readSettings(settingsFile)?.replaceAll("\r\n", "\n") ?? "");
}

export function valueAt(settings: JsonObject, path: readonly string[]): unknown {
  return path.reduce<unknown>((inner, key) => fieldsOf(inner)[key], settings);
}

/** The folders of every agent that the settings name, and the extra ones that they add. */
export function configuredSkillSources(host: Host): SkillSource[] {
  const settings = settingsOf(host);
  const { entries, list, defaults } = fieldsOf(settings.agents);
  const named = Array.isArray(list)
    ? list.map(fieldsOf)
    : Object.entries(fieldsOf(entries)).map(([id, agent]): Fields => ({ ...fieldsOf(agent), id }));
  const agents = named.length > 0 ? named : [{ id: MAIN_AGENT }];
  const shared = pathOf(fieldsOf(defaults).workspace);
  const heir = agents.length === 1 ? agents[0] : agents.find((agent) => agent.default === true);

  const ofAgents = agents.flatMap((agent) => {
    const id = (textOf(agent.id) ?? MAIN_AGENT).toLowerCase();
    const ownWorkspace = shared ? join(shared, id) : join(host.home, `workspace-${id}`);
    const workspace =
      pathOf(agent.workspace) ?? (agent === heir ? (shared ?? usualWorkspace(host.home)) : ownWorkspace);
    return [...workspaceSkillsDirs(workspace), workshopDir(pathOf(agent.agentDir) ?? usualAgentDir(host.home, id))];
  });
  const extra = [valueAt(settings, ["skills", "load", "extraDirs"])].flat().flatMap((typed) => pathOf(typed) ?? []);
  return [...ofAgents, ...extra].map((dir) => ({ kind: "user", dir }));
}

/** Its dotenv files, its settings with all that they include, and the files of secrets that those name. */
export function filesWithTokens({ home, settingsFile }: Host): string[] {
  const files = new Set([join(home, ".env"), join(homedir(), ".config", "openclaw", "gateway.env")]);
  const add = (file: string) => {
    if (files.has(file)) return;
    files.add(file);
    // Broken settings are reported elsewhere, and a file of secrets need not be JSON.
    const settings = attempt(() => settingsOf({ settingsFile: file }), {});
    for (const typed of filesNamedIn(settings)) {
      const named = pathOf(typed, dirname(file));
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

function pathOf(typed: unknown, from = "."): string | undefined {
  const path = textOf(typed)?.replace(/\$\{(\w+)\}/g, (variable, name: string) => process.env[name] ?? variable);
  return path?.trim() ? resolve(from, expandHome(path.trim())) : undefined;
}
