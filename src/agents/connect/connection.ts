import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { codeOf } from "../../base/fault.js";
import { quoted } from "../../base/refusal.js";
import { shellWord, splitScript } from "../../base/shell/syntax.js";
import { listAt, valueAt } from "../../base/values.js";
import { entryAt, listFolder, unlessAbsent } from "../../skills/read.js";
import type { ConnectionProblem, Connector, HookEntries, Plugin, SettingsEdit } from "../hosts/connector.js";
import type { Host } from "../hosts/host.js";
import { pathsIn } from "../hosts/host.js";
import { HOST_TIMEOUT_S } from "../judge/protocol.js";
import { type Fields, fieldsOf } from "../judge/tools.js";
import { packaged } from "./command.js";
import { editSettings } from "./edit-settings.js";
import { earlierSettingsFile, keepingEarlier, overriding, restoring } from "./overrides.js";
import { type HostEdit, NO_FILE, readSettings, readSettingsIfSound, textEdit } from "./settings-files.js";

const PROBE_LIMIT_MS = 90_000;
const ONLY_A_VERSION = /^\s*\{\s*"version"\s*:\s*1\s*\}\s*$/;
const STARTS_SKILLGATE = /(?:^|[\\/])skillgate(?:@[^/]*)?$|dist[\\/]src[\\/]cli[\\/]main\.js$/;

export async function connectionOf(host: Host): Promise<AgentConnection> {
  return new AgentConnection(host, await host.connector());
}

/** skillgate in one agent, as the agent's connector describes it. Settings that are broken throw a ConfigError. */
export class AgentConnection {
  readonly host: Host;
  readonly connector: Connector;

  constructor(host: Host, connector: Connector) {
    this.host = host;
    this.connector = connector;
  }

