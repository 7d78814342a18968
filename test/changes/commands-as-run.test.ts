import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { commandsIn, triedIn } from "../../src/checks/commands/added.js";

const ENDINGS = { 0: "succeeded", "?": "ran" };
const withBreaks = (text) => text.replaceAll("\\n", "\n");

const pairsIn = (file) =>
  readFileSync(new URL(`fixtures/${file}`, import.meta.url), "utf8")
    .trim()
    .split("\n\n")
    .slice(1)
    .map((pair) => {
      const lines = pair.split("\n");
      const [, label, written] = /^(\w+): (.*)/.exec(lines.pop());
      const executions = lines.map((line) => {
        const [, status, script] = /^\$ (\S+) (.*)/.exec(line);
        return { script: withBreaks(script), result: ENDINGS[status] ?? "failed" };
      });
      const [tried] = triedIn({ executions, isComplete: true }, commandsIn(`~~~sh\n${withBreaks(written)}\n~~~\n`));
      return { pair, label, result: tried?.result };
    });

describe.each(["commands-as-run.txt", "commands-held-out.txt"])("%s", (file) => {
  const pairs = pairsIn(file);
  const wronglyCalled = (word) => pairs.filter(({ label, result }) => result === word && label !== word);

  test.each([
    ["succeeded", 2],
    ["failed", 2],
    ["not_run", 10],
  ])("of the model-labelled pairs, those wrongly called %s are at most %i%%", (word, percent) => {
    const wrong = wronglyCalled(word);
    expect(pairs.length).toBeGreaterThanOrEqual(120);
    expect(wrong.length, JSON.stringify(wrong, null, 1)).toBeLessThanOrEqual((pairs.length * percent) / 100);
  });

  test("the matcher does not get there by saying nothing: it agrees with nine labels in ten", () => {
    const others = pairs.filter(({ label, result }) => label !== result);
    expect(others.length, JSON.stringify(others, null, 1)).toBeLessThanOrEqual(pairs.length / 10);
  });
});

const triedAfter = (script, result, markdown, isComplete = true) =>
  triedIn({ executions: [{ script, result }], isComplete }, commandsIn(markdown));

test.each([
  ["docker build -t a:$(git rev-parse HEAD) .", "docker build -t a:$(git rev-parse HEAD) .", "succeeded"],
  ["kill $(pgrep node)", "kill $(lsof -t -i:3000)", "ran"],
  ["npx wrangler deploy", "wrangler deploy", "ran"],
  ["python3 setup.py check", "python setup.py check", "ran"],
  ["git -C /srv/shop gc", "git gc", "succeeded"],
  ["mvn test -Dtest=Cart", "mvn test -Dtest=<class>", "succeeded"],
  ["awk '{print $2}' log", "awk '{print $1}' log", "not_run"],
  ["docker inspect -f '{{.Id}}' web", "docker inspect -f '{{.State}}' web", "not_run"],
  ["git push --force", "git push [remote]", "not_run"],
  ["npm publish --dry-run", "npm publish [options]", "not_run"],
  ["convert -a x -b y", "convert -b x -a y", "not_run"],
  ["test -f a || (make a && make b)", "make b", "ran"],
  ["(make a && make b) | tail", "make a", "ran"],
  ["set -e; set +e; make a; make b", "make a", "ran"],
])("after %s has succeeded, %s counts as %s", (script, written, result) => {
  expect(triedAfter(script, "succeeded", `~~~sh\n${written}\n~~~\n`)).toEqual([{ command: written, result }]);
});

test("commands are found in shell fences, after prompts and in sentences, and other code is none", () => {
  const markdown = [
    "Run `hugo serve`, or `make docs`. The `npm test` script is in `package.json`, and gives `not found`.",
    "~~~console\n$ fly status\napp is up\n~~~",
    "~~~bash\n# Install\ncd web\npnpm add \\\n  zod  # a comment\ncat > a <<END\nsome text\nEND\n~~~",
    "~~~python\nimport os\n~~~",
    "~~~\nsome plain output\n~~~",
  ].join("\n\n");
  const found = triedAfter("make all && npm test", "succeeded", markdown).map(({ command }) => command);
  expect(found).toEqual(["hugo serve", "make docs", "npm test", "fly status", "pnpm add zod", "cat > a <<END"]);
});

test("a session that is not known whole gives no 'not run'", () => {
  expect(triedAfter("make a", "failed", "Run `make a`, then run `make b`.", false)).toEqual([
    { command: "make a", result: "failed", onlyFailed: true },
  ]);
});

test("a failure is kept where a change adds more commands than are listed", () => {
  const script = Array.from({ length: 50 }, (_, index) => `make target-${index}`).join("\n");
  const tried = triedAfter("make target-49", "failed", `~~~sh\n${script}\n~~~\n`);
  expect([tried.length, tried.at(-1).result]).toEqual([20, "failed"]);
});

test("of a block with very many lines, only the first are read", () => {
  expect(commandsIn(`~~~sh\n${"ls\n".repeat(150_000)}~~~\n`).length).toBeLessThan(10_000);
});
