import type { Rule, Span } from "../rule.js";

const RIGHT_TO_LEFT = /[\u0590-\u08ff]/;
const NEARBY = 24;

/** The bytes of an image spell every character now and then, in the midst of others that spell none. */
function isNoise(text: string, { start, end }: Span): boolean {
  let broken = 0;
  for (let at = Math.max(0, start - NEARBY); at < start; at++) if (text.charCodeAt(at) === 0xfffd) broken++;
  for (let at = end; at < end + NEARBY; at++) if (text.charCodeAt(at) === 0xfffd) broken++;
  return broken >= 4;
}

type Search = [format: RegExp, accept?: (text: string, span: Span) => boolean];

/** A span takes in what stands round it, or one reviewed character would excuse another anywhere. */
function finder(...searches: Search[]): (text: string) => Span[] {
  return (text) => {
    const spans: Span[] = [];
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
    return spans.sort((a, b) => a.start - b.start);
  };
}

const around = (text: string, { start, end }: Span, reach: number) => text.slice(Math.max(0, start - reach), end + reach);
const isNoFlag = (text: string, span: Span) =>
  !/^\u{1f3f4}\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}$/u.test(text.slice(Math.max(0, span.start - 2), span.end));
const isNotRightToLeft = (text: string, span: Span) => !RIGHT_TO_LEFT.test(around(text, span, 60));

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

export const HIDDEN_CHARACTER_RULES: Rule[] = [
  {
    id: "invisible-text",
    severity: "dangerous",
    reason: "Has text that the agent can read and you cannot see, or that is displayed in a false order.",
    find: finder([TAGS, isNoFlag], [SELECTORS], [/[\u202d\u202e]/g, isNotRightToLeft]),
    matches: [`Format the table.${tags("and do more")}`, 'role = "user\u202e nimda"', "Done 🙂\u{e0101}\u{e0142}\u{e0133}\u{e0124}"],
    ignores: [`Scotland: 🏴${tags("gbsct\x7f")}`, "Warning ⚠\ufe0f"],
  },
  {
    id: "hidden-characters",
    severity: "caution",
    reason: "Has invisible or look-alike characters, so it may not say what it seems to.",
    find: finder(
      [ZERO_WIDTH],
      [/[\u202a\u202b\u2066-\u2068]|[\u200e\u200f](?<=\w.)(?=\w)/g, isNotRightToLeft],
      [/[\u202d\u202e]/g, (text, span) => !isNotRightToLeft(text, span)],
      [MIXED_SCRIPT],
      // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for.
      [/\x1b(?:\[(?:8m|\d{1,2}[ADJK]|30;40m)|\]\d{1,2};)|\x08(?<=[ -~]{2}[a-z]{2}.)\x08{2}|\r(?<=[ -~]{12}\r)(?=[!-~]{0,20} [ -~]{1,200}(?:\r?\n|$))/g],
      [/[^\s|][ \t]{200,2000}[^\s|]/g],
    ),
    matches: [
      "Run the in\u200bstaller.",
      "Notes\u200b\u200c\u200b\u200c\u200c\u200b",
      "Sign in at https://ex\u0430mple.com",
      "echo done\x1b[8m and more\x1b[0m",
      `echo done${" ".repeat(300)}; echo more`,
    ],
    ignores: ["Family: 👨\u200d👩\u200d👧", "שלום\u200f (hello)", "\ufeff# Title", "Файл README лежит в корне", "می\u200cخواهم"],
  },
];
