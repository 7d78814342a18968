import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cautionAbout } from "../../src/changes/summary.js";
import { audit } from "../../src/sources/audit.js";
import { skillText } from "../support/sandbox.js";
import { home } from "../support/scratch-home.js";
import { APPROVER, MINE, PDF, THEIRS, UPSTREAM_FILE, withUpstream } from "./upstream.js";

const ALL = { recursive: true, force: true };
const NEWER = PDF.replace(...THEIRS);
const FILES = { [UPSTREAM_FILE]: PDF, "skills/pdf/scripts/a.sh": "echo done\n", "skills/pdf/metadata.json": "{}\n" };
/** What the skills CLI 1.7.4 put in its lock for these files. It copied all but metadata.json. */
const SKILLS_HASH = "4c25a69ea32fd654f6a614daf2b74ebd922262eb80d0a23e51b1449a5be66db4";

function writeJson(file, value) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
  return file;
}

function projectLock({ sandbox, repository }, computedHash, url = repository.url) {
  const pdf = { source: url, sourceUrl: url, sourceType: "git", skillPath: UPSTREAM_FILE, computedHash };
  return writeJson(join(sandbox.root, "skills-lock.json"), { version: 1, skills: { pdf } });
}

const treeOf = ({ repository }) => repository.git("rev-parse", "HEAD:skills/pdf");
const withGhMetadata = (scene, url = scene.repository.url, more = "") =>
  PDF.replace(
    "name: pdf\ndescription: Use when testing.\n",
    `description: Use when testing.\nmetadata:\n    github-path: skills/pdf\n    github-ref: refs/heads/main\n    github-repo: ${url}\n    github-tree-sha: ${treeOf(scene)}\n${more}name: pdf\n`,
  );

async function copied(settings = {}) {
  const scene = await withUpstream(settings, FILES);
  scene.sandbox.write("pdf/SKILL.md", PDF);
  scene.sandbox.write("pdf/scripts/a.sh", "echo done\n");
  return scene;
}

const INSTALLERS = {
  "the skills CLI": (scene) => projectLock(scene, SKILLS_HASH),
  "Hermes' hub": ({ sandbox, repository }) => {
    const digest = createHash("sha256").update(`SKILL.md\0${PDF}scripts/a.sh\0echo done\n`).digest("hex");
    const pdf = {
      ...{ source: "github", identifier: "acme/skills/skills/pdf", install_path: "pdf" },
      ...{ content_hash: `sha256:${digest.slice(0, 16)}`, files: ["SKILL.md", "scripts/a.sh"] },
      metadata: { source_url: `${repository.url}/tree/main/skills/pdf` },
    };
    return writeJson(join(sandbox.store, ".hub/lock.json"), { version: 1, installed: { pdf } });
  },
  "gh skill": (scene) => {
    scene.sandbox.write("pdf/SKILL.md", withGhMetadata(scene));
    scene.sandbox.write("pdf/metadata.json", "{}\n");
  },
};

test.each(Object.keys(INSTALLERS))("what %s installed is adopted, and updated with local edits", async (installer) => {
  const scene = await copied();
  const lock = INSTALLERS[installer](scene);
  const [commit, lockText] = [scene.repository.head, lock && readFileSync(lock, "utf8")];
  expect(await scene.outdated()).toEqual([]);
  expect(await audit(scene.gate, scene.gate.stores)).toMatchObject([{ source: { commit }, modified: false }]);
  scene.editLocally(...MINE);
  const edited = scene.live();
  scene.publish(NEWER);

  const [{ id }] = await scene.update();
  await scene.apply(id);

  expect(cautionAbout(scene.change(id))).toBeUndefined();
  expect(scene.live()).toBe(edited.replace(...THEIRS));
  expect(await scene.outdated()).toEqual([]);
  expect(lock && readFileSync(lock, "utf8")).toBe(lockText);
});

