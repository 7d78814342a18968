import { join } from "node:path";
import { type Status, statusOf, storeCovering } from "../../agents/coverage/status.js";
import type { Host } from "../../agents/hosts/host.js";
import type { Config } from "../../config/config.js";
import { modesOf } from "../../gate/index.js";
import { usualFilesOf, usualProjectFiles } from "../setup/new-store.js";
import { filesGap, type Gap } from "./remedies.js";

/** An agent's usual instruction file or memory, or a glob for some. */
export interface CoveredFiles {
  pattern: string;
  /** For a project's files: the pattern starts at each repository beneath this folder. */
  under: string | undefined;
  hosts: Host[];
  status: Status;
  hasExceptions: boolean;
  gap: Gap | undefined;
}

/** Those that do not exist count, since an agent can make them. `folders` hold repositories. */
export function surveyFiles(config: Config, hosts: Host[], folders: string[], everyHookWorks: boolean): CoveredFiles[] {
  const survey = (pattern: string, under?: string): CoveredFiles => {
    const store = storeCovering(config, under ? join(under, "*", pattern) : pattern);
    return {
      pattern,
      under,
      hosts: hosts.filter((host) => (under ? usualProjectFiles([host]) : usualFilesOf(host)).includes(pattern)),
      status: statusOf(store, hosts, everyHookWorks),
      hasExceptions: store !== undefined && modesOf(store).has("auto"),
      gap: filesGap(config, { pattern, under }, store, hosts),
    };
  };
  return [
    ...[...new Set(hosts.flatMap(usualFilesOf))].map((pattern) => survey(pattern)),
    ...[...new Set(folders)].flatMap((under) => usualProjectFiles(hosts).map((pattern) => survey(pattern, under))),
  ];
}
