import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connectionOf } from "../../src/agents/connect/connection.js";
import { hosts } from "../../src/agents/hosts/index.js";
import { Sandbox } from "../support/sandbox.js";

/** The same text as other editors would have saved it. */
const SAVED_AS = {
  "as it is": (text) => text,
  "with CRLF and a BOM": (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  "without a final newline": (text) => text.trimEnd(),
};

/** `own` is a member that every file of this agent has. EVENT is the one before a tool runs. */
function jsonLayouts(own, hasComments) {
  const plain = [
    `{${own}}\n`,
    `{${own},"hooks":{"EVENT":[{"command":"audit.sh"}]},"plugins":{"allow":["x"]}}\n`,
    `{\n\t${own},\n\t"hooks": {\n\t\t"EVENT": [\n\t\t\t{ "command": "audit.sh" }\n\t\t]\n\t}\n}\n`,
    `  {   ${own} ,\n\n      "hooks" :{"EVENT":[ ]} , "plugins": { "entries": {\n} }  }\n\n`,
    `{\n  ${own},\n  "hooks": {},\n  "plugins": {}\n}\n`,
  ];
  const commented = [
    `// Mine\n{\n  ${own}, // why\n  "hooks": {\n    // Audits\n    "EVENT": [\n      { "command": "audit.sh" } // keep\n      /* more to come */\n    ]\n  }\n}\n`,
    `{\n  ${own},\n  "hooks": { // none yet\n  },\n  "plugins": { "allow": ["x",], },\n}\n`,
  ];
  return hasComments ? [...plain, ...commented] : plain;
}

const WITHOUT_KEYS = ["", "{}\n", "{\n}\n"];
const FLAT = '"version": 1';
const WORKSHOP = '"skills": { "workshop": { "approvalPolicy": "pending", "autonomous": { "mode": "off" } } }';

const LAYOUTS = {
  "claude-code": [...WITHOUT_KEYS, ...jsonLayouts('"model": "opus"', false)],
  codex: [...WITHOUT_KEYS, ...jsonLayouts('"description": "Mine"', false)],
  gemini: [...WITHOUT_KEYS, "// Nothing yet\n", ...jsonLayouts('"theme": "dark"', true)],
  // A file of skillgate's name that holds only the version is not given back, but removed.
  copilot: [...WITHOUT_KEYS, ...jsonLayouts(FLAT, false).slice(1)],
  cursor: [...WITHOUT_KEYS, ...jsonLayouts(FLAT, true)],
  openclaw: [
    ...WITHOUT_KEYS,
    ...jsonLayouts('"name": "mine"', true),
    '{ "skills": { "workshop": { "approvalPolicy": "auto", "autonomous": { "mode": "auto" } } } }\n',
    '{ "plugins": { "deny": ["x", "skillgate"] } }\n',
    ...jsonLayouts(WORKSHOP, true),
    `{\n  name: 'say "hi"',\n  ${WORKSHOP},\n  plugins: {allow: ['x']},\n}\n`,
  ],
  opencode: [],
  hermes: [
    ...["", "# Only a comment\n", "a:   1\n", "a: 1\n\nb: |\n  text\n\n# The end\n", "{a: 1, b: 2}\n", "a: 1\n...\n"],
    ...["plugins:\n", "plugins: null\n", "plugins: {}\n", "plugins:\n  enabled:\nb: 2\n", "plugins: # later\nb: 2\n"],
    "a:   1\nplugins:\n  # Ours\n  enabled:\n  - other # needed\n\n# Next\nb:   [ 2 ]\n",
    "plugins:\n    enabled:\n        - other\nb:   yes\n",
    "a:   1\nplugins:\n  enabled: [other] # few\n",
    "a:   1\nplugins:\n  enabled: []\n  disabled: [other]\n",
    "plugins:\n  disabled: [other, skillgate]\n",
    "a: 1\nplugins:\n  disabled:\n    - skillgate\n",
    "a: &one 1\nplugins:\n  depth: *one\nb: 2\n",
  ],
};

async function setUp(name) {
  const sandbox = new Sandbox();
  const home = join(sandbox.root, "home");
  vi.stubEnv("HOME", home);
  onTestFinished(() => vi.unstubAllEnvs());
  const connection = await connectionOf(hosts().find((host) => host.name === name));
  async function connectAndRemove() {
    expect(await sandbox.run(["connect", name, "--yes"])).toMatchObject({ code: 0 });
    expect(connection.edits(connection.installedCommand())).toEqual([]);
    expect(connection.installedCommand()).toContain(sandbox.config);
    expect(await sandbox.run(["connect", name, "--remove", "--yes"])).toMatchObject({ code: 0 });
  }
  return { home, connector: connection.connector, connectAndRemove };
}

describe.each(hosts().map(({ name }) => name))("connecting %s and removing it", (name) => {
  const cases = LAYOUTS[name].flatMap((layout) => Object.keys(SAVED_AS).map((how) => [layout, how]));

  test.each(cases)("gives %j back %s", async (layout, how) => {
    const { connector, connectAndRemove } = await setUp(name);
    const { file } = connector.settings;
    const text = SAVED_AS[how](layout.replace("EVENT", Object.keys(connector.hooks?.events ?? {})[0]));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    await connectAndRemove();
    expect(existsSync(file) && readFileSync(file, "utf8")).toBe(text);
  });

  test("leaves no file that it made", async () => {
    const { home, connectAndRemove } = await setUp(name);
    await connectAndRemove();
    const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const left = files.map((entry) => join(entry.parentPath, entry.name));
    expect(left).toEqual([]);
  });
});

test("Copilot's file goes whole when its version stands before the hooks", async () => {
  const { connector, connectAndRemove } = await setUp("copilot");
  const { file } = connector.settings;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify({ version: 1, hooks: { preToolUse: [{ bash: "skillgate hook copilot" }] } }));
  await connectAndRemove();
  expect(existsSync(file)).toBe(false);
});
