import { basename, dirname, join } from "node:path";
import { quoted } from "../../../base/refusal.js";
import { installerWrites } from "../../judge/installers.js";
import { type Run, runsOf, writesOf } from "../../shell/runs.js";
import type { ToolWrite } from "./file-tools.js";
import { memoryFileOf, memoryFilesIn } from "./memory.js";
import { profileHome } from "./profiles.js";

/** Besides installing and updating, for which skillgate has commands of its own. */
const CHANGES_SKILLS =
  /^(?:skills (?:uninstall|reset|repair-official|opt-in|opt-out|trust|snapshot import)|curator (?:run|archive|restore|prune|rollback))(?= |$)/;
const CHANGES_MEMORY =
  /^(?:memory reset(?: (memory|user))?(?= |$)|(?:journey|learning|memory-graph) (?:delete|edit) memory:)/;
const LIFTS_PIN = /^curator un(?:pin|lock)(?= |$)/;
const STOPS_PLUGIN =
  /^(?:plugins (?:disable|remove|rm|uninstall) (?:.* )?skillgate|config (?:un)?set plugins(?:\.(?:en|dis)abled\S*)?)(?= |$)/;
const PROFILE_FLAG = /^(?:-p|--profile)$/;

/** What a call of Hermes' `terminal` tool plainly writes: as the hooks read it, and through Hermes' own command line. */
export function commandWrites(command: string, cwd: string, skillsDir: string): ToolWrite[] {
  return runsOf(command, cwd).flatMap((run) => [
    ...writesOf(run).map(({ path }) => ({ path, advice: shellAdvice(path) })),
    ...(isHermes(run) ? hermesWrites(run, dirname(skillsDir)) : installerWrites(run)),
  ]);
}

/** Why an agent may not run this command, if it would switch the plugin off in any profile. */
export function stoppingPlugin(command: string, cwd: string): string | undefined {
  const stops = runsOf(command, cwd).some((run) => isHermes(run) && STOPS_PLUGIN.test(commandLineOf(run).operands));
  return stops
    ? "This command was not run: it could switch skillgate's plugin off, which no agent may do. Ask the user to run it."
    : undefined;
}

function isHermes({ program }: Run): boolean {
  return /^hermes(?:\.exe)?$/.test(basename(program));
}

function shellAdvice(path: string): string {
  return `This command was not run: it would change ${quoted(path, 300)}, among skills whose changes go through skillgate. Use skill_manage instead. To move a file to another skill, add it there with write_file, then use remove_file, or delete with absorbed_into.`;
}

/** It acts on the profile that it names, else on the one that it is run from. */
function hermesWrites(run: Run, home: string): ToolWrite[] {
  const { profile, args, operands } = commandLineOf(run);
  const itsHome = profile ? profileHome(home, profile) : home;
  const [changesMemory, target] = CHANGES_MEMORY.exec(operands) ?? [];
  if (changesMemory) {
    const named = target && memoryFileOf(itsHome, { target });
    return memoryFilesIn(itsHome).flatMap((path) => (named && path !== named ? [] : { path }));
  }
  const skillsDir = join(itsHome, "skills");
  const unpin = LIFTS_PIN.exec(operands)?.[0];
  const verb = unpin ?? CHANGES_SKILLS.exec(operands)?.[0];
  if (!verb) return installerWrites({ ...run, args }, skillsDir);
  const advice = `This command was not run: "hermes ${verb}" would change skills without review. Ask the user to run it.`;
  return [{ path: unpin ? join(skillsDir, ".usage.json") : skillsDir, advice }];
}

/** `args` leaves out the profile. `operands` has no options either, and is empty for a command that only reports. */
function commandLineOf(run: Run): { profile: string | undefined; args: string[]; operands: string } {
  const words = run.args.flatMap((arg) => (arg.startsWith("--profile=") ? arg.split("=", 2) : arg));
  const isProfile = (_: string, index: number) => PROFILE_FLAG.test(words[index - 1] ?? "");
  const args = words.filter((word, index) => !PROFILE_FLAG.test(word) && !isProfile(word, index));
  const onlyReports = args.some((arg) => /^(?:-h|--help|--dry-run)$/.test(arg));
  const operands = onlyReports ? "" : args.filter((arg) => !arg.startsWith("-")).join(" ");
  return { profile: words.find(isProfile), args, operands };
}
