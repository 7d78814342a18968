import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { readSkill } from "../../src/skills/read.js";
import { corpusRecords } from "../support/corpus.js";
import { asText, gitApply } from "../support/git.js";
import { Sandbox } from "../support/sandbox.js";

const storeOf = (source) => source.replace(/\W/g, "-");
const folderOf = (path) => path.replace(/\/SKILL\.md$/, "");

/** One store for each source. */
async function siteFor(records) {
  const stores = Object.fromEntries(
    records.map(({ source }) => [storeOf(source), { dir: storeOf(source), evolution_mode: "confirm" }]),
  );
  const sandbox = new Sandbox({ stores });
  const gateway = await sandbox.gateway();
  const live = ({ source, path }) => {
    const { files } = readSkill(join(sandbox.root, storeOf(source), folderOf(path)));
    return Object.fromEntries([...files].map(([name, { bytes }]) => [name, bytes.toString()]));
  };
  const put = async (record, files) => {
    const [folder, store] = [folderOf(record.path), storeOf(record.source)];
    const before = live(record);
    const category = dirname(folder) === "." ? null : dirname(folder);
    const answer = await gateway.propose({ action: "put", name: basename(folder), category, files }, { store });
    expect(answer, record.path).toMatchObject({ status: "pending", revision: 1 });
    expect(live(record)).toEqual(before);
    const { diff } = JSON.parse((await sandbox.run(["diff", answer.id, "--json"])).stdout);
    expect(asText(gitApply(before, diff)), record.path).toEqual(files);
    expect(await gateway.apply(answer.id)).toMatchObject({ success: true, state: "applied" });
    expect(live(record), record.path).toEqual(files);
    return answer.id;
  };
  return { gateway, live, put };
}

test("every skill goes in through put and comes out byte for byte", async () => {
  const skills = corpusRecords("skills");
  const { put } = await siteFor(skills);
  for (const skill of skills) await put(skill, skill.files);
  expect(skills).toHaveLength(578);
});

test("every edit replays with a diff that git applies, and undoes back to the first bytes", async () => {
  const histories = corpusRecords("edits");
  const { gateway, live, put } = await siteFor(histories);
  let edits = 0;
  for (const history of histories) {
    const ids = [];
    for (const revision of history.revisions) ids.push(await put(history, { "SKILL.md": revision }));
    for (let index = ids.length - 1; index > 0; index--, edits++) {
      expect(await gateway.undo(ids[index]), history.path).toMatchObject({ success: true, state: "undone" });
      expect(live(history)).toEqual({ "SKILL.md": history.revisions[index - 1] });
    }
  }
  expect(edits).toBe(700);
});
