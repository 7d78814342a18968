import { outcomeLine } from "../chat/wording.js";
import type { DecisionResult, Gate } from "../gate/index.js";
import { type Outcome, resultOf } from "../gate/index.js";
import { type CommonOptions, EXIT, type Exit } from "./io.js";

export function describeOutcome(gate: Gate, outcome: Outcome): string {
  return outcomeLine(outcome, gate.changes.byId(outcome.id)?.skillName, 1000);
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
