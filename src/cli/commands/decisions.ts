import { quoted, Refusal } from "../../base/refusal.js";
import { replacing } from "../../changes/replace.js";
import { keepingPaths } from "../../changes/rewrite.js";
import { linesOf } from "../../chat/cards/card.js";
import { cautionParts } from "../../chat/cards/findings.js";
import { editedCopyLine } from "../../chat/cards/standing.js";
import { undoLine, undoTitle } from "../../chat/cards/undoing.js";
import { plainText } from "../../chat/text.js";
import { outcomeLine } from "../../chat/wording.js";
import { ConfigError } from "../../config/error.js";
import type { Decision, Gate, Outcome } from "../../gate/index.js";
import {
  apply,
  chainAfter,
  type DecisionResult,
  discard,
  editChange,
  getChange,
  localActor,
  orFault,
  putOff,
  reread,
  resolveConflict,
  resultOf,
  sendBack,
  takeBackVote,
  undo,
  undoAll,
} from "../../gate/index.js";
import { editInEditor } from "../editor.js";
import type { Options } from "../io.js";
import { type CommonOptions, EXIT, type Exit, type Handler, report } from "../io.js";
import { agrees } from "../setup/dialogue.js";
import { withGate } from "../with-gate.js";
import { printCard } from "./changes.js";

export const STEPS = { apply, discard, undo, "send-back": sendBack, later: putOff, unvote: takeBackVote };

export const decide =
  (verb: keyof typeof STEPS): Handler<"undo"> =>
  (ids, options) => {
    const { io, revision, reason } = options;
    if (revision !== undefined && ids.length > 1)
      throw new ConfigError("--revision belongs to one change. Give one id with it.");
    if (verb === "send-back" && !reason?.trim())
      throw new ConfigError('Say what should change: skillgate send-back ID --reason "TEXT"');
    return withGate(options, async (gate) => {
      const inBulk = verb === "undo" && ids.length > 1;
      const decision = { by: localActor(gate.config, "cli"), revision, reason, inBulk };
      const outcomes: DecisionResult[] = [];
      for (const id of ids) {
        const outcome = await orFault(gate, id, () => STEPS[verb](gate, id, decision));
        const change = verb === "apply" && outcome.success ? gate.changes.byId(outcome.id) : undefined;
        // Naming a change by its id is deliberate enough: its cautions are told, not asked about.
        for (const line of change
          ? linesOf([...cautionParts(change, { mostFindings: 20 }), editedCopyLine(change)])
          : [])
          io.warn(`${outcome.id}: ${plainText(line)}`);
        if (outcome.code === "fault" && options.json) io.warn(outcome.error ?? "");
        outcomes.push(...((await withBlockers(gate, outcome, decision, options)) ?? [outcome]));
      }
      return reportOutcomes(gate, outcomes, options);
    });
  };

/** Offers to undo what blocks an undo too. Undefined where that is not done. */
async function withBlockers(gate: Gate, outcome: Outcome, { by, reason }: Decision, options: Options<"undo">) {
  const chain = await chainAfter(gate, outcome, by);
  if (!chain) return undefined;
  const { io, json, yes } = options;
  if (!yes && (json || !io.isAttended)) return void io.warn("Add --yes to undo the later changes too.");
  if (!yes) io.print(chain.map((change) => undoLine(change)).join("\n"));
  return (await agrees(undoTitle(chain), options, false)) ? undoAll(gate, chain, { by, reason }) : undefined;
}

export const settleConflict: Handler<"resolve"> = ([id = ""], options) => {
  const { mine, proposed, upstream, both } = options;
  const [favour, another] = ([mine && "live", (proposed || upstream) && "proposed", both && "both"] as const).filter(
    Boolean,
  );
  if (!favour || another) throw new ConfigError("Say whose lines stand: give one of --mine, --proposed and --both.");
  return withGate(options, async (gate) => {
    const decision = { by: localActor(gate.config, "cli"), revision: options.revision };
    const resolve = () => resolveConflict(gate, id, favour, decision);
    return reportOutcomes(gate, [await orFault(gate, id, resolve)], options);
  });
};

export const edit: Handler<"edit"> = ([id = "", ...words], options) => {
  const { io, replace, only, revision } = options;
  if (replace !== undefined && words.length !== 1)
    throw new ConfigError('Give the old text and the new, each in quotes: skillgate edit ID --replace "OLD" "NEW"');
  if (replace === undefined && words.length > 0)
    throw new ConfigError(
      `${quoted(words.join(" "))} is not understood. Use --replace OLD NEW, or --only PATH, or just the id.`,
    );
  return withGate(options, async (gate) => {
    const change = await getChange(gate, id);
    if (change instanceof Refusal) return change;
    const decision = { by: localActor(gate.config, "cli"), revision: revision ?? change.revision };
    const rewrite = only ? keepingPaths(only) : replace !== undefined && replacing(replace, words[0] ?? "");
    const outcome = await (rewrite
      ? editChange(gate, change.id, decision, rewrite)
      : editInEditor(gate, change, decision));
    if (!outcome.success) return new Refusal(outcome.code ?? "", outcome.error ?? "");

    const revised = reread(gate, change);
    if (!options.json) printCard(gate, revised, io);
    const next = `\nNothing is applied yet. To apply it: skillgate apply ${revised.id} --revision ${revised.revision}`;
    return report(options, { ...resultOf(outcome), revision: revised.revision }, [next]);
  });
};

export function describeOutcome(gate: Gate, outcome: Outcome): string {
  return outcomeLine(gate.config, outcome, gate.changes.byId(outcome.id)?.skillName, 1000);
}

export function reportOutcomes(gate: Gate, outcomes: readonly Outcome[], { io, json }: CommonOptions): Exit {
  if (json) io.printJson(outcomes.map(resultOf));
  else
    for (const outcome of outcomes) io.print(describeOutcome(gate, outcome), outcome.success ? io.stdout : io.stderr);
  return exitFor(outcomes);
}

export function exitFor(outcomes: readonly DecisionResult[]): Exit {
  if (outcomes.some(({ code }) => code === "fault")) return EXIT.fault;
  return outcomes.every(({ success }) => success) ? EXIT.done : EXIT.refused;
}
