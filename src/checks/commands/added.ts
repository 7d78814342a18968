import { splitScript } from "../../base/shell/syntax.js";
import { shortened } from "../../base/text.js";
import type { FileDiff } from "../../changes/diff.js";
import { MOST_COMMANDS, type Transcript, type TriedCommand } from "../../changes/session.js";
import { maskSecrets } from "../../guard/mask.js";
import type { TextLine } from "../../skills/markdown.js";
import { INLINE_CODE, isMarkdown, LARGEST_PARSED, readingOf } from "../../skills/markdown.js";
import { matcherFor } from "./match.js";
import { withoutBrackets } from "./placeholders.js";
import { isWork, stepsOf } from "./steps.js";

/** Code that may be a command. It is `isSure` where its fence, a prompt, an option or the word "run" says so. */
export interface WrittenCommand {
  text: string;
  isSure: boolean;
}

const LONGEST_COMMAND = 1000;
const LONGEST_BLOCK = 20_000;
const LONGEST_SHOWN = 200;
const MOST_MATCHED = 100;
const SHELL_LANGUAGE = /^(?:(?:ba|z)?sh|shell|console|terminal|shell-?session)$/i;
const PROMPT = /^\s*\$ /;
const PROGRAM = /^(?!-)[\w./~$-]*[a-z][\w.+-]*$/;
const OPENS_BLOCK = /^(?:if|elif|while|until) /;
/** A lesson that warns of a command is right exactly when that failed. */
const WARNED_OF = /\b(?:(?:never|not|don[’']t|avoid)(?: (?:run|use|try|call)\w*)?|instead of|rather than)[\s:*]*$/i;
const TOLD_TO_RUN = /\b(?:run|runs|running|execute)\b[\s:*]*$/i;

export function commandsAddedBy(diffs: readonly FileDiff[]): WrittenCommand[] {
  return diffs
    .filter(({ path, added, isOwn }) => added > 0 && !isOwn && isMarkdown(path))
    .flatMap(({ oldLines, newLines }) => {
      const old = new Set(commandsIn(oldLines.join("")).map(({ text }) => text));
      return commandsIn(newLines.join("")).filter(({ text }) => !old.has(text));
    });
}

export function commandsIn(markdown: string): WrittenCommand[] {
  if (markdown.length > LARGEST_PARSED) return [];
  const commands: WrittenCommand[] = [];
  let block: TextLine[] = [];
  for (const line of [...readingOf(".md", markdown).lines, undefined]) {
    if (block.length > 0 && (!line?.isCode || line.fence !== block[0]?.fence)) {
      commands.push(...commandsInBlock(block));
      block = [];
    }
    if (line?.isCode) block.push(line);
    else if (line) commands.push(...inlineCommands(line.text));
  }
  return commands;
}

/** As it is stored and shown. */
export function shownCommand({ text }: WrittenCommand): string {
  return shortened(maskSecrets(text).replace(/\s*\\\n\s*/g, " "), LONGEST_SHOWN).toWellFormed();
}

/** What the transcript tells of each. A command of which it tells nothing is left out. */
export function triedIn({ executions, isComplete }: Transcript, commands: readonly WrittenCommand[]): TriedCommand[] {
  const outcomeOf = matcherFor(executions);
  const isFamiliar = (text: string) => {
    const program = `${text.split(" ")[0]} `;
    return executions.some(({ script }) => script.startsWith(program) || script.includes(`&& ${program}`));
  };
  const tried = new Map<string, TriedCommand>();
  for (const written of commands.slice(0, MOST_MATCHED)) {
    const { result, onlyFailed } = outcomeOf(written.text);
    if (result === "not_run" && !(isComplete && (written.isSure || isFamiliar(written.text)))) continue;
    const command = shownCommand(written);
    if (!tried.get(command)?.onlyFailed) tried.set(command, { command, result, ...(onlyFailed && { onlyFailed }) });
  }
  return withinBound([...tried.values()]);
}

/** In their order. A failure is the last to be left out. */
export function withinBound(commands: readonly TriedCommand[], most = MOST_COMMANDS): TriedCommand[] {
  const failuresFirst = commands.toSorted((a, b) => Number(b.result === "failed") - Number(a.result === "failed"));
  const kept = failuresFirst.slice(0, most);
  return commands.filter((command) => kept.includes(command));
}

function commandsInBlock(block: TextLine[]): WrittenCommand[] {
  const language = /[`~]{3,}\s*([\w-]*)/.exec(block[0]?.fence ?? "")?.[1] ?? "";
  if (language && !SHELL_LANGUAGE.test(language)) return [];
  const lines = block.map(({ text }) => text).filter((text) => !/^[\s>]*(?:[-*+]|\d+\.)?\s*[`~]{3}/.test(text));
  // Beside a prompt, the other lines are output.
  const hasPrompts = lines.some((line) => PROMPT.test(line));
  const typed = lines.filter((line, index) => !hasPrompts || PROMPT.test(line) || lines[index - 1]?.endsWith("\\"));
  const script = typed.map((line) => line.replace(PROMPT, "")).join("\n");
  const found = commandLinesOf(script.slice(0, LONGEST_BLOCK));
  // The last may have been cut.
  if (script.length > LONGEST_BLOCK) found.pop();
  return found.flatMap((text) => candidate(text, language !== "" || hasPrompts));
}

function inlineCommands(line: string): WrittenCommand[] {
  return [...(line.includes("`") ? line.matchAll(INLINE_CODE) : [])].flatMap(({ 0: span, 1: ticks = "", index }) => {
    const text = span.slice(ticks.length, -ticks.length).replace(PROMPT, "").trim();
    const before = line.slice(Math.max(0, index - 24), index);
    // One word is more often a name than a command.
    return /\s|^\.\//.test(text) && !WARNED_OF.test(before) ? candidate(text, TOLD_TO_RUN.test(before)) : [];
  });
}

/** Each with the lines that continue it, and without its comment. */
function commandLinesOf(script: string): string[] {
  const lines: string[] = [];
  let start: number | undefined;
  const commands = splitScript(withoutBrackets(script), {}).filter(({ isSubstitution }) => !isSubstitution);
  for (const [index, { span, operator }] of commands.entries()) {
    start = Math.min(start ?? span.start, span.start);
    if (operator !== "\n" && operator !== "&" && index < commands.length - 1) continue;
    lines.push(script.slice(start, span.end).trim());
    start = undefined;
  }
  return lines;
}

function candidate(text: string, isSure: boolean): WrittenCommand[] {
  const step = text.length <= LONGEST_COMMAND && stepsOf(withoutBrackets(text)).find(isWork);
  if (!step || OPENS_BLOCK.test(text) || !PROGRAM.test(step.program)) return [];
  return [{ text, isSure: isSure || step.args.some((arg) => /^--?[a-z]/i.test(arg)) }];
}
