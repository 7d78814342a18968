import { expect, test } from "vitest";
import { VERBS } from "../../src/verbs.js";
import { Sandbox } from "../support/sandbox.js";

const IN_SHELL = Object.entries(VERBS).filter(([name, { shell }]) => shell && name !== "help");

test.each(IN_SHELL)("the help of %s describes its arguments and options", async (name, { shell }) => {
  const { code, stdout } = await new Sandbox().run([...name.split(" "), "--help"]);
  const help = stdout.replace(/\s+/g, " ");
  expect(code).toBe(0);
  for (const { description } of [...(shell.arguments ?? []), ...Object.values(shell.options ?? {})])
    expect(help).toContain(description);
});

test.each(["whoami", "hook", "hook nobody", "connect nobody", "service", "list --state lost", "diff a --html --json"])(
  "%s is bad usage",
  async (line) => {
    expect(await new Sandbox().run(line.split(" "))).toMatchObject({ code: 2, stdout: "" });
  },
);
