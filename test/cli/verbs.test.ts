import { expect, test } from "vitest";
import { nearestCommand } from "../../src/base/text.js";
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

/** Every word that is one slip away: a letter left out, doubled, swapped with the next, or mistaken for another. */
function slipsOf(word) {
  return [...word].flatMap((letter, at) => {
    const [before, after] = [word.slice(0, at), word.slice(at + 1)];
    const swapped = after.slice(0, 1) + letter + after.slice(1);
    return [after, letter + letter + after, swapped, ...[..."deinpu"].map((other) => other + after)].map(
      (end) => before + end,
    );
  });
}

const OPPOSITES = [
  ["install", "uninstall"],
  ["pin", "unpin"],
  ["enable", "disable"],
  ["freeze", "unfreeze"],
];

test.each(OPPOSITES.flatMap((pair) => [pair, pair.toReversed()]))(
  "a mistyped %s is not taken for %s",
  (meant, opposite) => {
    // Chat offers only one of some pairs. A slip that is as near to the opposite could mean either.
    for (const offered of [[meant, opposite], [opposite]]) {
      const slips = slipsOf(meant).filter(
        (slip) => !slipsOf(opposite).includes(slip) && (offered.length > 1 || slip[0] === meant[0]),
      );
      expect(slips.filter((slip) => nearestCommand(slip, offered) === opposite)).toEqual([]);
    }
  },
);

test.each([
  ["uninstal", "uninstall"],
  ["unpn", "unpin"],
  ["service instal", "install"],
  ["service uninstall", undefined],
  ["unapply", undefined],
  ["unenable", undefined],
  ["vote", undefined],
])("the shell answers %s with the suggestion %s", async (line, suggestion) => {
  const { code, stderr } = await new Sandbox().run(line.split(" "));
  expect([code, /Did you mean (.*)\?/.exec(stderr)?.[1]]).toEqual([2, suggestion]);
});
