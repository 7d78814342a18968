import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { replacing } from "../../src/changes/replace.js";
import { keepingPieces } from "../../src/changes/rewrite.js";
import {
  apply,
  controlSkill,
  discard,
  editChange,
  propose,
  putOff,
  sendBack,
  takeBackVote,
  undo,
  withdraw,
} from "../../src/gate/index.js";
import { patch } from "../support/sandbox.js";
import { FORMATS, Model } from "./model.js";

const NOTHING = { added: [], removed: [] };
const reversed = ({ added, removed }) => ({ added: removed, removed: added });

/** Each step gives the lines that it had the right to move, and may name the path that it took. */
const STEPS = {
  propose: (model, { line, edited }) => proposing(model, patch(`${line}\n`, edited(line), model.format.name)),
  rewrite: (model, { line, editOf }) =>
    proposing(model, { action: "edit", name: model.format.name, content: editOf(line) }),
  "follow up": (model, { card, edited }) =>
    proposing(model, patch(`${card?.added[0]}\n`, edited(card?.added[0]), model.format.name)),
  "edit outside": (model, { line, editOf }) => writingOutside(model, editOf(line)),
  async "write a waiting change outside"(model, { card }) {
    const [file] = (card && (await model.change(card.id)))?.edit[0]?.files ?? [];
    return writingOutside(model, file?.after && model.gate.ledger.blobs.get(file.after).bytes);
  },

  async apply(model, { card, who }) {
    const { success, state, code } = await apply(model.gate, card.id, { ...card, by: model.actor(who) });
    if (success) card.voters.add(who);
    if (!success || state !== "applied") return { path: `apply ${code ?? "votes"}` };
    const counted = [...card.voters].filter((voter) => model.quorum === 1 || model.names[voter]);
    expect(counted.length).toBeGreaterThanOrEqual(model.quorum);
    expect(model.lines()).toEqual(expect.arrayContaining(card.added));
    for (const line of card.added) model.approvedLines.add(line);
    return { ...card, path: `apply ${(await model.change(card.id)).kind}` };
  },
  /** Somebody saves the file once the apply has checked it, and has begun to write. */
  async "save during an apply"(model, turn) {
    const { skills } = model.store;
    const saved = `saved <${turn.turn}>`;
    let wasSaved = false;
    const write = skills.write.bind(skills);
    const spy = vi.spyOn(skills, "write").mockImplementationOnce((...staging) => {
      wasSaved = model.text() !== undefined;
      writingOutside(model, model.text()?.replace("End.", `${saved}\nEnd.`));
      write(...staging);
    });
    const result = await STEPS.apply(model, turn).catch((error) =>
      expect(error.message).toContain("that edit was kept"),
    );
    spy.mockRestore();
    if (!wasSaved) return result;
    expect(model.lines()).toContain(saved);
    return { added: [saved], removed: [], isOutside: true, path: "save during an apply" };
  },
  async discard(model, { card, who }) {
    const { success } = await discard(model.gate, card.id, { ...card, by: model.actor(who) });
    if (!success || (await model.change(card.id)).kind !== "drift") return { path: success && "discard" };
    expect(model.lines().filter((line) => card.added.includes(line))).toEqual([]);
    return { ...reversed(card), path: "revert" };
  },
  async undo(model, { card, who }) {
    const change = await model.change(card.id);
    const { id, success, state, code } = await undo(model.gate, card.id, { by: model.actor(who) });
    if (!success) return { path: `undo ${code}` };
    if (state === "undone") return { ...reversed(model.diff(change)), path: "undo an apply" };
    if (id !== card.id) return { path: "undo by review" };
    const isWrittenBack = (await model.change(id)).kind === "drift";
    return isWrittenBack
      ? { ...model.diff(change), path: "undo a revert" }
      : { path: `reopen ${change.kind} ${change.state}` };
  },

  // None of these may move a line in the store.
  async "edit a line"(model, { card, who, turn }) {
    const rewrite = replacing(card.added[0] ?? "End.", `reviewer's <${turn}>`);
    const agentsText = await model.proposedText(card.id);
    const { success } = await editChange(model.gate, card.id, { ...card, by: model.actor(who) }, rewrite);
    if (success && card.added[0] && !model.edited.has(card.id))
      model.edited.set(card.id, { agentsText, old: card.added[0], revision: card.revision + 1 });
    if (success) expect(await model.change(card.id)).toMatchObject({ revision: card.revision + 1, votes: [] });
    return { path: success && "edit" };
  },
  /** It has not seen what the reviewer did, and adds a line right below the one that they edited. */
  async "write it again"(model, { card, turn }) {
    const { agentsText, old, revision } = model.edited.get(card.id) ?? {};
    if (!old || (await model.change(card.id)).revision !== revision) return {};
    const reviewed = await model.proposedText(card.id);
    const content = agentsText.replace(`${old}\n`, `${old}\nagain <${turn}>\n`);
    const { path } = await proposing(model, { action: "edit", name: model.format.name, content, revises: card.id });
    if (!path) return {};
    const text = await model.proposedText(card.id);
    expect(text).not.toContain(old);
    expect(text).toContain(`${/^reviewer's <\d+>$/m.exec(reviewed)?.[0]}\n`);
    expect(text).toContain(`again <${turn}>`);
    return { path: "rewrite after an edit" };
  },
  async pick(model, { card, who }) {
    const rewrite = keepingPieces(20, (pieces) => pieces.slice(1));
    const { success } = await editChange(model.gate, card.id, { ...card, by: model.actor(who) }, rewrite);
    return { path: success && "pick" };
  },
  async "send back"(model, { card, who }) {
    const { success } = await sendBack(model.gate, card.id, { ...card, by: model.actor(who), reason: "again" });
    if (success) model.takeBackVote(card, who);
    return { path: success && "send back" };
  },
  async answer(model, { card, line, edited }) {
    const old = card.removed[0] ?? line;
    const { path } = await proposing(model, { ...patch(`${old}\n`, edited(old), model.format.name), revises: card.id });
    return { path: path && "answer" };
  },
  async unvote(model, { card, who }) {
    const { success } = await takeBackVote(model.gate, card.id, { ...card, by: model.actor(who) });
    if (success) model.takeBackVote(card, who);
    return { path: success && "unvote" };
  },
  async later(model, { card, who }) {
    return { path: (await putOff(model.gate, card.id, { ...card, by: model.actor(who) })).success && "later" };
  },
  async withdraw(model, { card }) {
    return { path: (await withdraw(model.gate, card.id, { origin: "mcp" })).success && "withdraw" };
  },
  async "change two lines"(model, { turn }) {
    const [first, last] = [model.lines()[0], model.lines().at(-1)];
    const content = model.text()?.replace(first, `top <${turn}>`).replace(last, `bottom <${turn}>`);
    return proposing(model, { action: "edit", name: model.format.name, content });
  },

  pin: (model, turn) => controlling(model, "pin", turn),
  unpin: (model, turn) => controlling(model, "unpin", turn),
  async disable(model, turn) {
    const removed = model.lines();
    const { path } = await controlling(model, "disable", turn);
    if (path) model.disabledLines = [...(model.disabledLines ?? []), ...removed];
    return { added: [], removed, path };
  },
  enable: async (model, turn) => ({
    ...(await controlling(model, "enable", turn)),
    added: model.disabledLines ?? [],
    removed: [],
  }),

  wait: () => void vi.setSystemTime(Date.now() + 4 * 86_400_000),
  "back up": (model) => model.copyLedger("state", "backup"),
  restore: (model) => model.restore(),
  "rename the store": (model, { turn }) => model.start({ name: `store-${turn}` }),
  async "rename an approver"(model, { who, turn }) {
    model.names[who] = `${who}-${turn}`;
    await model.start();
  },
  async "remove an approver"(model, { who }) {
    model.names[who] = undefined;
    await model.start();
  },
  async "mistype the folder"(model) {
    await model.start({ dir: "skils" });
    await model.start();
  },
};

