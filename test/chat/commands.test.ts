import { describe, expect, it } from "vitest";
import { COMMAND_SPECS } from "../../src/chat/interaction/commands.js";
import { create, DEPLOY, eventually, patch, skillText } from "../support/sandbox.js";
import { labels, messagesWith, PLATFORMS, startChat } from "./in-process.js";

describe.each(PLATFORMS)("/skills on %s", (platform) => {
  it("reviews, shows, applies, undoes and discards, and keeps the history", async () => {
    const { fake, sandbox, ...chat } = await startChat(platform);
    const { id, card } = await chat.card();
    const end = id.slice(-6);
    await fake.command("review");
    await chat.seen(`1. deploy — one more replica (skill edit from Hermes in the background) · ${id}`);
    await fake.command(`show ${end}`);
    await eventually(() => expect(messagesWith(fake, card.text)).toHaveLength(2));
    await fake.command(`diff ${end}`);
    await eventually(() => expect(fake.messages().at(-1).file?.text).toContain("+2. Deploy with 3 replicas."));

    expect(await chat.ask(`apply ${end}`)).toBe(`Change ${id} is applied.`);
    await eventually(() => expect(messagesWith(fake, "Applied by owner")).toHaveLength(2));
    expect(await chat.ask(`undo ${id}`)).toBe(`Change ${id} is undone.`);
    expect(sandbox.read()).toBe(DEPLOY);
    const notes = await chat.card(create("notes"));
    expect(await chat.ask(`discard ${notes.id} we have one`)).toBe(`Change ${notes.id} is discarded.`);

    await fake.command("history");
    await chat.seen("History", `undone deploy ${id} by owner via ${platform}`, ": we have one");
    await fake.command("history notes");
    await eventually(() => expect(messagesWith(fake, "History")).toHaveLength(2));
    expect((await chat.seen("History")).text).not.toContain("deploy");
  });

  it("lists, pins, disables and checks the live skills", async () => {
    const files = { "devops/deploy/SKILL.md": DEPLOY, "notes/SKILL.md": skillText("notes", "See [it](gone.md).\n") };
    const { fake, sandbox, ...chat } = await startChat(platform, {}, files);
    const { id, card } = await chat.card();
    expect(await chat.ask("pin deploy")).toContain('Pinned "deploy"');
    await chat.seen(id, "📌");
    expect(await chat.answerTo(() => fake.tap(card, "Apply"))).toContain("pinned");
    await fake.command("list");
    await chat.seen("2 live skills", "• devops/deploy 📌 — Use when testing.", "• notes");
    expect(await chat.ask("unpin deploy")).toBe('Unpinned "deploy".');

    expect(await chat.ask("disable notes")).toContain('Disabled "notes"');
    expect(sandbox.read("notes/SKILL.md")).toBeUndefined();
    expect(await chat.ask("enable notes")).toBe('Enabled "notes".');
    expect(sandbox.files()).toEqual(files);
    await fake.command("doctor");
    await chat.seen("2 skills checked, 1 problem found", "broken link: notes");
  });

  it("is for approvers, in a configured channel or in private, but for whoami and help", async () => {
    const { fake, ...chat } = await startChat(platform);
    const { id } = await chat.card();
    const stranger = { user: fake.users.stranger };
    for (const { name, parameters } of COMMAND_SPECS.filter(({ name }) => !["whoami", "help"].includes(name))) {
      const command = [name, ...parameters.filter(({ required }) => required).map(() => id)].join(" ");
      expect(await chat.ask(command, stranger)).toContain("not an approver");
    }
    expect(await chat.ask("review", { ...stranger, channel: "direct" })).toContain("not an approver");
    expect(await chat.ask(`apply ${id}`, { channel: fake.channels.other })).toContain("not in skillgate's config");
    expect([chat.state(id), fake.messages().length]).toEqual(["pending", 1]);

    expect(await chat.ask("whoami", { ...stranger, channel: fake.channels.other })).toBe(
      `Your ${platform} id is ${stranger.user}. This channel is ${fake.channels.other}. You are not an approver.`,
    );
    expect(await chat.ask("whoami")).toContain("You approve as owner.");
    const help = await chat.ask("help", stranger);
    for (const { name } of COMMAND_SPECS) expect(help).toContain(`\n/skills ${name} `);

    await fake.command(`show ${id}`, { channel: "direct" });
    await eventually(() => expect(fake.messages()).toHaveLength(2));
    const copy = fake.messages()[1];
    expect(copy.channel).not.toBe(fake.channels.main);
    await fake.tap(copy, "Apply");
    await eventually(() => expect(messagesWith(fake, "Applied by owner")).toHaveLength(2));
  });
});

