import { devNull } from "node:os";
import type { GitOptions } from "../git/spawn.js";
import { spawnGit } from "../git/spawn.js";

/** The user's own config still gives proxies, certificates and credential helpers. These are not left to it. */
const SETTINGS = {
  "core.hooksPath": devNull,
  "core.fsmonitor": "false",
  "credential.interactive": "false",
  "http.followRedirects": "false",
  "fetch.unpackLimit": "1",
  "transfer.bundleURI": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
  "log.showSignature": "false",
  "log.follow": "false",
};

const ENVIRONMENT = {
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",

  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_ALLOW_PROTOCOL: "https:http:ssh:git",
};

interface Run extends GitOptions {
  /** The folder is somebody's own, and git is to find the repository around it. */
  isWorkTree?: boolean;
  /** They go by the environment, which other users cannot read as they can a command line. */
  settings?: Record<string, string>;
}

/** Runs git on a third party's repository, usually a bare one, where nothing is to be run or asked. */
export function untrustedGit(repository: string, args: string[], run: Run = {}): Promise<Buffer> {
  const place = run.isWorkTree ? ["-C", repository] : [`--git-dir=${repository}`];
  const given = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const added = Object.entries({ ...SETTINGS, ...run.settings });
  const numbered = added.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${given + index}`, key],
    [`GIT_CONFIG_VALUE_${given + index}`, value],
  ]);
  const count = String(given + added.length);
  const env = { ...Object.fromEntries(numbered), GIT_CONFIG_COUNT: count, ...ENVIRONMENT, ...run.env };
  return spawnGit([...place, ...args], { ...run, env, isDetached: true });
}