test("the installed commit is found again behind later ones, by the user's lock", async () => {
  const store = join(home, ".claude/skills");
  onTestFinished(() => [".claude", ".agents"].forEach((name) => void rmSync(join(home, name), { recursive: true })));
  const scene = await withUpstream({ skills: { dir: store } });
  const { url, head: commit } = scene.repository;
  const pdf = { source: "acme/skills", sourceType: "github", sourceUrl: url, skillFolderHash: treeOf(scene) };
  writeJson(join(home, ".agents/.skill-lock.json"), { version: 3, skills: { pdf } });
  mkdirSync(join(store, "pdf"), { recursive: true });
  writeFileSync(join(store, "pdf/SKILL.md"), PDF.replace(...MINE));
  scene.publish(NEWER);

  expect(await scene.outdated()).toMatchObject([{ skill_name: "pdf", commit }]);
});

test.each([
  ["the shared folder has it, edited", ".agents", PDF.replace(...MINE), skillText("pdf"), ["there"]],
  ["another agent's folder has it", ".claude", PDF, skillText("pdf"), ["there"]],
  ["it was copied to both", ".agents", PDF, PDF, ["default", "there"]],
])("a lock's entry is not taken for a namesake: %s", async (_, agent, installed, namesake, stores) => {
  const [own, there] = [join(home, ".codex/skills"), join(home, agent, "skills")];
  onTestFinished(() => [".codex", agent, ".agents"].forEach((name) => void rmSync(join(home, name), ALL)));
  for (const [dir, text] of [
    [own, namesake],
    [there, installed],
  ]) {
    mkdirSync(join(dir, "pdf"), { recursive: true });
    writeFileSync(join(dir, "pdf/SKILL.md"), text);
  }
  const scene = await withUpstream({
    skills: { dir: own },
    stores: { there: { dir: there, evolution_mode: "confirm" } },
  });
  const pdf = { source: scene.repository.url, sourceType: "git", skillFolderHash: treeOf(scene) };
  writeJson(join(home, ".agents/.skill-lock.json"), { version: 3, skills: { pdf } });
  scene.publish(NEWER);

  expect((await scene.update()).map(({ store }) => store)).toEqual(stores);
});

test("the user's lock covers the folder that ~/.agents/skills links to", async () => {
  const scene = await copied();
  onTestFinished(() => rmSync(join(home, ".agents"), ALL));
  const pdf = { source: scene.repository.url, sourceType: "git", skillFolderHash: SKILLS_HASH };
  writeJson(join(home, ".agents/.skill-lock.json"), { version: 3, skills: { pdf } });
  symlinkSync(scene.sandbox.store, join(home, ".agents/skills"));
  scene.publish(NEWER);

  expect(await scene.outdated()).toMatchObject([{ skill_name: "pdf" }]);
});

test("where it is not found, the change says that local edits cannot be told apart", async () => {
  const scene = await copied({ skills: { rules: [{ origin: "update", mode: "auto" }] } });
  projectLock(scene, "0".repeat(64));
  scene.editLocally(...MINE);
  scene.sandbox.write("pdf/notes.md", "Ours.\n");

  expect(await scene.outdated()).toMatchObject([{ commit: null }]);
  const [{ id, status }] = await scene.update();

  expect(status).toBe("pending");
  expect(scene.change(id).source.cautions).toEqual([expect.stringContaining("local edits cannot be told apart")]);
  expect(scene.change(id).review.files.map(({ path }) => path)).toEqual(["SKILL.md", "metadata.json"]);
});

test("another installer's later update becomes the base", async () => {
  const scene = await (await withUpstream()).installed();
  scene.publish(NEWER);
  scene.sandbox.write("pdf/SKILL.md", NEWER);
  projectLock(scene, treeOf(scene));

  expect(await scene.outdated()).toEqual([]);
});

test("a lock cannot make chat fetch what is not allowed, nor frontmatter anybody", async () => {
  const scene = await copied();
  const { url } = scene.server.repository("other/skills", FILES);
  const lock = projectLock(scene, SKILLS_HASH, url);
  expect(await scene.update({}, APPROVER)).toMatchObject([{ code: "source_not_allowed" }]);

  rmSync(lock);
  scene.sandbox.write("pdf/SKILL.md", withGhMetadata(scene, url));
  expect(await scene.update()).toMatchObject([{ code: "source_not_allowed" }]);
  expect(scene.server.requests).toEqual([]);
});

