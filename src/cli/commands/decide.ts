import { linesOf } from "../../chat/cards/card.js";
import { cautionParts } from "../../chat/cards/findings.js";
import { editedCopyLine } from "../../chat/cards/standing.js";
import { plainText } from "../../chat/text.js";
import { ConfigError } from "../../config/error.js";
import {
  apply,
  type DecisionResult,
  discard,
  localActor,
  orFault,
  putOff,
  sendBack,
  takeBackVote,
  undo,
} from "../../gate/index.js";
import type { CommonOptions, Exit } from "../io.js";
import { reportOutcomes } from "../outcomes.js";
import { withGate } from "../with-gate.js";

const STEPS = { apply, discard, undo, "send-back": sendBack, later: putOff, unvote: takeBackVote };

interface Options extends CommonOptions {
  verb: keyof typeof STEPS;
  revision?: number;
  reason?: string;
}

export function run(ids: string[], options: Options): Promise<Exit> {
  const { io, verb, revision, reason } = options;
  if (revision !== undefined && ids.length > 1)
    throw new ConfigError("--revision belongs to one change. Give one id with it.");
  if (verb === "send-back" && !reason?.trim())
    throw new ConfigError('Say what should change: skillgate send-back ID --reason "TEXT"');
  if (verb === "later" && reason !== undefined)
    throw new ConfigError("later takes no --reason. To tell the agent something, use send-back.");
  return withGate(options, async (gate) => {
    const decision = {
      by: localActor(gate.config, "cli"),
      revision,
      reason,
      inBulk: verb === "undo" && ids.length > 1,
    };
    const outcomes: DecisionResult[] = [];
    for (const id of ids) {
      const outcome = await orFault(gate, id, () => STEPS[verb](gate, id, decision));
      const change = verb === "apply" && outcome.success ? gate.changes.byId(outcome.id) : undefined;
      // Naming a change by its id is deliberate enough: its cautions are told, not asked about.
      for (const line of change ? linesOf([...cautionParts(change, 20), editedCopyLine(change)]) : [])
        io.warn(`${outcome.id}: ${plainText(line)}`);
      if (outcome.code === "fault" && options.json) io.warn(outcome.error ?? "");
      outcomes.push(outcome);
    }
    return reportOutcomes(gate, outcomes, options);
  });
}
