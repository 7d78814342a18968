import type { SettingsEdit } from "../../agents/hosts/connector.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import type { StoreConfig } from "../../config/store.js";
import { secretsOf } from "./bot.js";
import {
  type Gated,
  INSTRUCTIONS_STORE,
  labelForFiles,
  settingsFor,
  skillsSection,
  stateDirSetting,
  withSettings,
} from "./config-writer.js";
import { ownerOfFolder } from "./installed-agents.js";
import type { PairedBot } from "./platform.js";

const HEADER = `# skillgate's config. After an edit, check it with "skillgate doctor".
# A running "serve" picks up modes, rules and approvers. Platforms need a restart.
`;

/** The config that `init` writes, as its answers come in. It gates a place just as `store add` would. */
export class FirstConfig {
  text: string;
  #config: Config;
  readonly #file: string;

  constructor(file: string, stateDir: string, defaultDir: string) {
    const comment = `The store named "${DEFAULT_STORE}". confirm waits for a person, auto writes at once, readonly writes nothing.`;
    const edits = [stateDirSetting(stateDir), { path: ["skills"], set: skillsSection(defaultDir), comment }];
    this.#file = file;
    ({ text: this.text, config: this.#config } = withSettings(file, HEADER, edits));
  }

  gate(gated: Gated): void {
    const edits = settingsFor(this.#config, gated);
    if (edits instanceof ConfigError) throw edits;
    this.#edit(edits);
  }

  letConversationsThrough(): void {
    const comment = "What the agent changes while you talk to it goes live. What it changes by itself waits.";
    for (const { name, dir } of this.#config.stores) {
      const origin = ownerOfFolder(dir)?.conversationOrigin;
      if (origin) this.#edit([{ path: [...sectionOf(name), "rules"], add: { origin, mode: "auto" }, comment }]);
    }
  }

  quoteSessions(): void {
    const { stores, projects } = this.#config;
    const sections = [...stores.map(({ name }) => sectionOf(name)), ...(projects ? [["projects"]] : [])];
    this.#edit(sections.map((section) => ({ path: [...section, "quote_sessions"], set: true })));
  }

  hasMemory(): boolean {
    return this.#config.stores.some(isMemory);
  }

  addBots(bots: PairedBot[]): void {
    const comment = 'Only these people can decide from chat. To add one, have them send "/skills whoami" to the bot.';
    const owner = Object.fromEntries(bots.map(({ platform, user }) => [platform.name, user.id]));
    this.#edit([{ path: ["approvers"], set: { owner }, comment }, ...bots.map((bot) => this.#platformSetting(bot))]);
  }

  #platformSetting(bot: PairedBot): SettingsEdit {
    const { platform, apiUrl, proxy } = bot;
    const secrets = Object.fromEntries(secretsOf(bot).map(({ key, variable }) => [key, `\${${variable}}`]));
    return {
      path: [platform.name],
      set: { ...(apiUrl && { api_url: apiUrl }), ...(proxy && { proxy }), ...secrets, channels: this.#channelsOf(bot) },
      comment: "The tokens come from secrets.env beside this file, unless the environment sets them.",
    };
  }

  #channelsOf({ place, memoryChat }: PairedBot): unknown[] {
    const entry = ({ channel: id, thread }: PairedBot["place"]) => ({ id, ...(thread && { thread }) });
    if (!memoryChat) return [place.thread ? entry(place) : place.channel];
    const { stores, projects } = this.#config;
    const shared = [...stores.filter((store) => !isMemory(store)), ...(projects ? [projects.settings] : [])];
    return [
      { ...entry(place), stores: shared.map(({ name }) => name) },
      { ...entry(memoryChat), stores: stores.filter(isMemory).map(({ name }) => name) },
    ];
  }

  #edit(edits: SettingsEdit[]): void {
    ({ text: this.text, config: this.#config } = withSettings(this.#file, this.text, edits));
  }
}

function sectionOf(store: string): string[] {
  return store === DEFAULT_STORE ? ["skills"] : ["stores", store];
}

function isMemory({ files = [] }: StoreConfig): boolean {
  return files.some((file) => labelForFiles(file) !== INSTRUCTIONS_STORE);
}
