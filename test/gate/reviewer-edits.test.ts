import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { replacing } from "../../src/changes/replace.js";
import { keepingPaths, keepingPieces } from "../../src/changes/rewrite.js";
import { summaryOf } from "../../src/changes/summary.js";
import { apply, editChange, propose } from "../../src/gate/index.js";
import { approver } from "../support/approvers.js";
import { CAUTION_LINE, DANGEROUS_LINE, DEPLOY, patch, Sandbox, skillText } from "../support/sandbox.js";

const approvers = { owner: { slack: "U1" }, oncall: { slack: "U2" } };
const [owner, oncall] = ["owner", "oncall"].map(approver);
const TYPO = patch("Run the smoke test.", "Run teh smoke test twice.");

async function waiting(request: object = TYPO, skills = {}, files?) {
  const sandbox = new Sandbox({ approvers, skills }, files);
  const gate = await sandbox.gate();
  const { id } = await propose(gate, request, { origin: "mcp" });
  return {
    sandbox,
    gate,
    id,
    edit: (rewrite, by = owner) => editChange(gate, id, { by }, rewrite),
    change: () => gate.changes.byId(id),
  };
}

describe("a reviewer's edit", () => {
  test("is their own revision: scanned, without votes, and not applied", async () => {
    const { sandbox, gate, id, edit, change } = await waiting(TYPO, { rules: [{ approvals: 2 }] });
    await apply(gate, id, { by: oncall });
    expect(await edit(replacing("teh smoke test twice.", CAUTION_LINE))).toMatchObject({
      success: true,
      state: "pending",
    });
    expect([change().votes, sandbox.read()]).toEqual([[], DEPLOY]);
    expect(summaryOf(change())).toMatchObject({
      findings: [{ severity: "caution" }],
      revisions: [{ by: "mcp" }, { by: "owner", note: `SKILL.md line 8 now reads "3. Run ${CAUTION_LINE}".` }],
    });
    expect(await apply(gate, id, { by: oncall, revision: 1 })).toMatchObject({ code: "outdated" });
  });

  test.each([
    ["no_match", "Teh", "the"],
    ["ambiguous_match", "Run", "Start", { ...TYPO, new_string: "Run teh test.\n4. Run it again." }],
    ["placeholder", "teh", "[secret masked]"],
    ["placeholder", "teh", "th⟨U+200B⟩e"],
    ["no_match", "te⟨U+200B⟩h", "the"],
    ["invalid_frontmatter", "description:", "about:"],
    ["dangerous", "teh smoke test twice.", DANGEROUS_LINE],
    ["nothing_left", "teh smoke test twice", "the smoke test"],
    ["unchanged", "teh", "teh"],
  ])("is refused as %s, and the change stays as it was", async (code, old, replacement, request?) => {
    const { edit, change } = await waiting(request);
    const before = change();
    expect(await edit(replacing(old, replacement))).toMatchObject({ success: false, code });
    expect(change()).toEqual(before);
  });

  test("lists the places of text that is there twice", async () => {
    const { edit } = await waiting();
    expect((await edit(replacing("cold", "warm"))).success).toBe(true);
    expect((await edit(replacing("eploy", "x"))).error).toMatch(
      /SKILL\.md:2 "name: deploy", SKILL\.md:7 "2\. Deploy with/,
    );
  });

  test("tells two places in one line apart", async () => {
    const { edit } = await waiting(
      patch("the smoke test.", "teh smoke test, wait for it to end, and then read teh log."),
    );
    expect((await edit(replacing("teh", "the"))).error).toMatch(/"3\. Run teh smoke.*"….* read teh log\."$/);
  });

  const [one, other] = ["a1B2c3D4e5F6", "z9Y8x7W6v5U4"].map((part) => `ghp_${part.repeat(3)}`);
  test.each([
    ["a masked secret", `Use ${one} or ${other} here`, "or [secret masked] here", "or $TOKEN", `Use ${one} or $TOKEN`],
    ["a hidden character", "Wa\u200bit here", "Wa⟨U+200B⟩it", "Wait", "Wait here"],
    ["quotes that a phone curled", `Run echo "a", don't wait`, "“a”, don’t", "“b”, don’t", `Run echo "b", don't wait`],
    ["hyphens that a phone joined", "Run push --all", "—all", "—tags", "Run push --tags"],
    ["curled quotes that were typed straight", "Say “a”", '"a"', "“b”", "Say “b”"],
    ["the exact text before its like", "Say 'a' or ‘a’", "‘a’", "‘b’", "Say 'a' or ‘b’"],
  ])("finds %s", async (_, line, old, replacement, result) => {
    const { sandbox, gate, id, edit } = await waiting(patch("Build the image", line));
    expect(await edit(replacing(old, replacement))).toMatchObject({ success: true });
    await apply(gate, id, { by: owner, revision: 2 });
    expect(sandbox.read()).toBe(DEPLOY.replace("Build the image", () => result));
  });

  test("writes no mask back in place of the secret that it matched", async () => {
    const { edit } = await waiting(patch("Build the image", `Use ${one} here`));
    expect(await edit(replacing("[secret masked] here", "[secret masked] now"))).toMatchObject({ code: "placeholder" });
  });

  test.each([
    ["derives the title again", patch("Build the image.", "Build; tag teh image."), /tag the image/],
    ["keeps the agent's own summary", { ...TYPO, summary: "teh test is flaky" }, /^teh test is flaky$/],
  ])("%s", async (_, request, summary) => {
    const { edit, change } = await waiting(request);
    await edit(replacing("teh", "the"));
    expect(change().summary).toMatch(summary);
  });

  test("takes a file that it leaves out from a derived title", async () => {
    const operations = [TYPO, { action: "remove_file", name: "deploy", file_path: "notes.md" }];
    const { edit, change } = await waiting({ operations }, {}, { "deploy/SKILL.md": DEPLOY, "deploy/notes.md": "A\n" });
    expect(change().summary).toContain("removal of notes.md");
    await edit(keepingPaths(["SKILL.md"]));
    expect(change().summary).toBe("“Run the smoke test.” → “Run teh smoke test twice.”");
  });

  test("is only for those who may approve the change", async () => {
    const { edit } = await waiting(TYPO, { rules: [{ approvers: ["owner"] }] });
    expect(await edit(replacing("teh", "the"), oncall)).toMatchObject({ code: "not_allowed" });
  });

  test("is not undone when the agent sends its request again", async () => {
    const { gate, id, edit } = await waiting();
    await edit(replacing("teh", "the"));
    expect(await propose(gate, TYPO, { origin: "mcp" })).toMatchObject({ id, revision: 2 });
  });

  test("survives a merge with what was done to the skill since", async () => {
    const { sandbox, gate, id, edit } = await waiting(TYPO, { drift: "off" });
    await edit(replacing("teh", "the"));
    sandbox.write("devops/deploy/SKILL.md", `${DEPLOY}- By hand.\n`);
    await apply(gate, id, { by: owner, revision: 2 });
    expect(sandbox.read()).toBe(`${DEPLOY.replace("test.", "test twice.")}- By hand.\n`);
  });
});

describe("picking", () => {
  const lines = Array.from({ length: 90 }, (_, at) => `Step ${at}.\n`);
  const changed = (which) => skillText("long", lines.map((line, at) => (which(at) ? `New ${line}` : line)).join(""));
  const rewrite = (which) =>
    waiting({ action: "edit", name: "long", content: changed(which) }, {}, { "long/SKILL.md": changed(() => false) });

  test("keeps just the chosen hunks, and joins the closest where there are too many", async () => {
    const { sandbox, gate, id, edit } = await rewrite((at) => [10, 12, 40, 80].includes(at));
    await edit(keepingPieces(3, ([first, , last]) => [first, last]));
    await apply(gate, id, { by: owner, revision: 2 });
    expect(sandbox.read("long/SKILL.md")).toBe(changed((at) => [10, 12, 80].includes(at)));
  });

  test("can leave out a removal, and tells the agent", async () => {
    const files = { "deploy/SKILL.md": DEPLOY, "deploy/notes/a.md": "Keep me.\n" };
    const put = { action: "put", name: "deploy", files: { "SKILL.md": `${DEPLOY}More.\n`, "run.sh": "echo\n" } };
    const { edit, change } = await waiting(put, {}, files);
    expect((await edit(keepingPaths(["skill.md"]))).error).toContain('"SKILL.md", "notes/a.md", "run.sh"');
    await edit(keepingPaths(["./SKILL.md"]));
    expect(change().revisions[1].note).toBe("notes/a.md is not removed; run.sh is left out.");
  });

  test("leaves no half of a skill", async () => {
    const files = { "deploy/SKILL.md": DEPLOY, "deploy/run.sh": "echo\n" };
    const deleting = await waiting({ action: "delete", name: "deploy" }, {}, files);
    expect((await deleting.edit(keepingPaths(["SKILL.md"]))).error).toContain("whole or not at all");
    const creating = await waiting({
      action: "put",
      name: "new",
      files: { "SKILL.md": skillText("new"), "run.sh": "echo\n" },
    });
    expect(await creating.edit(keepingPaths(["run.sh"]))).toMatchObject({ success: false });
  });
});

test("whoever edited the copy in .pending is told at apply, and their text is kept", async () => {
  const { sandbox, id } = await waiting();
  sandbox.write(`.pending/${id}/deploy/SKILL.md.proposed`, "My own words.\n");
  const { stderr } = await sandbox.run(["apply", id]);
  expect(sandbox.read()).toContain("teh");
  expect(readFileSync(/was not used\. It is saved as (\S+)/.exec(stderr)[1], "utf8")).toBe("My own words.\n");
});
