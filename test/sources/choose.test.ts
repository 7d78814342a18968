import { expect, onTestFinished, test, vi } from "vitest";
import { skillText } from "../support/sandbox.js";
import { PDF, UPSTREAM_FILE, withUpstream } from "./upstream.js";

const TWINS = { [UPSTREAM_FILE]: PDF, "old/pdf/SKILL.md": skillText("pdf"), "docx/SKILL.md": skillText("docx") };
const ambiguity = { code: "ambiguous_name", error: expect.stringContaining('"old/pdf", "skills/pdf"') };

/** Git takes GitHub's address for the server on loopback. */
async function onGitHub(files) {
  const scene = await withUpstream({}, files);
  vi.stubEnv("GIT_CONFIG_COUNT", "1");
  vi.stubEnv("GIT_CONFIG_KEY_0", `url.${scene.repository.url}.insteadOf`);
  vi.stubEnv("GIT_CONFIG_VALUE_0", "https://github.com/acme/skills");
  onTestFinished(() => void vi.unstubAllEnvs());
  return scene;
}

test("owner/repo/NAME finds a skill of that name, where it is no folder of skills", async () => {
  const scene = await onGitHub({
    [UPSTREAM_FILE]: PDF,
    "pdf/notes.md": "Notes.\n",
    "docx/SKILL.md": skillText("docx"),
  });

  const [{ id }] = await scene.install({ source: "acme/skills/pdf" });

  expect(scene.change(id).source.path).toBe("skills/pdf");
  expect(await scene.install({ source: "acme/skills/pfd" })).toMatchObject([
    { code: "skill_not_found", error: expect.stringContaining('It has "docx", "pdf"') },
  ]);
});

test("a name that fits different skills is refused with their paths, however it is given", async () => {
  const scene = await onGitHub(TWINS);

  for (const request of [
    { source: "acme/skills/pdf" },
    { source: "acme/skills@pdf" },
    { skills: ["docx", "PDF"] },
    { skills: ["old/pdf", "skills/pdf"] },
  ])
    expect(await scene.install(request)).toMatchObject([ambiguity]);
  expect(scene.gate.changes.count()).toBe(0);
});

test("a star takes the skills whose names are clear, and a path takes one of the others", async () => {
  const scene = await withUpstream({}, TWINS);

  expect(await scene.install({ skills: ["*"] })).toMatchObject([{ status: "pending" }, ambiguity]);
  const [{ id }] = await scene.install({ skills: ["old/pdf"] });
  expect(scene.change(id).source.path).toBe("old/pdf");
});

test("one skill's name and another's folder are ambiguous too", async () => {
  const scene = await withUpstream({}, { "reader/SKILL.md": PDF, "pdf/SKILL.md": skillText("printer") });

  expect(await scene.install({ skills: ["pdf"] })).toMatchObject([{ code: "ambiguous_name" }]);
  expect(await scene.install({ skills: ["./pdf"] })).toMatchObject([{ skill_name: "printer" }]);
});

test.each([
  ["an exact copy", "old/pdf", PDF, []],
  ["an agent's own version", ".claude/skills/pdf", skillText("pdf"), [expect.stringContaining('".claude/skills/pdf"')]],
])("beside %s a skill is taken, with a caution if they differ", async (_, folder, text, cautions) => {
  const scene = await withUpstream({}, { [UPSTREAM_FILE]: PDF, [`${folder}/SKILL.md`]: text });

  const [{ id }] = await scene.install();

  expect(scene.change(id).source.cautions).toEqual(cautions);
  await scene.apply(id);
  expect(scene.live()).toBe(PDF);
});
