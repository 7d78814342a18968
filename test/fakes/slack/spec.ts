import { existsSync, readFileSync } from "node:fs";
import manifest from "../../../adapters/slack/manifest.json" with { type: "json" };
import { corpusPath } from "../../support/corpus.js";

const formats = {
  boolean: (value) => ["true", "false", "1", "0"].includes(value),
  integer: (value) => /^\d+$/.test(value),
  number: (value) => /^\d+(\.\d+)?$/.test(value),
  array: (value) => value.startsWith("[") && Array.isArray(JSON.parse(value)),
};

/** How a form-encoded request departs from Slack's method reference, or from the manifest's scopes. */
export function specViolations(method: string, args: Record<string, string>): string[] {
  const path = corpusPath("specs/slack/methods", `${method}.json`);
  if (!existsSync(path)) return [`${method} is not in the reference`];
  const spec = JSON.parse(readFileSync(path, "utf8"));
  const { required = [], properties = {} } = spec.args;

  const faults = required.filter((name) => name !== "token" && !(name in args)).map((name) => `lacks ${name}`);
  for (const [name, value] of Object.entries(args)) {
    const property = properties[name];
    if (!property) {
      faults.push(`takes no ${name}`);
      continue;
    }
    const options = (property.anyOf ?? [property]).filter(({ type }) => type !== "null");
    const fitting = (option) => (formats[option.type]?.(value) ?? true) && (option.enum?.includes(value) ?? true);
    if (!options.some(fitting)) faults.push(`has a wrong ${name}: ${value}`);
    if (property.subtype === "timestamp" && !/^\d+\.\d{6}$/.test(value)) faults.push(`has a wrong ${name}: ${value}`);
  }
  const accepted = spec.scope.bot ?? [];
  if (accepted.length > 0 && !accepted.some((scope) => manifest.oauth_config.scopes.bot.includes(scope))) {
    faults.push(`needs one of the scopes ${accepted.join(", ")}`);
  }
  return faults.map((fault) => `${method} ${fault}`);
}
