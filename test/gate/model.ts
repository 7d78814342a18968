import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { linesHashOf } from "../../src/changes/change.js";
import { watchedSkills } from "../../src/gate/baseline.js";
import { prepareBaseline } from "../../src/gate/drift/accept.js";
import { checkDrift } from "../../src/gate/drift/report.js";
import { diffOf, getChange, listChanges } from "../../src/gate/index.js";
import { Sandbox, skillText } from "../support/sandbox.js";

const START = Array.from({ length: 12 }, (_, index) => `first <${index}>`);

/** Each store format: what the one thing in it is called, where it lies in the sandbox's folder, and the store's settings. */
export const FORMATS = {
  skills: {
    name: "model",
    file: "model/SKILL.md",
    text: skillText("model", `${START.join("\n")}\nEnd.\n`),
    settingsAt: (dir) => ({ dir }),
  },
  "single files": {
    name: "AGENTS.md",
    file: "AGENTS.md",
    text: `${START.join("\n")}\nEnd.\n`,
    settingsAt: (dir) => ({ files: [`${dir}/AGENTS.md`] }),
  },
};
const ACCOUNTS = { owner: "U1", oncall: "U2" };

const linesIn = (text = "", mark = "") =>
  text
    .split("\n")
    .filter((line) => line.startsWith(mark) && line.endsWith(">"))
    .map((line) => line.slice(mark.length));

/**
 * A store, a gate on it, and what its reviewers have seen and approved. Every line is unique, so each can be traced.
 * It knows nothing of merging: it only watches which lines enter and leave the store.
 */
export class Model {
  readonly sandbox;
  readonly format;
  /** Each revision as it was shown, with who has approved it. A tap may come long after, on an old card. */
  readonly cards = [];
  readonly approvedLines = new Set(START);
  readonly quorum;
  gate;
  /** What the config calls each person now. One who has been removed has no name. */
  readonly names = { owner: "owner", oncall: "oncall" };
  /** By change: the line that a reviewer wrote, and the agent's text from before that. */
  readonly edited = new Map();
  #storeName = "first";
  readonly #takenBack = [];

  constructor(quorum, format) {
    this.format = format;
    this.sandbox = new Sandbox({}, { [format.file]: format.text });
    this.quorum = quorum;
  }

  get store() {
    return this.gate.store(this.#storeName);
  }

  text() {
    return this.sandbox.read(this.format.file);
  }

  lines() {
    return linesIn(this.text());
  }

  /** Starts the gateway anew. */
  async start({ name = this.#storeName, dir = "skills" } = {}) {
    this.gate?.close();
    this.#storeName = name;
    const store = { ...this.format.settingsAt(dir), evolution_mode: "confirm", rules: [{ approvals: this.quorum }] };
    const named = Object.entries(this.names).filter(([, each]) => each);
    const approvers = {
      spare: { slack: "U9" },
      ...Object.fromEntries(named.map(([who, each]) => [each, { slack: ACCOUNTS[who] }])),
    };
    this.sandbox.configure({ approvers, skills: { dir: "unused" }, stores: { [name]: store } });
    this.gate = await this.sandbox.gate();
    await prepareBaseline(this.gate, this.store);
    await this.watch();
  }

  actor(who) {
    return { name: this.names[who] ?? who, via: "slack", account: `slack:${ACCOUNTS[who]}` };
  }

  /** The file as a change would leave it. */
  async proposedText(id) {
    const after = (await this.change(id))?.edit[0]?.files[0]?.after;
    return after && this.gate.ledger.blobs.get(after).bytes.toString();
  }

  takeBackVote(card, who) {
    card.voters.delete(who);
    this.#takenBack.push([card, who]);
  }

  /** A backup may hold votes that were taken back since. */
  restore() {
    for (const [card, who] of this.#takenBack) card.voters.add(who);
    this.edited.clear();
    return this.copyLedger("backup", "state");
  }

  async copyLedger(from, to) {
    const [source, target] = [from, to].map((name) => join(this.sandbox.root, name));
    if (!existsSync(source)) return;
    this.gate.close();
    rmSync(target, { recursive: true, force: true });
    cpSync(source, target, { recursive: true });
    await this.start();
  }

  /** What `serve` does by itself: it reports drift, rebases what waits, and shows each new revision. */
  async watch() {
    for (const folder of watchedSkills(this.gate, this.store)) await checkDrift(this.gate, this.store, folder);
    const { changes } = await listChanges(this.gate, { limit: 100 });
    for (const change of changes.filter(({ state }) => state === "pending")) {
      const { id, revision } = change;
      const shown = { id, revision, lines: linesHashOf(change) };
      const isNew = this.cards.every((card) => Object.keys(shown).some((key) => card[key] !== shown[key]));
      if (isNew) this.cards.push({ ...shown, ...this.diff(change), voters: new Set() });
    }
  }

  diff(change) {
    const diff = diffOf(this.gate, change);
    return { added: linesIn(diff, "+"), removed: linesIn(diff, "-") };
  }

  async change(id) {
    const change = await getChange(this.gate, id);
    return change.id ? change : undefined;
  }

  /** Promise 7: the ledger hides no live line that nobody approved, and calls nothing fulfilled that is not approved. */
  expectTruthfulLedger() {
    const { changes } = this.gate;
    const reports = changes.list({ limit: -1 }).filter(({ kind }) => kind === "drift");
    const reported = reports.flatMap((report) => this.diff(report).added);
    expect(this.lines().filter((line) => !this.approvedLines.has(line) && !reported.includes(line))).toEqual([]);

    for (const { id, cause } of changes.list({ state: "applied", limit: -1 })) {
      const added = cause === "already_in_store" ? this.cards.findLast((card) => card.id === id).added : [];
      expect(added.filter((line) => !this.approvedLines.has(line))).toEqual([]);
    }
  }
}
