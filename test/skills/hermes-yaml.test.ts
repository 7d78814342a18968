import { expect, test } from "vitest";
import { hermesYamlError } from "../../src/skills/formats/hermes.js";

// Each answer is that of PyYAML 6's safe_load, with which Hermes checks frontmatter.

test.for([
  ["Use: when a: b", "double quotes"],
  ["*Bold* text", "double quotes"],
  ["`deploy` runs it", "double quotes"],
  ['"Quoted" at first', "double quotes"],
  ["[file] [branch]", "double quotes"],
  ["{{summary}}", "double quotes"],
  ["!important note", "double quotes"],
  ["2026-02-30", "double quotes"],
  ["=", "double quotes"],
  ["\u00a0Use:\u00a0it: now", "no-break space"],
  ["a\tb", "tab"],
  ["a\u001bb", "control character"],
])("Hermes would refuse the description %j", ([value, remedy]) => {
  expect(hermesYamlError(`name: a\ndescription: ${value}`)).toMatch(new RegExp(`line 3 .*${remedy}`));
});

test.for([
  '"Use: when a: b"',
  "See http://example.com/a#b, it's fine",
  ">\n  Use: when\ta",
  '"two\nlines"',
  '"a\tb" # c\td',
  "2026-02-28\r\ntags: [a, b]\r\nname: again",
])("Hermes would take the description %j", (value) => {
  expect(hermesYamlError(`name: a\ndescription: ${value}`)).toBeUndefined();
});
