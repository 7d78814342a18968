import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { codeOf } from "../../../base/fault.js";
import { quoted } from "../../../base/refusal.js";
import { listAt, valueAt } from "../../../base/values.js";
import type { Fields } from "../../judge/tools.js";
import type { ConnectionProblem, Connector } from "../connector.js";
import { withoutItem } from "../connector.js";
import type { Host } from "../host.js";
import { hermesCall } from "./calls.js";
import { profileHome } from "./profiles.js";

const PLUGIN = "skillgate";
const ENABLED = ["plugins", "enabled"];
const DISABLED = ["plugins", "disabled"];
const TIME_LIMIT_MS = 60_000;
const REPORT = /^\{"skillgate":.*/m;

export function hermesConnector(host: Host): Connector {
  const file = join(host.home, "config.yaml");
  const lists = (settings: Fields, path: string[]) => listAt(settings, ...path).includes(PLUGIN);
  return {
    settings: { file, format: "yaml" },
    plugin: {
      folder: join(host.home, "plugins", PLUGIN),
      files: "hermes-plugin",
      commandFile: "gate.json",
      listing: {
        isEnabled: (settings) => lists(settings, ENABLED) && !lists(settings, DISABLED),
        enable: (settings) => [
          ...(lists(settings, ENABLED) ? [] : [{ path: ENABLED, add: PLUGIN }]),
          ...withoutItem(settings, DISABLED, PLUGIN),
        ],
        disable: (settings) => withoutItem(settings, ENABLED, PLUGIN),
      },
    },
    nextStep: "Restart Hermes, and its gateway if one is running, to load the plugin.",
    trialCall: (path) => hermesCall(host, "write_file", { path, content: "trial\n" }),
    trialShellCall: (command) => hermesCall(host, "terminal", { command }),
    isDenial: (answer) => Boolean(answer.denial),
    *problems(settings) {
      if (/^\s*host\s*$/i.test(String(valueAt(settings, "plugins", "isolation")))) {
        const message = `${host.title} has plugins.isolation: host, under which the gate cannot work, so the plugin refuses every change to a skill. Set it to in_process in ${file}.`;
        yield { status: "failed", message };
      }
      if (/^(?:true|yes|on|1)$/i.test(String(valueAt(settings, "skills", "write_approval")))) {
        const message = `Hermes' own skills.write_approval is on, so a change that the gate lets through is held a second time. Set it to false in ${file}.`;
        yield { status: "warning", message };
      }
    },
    verify: () => checkInHermes(host),
  };
}

/**
 * Starts Hermes with a command that the plugin adds to it. Hermes skips a plugin that fails to import, and its own
 * list of plugins goes by the config alone, so nothing on disk tells whether it loads.
 */
function checkInHermes({ home, title }: Host): ConnectionProblem | undefined {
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
