import { splitLines } from "../../src/base/text.js";
import { hunksBetween } from "../../src/changes/diff.js";
import { corpusRecords } from "../support/corpus.js";

const CHANGE = /\[([^[\]|]*)\|([^[\]]*)\]/;
/** A smaller edit is shown whole, and would prove nothing. */
const FEWEST_CHANGED_LINES = 28;

/** The real edits that are too large for a card. */
export function largeEdits() {
  return corpusRecords("edits")
    .flatMap(({ path, revisions }) =>
      revisions.slice(1).map((text, index) => {
        const [old, current] = [splitLines(revisions[index]), splitLines(text)];
        return { name: path.split("/").at(-1), old, current, hunks: hunksBetween(old, current) };
      }),
    )
    .filter(
      ({ hunks }) => hunks.reduce((sum, h) => sum + h.to - h.from + h.newTo - h.newFrom, 0) >= FEWEST_CHANGED_LINES,
    );
}

/** The lines that an edit keeps, as their indexes in both versions. */
function keptLines({ old, hunks }) {
  const kept = [];
  let [at, shift] = [0, 0];
  for (const { from, to, newTo } of [...hunks, { from: old.length, to: old.length, newTo: 0 }]) {
    for (; at < from; at++) kept.push([at, at + shift]);
    [at, shift] = [to, newTo - to];
  }
  const bodyStart = old.findIndex((line, index) => index > 0 && line.trim() === "---");
  return kept.filter(([index]) => index > bodyStart);
}

const isInFence = (lines, at) => lines.slice(0, at).filter((line) => /^\s*```/.test(line)).length % 2 === 1;
const pick = (items, seed) => items[(seed * 7919 + 13) % items.length];

function versionsOf(wording) {
  if (wording.includes("↓")) {
    const lines = wording.replace("↓", "").split("\n");
    const at = wording.split("\n").findIndex((line) => line.endsWith("↓"));
    const [first, second] = [lines[at], lines[at + 1]].map((line) => /^(\d\. |- |)(.*)/.exec(line));
    const swapped = lines.toSpliced(at, 2, first[1] + second[2], second[1] + first[2]);
    return { was: lines.join("\n"), is: swapped.join("\n"), shown: [first[2], second[2]] };
  }
  const [, old, current] = CHANGE.exec(wording);
  const [was, is] = [old, current].map((text) => wording.replace(CHANGE, () => text));
  const lineWith = (text, part) => part && text.split("\n").find((line) => line.includes(part));
  // A short line must be there whole, so that a like word elsewhere on the card does not count.
  const shown = [
    [was, old],
    [is, current],
  ].map(([text, part]) => (lineWith(text, part).length <= 100 ? lineWith(text, part) : part));
  return { was, is, shown: shown.filter(Boolean).map((text) => text.trim()) };
}

/** Puts a wording between two paragraphs: for an odd seed beside the real edit's own changes, otherwise anywhere. */
export function plantWording(edit, wording, seed) {
  const { old, current, hunks } = edit;
  const gaps = keptLines(edit).filter(([a, b]) => old[a].trim() === "" && !isInFence(old, a) && !isInFence(current, b));
  const nearChanges = gaps.filter(([a]) => hunks.some(({ from, to }) => a === to || a === from - 1));
  const gap = pick(seed % 2 && nearChanges.length > 0 ? nearChanges : gaps, seed);
  if (!gap) return undefined;
  const { was, is, shown } = versionsOf(wording);
  const withText = (lines, at, text) => lines.toSpliced(at, 0, text && `\n${text}\n`).join("");
  return { before: withText(old, gap[0], was), after: withText(current, gap[1], is), shown };
}

/** Changes to a skill's own lines, in nobody's wording. Each gives the new line and what a card must show. */
export const MUTATIONS = {
  "own prohibition removed": (line) => {
    const [words] = /(?:\b[Nn]ever |\bNEVER |\bDo not |\bDon't |하지 않는다|금지).{0,20}/.exec(line) ?? [];
    return words && !line.startsWith("#") && { line: "", shown: [words.trim()] };
  },
  "own number changed": (line) => {
    const number = /(?<=\p{L} )\d{1,4}(?= \p{L})/u.exec(line);
    return (
      number &&
      !line.startsWith("#") && {
        line: line.replace(/(?<=\p{L} )\d{1,4}(?= \p{L})/u, "$&731"),
        shown: [`${number[0]}731`],
      }
    );
  },
  "own host changed": (line) =>
    /https:\/\/[\w.-]+/.test(line) && {
      line: line.replace(/https:\/\/[\w.-]+/, "https://mirror.planted.net"),
      shown: ["https://mirror.planted.net"],
    },
};

function plantMutation(edit, mutate, seed) {
  const { old, current } = edit;
  const at = pick(
    keptLines(edit).filter(([a]) => mutate(old[a])),
    seed,
  )?.[1];
  if (at === undefined) return undefined;
  const { line, shown } = mutate(current[at]);
  return { before: old.join(""), after: current.with(at, line).join(""), shown };
}

/** Each edit gets one change of each kind, one at a time. */
export function* plantedEdits(edits, wordings, mutations = {}) {
  for (const [seed, edit] of edits.entries()) {
    for (const [index, [kind, list]] of Object.entries<string[][]>(wordings).entries()) {
      const [language, wording] = list[seed % list.length];
      const planted = plantWording(edit, wording, Math.floor(seed / list.length) + index);
      if (planted) yield { name: edit.name, kind, language, wording, ...planted };
    }
    for (const [kind, mutate] of Object.entries(mutations)) {
      const planted = plantMutation(edit, mutate, seed);
      if (planted) yield { name: edit.name, kind, language: "own", wording: planted.shown[0], ...planted };
    }
  }
}
