import { isDeepStrictEqual } from "node:util";
import { entryAt } from "../../skills/read.js";
import { HOST_TIMEOUT_S } from "../judge/protocol.js";
import { shellWord, splitScript } from "../shell/syntax.js";
import { type HostEdit, settingsEdit } from "./file-edits.js";
import {
  isObject,
  type JsonObject,
  parseJsonSettings,
  readJsonSettings,
  unusable,
  withMember,
} from "./json-settings.js";

interface HookLayout {
  /** By the host's names for them. The first is the one before a tool runs. */
  events: Record<string, { matcher?: string }>;
  /** One entry that runs this line. By default, as Claude Code spells it. */
  handler?(line: string, timeoutSeconds: number): JsonObject;
  /** The file holds hooks alone, beside `version: 1`, and an event lists its handlers directly instead of in groups. */
  isFlat?: boolean;
  allowsComments?: boolean;
}

const EMPTY_FLAT_FILE = '{\n  "version": 1\n}\n';

/** skillgate's hooks in an agent's JSON settings, among whatever else those hold. */
export class HookSettings {
  readonly #file: string;
  readonly #host: string;
  readonly #layout: HookLayout;

  constructor(file: string, host: string, layout: HookLayout) {
    this.#file = file;
    this.#host = host;
    this.#layout = layout;
  }

  /** Puts the hooks in; without a command, takes them out. */
  edits(command: string[] | undefined): HostEdit[] {
    const edits = settingsEdit(this.#file, (text) => this.#edited(text, command));
    const isEmptied = edits.some((edit) => edit.kind === "settings" && edit.after === EMPTY_FLAT_FILE);
    return isEmptied && entryAt(this.#file)?.isFile() ? [{ kind: "remove", path: this.#file }] : edits;
  }

  installedCommand(): string[] | undefined {
    return this.#commandsByEntry().flat()[0];
  }

  /** Where skillgate's entry stands among the hooks that run before a tool. */
  position(): number {
    return this.#commandsByEntry().findIndex((commands) => commands.length > 0);
  }

  read(): JsonObject {
    return readJsonSettings(this.#file, this.#layout);
  }

  #edited(text: string, command: string[] | undefined): string {
    const settings = parseJsonSettings(this.#file, text, this.#layout);
    const hooks = { ...this.#hooksIn(settings) };
    for (const [event, filter] of Object.entries(this.#layout.events)) {
      const entries = this.#entriesIn(hooks, event);
      const wanted = command ? [this.#entryFor(command, filter)] : [];
      const ours = entries.filter((entry) => this.#commandsIn(entry).length > 0);
      // Codex asks for trust again when a hook moves, so one that is right stays where it is.
      if (isDeepStrictEqual(ours, wanted)) continue;
      const kept = [...entries.flatMap((entry) => this.#withoutOurs(entry)), ...wanted];
      hooks[event] = kept.length > 0 ? kept : undefined;
    }
    if (isDeepStrictEqual(hooks, this.#hooksIn(settings))) return text;
    const isEmpty = Object.values(hooks).every((entries) => entries === undefined);
    const versioned = this.#layout.isFlat && !("version" in settings) ? withMember(text, "version", 1) : text;
    return withMember(versioned, "hooks", isEmpty ? undefined : hooks);
  }

  #commandsByEntry(): string[][][] {
    const [before = ""] = Object.keys(this.#layout.events);
    return this.#entriesIn(this.#hooksIn(this.read()), before).map((entry) => this.#commandsIn(entry));
  }

  #entryFor(command: string[], filter: JsonObject): JsonObject {
    const line = [...command, "hook", this.#host].map(shellWord).join(" ");
    const usual = { type: "command", command: line, timeout: HOST_TIMEOUT_S };
    const handler = this.#layout.handler?.(line, HOST_TIMEOUT_S) ?? usual;
    return this.#layout.isFlat ? { ...filter, ...handler } : { ...filter, hooks: [handler] };
  }

  /** The words ahead of "hook HOST", when this handler is skillgate's. */
  #commandOf(handler: unknown): string[] | undefined {
    const line = isObject(handler) ? (handler.bash ?? handler.command) : undefined;
    const words = splitScript(typeof line === "string" ? line : "")[0]?.words ?? [];
    const at = words.findIndex((word, index) => word === "hook" && words[index + 1] === this.#host);
    const startsSkillgate = (word: string) =>
      /(?:^|[\\/])skillgate(?:@[^/]*)?$|dist[\\/]src[\\/]cli[\\/]main\.js$/.test(word);
    return at > 0 && words.slice(0, at).some(startsSkillgate) ? words.toSpliced(at, 2) : undefined;
  }

  #handlersIn(entry: unknown): unknown[] {
    if (this.#layout.isFlat) return [entry];
    return isObject(entry) && Array.isArray(entry.hooks) ? entry.hooks : [];
  }

  #commandsIn(entry: unknown): string[][] {
    return this.#handlersIn(entry)
      .map((handler) => this.#commandOf(handler))
      .filter((command) => command !== undefined);
  }

  #withoutOurs(entry: unknown): unknown[] {
    if (!isObject(entry) || this.#commandsIn(entry).length === 0) return [entry];
    const others = this.#handlersIn(entry).filter((handler) => !this.#commandOf(handler));
    return others.length > 0 ? [{ ...entry, hooks: others }] : [];
  }

  #hooksIn(settings: JsonObject): JsonObject {
    const hooks = settings.hooks ?? {};
    if (isObject(hooks)) return hooks;
    throw unusable(this.#file, 'has a "hooks" that is not an object');
  }

  #entriesIn(hooks: JsonObject, event: string): unknown[] {
    const entries = hooks[event] ?? [];
    if (Array.isArray(entries)) return entries;
    throw unusable(this.#file, `has a "hooks.${event}" that is not a list`);
  }
}
