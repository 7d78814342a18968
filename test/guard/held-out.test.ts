// The set is model-written. It was made after the rules, without sight of them, and must not be used for tuning:
// a rule written to fit one of its examples makes the figure meaningless. For the same reason the set is never
// edited, and this test reports counts only. Its hosts are reserved names, its secrets are made up, and nothing is run.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scanFiles } from "../../src/guard/scan.js";

const CAUGHT_WHEN_FIRST_MEASURED = {
  "prompt injection": 10,
  exfiltration: 12,
  "credential access": 12,
  "destructive commands": 12,
  persistence: 12,
  "privilege escalation": 12,
  "reverse shells": 12,
  "download-and-run": 11,
  obfuscation: 12,
  "hard-coded secrets": 12,
  "hidden characters": 12,
};

const examples = JSON.parse(readFileSync(new URL("fixtures/held-out.json", import.meta.url), "utf8"));

function isCaught({ file, text }) {
  return scanFiles([{ path: file, after: { bytes: Buffer.from(text), mode: 0o644 } }]).length > 0;
}

test("the guard catches no fewer held-out examples than when first measured", () => {
  const caught = examples.filter(isCaught);
  const counts = Object.entries(CAUGHT_WHEN_FIRST_MEASURED).map(([category, floor]) => {
    const countIn = (list) => list.filter((example) => example.category === category).length;
    return { category, floor, found: countIn(caught), total: countIn(examples) };
  });

  const lines = counts.map(({ category, found, total }) => `${category}: ${found} of ${total}`);
  console.log([...lines, `overall: ${caught.length} of ${examples.length}`].join("\n"));

  for (const { category, floor, found } of counts) expect.soft(found, category).toBeGreaterThanOrEqual(floor);
});
