import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";

export function corpusPath(...segments) {
  const root = process.env.SKILLGATE_CORPUS;
  if (!root || !existsSync(join(root, "data"))) {
    throw new Error("Set SKILLGATE_CORPUS to the folder that holds data/ and specs/.");
  }
  return resolve(root, ...segments);
}

export function corpusRecords(name: "skills" | "edits" | "hermes-calls") {
  const text = gunzipSync(readFileSync(corpusPath("data", `${name}.jsonl.gz`))).toString();
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
