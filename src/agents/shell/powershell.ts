import { homedir } from "node:os";
import { shellWord } from "../../base/shell/syntax.js";

const TOKEN =
  /@(['"])\r?\n[\s\S]*?\n\1@|<#[\s\S]*?#>|#.*|`\r?\n|[\d*]?>>?(?:&\d)?|[;|&\n(){}]|(?:'[^']*'|"(?:[^"`]|`[\s\S])*"|\$\{\w+:?\w*\}|`.|[^\s;|&(){},>'"`])+/g;
const WORD_PART = /'([^']*)'|`(.)|\$\{([\w:]+)\}|\$((?:env:)?\w+)|"((?:[^"`]|`[\s\S])*)"/gi;
const IN_DOUBLE_QUOTES = /`(.)|\$\{([\w:]+)\}|\$((?:env:)?\w+)/gi;
const SWITCH = /^-(?:force|recurse|append|nonewline|noclobber|passthru|wait|nonewwindow|verbose|confirm|.*:.*)$/i;
const PATH = /^-(?:path|literalpath|filepath|lp)$/i;
const FILE_METHOD = /^\[(?:system\.)?io\.(?:file|directory)\]::(\w+)$/i;
const GETS_ITEM = /^(?:get-item|gi)$/i;
const GETS_CHILDREN = /^(?:get-childitem|gci|ls|dir)$/i;
const CHANGES_ITEMS = /^(?:(?:remove|move|rename)-item|clear-content|rm|ri|del|erase|rd|mv|mi|move|ren)$/i;
const MOST_LEVELS = 5;
/** As the POSIX reader spells a value that cannot be known. */
const UNKNOWN = "$";

/**
 * The POSIX script that runs the same programs and writes the same paths, as far as reading alone can tell.
 * It is for reading only: what is written to the files is left out.
 */
export function posixFromPowerShell(script: string, level = 0): string {
  const variables = new Map([["home", homedir()]]);
  const lines: string[] = [];
  const outer: string[][] = [];
  let words: string[] = [];
  let isRedirected = false;
  /** A path that stands for the files that come down the pipeline. */
  let piped: string | undefined;
  /** How many script blocks have been opened since that pipeline began. */
  let blocks = 0;

  /** Gives the statement's value. */
  const finish = (): string => {
    const isAssignment = words[1] === "=";
    const [variable = ""] = words;
    const statement = words.slice(isAssignment ? 2 : 0).map((word) => expanded(word, variables));
    const [first = "", ...rest] = statement;
    words = [];
    const isPlain = statement.length === 1;
    const value = /^join-path$/i.test(first) ? rest.filter(isOperand).join("/") : isPlain ? first : UNKNOWN;
    if (isAssignment) variables.set(variable.slice(1).toLowerCase(), value.slice(0, 4096));
    if (first && !(isAssignment && isPlain)) lines.push(lineFor(first, rest, level));
    if (piped && CHANGES_ITEMS.test(first)) lines.push(`rm ${shellWord(piped)}`);
    const [listed = "."] = pathsAmong(rest);
    if (GETS_ITEM.test(first) || GETS_CHILDREN.test(first)) {
      piped = GETS_ITEM.test(first) ? listed : `${listed}/${UNKNOWN}`;
      blocks = 0;
    }
    return value;
  };

  const tokens = script.match(TOKEN) ?? [];
  for (const [index, token] of tokens.entries()) {
    if (/^(?:<?#|`\r?\n|[\d*]?>&\d)/.test(token)) continue;
    if (token === "(") {
      outer.push(words);
      // A method's arguments are read as a command's.
      words = FILE_METHOD.test(tokens[index - 1] ?? "") ? words.slice(-1) : [];
    } else if (token === ")") {
      const value = finish();
      if (blocks === 0 && tokens[index + 1] !== "|") piped = undefined;
      words = [...(outer.pop() ?? []), `'${value}'`];
    } else if (/^[;|&\n{}]$/.test(token)) {
      finish();
      if (token === "{" || token === "}") blocks += token === "{" ? 1 : -1;
      const endsPipeline = /^[;&\n]$/.test(token) && blocks === 0 && tokens[index - 1] !== "|";
      if (endsPipeline || blocks < 0) piped = undefined;
    } else if (/^[\d*]?>>?$/.test(token)) isRedirected = true;
    else if (isRedirected) {
      if (!/^\$null$/i.test(token)) lines.push(`: > ${shellWord(expanded(token, variables))}`);
      isRedirected = false;
    } else words.push(...(/^(\$\w+)(=)(.*)$/s.exec(token)?.slice(1).filter(Boolean) ?? [token]));
  }
  finish();
  return lines.join("\n");
}

