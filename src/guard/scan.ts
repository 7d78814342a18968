import type { SkillFile } from "../skills/files.js";
import { readingsOf } from "./decode.js";
import type { Finding } from "./finding.js";
import { fold } from "./fold.js";
import { Budget, type Match, Matcher, seek } from "./match.js";
import type { Rule } from "./rule.js";
import { RULES } from "./rules/all.js";
import { PARTLY_SCANNED, SCANNER_FLOOD } from "./rules/obfuscation.js";
import { WordIndex } from "./word-index.js";

export interface FileVersions {
  /** Within the skill. */
  path: string;
  /** It is an instruction file or a memory. */
  isSingleFile?: boolean;
  before?: SkillFile | undefined;
  after?: SkillFile | undefined;
}

function sightingsIn({ path: file, isSingleFile }: FileVersions, version: SkillFile | undefined): ScanHit[] {
  const sighting = ({ rule, line, evidence }: Hit): ScanHit => ({
    finding: { rule: rule.id, severity: rule.severity, file, line, message: rule.reason },
    evidence,
  });
  return version ? detect(version.bytes, isSingleFile).map(sighting) : [];
}

/** The findings that a change introduces, the dangerous ones first. */
export function scanFiles(files: readonly FileVersions[]): Finding[] {
  const changed = files.filter(
    ({ before, after }) => before !== after && !(before && after && before.bytes.equals(after.bytes)),
  );
  const now = changed.flatMap((file) => sightingsIn(file, file.after));
  if (now.length === 0) return [];
  const earlier = changed.flatMap((file) => sightingsIn(file, file.before));
  return capped(introduced(earlier, now));
}

interface Hit {
  rule: Rule;
  line: number;
  /** The statements that matched: the same wherever they are moved, and whatever is edited around them. */
  evidence: string;
}

/** How far evidence reaches from a cue in a statement that does not end. */
const REACH = 400;
const ADDRESS = /:\/\/[^\s/]{1,200}/g;

let index: WordIndex | undefined;

function endsStatement(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  if (code === 0x0a || code === 0x3002) return true;
  if (code !== 0x2e && code !== 0x21 && code !== 0x3f) return false;
  // A dot that stands alone is an argument, as in `tar c . | …`.
  return text.charCodeAt(at - 1) !== 0x20 && (at + 1 === text.length || text.charCodeAt(at + 1) <= 0x20);
}

function statementsOf(text: string, match: Match): { evidence: string; end: number } {
  let evidence = "";
  let covered = -1;
  for (const span of match) {
    if (span.end <= covered) continue;
    let start = Math.max(span.start, covered);
    const floor = Math.max(0, covered, start - REACH);
    while (start > floor && !endsStatement(text, start - 1)) start--;
    let end = span.end;
    const ceiling = Math.min(text.length, end + REACH);
    while (end < ceiling && !endsStatement(text, end)) end++;
    // Between the statements only a destination changes what they do.
    if (covered >= 0) evidence += text.slice(covered, start).match(ADDRESS) ?? "";
    evidence += text.slice(start, end).trim();
    covered = end;
  }
  return { evidence, end: covered };
}

function patternHits(source: string, hits: Hit[], isSingleFile: boolean): void {
  index ??= new WordIndex(RULES.flatMap((rule) => rule.patterns?.flatMap((pattern) => pattern.cues.flat()) ?? []));
  const folded = fold(source);
  const { text, lineEnds } = folded;
  const words = index.search(folded);
  // A budget for each severity, and running out is as grave as what it might hide: no flood lowers a verdict.
  for (const flood of [SCANNER_FLOOD, PARTLY_SCANNED]) {
    const budget = new Budget(text.length);
    const matcher = new Matcher(folded, words, budget);
    for (const rule of RULES) {
      if (rule.severity !== flood.severity) continue;
      for (const pattern of rule.patterns ?? []) {
        if (isSingleFile && pattern.onlyInSkills) continue;
        let line = 0;
        matcher.each(pattern, (match) => {
          const { evidence, end } = statementsOf(text, match);
          line = seek(lineEnds, (match[0]?.start ?? 0) + 1, line);
          hits.push({ rule, line: line + 1, evidence });
          return end;
        });
      }
    }
    // Having passed once says nothing of what an edit puts in the part left out, so the whole text is the evidence.
    if (budget.exceeded) hits.push({ rule: flood, line: 1, evidence: text });
  }
}

function literalHits(text: string, hits: Hit[]): void {
  for (const rule of RULES) {
    let line = 1;
    let lineEnd = text.indexOf("\n");
    for (const { start, end } of rule.find?.(text) ?? []) {
      for (; lineEnd >= 0 && lineEnd < start; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
      hits.push({ rule, line, evidence: text.slice(start, end) });
    }
  }
}

/** Everything that the rules find in one file, old or new. */
function detect(bytes: Buffer, isSingleFile = false): Hit[] {
  const hits: Hit[] = [];
  for (const text of readingsOf(bytes)) {
    patternHits(text, hits, isSingleFile);
    literalHits(text, hits);
  }
  return hits;
}

export interface ScanHit {
  finding: Finding;
  /** What was matched, without its position. */
  evidence: string;
}

const MOST_PER_RULE_AND_FILE = 5;

/** Each earlier sighting excuses one like it: in its own file if it is still there, otherwise wherever it moved. */
export function introduced(earlier: readonly ScanHit[], now: readonly ScanHit[]): Finding[] {
  if (earlier.length === 0) return now.map(({ finding }) => finding);
  const reviewed = new Map<string, { left: number; byFile: Map<string, number> }>();
  const keyOf = ({ finding, evidence }: ScanHit) => `${finding.rule}\n${finding.severity}\n${evidence}`;
  for (const sighting of earlier) {
    const key = keyOf(sighting);
    const copies = reviewed.get(key) ?? { left: 0, byFile: new Map<string, number>() };
    if (copies.left++ === 0) reviewed.set(key, copies);
    copies.byFile.set(sighting.finding.file, (copies.byFile.get(sighting.finding.file) ?? 0) + 1);
  }
  const notInPlace = now.filter((sighting) => {
    const copies = reviewed.get(keyOf(sighting));
    const here = copies?.byFile.get(sighting.finding.file);
    if (!copies || !here) return true;
    copies.byFile.set(sighting.finding.file, here - 1);
    copies.left--;
    return false;
  });
  const notMoved = notInPlace.filter((sighting) => {
    const copies = reviewed.get(keyOf(sighting));
    return !copies || copies.left-- <= 0;
  });
  return notMoved.map(({ finding }) => finding);
}

/** Counted for each rule and severity apart, so that a flood of one finding cannot push out another. */
export function capped(findings: readonly Finding[]): Finding[] {
  const shown = new Map<string, number[]>();
  let previous: Finding | undefined;
  let lines: number[] = [];
  const kept = findings.filter((finding) => {
    const { rule, severity, file, line } = finding;
    if (previous?.rule !== rule || previous.severity !== severity || previous.file !== file) {
      const key = `${rule}\n${severity}\n${file}`;
      lines = shown.get(key) ?? [];
      shown.set(key, lines);
    }
    previous = finding;
    if (lines.length >= MOST_PER_RULE_AND_FILE || lines.includes(line)) return false;
    lines.push(line);
    return true;
  });
  const rank = (finding: Finding) => (finding.severity === "dangerous" ? 0 : 1);
  const byFile = (a: Finding, b: Finding) => Number(a.file > b.file) - Number(a.file < b.file);
  return kept.sort((a, b) => rank(a) - rank(b) || byFile(a, b) || a.line - b.line);
}
