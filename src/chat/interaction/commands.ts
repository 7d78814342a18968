import { quoted, Refusal } from "../../base/refusal.js";
import { nearestCommand, unquoted } from "../../base/text.js";
import { flagFor, type Option, VERBS, type Verb } from "../../verbs.js";
import type { CommandSpec, Line } from "../adapter.js";
import { sentence } from "../text.js";
import { CHAT_HANDLERS, type ChatVerb, unexpected } from "./command-handlers.js";
import type { Context } from "./context.js";
import { REPLY_HELP } from "./reply.js";

const COMMANDS = Object.entries<Verb>(VERBS).flatMap(([name, { summary, aliases = [], chat }]) => {
  if (!chat) return [];
  const { arguments: parameters = [], options, isSecondary, isEssential } = chat;
  const names = [name, ...aliases, ...(chat.aliases ?? [])];
  return [
    {
      name,
      names,
      description: chat.summary ?? summary,
      parameters: [...parameters],
      options,
      isSecondary,
      isEssential,
    },
  ];
});

export const COMMAND_SPECS: CommandSpec[] = COMMANDS;

export function parseCommand(typed: string): { name: string; first: string; rest: string } {
  const [, word = "", first = "", rest = ""] = /^(\S*)\s*(\S*)\s*(.*)$/s.exec(typed.trim()) ?? [];
  const name = word.toLowerCase();
  return { name: COMMANDS.find(({ names }) => names.includes(name))?.name ?? name, first, rest };
}

function usageOf({ name, parameters }: CommandSpec): string {
  return [name, ...parameters.map((each) => (each.required ? each.name.toUpperCase() : `[${each.name}]`))].join(" ");
}

export function helpLine(): Line {
  const lines = (areEssential: boolean) =>
    COMMANDS.filter(({ isEssential = false }) => isEssential === areEssential).flatMap(
      (spec): Line => ["\n", { literal: `/skills ${usageOf(spec)}` }, ` · ${spec.description}`],
    );
  return [
    { strong: "skillgate" },
    " holds an agent's skill changes for review.",
    ...lines(true),
    "\nOr reply to a card: ",
    ...sentence(`${REPLY_HELP}.`),
    "\n\n",
    { strong: "More" },
    ...lines(false),
  ];
}

export async function runCommand(context: Context, typed: ReturnType<typeof parseCommand>): Promise<void> {
  const given = readArguments(typed);
  const result =
    given instanceof Refusal ? given : await CHAT_HANDLERS[typed.name as ChatVerb](context, given.args, given.options);
  if (result instanceof Refusal) await context.tell(result.error);
}

/** What the command's handler gets, or why the words do not fit its usage. */
export function readArguments({ name, first, rest }: ReturnType<typeof parseCommand>) {
  const command = COMMANDS.find((each) => each.name === name);
  if (!command) {
    const names = COMMANDS.map((each) => each.name);
    const near = nearestCommand(name, names);
    const advice = near ? `Did you mean /skills ${near} ?` : "See /skills help";
    return new Refusal("invalid_request", `There is no such command. ${advice}`);
  }
  // Without options to look for, what follows the first word is somebody's own text, and stays as it was typed.
  const given = command.options
    ? readOptions(`${first} ${rest}`, command.options)
    : { words: [first, rest].filter(Boolean), options: {} };
  if (given instanceof Refusal) return given;
  const { parameters } = command;
  const args = parameters.map(({ takesRest }, at) => given.words.slice(at, takesRest ? undefined : at + 1).join(" "));
  if (parameters[given.words.length]?.required)
    return new Refusal("missing_argument", `Send it as /skills ${usageOf(command)}`);
  const extra = parameters.at(-1)?.takesRest ? "" : given.words.slice(parameters.length).join(" ");
  return extra ? unexpected(extra, usageOf(command)) : { args, options: given.options };
}

const FLAG = /^(?:--|[—–])([^=]*)(?:=(.*))?$/;

/** Parts the options from the plain words. A phone may turn two hyphens into a dash, and Slack wraps a link. */
function readOptions(text: string, known: Record<string, Option>) {
  const words: string[] = [];
  const options: Record<string, string | string[] | boolean> = {};
  const typed = (text.match(/\S+/g) ?? []).map((word) => word.replace(/^<([^|>]+)(?:\|[^>]*)?>$/, "$1"));
  const optionIn = (word: string) =>
    Object.entries(known).find(([each]) => flagFor(each) === `--${FLAG.exec(word)?.[1]?.toLowerCase()}`);
  // A text goes on up to the next option.
  const textFrom = (first: string) => {
    const end = typed.findIndex(optionIn);
    return unquoted([first, ...typed.splice(0, end < 0 ? typed.length : end)].join(" "));
  };
  for (let word = typed.shift(); word !== undefined; word = typed.shift()) {
    const [, flag, attached] = FLAG.exec(word) ?? [];
    if (flag === undefined) {
      words.push(word);
      continue;
    }
    const [name, option] = optionIn(word) ?? [];
    const valueFrom = (first = typed.shift()) => (first && option?.value === "text" ? textFrom(first) : first);
    const value = option?.value ? valueFrom(attached) : attached === undefined;
    if (!name || !value) {
      const all = Object.entries(known).map(([each, { value = "" }]) =>
        `${flagFor(each)} ${value.toUpperCase()}`.trim(),
      );
      return new Refusal("invalid_request", `${quoted(word, 40)} is not understood here. It takes ${all.join(", ")}`);
    }
    options[name] = option?.value?.endsWith("...") ? [options[name] ?? [], value].flat().map(String) : value;
  }
  return { words, options };
}
