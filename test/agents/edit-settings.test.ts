import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { editSettings } from "../../src/agents/connect/edit-settings.js";
import { treeOf } from "../../src/agents/connect/settings-tree.js";

const valueIn = (text, format) => treeOf("settings", text, format)?.value ?? {};
const edit = (text, format, ...edits) => editSettings("settings", text, format, edits);

describe("JSON5", () => {
  test("may have comments, bare names, single quotes, trailing commas and its own numbers", () => {
    const text = `// Mine\n{ default: 1, url: 'http://a/*b*/', "it's": 'say "hi" \\'b\\' \\u00e9\\x41\\\n!', /* c */ $list: [.5, -0x10, +1, null,], }`;
    expect(valueIn(text, "json5")).toEqual({
      default: 1,
      url: "http://a/*b*/",
      "it's": `say "hi" 'b' éA!`,
      $list: [0.5, -16, 1, null],
    });
  });

  test.each(["{ a: 1", "{ a: 1 b: 2 }", "{ a: yes }", "{ a: 'b }", "{ a 1 }", "{,}", "{} {}", "{ a: 1 } /* open"])(
    "%s is refused with its line",
    (text) => expect(() => valueIn(`\n${text}`, "json5")).toThrow("settings is not valid JSON5 (line 2)"),
  );

  test("a value is replaced in place", () => {
    const edited = edit("{ a: { mode: 'auto' /* why */ } }", "json5", { path: ["a", "mode"], set: "off" });
    expect(edited).toBe('{ a: { mode: "off" /* why */ } }');
  });

  test("what is on the way to a value is not replaced", () => {
    expect(() => edit("{ a: [] }", "json5", { path: ["a", "mode"], set: "off" })).toThrow('keys with values in "a"');
  });
});

describe.each(["jsonc", "json5"])("in any layout of %s", (format) => {
  const gap = fc.constantFrom("", " ", "\n", "\n  ", " \n\t", ' /* note, "hooks" } */ ', " // note, {\n");
  const joined = (open, items, close) =>
    fc
      .tuple(items, fc.array(gap, { minLength: 4, maxLength: 4 }), fc.boolean())
      .map(([texts, [a, b, c, d], trails]) => {
        return `${open}${a}${texts.join(`${b},${c}`)}${trails && texts.length > 0 ? "," : ""}${d}${close}`;
      });
  const map = (members) =>
    joined(
      "{",
      fc.tuple(...members).chain((all) => fc.shuffledSubarray(all)),
      "}",
    );
  const list = joined("[", fc.subarray(["1", '"// a, #b"', "{}"]), "]");
  const other = fc.constant('"z,}": "/*"');
  const hooks = map([list.map((text) => `"before": ${text}`), other]).map((text) => `"hooks": ${text}`);
  const layouts = fc
    .tuple(map([hooks, other]), fc.constantFrom("\n", "\r\n"))
    .map(([text, end]) => text.replaceAll("\n", end));

  test("removing an item that was added gives the text back", () => {
    const property = fc.property(layouts, (text) => {
      const earlier = valueIn(text, format).hooks?.before ?? [];
      const added = edit(text, format, { path: ["hooks", "before"], add: { a: [1] } });
      expect(valueIn(added, format).hooks.before).toEqual([...earlier, { a: [1] }]);
      expect(edit(added, format, { path: ["hooks", "before", earlier.length], remove: true })).toBe(text);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test("removing any key keeps the others", () => {
    const property = fc.property(layouts, (text) => {
      const edited = edit(text, format, { path: ["hooks"], remove: true });
      expect(valueIn(edited, format)).toEqual({ ...valueIn(text, format), hooks: undefined });
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe("YAML", () => {
  const adding = { path: ["p", "under"], add: "b", mayBeSingle: true };

  test.each([
    ["# Only a comment.", "# Only a comment.\n\np:\n  under:\n    - b"],
    ["p: # none yet\nq: 1\n", "p: # none yet\n  under:\n    - b\nq: 1\n"],
    ["p: ~\n", "p: #~\n  under:\n    - b\n"],
    ["p: {}\n", "p: {under: [b] }\n"],
    ["{ q: 1 }", "{ q: 1, p: {under: [b]} }"],
    ["p:\n  under: a # one\n", "p:\n  under: [a, b] # one\n"],
    ["p:\n  under: [a,] # one\n", "p:\n  under: [a, b,] # one\n"],
    ["p:\n  under:\n  - a # one\n\n# Next.\nq: 1", "p:\n  under:\n  - a # one\n  - b\n\n# Next.\nq: 1"],
    ["p:\n  rules:\n    - mode: auto", "p:\n  rules:\n    - mode: auto\n  under:\n    - b"],
  ])("%j gets an item where it belongs", (before, after) => {
    expect(edit(before, "yaml", adding)).toBe(after);
  });

  test.each(["q: &shared [a]\np:\n  under: *shared\n", "p:\n  under: &shared [a]\nq: *shared\n"])(
    "%j is left to be edited by hand",
    (text) => expect(() => edit(text, "yaml", adding)).toThrow("Add this by hand:\np:\n  under:\n    - b"),
  );

  test.each([
    ["p:\n  - a\n  # About b\n  - b\nq: 1\n", "p:\n  # About b\n  - b\nq: 1\n"],
    ["p: [a, b]\n", "p: [ b]\n"],
    ["q: 1\np:\n  - a\nr: 2\n", "q: 1\nr: 2\n"],
  ])("%j loses its first item alone", (before, after) => {
    expect(edit(before, "yaml", { path: ["p", 0], remove: true })).toBe(after);
  });
});
