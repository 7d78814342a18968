import { createInterface } from "node:readline";
import { promptFor, renderCard, renderDiff, usesColour } from "../../adapters/terminal/render.js";
import { Refusal } from "../base/refusal.js";
import { counted } from "../base/text.js";
import { changeCard } from "../chat/cards/change.js";
import { readableDiff } from "../chat/cards/diff.js";
import { parseReply, REPLY_HELP, type Reply, rewriteOf } from "../chat/interaction/reply.js";
import {
  type Actor,
  allOpen,
  apply,
  type Change,
  cautionAbout,
  type DecisionResult,
  decideAll,
  diffOf,
  discard,
  editChange,
  type Gate,
  getChange,
  isOpen,
  linesHashOf,
  orFault,
  putOff,
  type Seen,
  sendBack,
  takeBackVote,
} from "../gate/index.js";
import { editInEditor } from "./editor.js";
import type { Io, Screen } from "./io.js";
import { describeOutcome } from "./outcomes.js";

type Next = "go on" | "again" | "stop";

/** Asks about each waiting change in turn, in the words of a reply to its card. */
export class Interview {
  readonly #gate: Gate;
  readonly #by: Actor;
  readonly #io: Io;
  readonly #screen: Screen;
  readonly #reader;
  readonly #lines;
  readonly #outcomes: DecisionResult[] = [];

  constructor(gate: Gate, by: Actor, io: Io, screen: Screen) {
    this.#io = io;
    this.#reader = createInterface({ input: io.stdin, terminal: false });
    this.#lines = this.#reader[Symbol.asyncIterator]();
    this.#gate = gate;
    this.#by = by;
    this.#screen = screen;
  }

  async conduct(open: readonly Seen[]): Promise<DecisionResult[]> {
    try {
      for (const [index, { id }] of open.entries()) {
        let next: Next = "again";
        while (next === "again") {
          const change = await getChange(this.#gate, id);
          if (change instanceof Refusal || !isOpen(change.state)) break;
          const card = changeCard(this.#gate, change)(1);
          this.#screen.write(`\n(${index + 1} of ${open.length}) ${renderCard(card, usesColour(this.#screen))}`);
          next = await this.#askAbout(change, promptFor(card) ?? "", open);
        }
        if (next === "stop") break;
      }
      return this.#outcomes;
    } finally {
      this.#reader.close();
    }
  }

  /** Undefined at the end of input. */
  async #ask(question: string): Promise<string | undefined> {
    this.#screen.write(`${question} `);
    const { value, done } = await this.#lines.next();
    if (done || !this.#io.stdin.isTTY) this.#io.print(done ? "" : value, this.#screen);
    return done ? undefined : value.trim();
  }

  async #askAbout(change: Change, prompt: string, open: readonly Seen[]): Promise<Next> {
    for (;;) {
      const typed = await this.#ask(prompt);
      if (!typed) return typed === undefined ? "stop" : "go on";
      const reply = parseReply(typed);
      const next = reply && (await this.#act(change, reply, open));
      if (next) return next;
      if (!reply) this.#io.print(`Type ${REPLY_HELP}. "edit" opens your editor, and Enter moves on.`, this.#screen);
    }
  }

  /** Undefined when the question still stands. */
  async #act(change: Change, reply: Reply, open: readonly Seen[]): Promise<Next | undefined> {
    const gate = this.#gate;
    const { id, revision } = change;
    const reason = "reason" in reply ? reply.reason : undefined;
    // A merge can bring a finding while the question stands, without changing the lines.
    const decision = { by: this.#by, revision, lines: linesHashOf(change), reason, onlyIfClear: !cautionAbout(change) };
    const hint = (text: string) => void this.#io.print(text, this.#screen);
    switch (reply.verb) {
      case "diff":
        return this.#showDiff(change);
      case "html":
        return hint(`Run "skillgate diff ${id} --html > page.html" and open that file.`);
      case "pick":
        return hint('Type "only" and the files to keep, or "edit" to take lines out.');
      case "all":
        return (await this.#decideAll(reply.decision, open)) ? "stop" : undefined;
      case "edit":
        return this.#afterEdit(await editInEditor(gate, change, decision));
      case "replace":
      case "only":
        return this.#afterEdit(await editChange(gate, id, decision, rewriteOf(reply)));
    }
    if (reply.verb === "fix" && !reason) return hint('Type "fix:" and what should change.');
    const step = { apply, discard, fix: sendBack, later: putOff, unvote: takeBackVote }[reply.verb];
    this.#report([await orFault(gate, id, () => step(gate, id, decision))]);
    return "go on";
  }

  #showDiff(change: Change): undefined {
    const patch = diffOf(this.#gate, change);
    if (patch instanceof Refusal) this.#io.print(patch.error, this.#screen);
    else this.#screen.write(renderDiff(readableDiff(change, patch).file.text, usesColour(this.#screen)));
  }

  #afterEdit({ success, code, error = "" }: DecisionResult): Next | undefined {
    if (!success) this.#io.print(error, this.#screen);
    return success || code === "outdated" ? "again" : undefined;
  }

  /** Only what was waiting when the review began. */
  async #decideAll(verb: "apply" | "discard", atStart: readonly Seen[]): Promise<boolean> {
    const ids = new Set(atStart.map(({ id }) => id));
    const rest = allOpen(this.#gate).filter(({ id }) => ids.has(id));
    const question = `${verb === "apply" ? "Apply up to" : "Discard"} ${counted(rest.length, "skill change")}? [y]es / [n]o`;
    const answer = this.#io.stdin.isTTY ? await this.#ask(question) : "y";
    if (!/^y(?:es)?$/i.test(answer ?? "")) return false;
    this.#report(await decideAll(this.#gate, verb, rest, { by: this.#by }));
    return true;
  }

  #report(outcomes: DecisionResult[]): void {
    for (const outcome of outcomes) {
      this.#outcomes.push(outcome);
      this.#io.print(describeOutcome(this.#gate, outcome), this.#screen);
    }
  }
}
