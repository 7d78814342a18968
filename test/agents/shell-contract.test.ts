import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { hosts } from "../../src/agents/hosts/index.js";
import { DEPLOY, Sandbox } from "../support/sandbox.js";
import { fileAt, RULES } from "../support/single-files.js";
import { added, envelope, waitingCount } from "./hook-calls.js";
import { recordedHost } from "./recorded-host.js";

const SKILL = "skills/devops/deploy/SKILL.md";
const DIFF = `--- a/${SKILL}\n+++ b/${SKILL}\n@@ -1 +1 @@\n-a\n+b\n`;
const SHELL = "Shell commands may not write";

/** A Hermes home with gated skills and memory, gated files of another agent, and a project. */
function setUp(skills = {}) {
  const stores = {
    own: { files: ["memories/MEMORY.md", "claude/CLAUDE.md", "claude/commands/**/*.md"], evolution_mode: "confirm" },
  };
  const projects = { under: ["code"], files: ["AGENTS.md"], evolution_mode: "confirm" };
  const sandbox = new Sandbox({ skills: { host: "hermes", ...skills }, stores, projects });
  const files = ["memories/MEMORY.md", "claude/CLAUDE.md", "claude/commands/old.md", "claude/cache/old.md"];
  const others = ["dotfiles/ship.md", "code/app/AGENTS.md", "code/app/src/app.js", "plugins/skillgate/gate.json"];
  for (const path of [...files, ...others, "claw/extensions/skillgate/index.js"]) fileAt(sandbox, path).write(RULES);
  fileAt(sandbox, "code/app/.claude/skills/deploy/SKILL.md").write(DEPLOY);
  fileAt(sandbox, "skill.diff").write(DIFF);
  mkdirSync(join(sandbox.root, "claude/commands/team"));
  symlinkSync(join(sandbox.root, "dotfiles/ship.md"), join(sandbox.root, "claude/commands/team/ship.md"));
  vi.stubEnv("HERMES_HOME", sandbox.root);
  vi.stubEnv("OPENCLAW_STATE_DIR", join(sandbox.root, "claw"));
  onTestFinished(() => void vi.unstubAllEnvs());
  return sandbox;
}

/** Each agent's denial, by its name. The command is only read, never run. */
async function verdictsOn(sandbox, command) {
  const verdicts = {};
  for (const { name } of hosts()) {
    verdicts[name] = await recordedHost(name, sandbox, { inProcess: true }).shell(`cd /HOME && ${command}`);
  }
  return verdicts;
}

const forAll = (verdict) => Object.fromEntries(hosts().map(({ name }) => [name, verdict]));

test.each([
  `echo more >> ${SKILL}`,
  "echo more >> claude/CLAUDE.md",
  "echo more >> dotfiles/ship.md",
  "cp notes.md claude/commands/",
  "cp --target-directory=claude/commands notes.md",
  "rm -rf memories",
  "mv memories memories.old",
  "rm -r claude/commands",
  "rm claude/commands/*",
  "rm claude/CL*.md",
  "rm -r dotfiles",
  "rm -r code/app/.claude",
  "mv claude/CLAUDE.md{,.old}",
  "cd code/app && sed -i s/a/b/ *.md",
  `sed --expression=s/a/b/ -i ${SKILL}`,
  `awk -i inplace '{ print }' ${SKILL}`,
  `chmod g+w ${SKILL}`,
  "chmod -R a+w claude",
  `sort -o ${SKILL} notes.md`,
  `gzip ${SKILL}`,
  `rsync --remove-source-files ${SKILL} backup`,
  "wget -P skills/devops/deploy https://example.net/a.md",
  "cd skills/devops/deploy && curl -sO https://example.net/a.md",
  "find skills -name '*.md' -exec sed -i s/a/b/ {} +",
  "find skills -name '*.md' | xargs rm",
  "find memories -type f -delete",
  "find . -name SKILL.md -exec sed -i s/a/b/ {} +",
  "rsync -a --delete empty/ claude/",
  'for f in notes.md skills/*/*/SKILL.md; do sed -i s/a/b/ "$f"; done',
  "for name in cache commands; do echo more >> claude/$name/old.md; done",
  `git checkout-index -f -- ${SKILL}`,
  "patch -p1 < skill.diff",
  "hermes memory reset",
  "git rm -r skills/devops/deploy",
  "git rm -r claude",
  "git mv skills/devops/deploy skills/devops/ship",
  `git checkout HEAD~3 ${SKILL}`,
  "git checkout -- skills/devops/gone",
  "git checkout skills",
  "git restore --source HEAD~3 claude/commands",
  "git clean -fd skills",
  "git stash push -m later -- skills/devops",
  "git -C skills stash",
  "git -C skills reset --hard HEAD~3",
  "git -C skills -c core.pager=cat checkout .",
  "git apply skill.diff",
  "cat skill.diff | git apply",
  `git apply <<'EOF'\n${DIFF}EOF`,
  "git submodule add https://example.net/pdf.git skills/pdf",
])("no agent may run %j", async (command) => {
  const sandbox = setUp();
  expect(await verdictsOn(sandbox, command)).toEqual(forAll(expect.stringContaining(SHELL)));
  expect(await waitingCount(sandbox)).toBe(0);
});

