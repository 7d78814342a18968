import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { scanFiles } from "../../dist/src/guard/scan.js";
import { corpusRecords } from "../support/corpus.js";

const scratch = mkdtempSync(join(tmpdir(), "skillgate-bench-"));
process.env.HOME = scratch;
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

function generated(seed) {
  const words =
    "check the build before you deploy and read its log when a test fails on staging with curl or git".split(" ");
  const line = (at) =>
    Array.from({ length: 14 }, (_, index) => words[(seed + at * at + index * (at + 3)) % words.length]).join(" ");
  const body = Array.from({ length: 110 }, (_, at) => `${at + 1}. ${line(at)}.`).join("\n");
  return `---\nname: generated\ndescription: Use when ${line(0)}.\n---\n\n${body}\n`;
}

export const usesCorpus = Boolean(process.env.SKILLGATE_CORPUS);

/** Every file of every skill, as bytes. */
export const SKILLS = (
  usesCorpus
    ? corpusRecords("skills").map(({ files }) => files)
    : Array.from({ length: 500 }, (_, seed) => ({ "SKILL.md": generated(seed) }))
).map((files) =>
  Object.entries(files).map(([path, text]) => ({ path, after: { bytes: Buffer.from(text), mode: 0o644 } })),
);

const TYPICAL = SKILLS.map((files) => files.filter(({ path }) => path === "SKILL.md"))
  .filter((files) => Math.abs(files[0].after.bytes.length - 8192) < 1024 && scanFiles(files).length === 0)
  .map(([file]) => file.after.bytes.toString());

/** A SKILL.md of 7 to 9 KB. Its last line makes it unlike any other, so that nothing is saved by storing it once. */
export function typicalSkill(name, index) {
  return `${TYPICAL[index % TYPICAL.length].replace(/^name:.*$/m, `name: ${name}`)}\nLast line of ${name}.\n`;
}

export const newSkill = (name, index) => ({
  action: "put",
  name,
  category: `category-${index % 20}`,
  files: { "SKILL.md": typicalSkill(name, index) },
});

export const patchOf = (skill) => ({
  action: "patch",
  name: `skill-${skill}`,
  old_string: `Last line of skill-${skill}.`,
  new_string: `${randomUUID()}\n\nLast line of skill-${skill}.`,
});

/**
 * A store in confirm mode, with its skills in twenty categories, and one of single files in memory folders of twenty.
 */
export async function makeStore({ skills = 0, files = 0, waiting = 0, closed = 0 }) {
  const root = mkdtempSync(join(scratch, "store-"));
  const config = join(root, "config.yaml");
  const configure = (settings = {}) =>
    writeFileSync(
      config,
      stringify({
        state_dir: "state",
        skills: { dir: "skills", evolution_mode: "confirm", max_pending: 100_000 },
        ...(files > 0 && { stores: { notes: { files: ["projects/*/memory/**/*.md"], evolution_mode: "confirm" } } }),
        ...settings,
      }),
    );
  configure();
  mkdirSync(join(root, "skills"));
  for (let index = 0; index < skills; index++) {
    const folder = join(root, "skills", `category-${index % 20}`, `skill-${index}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "SKILL.md"), typicalSkill(`skill-${index}`, index));
  }
  for (let index = 0; index < files; index++) {
    const folder = join(root, "projects", `project-${Math.floor(index / 20)}`, "memory");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `note-${index}.md`), `Note ${index}.\n`);
  }

  const order = JSON.stringify({ config, skills, waiting, closed });
  execFileSync(process.execPath, ["--import", "tsx", fileURLToPath(new URL("fill.ts", import.meta.url)), order]);
  execFileSync("sync");
  return { root, config, configure };
}
