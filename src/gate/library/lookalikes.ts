import { likeness } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { skillStoresOf } from "../../config/store-lookup.js";
import type { Note } from "../../guard/notes.js";
import { nameOf } from "../../skills/edit.js";
import { kindOf } from "../../skills/kinds.js";
import type { Gate, Store } from "../gate.js";

interface Known {
  folder: string;
  name: string;
  words: Set<string>;
  readAt: number;
}

const REMEMBERED_MS = 10 * 60_000;
// Reading a large store at once would hold up taps. What is left out is read for the next card.
const READING_BUDGET_MS = 30;
const ALIKE_NAMES = 0.8;
const ALIKE_DESCRIPTIONS = 0.7;
const FEWEST_WORDS = 5;

const catalogs = new WeakMap<Store, Map<string, Known>>();

/** The skills that a new one would shadow or nearly repeat, as the stores are now. */
export function lookalikeNotes(gate: Gate, own: Store, change: Change): Note[] {
  const created = change.edit
    .filter((item) => item.kind === "create" && !kindOf(item).isFile)
    .map(({ folder }) => folder);
  if (created.length === 0) return [];
  const names = [...created.map(nameOf), ...(change.review.name ? [change.review.name] : [])].map(comparable);
  const words = wordsOf(change.review.description);
  const deadline = performance.now() + READING_BUDGET_MS;
  const [shadowed, resembled]: [string[], string[]] = [[], []];

  // No agent loads the skills of two projects.
  for (const store of skillStoresOf(gate).filter(({ project }) => !project || project.dir === own.project?.dir)) {
    const isOwn = store.name === change.store;
    for (const { folder, name, words: theirs } of catalogOf(store, isOwn ? deadline : 0)) {
      if (isOwn && change.edit.some((skill) => skill.folder === folder)) continue;
      const shown = isOwn ? folder : `${store.name}:${folder}`;
      if (names.includes(name) || names.includes(comparable(nameOf(folder)))) shadowed.push(shown);
      else if (isOwn && (names.some((each) => areAlike(each, name)) || sharedPart(words, theirs) >= ALIKE_DESCRIPTIONS))
        resembled.push(shown);
    }
  }
  const notes = [
    { text: "Has the name of an existing skill", subjects: shadowed },
    { text: "Closely resembles", subjects: resembled },
  ];
  return notes.filter(({ subjects }) => subjects.length > 0);
}

function catalogOf(store: Store, deadline: number): Known[] {
  const earlier = catalogs.get(store);
  const now = Date.now();
  const known = store.skills.index.all().map((folder): Known => {
    const cached = earlier?.get(folder);
    if (cached && now - cached.readAt < REMEMBERED_MS) return cached;
    if (performance.now() > deadline)
      return cached ?? { folder, name: comparable(nameOf(folder)), words: new Set(), readAt: 0 };
    const { name = nameOf(folder), description } = store.skills.headingOf(folder);
    return { folder, name: comparable(name), words: wordsOf(description), readAt: now };
  });
  catalogs.set(store, new Map(known.map((skill) => [skill.folder, skill])));
  return known;
}

function comparable(name: string): string {
  return name.normalize("NFKC").toLowerCase();
}

function areAlike(a: string, b: string): boolean {
  return Math.abs(a.length - b.length) <= a.length / 2 && likeness(` ${a} `, ` ${b} `) >= ALIKE_NAMES;
}

function wordsOf(description = ""): Set<string> {
  return new Set(description.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{N}]{3,}/gu));
}

function sharedPart(a: Set<string>, b: Set<string>): number {
  if (a.size < FEWEST_WORDS || b.size < FEWEST_WORDS) return 0;
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  return (2 * shared) / (a.size + b.size);
}
