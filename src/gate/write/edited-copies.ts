import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { diskFault } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { nameOf } from "../../skills/edit.js";
import { hashOf, MAX_FILE_BYTES } from "../../skills/files.js";
import { entryAt } from "../../skills/read.js";
import type { Gate } from "../gate.js";
import { maskedBytes, PROPOSED } from "./snapshot.js";

/**
 * Nothing under `.pending` is ever applied, but people do edit what they find there. Before a change's folder is drawn
 * anew or removed, this saves each copy of a changed file that is no longer as the gate wrote it, and gives their places.
 */
export function saveEditedCopies(gate: Gate, change: Change): string[] {
  const store = gate.storeOf(change);
  if (store instanceof Refusal) return [];
  try {
    return change.edit.flatMap(({ folder, files }) =>
      files.flatMap(({ path, after }) => {
        const name = join(nameOf(folder), path + PROPOSED);
        const copy = join(store.pendingDir, change.id, name);
        const entry = after && entryAt(copy);
        // A crash can leave a copy empty, and two skills of one name do not have their copies in this place.
        if (!entry?.isFile() || entry.size === 0 || entry.size > 2 * MAX_FILE_BYTES) return [];
        if (change.edit.find((skill) => nameOf(skill.folder) === nameOf(folder))?.folder !== folder) return [];
        const bytes = readFileSync(copy);
        if (!after || hashOf(bytes) === after.hash || bytes.equals(maskedBytes(gate.ledger.blobs.get(after).bytes)))
          return [];
        const saved = join(gate.config.stateDir, "edited-copies", `${change.id}-${change.version}`, name);
        mkdirSync(dirname(saved), { recursive: true, mode: 0o700 });
        copyFileSync(copy, saved);
        return [saved];
      }),
    );
  } catch (error) {
    gate.warn(diskFault(`look for edits under ${store.pendingDir}`, error).message);
    return [];
  }
}
