import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { spellingsOf } from "../../src/skills/links.js";
import { pathWithin } from "../../src/skills/paths.js";
import { home } from "../support/scratch-home.js";

mkdirSync(join(home, "a/ab"), { recursive: true });
symlinkSync("a", join(home, "link"));
symlinkSync("../gone", join(home, "a/dangling"));

test("a tidy path, which takes a short cut, gives the same answers as an untidy spelling of it", () => {
  const segment = fc.constantFrom("a", "ab", "..a", "link", "dangling", "gone");
  const path = fc.array(segment, { maxLength: 4 }).map((segments) => join(home, ...segments));
  const property = fc.property(path, path, (folder, file) => {
    expect(pathWithin(folder, file)).toBe(pathWithin(`${folder}/.`, file));
    expect(new Set(spellingsOf(file, home))).toEqual(new Set(spellingsOf(`/.${file}`, home)));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
