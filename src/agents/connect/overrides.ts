/*
 * Connecting changes a few of the user's own settings. What they were is kept in the plugin's folder, by each one's
 * dotted path, so that disconnecting can put them back.
 */

import { join } from "node:path";
import { listAt, valueAt } from "../../base/values.js";
import { type Override, type Plugin, type SettingsEdit, withoutItem } from "../hosts/connector.js";
import type { Fields } from "../judge/tools.js";
import { type HostEdit, readSettingsIfSound, textEdit } from "./settings-files.js";

const keyOf = ({ path }: Override) => path.join(".");

export function earlierSettingsFile({ folder }: Plugin): string {
  return join(folder, "earlier-settings.json");
}

function notInForce({ overrides = [] }: Plugin, settings: Fields): Override[] {
  return overrides.filter((override) =>
    "without" in override
      ? listAt(settings, ...override.path).includes(override.without)
      : ![override.set, override.unless ?? override.set].some((value) => value === valueAt(settings, ...override.path)),
  );
}

export function overriding(plugin: Plugin, settings: Fields): SettingsEdit[] {
  return notInForce(plugin, settings).flatMap((override) =>
    "without" in override
      ? withoutItem(settings, override.path, override.without)
      : { path: override.path, set: override.set },
  );
}

/** A setting that is overridden already keeps the value that it had the first time. */
export function keepingEarlier(plugin: Plugin, settings: Fields): HostEdit[] {
  const entries = notInForce(plugin, settings).map((each) => [keyOf(each), { was: valueAt(settings, ...each.path) }]);
  if (entries.length === 0) return [];
  const file = earlierSettingsFile(plugin);
  const earlier = { ...readSettingsIfSound(file, "json"), ...Object.fromEntries(entries) };
  return textEdit(file, () => `${JSON.stringify(earlier, null, 2)}\n`);
}

/** A setting that the user has changed since stays as they made it. */
export function restoring(plugin: Plugin, settings: Fields): SettingsEdit[] {
  const earlier = readSettingsIfSound(earlierSettingsFile(plugin), "json");
  const kept = (plugin.overrides ?? []).filter((override) => earlier[keyOf(override)]);
  return kept.reverse().flatMap((override): SettingsEdit[] => {
    const { path } = override;
    if ("without" in override)
      return listAt(settings, ...path).includes(override.without) ? [] : [{ path, add: override.without }];
    if (valueAt(settings, ...path) !== override.set) return [];
    const was = valueAt(earlier, keyOf(override), "was");
    return [was === undefined ? { path, remove: true } : { path, set: was }];
  });
}
