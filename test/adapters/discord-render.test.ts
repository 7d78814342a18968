import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { renderAnswer, renderCard, renderForm } from "../../adapters/discord/render.js";
import { messageProblems, modalProblems } from "../fakes/discord/limits.js";
import { readMarkdown } from "../fakes/discord/markdown.js";
import { card } from "./harness.js";

const markup = ["**", "*", "_", "__", "~~", "||", "`", "```", "\\", "# ", "-# ", "> ", "- ", "1. ", ":smile:"];
const live = ["@everyone", "<@1>", "<#1>", "<t:1:R>", "https://example.com", "[a](https://b.c)", "discord.gg/abc"];
const hostile = fc
  .array(fc.constantFrom(...markup, ...live, "a", " ", "https:", "//example.com", "😀"), { maxLength: 8 })
  .map((parts) => parts.join(""));

describe("the fake's reading of markdown", () => {
  it.each(live)("finds %s live, also after a broken fence, but not in code", (text) => {
    expect(readMarkdown(`see ${text}`).live).toHaveLength(1);
    expect(readMarkdown(`\`\`\`diff\n+\\\`\`\` ${text} \n\`\`\``).live).toHaveLength(1);
    expect(readMarkdown(`\`\`\`diff\n${text}\n\`\`\``)).toEqual({ text, live: [] });
  });
});

describe("rendering for Discord", () => {
  it("shows any text exactly as written, with nothing live", () => {
    fc.assert(
      fc.property(hostile, hostile, hostile, (first, second, code) => {
        const lines = [["."], [{ literal: first }, { literal: second }], [{ strong: `x${first}` }]];
        const [embed] = renderCard(card({ lines, code: [`+${code}`], footer: [] })).embeds;
        const shown = readMarkdown(embed.description);
        expect(shown.live).toEqual([]);
        expect(shown.text.replaceAll("\u200b", "")).toBe(`.\n${first}${second}\nx${first}\n+${code}`);
      }),
      { numRuns: 2000 },
    );
  });

  it("cuts answers, labels and forms to size without halving an emoji", () => {
    const long = "😀".repeat(2000);
    expect(messageProblems(renderAnswer([{ literal: long }]))).toEqual([]);
    expect(messageProblems(renderCard(card({ buttons: [[{ label: long, payload: "a" }]] })))).toEqual([]);
    expect(modalProblems(renderForm({ title: long, label: long, payload: "a" }))).toEqual([]);
  });

  it("replaces half an emoji, which is not valid Unicode", () => {
    expect(messageProblems(renderCard(card({ lines: [[{ literal: "\ud83d" }]], code: ["\ude00"] })))).toEqual([]);
  });
});
