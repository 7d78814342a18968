import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { hosts } from "../../src/agents/hosts/index.js";
import { withManagers } from "../service/managers.js";
import { create, DEPLOY, eventually, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const SKILL = ".claude/skills/deploy/SKILL.md";
const CONFIG = ".config/skillgate/config.yaml";
const SECRETS = ".config/skillgate/secrets.env";
const LEDGER = ".local/state/skillgate/ledger.sqlite";
const STORE = "skills: { dir: ~/.claude/skills, evolution_mode: confirm }\n";
const AGENTS_FILES = {
  [SKILL]: DEPLOY,
  ".claude/settings.json": '{ "model": "opus" }\n',
  ".hermes/config.yaml": "plugins:\n  disabled: [other, skillgate]\n",
  ".hermes/profiles/work/config.yaml": "model: big\n",
  ".openclaw/openclaw.json": "// Mine\n{}\n",
};

/** A home with these files, in which commands find their config at `config`. */
function machine(files = {}, config = CONFIG) {
  const sandbox = new Sandbox();
  const home = join(sandbox.root, "home");
  const write = (path, text) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  };
  for (const [path, text] of Object.entries({ ...AGENTS_FILES, [config]: STORE, ...files })) write(path, text);
  const env = { ...withManagers(sandbox.root), HOME: home, SKILLGATE_CONFIG: join(home, config) };
  const run = (line, more = {}) => sandbox.run(line.split(" "), { env: { ...env, ...more } });
  const propose = (request) => sandbox.json(["propose"], { env, input: request });
  const all = () =>
    Object.fromEntries(
      readdirSync(home, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name))
        .map((path) => [relative(home, path), readFileSync(path, "utf8")]),
    );
  return { sandbox, home, env, write, run, propose, all };
}

test("every agent and profile is as it was, and a purge leaves no file of skillgate's", async () => {
  const { home, run, propose, write, all } = machine({
    [SECRETS]: "SKILLGATE_TELEGRAM_TOKEN=a-token\n",
    [`${CONFIG}.bak`]: "",
  });
  for (const { name } of hosts()) expect(await run(`connect ${name} --yes`)).toMatchObject({ code: 0 });
  await run("connect hermes --yes", { HERMES_HOME: join(home, ".hermes/profiles/work") });
  await propose(REPLICAS);
  write(".cache/skillgate/configs/1.json", "{}");
  write(`.local/state/skillgate/sources/${"a".repeat(32)}/HEAD`, "");

  expect(await run("uninstall --purge --yes")).toMatchObject({ code: 0, stderr: "" });
  expect(all()).toEqual(AGENTS_FILES);
  const folders = [".claude/skills/.pending", ".cache/skillgate", dirname(CONFIG), dirname(LEDGER)];
  expect(folders.filter((folder) => existsSync(join(home, folder)))).toEqual([]);
});

test("what still waits is named, and can be applied afterwards from the history that is kept", async () => {
  const { run, propose, all } = machine();
  const { id } = await propose(REPLICAS);
  expect((await run("uninstall --yes")).stdout).toMatch(new RegExp(`1 waiting change, kept.*\\n +${id}`));
  expect(Object.keys(all()).sort()).toEqual([...Object.keys(AGENTS_FILES), CONFIG, LEDGER].sort());
  await run(`apply ${id}`);
  expect(all()[SKILL]).toContain("3 replicas");
});

test("without a terminal or --yes, it names what only the ledger holds and changes nothing", async () => {
  const { run, propose, all } = machine({
    ".claude/skills/off/SKILL.md": skillText("off"),
    ".claude/skills/back/SKILL.md": skillText("back"),
    ".claude/skills/deploy/.env": "KEY=1\n",
  });
  await run("connect claude-code --yes");
  for (const line of ["disable off", "disable back", "enable back"]) await run(line);
  await run(`apply ${(await propose({ action: "delete", name: "deploy" })).id}`);
  const before = Object.keys(all());

  const { code, stdout } = await run("uninstall --purge");
  expect(stdout).toMatch(
    /Disabled, and LOST.*\n {2}off in default\n\nOwn files.*LOST.*\n {2}deploy\/.env in default\n/,
  );
  expect([code, Object.keys(all())]).toEqual([2, before]);
  expect(all()[".claude/settings.json"]).toContain("hook claude-code");
});

