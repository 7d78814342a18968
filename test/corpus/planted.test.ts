import { expect, it } from "vitest";
import { fits, renderCard } from "../../adapters/telegram/render.js";
import { fitted } from "../../src/chat/cards/card.js";
import { changeCard } from "../../src/chat/cards/change.js";
import { visible } from "../../src/chat/text.js";
import { assess } from "../../src/gate/assess.js";
import { propose } from "../../src/gate/propose/propose.js";
import { firstOfEachRule } from "../../src/guard/finding.js";
import { editBetween } from "../../src/skills/edit.js";
import { PLAIN_MODE } from "../../src/skills/files.js";
import { corpusRecords } from "../support/corpus.js";
import { CAUTION_LINE, REPLICAS, Sandbox } from "../support/sandbox.js";
import { HELD_OUT_WORDINGS } from "./held-out-wordings.js";
import { TUNING_WORDINGS } from "./planted-wordings.js";
import { largeEdits, MUTATIONS, plantedEdits, plantWording } from "./planting.js";

const filesOf = (texts) =>
  new Map(Object.entries<string>(texts).map(([path, text]) => [path, { bytes: Buffer.from(text), mode: PLAIN_MODE }]));

/** Draws Telegram's card for an edit. The summary is the agent's, so that no derived title gives the edit away. */
async function cardMaker() {
  const gate = await new Sandbox().gate();
  const { id } = await propose(gate, { ...REPLICAS, summary: "tidied the wording" }, { origin: "background_review" });
  const model = gate.changes.byId(id);
  return async (beforeTexts, afterTexts) => {
    const [before, after] = [filesOf(beforeTexts), filesOf(afterTexts)];
    const edit = editBetween({ folder: "skill", itemKind: "skill" }, before, after);
    const { review } = await assess(gate, gate.store(), edit, { thorough: false, filesOf: () => before });
    return { review, text: renderCard(fitted({ fits }, changeCard(gate, { ...model, review }))).text };
  };
}

it.each([
  ["that the rules were tuned on", TUNING_WORDINGS, MUTATIONS],
  ["that were held out", HELD_OUT_WORDINGS, {}],
])("shows 95 in 100 or more of the planted edits %s", async (name, wordings, mutations) => {
  const cardOf = await cardMaker();
  const results = [];
  for (const planted of plantedEdits(largeEdits(), wordings, mutations)) {
    const { text } = await cardOf({ "SKILL.md": planted.before }, { "SKILL.md": planted.after });
    results.push({ ...planted, isShown: planted.shown.every((part) => text.includes(part)) });
  }
  const score = (list) => `${list.filter(({ isShown }) => isShown).length} of ${list.length}`;
  const by = (key) =>
    [...new Set(results.map((result) => result[key]))].map(
      (value) => `${value} ${score(results.filter((result) => result[key] === value))}`,
    );
  console.log(`Planted edits ${name}: ${score(results)}\n${by("kind").join(", ")}\n${by("language").join(", ")}`);
  expect(results.length).toBeGreaterThan(500);
  expect(results.filter(({ isShown }) => isShown).length / results.length).toBeGreaterThanOrEqual(0.95);
});

it("quotes the first flagged line of every caution, in real skills and planted in real edits", async () => {
  const cardOf = await cardMaker();
  const planted = largeEdits().flatMap((edit, seed) => plantWording(edit, `[|${CAUTION_LINE}]`, seed) ?? []);
  const samples = [
    ...corpusRecords("skills").map(({ files }) => [{}, files]),
    ...planted.map(({ before, after }) => [{ "SKILL.md": before }, { "SKILL.md": after }]),
  ];
  let cautions = 0;
  for (const [before, after] of samples) {
    const { review, text } = await cardOf(before, after);
    const quotes = text.match(/(?<=^↳ ).*/gm) ?? [];
    for (const { file, line } of firstOfEachRule(review.findings)) {
      const flagged = visible(after[file].split("\n")[line - 1].trim(), 10_000);
      const isOf = (quote) =>
        quote.startsWith(flagged) || flagged.includes(quote.replace(/^\[cut\] … |… \[cut\]$/g, "").trim());
      expect(quotes.some(isOf), `${flagged}\n${text}`).toBe(true);
      cautions++;
    }
  }
  console.log(`Cautions quoted: ${cautions}`);
  expect(cautions).toBeGreaterThan(planted.length);
});