test("frontmatter does not move an installed skill to another source, and a lock does so only aloud", async () => {
  const scene = await (await withUpstream({}, FILES)).installed();
  const fork = scene.server.repository("acme/fork", FILES);
  fork.commit({ [UPSTREAM_FILE]: NEWER });
  scene.sandbox.write("pdf/SKILL.md", withGhMetadata(scene, fork.url));
  expect(await scene.outdated()).toEqual([]);

  projectLock(scene, SKILLS_HASH, fork.url);
  const [{ id }] = await scene.update();

  expect(scene.change(id).source.cautions).toEqual([expect.stringContaining(scene.repository.url)]);
});

test("a pin of gh skill holds, and a broken lock is passed over", async () => {
  const scene = await copied();
  scene.sandbox.write("pdf/SKILL.md", withGhMetadata(scene, undefined, "    github-pinned: main\n"));
  writeFileSync(join(scene.sandbox.root, "skills-lock.json"), "<<<<<<< HEAD\n");
  scene.publish(NEWER);

  expect(await scene.update({ now: true, skills: ["pdf"] })).toMatchObject([{ code: "pinned" }]);
});

/** As every remote `gh skill install` writes it, whatever it puts in the frontmatter. */
async function withGhLock(entry, frontmatter) {
  const store = join(home, ".claude/skills");
  onTestFinished(() => [".claude", ".agents"].forEach((name) => void rmSync(join(home, name), ALL)));
  const scene = await withUpstream({ skills: { dir: store } });
  const { repository } = scene;
  repository.git("tag", "v1");
  repository.git("branch", "stable");
  const pdf = { source: "acme/skills", sourceType: "github", sourceUrl: repository.url, skillPath: UPSTREAM_FILE };
  writeJson(join(home, ".agents/.skill-lock.json"), {
    skills: { pdf: { ...pdf, skillFolderHash: treeOf(scene), ...entry } },
  });
  mkdirSync(join(store, "pdf"), { recursive: true });
  writeFileSync(join(store, "pdf/SKILL.md"), frontmatter(scene));
  scene.publish(NEWER);
  return scene;
}

const pinnedToTag = (scene) =>
  withGhMetadata(scene, undefined, "    github-pinned: v1\n").replace("refs/heads/main", "refs/tags/v1");

test.each([
  ["a pin in both", { pinnedRef: "v1" }, pinnedToTag],
  ["a pin in the lock alone", { pinnedRef: "v1" }, () => PDF],
  ["a pin in the frontmatter alone", { skillFolderHash: "0".repeat(40) }, pinnedToTag],
  ["a branch in the frontmatter", {}, (scene) => withGhMetadata(scene).replace("heads/main", "heads/stable")],
])("beside gh's lock, %s keeps the default branch away", async (_, entry, frontmatter) => {
  const scene = await withGhLock(entry, frontmatter);

  expect(await scene.update({ now: true, skills: ["pdf"] })).toMatchObject([{ message: "It is up to date." }]);
});

test("a pin in gh's lock holds when its ref moves", async () => {
  const scene = await withGhLock({ pinnedRef: "main" }, () => PDF);

  expect(await scene.update({ now: true, skills: ["pdf"] })).toMatchObject([{ code: "pinned" }]);
});

test.each([
  ["its hash tells which is meant", SKILLS_HASH, { status: "pending" }],
  ["nothing tells which is meant", "0".repeat(64), { code: "ambiguous_name" }],
])("a lock has only a name that several skills go by, and %s", async (_, computedHash, answer) => {
  const scene = await copied();
  const { url } = scene.repository;
  writeJson(join(scene.sandbox.root, "skills-lock.json"), {
    skills: { pdf: { source: url, sourceType: "git", computedHash } },
  });
  scene.repository.commit({ "old/pdf/SKILL.md": skillText("pdf"), [UPSTREAM_FILE]: NEWER });

  const [result] = await scene.update();

  expect(result).toMatchObject(answer);
  expect(scene.gate.sources.of(scene.gate.stores[0], "pdf")?.path).toBe(result.success ? "skills/pdf" : undefined);
});
