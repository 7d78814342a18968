import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { attempt } from "../base/fault.js";
import { quoted } from "../base/refusal.js";
import { hostsNamedIn } from "../guard/notes.js";
import { nameOf } from "../skills/edit.js";
import { hasScriptName, isText, MAX_FILE_BYTES, sizeOf } from "../skills/files.js";
import { kindOf } from "../skills/kinds.js";
import { isMarkdown } from "../skills/markdown.js";
import { holds } from "../skills/paths.js";
import type { SkillStore } from "../skills/store.js";
import type { CataloguedSkill, Library } from "./check.js";
import { comparableName, wordsIn } from "./check.js";

const REMEMBERED_MS = 10 * 60_000;
/** Reading a large store at once would hold up the agent. What is left out goes by its name, and is read next time. */
const READING_BUDGET_MS = 100;

const catalogues = new WeakMap<SkillStore, Map<string, CataloguedSkill & { readAt: number }>>();

interface Around {
  store: SkillStore;
  /** The folders that the change itself touches. */
  changed: readonly string[];
  /** By their names: the other stores that an agent loads together with this one. */
  others?: ReadonlyMap<string, SkillStore>;
  /** Nothing outside the store is looked at. */
  isConfined?: boolean;
  /** The paths in the store that waiting changes would add. */
  waiting?(): string[];
}

/** What lies around the skill in `folder`, as it is on the disk now. */
export function libraryAround(
  folder: string,
  { store, changed, others = new Map(), isConfined, waiting }: Around,
): Library {
  const neighbours = () =>
    [["", store] as const, ...others].flatMap(([name, each]) =>
      attempt(() => each.index.all(), [])
        .filter((other) => each !== store || !changed.includes(other))
        .map((other) => ({ store: each, folder: other, label: name ? `${name}:${other}` : other })),
    );
  const isAt = (from: string, path: string) =>
    (!isConfined || holds(store.root, join(from, path))) && existsSync(`${from}/${path}`);
  let known: ReturnType<typeof neighbours> | undefined;
  const skills = () => {
    known ??= neighbours().filter((each) => each.store.unit === "skill");
    return known;
  };
  function* textsOf(isWanted: (path: string) => boolean) {
    for (const each of neighbours()) {
      const { isFile, isPersonal, noun } = kindOf(each.store.itemAt(each.folder));
      // What a memory says of a skill is history, and its name may be personal.
      if (isPersonal) continue;
      const label = `the ${noun} ${quoted(isFile ? nameOf(each.folder) : each.label)}`;
      const files = attempt(() => [...each.store.read(each.folder).files], []);
      const readable = files.filter(([path, file]) => (isFile || isWanted(path)) && sizeOf(file) <= MAX_FILE_BYTES);
      const texts = readable.map(([, file]) => attempt(() => (isText(file.bytes) ? file.bytes.toString() : ""), ""));
      yield { label, text: texts.join("\n") };
    }
  }
  return {
    leadsSomewhere: (path) =>
      [store.placeOf(folder), join(store.root, folder)].some((from) => isAt(from, path)) ||
      isAt(store.root, posix.join(folder, path)) ||
      (waiting?.().includes(posix.join(folder, path)) ?? false),
    hasFile: (path) =>
      // Every skill has a SKILL.md and many have a README, so a name alone shows nothing.
      /\w\//.test(path) &&
      !path.startsWith("../") &&
      ((waiting?.().some((each) => each.endsWith(`/${posix.normalize(path)}`)) ?? false) ||
        // A skill in a repository names that repository's files from its top.
        ["", "..", "../.."].some((above) => isAt(join(store.root, above), path)) ||
        skills().some((each) => isAt(join(each.store.root, each.folder), path))),
    otherTexts: () => textsOf(isMarkdown),
    unnamedAmong(hosts) {
      if (hosts.length === 0) return hosts;
      const deadline = performance.now() + READING_BUDGET_MS;
      let unnamed = hosts;
      for (const { text } of textsOf((path) => isMarkdown(path) || hasScriptName(path))) {
        const named = hostsNamedIn([text]);
        unnamed = unnamed.filter((host) => !named.has(host));
        if (unnamed.length === 0 || performance.now() > deadline) break;
      }
      return unnamed;
    },
    jobsUsing: (name) => store.format.records.jobsUsing(name),
    otherSkills() {
      const deadline = performance.now() + READING_BUDGET_MS;
      return skills().map((each) => ({ ...catalogued(each.store, each.folder, deadline), label: each.label }));
    },
    indexedLength: store.format.indexedLength,
  };
}

function catalogued(store: SkillStore, folder: string, deadline: number): CataloguedSkill {
  const catalogue = catalogues.get(store) ?? new Map();
  catalogues.set(store, catalogue);
  const known = catalogue.get(folder) ?? {
    label: folder,
    names: [comparableName(nameOf(folder))],
    words: new Set(),
    readAt: 0,
  };
  if (Date.now() - known.readAt < REMEMBERED_MS || performance.now() > deadline) return known;
  const { name = nameOf(folder), description = "" } = attempt(() => store.headingOf(folder), {});
  const names = [...new Set([nameOf(folder), name].map(comparableName))];
  catalogue.set(folder, { label: folder, names, words: wordsIn(description), readAt: Date.now() });
  return catalogue.get(folder);
}