test("a purge takes only skillgate's own files out of folders that hold other things", async () => {
  const mine = {
    "mine/notes.md": "Mine.\n",
    "mine/config.yaml.bak": "Mine.\n",
    "mine/git.lock": "Mine.\n",
    "mine/sources/main.c": "Mine.\n",
    "mine/pending/tax/.gitignore": "*.pdf\n",
    "mine/views/list.md": "Mine.\n",
    ".cache/skillgate/notes.md": "Mine.\n",
  };
  const config = `state_dir: .
skills: { dir: ~/.claude/skills, evolution_mode: confirm, pending_dir: views }
http: { agents: { builder: { token: "\${BUILDER}" } } }
`;
  const secrets = "OTHER=mine\nBUILDER=a-long-token\n";
  const { run, propose, all } = machine(
    { ...mine, "mine/config.yaml": config, "mine/secrets.env": secrets },
    "mine/config.yaml",
  );
  await propose(REPLICAS);
  const { code, stdout } = await run("uninstall --purge --yes");
  expect([code, stdout.includes("a-long-token")]).toEqual([0, false]);
  expect(all()).toEqual({
    ...AGENTS_FILES,
    ...mine,
    "mine/secrets.env": "OTHER=mine\n",
    "mine/views/.gitignore": "*\n",
  });
});

test("the views of projects and of single files go too", async () => {
  const more = `projects: { under: ~/code, evolution_mode: confirm }
stores: { notes: { files: ~/AGENTS.md, evolution_mode: confirm } }
`;
  const { sandbox, env, home, run, propose } = machine({
    [CONFIG]: STORE + more,
    "AGENTS.md": "Be brief.\n",
    "code/api/.git/HEAD": "ref: refs/heads/main\n",
  });
  await propose({ action: "edit", name: "~/AGENTS.md", content: "Be kind.\n" });
  await sandbox.run(["propose", "--store", "code/api/.claude/skills"], { env, input: create("lint") });
  expect((await run("uninstall --yes")).stdout).toContain("2 waiting changes");
  expect(readdirSync(join(home, dirname(LEDGER)))).toEqual(["ledger.sqlite"]);
});

test("an edit that a person made in a view outlives a purge", async () => {
  const { run, propose, write, all } = machine();
  write(`.claude/skills/.pending/${(await propose(REPLICAS)).id}/deploy/SKILL.md.proposed`, "My own words.\n");
  expect((await run("uninstall --purge --yes")).stdout).toContain("edited-copies");
  expect(Object.values(all())).toContain("My own words.\n");
});

test.each([
  ["config", CONFIG, "skils: {}"],
  ["ledger", LEDGER, "This is no database, though it is long enough to be read as one."],
])("a broken %s stops a purge, but not the disconnecting", async (_, file, text) => {
  const { run, write, all } = machine();
  await run("connect claude-code --yes");
  write(file, text);
  const before = all();
  expect([(await run("uninstall --purge --yes")).code, all()]).toEqual([2, before]);
  expect(await run("uninstall --yes")).toMatchObject({ code: 0, stderr: expect.stringContaining("not known") });
  expect(all()).toMatchObject({ ...AGENTS_FILES, [file]: text });
});

test("beside a serve that was started by hand, nothing is changed", async () => {
  const { sandbox, env, run, all } = machine();
  await run("connect claude-code --yes");
  const serving = sandbox.start(["serve"], { env });
  await eventually(() => expect(serving.stderr).toContain("confirm"));
  const settings = all()[".claude/settings.json"];
  expect(await run("uninstall --purge --yes")).toMatchObject({ code: 1, stderr: expect.stringContaining("Stop it") });
  expect(settings).toContain("hook claude-code");
  expect(all()).toMatchObject({ ".claude/settings.json": settings, [LEDGER]: expect.any(String) });
});

test("it stops and removes the service", async () => {
  const { sandbox, home, env, all } = machine({ [CONFIG]: `${STORE}http: { listen: "127.0.0.1:0" }\n` });
  const options = { env: { ...env, ...withManagers(home) } };
  expect(await sandbox.run(["service", "install"], options)).toMatchObject({ code: 0 });
  expect(await sandbox.run(["uninstall", "--purge", "--yes"], options)).toMatchObject({ code: 0 });
  expect(Object.keys(all()).filter((path) => path.includes("skillgate"))).toEqual([]);
});
