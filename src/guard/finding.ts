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
