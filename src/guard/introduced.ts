import type { Finding } from "./finding.js";

export interface Sighting {
  finding: Finding;
  /** What was matched, without its position. */
  evidence: string;
}

const MOST_PER_RULE_AND_FILE = 5;

/** Each earlier sighting excuses one like it: in its own file if it is still there, otherwise wherever it moved. */
export function introduced(earlier: readonly Sighting[], now: readonly Sighting[]): Finding[] {
  if (earlier.length === 0) return now.map(({ finding }) => finding);
  const reviewed = new Map<string, { left: number; byFile: Map<string, number> }>();
  const keyOf = ({ finding, evidence }: Sighting) => `${finding.rule}\n${finding.severity}\n${evidence}`;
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
