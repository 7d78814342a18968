import { join } from "node:path";
import { attempt } from "../../../base/fault.js";
import { quoted } from "../../../base/refusal.js";
import { listAt, valueAt } from "../../../base/values.js";
import type { Fields } from "../../judge/tools.js";
import { fieldsOf } from "../../judge/tools.js";
import type { ConnectionProblem, Connector, SettingsEdit } from "../connector.js";
import { withoutItem } from "../connector.js";

const PLUGIN = "skillgate";
const ENTRY = ["plugins", "entries", PLUGIN];
const ENABLED = [...ENTRY, "enabled"];
const ALLOWED = ["plugins", "allow"];
const DENIED = ["plugins", "deny"];
const LEARNING = ["skills", "workshop", "autonomous", "mode"];
const APPROVAL = ["skills", "workshop", "approvalPolicy"];
const INSPECT = ["plugins", "inspect", PLUGIN, "--runtime", "--json"];

const MANIFESTS = {
  "package.json": { name: PLUGIN, private: true, type: "module", openclaw: { extensions: ["./index.js"] } },
  "openclaw.plugin.json": {
    id: PLUGIN,
    description: "Holds changes to skills for review.",
    activation: { onStartup: true },
    configSchema: { type: "object", additionalProperties: false },
  },
};

export function openClawConnector(home: string, file: string): Connector {
  return {
    settings: { file, format: "json5" },
    plugin: {
      folder: join(home, "extensions", PLUGIN),
      files: { "index.js": "dist/src/agents/hosts/openclaw/plugin.js", ...MANIFESTS },
      commandFile: "skillgate.json",
      probe: { programs: ["openclaw"], args: INSPECT, answerIn },
      overrides: [
        { path: APPROVAL, set: "pending" },
        { path: LEARNING, set: "propose", unless: "off" },
        { path: DENIED, without: PLUGIN },
      ],
      listing: { isEnabled: (settings) => valueAt(settings, ...ENABLED) === true, enable, disable },
    },
    nextStep: "Restart OpenClaw's gateway to load the plugin: openclaw gateway restart",
    leftBehind: `Its Workshop's settings stay, so proposals now wait there for you. For OpenClaw's defaults, take ${LEARNING.join(".")} and ${APPROVAL.join(".")} out of ${file}.`,
    trialCall: (path) => ({ toolName: "write", params: { path, content: "trial\n" } }),
    trialShellCall: (command) => ({ toolName: "exec", params: { command } }),
    isDenial: (answer) => Boolean(answer.denial),
    problems: (settings) => settingsProblems(settings, file),
  };
}

function enable(settings: Fields): SettingsEdit[] {
  const allowed = listAt(settings, ...ALLOWED);
  return [
    { path: ENABLED, set: true },
    // Without this, OpenClaw does not let a plugin add to the prompt, which is how the briefing arrives.
    { path: [...ENTRY, "hooks", "allowConversationAccess"], set: true },
    // An empty list allows every plugin.
    ...(allowed.length > 0 && !allowed.includes(PLUGIN) ? [{ path: ALLOWED, add: PLUGIN }] : []),
  ];
}

function disable(settings: Fields): SettingsEdit[] {
  // Emptying the list would allow every plugin.
  const allowsOthers = listAt(settings, ...ALLOWED).some((id) => id !== PLUGIN);
  return [...(allowsOthers ? withoutItem(settings, ALLOWED, PLUGIN) : []), { path: ENTRY, remove: true }];
}

function* settingsProblems(settings: Fields, file: string): Iterable<ConnectionProblem> {
  const failed = (message: string): ConnectionProblem => ({ status: "failed", message });
  const [allowed, denied] = [listAt(settings, ...ALLOWED), listAt(settings, ...DENIED)];
  if (valueAt(settings, "plugins", "enabled") === false) {
    yield failed(`OpenClaw loads no plugin, so it writes its skills freely. Set plugins.enabled to true in ${file}.`);
  }
  if (denied.includes(PLUGIN) || (allowed.length > 0 && !allowed.includes(PLUGIN))) {
    yield failed(
      "OpenClaw's plugins.allow or plugins.deny keeps the plugin out, so it writes its skills freely. Connect it again.",
    );
  }
  if (!["propose", "off"].includes(String(valueAt(settings, ...LEARNING)))) {
    yield failed(
      `OpenClaw's ${LEARNING.join(".")} is "auto", in which it applies its own repairs to skills without review. Connect it again.`,
    );
  }
  if ([[], ["plugins"], ["agents"]].some((path) => valueAt(settings, ...path, "$include"))) {
    const message = `${file} includes other files, which skillgate does not read. If they have a plugins.allow, add "${PLUGIN}" to it, and if they name agents, gate their folders with "skillgate store add".`;
    yield { status: "warning", message };
  }
}

/** OpenClaw carries on without a plugin that fails to load, or that an included file keeps out. */
function answerIn(stdout: string): { problem?: string } | undefined {
  const { plugin, typedHooks } = fieldsOf(attempt(() => JSON.parse(stdout), undefined));
  if (!plugin) return undefined;
  if ([typedHooks].flat().some((hook) => fieldsOf(hook).name === "before_tool_call")) return {};
  const { status, error: cause = status } = fieldsOf(plugin);
  const remedy = `Where OpenClaw runs, try: openclaw ${INSPECT.join(" ")}`;
  return {
    problem: `OpenClaw does not load the plugin (${quoted(String(cause), 200)}), so it writes its skills freely. ${remedy}`,
  };
}
