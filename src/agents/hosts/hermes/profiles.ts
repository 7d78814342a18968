import { basename, dirname, join } from "node:path";
import { homeOf } from "../host.js";

export function hermesHome(): string {
  return homeOf("HERMES_HOME", ".hermes");
}

/** The home of a profile, by its name, of the Hermes that `home` belongs to. */
export function profileHome(home: string, name: string): string {
  const root = basename(dirname(home)) === "profiles" ? dirname(dirname(home)) : home;
  return name === "default" ? root : join(root, "profiles", name);
}

/** By the `target` that names each in Hermes' `memory` tool. */
export function memoryFilesIn(home: string): Map<unknown, string> {
  return new Map([
    ["memory", join(home, "memories", "MEMORY.md")],
    ["user", join(home, "memories", "USER.md")],
  ]);
}
