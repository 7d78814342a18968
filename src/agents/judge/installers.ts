import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { expandHome } from "../../base/home.js";
import { hermesHome } from "../../config/folders.js";
import type { FileAction } from "../gateway/file-actions.js";
import { profileHome } from "../hosts/hermes/profiles.js";
import { homeOf } from "../hosts/host.js";
import { openClawHome, usualWorkspace } from "../hosts/openclaw/folders.js";
import type { Run } from "../shell/runs.js";
import { shellWord } from "../shell/syntax.js";

type Write = Extract<FileAction, { kind: "opaque" }>;

/** What an installer's command line comes to. */
interface Install {
  isUpdate: boolean;
  /** A source and its skills, or for an update only skills. */
  source?: string | undefined;
  skills: string[];
  ref?: string | undefined;
  /** The source is a name in the installer's own catalogue. Read as `owner/repo`, it would be a stranger's repository. */
  isFromCatalogue?: boolean;
  /** The skills folders that it may write to. */
  folders: string[];
}

interface Words {
  operands: string[];
  has(...flags: string[]): boolean;
  values(...flags: string[]): string[];
}

const TAKES_VALUE =
  /^(?:--(?:dir|path|scope|pin|category|name|version|metadata|profile|ref|as)|-[as]|--(?:agent|skill))$/;
const HERMES_CATALOGUE = /^(?:(?:official|clawhub|lobehub|browse-sh)\/|well-known:|[^/]+$)/;
/** What follows it in a name of Hermes' hub is a repository and a skill's name, which need not be the skill's path. */
const SKILLS_SH = /^skills[-.]sh\/([^/]+\/[^/]+)\/(?:.*\/)?([^/]+)$/;
const AGENT_HOMES: Record<string, [variable: string, folder: string]> = {
  "claude-code": ["CLAUDE_CONFIG_DIR", ".claude"],
  codex: ["CODEX_HOME", ".codex"],
  cursor: ["", ".cursor"],
  "gemini-cli": ["", ".gemini"],
  "github-copilot": ["", ".copilot"],
  "hermes-agent": ["HERMES_HOME", ".hermes"],
  openclaw: ["", ".openclaw"],
  opencode: ["", ".config/opencode"],
};

/** The skills folders that another installer would write to, each with the skillgate command to use in its place. */
export function installerWrites(run: Run, hermesSkillsDir = join(hermesHome(), "skills")): Write[] {
  const { program, args } = run;
  // For the skills CLI, -p takes no value.
  const spelled = basename(program) === "hermes" ? args.map((arg) => (arg === "-p" ? "--profile" : arg)) : args;
  const words = wordsOf(spelled, /^skills\b/.test(basename(program)));
  const install = words.has("--help", "-h", "--dry-run", "--list", "-l")
    ? undefined
    : installOf(run, words, hermesSkillsDir);
  return install?.folders.map((path) => ({ kind: "opaque", path, advice: adviceFor(install, path) })) ?? [];
}

