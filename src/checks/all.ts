import { shortened } from "../base/text.js";
import type { CheckResult } from "../changes/review.js";
import type { BUILT_IN_CHECKS } from "../config/schema.js";
import { maskSecrets } from "../guard/mask.js";
import { isText, MAX_FILE_BYTES, type SkillFiles, sameFile, sizeOf } from "../skills/files.js";
import type { IsOwn } from "../skills/own-files.js";
import { isStandIn } from "../skills/stand-in.js";
import { artefact } from "./artefact.js";
import type { Check, CheckSubject, WrittenFile } from "./check.js";
import { growth } from "./growth.js";
import { overlap } from "./overlap.js";
import { precedent } from "./precedent.js";
import { references } from "./references.js";
import { syntax } from "./syntax.js";

export const BUILT_IN = { syntax, artefact, references, overlap, growth, precedent } satisfies Record<
  (typeof BUILT_IN_CHECKS)[number],
  Check
>;

const MOST_OF_A_CHECK = 5;
const LONGEST_MESSAGE = 400;

/** `shown` gives a file's path as the change shows it. */
export type Checked = CheckSubject & { shown(path: string): string };

/** One entry for each problem, failures first, and one for each check that found none. */
export async function runChecks(subjects: readonly Checked[], checks: Record<string, Check> = BUILT_IN) {
  const results: CheckResult[] = [];
  for (const [name, check] of Object.entries(checks)) {
    const found: CheckResult[] = [];
    for (const subject of subjects) {
      for (const { file, message, ...problem } of await check(subject)) {
        const safe = shortened(maskSecrets(message), LONGEST_MESSAGE).toWellFormed();
        found.push({ name, ...problem, message: safe, ...(file && { file: subject.shown(file) }) });
      }
    }
    found.sort((a, b) => Number(a.status === "warning") - Number(b.status === "warning"));
    results.push(
      ...(found.length > 0 ? found.slice(0, MOST_OF_A_CHECK) : [{ name, status: "passed" as const, message: "" }]),
    );
  }
  return results;
}

export function writtenBetween(before: SkillFiles, after: SkillFiles, isConfidential: IsOwn): WrittenFile[] {
  return [...after].flatMap(([path, file]) => {
    const old = before.get(path);
    if (old === file || sizeOf(file) > MAX_FILE_BYTES || isStandIn(file)) return [];
    if (sameFile(old, file) || !isText(file.bytes)) return [];
    const was = old && (isText(old.bytes) ? old.bytes.toString() : "");
    return { path, was, text: file.bytes.toString(), file, isConfidential: isConfidential(path, file) };
  });
}
