import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { flagFor, VERBS } from "../../src/verbs.js";
import { Sandbox } from "../support/sandbox.js";

const IN_SHELL = Object.entries(VERBS).filter(([name, { shell }]) => shell && name !== "help");

test.each(IN_SHELL)("the help of %s describes its arguments and options", async (name, { shell }) => {
  const { code, stdout } = await new Sandbox().run([...name.split(" "), "--help"]);
  const help = stdout.replace(/\s+/g, " ");
  expect(code).toBe(0);
  for (const { description } of [...(shell.arguments ?? []), ...Object.values(shell.options ?? {})])
    expect(help).toContain(description);
});

test("the manual names every verb and option of the shell", () => {
  const manual = readFileSync("docs/commands.md", "utf8");
  const words = IN_SHELL.flatMap(([name, { shell }]) => [
    name.split(" ").at(-1),
    ...Object.keys(shell.options ?? {}).map(flagFor),
  ]);
  expect(words.filter((word) => !new RegExp(`[\` ]${word}[\` ]`).test(manual))).toEqual([]);
});

test.each(["whoami", "hook", "hook nobody", "connect nobody", "service", "list --state lost", "diff a --html --json"])(
  "%s is bad usage",
  async (line) => {
    expect(await new Sandbox().run(line.split(" "))).toMatchObject({ code: 2, stdout: "" });
  },
);
