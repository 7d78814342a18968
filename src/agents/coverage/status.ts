import type { Config } from "../../config/config.js";
import type { Mode, PolicyRule, StoreConfig } from "../../config/store.js";
import { storePathAt } from "../../config/store-lookup.js";
import type { Host } from "../hosts/host.js";
import type { AgentPlace } from "./places.js";

/** A write to a `watched` place goes live, and is reported afterwards. */
export type Status = "gated" | "watched" | "open";

/** The settings that a write to the place's real path meets. */
export function storeHolding(config: Config, { kind, realPath, path }: AgentPlace): StoreConfig | undefined {
  if (kind === "files") return storeCovering(config, realPath);
  return kind === "commands" ? storeCovering(config, commandsIn(path)) : settingsAt(config, realPath);
}

export function commandsIn(folder: string): string {
  return `${folder}/**/*.md`;
}

/** The settings that a write meets in every file that fits this path or glob. */
export function storeCovering(config: Config, pattern: string): StoreConfig | undefined {
  // The pattern is looked up as a path. Its stars are then literal, so only a pattern with wildcards there matches.
  const [shallow, deep] = ["/", "/*/*/"].map((levels) => settingsAt(config, pattern.replaceAll("/**/", levels)));
  return deep && shallow;
}

function settingsAt(config: Config, path: string): StoreConfig | undefined {
  const found = storePathAt(config, path)?.store;
  return found && (config.stores.find((store) => store === found) ?? config.projects?.settings);
}

/** Every agent has a shell and can write anywhere, so one whose hook does not work leaves no place gated. */
export function statusOf(store: StoreConfig | undefined, hosts: Host[], everyHookWorks: boolean): Status {
  if (!store) return "open";
  if (holdsChanges(store, hosts) && everyHookWorks) return "gated";
  return store.reportsDrift ? "watched" : "open";
}

/** A rule for some skills or changes is an exception. One for all that an agent does takes the mode's place. */
export function holdsChanges(store: StoreConfig, hosts: Host[]): boolean {
  const modeFor = (origin: string): Mode => {
    const rule = store.rules.find((each) => coversEveryChange(each) && (each.origin?.includes(origin) ?? true));
    return rule?.mode ?? (rule?.approvals || rule?.approvers ? "confirm" : store.mode);
  };
  // Letting through what an agent does while its user talks to it is an exception too.
  const origins = hosts.flatMap((host) =>
    (host.hook?.origins ?? [host.name]).filter((each) => each !== host.conversationOrigin),
  );
  return (origins.length > 0 ? origins : ["mcp"]).every((origin) => modeFor(origin) !== "auto");
}

function coversEveryChange({ skill, action, files, maxLines, additionsOnly }: PolicyRule): boolean {
  const fitsAll = (globs: string[] | undefined, all: RegExp) => globs?.some((glob) => all.test(glob)) ?? true;
  return fitsAll(skill, /^\*+$/) && fitsAll(files, /^\*\*(?:\/\*)?$/) && !action && !maxLines && !additionsOnly;
}
