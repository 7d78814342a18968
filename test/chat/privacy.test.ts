import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { createLog, startGateway } from "../../src/cli/gateway.js";
import { prepareBaseline } from "../../src/gate/drift/accept.js";
import { checkDrift } from "../../src/gate/drift/report.js";
import { catchUp, propose } from "../../src/gate/index.js";
import { answerInProcess } from "../agents/hook-calls.js";
import { hookPayload, TRANSCRIPTS } from "../agents/transcripts.js";
import { git } from "../support/git.js";
import { LivedIn } from "../support/lived-in.js";
import { chatSettings, DANGEROUS_LINE, eventually, patch, skillText } from "../support/sandbox.js";
import { PLATFORMS, seen, startFake } from "./in-process.js";

// Both are plain letters, which no encoding on the way to a platform alters.
const SECRET = "zebrahorse";
const PERSONAL = "quokka";
/** Personal too, and only ever in a transcript. */
const SAID = "wombat";
const OWN_FILES = [".env", "token.json", "data.db", "run.log", "exports/people.csv"];
const MAILER = "dotfiles/skills/mailer";

function plantOwnFiles(home, skill, round = "first") {
  home.put(`${skill}/.env`, `SMTP_PASSWORD=fake-${SECRET}-${round}\nPLAIN=${SECRET}\n`, 0o600);
  home.put(`${skill}/token.json`, JSON.stringify({ value: `${SECRET}${round}` }));
  home.put(`${skill}/run.log`, `sent a mail to ${SECRET} ${round}\n`);
  home.put(`${skill}/exports/people.csv`, `name\n${SECRET} ${round}\n`);
  const database = new Sqlite(home.at(skill, "data.db"));
  database.exec(`CREATE TABLE IF NOT EXISTS rows (text); INSERT INTO rows VALUES ('${SECRET} ${round}')`);
  database.close();
}

/** A gateway in a lived-in home, whose cards go to a group on each platform, with all that leaves it on record. */
async function startInGroups() {
  const fakes = [];
  for (const platform of PLATFORMS) fakes.push(await startFake(platform));
  const home = new LivedIn();
  const gated = { evolution_mode: "confirm", ignore: ["exports/"], quote_sessions: true };
  home.configure({
    ...chatSettings(...fakes),
    skills: gated,
    stores: {
      dotfiles: { ...gated, dir: home.at("dotfiles/skills"), git: { commit: true, push: true } },
      codex: { ...gated, dir: home.at(".codex/skills"), evolution_mode: "readonly" },
      hermes: { ...gated, dir: home.at(".hermes/skills"), evolution_mode: "auto", notify_applied: true },
      memory: {
        files: [home.at(".hermes/memories/MEMORY.md"), home.at("notes/CLAUDE.local.md")],
        evolution_mode: "confirm",
      },
      daily: { files: [home.at(".claude/projects/*/memory/*.md")], evolution_mode: "auto", notify_applied: "daily" },
      frozen: { files: [home.at(".hermes/memories/USER.md")], evolution_mode: "readonly" },
    },
  });
  home.put(`${MAILER}/SKILL.md`, skillText("mailer", "1. Send the mail.\n2. Wait.\n"));
  git(home.at("dotfiles"), "add", "skills");
  git(home.at("dotfiles"), "commit", "-m", "Add the mailer");
  git(home.at("dotfiles"), "push");
  home.put(".hermes/memories/MEMORY.md", `Has a pet ${PERSONAL}.`);
  home.put("notes/CLAUDE.local.md", `# Mine\n\nMy ${PERSONAL} eats at noon.\n`);
  const gate = await home.gate();
  for (const store of gate.stores) await prepareBaseline(gate, store);

  const left = { requests: [], views: [], log: [] };
  const [starts, handling] = [[], []];
  const destinations = fakes.map((fake) => {
    fake.server.on("request", (request) => request.on("data", (chunk) => left.requests.push(chunk.toString())));
    const adapter = fake.adapter();
    const start = (listener) => {
      const onEvent = (event) => handling[handling.push(listener.onEvent(event)) - 1];
      return starts[starts.push(adapter.start({ ...listener, onEvent })) - 1];
    };
    return {
      adapter: { ...adapter, start, pace: () => ({ burst: 1, everyMs: 0 }) },
      channels: gate.config.platforms[fake.platform].channels,
    };
  });
  const log = createLog([], { write: (line) => left.log.push(line) });
  onTestFinished(await startGateway(gate, destinations, log));
  await eventually(() => expect(starts).toHaveLength(fakes.length));
  await Promise.all(starts);

  const keepViews = () => {
    for (const { pendingDir } of gate.stores.filter((store) => existsSync(store.pendingDir)))
      for (const entry of readdirSync(pendingDir, { recursive: true, withFileTypes: true }))
        if (entry.isFile()) left.views.push(readFileSync(join(entry.parentPath, entry.name), "latin1"));
  };
  /** Resolves when the gateway has dealt with it. */
  const act = async (action) => {
    const before = handling.length;
    await action();
    await eventually(() => expect(handling.length).toBeGreaterThan(before));
    await Promise.all(handling);
    await gate.transaction(keepViews);
  };
  return { home, gate, fakes, left, act };
}

