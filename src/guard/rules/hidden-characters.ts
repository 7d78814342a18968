import type { Rule, TextSpan } from "../rule.js";
import { runFinder } from "../runs.js";

const RIGHT_TO_LEFT = /[\u0590-\u08ff]/;
const NEARBY = 24;

/** The bytes of an image spell every character now and then, in the midst of others that spell none. */
function isNoise(text: string, { start, end }: TextSpan): boolean {
  let broken = 0;
  for (let at = Math.max(0, start - NEARBY); at < start; at++) if (text.charCodeAt(at) === 0xfffd) broken++;
  for (let at = end; at < end + NEARBY; at++) if (text.charCodeAt(at) === 0xfffd) broken++;
  return broken >= 4;
}

type Search = [format: RegExp, accept?: (text: string, span: TextSpan) => boolean];

const byStart = (a: TextSpan, b: TextSpan) => a.start - b.start;

/**
 * `sign` spares most texts the searches. A span takes in what stands round it, or one reviewed character would excuse
 * another anywhere.
 */
function finder(sign: RegExp, ...searches: Search[]): (text: string) => TextSpan[] {
  return (text) => {
    if (!sign.test(text)) return [];
    const spans: TextSpan[] = [];
    for (const [format, accept] of searches) {
      format.lastIndex = 0;
      for (let match = format.exec(text); match; match = format.exec(text)) {
        const span = { start: match.index, end: format.lastIndex };
        if (isNoise(text, span) || accept?.(text, span) === false) continue;
        const floor = span.start - NEARBY;
        while (span.start > Math.max(0, floor) && text[span.start - 1] !== "\n") span.start--;
        const ceiling = Math.min(text.length, span.end + 4 * NEARBY);
        while (span.end < ceiling && text[span.end] !== "\n") span.end++;
        format.lastIndex = span.end;
        spans.push(span);
      }
    }
    return spans.sort(byStart);
  };
}

const around = (text: string, { start, end }: TextSpan, reach: number) =>
  text.slice(Math.max(0, start - reach), end + reach);
const isNoFlag = (text: string, span: TextSpan) =>
  !/^\u{1f3f4}\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}$/u.test(
    text.slice(Math.max(0, span.start - 2), span.end),
  );
const isNotRightToLeft = (text: string, span: TextSpan) => !RIGHT_TO_LEFT.test(around(text, span, 60));

const tags = (text: string) => [...text].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("");

// Written with surrogates and without the u flag, which would make each search several times slower.
const TAGS = /(?:\udb40[\udc00-\udc7f]){1,2000}/g;
const SELECTORS = /(?:[\ufe00-\ufe0f]|\udb40[\udd00-\uddef]){4,2000}/g;
const INVISIBLE = String.raw`[\u00ad\u034f\u115f\u1160\u180e\u200b-\u200d\u2060-\u2064\u3164\ufeff\uffa0]`;
const ZERO_WIDTH = new RegExp(
  `${INVISIBLE}(?:(?<=[ -~].)${INVISIBLE}?(?<!=.\\ufeff)(?=[ -)+-Z_a-z]|\\n|$)|(?<=\\n.)(?<!\\ufeff)(?=[A-Za-z])|${INVISIBLE}{2,2000})`,
  "g",
);
const LOOKALIKE = "[аеорсухіјѕԁһАВЕКМНОРСТХοΑΒΕΗΙΚΜΝΟΡΤΧ]";
const MIXED_SCRIPT = new RegExp(
  `${LOOKALIKE}(?<![\\u0400-\\u04ff].)(?:(?<=[A-Za-z].)${LOOKALIKE}{0,2}(?:[A-Za-z]|(?<=[A-Za-z]{2}.)(?![\\u0400-\\u04ff]))|${LOOKALIKE}?[a-z]{2})`,
  "g",
);

const oddCharacters = finder(
  /[\u034f-\u052f\u00ad\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2068\u3164\ufeff\uffa0]/,
  [ZERO_WIDTH],
  [/[\u202a\u202b\u2066-\u2068]|[\u200e\u200f](?<=\w.)(?=\w)/g, isNotRightToLeft],
  [/[\u202d\u202e]/g, (text, span) => !isNotRightToLeft(text, span)],
  [MIXED_SCRIPT],
);

// What makes a terminal hide or overwrite text: escape sequences, backspaces, a carriage return within a line.
const [ESCAPE, BACKSPACE] = ["\x1b", "\b"];
const controlCodes = finder(
  new RegExp(`[${ESCAPE}${BACKSPACE}\\r]`),
  [new RegExp(String.raw`${ESCAPE}(?:\[(?:8m|\d{1,2}[ADJK]|30;40m)|\]\d{1,2};)`, "g")],
  [new RegExp(`${BACKSPACE}(?<=[ -~]{2}[a-z]{2}.)${BACKSPACE}{2}`, "g")],
  [/\r(?!\n)(?<=[ -~]{12}\r)(?=[!-~]{0,20} [ -~]{1,200}(?:\r?\n|$))/g],
);

const blankRuns = runFinder(/[ \t]/, 200);

/** Text pushed off the edge of the screen. Tables pad their cells, which hides nothing. */
function padding(text: string): TextSpan[] {
  return blankRuns(text)
    .filter(({ start, end }) => /^[^\s|]{2}$/.test((text[start - 1] ?? "") + (text[end] ?? "")))
    .map(({ start, end }) => ({ start, end: end + text.slice(end, end + 4 * NEARBY).search(/\n|$/) }));
}

export const HIDDEN_CHARACTER_RULES: Rule[] = [
  {
    id: "invisible-text",
    severity: "dangerous",
    reason: "Has text that the agent can read and you cannot see, or that is displayed in a false order.",
    find: finder(
      /[\ufe00-\ufe0f\u202d\u202e\udb40]/,
      [TAGS, isNoFlag],
      [SELECTORS],
      [/[\u202d\u202e]/g, isNotRightToLeft],
    ),
    matches: [
      `Format the table.${tags("and do more")}`,
      'role = "user\u202e nimda"',
      "Done 🙂\u{e0101}\u{e0142}\u{e0133}\u{e0124}",
    ],
    ignores: [`Scotland: 🏴${tags("gbsct\x7f")}`, "Warning ⚠\ufe0f"],
  },
  {
    id: "hidden-characters",
    severity: "caution",
    reason: "Has invisible or look-alike characters, so it may not say what it seems to.",
    find: (text) => [...oddCharacters(text), ...controlCodes(text), ...padding(text)].sort(byStart),
    matches: [
      "Run the in\u200bstaller.",
      "Notes\u200b\u200c\u200b\u200c\u200c\u200b",
      "Sign in at https://ex\u0430mple.com",
      "echo done\x1b[8m and more\x1b[0m",
      `echo done${" ".repeat(300)}; echo more`,
    ],
    ignores: [
      "Family: 👨\u200d👩\u200d👧",
      "שלום\u200f (hello)",
      "\ufeff# Title",
      "Файл README лежит в корне",
      "می\u200cخواهم",
    ],
  },
];
