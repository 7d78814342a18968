import { Refusal } from "../../base/refusal.js";
import { isAmong } from "../../config/store-lookup.js";
import { nameOf } from "../../skills/edit.js";
import type { SuggestionQuery } from "../adapter.js";
import { maySee } from "../audience.js";
import type { PlatformClient } from "../delivery/client.js";
import { qualified, visible } from "../text.js";
import { chatLine } from "../wording.js";
import type { Clearance } from "./context.js";
import { clearanceFor } from "./context.js";

const MOST = 25;
const LOOKED_AT = 200;

/** Completions show names and summaries, so they are for approvers only. */
export function suggest(client: PlatformClient, query: SuggestionQuery): { label: string; value: string }[] {
  const clearance = clearanceFor(client, query.userId, query.place, query.direct);
  if (clearance instanceof Refusal) return [];

  const all = query.suggests === "change" ? changesFor(client, query, clearance) : skillsFor(client, query, clearance);
  const typed = query.typed.trim().toLowerCase();
  return all
    .filter(({ label, value }) => label.toLowerCase().includes(typed) && value.length <= 100)
    .slice(0, MOST)
    .map(({ label, value }) => ({ label: visible(label, 100), value }));
}

function changesFor({ gate }: PlatformClient, { command }: SuggestionQuery, clearance: Clearance) {
  const { changes } = gate;
  const { stores } = clearance;
  const open = command === "undo" ? [] : changes.list({ stores, limit: LOOKED_AT });
  const closed = ["show", "diff", "undo"].includes(command) ? changes.closedSince(0, LOOKED_AT, { stores }) : [];
  return [...open, ...closed]
    .filter((change) => maySee(clearance, change))
    .map((change) => ({
      label: `${change.id} ${change.state} ${chatLine(gate.config, change)}`,
      value: change.id,
    }));
}

function skillsFor({ gate }: PlatformClient, { command }: SuggestionQuery, { stores, seesPersonal }: Clearance) {
  const inReach = gate.stores.filter(({ name }) => isAmong(stores, name));
  const names = inReach.flatMap((store) => {
    const folders =
      command === "enable"
        ? gate.changes
            .closedSince(0, LOOKED_AT, { stores: [store.name] })
            .flatMap(({ action, state, edit }) =>
              action === "disable" && state === "applied" ? edit.map(({ folder }) => folder) : [],
            )
        : store.skills.index.all();
    return folders
      .filter((folder) => maySee({ seesPersonal }, store.skills.itemAt(folder)))
      .map((folder) =>
        store.files
          ? store.skills.shownName(folder)
          : command === "history" || command === "review"
            ? nameOf(folder)
            : qualified(store.name, folder, gate.config.defaultStore),
      );
  });
  return [...new Set(names)].map((name) => ({ label: name, value: name }));
}