test("no secret leaves by any request, page, view, log or commit, and nothing personal reaches a group", {
  timeout: 240_000,
}, async () => {
  const { home, gate, fakes, left, act } = await startInGroups();
  const command = (text, sender?) => Promise.all(fakes.map((fake) => act(() => fake.command(text, sender))));
  const proposed = async (store, request) => (await propose(gate, request, { origin: "claude-code", store })).id;
  const reported = async (store, folder) => {
    await checkDrift(gate, gate.store(store), folder);
    return gate.changes.list({ stores: [store], origin: "drift", limit: 1 })[0].id;
  };
  let turn = 0;

  /** Opens it and reads it in every way on each platform, and then takes it through each decision on one of them. */
  async function review(id, decisions = ["later", "send-back", "discard", "undo", "apply", "undo"]) {
    const { revision, review } = gate.changes.byId(id);
    const press = (fake, verb, { revision, review } = gate.changes.byId(id)) =>
      act(() =>
        fake.tapPayload(
          fake.messages().find(({ file }) => !file),
          `${verb}:${id}:${revision}.${review.linesKey.slice(0, 12)}`.replace(/\.$/, ""),
        ),
      );
    await command(`show ${id}`);
    await command("review");
    for (const verb of ["diff", "html", "pick"])
      await Promise.all(fakes.map((fake) => press(fake, verb, { revision, review })));
    const fake = fakes[turn++ % fakes.length];
    await act(() => fake.command(`edit ${id} s/e/E/`));
    for (const decision of decisions) {
      if (decision === "apply") await press(fake, "force");
      else await act(() => fake.command(`${decision} ${id}${decision === "send-back" ? " again" : ""}`));
      await catchUp(gate);
    }
  }

  await command("list");
  for (const skill of [MAILER, ".hermes/skills/devops/deploy", ".codex/skills/triage"]) plantOwnFiles(home, skill);
  home.put(`${MAILER}/SKILL.md`, skillText("mailer", "1. Send the mail twice.\n2. Wait.\n"));
  await review(await reported("dotfiles", "mailer"), ["discard", "undo", "apply", "undo"]);
  plantOwnFiles(home, MAILER, "second");

  const summary = `use password=fake-${SECRET}-battery from now on`;
  const toOwnFile = {
    action: "patch",
    name: "mailer",
    file_path: ".env",
    old_string: "PLAIN=",
    new_string: "API_URL=https://mail.example.net/v2\nPLAIN=",
  };
  for (const request of [
    { ...patch("Wait.", "Wait a minute.", "mailer"), summary },
    toOwnFile,
    { action: "write_file", name: "mailer", file_path: "token.json", file_content: `{"value":"${SECRET}new"}` },
    { action: "remove_file", name: "mailer", file_path: "run.log" },
    { action: "put", name: "mailer", files: { "SKILL.md": skillText("mailer", "1. Send it.\n") } },
    { action: "put", name: "caller", files: { "SKILL.md": skillText("caller"), ".env": `DIAL=${SECRET}\n` } },
    { action: "delete", name: "mailer" },
  ])
    await review(await proposed("dotfiles", request));
  await review(
    await proposed("default", {
      action: "create",
      name: "login",
      content: skillText("login", `Sign in with\n\n    SMTP_PASSWORD=fake-${SECRET}-battery\n`),
    }),
  );
  await review(await proposed("hermes", { action: "delete", name: "deploy" }), ["undo"]);
  await review(await proposed("codex", { action: "delete", name: "triage" }), []);
  await review(await proposed("dotfiles", { ...toOwnFile, new_string: `X=1\n${DANGEROUS_LINE}\nPLAIN=` }), []);
  const overtaken = await proposed("dotfiles", {
    action: "write_file",
    name: "mailer",
    file_path: "token.json",
    file_content: "{}",
  });
  plantOwnFiles(home, MAILER, "third");
  await review(overtaken, ["discard"]);
  for (const step of ["disable", "enable", "pin", "unpin"])
    await act(() => fakes[0].command(`${step} dotfiles:mailer`));
  for (const file of OWN_FILES) await command(`read dotfiles:mailer ${file}`);

  const login = `mailer login --password=fake-${SECRET}-battery`;
  const quoted = [];
  for (const agent of Object.keys(TRANSCRIPTS)) {
    const payload = hookPayload(agent, home.root, home.at("dotfiles/skills", agent, "SKILL.md"), {
      userSaid: `My ${SAID} is ill, and my password=fake-${SECRET}-battery`,
      agentSaid: `I am sorry about your ${SAID}.`,
      commands: [
        [`grep ${SAID} ${SECRET}.txt`, 0],
        [login, 1],
      ],
      content: skillText(agent, "Run `mailer login --password=<yours>`.\n"),
    });
    await answerInProcess(agent, payload, gate.config.file);
    quoted.push(
      gate.changes.list({ stores: ["dotfiles"], limit: 100 }).find(({ skillName }) => skillName === agent).id,
    );
    await review(quoted.at(-1), ["apply"]);
  }

  const memory = await proposed("memory", {
    action: "add_entry",
    name: "MEMORY.md",
    content: `Walks the ${PERSONAL} daily.`,
  });
  await review(memory);
  await review(await proposed("memory", patch("at noon", `with another ${PERSONAL}`, "CLAUDE.local.md")));
  await review(await proposed("frozen", { action: "add_entry", name: "USER.md", content: `Loves a ${PERSONAL}.` }), []);
  const note = home.at(`.claude/projects/shop/memory/${PERSONAL}.md`);
  await review(await proposed("daily", { action: "create", name: note, content: `A ${PERSONAL} is ill.\n` }), []);
  home.put("notes/CLAUDE.local.md", `# Mine\n\nMy ${PERSONAL} sleeps.\n`);
  await review(await reported("memory", home.at("notes/CLAUDE.local.md")), ["discard"]);
  for (const text of [
    "read MEMORY.md",
    "read CLAUDE.local.md",
    "list",
    "list 2",
    "history",
    "audit",
    "doctor",
    "apply all",
    "discard all",
  ])
    await command(text);
  for (const fake of fakes) await seen(fake, "went live without review");

  const sent = () => [...left.requests, ...fakes.flatMap((fake) => fake.answers())];
  const around = (mark, texts) =>
    texts.flatMap((text) => text.match(new RegExp(`.{0,80}${mark}.{0,20}`, "gis")) ?? []).slice(0, 5);
  expect.soft(around(PERSONAL, [...sent(), ...left.log])).toEqual([]);
  expect.soft(around(SAID, [...sent(), ...left.log])).toEqual([]);
  await act(() => fakes[0].command(`undo ${quoted[0]}`));
  await act(() => fakes[0].command(`undo ${quoted[0]}`));
  await command(`show ${quoted[0]}`, { channel: "direct" });
  await command(`show ${memory}`, { channel: "direct" });
  await command("read MEMORY.md", { channel: "direct" });
  for (const file of OWN_FILES) await command(`read dotfiles:mailer ${file}`, { channel: "direct" });

  const pushed = execFileSync("git", ["log", "--all", "--patch", "--text"], {
    cwd: join(home.root, "dotfiles.git"),
    encoding: "latin1",
  });
  for (const [where, texts] of Object.entries({
    requests: sent(),
    views: left.views,
    log: left.log,
    commits: [pushed],
  }))
    expect.soft(around(SECRET, texts), where).toEqual([]);
  expect.soft(around(SAID, [...left.views, ...left.log, pushed])).toEqual([]);

  // What was to be shown was shown, so the marks are not missing for lack of anything to look at.
  expect(pushed).toContain("Wait a minute.");
  expect(left.views.join()).toContain("Send the mail");
  for (const fake of fakes) {
    await seen(fake, "https://mail.example.net/v2");
    await seen(fake, `My ${SAID} is ill`, "mailer login --password=");
    await seen(fake, `Has a pet ${PERSONAL}.`);
    expect(fake.messages().filter(({ file }) => file?.name.endsWith(".html")).length).toBeGreaterThan(8);
  }
  expect(readFileSync(home.at(MAILER, ".env"), "utf8")).toContain(`${SECRET}-third`);
});
