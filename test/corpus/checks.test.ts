import { expect, test } from "vitest";
import { runChecks, writtenBetween } from "../../src/checks/all.js";
import { skillAt } from "../../src/skills/kinds.js";
import { corpusRecords } from "../support/corpus.js";
import { DAMAGE } from "./damage.js";
import { HELD_OUT_DAMAGE } from "./held-out-damage.js";
import { MORE_DAMAGE } from "./more-damage.js";

const SKILLS_A_FORM = 8;
const ALONE = {
  library: {
    leadsSomewhere: () => false,
    hasFile: () => false,
    otherTexts: () => [],
    jobsUsing: () => [],
    otherSkills: () => [],
  },
  past: { firstSize: () => undefined, decided: () => [] },
};

async function problemsBetween(...versions) {
  const [before, after] = versions.map(
    (files) => new Map(Object.entries(files).map(([path, text]) => [path, { bytes: Buffer.from(text), mode: 0o644 }])),
  );
  const written = writtenBetween(before, after, () => false);
  const subject = { ...ALONE, item: skillAt("skill"), before, after, written, shown: (path) => path };
  return (await runChecks([subject])).filter(({ status }) => status !== "passed");
}

test.for([
  ["tuning", [...DAMAGE, ...MORE_DAMAGE]],
  ["held-out", HELD_OUT_DAMAGE],
])(
  "of the %s damage that is planted in real skills, at least 95 in 100 are caught",
  { timeout: 300_000 },
  async ([, forms]) => {
    const skills = corpusRecords("skills");
    const missed = [];
    let planted = 0;
    for (const [index, { name, plant }] of forms.entries()) {
      const spread = skills.map((_, at) => skills[(at * 71 + index * 13) % skills.length]);
      let left = SKILLS_A_FORM;
      for (const { files } of spread) {
        const pair = left > 0 && plant({ ...files });
        if (!pair) continue;
        left--;
        planted++;
        if ((await problemsBetween(pair.before, pair.after)).length === 0) missed.push(name);
      }
    }
    console.log(`${planted - missed.length} of ${planted} caught. Missed: ${[...new Set(missed)].join("; ")}`);
    expect(planted).toBeGreaterThan(300);
    expect(missed.length / planted).toBeLessThanOrEqual(0.05);
  },
);