describe("/skills", () => {
  it.each(["telegram", "slack"] as const)("takes aliases, any letter case, or nothing on %s", async (platform) => {
    const { fake, ...chat } = await startChat(platform);
    const first = await chat.card();
    const second = await chat.card(create("notes"));
    for (const command of ["drafts", "pending", "REVIEW", ""]) await fake.command(command);
    await eventually(() => expect(messagesWith(fake, "2 pending skill changes")).toHaveLength(4));
    expect(await chat.ask("", { user: fake.users.stranger })).toContain("/skills whoami");
    expect(await chat.ask(`approve ${first.id}`)).toContain("is applied");
    expect(await chat.ask(`reject ${second.id}`)).toContain("is discarded");
  });

  it("says what is wrong with a command", async () => {
    const { fake, ...chat } = await startChat("telegram");
    const { id } = await chat.card();
    expect(await chat.ask("reveiw")).toContain("Did you mean /skills review");
    for (const opposite of ["uninstall", "uninstal", "undisable"])
      expect(await chat.ask(opposite)).toContain("See /skills help");
    expect(await chat.ask("constructor")).toContain("no such command");
    expect(await chat.ask("apply")).toBe("Send it as /skills apply ID [revision]");
    expect(await chat.ask("show nope")).toContain('No change has the id "nope"');
    expect(await chat.ask(`apply ${id} but fix the typo`)).toContain("Nothing was decided");
    expect(await chat.ask("pin deplyo")).toContain("deploy");
    expect(chat.state(id)).toBe("pending");

    await fake.say(`/skills@${fake.botName} review`);
    await chat.seen("A number opens");
    expect(await chat.answerTo(() => fake.say("/start", { channel: "direct" }))).toContain("/skills review");
  });

  it.each(["history --when today", "history --since", "update --now=yes", "update —ref main", "install a/b --now"])(
    "does nothing for %s, and names the options",
    async (command) => {
      const chat = await startChat("telegram");
      expect(await chat.ask(command)).toMatch(/is not understood here\. It takes --\w+/);
    },
  );

  it("applies a revised change only by its revision, and shows that one", async () => {
    const { fake, sandbox, ...chat } = await startChat("telegram");
    await chat.card(create("notes"));
    const { id } = await chat.card(patch("the check", "every check", "notes"));
    expect(await chat.ask(`apply ${id}`)).toContain(`/skills apply ${id} 2`);
    await eventually(() => expect(messagesWith(fake, "every check")).toHaveLength(2));
    expect(await chat.ask(`apply ${id} 1`)).toContain("Nothing was decided");
    expect(await chat.ask(`apply ${id} 2`)).toContain("is applied");
    expect(sandbox.read("notes/SKILL.md")).toContain("every check");
  });

  it("brings a card to hand when its discard is undone", async () => {
    const { fake, ...chat } = await startChat("telegram");
    const { id } = await chat.card();
    await chat.ask(`discard ${id}`);
    expect(await chat.ask(`undo ${id}`)).toContain("up for review again");
    await eventually(() => expect(fake.messages().map((message) => labels(message)[0])).toEqual(["Apply", "Apply"]));
  });

  it("pages through many live skills", async () => {
    const names = Array.from({ length: 25 }, (_, index) => `skill-${index + 10}`);
    const files = Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skillText(name)]));
    const { fake, ...chat } = await startChat("telegram", {}, files);
    await fake.command("list");
    await fake.command("list 2");
    const pages = [await chat.seen("Next: /skills list 2"), await chat.seen("Page 2 of 2")];
    expect(pages.flatMap(({ text }) => text.match(/skill-\d+/g))).toEqual(names);
  });

  it("completes ids and skill names on Discord, for approvers only", async () => {
    const { fake, ...chat } = await startChat("discord");
    const open = await chat.propose(create("notes"));
    const applied = await chat.propose(create("triage"));
    await chat.ask(`apply ${applied}`);
    await chat.ask("disable triage");
    const values = async (...query) => (await fake.autocomplete(...query)).choices.map(({ value }) => value);
    expect(await values("apply", "id", "")).toEqual([open]);
    expect(await values("apply", "id", "NOT")).toEqual([open]);
    expect(await values("undo", "id", applied.slice(-6))).toEqual([applied]);
    expect(await values("pin", "skill", "dep")).toEqual(["devops/deploy"]);
    expect(await values("enable", "skill", "")).toEqual(["triage"]);
    expect(await values("show", "id", "", { user: fake.users.stranger })).toEqual([]);
    expect(await values("show", "id", "", { channel: fake.channels.other })).toEqual([]);
  });
});
