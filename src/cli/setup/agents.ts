import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { type Host, hosts } from "../../agents/connect/hosts.js";
import { shellWord } from "../../agents/hooks/shell-syntax.js";
import { hermesHome } from "../../config/folders.js";
import { listFolder } from "../../skills/read.js";

export interface AgentStore {
  name: string;
  title: string;
  dir: string;
  isHermes: boolean;
}

const openClawHome = () => join(homedir(), ".openclaw");

/** Each Hermes profile counts as one, since it has its own skills, plugins and bots. */
export function installedHosts(): Host[] {
  const installed = hosts().filter(({ isInstalled }) => isInstalled);
  return installed.flatMap((host) => (host.name === "hermes" ? withProfiles(host) : host));
}

function withProfiles(hermes: Host): Host[] {
  const isProfile = basename(dirname(hermes.home)) === "profiles";
  const root = isProfile ? dirname(dirname(hermes.home)) : hermes.home;
  const profiles = listFolder(join(root, "profiles"))
    .filter((entry) => !entry.isFile() && !entry.name.startsWith("."))
    .map(({ name }) => join(root, "profiles", name));
  return [root, ...profiles.sort()].map((home) => ({
    ...hermes,
    title: home === root ? hermes.title : `${hermes.title} (${basename(home)})`,
    home,
    skillsDirs: [join(home, "skills")],
    settingsFile: join(home, basename(hermes.settingsFile)),
  }));
}

/** The skills folders that exist, and the usual one of an agent that has none yet. */
export function agentStores(): AgentStore[] {
  const openClaw = {
    title: "OpenClaw",
    skillsDirs: ["workspace/skills", "skills"].map((dir) => join(openClawHome(), dir)),
  };
  const agents = [...installedHosts(), ...(existsSync(openClawHome()) ? [openClaw] : [])];
  return agents.flatMap((agent) => {
    const { title, skillsDirs } = agent;
    const name = title.toLowerCase().replace(/[()]/g, "");
    const existing = skillsDirs.filter((dir) => existsSync(dir));
    const isHermes = "name" in agent && agent.name === "hermes";
    return (existing.length > 0 ? existing : skillsDirs.slice(0, 1)).map((dir) => ({ name, title, dir, isHermes }));
  });
}

/** Where the agents that run a chat bot of their own keep its token. The files need not exist. */
export function agentSettingsFiles(): { agent: string; file: string }[] {
  const filesOf = (agent: string, home: string, names: string[]) =>
    names.map((name) => ({ agent, file: join(home, name) }));
  return [
    ...installedHosts().flatMap(({ name, title, home }) =>
      name === "hermes" ? filesOf(title, home, [".env", "config.yaml", "gateway.json"]) : [],
    ),
    ...filesOf("OpenClaw", openClawHome(), [".env", "openclaw.json"]),
  ];
}

/** A command line for the user to type, which names the config unless it is found with no variable set. */
export function commandLine(words: string, configFile: string | undefined): string {
  const isUsual = configFile === undefined || configFile === join(homedir(), ".config/skillgate/config.yaml");
  return `skillgate ${words}${isUsual ? "" : ` --config ${shellWord(configFile)}`}`;
}

export function connectLine({ name, home }: Host, configFile: string | undefined): string {
  const profile = name === "hermes" && home !== hermesHome() ? `HERMES_HOME=${shellWord(home)} ` : "";
  return profile + commandLine(`connect ${name}`, configFile);
}
