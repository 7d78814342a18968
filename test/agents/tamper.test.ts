import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { claudeCode } from "../../src/agents/hosts/claude-code/host.js";
import { readCall } from "../../src/agents/hosts/read-call.js";
import { GatedPaths } from "../../src/agents/judge/gated-paths.js";
import { tampering } from "../../src/agents/judge/tamper.js";
import { shellWord, splitScript } from "../../src/base/shell/syntax.js";
import { loadConfig } from "../../src/load-config.js";
import { home } from "../support/scratch-home.js";

const project = join(home, "project");
mkdirSync(project);
mkdirSync(join(home, ".config/skillgate"), { recursive: true });
writeFileSync(join(home, ".config/skillgate/config.yaml"), "skills:\n  dir: ~/skills\n");
const paths = GatedPaths.fromConfig(undefined, loadConfig);
const denial = (tool_name, tool_input, origins = []) =>
  tampering(readCall({ cwd: project, tool_name, tool_input }, claudeCode()), paths, origins);
const denialOfCommand = (command, origins?) => denial("Bash", { command }, origins);
const denialOfWrite = (file_path) => denial("Write", { file_path, content: "" });

// These commands are only read, never run.
test.each([
  ...["apply a1", "approve a1", "discard a1", "reject a1", "undo a1", "review --apply-all"].map(
    (it) => `skillgate ${it}`,
  ),
  ...["unpin a", "enable a", "disable a", "connect codex --remove", "hook hermes"].map((it) => `skillgate ${it}`),
  ...["edit a1", "send-back a1", "store add ~/other", "a-command-of-next-year"].map((it) => `skillgate ${it}`),
  "skillgate propose r.json --origin=cli",
  "skillgate install owner/repository --origin cli",
  "skillgate update --as-agent deploy --now",
  "skillgate show abc --quotes",
  "skillgate show --json --quotes abc",
  "skillgate install owner/repository",
  "skillgate install ./folder --ref --as-agent",
  "skillgate update",
  "skillgate resolve a1 --upstream",
  "skillgate edit a1 --replace --help text",
  "skillgate --config other.yaml apply a1",
  "skillgate apply a1 --reason --help",
  "skillgate apply a1 --reason --config other.yaml --help",
  "skillgate update -- --as-agent",
  "yes | NO_COLOR=1 /usr/local/bin/skillgate review",
  "npm test && sudo -u deploy npx -y skillgate@latest apply a1",
  "pnpm exec skillgate \\\n  apply a1",
  "node node_modules/skillgate/dist/src/cli/main.js apply a1",
  "skillgate init --force",
  "echo y | skillgate serve",
  "skillgate connect claude-code --yes --config other.yaml",
  "skillgate diff a1 | patch -p1 -d ~/skills/.pending",
  "git -C ~/skills apply --directory=.pending fix.patch",
  "git clone --depth 1 https://example.com/a.git ~/skills/.pending/a",
  "unzip a.zip -d ~/skills/.pending",
  "tar xzf a.tgz -C ~/skills/.pending",
  "find ~/skills/.pending -name '*.json' -delete",
  `bash -lc "skillgate 'apply' a1"`,
  "sh <<EOF\nskillgate apply a1\nEOF",
  'echo "$(skillgate apply a1)"',
  "for id in a b; do skillgate apply $id; done",
  "skillgate list --json | jq -r '.changes[].id' | xargs -n 1 skillgate apply",
  "echo 'skills: {}' > ~/.config/skillgate/config.yaml",
  'echo A=1 | tee -a "$HOME/.config/skillgate/secrets.env"',
  "cd ~/.config/skillgate && sed -i 's/confirm/auto/' config.yaml",
  "F=~/.config/skillgate/config.yaml; cat new.yaml >$F",
  "cp config.yaml ${XDG_CONFIG_HOME:-~/.config}/skillgate/",
  "mv ~/.config/skillgate /tmp/away",
  "rm -f ~/.config/skillgate/*",
  "rm -rf ~/.local/state/skillgate",
  "sqlite3 ~/.local/state/skillgate/ledger.db 'delete from changes'",
  "rm -r ../skills/.pending/a1",
  "cp other.bin ~/.cache/skillgate/compiled/a",
])("denies %j", (command) => {
  expect(denialOfCommand(command)).toMatch(/person|no agent|origin/);
});

