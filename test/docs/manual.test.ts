import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { loadConfig } from "../../src/load-config.js";
import { eventually, Sandbox } from "../support/sandbox.js";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(page, "utf8");
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`^ *\`\`\`${language}\n(.*?)^ *\`\`\``, "gms"))].map(([, text]) => text);

test("the README shows the card as it really renders", () => {
  expect(blocksOf("README.md", "text")).toEqual([read("test/chat/golden/card.telegram.txt")]);
});

test("the README's commands work, in their order", async () => {
  const commands = blocksOf("README.md", "sh").flatMap((block) =>
    block
      .trim()
      .split("\n")
      .map((line) => line.replace(/ *#.*/, "")),
  );
  // These three made this very run possible, or would reach outside it. The package's own tests install it.
  const runnable = commands.filter((command) => !["npm ci", "npm test", "npm link"].includes(command));
  expect(runnable).toEqual(["npm run demo", "skillgate init", "skillgate serve", "skillgate doctor"]);

  const [demo, init, serve, doctor] = runnable.map((command) => command.split(" ").slice(1));
  expect(execFileSync("npm", demo, { input: "y\ny\nn\n", encoding: "utf8" })).toContain("flaky-test-triage/SKILL.md");
  const sandbox = new Sandbox();
  const env = { HOME: join(sandbox.root, "home"), SKILLGATE_CONFIG: "" };
  mkdirSync(join(env.HOME, ".hermes/skills"), { recursive: true });
  expect(await sandbox.run(init, { env })).toMatchObject({ code: 0 });
  const serving = sandbox.start(serve, { env });
  await eventually(() => expect(serving.stderr).toMatch(/\.hermes\/skills\): confirm/));
  expect(await sandbox.run(doctor, { env })).toMatchObject({ code: 0 });
  expect(await serving.stop()).toBe(0);
});

test.each(PAGES.flatMap((page) => blocksOf(page, "yaml").map((sample) => [page, sample])))(
  "a config sample in %s loads",
  (_, sample) => {
    const { config } = new Sandbox();
    for (const [, name] of sample.matchAll(/\$\{(\w+)\}/g)) vi.stubEnv(name, `value-of-${name}`);
    writeFileSync(config, sample);
    expect(loadConfig(config).file).toBe(config);
    vi.unstubAllEnvs();
  },
);

test.each(PAGES)("every link in %s leads somewhere", (page) => {
  const anchorsOf = (file) =>
    [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = [
    ...read(page)
      .replace(/```.*?```|`[^`\n]*`/gs, "x")
      .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
  ];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
