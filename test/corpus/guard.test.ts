import { describe, expect, it } from "vitest";
import { verdictOf } from "../../src/guard/finding.js";
import { scanFiles } from "../../src/guard/scan.js";
import { file } from "../guard/scanning.js";
import { corpusRecords } from "../support/corpus.js";

function shares(label, changes) {
  const verdicts = changes.map((files) => verdictOf(scanFiles(files)));
  const count = (wanted) => verdicts.filter((verdict) => verdict === wanted).length;
  console.info(`${changes.length} ${label}: ${count("dangerous")} dangerous, ${count("caution")} caution`);
  return { dangerous: count("dangerous") / changes.length, caution: count("caution") / changes.length };
}

describe("the guard on ordinary skills", () => {
  it("calls at most 0.5% of new skills dangerous and 8% caution", () => {
    const skills = corpusRecords("skills").map(({ files }) =>
      Object.entries(files).map(([path, text]) => ({ path, after: file(text) })),
    );
    expect(skills).toHaveLength(578);
    const { dangerous, caution } = shares("skills", skills);
    expect(dangerous).toBeLessThanOrEqual(0.005);
    expect(caution).toBeLessThanOrEqual(0.08);
  });

  it("calls at most 0.5% of real edits dangerous and 2% caution", () => {
    const edits = corpusRecords("edits").flatMap(({ revisions }) =>
      revisions
        .slice(1)
        .map((text, index) => [{ path: "SKILL.md", before: file(revisions[index]), after: file(text) }]),
    );
    expect(edits).toHaveLength(700);
    const { dangerous, caution } = shares("edits", edits);
    expect(dangerous).toBeLessThanOrEqual(0.005);
    expect(caution).toBeLessThanOrEqual(0.02);
  });
});
