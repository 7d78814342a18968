import { expect, test } from "vitest";
import { splitLines } from "../../src/base/text.js";
import { hunksBetween } from "../../src/changes/diff.js";
import { allOpen, decideAll, propose } from "../../src/gate/index.js";
import { corpusRecords } from "../support/corpus.js";
import { Sandbox } from "../support/sandbox.js";

/**
 * Each stretch of two or more revisions in a row that add lines, with every addition made anew against the first text, as
 * by an agent that cannot see what waits. What a revision rewrites besides is left out.
 */
function* runsOfAdditions(revisions) {
  for (let start = 0; start < revisions.length - 2; start += 1) {
    const base = splitLines(revisions[start]);
    const proposals = [];
    for (let at = start + 1; at < revisions.length && proposals.length < 6; at++) {
      const [before, after] = [revisions[at - 1], revisions[at]].map(splitLines);
      const added = hunksBetween(before, after).filter(({ from, to }) => from === to);
      if (added.length === 0) break;
      const earlier = hunksBetween(base, before);
      const inBase = (line) => {
        const last = earlier.findLast(({ newFrom }) => newFrom < line);
        return last ? last.to + Math.max(0, line - last.newTo) : line;
      };
      proposals.push(
        added.reduceRight(
          (text, { from, newFrom, newTo }) => text.toSpliced(inBase(from), 0, ...after.slice(newFrom, newTo)),
          base,
        ),
      );
    }
    if (proposals.length < 2) continue;
    yield { base, proposals };
    start += proposals.length - 1;
  }
}

test("real additions that wait together land by Apply all, with every line", async () => {
  const tally = { runs: 0, waiting: 0, landed: 0, conflicts: 0, keptApart: 0 };
  for (const { base, proposals } of corpusRecords("edits").flatMap(({ revisions }) => [
    ...runsOfAdditions(revisions),
  ])) {
    const sandbox = new Sandbox({}, { "skill/SKILL.md": base.join("") });
    const gate = await sandbox.gate();
    const texts = new Map();
    for (const lines of proposals) {
      const { status, id } = await propose(
        gate,
        { action: "edit", name: "skill", content: lines.join("") },
        { origin: "cli" },
      );
      if (status === "pending") texts.set(id, lines);
    }

    const outcomes = await decideAll(gate, "apply", allOpen(gate), { by: { name: "owner", via: "cli" } });

    const live = new Set(sandbox.read("skill/SKILL.md").split(/\r?\n/));
    for (const { id, state } of outcomes) {
      tally[state === "applied" ? "landed" : state === "conflict" ? "conflicts" : "keptApart"]++;
      if (state === "applied")
        expect(texts.get(id).filter((line) => !live.has(line.replace(/\r?\n$/, "")))).toEqual([]);
    }
    tally.runs++;
    tally.waiting += outcomes.length;
  }
  console.info(tally);
  expect(tally.waiting).toBeGreaterThan(50);
  expect(tally.landed / tally.waiting).toBeGreaterThanOrEqual(0.95);
}, 300_000);
