import { basename, dirname } from "node:path";
import type { Host } from "../../agents/hosts/host.js";
import { withTilde } from "../../base/home.js";
import { hostsKindRules } from "../../config/store.js";
import { kindNameAt } from "../../skills/kinds.js";
import { NamedFiles } from "../../skills/named-files.js";
import { installedHosts } from "./agents.js";
import { freeName } from "./new-store.js";
import type { Value } from "./yaml-splice.js";

export interface NewFileStore {
  name: string;
  files: string[];
  isMemory: boolean;
}

const INSTRUCTIONS = "instructions";

export function usualFilesOf({ instructionFiles = [], memoryFiles = [] }: Host): string[] {
  return [...instructionFiles, ...memoryFiles];
}

export function usualProjectFiles(hosts: Host[]): string[] {
  return [...new Set(hosts.flatMap(({ projectInstructionFiles = [] }) => projectInstructionFiles))];
}

/** Instruction files share a store. Each agent's memory has its own, since its policy and its readers differ. */
export function newFileStores(patterns: string[], others: readonly { name: string }[]): NewFileStore[] {
  const hosts = installedHosts();
  const byLabel = new Map<string, string[]>();
  for (const pattern of new Set(patterns)) {
    const label = labelFor(pattern, hosts);
    byLabel.set(label, [...(byLabel.get(label) ?? []), pattern]);
  }
  const stores: NewFileStore[] = [];
  for (const [label, files] of byLabel) {
    stores.push({ name: freeName(label, [...others, ...stores]), files, isMemory: label !== INSTRUCTIONS });
  }
  return stores;
}

/** A folder that is merely called "memory" does not earn the rule that lets additions through. */
function labelFor(pattern: string, hosts: Host[]): string {
  const owner = hosts.find(({ memoryFiles = [] }) => new NamedFiles("/", memoryFiles).covers(pattern));
  if (owner) return `${owner.title.toLowerCase().replace(/[()]/g, "")}-memory`;
  return isHermesMemory(pattern) ? `${basename(dirname(dirname(pattern)))}-memory` : INSTRUCTIONS;
}

/** Its section of the config. Memory changes are many and small, so plain additions are told of once a day. */
export function sectionOf({ files, isMemory }: NewFileStore): Record<string, Value> {
  return {
    files: files.map(withTilde),
    evolution_mode: "confirm",
    ...(isMemory && { rules: [{ additions_only: true, mode: "auto" }], notify_applied: "daily" }),
    ...(files.some(isHermesMemory) && { hermes_queue: true }),
  };
}

function isHermesMemory(pattern: string): boolean {
  return kindNameAt(hostsKindRules(), pattern) === "hermes-memory";
}
