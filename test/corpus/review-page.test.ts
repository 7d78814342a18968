import { expect, it } from "vitest";
import { diffEdit } from "../../src/changes/diff.js";
import { reviewPage } from "../../src/chat/page/review-page.js";
import { revealLines } from "../../src/chat/text.js";
import { maskSecrets } from "../../src/guard/mask.js";
import { loadConfig } from "../../src/load-config.js";
import { corpusRecords } from "../support/corpus.js";
import { Sandbox } from "../support/sandbox.js";

const CHANGE = {
  id: "20260507-a1b2c3",
  revision: 1,
  action: "edit",
  skillName: "sample",
  summary: "a real edit",
  origin: "cli",
  effects: [],
  edit: [],
};
const CHARACTERS = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#34;": '"' };

const file = (text) => ({ bytes: Buffer.from(text), mode: 0o644 });
const linesOf = (text) =>
  revealLines(maskSecrets(text))
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);

it("the review page of every real edit holds both versions whole", () => {
  const edits = corpusRecords("edits").flatMap(({ revisions }) =>
    revisions.slice(1).map((after, index) => ({ before: revisions[index], after })),
  );
  expect(edits.length).toBeGreaterThan(100);
  const config = loadConfig(new Sandbox().config);
  for (const { before, after } of edits) {
    const files = [{ path: "SKILL.md", before: file(before), after: file(after) }];
    const diffs = diffEdit([{ folder: "sample", itemKind: "skill", kind: "update", files }]);
    const { text } = reviewPage(config, { ...CHANGE, review: { findings: [], notes: [] } }, diffs);
    const rows = [...text.matchAll(/<div class="(\w+)[^>]*><i>\d+<\/i><b>.?<\/b>(.*)$/gm)].map(([, kind, markup]) => ({
      kind,
      line: markup.replace(/<[^>]*>/g, "").replace(/&[#\w]+;/g, (entity) => CHARACTERS[entity]),
    }));
    const without = (other) => rows.filter(({ kind }) => kind !== other).map(({ line }) => line);
    expect(without("added")).toEqual(linesOf(before));
    expect(without("removed")).toEqual(linesOf(after));
  }
});
