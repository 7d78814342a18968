import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { expect, test, vi } from "vitest";
import { shellWord, splitScript } from "../../src/base/shell/syntax.js";
import { parseCommand, readArguments } from "../../src/chat/interaction/commands.js";
import { parseReply } from "../../src/chat/interaction/reply.js";
import { Io } from "../../src/cli/io.js";
import { createProgram } from "../../src/cli/program.js";
import { loadConfig } from "../../src/load-config.js";
import { freePort } from "../support/free-port.js";
import { CLI, create, eventually, Sandbox } from "../support/sandbox.js";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs", { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(page, "utf8");
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`^ *\`\`\`${language}\n(.*?)^ *\`\`\``, "gms"))].map(([, text]) => text);

const samplesOf = (find) => PAGES.flatMap((page) => find(page).map((sample) => [page, sample]));
const codeIn = (page) =>
  [
    ...read(page)
      .replace(/```.*?```/gs, "")
      .matchAll(/(`+)(.+?)\1/gs),
  ].map(([, , text]) => text);

/** A usage line as it could be typed: all that is optional is given, and each placeholder has a value. */
const VALUES = { N: "1", AGENT: "codex", COMMAND: "list", PATH: "SKILL.md" };
const filledIn = (usage) => usage.replace(/[[\]…]/g, "").replace(/\b[A-Z]+\b/g, (name) => VALUES[name] ?? name);

/** The shell's own parser, with nothing behind it. Gives its complaint, if it has one. */
async function complaintAbout(args) {
  const silent = new PassThrough().resume();
  const program = createProgram(new Io({ stdin: silent, stdout: silent, stderr: silent }), async () => {});
  const error = await program.parseAsync(args, { from: "user" }).then(
    () => undefined,
    (thrown) => thrown,
  );
  return error?.exitCode === 0 ? undefined : error;
}

function scratchHome() {
  const sandbox = new Sandbox();
  const env = { HOME: join(sandbox.root, "home"), SKILLGATE_CONFIG: "" };
  mkdirSync(join(env.HOME, ".hermes/skills"), { recursive: true });
  return { sandbox, env };
}

test('the schema and the reference are what "npm run schema" makes', () => {
  const { root } = new Sandbox();
  execFileSync(process.execPath, ["--import", "tsx", "scripts/generate.ts", root]);
  for (const file of ["config.schema.json", "docs/reference/commands.md", "docs/reference/config.md"])
    expect(read(file)).toBe(read(join(root, file)));
});

test("every sample is in a language that is checked here", () => {
  const languages = PAGES.flatMap((page) => [...read(page).matchAll(/^ *```(\w+)/gm)].map(([, language]) => language));
  expect(["sh", "yaml", "json", "ts", "text"]).toEqual(expect.arrayContaining([...new Set(languages)]));
});

test("the README's picture is described by the card as it really renders", () => {
  const card = read("test/chat/golden/session.telegram.txt").trim().replace(/\s+/g, " ");
  expect(read("README.md")).toContain(`<img src="docs/card.png" width="340" alt="${card}">`);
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
  const { sandbox, env } = scratchHome();
  expect(await sandbox.run(init, { env })).toMatchObject({ code: 0 });
  const serving = sandbox.start(serve, { env });
  await eventually(() => expect(serving.stderr).toMatch(/\.hermes\/skills\): confirm/));
  expect(await sandbox.run(doctor, { env })).toMatchObject({ code: 0 });
  expect(await serving.stop()).toBe(0);
});

test("the tutorial ends with a skill that was held until it was approved", async () => {
  const { sandbox, env } = scratchHome();
  const [, init, , doctor, propose, review] = blocksOf("docs/start.md", "sh");
  const skillgate = `skillgate() { ${shellWord(process.execPath)} ${shellWord(CLI)} "$@"; }`;
  const run = (script, input = "") =>
    execFileSync("sh", ["-ec", `${skillgate}\n${script}`], {
      cwd: sandbox.root,
      env: { ...process.env, ...env },
      input,
    });
  const skill = join(env.HOME, ".hermes/skills/hello/SKILL.md");
  run(init + doctor + propose);
  expect(existsSync(skill)).toBe(false);
  run(review, "y\n");
  expect(read(skill)).toContain("Say hello.");
});

