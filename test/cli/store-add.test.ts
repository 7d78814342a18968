import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadConfig } from "../../src/load-config.js";
import { create, Sandbox } from "../support/sandbox.js";
import { withHome } from "./init-support.js";

const read = (path) => readFileSync(path, "utf8");
const CONFIG = `# Mine.
state_dir: state

stores:
    work:   { dir: skills }  # left on auto

# Who decides.
approvers:
    owner: { discord: 1234567890123456789 }
`;

function machine(files = {}) {
  const { sandbox, home, env } = withHome(new Sandbox(), files);
  writeFileSync(sandbox.config, CONFIG);
  const add = (...words) => sandbox.run(["store", "add", ...words], { env });
  return { sandbox, home, env, add };
}

describe("store add", () => {
  it("shows the edit, makes it only with --yes, and keeps every other byte and the link", async () => {
    const { sandbox, home, env, add } = machine({ "dotfiles/skills/.keep": "" });
    renameSync(sandbox.config, join(home, "dotfiles/skillgate.yaml"));
    symlinkSync(join(home, "dotfiles/skillgate.yaml"), sandbox.config);

    const asked = await add("~/dotfiles/skills");
    expect(asked).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
    expect(asked.stdout).toContain("+      dir: ~/dotfiles/skills");
    expect(read(sandbox.config)).toBe(CONFIG);

    expect(await add("~/dotfiles/skills", "--yes")).toMatchObject({ code: 0, stderr: "" });
    const lines = "    dotfiles:\n      dir: ~/dotfiles/skills\n      evolution_mode: confirm\n";
    expect(read(sandbox.config)).toBe(CONFIG.replace("auto\n", `auto\n${lines}`));
    expect(lstatSync(sandbox.config).isSymbolicLink()).toBe(true);
    const answer = await sandbox.json(["propose", "--store", "dotfiles"], { env, input: create("new") });
    expect(answer.status).toBe("pending");
    expect(await add("~/dotfiles/skills")).toMatchObject({ code: 0, stdout: expect.stringContaining("already") });
  });

  it("puts a store that is on auto on confirm, the unwritten default store included", async () => {
    const { sandbox, add } = machine({ ".hermes/skills/.keep": "" });
    await add(sandbox.store, "--yes");
    await add("~/.hermes/skills", "--yes");

    const edited = CONFIG.replace("skills }", "skills, evolution_mode: confirm }");
    expect(read(sandbox.config)).toBe(`${edited}\nskills:\n  evolution_mode: confirm\n`);
  });

  it("adds folders of projects, each once", async () => {
    const { sandbox, add } = machine({ "code/api/.keep": "", "a: #b/.keep": "" });
    for (const folder of ["~/code", "~/a: #b", "~/code/api"]) await add("--projects", folder, "--yes");

    const section = 'projects:\n  under:\n    - ~/code\n    - "~/a: #b"\n  evolution_mode: confirm\n';
    expect(read(sandbox.config)).toBe(`${CONFIG}\n${section}`);
  });

  it("starts a config where there is none, and makes a missing folder", async () => {
    const { sandbox, home, env } = machine({ ".hermes/profiles/work/config.yaml": "" });
    rmSync(sandbox.config);
    const dir = join(home, ".hermes/profiles/work/skills");
    await sandbox.run(["store", "add", dir, "--yes"], { env: { ...env, SKILLGATE_CONFIG: "" } });

    expect(existsSync(dir)).toBe(true);
    const { stores } = loadConfig(join(home, ".config/skillgate/config.yaml"));
    expect(stores.at(-1)).toMatchObject({ name: "hermes-work", host: "hermes", mode: "confirm" });
  });

  it("explains a folder that cannot be a store, and changes nothing", async () => {
    const { sandbox, home, add } = machine({
      "notes.txt": "",
      "one/SKILL.md": "",
      "code/api/.claude/skills/.keep": "",
    });
    mkdirSync(join(home, "code/api/.git"), { recursive: true });
    for (const [words, remedy] of [
      [["--projects", "~/notes.txt", "--yes"], "is a file"],
      [["~/one", "--yes"], "Give the folder around it"],
      [[sandbox.root, "--yes"], "holds skillgate's own"],
      [["--projects", "~/cod", "--yes"], "does not exist"],
      [["--projects", "~/code/api/.claude/skills", "--yes"], "would not load with this edit"],
      [["~/code"], "store add --projects ~/code"],
    ]) {
      expect(await add(...words)).toMatchObject({ code: 2, stderr: expect.stringContaining(remedy) });
    }
    expect(read(sandbox.config)).toBe(CONFIG);
  });
});
