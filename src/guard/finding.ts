export interface Finding {
  rule: string;
  severity: "dangerous" | "caution";
  file: string;
  line: number;
  message: string;
  /** `guard.allow` names this rule for this skill: it is shown, and does not count. */
  allowed?: true;
}

export type Verdict = "clear" | "caution" | "dangerous";

export function verdictOf(findings: readonly Finding[]): Verdict {
  const counted = findings.filter((finding) => !finding.allowed);
  if (counted.some((finding) => finding.severity === "dangerous")) return "dangerous";
  return counted.length > 0 ? "caution" : "clear";
}

/** Each rule's first finding, so that many of one kind cannot hide the only one of another. */
export function firstOfEachRule(findings: readonly Finding[]): Finding[] {
  const firsts = new Map<string, Finding>();
  for (const finding of findings) {
    const key = `${finding.rule} ${finding.severity} ${finding.allowed}`;
    if (!firsts.has(key)) firsts.set(key, finding);
  }
  return [...firsts.values()];
}
