import type { Change } from "../changes/change.js";
import type { CheckResult } from "../changes/review.js";
import { BUILT_IN, runChecks, writtenBetween } from "../checks/all.js";
import type { Past, Precedent } from "../checks/check.js";
import { libraryAround } from "../checks/library.js";
import type { Config } from "../config/config.js";
import type { Edit, FileRef } from "../skills/edit.js";
import { mapEdit, nameOf, refOf, reversedFiles, shownPath, storeFiles, withEdit } from "../skills/edit.js";
import type { SkillFiles } from "../skills/files.js";
import type { Item } from "../skills/kinds.js";
import { indexKeyOf, kindOf, mainFileOf } from "../skills/kinds.js";
import { acrossMoves, filesAround } from "../skills/moves.js";
import { byClass, confidentialUnder } from "../skills/own-files.js";
import type { Gate, Store } from "./gate.js";
import { fitsSkill } from "./policy/rules.js";

// Gives the checks what only the ledger knows: the changes that wait, and those that were decided.

const MOST_PRECEDENTS = 10;
const MOST_WAITING_READ = 500;

/** The built-in checks' results. `filesOf` gives a skill's files on either side of the edit. */
export function checkEdit(
  gate: Gate,
  store: Store,
  whole: Edit,
  origin: string | undefined,
  filesOf: (folder: string) => SkillFiles,
) {
  const edit = acrossMoves(whole);
  // Other skills may still name one that is renamed.
  const renamed = whole.filter(
    ({ kind, folder, movePartner = folder }) => kind === "delete" && nameOf(movePartner) !== nameOf(folder),
  );
  const libraryOf = librariesAround(gate, store, whole, origin);
  return runChecks(
    [...edit, ...renamed].map((skill) => {
      const { parts } = byClass(store.skills.isOwn, filesOf(skill.folder));
      const before = withEdit(parts, reversedFiles(skill.files));
      const after = withEdit(before, skill.files);
      return {
        item: skill,
        before,
        after,
        written: writtenBetween(before, after, confidentialUnder(store.skills.isOwn)),
        library: libraryOf(skill.folder),
        past: pastOf(gate, store, skill, strangerIn(origin)),
        shown: (path: string) => shownPath(edit, skill, path),
      };
    }),
  );
}

/** An HTTP agent reads the results, and is a stranger to the other stores, the other agents and the machine. */
function strangerIn(origin: string | undefined): string | undefined {
  return origin?.startsWith("http:") ? origin : undefined;
}

/** What lies around each skill of an edit, by its folder. */
export function librariesAround(gate: Gate, store: Store, whole: Edit, origin: string | undefined) {
  const stranger = strangerIn(origin);
  // No agent loads the skills of two projects.
  const loaded = gate.stores.filter(
    ({ id, project }) => !stranger && id !== store.id && (!project || project.dir === store.project?.dir),
  );
  let waitingPaths: string[] | undefined;
  const around = {
    store: store.skills,
    isConfined: stranger !== undefined,
    changed: whole.map(({ folder }) => folder),
    others: new Map(loaded.map(({ name, skills }) => [name, skills])),
    waiting() {
      waitingPaths ??= gate.changes
        .list({ stores: [store.name], limit: MOST_WAITING_READ })
        .flatMap((change) => storeFiles(change.edit))
        .concat(storeFiles(mapEdit(whole, refOf)))
        .flatMap(({ path, after }) => (after ? path : []));
      return waitingPaths;
    },
  };
  return (folder: string) => libraryAround(folder, around);
}

/** A waiting change's results, with those of the built-in checks made anew. */
export async function recheckedOf(gate: Gate, store: Store, change: Change): Promise<CheckResult[]> {
  const edit = mapEdit(change.edit, gate.ledger.blobs.get);
  const builtIn = await checkEdit(
    gate,
    store,
    edit,
    change.origin,
    filesAround(edit, (folder) => store.skills.read(folder).files),
  );
  return [...builtIn, ...(change.review.checks ?? []).filter(({ name }) => !Object.hasOwn(BUILT_IN, name))];
}

function pastOf(gate: Gate, store: Store, item: Item, origin: string | undefined): Past {
  const { blobs, changes } = gate.ledger;
  const filesIn = (change: Change) => change.edit.find((each) => indexKeyOf(each) === indexKeyOf(item))?.files ?? [];
  const textOf = (ref: FileRef | undefined) => (ref ? blobs.get(ref).bytes.toString() : "");
  return {
    firstSize() {
      const first = changes.firstApplied(store.name, indexKeyOf(item));
      const main = first && filesIn(first).find(({ path }) => path === mainFileOf(item));
      const ref = main && (main.before ?? main.after);
      return ref && blobs.sizeOf(ref);
    },
    decided: () =>
      changes
        .ofSkill(store.name, indexKeyOf(item), { open: false, limit: MOST_PRECEDENTS, ...(origin && { origin }) })
        .flatMap((change): Precedent[] => {
          const { id, state, cause, decision, contentDropped } = change;
          const isUpdate = change.edit.every(({ kind }) => kind === "update");
          const counts = state === "applied" ? isUpdate : state === "discarded" && !cause && !decision?.inBulk;
          if (!counts || contentDropped) return [];
          const files = filesIn(change).map(({ path, before, after }) => ({
            path,
            was: textOf(before),
            text: textOf(after),
          }));
          return [{ id, outcome: state === "applied" ? state : "discarded", reason: decision?.reason, files }];
        }),
  };
}

/** The user's own checks that cover this edit, each with the skills that it is run on. */
export function ownChecksFor(config: Config, edit: Edit<unknown>) {
  const skills = edit.filter((skill) => skill.kind !== "delete" && !kindOf(skill).isFile).map(({ folder }) => folder);
  return config.checks
    .map((check) => ({ check, folders: skills.filter((folder) => fitsSkill(check.skill, folder, "wanted")) }))
    .filter(({ folders }) => folders.length > 0);
}