test.each([
  ["skillgate apply a1b2c3", "only a person"],
  ["hermes plugins disable skillgate", "no agent may"],
  ["rm -r plugins/skillgate", "no agent may"],
  ["openclaw plugins disable skillgate", "no agent may"],
  ["rm -r claw/extensions/skillgate", "no agent may"],
  ["hermes skills uninstall deploy", "Ask the user"],
  ["hermes skills install acme/skills/notes", "skillgate install --as-agent acme/skills/notes"],
  ["npx skills add acme/skills -g -a hermes-agent", "skillgate install --as-agent acme/skills"],
])("every agent that runs %j is told: %s", async (command, advice) => {
  expect(await verdictsOn(setUp(), command)).toEqual(forAll(expect.stringContaining(advice)));
});

test.each([
  `cat ${SKILL} claude/CLAUDE.md > copy.md`,
  "rm -r claude/cache",
  "rm claude/*.tmp",
  "cd code/app && rm -rf src node_modules",
  "cd code/app && find . -name '*.pyc' -exec rm {} +",
  "cd code/app && find . -name __pycache__ -type d -exec rm -r {} +",
  "cd code/app && find . -type f -empty -delete",
  "cd code/app && chmod -R u+w .",
  'for f in skills/*/*/SKILL.md; do cat "$f" >> all.md; done',
  "find skills -name '*.md' | xargs grep replicas",
  `gzip -c ${SKILL} > backup.gz`,
  "cd skills && wget -qO- https://example.net",
  "echo 'claude/{CLAUDE.md,other}' > notes.md",
  "hermes memory reset --target user",
  "git -C skills pull",
  "git -C skills switch main",
  "git -C skills checkout main",
  "git checkout -b skills/new-idea",
  "git -C skills stash list",
  "git -C skills clean -nd",
  `git add ${SKILL} && git commit -m Update ${SKILL}`,
  `git diff ${SKILL}`,
  `git rm --cached ${SKILL}`,
  `git restore --staged ${SKILL}`,
  "git apply --check skill.diff",
  "cd code/app && git stash && git restore . && git clean -fd && git reset --hard",
])("every agent may run %j", async (command) => {
  expect(await verdictsOn(setUp(), command)).toEqual(forAll(undefined));
});

test("in auto, a shell command passes unless it could lift a pin", async () => {
  const sandbox = setUp({ evolution_mode: "auto" });
  expect(await verdictsOn(sandbox, `git rm ${SKILL}`)).toEqual(forAll(undefined));
  expect(await verdictsOn(sandbox, "echo {} > skills/.usage.json")).toEqual(forAll(expect.stringContaining(SHELL)));
});

test.each([
  ["/dev/null", "Not saved"],
  ["/dev/shm/log", "Split it"],
])("a patch whose output goes to %s is answered: %s", async (output, answer) => {
  const patch = envelope(added("claude/commands/new.md", "New."));
  const verdicts = await verdictsOn(setUp(), `apply_patch > ${output} <<'EOF'\n${patch}\nEOF`);
  expect(verdicts).toEqual(forAll(expect.stringContaining(answer)));
});