/** With `takesLists`, an option takes every word up to the next option. */
function wordsOf(args: string[], takesLists: boolean): Words {
  const operands: string[] = [];
  const given: [flag: string, value?: string][] = [];
  let open: string | undefined;
  for (const arg of args) {
    const [, flag, value] = /^(-[\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (flag) given.push(value === undefined ? [flag] : [flag, value]);
    else if (open) given.push([open, arg]);
    else operands.push(arg);
    open = flag ? (value === undefined && TAKES_VALUE.test(flag) ? flag : undefined) : takesLists ? open : undefined;
  }
  return {
    operands,
    has: (...flags) => given.some(([flag]) => flags.includes(flag)),
    values: (...flags) => given.flatMap(([flag, value]) => (flags.includes(flag) && value) || []),
  };
}

function installOf(
  { program, cwd }: Run,
  { operands, has, values }: Words,
  hermesSkillsDir: string,
): Install | undefined {
  const name = basename(program).replace(/@.*|\.(?:cmd|exe)$/, "");
  const [noun = "", ...afterNoun] = name === "skills" ? ["skills", ...operands] : operands;
  const [verb = "", ...rest] = afterNoun;
  const isUpdate = /^(?:update|upgrade)$/.test(verb) || (name === "skills" && verb === "check");
  if (!/^skills?$/.test(noun) || !(isUpdate || /^(?:add|a|install|i|link|experimental_(?:install|sync))$/.test(verb)))
    return undefined;
  const named = isUpdate ? { isUpdate, skills: rest } : { isUpdate, source: rest[0], skills: rest.slice(1) };
  const folders = (scope: { isUser: boolean; isProject: boolean }) => agentFolders(values("-a", "--agent"), cwd, scope);

  switch (name) {
    case "skills": {
      const isGlobal = has("-g", "--global");
      const isUser = isGlobal || (isUpdate && !has("-p", "--project"));
      const skills = [...named.skills, ...values("-s", "--skill"), ...(has("--all") && !isUpdate ? ["*"] : [])];
      return { ...named, skills, folders: folders({ isUser, isProject: !isGlobal }) };
    }
    case "gh": {
      const isUser = values("--scope").includes("user");
      const given = values("--dir").map((dir) => resolve(cwd, expandHome(dir)));
      const usual = folders({ isUser: isUser || isUpdate, isProject: !isUser });
      const [skill, version] = isUpdate ? [] : (named.skills[0]?.split("@") ?? []);
      const skills = skill && version ? [skill] : named.skills;
      return { ...named, skills, ref: values("--pin")[0] ?? version, folders: given.length > 0 ? given : usual };
    }
    case "gemini":
    case "gemini-cli": {
      const root = values("--scope").includes("workspace") ? cwd : homeOf("GEMINI_CLI_HOME", ".");
      return { ...named, folders: [join(root, ".gemini", "skills")] };
    }
    case "copilot": {
      const root = has("--project") ? join(cwd, ".github") : homeOf("COPILOT_HOME", ".copilot");
      // Its source is a file, a folder or one file's URL, and never a repository.
      return { ...named, source: undefined, folders: [join(root, "skills")] };
    }
    case "hermes": {
      const source = named.source?.replace(SKILLS_SH, "$1@$2");
      const [profile] = values("--profile");
      const folder = profile ? join(profileHome(dirname(hermesSkillsDir), profile), "skills") : hermesSkillsDir;
      return { ...named, source, isFromCatalogue: HERMES_CATALOGUE.test(source ?? ""), folders: [folder] };
    }
    case "openclaw":
      return { ...named, folders: [usualWorkspace(openClawHome()), openClawHome()].map((dir) => join(dir, "skills")) };
    default:
      return undefined;
  }
}

/** With no agent named, these installers write for every one that they find. */
function agentFolders(agents: string[], cwd: string, { isUser, isProject }: { isUser: boolean; isProject: boolean }) {
  const isNamed = (agent: string) => agents.length === 0 || agents.includes("*") || agents.includes(agent);
  const homes = Object.entries(AGENT_HOMES).flatMap(([agent, home]) => (isNamed(agent) ? [home] : []));
  return [["", ".agents"], ...homes].flatMap(([variable = "", folder = ""]) => [
    ...(isUser ? [resolve(expandHome(process.env[variable] || join(homedir(), folder)), "skills")] : []),
    ...(isProject ? [join(cwd, folder, "skills")] : []),
  ]);
}

function adviceFor({ isUpdate, source, skills, ref, isFromCatalogue }: Install, folder: string): string {
  const refusal = "This installer would write skills here without review, so it was not run.";
  if (isFromCatalogue)
    return `${refusal} skillgate cannot fetch from its catalogue. Ask the user to install the skill.`;
  const chosen = isUpdate || skills.length === 0 ? skills : ["--skill", ...skills];
  const place = isUpdate ? [] : [source?.replace(/\/\/[^/]*@/, "//") ?? "SOURCE"];
  const words = [...place, ...chosen, ...(ref ? ["--ref", ref] : []), "--store", folder].map(shellWord);
  const command = `skillgate ${isUpdate ? "update" : "install"} --as-agent ${words.join(" ")}`;
  const other = isUpdate ? "" : "If the skill is in no git repository, ask the user to install it.";
  return `${refusal} Use this instead, which proposes the same for review: ${command}\n${other}`.trimEnd();
}
