import { createTerminalAdapter, TERMINAL_CHANNEL, type TerminalAdapter } from "../../../adapters/terminal/adapter.js";
import { promptFor } from "../../../adapters/terminal/render.js";
import { importQueues } from "../../agents/hosts/index.js";
import { quoted, Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { isOpen, linesHashOf } from "../../changes/change.js";
import { cautionAbout } from "../../changes/summary.js";
import { changeCard } from "../../chat/cards/change.js";
import { readableDiff } from "../../chat/cards/diff.js";
import { parseReply, REPLY_HELP, rewriteOf } from "../../chat/interaction/reply.js";
import {
  allOpen,
  decideAll,
  diffOf,
  editChange,
  type Gate,
  getChange,
  localActor,
  type Outcome,
  orFault,
  resultOf,
  type Seen,
  scopeOfSkill,
} from "../../gate/index.js";
import { editInEditor } from "../editor.js";
import type { Handler } from "../io.js";
import { withGate } from "../with-gate.js";
import { describeOutcome, exitFor, reportOutcomes, STEPS } from "./decisions.js";

interface Review {
  gate: Gate;
  terminal: TerminalAdapter;
  /** What waited when the review began. Nothing else is decided. */
  open: readonly Seen[];
  /** Piped answers are not asked about again. */
  isTyped: boolean;
  tell(text: string): undefined;
  record(outcome: Outcome): void;
}

/** Undefined while the question stands. */
type Next = "next change" | "same change" | "stop" | undefined;

export const run: Handler<"review"> = ([skill], options) =>
  withGate(options, async (gate) => {
    const { io, json, applyAll, discardAll } = options;
    await importQueues(gate);
    const open = allOpen(gate, scopeOfSkill(gate, skill));
    // With --json, standard output is for the outcomes alone.
    const output = json ? io.stderr : io.stdout;
    const tell = (text: string) => void io.print(text, output);
    if (open.length === 0) tell(`No skill change${skill ? ` to ${quoted(skill)}` : ""} is waiting.`);
    if (applyAll || discardAll || open.length === 0) {
      const by = localActor(gate.config, "cli");
      return reportOutcomes(gate, await decideAll(gate, applyAll ? "apply" : "discard", open, { by }), options);
    }
    const outcomes: Outcome[] = [];
    const record = (outcome: Outcome) => {
      outcomes.push(outcome);
      tell(describeOutcome(gate, outcome));
    };
    const terminal = createTerminalAdapter({ input: io.stdin, output });
    await askInTurn({ gate, terminal, open, isTyped: Boolean(io.stdin.isTTY), tell, record }).finally(terminal.stop);
    if (json) io.printJson(outcomes.map(resultOf));
    return exitFor(outcomes);
  });

async function askInTurn(review: Review): Promise<void> {
  const { gate, terminal, open } = review;
  for (const [index, { id }] of open.entries()) {
    for (let next: Next = "same change"; next === "same change"; ) {
      const change = await getChange(gate, id);
      if (change instanceof Refusal || !isOpen(change.state)) break;
      const card = changeCard(gate, change, { inTerminal: true })(1);
      terminal.show({ ...card, title: `(${index + 1} of ${open.length}) ${card.title}` });
      do next = await actOn(review, change, await terminal.ask(promptFor(card) ?? ""));
      while (!next);
      if (next === "stop") return;
    }
  }
}

async function actOn(
  { gate, terminal, open, isTyped, tell, record }: Review,
  change: Change,
  typed?: string,
): Promise<Next> {
  if (!typed) return typed === undefined ? "stop" : "next change";
  const reply = parseReply(typed);
  if (!reply) return tell(`Type ${REPLY_HELP}. "edit" opens your editor, and Enter moves on.`);
  const { id, revision } = change;
  const by = localActor(gate.config, "cli");
  const reason = "reason" in reply ? reply.reason : undefined;
  // A merge can bring a finding while the question stands, without changing the lines.
  const decision = { by, revision, lines: linesHashOf(change), reason, onlyIfClear: !cautionAbout(change) };
  switch (reply.verb) {
    case "html":
      return tell(`Run "skillgate diff ${id} --html > page.html" and open that file.`);
    case "pick":
      return tell('Type "only" and the files to keep, or "edit" to take lines out.');
    case "diff": {
      const patch = diffOf(gate, change);
      if (patch instanceof Refusal) return tell(patch.error);
      return void (await terminal.upload({ channel: TERMINAL_CHANNEL }, readableDiff(change, patch).file));
    }
    case "all": {
      const ids = new Set(open.map((each) => each.id));
      const rest = allOpen(gate).filter((each) => ids.has(each.id));
      const verb = reply.decision === "apply" ? "Apply up to" : "Discard";
      const question = `${verb} ${counted(rest.length, "skill change")}? [y]es / [n]o`;
      if (isTyped && !/^y(?:es)?$/i.test((await terminal.ask(question)) ?? "")) return undefined;
      for (const outcome of await decideAll(gate, reply.decision, rest, { by })) record(outcome);
      return "stop";
    }
    case "edit":
    case "replace":
    case "only": {
      const {
        success,
        code,
        error = "",
      } = await (reply.verb === "replace" || reply.verb === "only"
        ? editChange(gate, id, decision, rewriteOf(reply))
        : editInEditor(gate, change, decision));
      if (!success) tell(error);
      return success || code === "outdated" ? "same change" : undefined;
    }
  }
  if (reply.verb === "fix" && !reason) return tell('Type "fix:" and what should change.');
  const step = STEPS[reply.verb === "fix" ? "send-back" : reply.verb];
  record(await orFault(gate, id, () => step(gate, id, decision)));
  return "next change";
}
