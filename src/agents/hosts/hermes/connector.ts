import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { codeOf, Fault } from "../../../base/fault.js";
import { quoted } from "../../../base/refusal.js";
import { entryAt, readSkill } from "../../../skills/read.js";
import { packaged } from "../../connect/command.js";
import { type HostEdit, readSettings, settingsEdit } from "../../connect/file-edits.js";
import type { ConnectionProblem, Connector, Host } from "../host.js";
import { hermesCall } from "./calls.js";
import { profileHome } from "./profiles.js";
import { type HermesSettings, hermesSettings, PLUGIN, withPlugin } from "./settings.js";

const GATE_FILE = "gate.json";

const folderOf = (host: Host) => join(host.home, "plugins", PLUGIN);

export function hermesConnector(host: Host): Connector {
  return {
    edits: (command) => pluginEdits(host, command),
    installedCommand: () => installedPlugin(host),
    lack: () =>
      settingsOfHermes(host).isPluginEnabled && !hasPlugin(host)
        ? `${host.title} enables the plugin but does not have it, as in a cloned profile, so it writes its skills freely.`
        : undefined,
    nextStep: "Restart Hermes, and its gateway if one is running, to load the plugin.",
    trialCall: (path) => hermesCall(host, "write_file", { path, content: "trial\n" }),
    trialShellCall: (command) => hermesCall(host, "terminal", { command }),
    isDenial: (answer) => Boolean(answer.denial),
    problems: () => [...settingsProblems(host)],
    verify: async () => checkInHermes(host),
  };
}

function* settingsProblems(host: Host): Iterable<ConnectionProblem> {
  const { holdsWrites, isolatesPlugins } = settingsOfHermes(host);
  if (isolatesPlugins) {
    const message = `${host.title} has plugins.isolation: host, under which the gate cannot work, so the plugin refuses every change to a skill. Set it to in_process in ${host.settingsFile}.`;
    yield { status: "failed", message };
  }
  if (holdsWrites) {
    const message = `Hermes' own skills.write_approval is on, so a change that the gate lets through is held a second time. Set it to false in ${host.settingsFile}.`;
    yield { status: "warning", message };
  }
}

function hasPlugin(host: Host): boolean {
  return entryAt(join(folderOf(host), "plugin.yaml")) !== undefined;
}

/** Installs and enables the plugin; without a command, the reverse. It is never enabled while it is incomplete. */
function pluginEdits(host: Host, command: string[] | undefined): HostEdit[] {
  const folder = folderOf(host);
  const listing = settingsEdit(host.settingsFile, (text) => withPlugin(host.settingsFile, text, command !== undefined));
  if (!command) return entryAt(folder) ? [...listing, { kind: "remove", path: folder }] : listing;

  const source = packaged("hermes-plugin");
  const [shipped, installed] = [readSkill(source).files, readSkill(folder).files];
  if (!shipped.has("plugin.yaml"))
    throw new Fault(`The Hermes plugin is missing from ${source}. Install skillgate again.`);
  const outdated = [...shipped].filter(([path, { bytes }]) => !installed.get(path)?.bytes.equals(bytes));
  const leftOver = [...installed.keys()].filter((path) => path.endsWith(".py") && !shipped.has(path));
  return [
    ...outdated.map(([path, { bytes }]): HostEdit => ({ kind: "copy", path: join(folder, path), bytes })),
    ...leftOver.map((path): HostEdit => ({ kind: "remove", path: join(folder, path) })),
    ...settingsEdit(join(folder, GATE_FILE), () => `${JSON.stringify({ command }, null, 2)}\n`),
    ...listing,
  ];
}

function settingsOfHermes({ settingsFile }: Host): HermesSettings {
  return hermesSettings(settingsFile, readSettings(settingsFile) ?? "");
}

function installedPlugin(host: Host): string[] | undefined {
  if (!settingsOfHermes(host).isPluginEnabled || !hasPlugin(host)) return undefined;
  try {
    const { command } = JSON.parse(readSettings(join(folderOf(host), GATE_FILE)) ?? "{}");
    return Array.isArray(command) && command.length > 0 ? command.map(String) : undefined;
  } catch {
    // Connecting again repairs it.
    return undefined;
  }
}

const TIME_LIMIT_MS = 60_000;
const REPORT = /^\{"skillgate":.*/m;

/**
 * Starts Hermes with a command that the plugin adds to it. Hermes skips a plugin that fails to import, and its own
 * list of plugins goes by the config alone, so nothing on disk tells whether it loads.
 */
export function checkInHermes({ home, title }: Host): ConnectionProblem | undefined {
  const root = profileHome(home, "default");
  // Without this, Hermes would start in whichever profile was last chosen.
  const args = [...(home === root ? ["--profile", "default"] : []), "skillgate-check"];
  const unknown = (cause: string, remedy: string): ConnectionProblem => ({
    status: "warning",
    message: `It is not known whether ${title} loads the plugin, because ${cause}. Without the plugin it writes its skills freely. ${remedy}`,
  });

  for (const program of ["hermes", join(root, "hermes-agent", "venv", "bin", "hermes")]) {
    const { error, status, stdout, stderr } = spawnSync(program, args, {
      env: { ...process.env, HERMES_HOME: home },
      stdio: ["ignore", "pipe", "pipe"],
      cwd: home,
      encoding: "utf8",
      timeout: TIME_LIMIT_MS,
      killSignal: "SIGKILL",
    });
    if (codeOf(error) === "ENOENT") continue;
    const report = REPORT.exec(stdout ?? "")?.[0];
    if (report) {
      const { problem } = JSON.parse(report).skillgate;
      return problem ? { status: "failed", message: `The plugin in ${title} does not work. ${problem}` } : undefined;
    }
    // Python's argument parser ends so on a command that it does not know.
    if (status === 2) {
      const message = `${title} does not load the plugin, so it writes its skills freely. Look for "skillgate" in ${join(home, "logs", "errors.log")}, and see that HERMES_SAFE_MODE is not set.`;
      return { status: "failed", message };
    }
    const said = codeOf(error) ?? stderr.trim().split("\n").at(-1) ?? "";
    return unknown(`it gave no answer (${quoted(said, 200)})`, `Try: hermes ${args.join(" ")}`);
  }
  return unknown('no "hermes" is on the PATH', `Where Hermes runs, try: hermes ${args.join(" ")}`);
}
