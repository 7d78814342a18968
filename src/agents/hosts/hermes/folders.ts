import { resolve } from "node:path";
import { parseDocument } from "yaml";
import { expandHome } from "../../../base/home.js";
import { readSettings } from "../../connect/file-edits.js";
import { fieldsOf } from "../../judge/tools.js";
import type { Host, SkillSource } from "../host.js";

/** The folders that Hermes' config adds to its own. */
export function configuredSkillSources(host: Host): SkillSource[] {
  return pathsUnder(host, ["create_dir", "external_dirs"]).map((dir) => ({ kind: "user", dir }));
}

/** Hermes loads a repository's skills once `hermes skills trust` has listed it. */
export function trustedProjects(host: Host): string[] {
  return pathsUnder(host, ["trusted_project_dirs"]);
}

/** What these keys of the `skills` section name. A relative path starts at Hermes' home. */
function pathsUnder({ home, settingsFile }: Host, keys: string[]): string[] {
  const document = parseDocument(readSettings(settingsFile) ?? "", { merge: true, logLevel: "silent" });
  const skills = fieldsOf(fieldsOf(document.errors.length === 0 && document.toJS()).skills);
  return keys
    .flatMap((key) => skills[key])
    .flatMap((typed) => {
      if (typeof typed !== "string" || typed.trim() === "") return [];
      const path = typed.trim().replace(/\$\{?(\w+)\}?/g, (variable, name: string) => process.env[name] ?? variable);
      return resolve(home, expandHome(path));
    });
}
