import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { attempt, codeOf } from "../../../base/fault.js";
import { quoted } from "../../../base/refusal.js";
import { entryAt } from "../../../skills/read.js";
import { type HostEdit, readSettings, settingsEdit } from "../../connect/file-edits.js";
import { isObject, type JsonObject } from "../../connect/json-settings.js";
import { parseJson5Settings, withValueAt } from "../../connect/json5-settings.js";
import { pluginFile } from "../../connect/plugin-file.js";
import { fieldsOf } from "../../judge/tools.js";
import type { ConnectionProblem, Connector, Host } from "../host.js";
import { settingsOf, valueAt } from "./settings.js";

const PLUGIN = "skillgate";
const ENTRY = ["plugins", "entries", PLUGIN];
const ENABLED = [...ENTRY, "enabled"];
const ALLOWED = ["plugins", "allow"];
const DENIED = ["plugins", "deny"];
const LEARNING = ["skills", "workshop", "autonomous", "mode"];
const APPROVAL = ["skills", "workshop", "approvalPolicy"];

const MANIFESTS = {
  "package.json": { name: PLUGIN, private: true, type: "module", openclaw: { extensions: ["./index.js"] } },
  "openclaw.plugin.json": {
    id: PLUGIN,
    description: "Holds changes to skills for review.",
    activation: { onStartup: true },
    configSchema: { type: "object", additionalProperties: false },
  },
};

export function openClawConnector(host: Host): Connector {
  const { home, settingsFile } = host;
  const folder = join(home, "extensions", PLUGIN);
  const plugin = pluginFile(
    "dist/src/agents/hosts/openclaw/plugin.js",
    join(folder, "index.js"),
    join(folder, "skillgate.json"),
  );
  return {
    // The settings come last and go first, so they never name a plugin that is incomplete.
    edits(command): HostEdit[] {
      const settings = settingsEdit(settingsFile, (text) => (command ? connected : disconnected)(settingsFile, text));
      if (!command) return entryAt(folder) ? [...settings, { kind: "remove", path: folder }] : settings;
      return [...plugin.edits(command), ...manifestEdits(folder), ...settings];
    },
    installedCommand: () => (valueAt(settingsOf(host), ENABLED) === true ? plugin.installedCommand() : undefined),
    nextStep: "Restart OpenClaw's gateway to load the plugin: openclaw gateway restart",
    leftBehind: `Its Workshop's settings stay, so proposals now wait there for you. For OpenClaw's defaults, take ${LEARNING.join(".")} and ${APPROVAL.join(".")} out of ${settingsFile}.`,
    trialCall: (path) => ({ toolName: "write", params: { path, content: "trial\n" } }),
    trialShellCall: (command) => ({ toolName: "exec", params: { command } }),
    isDenial: (answer) => Boolean(answer.denial),
    problems: () => [...settingsProblems(host)],
    verify: async () => (await import("./connector.js")).checkInOpenClaw(host),
  };
}

function manifestEdits(folder: string): HostEdit[] {
  return Object.entries(MANIFESTS).flatMap(([name, manifest]) => {
    const [path, text] = [join(folder, name), `${JSON.stringify(manifest, null, 2)}\n`];
    return readSettings(path) === text ? [] : { kind: "copy", path, bytes: Buffer.from(text) };
  });
}

function connected(file: string, text: string): string {
  const settings = parseJson5Settings(file, text);
  const [allowed, denied] = [listAt(settings, ALLOWED), listAt(settings, DENIED)];
  const values: [path: string[], value: unknown][] = [
    [APPROVAL, "pending"],
    // Without this, OpenClaw does not let a plugin add to the prompt, which is how the briefing arrives.
    [[...ENTRY, "hooks", "allowConversationAccess"], true],
    [ENABLED, true],
  ];
  if (valueAt(settings, LEARNING) !== "off") values.push([LEARNING, "propose"]);
  // An empty list allows every plugin.
  if (allowed.length > 0 && !allowed.includes(PLUGIN)) values.push([ALLOWED, [...allowed, PLUGIN]]);
  if (denied.includes(PLUGIN)) values.push([DENIED, denied.filter((id) => id !== PLUGIN)]);
  return values.reduce((result, [path, value]) => withValueAt(file, result, path, value), text);
}