async function proposing(model, request) {
  const { revision } = await propose(model.gate, request, { origin: "mcp", store: model.store.name });
  return { path: revision > 1 && "fold" };
}

function writingOutside(model, text) {
  if (text && model.text()) model.sandbox.write(model.format.file, text);
  return { isOutside: true };
}

async function controlling(model, control, { who }) {
  const result = await controlSkill(model.gate, control, model.format.name, { by: model.actor(who) });
  return { path: "did" in result && control };
}

const BETWEEN = ["edit a line", "pick", "send back", "answer", "unvote", "later", "withdraw", "write it again"];

/** `pick` counts cards from the newest. */
const step = (kinds, { pick = fc.oneof(fc.nat(2), fc.nat(1000)), who = fc.constantFrom("owner", "oncall") } = {}) =>
  fc.record({
    kind: fc.constantFrom(...kinds),
    pick,
    who,
    line: fc.nat(1000),
    way: fc.constantFrom("insert", "replace", "remove"),
  });

/**
 * What single steps would take thousands of runs to stumble on. Each is on the newest card or, with a number, on one that
 * many cards older. "approve" is an apply by each of the two approvers, and "second" one by the other.
 */
const SCENARIOS = [
  "propose, approve, undo, undo",
  "propose, discard, undo",
  "propose, apply, apply, unvote, approve",
  "propose, pin, approve, unpin",
  "propose, wait, wait, approve",
  "propose, propose, approve, approve 1",
  "propose, write a waiting change outside",
  "propose, back up, follow up, restore, follow up 1, approve 1",
  "propose, send back, answer, approve 1, approve",
  "propose, later, withdraw",
  "propose, edit a line, write it again, approve",
  "propose, apply, rename an approver, apply, approve",
  "propose, apply, remove an approver, second, rename an approver, approve",
  "propose, second, save during an apply",
  "propose, save during an apply",
  "change two lines, edit a line, approve 1, approve",
  "change two lines, pick, approve 1, approve",
  "edit outside, approve, undo",
  "edit outside, discard, undo",
  "edit outside, discard, pin, undo, unpin",
  "edit outside, rename the store, discard",
  "edit outside, mistype the folder",
  "edit outside, disable, enable",
  "edit outside, propose, approve, undo",
].map((scenario) =>
  scenario.split(", ").flatMap((words) => {
    const [, kind, older = 0] = /^(.*?)(?: (\d))?$/.exec(words);
    const by = (who, name) => ({ kind: name, who, pick: Number(older) });
    if (kind === "second") return [by("oncall", "apply")];
    return kind === "approve" ? [by("owner", "apply"), by("oncall", "apply")] : [by("owner", kind)];
  }),
);
const at = (scenario, line, way) => scenario.map((each) => ({ ...each, line, way }));