  /** After these, the agent starts skillgate with these words ahead of `hook NAME`. Without any, it no longer does. */
  edits(command: string[] | undefined): HostEdit[] {
    const { settings, hooks, plugin } = this.connector;
    const inSettings = !settings
      ? []
      : textEdit(settings.file, (text) => {
          const listing = plugin ? this.#listingEdits(plugin, command !== undefined) : [];
          const edit = (before: string, edits: SettingsEdit[]) =>
            editSettings(settings.file, before, settings.format, edits);
          const edited = edit(text, hooks ? this.#hookEdits(hooks, command) : listing);
          const versioned =
            hooks?.isFlat && edited !== text ? edit(edited, this.#versionEdits(command, edited)) : edited;
          return !command && hooks?.isOwnFile && ONLY_A_VERSION.test(versioned) ? NO_FILE : versioned;
        });
    if (!plugin) return inSettings;
    // The settings come last and go first, so they never name a plugin that is incomplete.
    if (!command) return [...inSettings, ...removing(plugin)];
    return [...installing(plugin, command), ...keepingEarlier(plugin, this.#settings()), ...inSettings];
  }

  /** What disconnecting would not put back. Ask before it, since the earlier values go with the plugin. */
  leftBehind(): string | undefined {
    const { plugin, leftBehind } = this.connector;
    return plugin && entryAt(earlierSettingsFile(plugin)) ? undefined : leftBehind;
  }

  /** Undefined when it is not connected. */
  installedCommand(): string[] | undefined {
    const { plugin } = this.connector;
    if (!plugin) return this.#firstHook()?.command;
    if (plugin.listing?.isEnabled(this.#settings()) === false || !isInstalled(plugin)) return undefined;
    const command = listAt(readSettingsIfSound(join(plugin.folder, plugin.commandFile), "json"), "command");
    return command.length > 0 ? command.map(String) : undefined;
  }

  /** Its settings make it look connected, as those of a cloned profile do. */
  lacksPlugin(): boolean {
    const { plugin } = this.connector;
    return plugin?.listing?.isEnabled(this.#settings()) === true && !isInstalled(plugin);
  }

  /** The agent's own settings that work against the gate: the user's, and those of these repositories. */
  problems(projects: string[]): ConnectionProblem[] {
    const failures = this.#filesSwitchingOff(projects).map((file): ConnectionProblem => {
      const { key, offValue } = this.connector.offSwitch ?? {};
      const setting = `${key?.join(".")} is ${offValue}`;
      return {
        status: "failed",
        message: `${this.host.title} runs no hook while ${setting}. Remove that from ${file}.`,
      };
    });
    return [...failures, ...(this.connector.problems?.(this.#settings(), readSettings) ?? [])];
  }

  verify(): ConnectionProblem | undefined {
    const { plugin, verify } = this.connector;
    return plugin?.probe ? ask(this.host, plugin.probe) : verify?.(readSettings, this.#firstHook()?.index ?? 0);
  }

  #settings(): Fields {
    const { settings } = this.connector;
    return settings ? readSettings(settings.file, settings.format) : {};
  }

  #listingEdits(plugin: Plugin, isConnecting: boolean): SettingsEdit[] {
    const [settings, { listing }] = [this.#settings(), plugin];
    return isConnecting
      ? [...overriding(plugin, settings), ...(listing?.enable(settings) ?? [])]
      : [...(listing?.disable(settings) ?? []), ...restoring(plugin, settings)];
  }

  #filesSwitchingOff(projects: string[]): string[] {
    if (!this.connector.offSwitch) return [];
    const { key, offValue, format, userFile, projectFiles = [] } = this.connector.offSwitch;
    // A repository's settings are somebody else's to repair.
    const valueIn = (file: string) =>
      valueAt((file === userFile ? readSettings : readSettingsIfSound)(file, format), ...key);
    const deciding = projects.map((project) =>
      projectFiles.map((file) => join(project, file)).find((file) => valueIn(file) !== undefined),
    );
    return [...new Set([userFile, ...deciding])].flatMap((file) => (file && valueIn(file) === offValue ? file : []));
  }

  #hookEdits({ events, handler, isFlat }: HookEntries, command: string[] | undefined): SettingsEdit[] {
    const line = [...(command ?? []), "hook", this.host.name].map(shellWord).join(" ");
    const runsLine = handler?.(line, HOST_TIMEOUT_S) ?? { type: "command", command: line, timeout: HOST_TIMEOUT_S };
    const byEvent = Object.entries(events).map(([event, entries]) => {
      const wanted = (command ? entries : []).map(({ matcher, ...more }) => ({
        ...(matcher && { matcher }),
        ...(isFlat ? { ...runsLine, ...more } : { hooks: [{ ...runsLine, ...more }] }),
      }));
      const found = this.#ownHandlers(event);
      // Codex asks for trust again when a hook moves, so one that is right stays where it is.
      if (
        isDeepStrictEqual(
          found.map(({ entry }) => entry),
          wanted,
        )
      )
        return [];
      return [
        ...wanted.map((add): SettingsEdit => ({ path: ["hooks", event], add })),
        ...found.reverse().map(({ path }): SettingsEdit => ({ path, remove: true })),
      ];
    });
    return (command ? byEvent : byEvent.reverse()).flat();
  }

  /** A version that skillgate adds comes after the hooks, which tells it from the user's own once those are gone. */
  #versionEdits(command: string[] | undefined, edited: string): SettingsEdit[] {
    const before = this.#settings();
    if (command) return "version" in before ? [] : [{ path: ["version"], set: 1 }];
    const isOwn = Object.keys(before).slice(-2).join() === "hooks,version" && !edited.includes('"hooks"');
    return isOwn ? [{ path: ["version"], remove: true }] : [];
  }

  #firstHook() {
    return this.#ownHandlers(Object.keys(this.connector.hooks?.events ?? {})[0] ?? "")[0];
  }

  /** Each with the path at which it is removed: that of its group, unless the user's own hooks share that. */
  #ownHandlers(event: string) {
    return listAt(this.#settings(), "hooks", event).flatMap((entry, index) => {
      const handlers = this.connector.hooks?.isFlat ? [entry] : listAt(entry, "hooks");
      const own = handlers.flatMap((handler, place) => {
        const command = this.#commandIn(fieldsOf(handler));
        return command ? [{ entry, index, command, path: ["hooks", event, index, "hooks", place] }] : [];
      });
      const isWhole = own.length === handlers.length;
      return isWhole ? own.slice(0, 1).map((first) => ({ ...first, path: ["hooks", event, index] })) : own;
    });
  }

  /** The words ahead of "hook HOST", when this handler is skillgate's. */
  #commandIn({ bash, command: line = bash }: Fields): string[] | undefined {
    const words = splitScript(typeof line === "string" ? line : "")[0]?.words ?? [];
    const at = words.findIndex((word, index) => word === "hook" && words[index + 1] === this.host.name);
    return at > 0 && words.slice(0, at).some((word) => STARTS_SKILLGATE.test(word))
      ? words.toSpliced(at, 2)
      : undefined;
  }
}

function ask(
  { home, title }: Host,
  { programs, args, variables, answerIn }: NonNullable<Plugin["probe"]>,
): ConnectionProblem | undefined {
  let cause = `no "${programs[0]}" is on the PATH`;
  for (const program of programs) {
    const options = { env: { ...process.env, ...variables }, cwd: home, input: "", timeout: PROBE_LIMIT_MS };
    const { error, status, stdout, stderr } = spawnSync(program, args, {
      ...options,
      encoding: "utf8",
      killSignal: "SIGKILL",
    });
    if (codeOf(error) === "ENOENT") continue;
    const answer = answerIn(stdout ?? "", status);
    if (answer) return answer.problem ? { status: "failed", message: answer.problem } : undefined;
    cause = `it gave no answer (${quoted(codeOf(error) ?? stderr.trim().split("\n").at(-1) ?? "", 200)})`;
    break;
  }
  const remedy = `Where it runs, try: ${programs[0]} ${args.join(" ")}`;
  const message = `It is not known whether ${title} loads the plugin, because ${cause}. Without the plugin it writes its skills freely. ${remedy}`;
  return { status: "warning", message };
}

const asJson = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

function filesOf({ files }: Plugin): [name: string, bytes: Buffer][] {
  if (typeof files === "string") {
    const shipped = readdirSync(packaged(files), { withFileTypes: true }).filter((entry) => entry.isFile());
    return shipped.map(({ name }) => [name, readFileSync(join(packaged(files), name))]);
  }
  return Object.entries(files).map(([name, source]) => [
    name,
    typeof source === "string" ? readFileSync(packaged(source)) : Buffer.from(asJson(source)),
  ]);
}

function isInstalled(plugin: Plugin): boolean {
  return filesOf(plugin).some(([name]) => entryAt(join(plugin.folder, name)));
}

/** The command comes first, so that the plugin is never without it. The code of an earlier version goes. */
function installing(plugin: Plugin, command: string[]): HostEdit[] {
  const { folder, isShared, commandFile } = plugin;
  const files = new Map(filesOf(plugin));
  const outdated = [...files].filter(
    ([name, bytes]) => !unlessAbsent(() => readFileSync(join(folder, name)))?.equals(bytes),
  );
  const leftOver = isShared
    ? []
    : listFolder(folder).filter(({ name }) => /\.(?:py|js)$/.test(name) && !files.has(name));
  return [
    ...textEdit(join(folder, commandFile), () => asJson({ command })),
    ...outdated.map(([name, bytes]): HostEdit => ({ kind: "copy", path: join(folder, name), bytes })),
    ...leftOver.map(({ name }): HostEdit => ({ kind: "remove", path: join(folder, name) })),
  ];
}

function removing(plugin: Plugin): HostEdit[] {
  const { folder, isShared, commandFile } = plugin;
  const paths = isShared ? pathsIn(folder, ...filesOf(plugin).map(([name]) => name), commandFile) : [folder];
  return paths.filter((path) => entryAt(path)).map((path) => ({ kind: "remove", path }));
}
