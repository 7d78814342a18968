import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expandHome } from "../../../base/home.js";

export const MAIN_AGENT = "main";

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
