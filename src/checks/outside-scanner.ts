import type { Finding } from "../guard/finding.js";
import { readSarif } from "../guard/sarif.js";
import { capped, introduced, type ScanHit } from "../guard/scan.js";
import type { SkillFiles } from "../skills/files.js";
import { runOutside, withCopies, withoutTokens } from "./outside-command.js";

type Problem = { problem: string };

const TIME_LIMIT_MS = 60_000;
function scanCopy(
  command: readonly string[],
  { name, tokens }: { name: string; tokens?: readonly string[] },
  files: SkillFiles,
  deadline: number,
) {
  return withCopies(name, [files], async ([dir = ""], cwd): Promise<ScanHit[] | Problem> => {
    const filled = command.map((argument) => argument.split("{dir}").join(dir));
    const result = await runOutside(filled, {
      cwd,
      env: withoutTokens(tokens),
      timeLimitMs: Math.max(0, deadline - performance.now()),
    });
    if ("problem" in result) return { problem: `the scanner ${result.problem}; check guard.command` };
    return readSarif(result.output, result.status, dir, files);
  });
}

/** The time limit covers both runs: the skill as proposed and, if that finds anything, the skill as it is. */
export async function runOutsideScanner(
  command: readonly string[],
  skill: { name: string; before: SkillFiles; after: SkillFiles; tokens?: readonly string[] },
  timeLimitMs = TIME_LIMIT_MS,
): Promise<{ findings: Finding[] } | Problem> {
  if (skill.after.size === 0) return { findings: [] };
  const deadline = performance.now() + timeLimitMs;
  try {
    const now = await scanCopy(command, skill, skill.after, deadline);
    if ("problem" in now) return now;
    const needsBaseline = now.length > 0 && skill.before.size > 0;
    const earlier = needsBaseline ? await scanCopy(command, skill, skill.before, deadline) : [];
    // Without a baseline every finding counts: "not scanned" would let a dangerous one into the queue.
    return { findings: capped(introduced("problem" in earlier ? [] : earlier, now)) };
  } catch (error) {
    return { problem: `the scanner could not be run (${(error as NodeJS.ErrnoException).code ?? String(error)})` };
  }
}
