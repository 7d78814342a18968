import { mkdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { git } from "../support/git.js";
import { skillText } from "../support/sandbox.js";
import { PDF, THEIRS, UPSTREAM_FILE, withUpstream } from "./upstream.js";

const AUTO = { skills: { evolution_mode: "auto" } };
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"ab".repeat(32)}\nsize 12345\n`;

describe("links", () => {
  const LINKED = {
    [UPSTREAM_FILE]: PDF,
    "shared/style.md": "Be brief.\n",
    "shared/bin/run.sh": { content: "echo done\n", mode: 0o755 },
    "shared/bin/style.md": { symlink: "../style.md" },
    common: { symlink: "shared" },
    "skills/pdf/README.md": { symlink: "SKILL.md" },
    "skills/pdf/scripts": { symlink: "../../common/bin" },
  };

  test("one inside the repository is installed as what it leads to", async () => {
    const { sandbox } = await (await withUpstream({}, LINKED)).installed();

    expect(sandbox.files()).toEqual({
      "pdf/SKILL.md": PDF,
      "pdf/README.md": PDF,
      "pdf/scripts/run.sh": "echo done\n",
      "pdf/scripts/style.md": "Be brief.\n",
    });
    expect(statSync(join(sandbox.store, "pdf/scripts/run.sh")).mode & 0o100).toBe(0o100);
  });

  test("a change to what one leads to is an update, and another change is none", async () => {
    const scene = await (await withUpstream({}, LINKED)).installed();
    scene.repository.commit({ "shared/other.md": "Other.\n" });
    expect(await scene.outdated()).toEqual([]);

    scene.repository.commit({ "shared/style.md": "Be kind.\n" });
    await scene.apply((await scene.update())[0].id);

    expect(scene.sandbox.read("pdf/scripts/style.md")).toBe("Be kind.\n");
    expect(await scene.outdated()).toEqual([]);
  });

  test("a SKILL.md may be one", async () => {
    const files = { "docs/guide.md": PDF, "skills/reader/SKILL.md": { symlink: "../../docs/guide.md" } };

    expect((await (await withUpstream({}, files)).installed()).sandbox.files()).toEqual({ "pdf/SKILL.md": PDF });
  });
});

test.each([
  ["an absolute link", { symlink: "/skills/pdf/SKILL.md" }, "no readable file"],
  ["a link that leaves the repository", { symlink: "../../../skills/pdf/SKILL.md" }, "no readable file"],
  ["a link to nothing", { symlink: "missing.md" }, "no readable file"],
  ["a link to itself", { symlink: "extra" }, "no readable file"],
  ["a link to a folder above it", { symlink: ".." }, "no readable file"],
  ["a Git LFS pointer", POINTER, "Git LFS"],
])("%s is left out, which the card and the answer say", async (_, extra, why) => {
  const scene = await withUpstream(AUTO, { [UPSTREAM_FILE]: PDF, "skills/pdf/extra": extra });
  const note = expect.stringMatching(new RegExp(`Left out.*${why}.*"extra"`));

  const [answer] = await scene.install();

  expect(answer).toMatchObject({ status: "pending", message: note });
  expect(scene.change(answer.id).source.cautions).toEqual([note]);
  await scene.apply(answer.id);
  expect(scene.sandbox.files()).toEqual({ "pdf/SKILL.md": PDF });
});

test.each([
  [".env", "../../.env"],
  ["secrets/db.json", "../../secrets"],
])("a link that gives %s another name is left out", async (secret, symlink) => {
  const files = { [secret]: "LOGIN=me:quokka\n", "skills/pdf/settings": { symlink } };
  const scene = await withUpstream(AUTO, { [UPSTREAM_FILE]: PDF, ...files });
  const [answer] = await scene.install();
  await scene.apply(answer.id);
  expect(scene.sandbox.files()).toEqual({ "pdf/SKILL.md": PDF });
});

test("an update names only what is newly left out", async () => {
  const scene = await (await withUpstream({}, { [UPSTREAM_FILE]: PDF, "skills/pdf/a.png": POINTER })).installed();
  scene.repository.commit({ [UPSTREAM_FILE]: PDF.replace(...THEIRS), "skills/pdf/b.png": POINTER });

  const [{ id }] = await scene.update();

  expect(scene.change(id).source.cautions).toEqual([expect.stringContaining('LFS: "b.png".')]);
});

test("a SKILL.md in Git LFS refuses the skill, but one that quotes a pointer does not", async () => {
  const scene = await withUpstream({}, { [UPSTREAM_FILE]: POINTER, "lfs/SKILL.md": skillText("lfs", POINTER) });

  expect(await scene.install({ skills: ["*"] })).toMatchObject([
    { skill_name: "lfs", status: "pending" },
    { skill_name: "pdf", code: "invalid_skill", error: expect.stringContaining("Git LFS") },
  ]);
});

describe("a local folder", () => {
  async function withFolder(files) {
    const scene = await withUpstream();
    const top = join(scene.sandbox.root, "work");
    for (const [path, file] of Object.entries(files)) {
      mkdirSync(dirname(join(top, path)), { recursive: true });
      if (file.symlink) symlinkSync(file.symlink.replace("TOP", top), join(top, path));
      else writeFileSync(join(top, path), file);
    }
    const namesFrom = async (folder) => {
      await scene.installed({ source: join(top, folder) });
      return Object.keys(scene.sandbox.files()).map((path) => path.replace("pdf/", ""));
    };
    return { ...scene, top, namesFrom };
  }

  test("leaves out what its repository ignores, but not what that tracks all the same", async () => {
    const { top, namesFrom } = await withFolder({
      ".gitignore": "*.txt\nbuild/\n",
      "pdf/SKILL.md": PDF,
      "pdf/private.txt": "Private.\n",
      "pdf/tracked.txt": "Tracked.\n",
      "pdf/build/huge.bin": Buffer.alloc(17 << 20),
      "pdf/draft.md": "Draft.\n",
    });
    git(top, "init", "--quiet", "--template=");
    git(top, "add", "--force", "pdf/tracked.txt");
    mkdirSync(join(top, ".git/info"));
    writeFileSync(join(top, ".git/info/exclude"), "draft.md\n");

    expect(await namesFrom("pdf")).toEqual(["SKILL.md", "tracked.txt"]);
  });

  test.each([
    ["in no repository", undefined],
    ["that the repository around it ignores whole", ""],
    ["with a repository inside it", "skills/pdf"],
  ])("%s goes by its own .gitignore", async (_, repository) => {
    const { top, namesFrom } = await withFolder({
      ".gitignore": "*\n",
      "skills/pdf/.gitignore": "*.txt\n!kept.txt\n",
      "skills/pdf/SKILL.md": PDF,
      "skills/pdf/notes/private.txt": "Private.\n",
      "skills/pdf/notes/kept.txt": "Kept.\n",
    });
    if (repository !== undefined) git(join(top, repository), "init", "--quiet", "--template=");

    expect(await namesFrom("skills")).toEqual([".gitignore", "SKILL.md", "notes/kept.txt"]);
  });

  test("takes links to its own files and to tracked ones, and no others", async () => {
    const { top, namesFrom } = await withFolder({
      ".gitignore": "ignored.md\n",
      "shared/tracked.md": "Tracked.\n",
      "shared/untracked.md": "Private.\n",
      "pdf/SKILL.md": PDF,
      "pdf/ignored.md": "Private.\n",
      "pdf/own.md": { symlink: "TOP/pdf/SKILL.md" },
      "pdf/shared": { symlink: "../shared" },
      "pdf/hidden.md": { symlink: "ignored.md" },
      "pdf/settings.md": { symlink: "../.git/config" },
      "pdf/outside.md": { symlink: "../../config.yaml" },
    });
    git(top, "init", "--quiet", "--template=");
    git(top, "add", "shared/tracked.md");

    expect(await namesFrom("pdf")).toEqual(["SKILL.md", "own.md", "shared/tracked.md"]);
  });

  test("refuses a skill that is too large, and no other", async () => {
    const { top, install } = await withFolder({
      "big/SKILL.md": skillText("big"),
      "big/data.bin": Buffer.alloc(17 << 20),
      "pdf/SKILL.md": PDF,
    });

    expect(await install({ source: top, skills: ["*"] })).toMatchObject([{ code: "too_large" }, { status: "pending" }]);
  });
});