const sequence = fc.oneof(
  { weight: 5, arbitrary: fc.tuple(step(["propose", "propose", "rewrite", "follow up", "edit outside"])) },
  { weight: 5, arbitrary: fc.tuple(step(["apply", "apply", "discard", "undo"])) },
  { weight: 5, arbitrary: fc.tuple(step(Object.keys(STEPS))) },
  {
    weight: 8,
    arbitrary: fc
      .tuple(fc.constantFrom(...SCENARIOS), step(["any"]))
      .map(([scenario, { line, way }]) => at(scenario, line, way)),
  },
);

async function take(model, { kind, pick, who, line: place, way }, turn) {
  const before = model.lines();
  const card = model.cards.at(-1 - (pick % model.cards.length));
  const edited = (line) =>
    ({ insert: `${line}\n${kind} <${turn}>\n`, replace: `${kind} <${turn}>\n`, remove: "" })[way];
  const editOf = (line) => model.text()?.replace(`${line}\n`, edited(line));
  if (!card && ["apply", "save during an apply", "discard", "undo", ...BETWEEN].includes(kind)) return undefined;
  const line = before[place % before.length];
  const result = { ...NOTHING, ...(await STEPS[kind](model, { card, who, turn, line, edited, editOf })) };

  const after = model.lines();
  const [entered, left] = [
    after.filter((each) => !before.includes(each)),
    before.filter((each) => !after.includes(each)),
  ];
  if (!result.isOutside) {
    // Promises 1 and 2: only what was shown moves, and nothing else is written over.
    expect(result.added).toEqual(expect.arrayContaining(entered));
    expect(result.removed).toEqual(expect.arrayContaining(left));
    // Promise 5: where one person is not the quorum, the gate writes no line that the quorum has not approved.
    if (model.quorum > 1) expect(entered.filter((each) => !model.approvedLines.has(each))).toEqual([]);
  }
  await model.watch();
  model.expectTruthfulLedger();
  return result.path;
}

afterEach(() => vi.useRealTimers());

const COMMON_PATHS = [
  ...["fold", "discard", "revert", "pin", "unpin", "disable", "enable", "undo an apply"],
  ...["apply proposal", "apply drift", "apply conflict", "apply outdated", "apply pinned"],
  ...["edit", "pick", "send back", "answer", "later", "withdraw", "rewrite after an edit", "save during an apply"],
  ...["reopen proposal discarded", "reopen proposal undone"],
];

const PATHS_BY_QUORUM = {
  1: ["undo a revert", "apply expired"],
  2: ["apply votes", "apply already_voted", "unvote", "reopen drift discarded"],
};

test.each(Object.keys(FORMATS).flatMap((format) => [1, 2].map((quorum) => [format, quorum])))(
  "in a store of %s under a quorum of %i, no line enters or leaves without the right to, and the ledger says what is so",
  async (format, quorum) => {
    const reached = new Set();
    const property = fc.asyncProperty(fc.array(sequence, { minLength: 10, maxLength: 20 }), async (sequences) => {
      vi.useFakeTimers({ toFake: ["Date"] });
      const model = new Model(quorum, FORMATS[format]);
      await model.start();
      for (const [turn, each] of sequences.flat().entries()) reached.add(await take(model, each, turn));
      model.gate.close();
    });
    const examples = SCENARIOS.map((scenario) => [[at(scenario, 5, "replace")]]);
    const seed = Number(process.env.STRESS_SEED ?? 20_260_507);
    await fc.assert(property, {
      seed,
      examples,
      numRuns: examples.length + Number(process.env.MODEL_RUNS ?? 12),
      endOnFailure: true,
    });

    expect([...reached]).toEqual(expect.arrayContaining([...COMMON_PATHS, ...PATHS_BY_QUORUM[quorum]]));
  },
  240_000,
);
