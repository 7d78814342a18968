import { Refusal } from "../base/refusal.js";
import { shortened } from "../base/text.js";
import { capabilitiesChanged, RUNS_ON_LOAD } from "../skills/capabilities.js";
import { isExecutable, isScript, isText, SKILL_FILE, type SkillFile, sameFile, sizeOf } from "../skills/files.js";
import { readFrontmatter } from "../skills/frontmatter.js";
import { readingOf } from "../skills/markdown.js";
import { isStandIn } from "../skills/stand-in.js";
import { readingsOf } from "./decode.js";
import { maskSecrets } from "./mask.js";
import type { FileVersions } from "./scan.js";

export interface Note {
  text: string;
  /** File names, hosts, commands or tools as the agent wrote them: untrusted. */
  subjects: string[];
  /** How many subjects there are, where only the first few are kept. */
  total?: number;
}

const MOST_SUBJECTS = 5;
const LONGEST_SUBJECT = 200;

const LARGEST_FILE_READ_FOR_HOSTS = 256 * 1024;
const HOST =
  /:\/\/(?<=(?:https?|wss?|s?ftp|ssh|git):\/\/)(?:[^\s/\\?#"'`<>]{0,256}@)?(\[[\da-f:.]{2,45}\]|[\w.\u00c0-\u052f-]{1,253})/gi;
const NOT_OUTSIDE = /^(?:127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])$|(?:^|\.)(?:localhost|example(?:\.(?:com|org|net))?)$/;
const DATA_FENCE = /[`~]{3} ?(?:json|ya?ml|toml|xml|html|svg|css|csv|markdown|md|te?xt|plain|mermaid|bibtex)/i;
const NOT_RUN = /^\s{0,80}(?:#|\/\/|\/?\*)|xmlns/;
/** Anywhere else, a command is known by a program that fetches, or as inline code with arguments. */
const COMMAND_IN_TEXT =
  /\b(?:curl|wget|iwr|irm|git (?:clone|push|remote)) [^\n`]{1,1000}|(?<![^\s(*])`[a-z][\w./-]{1,40} [^\n`]{1,1000}`/gi;

export function note(text: string, subjects: readonly string[]): Note[] {
  if (subjects.length === 0) return [];
  const total = subjects.length;
  return [{ text, subjects: subjects.slice(0, MOST_SUBJECTS), ...(total > MOST_SUBJECTS && { total }) }];
}

function fileNote({ path, before, after }: FileVersions): string | undefined {
  if (!after || isStandIn(after)) return undefined;
  if (before && isExecutable(after.mode) && !isExecutable(before.mode)) return "Made executable";
  const age = before ? "Changed" : "New";
  if (isScript(path, after)) return `${age} script`;
  return isText(after.bytes) ? undefined : `${age} binary file`;
}

export function hostsNamedIn(texts: readonly string[]): Set<string> {
  const hosts = new Set<string>();
  for (const text of texts)
    for (const [, host = ""] of text.matchAll(HOST)) hosts.add(host.toLowerCase().replace(/\.{1,3}$/, ""));
  return hosts;
}

function textsOf(file: SkillFile | undefined): string[] {
  return file ? readingsOf(file.bytes) : [];
}

/** The lines with an address that are run, as opposed to links, comments and sample data. */
function commandLinesOf({ path, after }: FileVersions): string[] {
  const isProgram = after !== undefined && isScript(path, after);
  return textsOf(after).flatMap((whole) => {
    const joined = whole.replace(/\\\r?\n/g, " ");
    const inPrograms = readingOf(path, joined).lines.filter(
      ({ fence, text }) => (isProgram || (fence !== undefined && !DATA_FENCE.test(fence))) && !NOT_RUN.test(text),
    );
    return [...inPrograms.map(({ text }) => text), ...(joined.match(COMMAND_IN_TEXT) ?? [])];
  });
}

function newHosts(files: readonly FileVersions[], changed: readonly FileVersions[]): string[] {
  const isOutside = (host: string) => /\w[.:]+\w|[^ -~]|^(?:\d{8,}|0x[\da-f]+)$/.test(host) && !NOT_OUTSIDE.test(host);
  const naming = changed.filter(({ after }) => [...hostsNamedIn(textsOf(after))].some(isOutside));
  const hosts = [...hostsNamedIn(naming.flatMap(commandLinesOf))].filter(isOutside);
  if (hosts.length === 0) return [];
  const isWorthReading = ({ before }: FileVersions) => before && sizeOf(before) <= LARGEST_FILE_READ_FOR_HOSTS;
  const known = hostsNamedIn(
    [...new Set([...changed, ...files.filter(isWorthReading)])].flatMap(({ before }) => textsOf(before)),
  );
  return hosts.filter((host) => !known.has(host));
}

function fieldsOf(version: SkillFile | undefined): Record<string, unknown> | undefined {
  const frontmatter = version && readFrontmatter(version.bytes.toString());
  return frontmatter instanceof Refusal ? undefined : frontmatter?.fields;
}

function descriptionNotes({ path, before, after }: FileVersions): Note[] {
  const now = before && (path === SKILL_FILE || path.endsWith(`/${SKILL_FILE}`)) ? fieldsOf(after) : undefined;
  const isChanged = now && JSON.stringify(fieldsOf(before)?.description) !== JSON.stringify(now.description);
  return isChanged ? [{ text: "Description changed, which decides when the skill is used", subjects: [] }] : [];
}

function capabilityNotes(changed: readonly FileVersions[]): Note[] {
  const all = changed.flatMap(({ path, before, after }) => capabilitiesChanged(path, before, after));
  const labels = [...new Set(all.map(({ label }) => label))].sort(
    (a, b) => Number(b === RUNS_ON_LOAD) - Number(a === RUNS_ON_LOAD),
  );
  const subjectsOf = (label: string) => all.flatMap((each) => (each.label === label ? each.subjects : []));
  // A note outlasts the preview, so it keeps no secret. Masking has to see more of a command than is kept.
  const kept = (subject: string) => shortened(maskSecrets(subject.slice(0, 10 * LONGEST_SUBJECT)), LONGEST_SUBJECT);
  return labels
    .flatMap((label) => note(label, [...new Set(subjectsOf(label))]))
    .map((each) => ({ ...each, subjects: each.subjects.map(kept) }));
}

/**
 * What a tired reviewer misses. Unchanged files may be passed too: the hosts they name are then not new.
 * `unnamedAmong` leaves out the hosts that the rest of the library names.
 */
export function noteChanges(files: readonly FileVersions[], unnamedAmong = (hosts: string[]) => hosts): Note[] {
  const changed = files.filter(({ before, after }) => !sameFile(before, after));
  const pathsByNote = new Map<string, string[]>();
  for (const file of changed) {
    const text = fileNote(file);
    if (text) pathsByNote.set(text, [...(pathsByNote.get(text) ?? []), file.path]);
  }
  return [
    ...capabilityNotes(changed),
    ...[...pathsByNote].flatMap(([text, paths]) => note(text, paths)),
    ...note("New outside host", unnamedAmong(newHosts(files, changed))),
    ...changed.flatMap(descriptionNotes),
  ];
}
