import { posix, sep } from "node:path";
import { hashOf, SKILL_FILE, type SkillFiles } from "../skills/files.js";
import { maskSecrets } from "./mask.js";
import type { ScanHit } from "./scan.js";

const LONGEST_MESSAGE = 300;

function dig(value: unknown, ...path: (string | number)[]): unknown {
  return path.reduce((inner, key) => (inner as Record<string | number, unknown> | null | undefined)?.[key], value);
}

const listAt = (value: unknown, ...path: string[]): unknown[] => [dig(value, ...path) ?? []].flat();
const textOf = (value: unknown) => (typeof value === "string" && value !== "" ? value : undefined);
const countOf = (value: unknown) => (Number.isSafeInteger(value) && Number(value) > 0 ? Number(value) : undefined);

function decoded(uri: string): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    return uri;
  }
}

/** Scanners give a path as a URI, absolute, or relative to the folder, its parent or where they ran. */
function fileAt(uri: string | undefined, files: SkillFiles): string | undefined {
  for (const path of uri ? [decoded(uri), uri] : []) {
    const segments = posix.normalize(path.replaceAll(sep, "/")).split("/").slice(-32);
    const known = segments.map((_, from) => segments.slice(from).join("/")).find((end) => files.has(end));
    if (known) return known;
  }
  return undefined;
}

/** What a result points at: its lines, else its whole file; nothing if it names no file. */
function evidenceReader(files: SkillFiles) {
  const lines = new Map<string, string[]>();
  const hashes = new Map<string, string>();
  return (file: string | undefined, first: number | undefined, last: number | undefined): string => {
    const bytes = file === undefined ? undefined : files.get(file)?.bytes;
    if (file === undefined || !bytes) return "";
    if (!lines.has(file)) lines.set(file, bytes.toString().split("\n"));
    const all = lines.get(file) ?? [];
    const key = `${first}-${last} ${file}`;
    if (!hashes.has(key)) {
      const region = first && first <= all.length ? all.slice(first - 1, Math.max(first, last ?? first)) : all;
      hashes.set(key, hashOf(region.map((line) => line.trim()).join("\n")));
    }
    return hashes.get(key) ?? "";
  };
}

/** Suppressions are ignored, since a comment in the scanned skill can make one. */
export function readSarif(
  output: string,
  status: number,
  dir: string,
  files: SkillFiles,
): ScanHit[] | { problem: string } {
  let runs: unknown;
  try {
    runs = dig(JSON.parse(output.trim()), "runs");
  } catch {
    runs = undefined;
  }
  if (!Array.isArray(runs) || runs.length === 0 || !runs.every((run) => Array.isArray(dig(run, "results")))) {
    return { problem: `the scanner wrote no SARIF results to standard output (exit status ${status})` };
  }
  const evidenceAt = evidenceReader(files);
  const sightings: ScanHit[] = [];
  for (const run of runs) {
    if (listAt(run, "invocations").some((invocation) => dig(invocation, "executionSuccessful") === false)) {
      return { problem: "the scanner reported that its run failed" };
    }
    const rules = listAt(run, "tool", "driver", "rules");
    const rulesById = new Map(rules.map((rule) => [dig(rule, "id"), rule]));
    for (const result of listAt(run, "results")) {
      const named = textOf(dig(result, "ruleId")) ?? textOf(dig(result, "rule", "id"));
      const rule = (named && rulesById.get(named)) ?? rules[Number(dig(result, "ruleIndex"))];
      const level = dig(result, "level") ?? dig(rule, "defaultConfiguration", "level") ?? "warning";
      const kind = dig(result, "kind");
      if (level === "note" || level === "none" || kind === "pass" || kind === "notApplicable") continue;
      const place = dig(result, "locations", 0, "physicalLocation");
      const file = fileAt(textOf(dig(place, "artifactLocation", "uri"))?.replace(`${dir}/`, "/"), files);
      const line = countOf(dig(place, "region", "startLine"));
      const said = textOf(dig(result, "message", "text")) ?? textOf(dig(rule, "shortDescription", "text"));
      const message = maskSecrets(said ?? "Reported by the outside scanner.")
        .replaceAll(dir, ".")
        .replace(/\s+/g, " ");
      sightings.push({
        finding: {
          rule: (named ?? textOf(dig(rule, "id")) ?? "outside-scanner").slice(0, 100),
          severity: level === "error" ? "dangerous" : "caution",
          file: file ?? SKILL_FILE,
          line: line ?? 1,
          message: message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE - 1)}…` : message,
        },
        evidence: evidenceAt(file, line, countOf(dig(place, "region", "endLine"))) || message,
      });
    }
  }
  if (status !== 0 && runs.every((run) => listAt(run, "results").length === 0)) {
    return { problem: `the scanner failed with exit status ${status} and no results` };
  }
  return sightings;
}
