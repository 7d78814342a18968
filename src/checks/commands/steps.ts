import { basename } from "node:path";
import { innerScript, KEYWORDS, WRAPPERS } from "../../base/shell/runs.js";
import { type SimpleCommand, splitScript } from "../../base/shell/syntax.js";
import type { Execution } from "../../changes/session.js";

/** A simple command, without what makes no difference to whether it works. */
export interface Step extends Pick<SimpleCommand, "operator" | "input" | "inputFile" | "isSubstitution"> {
  program: string;
  /** With `--name=value` as two words. */
  args: string[];
  /** How it is started: its variables, "sudo", and a launcher such as "npx". */
  conditions: string[];
  /** The script's exit status says nothing of it, as in a loop or a substitution. */
  isHidden: boolean;
}

const MOST_NESTED_SHELLS = 3;
const TRANSPARENT = ["env", "command", "exec", "nohup", "time", "nice", "stdbuf", "timeout"];
/** These are there for the commands around them, and are taken not to fail. */
const SCAFFOLDING =
  /^(?:|cd|pushd|popd|export|unset|set|source|\.|echo|printf|true|mkdir|sleep|pwd|for|done|fi|case|esac|\})$/;
const LAUNCHER =
  /^(?:npx(?: -y| --yes)?|bunx|uvx|(?:pnpm|bundle) exec|(?:uv|poetry|pipenv) run|python3? -m|(?:ba)?sh) (?!-)/;
const PASSES_ON = /^(?:tee|tail|cat)$/;
const OUTPUT_FLAG = /^(?:-q|--quiet|--silent|--verbose|--no-pager|--no-color|--no-progress)$/;

export function stepsOf(script: string, depth = 0): Step[] {
  // This process's variables are not those of the agent's shell.
  const commands = splitScript(script, {});
  // Substitutions go first, so that they do not come between the commands of a pipeline.
  const substitutions = commands.filter(({ isSubstitution }) => isSubstitution);
  const steps = [
    ...substitutions.map((each) => ({ ...each, isHidden: true, operator: each.operator === "|" ? "|" : ";" })),
    ...commands.filter(({ isSubstitution }) => !isSubstitution),
  ].map(stepOf);
  const inner = steps.map((step) => (depth < MOST_NESTED_SHELLS ? innerScript(step) : undefined));
  return steps.flatMap((step, index) => {
    const inside = inner[index] !== undefined ? stepsOf(inner[index], depth + 1) : [];
    if (inside.length === 0) return step;
    const isHidden = step.isHidden || /^(?:\|\|?|&)$/.test(step.operator ?? "");
    return inside.map((each, at) => ({
      ...each,
      conditions: [...step.conditions, ...each.conditions],
      isHidden: each.isHidden || isHidden,
      isSubstitution: each.isSubstitution || step.isSubstitution,
      ...(at === inside.length - 1 && each.operator !== "&" && { operator: step.operator }),
    }));
  });
}

function stepOf({ words, operator, input, inputFile, isHidden, isSubstitution }: SimpleCommand): Step {
  const conditions: string[] = [];
  let wrapper: string | undefined;
  let start = 0;
  for (; start < words.length; start++) {
    const word = words[start] ?? "";
    if (/^\w+=/.test(word)) conditions.push(word);
    else if (word === "sudo" || TRANSPARENT.includes(word)) wrapper = word;
    else if (wrapper === "command" && /^-[vV]$/.test(word)) break;
    else if (wrapper && WRAPPERS.get(wrapper)?.includes(word)) start++;
    else if (!KEYWORDS.has(word) && !(wrapper && /^(?:-|[\d.]+[smh]?$)/.test(word))) break;
  }
  const before = words.slice(0, start);
  const rest = words.slice(start).map((word, at) => (at === 0 && /\/s?bin\/[^/]+$/.test(word) ? basename(word) : word));
  const launcher = LAUNCHER.exec(rest.slice(0, 3).join(" "))?.[0].trim().split(" ") ?? [];
  const [program = "", ...args] = rest.slice(launcher.length).map((word) => word.replace(/^\.\/(?=[\w.-]*\w)/, ""));
  const version = /(?<=^python|^pip)3[\d.]*$/.exec(program) ?? [];
  // As good as a `cd`.
  if (/^(?:git|make)$/.test(program) && args[0] === "-C") args.splice(0, 2);
  return {
    program: program.slice(0, program.length - (version[0]?.length ?? 0)),
    args: args
      .flatMap((arg) => /^(--[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? arg)
      .filter((arg) => !OUTPUT_FLAG.test(arg)),
    conditions: [...conditions, ...before.filter((word) => word === "sudo"), ...launcher.slice(0, 1), ...version],
    isHidden: isHidden || before.some((word) => word !== "{" && KEYWORDS.has(word)),
    isSubstitution,
    operator,
    input,
    inputFile: inputFile === "/dev/null" ? undefined : inputFile,
  };
}

/** It is what a line of a skill is about. */
export function isWork(step: Step): boolean {
  return !isScaffolding(step) && !step.isSubstitution;
}

function isScaffolding({ program, operator }: Step): boolean {
  return SCAFFOLDING.test(program) && operator !== "|";
}

/** What a script's exit status proves of its steps from `from` up to `to`. */
export function resultOf(
  steps: readonly Step[],
  from: number,
  to: number,
  result: Execution["result"],
): Execution["result"] {
  const earlier = steps.slice(0, from);
  const isSet = (option: RegExp) =>
    earlier.some(({ program, args }) => program === "set" && option.test(args.join(" ")));
  const [stopsAtError, pipesFail] = [isSet(/^-[a-z]*e|errexit/) && !isSet(/^\+[a-z]*e/), isSet(/-[a-z]*o pipefail/)];
  const endsList = ({ operator = ";" }: Step) => /[;\n]|^&$/.test(operator);
  const start = earlier.findLastIndex(endsList) + 1;
  const end = steps.findIndex((step, index) => index >= to - 1 && endsList(step)) + 1 || steps.length;
  // The commands that `&&`, `||` and pipes join to them.
  const [list, before, after] = [steps.slice(start, end), steps.slice(start, from), steps.slice(to, end)];
  const isLast = end === steps.length;
  const isPipedOn = steps[to - 1]?.operator === "|";
  const isUnclear = ({ operator }: Step) => operator === "||" || operator === "&";
  if (steps.slice(from, to).some(({ isHidden }) => isHidden) || (isPipedOn && !pipesFail)) return "ran";

  if (result === "succeeded") {
    const mayBeSkipped = before.some(isUnclear);
    const decidesList = !mayBeSkipped && !steps.slice(to - 1, end).some(isUnclear);
    // `set -e` lets a command fail unless it is the last of its list.
    const wouldStop = stopsAtError && before.every(isScaffolding) && after.length === 0 && !steps.some(isInBlock);
    return decidesList && (isLast || wouldStop) ? "succeeded" : "ran";
  }
  const others = stopsAtError ? [...earlier, ...steps.slice(to)] : [...before, ...after];
  const cannotFail = (step: Step) => isScaffolding(step) || PASSES_ON.test(step.program);
  const isToBlame = (isLast || stopsAtError) && !list.some(isUnclear) && others.every(cannotFail);
  return result === "failed" && isToBlame ? "failed" : "ran";
}

function isInBlock({ program }: Step): boolean {
  return /^(?:fi|done|esac|\}|exit)$/.test(program);
}
