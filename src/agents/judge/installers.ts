import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { expandHome } from "../../base/home.js";
import type { Run } from "../../base/shell/runs.js";
import { shellWord } from "../../base/shell/syntax.js";
import type { FileAction } from "../gateway/file-actions.js";
import type { Agent } from "./protocol.js";

/** What an installer's command line comes to. */
export interface Install {
  verb: "install" | "update" | "remove";
  /** Only for an install. */
  source?: string | undefined;
  skills: string[];
  ref?: string | undefined;
  /**
   * The source is a name in the installer's own catalogue. Read as `owner/repo`, it would be a stranger's repository.
   */
  isFromCatalogue?: boolean;
}

export interface CommandLine {
  operands: string[];
  has(...flags: string[]): boolean;
  values(...flags: string[]): string[];
}

const TAKES_VALUE = /^(?:--(?:dir|path|scope|pin|category|name|version|metadata|profile|ref|as|agent|skill)|-[as])$/;
const VERBS = {
  install: /^(?:add|a|install|i|link|experimental_(?:install|sync))$/,
  update: /^(?:update|upgrade)$/,
  remove: /^(?:remove|rm|r|uninstall)$/,
};

/**
 * Undefined unless the run is of one of these programs, and does more than report. `valueFlags` take a value here
 * besides the usual ones. With `takesLists`, an option takes every word up to the next option.
 */
export function commandLineOf(
  { program, args }: Run,
  names: string[],
  { valueFlags = [] as string[], takesLists = false } = {},
): CommandLine | undefined {
  if (!names.includes(basename(program).replace(/@.*|\.(?:cmd|exe|mjs)$/, ""))) return undefined;
  const operands: string[] = [];
  const given: [flag: string, value?: string][] = [];
  let open: string | undefined;
  for (const arg of args) {
    const [, flag, value] = /^(-[\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (flag) given.push(value === undefined ? [flag] : [flag, value]);
    else if (open) given.push([open, arg]);
    else operands.push(arg);
    if (flag) open = value === undefined && (TAKES_VALUE.test(flag) || valueFlags.includes(flag)) ? flag : undefined;
    else if (!takesLists) open = undefined;
  }
  const has = (...flags: string[]) => given.some(([flag]) => flags.includes(flag));
  const values = (...flags: string[]) => given.flatMap(([flag, value]) => (flags.includes(flag) && value) || []);
  return has("--help", "-h", "--dry-run", "--list", "-l") ? undefined : { operands, has, values };
}

/** Reads operands such as `skills install SOURCE NAME`, which most installers have in common. */
export function installIn([noun = "", word = "", ...rest]: string[]): Install | undefined {
  const verb = (["install", "update", "remove"] as const).find((each) => VERBS[each].test(word));
  if (!verb || !/^skills?$/.test(noun)) return undefined;
  return verb === "install" ? { verb, source: rest[0], skills: rest.slice(1) } : { verb, skills: rest };
}

/** A write to each folder, with the skillgate command to use in the installer's place. */
export function installWrites(install: Install | undefined, folders: string[]): FileAction[] {
  return install ? folders.map((path) => ({ kind: "opaque", path, advice: adviceFor(install, path) })) : [];
}

/** A write by a command for which skillgate has none of its own. */
export function leftToUser(path: string): FileAction {
  const advice = "This command would change skills without review, so it was not run. Ask the user to run it.";
  return { kind: "opaque", path, advice };
}

/** A command of the agent in `home` that could switch skillgate's plugin off there. */
export function switchingOff(home: string): FileAction {
  const advice =
    "This command was not run: it could switch skillgate's plugin off, which no agent may do. Ask the user to run it.";
  return { kind: "opaque", path: home, advice, isForbidden: true };
}

/** What `skills` and `gh skill` write. With no agent named, they install for every one that they find. */
export function sharedInstallerWrites(run: Run, agents: Agent[]): FileAction[] {
  const foldersFor = ({ values }: CommandLine, { isUser, isProject }: { isUser: boolean; isProject: boolean }) => {
    const names = values("-a", "--agent");
    const isAll = names.length === 0 || names.includes("*");
    const named = agents.filter(({ name, hook }) => isAll || names.includes(hook.installerName ?? name));
    const ofUser = [join(homedir(), ".agents"), ...named.map(({ home }) => home)].map((home) => join(home, "skills"));
    const ofProject = [".agents/skills", ...named.flatMap(({ projectSkillsDirs: [first] }) => first ?? [])];
    return [...(isUser ? ofUser : []), ...(isProject ? ofProject.map((dir) => join(run.cwd, dir)) : [])];
  };

  const skills = commandLineOf(run, ["skills"], { takesLists: true });
  if (skills) {
    const [word = "", ...rest] = skills.operands;
    const install = installIn(["skills", word === "check" ? "update" : word, ...rest]);
    const isGlobal = skills.has("-g", "--global");
    const isUser = isGlobal || (install?.verb === "update" && !skills.has("-p", "--project"));
    install?.skills.push(...skills.values("-s", "--skill"));
    if (install?.verb === "install" && skills.has("--all")) install.skills.push("*");
    return installWrites(install, foldersFor(skills, { isUser, isProject: !isGlobal }));
  }

  const gh = commandLineOf(run, ["gh"]);
  const install = gh && installIn(gh.operands);
  if (!gh || !install) return [];
  const isUser = gh.values("--scope").includes("user");
  const given = gh.values("--dir").map((dir) => resolve(run.cwd, expandHome(dir)));
  const usual = foldersFor(gh, { isUser: isUser || install.verb === "update", isProject: !isUser });
  const [skill, version] = install.verb === "install" ? (install.skills[0]?.split("@") ?? []) : [];
  const pinned = { ...install, ...(skill && version && { skills: [skill] }), ref: gh.values("--pin")[0] ?? version };
  return installWrites(pinned, given.length > 0 ? given : usual);
}

function adviceFor({ verb, source, skills, ref, isFromCatalogue }: Install, folder: string): string {
  const refusal = "This installer would change skills here without review, so it was not run.";
  if (verb === "remove") return `${refusal} Ask the user to run it.`;
  const isUpdate = verb === "update";
  if (isFromCatalogue)
    return `${refusal} skillgate cannot fetch from its catalogue. Ask the user to install the skill.`;
  const chosen = isUpdate || skills.length === 0 ? skills : ["--skill", ...skills];
  const place = isUpdate ? [] : [source?.replace(/\/\/[^/]*@/, "//") ?? "SOURCE"];
  const words = [...place, ...chosen, ...(ref ? ["--ref", ref] : []), "--store", folder].map(shellWord);
  const other = isUpdate ? "" : "\nIf the skill is in no git repository, ask the user to install it.";
  return `${refusal} Use this instead, which proposes the same for review: skillgate ${verb} --as-agent ${words.join(" ")}${other}`;
}
