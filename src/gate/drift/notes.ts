import { diffEdit, type FileDiff } from "../../changes/diff.js";
import { sectionNameOf } from "../../config/store.js";
import type { Note } from "../../guard/notes.js";
import type { Review } from "../../ledger/review.js";
import { type Edit, type FileEdit, nameOf, type SkillEdit } from "../../skills/edit.js";
import { SKILL_FILE } from "../../skills/files.js";
import { indexKeyOf } from "../../skills/kinds.js";
import { isDescription, isLink } from "../../skills/stand-in.js";
import type { Gate, Store } from "../gate.js";
import { contentOf } from "../write/pending-folder.js";

const MOST_SUBJECTS = 5;
const KEEPS_CHANGING = "Keeps changing";

export function summaryOf({ kind, files }: SkillEdit): string {
  const links = files.filter(({ after }) => isLink(after)).map(({ path }) => path);
  const isOnlyLinks = files.every(({ path }) => links.some((link) => `${path}/`.startsWith(`${link}/`)));
  const replaced = links.length === 1 ? `${links[0]} replaced by a link` : "files replaced by links";
  return `${isOnlyLinks ? replaced : { create: "added", update: "edited", delete: "removed" }[kind]} outside the gate`;
}

/** Adds what a person needs to know of the files whose content the report does not hold. */
export function withStandInNotes(review: Review, { files }: SkillEdit): Review {
  const where = (test: (file: FileEdit) => boolean) => files.filter(test).map(({ path }) => path);
  const notes = [
    ...note(
      "Now a link, and what it leads to is not watched",
      where(({ after }) => isLink(after)),
    ),
    ...note(
      "Its content is not held, so Revert leaves it as it is",
      where(({ before, after }) => isDescription(before) || isDescription(after)),
    ),
  ];
  const [unread] = where(({ after }) => isLink(after) || isDescription(after));
  const unscanned = review.unscanned ?? (unread && "a link, or what is too large or cannot be read");
  return { ...review, notes: [...notes, ...review.notes], unscanned };
}

/** `restless` are the report's own files, or patterns for them. */
export function withRestlessNote(review: Review, store: Store, restless: readonly string[]): Review {
  const text = `${KEEPS_CHANGING}, so Revert may leave it. If a script writes it, add it to ${sectionNameOf(store)}.ignore in the config`;
  const others = review.notes.filter((each) => !each.text.startsWith(KEEPS_CHANGING));
  const ignorable = restless.filter((path) => !store.files && nameOf(path) !== SKILL_FILE);
  return { ...review, notes: [...note(text, ignorable), ...others] };
}

function note(text: string, subjects: readonly string[]): Note[] {
  const total = subjects.length;
  return total > 0
    ? [{ text, subjects: subjects.slice(0, MOST_SUBJECTS), ...(total > MOST_SUBJECTS && { total }) }]
    : [];
}

/** A change that was applied to the very lines of an outside edit cannot be told apart from it, and a revert takes both. */
export function approvedLinesIn(gate: Gate, store: Store, edit: Edit): string[] {
  const addedBy = (diffs: FileDiff[]) =>
    diffs
      .flatMap(({ hunks, newLines }) => hunks.flatMap(({ newFrom, newTo }) => newLines.slice(newFrom, newTo)))
      .filter((line) => /\w/.test(line));
  const [skill] = edit;
  if (skill?.kind !== "update") return [];
  const drifted = new Set(addedBy(diffEdit(edit)));
  return gate.ledger.changes
    .ofSkill(store.name, indexKeyOf(skill), { open: false, limit: 5 })
    .filter((change) => change.state === "applied" && change.edit.every(({ kind }) => kind === "update"))
    .filter((change) => addedBy(contentOf(gate, change).diffs).some((line) => drifted.has(line)))
    .map(({ id }) => `It includes lines of the applied change ${id}, which Revert would take out too.`);
}