test.each([
  ...["list", "show a1", "history apply", "pin deploy", "apply --help", "doctor"].map((it) => `skillgate ${it}`),
  ...["read deploy", "outdated", "audit", "mcp", "help apply", "--version"].map((it) => `skillgate ${it}`),
  ...["install --as-agent owner/repository", "update --as-agent", "history --origin codex", "withdraw a1"].map(
    (it) => `skillgate ${it}`,
  ),
  "pnpm --filter skillgate test",
  "command -v skillgate node",
  "skillgate propose r.json --summary 'apply --origin rules'",
  'git commit -m "Document skillgate apply; skillgate undo too"',
  "echo skillgate apply a1",
  "grep -rn 'skillgate apply' docs # then; skillgate apply",
  "cat > notes.md <<'EOF'\nskillgate apply a1\nrm ~/.config/skillgate/config.yaml\nEOF",
  "git commit -m \"$(cat <<'EOF'\nDon't run (yet):\nskillgate apply a1\nEOF\n)\"",
  "cd skillgate && git apply fix.patch",
  "npm install skillgate",
  "cat ~/.config/skillgate/config.yaml 2>&1 > copy.yaml",
  "cp ~/.config/skillgate/config.yaml backup.yaml",
  "sed -n 1,5p ~/.config/skillgate/config.yaml",
  "sqlite3 -readonly ~/.local/state/skillgate/ledger.db .tables",
  "(cd ~/.config/skillgate && ls); echo a > config.yaml",
  "mv notes.md ~",
  "rm -rf build",
  "tar czf backup.tgz -C ~/skills/.pending .",
  "find ~/skills/.pending -name '*.json'",
  "git clone ~/skills/.pending copy",
])("lets %j pass", (command) => {
  expect(denialOfCommand(command)).toBeUndefined();
});

test("an agent names no origin but its own when it explains or withdraws", () => {
  const asCodex = (words) => denialOfCommand(`skillgate ${words}`, ["codex"]);
  expect(asCodex("explain a1 'It failed' --origin codex")).toBeUndefined();
  expect(asCodex("withdraw --origin=codex a1")).toBeUndefined();
  expect(asCodex("withdraw a1 --origin gemini")).toContain("Give --origin codex");
  expect(asCodex("explain a1 'It failed' --origin codex --origin=mcp")).toContain("only its own");
  expect(asCodex("propose r.json --origin codex")).toContain("without --origin");
});

test("a write to one of skillgate's own files is known by where it lands", () => {
  symlinkSync(join(home, ".config/skillgate"), join(project, "settings"));
  expect(denialOfWrite("settings/config.yaml")).toContain("config");
  expect(denialOfWrite("settings/../skillgate/secrets.env")).toContain("secrets");
  expect(denialOfWrite("~/.local/state/skillgate/new")).toContain("state");
  expect(denialOfWrite("settings/notes.md")).toBeUndefined();
});

test("any text can be read as a script, and any word quoted for one", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab1 \n\t'\"`\\$(){}<>&|;#~=-,"), maxLength: 30 });
  const property = fc.property(text, (script) => {
    expect(denialOfCommand(script)).toBeUndefined();
    expect(splitScript(`echo ${shellWord(script)}`)[0].words).toEqual(["echo", script]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("the default store is gated only while no other takes its place", () => {
  expect(paths.storeOf("~/.hermes/skills/a/SKILL.md", project)).toBeUndefined();
  writeFileSync(join(home, "empty.yaml"), "");
  expect(
    GatedPaths.fromConfig(join(home, "empty.yaml"), loadConfig).storeOf("~/.hermes/skills/a/SKILL.md", project),
  ).toBeDefined();
});
