import { homedir } from "node:os";

export interface SimpleCommand {
  words: string[];
  /** The files that its output is redirected to. */
  outputs: string[];
  /** A here-document or here-string. */
  input?: string;
  /** The file that its input is redirected from. */
  inputFile?: string;
  /** It reads what the command before it prints. */
  isPiped?: boolean;
  /** How many subshells it is in. */
  level: number;
  /** What follows it: "&&", "||", "|", "&", ";" or a line break. */
  operator?: string | undefined;
  /** It is in a subshell whose exit status is lost, as to a pipe. */
  isHidden?: boolean | undefined;
  /** What it prints becomes a word of a later command. */
  isSubstitution?: boolean | undefined;
  /** Where it lies in the script, without a here-document's text. */
  span: { start: number; end: number };
}

type Variables = Record<string, string | undefined>;

const MOST_LEVELS = 20;
const MOST_VALUES = 50;
const REDIRECT = /(?:\d*|&)(<<<|<<-?|>>|>\||>&|<&|<>|>|<)[ \t]*/y;
const OPERATOR = /&&|\|[|&]?|[\n;&]/y;
const VARIABLE = /\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})/y;
const ORDINARY = /[^\s;&|()<>'"\\$`]+/y;
const BRACES = /(?<!\$)\{([^{}\s]*,[^{}\s]*)\}/;
/** Stands between the values of a loop's variable, and around them. No path holds it. */
const EACH = "\0";
const ESCAPES: Record<string, string> = { n: "\n", t: "\t" };

/** The commands in a POSIX shell script, as far as reading alone can tell. Any text gives a result. */
export function splitScript(script: string, variables: Variables = process.env): SimpleCommand[] {
  const reader = new Reader(script, variables);
  reader.readUntil(undefined, 0);
  return reader.commands;
}

/** One word that a POSIX shell reads back as this text. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A word with a loop's variable in it, once for each value. */
function forEachValue(word: string): string[] {
  const [before = "", ...values] = word.split(EACH);
  const after = values.pop();
  return after === undefined ? [word] : values.map((value) => before + value + after);
}

class Reader {
  readonly commands: SimpleCommand[] = [];
  readonly #text: string;
  readonly #variables: Variables;
  readonly #assigned = new Map<string, string>();
  #awaited: { command: SimpleCommand; end: string }[] = [];
  #at = 0;

  constructor(text: string, variables: Variables) {
    this.#text = text;
    this.#variables = variables;
  }

  readUntil(closer: string | undefined, level: number): void {
    const blank = (): SimpleCommand => ({ words: [], outputs: [], level, span: { start: Infinity, end: 0 } });
    let command = blank();
    /** The commands of a subshell that has just ended. */
    let group: SimpleCommand[] = [];
    const finish = (operator?: string) => {
      if (command.words.length + command.outputs.length > 0) this.commands.push(Object.assign(command, { operator }));
      for (const member of group) member.isHidden ||= /^(?:\|\|?|&)$/.test(operator ?? "");
      const last = group.at(-1);
      if (last && last.operator !== "&") last.operator = operator;
      this.#noteAssignments(command.words);
      [command, group] = [blank(), []];
    };
    for (let next = this.#peek(); next !== "" && next !== closer; next = this.#peek()) {
      const start = this.#at;
      const redirect = this.#match(REDIRECT)?.[1];
      if (redirect) {
        this.#redirect(command, redirect, this.#word(closer, level));
        command.span = { start: Math.min(command.span.start, start), end: this.#at };
      } else if (next === "#") this.#upTo("\n", { consume: false });
      else if (this.#text.startsWith("\\\n", this.#at)) this.#at += 2;
      else if (/[\s;&|()]/.test(next)) {
        const operator = this.#match(OPERATOR)?.[0].replace("|&", "|");
        if (!operator) this.#at++;
        const isContinued = next === "\n" && command.isPiped && command.words.length === 0;
        if (/[\n;&|()]/.test(next) && !isContinued) finish(operator);
        if (next === "|") command.isPiped = operator === "|";
        if (next === "\n") this.#readDocuments();
        if (next === "(") group = this.#subshell(")", level);
        const [first, last] = next === "(" ? [group[0], group.at(-1)] : [];
        if (first && last) [first.span.start, last.span.end] = [start, this.#at];
      } else {
        command.words.push(...this.#words(closer, level));
        command.span = { start: Math.min(command.span.start, start), end: this.#at };
      }
    }
    this.#at++;
    finish();
  }

  #redirect(command: SimpleCommand, operator: string, word: string): void {
    if (operator === "<<<") command.input = word;
    else if (operator === "<") command.inputFile = word;
    else if (operator.startsWith("<<")) this.#awaited.push({ command, end: word });
    else if (operator.includes(">") && word && !(operator === ">&" && /^(?:\d+|-)$/.test(word)))
      command.outputs.push(...forEachValue(word));
  }

  #readDocuments(): void {
    for (const { command, end } of this.#awaited) {
      command.input = "";
      while (this.#peek() !== "") {
        const line = this.#upTo("\n");
        if (line.replace(/^\t+|\r$/g, "") === end) break;
        command.input += `${line}\n`;
      }
    }
    this.#awaited = [];
  }

  /** One word, or the several that its braces make of it, as in `notes.md{,.old}`. */
  #words(closer: string | undefined, level: number): string[] {
    const start = this.#at;
    const word = this.#word(closer, level);
    const unquoted = word.includes(",") ? this.#text.slice(start, this.#at).replace(/'[^']*'|"[^"]*"/g, "") : "";
    const [braces, choices] = BRACES.exec(unquoted) ?? [];
    const words = braces && choices ? choices.split(",").map((choice) => word.replace(braces, () => choice)) : [word];
    return words.flatMap(forEachValue);
  }

  #word(closer: string | undefined, level: number): string {
    let word = this.#match(/~(?=$|[\s/;&|)])/y) ? homedir() : "";
    for (let next = this.#peek(); next !== "" && next !== closer && !/[\s;&|()<>]/.test(next); next = this.#peek()) {
      if (this.#match(/'/y)) word += this.#upTo("'");
      else if (this.#match(/"/y)) word += this.#doubleQuoted(level);
      else if (this.#match(/\$'/y)) {
        const body = this.#match(/((?:[^'\\]|\\.)*)'?/sy)?.[1] ?? "";
        word += body.replace(/\\(.)/gs, (_, character: string) => ESCAPES[character] ?? character);
      } else if (next === "\\") word += this.#match(/\\(?:\n|(.))?/sy)?.[1] ?? "";
      else word += this.#match(ORDINARY)?.[0] ?? this.#expansion(level);
    }
    return word;
  }

  #doubleQuoted(level: number): string {
    let text = "";
    while (this.#peek() !== "" && !this.#match(/"/y)) {
      const escaped = this.#match(/\\(?:\n|(["\\$`]))/y);
      text += escaped ? (escaped[1] ?? "") : (this.#match(/[^"\\$`]+|\\/y)?.[0] ?? this.#expansion(level));
    }
    return text;
  }

  /** What cannot be known stays a "$", so that it names no real path. */
  #expansion(level: number): string {
    const variable = this.#match(VARIABLE);
    if (variable) {
      const name = variable[1] ?? variable[2] ?? "";
      const fallback = variable[3]?.replace(/^(?:~|\$HOME)(?=\/|$)/, homedir);
      return this.#assigned.get(name) ?? (this.#variables[name] || fallback) ?? variable[0];
    }
    const closer = this.#match(/\$\(/y) ? ")" : this.#match(/`/y)?.[0];
    if (closer) for (const command of this.#subshell(closer, level)) command.isSubstitution = true;
    else this.#at++;
    return "$";
  }

  #subshell(closer: string, level: number): SimpleCommand[] {
    const first = this.commands.length;
    if (level < MOST_LEVELS) this.readUntil(closer, level + 1);
    return this.commands.slice(first);
  }

  #noteAssignments(words: string[]): void {
    const [keyword, variable = "", , ...values] = words.slice(Number(words[0] === "do"));
    if (keyword === "for" && values.length > 0)
      this.#assigned.set(variable, `${EACH}${values.slice(0, MOST_VALUES).join(EACH)}${EACH}`);
    const assignments = words[0] === "export" ? words.slice(1) : words;
    for (const word of assignments) {
      const [, name, value = ""] = /^(\w+)=(.{0,4096})$/s.exec(word) ?? [];
      if (name === undefined) return;
      this.#assigned.set(name, value.replace(/^~(?=\/|$)/, homedir));
    }
  }

  #peek(): string {
    return this.#text.charAt(this.#at);
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text);
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  #upTo(mark: string, { consume = true } = {}): string {
    const found = this.#text.indexOf(mark, this.#at);
    const end = found < 0 ? this.#text.length : found;
    const text = this.#text.slice(this.#at, end);
    this.#at = end + Number(consume);
    return text;
  }
}
