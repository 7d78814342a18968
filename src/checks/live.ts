import type { CheckResult } from "../changes/review.js";
import { byClass, confidentialUnder } from "../skills/own-files.js";
import type { SkillStore } from "../skills/store.js";
import { runChecks, writtenBetween } from "./all.js";
import type { Check } from "./check.js";
import { libraryAround } from "./library.js";

/** Checks a skill that is on the disk as if all of it were new. */
export function checkLiveSkill(
  store: SkillStore,
  folder: string,
  checks?: Record<string, Check>,
): Promise<CheckResult[]> {
  const after = byClass(store.isOwn, store.read(folder).files).parts;
  const subject = {
    item: store.itemAt(folder),
    before: new Map(),
    after,
    written: writtenBetween(new Map(), after, confidentialUnder(store.isOwn)),
    library: libraryAround(folder, { store, changed: [folder] }),
    past: { firstSize: () => undefined, decided: () => [] },
    shown: (path: string) => path,
  };
  return runChecks([subject], checks);
}
