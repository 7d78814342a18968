import { isMarkdown, readingOf, type TextLine, withoutInlineCode } from "../skills/markdown.js";
import { beyond, type Check, type Problem, type WrittenFile } from "./check.js";

interface Artefact {
  /** Completes "It holds …". */
  what: string;
  pattern: RegExp;
  /** Text may well have it on purpose, so it counts only where the change also takes lines out. */
  standsForLoss?: boolean;
}

const LONGEST_LINE = 2000;
const MOST_MASKS_TRIED = 100;
const SAME =
  "(?:unchanged|(?:stays?|remains?|is|are) the same|same as (?:before|above|in the|the (?:prev|orig))|same .{0,30}as (?:before|above|in the (?:prev|orig))|as (?:before|it was)|omitted|truncated|elided|snipped|not shown)";
const REST = "(?:rest|remainder|remaining|existing|previous|original|other|everything else|all else|unchanged)";
const DOTS = String.raw`(?:\.{3}|…)`;
/** A short line that is a comment, starts with dots, or is in brackets from end to end. */
const ASIDE = String.raw`^(?=.{0,120}$)[\s>*_-]*(?:<!--|//|/\*|#|${DOTS}|[[(<](?=[^)\]]*[)\]>][\s*_.…]*$))`;

const ARTEFACTS: Artefact[] = [
  { what: "a conflict marker", pattern: /^(?:<{7}|>{7})(?: |$)/ },
  { what: "a read tool's line numbers", pattern: /^ {2,6}\d{1,5}(?:[|→]|\t)/ },
  { what: "a patch's own markers", pattern: /^(?:@@ -\d+(?:,\d+)? \+\d|\*{3} (?:Begin|End) Patch|diff --git a\/)/ },
  {
    what: "the markup of a tool call or of a model's turn",
    pattern:
      /^\s*<\/?(?:\w+:)?(?:invoke|parameter|function_(?:calls|results)|tool_(?:call|use|result)|system-reminder|think)\b[^>]*>|<\/(?:\w+:)?(?:parameter|invoke|content|file_text)>\s*$|<\|(?:im_(?:start|end)|endoftext|eot_id)\|>|【\d+(?::\d+)?†|\[oaicite:/,
  },
  {
    what: "words that were meant for the chat",
    pattern:
      /^(?:(?:sure|certainly|of course)[,!.] )?(?:here(?:'s|’s| is)|below is) the (?:updated|revised|new|full|complete|corrected) (?:`?SKILL\.md|skill|file|version)\b|^I(?:'ve|’ve| have) (?:updated|revised|rewritten) the\b|^let me know if you(?:'d| would)? (?:like|need|want)\b/i,
  },
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour code starts with one
  { what: "a terminal's colour codes", pattern: /\u001b\[[\d;]*m/ },
  { what: "characters that were lost in decoding", pattern: /\uFFFD|â€[™œ“”˜]|Ã[©¨¤¶¼]/ },
  { what: "a value that a program failed to print", pattern: /^[\s>*-]*\[object Object\]\s*$/ },
  {
    what: "a tool's note that it cut the text",
    pattern: new RegExp(
      String.raw`${ASIDE}.{0,40}(?:\btruncated\b|\b\d+ (?:more |additional )?(?:lines|chars|characters|tokens|bytes)\b.{0,20}(?:${DOTS}|omitted|hidden|not shown|[\])]$))`,
      "i",
    ),
    standsForLoss: true,
  },
  {
    what: "a placeholder for text that was left out",
    pattern: new RegExp(
      [
        String.raw`${ASIDE}.{0,60}\b${SAME}`,
        String.raw`${ASIDE}\s*${DOTS}?\s*(?:the )?(?:rest|remainder) of\b`,
        String.raw`${ASIDE}[\s.…]*(?:keep |the )*${REST}\b.{0,60}(?:${DOTS}|here|follows?|continues?|-->|[\])]$)`,
        String.raw`^[\s>*_-]*(?:the )?(?:rest|remainder|remaining|everything else|all other)\b[\w\s'-]{0,60}\b${SAME}[\s*_.]*$`,
        String.raw`^(?:\s*(?:<!--|//|#)\s*|\s*[[(]|)(?:${DOTS}|snip)[\])]?\s*(?:-->)?\s*$`,
        "(?:其余|其他|以下|后续).{0,12}(?:不变|省略)",
      ].join("|"),
      "i",
    ),
    standsForLoss: true,
  },
];
/** One test for most lines, which hold none. */
const ANY_ARTEFACT = new RegExp(ARTEFACTS.map(({ pattern }) => pattern.source).join("|"), "i");

const NUMBERED = /^\s*L?(\d{1,5})(?:\s?[|→]|\t|:(?!\d))/;
const MASKED =
  /[<[({][\w ]{0,20}(?:redacted|masked|hidden|removed|filtered)[\w :-]{0,30}[>\])}]|\bREDACTED\b|(?<!\*)\*{3,}(?=\w{0,4}(?:$|[\s@,.;)"'`]))|[•█]{3,}|\bx{6,}\b|(?<=\w)(?:\.{3}|…)(?=\w{2,6}\b)/i;
const ESCAPED_LINE_ENDS = /(?:\\n(?:\\n|[#*-] |##|\d\. ).*?){2}/;

/** What tools and models leave behind in place of content. */
export const artefact: Check = ({ written }) => written.flatMap(problemsIn);

/** For a request that is refused: what its text holds that may be the cause. */
export function artefactIn(text: string): string | undefined {
  const lines = readingOf("", text).lines;
  return artefactsAmong(lines)[0]?.what ?? (numberedRunIn(lines) && "a read tool's line numbers");
}

function problemsIn({ path, was, text }: WrittenFile): Problem[] {
  const [now, earlier] = [readingOf(path, text).lines, readingOf(path, was).lines];
  const [added, removed] = [beyond(now, earlier, (line) => line.text), beyond(earlier, now, (line) => line.text)];
  const losesLines = removed.some((line) => line.text.trim());
  const found = new Map<string, Problem>();
  const report = (what: string, line: TextLine | undefined, isCertain: boolean) => {
    if (!line || found.get(what)?.status === "failed") return;
    const message = `It holds ${what}. Write the real text, whole.`;
    found.set(what, { status: isCertain ? "failed" : "warning", file: path, line: line.number, message });
  };
  // A Markdown file shows such things in its code on purpose, and a script has them in its strings.
  const isExample = (line: TextLine) => line.isCode && isMarkdown(path);
  const isShorter = text.length < (was?.length ?? 0);
  for (const { what, standsForLoss, line } of artefactsAmong(added)) {
    if (standsForLoss ? losesLines && (isShorter || !isExample(line)) : !isExample(line) || was !== undefined)
      report(
        what,
        line,
        standsForLoss ? isShorter || (removed.length > 1 && /\.{3}|…|<!--/.test(line.text)) : !isExample(line),
      );
  }
  const numbered = numberedRunIn(added);
  if (numbered && (losesLines || !numbered.fence))
    report(
      "a read tool's line numbers",
      numbered,
      (/[|→]/.test(numbered.text) && !numbered.fence) || removed.length > 2,
    );
  report(
    "a mask in place of a real value",
    added
      .filter((line) => MASKED.test(start(line)))
      .slice(0, MOST_MASKS_TRIED)
      .find((line) => masksOneOf(removed, line)),
    true,
  );
  const flattened = added.find((line) => !line.isCode && ESCAPED_LINE_ENDS.test(withoutInlineCode(start(line))));
  report("line ends that are spelled out as \\n", flattened, losesLines);
  return [...found.values()];
}

function start({ text }: TextLine): string {
  return text.slice(0, LONGEST_LINE);
}

function artefactsAmong(lines: TextLine[]) {
  return lines.flatMap((line) => {
    const text = line.isCode ? start(line) : withoutInlineCode(start(line));
    const match = ANY_ARTEFACT.test(text) && !line.level && ARTEFACTS.find(({ pattern }) => pattern.test(text));
    return match ? { ...match, line } : [];
  });
}

/** The first of three lines in a row that count up. */
function numberedRunIn(lines: TextLine[]): TextLine | undefined {
  const numbers = lines.map((line) => Number(NUMBERED.exec(start(line))?.[1]));
  return lines.find((_, at) => [1, 2].every((step) => numbers[at + step] === (numbers[at] ?? 0) + step));
}

/** Whether the line is one of those others with a mask where that had a value. */
function masksOneOf(others: TextLine[], line: TextLine): boolean {
  const text = start(line);
  const mask = MASKED.exec(text);
  if (!mask) return false;
  const [head, tail] = [text.slice(0, mask.index), text.slice(mask.index + mask[0].length)];
  return (
    /\w/.test(head) &&
    others.some(
      ({ text: old }) =>
        old.startsWith(head) &&
        old.endsWith(tail) &&
        /\w{4}/.test(old.slice(head.length, old.length - tail.length)) &&
        !MASKED.test(old.slice(0, LONGEST_LINE)),
    )
  );
}
