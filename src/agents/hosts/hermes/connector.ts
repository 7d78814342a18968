import { join } from "node:path";
import { listAt, valueAt } from "../../../base/values.js";
import type { Fields } from "../../judge/tools.js";
import type { Connector, Plugin } from "../connector.js";
import { withoutItem } from "../connector.js";
import type { Host } from "../host.js";
import { hermesCall } from "./calls.js";
import { profileHome } from "./profiles.js";

const PLUGIN = "skillgate";
const ENABLED = ["plugins", "enabled"];
const DISABLED = ["plugins", "disabled"];

export function hermesConnector(host: Host): Connector {
  const file = join(host.home, "config.yaml");
  const lists = (settings: Fields, path: string[]) => listAt(settings, ...path).includes(PLUGIN);
  return {
    settings: { file, format: "yaml" },
    plugin: {
      folder: join(host.home, "plugins", PLUGIN),
      files: "hermes-plugin",
      commandFile: "gate.json",
      probe: probeOf(host),
      overrides: [{ path: DISABLED, without: PLUGIN }],
      listing: {
        isEnabled: (settings) => lists(settings, ENABLED) && !lists(settings, DISABLED),
        enable: (settings) => (lists(settings, ENABLED) ? [] : [{ path: ENABLED, add: PLUGIN }]),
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
  };
}

/** The plugin adds a command to Hermes, which skips a plugin that fails to import and still lists it. */
function probeOf({ home, title }: Host): NonNullable<Plugin["probe"]> {
  const root = profileHome(home, "default");
  const notLoaded = `${title} does not load the plugin, so it writes its skills freely. Look for "skillgate" in ${join(home, "logs", "errors.log")}, and see that HERMES_SAFE_MODE is not set.`;
  return {
    programs: ["hermes", join(root, "hermes-agent", "venv", "bin", "hermes")],
    // Without a profile, Hermes would start in whichever was last chosen.
    args: [...(home === root ? ["--profile", "default"] : []), "skillgate-check"],
    variables: { HERMES_HOME: home },
    answerIn(stdout, status) {
      const report = /^\{"skillgate":.*/m.exec(stdout)?.[0];
      // Python's argument parser ends so on a command that it does not know.
      if (!report) return status === 2 ? { problem: notLoaded } : undefined;
      const { problem } = JSON.parse(report).skillgate;
      return problem ? { problem: `The plugin in ${title} does not work. ${problem}` } : {};
    },
  };
}
