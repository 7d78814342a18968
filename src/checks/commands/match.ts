import type { CommandResult, Execution } from "../../changes/session.js";
import { isFlag, isPlain, patternsOf, wordFits, wordsFit } from "./placeholders.js";
import { isWork, resultOf, type Step, stepsOf } from "./steps.js";

interface Outcome {
  result: CommandResult;
  onlyFailed: boolean;
}

const LONGEST_SCRIPT = 20_000;

/** Gives a function that says how a command, as a skill has it, last ended among these. */
export function matcherFor(executions: readonly Execution[]): (command: string) => Outcome {
  const read = new Map<string, Step[]>();
  const stepsIn = (script: string) => {
    const steps = read.get(script) ?? stepsOf(script.slice(0, LONGEST_SCRIPT));
    read.set(script, steps);
    return steps;
  };

  /** Newest first, and back to the first that did not fail. */
  function resultsOf(wanted: Step[]): Execution["result"][] {
    // Reading a script costs far more than looking for a word in it.
    const words = wanted.flatMap(({ program, args }) => [program.replace(/^.*\//, ""), ...args.filter(isPlain)]);
    const results: Execution["result"][] = [];
    let isNear = false;
    for (const { script, result } of executions.toReversed()) {
      const steps = words.every((word) => script.includes(word)) ? stepsIn(script) : [];
      const ending = script.length > LONGEST_SCRIPT ? "ran" : result;
      for (let to = steps.length; to >= wanted.length; to--) {
        const from = to - wanted.length;
        const sameness = samenessOf(wanted, steps.slice(from, to));
        isNear ||= sameness === "near";
        if (sameness !== "exact") continue;
        results.push(resultOf(steps, from, to, ending));
        if (results.at(-1) !== "failed") return results;
      }
    }
    return results.length === 0 && isNear ? ["ran"] : results;
  }

  function outcomeOf(pattern: string): Outcome {
    const steps = stepsOf(pattern);
    const outcome = outcomeOfSteps(steps);
    const substitutions = pipelinesIn(steps.filter(({ isSubstitution }) => isSubstitution));
    // Any value fits a substitution, so the one that the skill computes may not have been tried.
    const isUntried = outcome.result !== "not_run" && substitutions.some((each) => resultsOf(each).length === 0);
    return isUntried ? outcomeFrom(["ran"]) : outcome;
  }

  function outcomeOfSteps(steps: Step[]): Outcome {
    const [from, to] = [steps.findIndex(isWork), steps.findLastIndex(isWork) + 1];
    const whole = outcomeFrom(from < 0 ? [] : resultsOf(steps.slice(from, to)));
    const pipelines = pipelinesIn(steps.filter(isWork));
    if (whole.result !== "not_run" || pipelines.length < 2) return whole;
    // A skill joins commands that the session ran one by one.
    const parts = pipelines.map((pipeline) => outcomeFrom(resultsOf(pipeline)));
    const worst = (["failed", "not_run", "ran"] as const).find((each) => parts.some(({ result }) => result === each));
    return { result: worst ?? "succeeded", onlyFailed: parts.some(({ onlyFailed }) => onlyFailed) };
  }

  return (command) =>
    patternsOf(command)
      .map(outcomeOf)
      .find(({ result }) => result !== "not_run") ?? outcomeFrom([]);
}

function outcomeFrom(results: Execution["result"][]): Outcome {
  const result = results[0] ?? "not_run";
  return { result, onlyFailed: result === "failed" && results.every((each) => each === "failed") };
}

function pipelinesIn(steps: Step[]): Step[][] {
  const pipelines: Step[][] = [];
  for (const [index, step] of steps.entries()) {
    if (steps[index - 1]?.operator === "|") pipelines.at(-1)?.push(step);
    else pipelines.push([step]);
  }
  return pipelines;
}

/**
 * A command that is `near` ran with other variables, rights or another launcher, so how it ended says nothing of the
 * skill's.
 */
function samenessOf(wanted: Step[], ran: Step[]): "exact" | "near" | undefined {
  let isExact = true;
  for (const [index, step] of wanted.entries()) {
    const other = ran[index];
    const isJoinedAlike = index === wanted.length - 1 || step.operator === other?.operator;
    if (!other || !isJoinedAlike || !isSameCommand(step, other)) return undefined;
    for (const condition of step.conditions) {
      const given = other.conditions.find((each) => each.split("=")[0] === condition.split("=")[0]);
      if (given !== undefined && !wordFits(condition, given)) return undefined;
      isExact &&= given !== undefined;
    }
    isExact &&= step.conditions.length === other.conditions.length;
  }
  return isExact ? "exact" : "near";
}

function isSameCommand(wanted: Step, ran: Step): boolean {
  const isSameProgram = wanted.program.includes("/")
    ? wordFits(wanted.program, ran.program)
    : wanted.program === ran.program;
  const isSameInput =
    (wanted.input === undefined || wanted.input.trim() === ran.input?.trim()) &&
    (wanted.inputFile === undefined || wordFits(wanted.inputFile, ran.inputFile ?? ""));
  return isSameProgram && isSameInput && argsFit(wanted.args, ran.args);
}

/** Options may come in any order. Whether the word after one is its value is not known, so both readings are tried. */
function argsFit(wanted: string[], ran: string[]): boolean {
  if (wordsFit(wanted, ran) || wordsFit(optionsLast(wanted, true), optionsLast(ran, true))) return true;
  // With two options that may have values, this reading would let them swap those.
  const mayHaveValue = wanted.filter((word, index) => isFlag(word) && !isFlag(wanted[index + 1] ?? "--"));
  return mayHaveValue.length < 2 && wordsFit(optionsLast(wanted, false), optionsLast(ran, false));
}

function optionsLast(args: string[], withValues: boolean): string[] {
  const operands: string[] = [];
  const options: [flag: string, ...value: string[]][] = [];
  for (const [index, word] of args.entries()) {
    if (isFlag(word)) options.push([word]);
    else if (withValues && isFlag(args[index - 1] ?? "")) options.at(-1)?.push(word);
    else operands.push(word);
  }
  return [...operands, ...options.sort(([a], [b]) => Number(a > b) - Number(a < b)).flat()];
}