/** The Workshop's settings stay, since going back to unreviewed learning is for the user to choose. */
function disconnected(file: string, text: string): string {
  const settings = parseJson5Settings(file, text);
  const others = listAt(settings, ALLOWED).filter((id) => id !== PLUGIN);
  // Emptying the list would allow every plugin.
  const unlisted = others.length > 0 ? withValueAt(file, text, ALLOWED, others) : text;
  if (valueAt(settings, ENTRY) === undefined) return unlisted;
  const holdsMore = (path: string[]) => Object.keys(Object(valueAt(settings, path))).length > 1;
  const depth = holdsMore(ENTRY.slice(0, 2)) ? 3 : holdsMore(ENTRY.slice(0, 1)) ? 2 : 1;
  return withValueAt(file, unlisted, ENTRY.slice(0, depth), undefined);
}

function* settingsProblems(host: Host): Iterable<ConnectionProblem> {
  const settings = settingsOf(host);
  const failed = (message: string): ConnectionProblem => ({ status: "failed", message });
  const [allowed, denied] = [listAt(settings, ALLOWED), listAt(settings, DENIED)];
  if (valueAt(settings, ["plugins", "enabled"]) === false) {
    yield failed(
      `OpenClaw loads no plugin, so it writes its skills freely. Set plugins.enabled to true in ${host.settingsFile}.`,
    );
  }
  if (denied.includes(PLUGIN) || (allowed.length > 0 && !allowed.includes(PLUGIN))) {
    yield failed(
      "OpenClaw's plugins.allow or plugins.deny keeps the plugin out, so it writes its skills freely. Connect it again.",
    );
  }
  if (!["propose", "off"].includes(String(valueAt(settings, LEARNING)))) {
    yield failed(
      `OpenClaw's ${LEARNING.join(".")} is "auto", in which it applies its own repairs to skills without review. Connect it again.`,
    );
  }
  if ([[], ["plugins"], ["agents"]].some((path) => includesAnother(valueAt(settings, path)))) {
    const message = `${host.settingsFile} includes other files, which skillgate does not read. If they have a plugins.allow, add "${PLUGIN}" to it, and if they name agents, gate their folders with "skillgate store add".`;
    yield { status: "warning", message };
  }
}

function includesAnother(section: unknown): boolean {
  return isObject(section) && "$include" in section;
}

function listAt(settings: JsonObject, path: string[]): unknown[] {
  const list = valueAt(settings, path);
  return Array.isArray(list) ? list : [];
}

const TIME_LIMIT_MS = 90_000;
const INSPECT = ["plugins", "inspect", "skillgate", "--runtime", "--json"];

/** Has OpenClaw load the plugin. It carries on without one that fails to load, or that an included file keeps out. */
export function checkInOpenClaw({ home }: Host): ConnectionProblem | undefined {
  const { error, stdout, stderr } = spawnSync("openclaw", INSPECT, {
    stdio: ["ignore", "pipe", "pipe"],
    cwd: home,
    encoding: "utf8",
    timeout: TIME_LIMIT_MS,
    killSignal: "SIGKILL",
  });
  const remedy = `Where OpenClaw runs, try: openclaw ${INSPECT.join(" ")}`;
  const { plugin, typedHooks } = fieldsOf(attempt(() => JSON.parse(stdout), undefined));
  if (!plugin) {
    const said = codeOf(error) ?? stderr.trim().split("\n").at(-1) ?? "";
    const cause = said === "ENOENT" ? 'no "openclaw" is on the PATH' : `it gave no answer (${quoted(said, 200)})`;
    const message = `It is not known whether OpenClaw loads the plugin, because ${cause}. Without the plugin it writes its skills freely. ${remedy}`;
    return { status: "warning", message };
  }
  if ([typedHooks].flat().some((hook) => fieldsOf(hook).name === "before_tool_call")) return undefined;
  const { status, error: cause = status } = fieldsOf(plugin);
  const message = `OpenClaw does not load the plugin (${quoted(String(cause), 200)}), so it writes its skills freely. ${remedy}`;
  return { status: "failed", message };
}
