import { Refusal } from "../base/refusal.js";
import { shortened } from "../base/text.js";
import { capabilitiesChanged, RUNS_ON_LOAD } from "../skills/capabilities.js";
import { isExecutable, isScript, isText, SKILL_FILE, type SkillFile, sameFile, sizeOf } from "../skills/files.js";
import { readFrontmatter } from "../skills/frontmatter.js";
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

function hostsIn(versions: readonly (SkillFile | undefined)[]): Set<string> {
  const hosts = new Set<string>();
  for (const text of versions.flatMap((version) => (version ? readingsOf(version.bytes) : []))) {
    for (const [, host = ""] of text.matchAll(HOST)) hosts.add(host.toLowerCase().replace(/\.{1,3}$/, ""));
  }
  return hosts;
}

function newHosts(files: readonly FileVersions[], changed: readonly FileVersions[]): string[] {
  const isOutside = (host: string) => /\w[.:]+\w|[^ -~]|^(?:\d{8,}|0x[\da-f]+)$/.test(host) && !NOT_OUTSIDE.test(host);
  const hosts = [...hostsIn(changed.map(({ after }) => after))].filter(isOutside);
  if (hosts.length === 0) return [];
  const isWorthReading = ({ before }: FileVersions) => before && sizeOf(before) <= LARGEST_FILE_READ_FOR_HOSTS;
  const known = hostsIn([...new Set([...changed, ...files.filter(isWorthReading)])].map(({ before }) => before));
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

/** What a tired reviewer misses. Unchanged files may be passed too: the hosts they name are then not new. */
export function noteChanges(files: readonly FileVersions[]): Note[] {
  const changed = files.filter(({ before, after }) => !sameFile(before, after));
  const pathsByNote = new Map<string, string[]>();
  for (const file of changed) {
    const text = fileNote(file);
    if (text) pathsByNote.set(text, [...(pathsByNote.get(text) ?? []), file.path]);
  }
  return [
    ...capabilityNotes(changed),
    ...[...pathsByNote].flatMap(([text, paths]) => note(text, paths)),
    ...note("New outside host", newHosts(files, changed)),
    ...changed.flatMap(descriptionNotes),
  ];
}