test("five commands take a person from one machine to two", async () => {
  const { sandbox, env } = scratchHome();
  const laptop = { ...env, HOME: join(sandbox.root, "laptop") };
  const [there, here] = blocksOf("docs/guides/machines.md", "sh");
  expect((there + here).trim().split("\n")).toHaveLength(5);
  const address = `127.0.0.1:${await freePort()}`;
  /** The service is started by hand. */
  const run = (script, variables) => {
    const typed = script.replace(/[\w.]+:8787/, address).replace("skillgate service install\n", "");
    const skillgate = `skillgate() { ${shellWord(process.execPath)} ${shellWord(CLI)} "$@" --yes; }`;
    const printed = execFileSync("sh", ["-ec", `${skillgate}\n${typed}`], { env: { ...process.env, ...variables } });
    return {
      printed: String(printed),
      serving: sandbox.start(["serve"], { env: { ...variables, SKILLGATE_TOKEN: "" } }),
    };
  };
  await sandbox.run(["init"], { env });
  const gateway = run(there, env);
  await eventually(() => expect(gateway.serving.stderr).toContain("Listening"));
  run(here, { ...laptop, SKILLGATE_TOKEN: /=(\w+)/.exec(gateway.printed)[1] });

  const { id } = await sandbox.json(["propose"], { env: laptop, input: create("hello") });
  await sandbox.run(["apply", id], { env });

  await eventually(() => expect(read(join(laptop.HOME, ".claude/skills/hello/SKILL.md"))).toContain("name: hello"));
});

test.each(samplesOf((page) => blocksOf(page, "sh")))("a shell sample in %s parses", async (_, sample) => {
  execFileSync("sh", ["-n"], { input: sample });
  for (const { words } of splitScript(sample)) {
    const [program, ...args] = words.slice(words[1] === "-u" ? 3 : words.findIndex((word) => !word.includes("=")));
    if (program === "skillgate") expect(await complaintAbout(args)).toBeUndefined();
  }
});

test.each(PAGES)("every command that the text of %s names is one that the shell takes", async (page) => {
  for (const sample of codeIn(page).filter((text) => /^skillgate\s/.test(text))) {
    const complaint = await complaintAbout(filledIn(sample).split(/\s+/).slice(1));
    // A sentence may name a command without its arguments.
    if (complaint?.code !== "commander.missingArgument") expect(complaint, sample).toBeUndefined();
  }
});

test.each(PAGES)("every command that %s gives for chat is one that chat takes", (page) => {
  for (const sample of codeIn(page).filter((text) => /^\/skills\S*\s/.test(text))) {
    const read = readArguments(parseCommand(filledIn(sample).replace(/^\S+/, "")));
    if (read.code !== "missing_argument") expect(read.error, sample).toBeUndefined();
  }
});

test.each(PAGES)("every npm script that %s names exists", (page) => {
  const named = [...read(page).matchAll(/npm run ([\w:]+)/g)].map(([, script]) => script);
  expect(Object.keys(JSON.parse(read("package.json")).scripts)).toEqual(expect.arrayContaining(named));
});

test("every reply in the table of replies is understood", () => {
  const [, table] = /^\| Button \| Reply .*?\n(.*?)\n\n/ms.exec(read("docs/guides/reviewing.md"));
  const replies = [...table.matchAll(/`(.+?)`/g)].map(([, reply]) => filledIn(reply));
  expect(replies).toContain("yes");
  expect(replies.filter((reply) => !parseReply(reply))).toEqual([]);
});

test.each(samplesOf((page) => blocksOf(page, "json")))("a JSON sample in %s works", async (_, sample) => {
  const value = JSON.parse(sample);
  if (value.action) expect(await new Sandbox().propose(value)).toMatchObject({ status: "pending" });
  else expect(await complaintAbout(value.mcpServers.skillgate.args)).toBeUndefined();
});

test.each(samplesOf((page) => blocksOf(page, "ts")))("the library's sample in %s applies its change", (_, sample) => {
  const sandbox = new Sandbox();
  // The package can import itself by its name only from its own folder.
  const input = sample.replace('"config.yaml"', JSON.stringify(sandbox.config));
  execFileSync(process.execPath, ["--input-type=module"], { input });
  expect(sandbox.read()).toContain("3 replicas");
});

test.each(samplesOf((page) => blocksOf(page, "yaml")))("a config sample in %s loads", (_, sample) => {
  const { config } = new Sandbox();
  for (const [, name] of sample.matchAll(/\$\{(\w+)\}/g))
    vi.stubEnv(name, name.endsWith("_URL") ? "https://gate.example.net" : `value-of-${name}`);
  writeFileSync(config, sample);
  expect(loadConfig(config).file).toBe(config);
  vi.unstubAllEnvs();
});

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

test("every page that the code and the examples name exists", () => {
  const places = ["src", "adapters", "hermes-plugin", "deploy", "biome.json", "config.example.yaml"];
  const named = execFileSync("grep", ["-rhoIE", "\\bdocs/[a-zA-Z/-]+\\.md", ...places], { encoding: "utf8" });
  expect(named.match(/.+/g).filter((page) => !existsSync(page))).toEqual([]);
});