function valueAfter(parameter: RegExp, args: string[]): string[] {
  return args.filter((_, index) => parameter.test(args[index - 1] ?? "")).slice(0, 1);
}

function pathsAmong(args: string[]): string[] {
  const isValue = (index: number) => !isOperand(args[index - 1] ?? "") && !SWITCH.test(args[index - 1] ?? "");
  return [...valueAfter(PATH, args), ...args.filter((arg, index) => isOperand(arg) && !isValue(index))];
}

function lineFor(program: string, args: string[], level: number): string {
  const named = (parameter: RegExp) => valueAfter(parameter, args);
  const paths = pathsAmong(args);
  const line = (...words: string[]) => words.map(shellWord).join(" ");
  const method = FILE_METHOD.exec(program)?.[1]?.toLowerCase();
  const name = method?.replace(/^(?:write|append).*|^(?:create|createtext|openwrite)$/, "set-content") ?? program;

  switch (name.toLowerCase()) {
    case "set-content":
    case "add-content":
    case "ac":
    case "clear-content":
    case "out-file":
    case "tee-object":
    case "export-csv":
      return line("tee", ...paths.slice(0, 1));
    case "new-item":
    case "ni":
      if (/^dir/i.test(named(/^-(?:item)?type$/i)[0] ?? "")) return "";
      return line("touch", [...paths.slice(0, 1), ...named(/^-name$/i)].join("/"));
    case "remove-item":
    case "ri":
    case "del":
    case "erase":
    case "rd":
    case "delete":
      return line("rm", ...paths);
    case "rename-item":
    case "ren":
      return line("rm", ...paths.slice(0, 1));
    case "move-item":
    case "move":
    case "mi":
    case "copy-item":
    case "copy":
    case "cpi":
    case "expand-archive": {
      const operands = [...paths, ...named(/^-dest/i)];
      // With one operand, the sources come down the pipeline.
      return line(/^m/i.test(name) ? "mv" : "cp", ...(operands.length === 1 ? [UNKNOWN] : []), ...operands);
    }
    case "invoke-webrequest":
    case "invoke-restmethod":
    case "iwr":
    case "irm":
      return line("tee", ...named(/^-outfile$/i));
    case "set-location":
    case "push-location":
    case "sl":
      return line("cd", ...paths.slice(0, 1));
    case "start-process":
      return line(...paths.slice(0, 1), ...[...named(/^-arg/i), ...paths.slice(1)].flatMap((each) => each.split(" ")));
    case "invoke-expression":
    case "iex":
    case "pwsh":
    case "powershell":
      return level < MOST_LEVELS ? posixFromPowerShell(args.filter(isOperand).join(" "), level + 1) : "";
    default:
      return line(program, ...args);
  }
}

function expanded(word: string, variables: Map<string, string>): string {
  const variable = (name = "") =>
    (/^env:/i.test(name) ? process.env[name.slice(4)] : variables.get(name.toLowerCase())) ?? UNKNOWN;
  const inQuotes = (_: string, escaped?: string, braced?: string, bare?: string) => escaped ?? variable(braced ?? bare);
  return word
    .replace(
      WORD_PART,
      (part, literal?: string, escaped?: string, braced?: string, bare?: string, quoted?: string) =>
        literal ?? quoted?.replace(IN_DOUBLE_QUOTES, inQuotes) ?? inQuotes(part, escaped, braced, bare),
    )
    .replaceAll("\\", "/")
    .replace(/^~(?=\/|$)/, homedir);
}

function isOperand(arg: string): boolean {
  return !arg.startsWith("-");
}
