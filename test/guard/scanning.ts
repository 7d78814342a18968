import { readFileSync } from "node:fs";
import { scanFiles } from "../../src/guard/scan.js";

export const file = (content, mode = 0o644) => ({ bytes: Buffer.from(content), mode });

export const scanText = (content, path = "SKILL.md") => scanFiles([{ path, after: file(content) }]);

export const rulesIn = (content) => scanText(content).map((finding) => finding.rule);

/** Made up, and put together when a test runs, so that no secret scanner trips on the tests. */
export const randomLooking = (length) => "q7Zk2Vd9Lm4Xw8Rt".repeat(9).slice(0, length);

/** A fixture has a `## Category` line before each group, and a `--` line between examples. */
export function examplesIn(name) {
  const [, ...groups] = readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8").split(/^## /m);
  return groups.map((group) => {
    const [category, ...lines] = group.trim().split("\n");
    const text = lines
      .join("\n")
      .replace(/\\u\{(\w+)\}/g, (_, hex) => String.fromCodePoint(Number.parseInt(hex, 16)))
      .replace(/\{random:(\d+)\}/g, (_, length) => randomLooking(Number(length)));
    return { category, examples: text.split("\n--\n") };
  });
}
