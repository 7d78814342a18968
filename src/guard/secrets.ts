import type { TextSpan } from "./rule.js";
import { runFinder } from "./runs.js";

// Each starts at a fixed prefix and has a bounded length, which keeps the search linear.
const TOKEN_FORMATS = [
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /gh[pousr]_[A-Za-z0-9]{30,255}/,
  /(?:github_pat_|glpat-|glrt-|dckr_pat_|pypi-AgE|lin_api_|sbp_|dop_v1_|shp(?:at|ss|ca)_|GOCSPX-|hvs\.)[\w-]{20,255}/,
  /(?:npm|hf|gsk|r8|ntn|whsec)_[A-Za-z0-9]{30,255}/,
  /(?:sk|xai|pplx|tvly)-[\w-]{24,255}/,
  /[sr]k_(?:live|test)_[A-Za-z0-9]{20,255}/,
  /(?:xox[abeoprs]|xapp)[-.][\w.-]{20,255}/,
  /(?:AIza|ya29\.)[\w-]{30,255}/,
  /SG\.[\w-]{20,24}\.[\w-]{39,50}/,
  /AGE-SECRET-KEY-1[A-Z0-9]{58}/,
  /eyJ[\w-]{10,255}\.eyJ[\w-]{10,4096}\.[\w-]{20,1024}/,
  // A Discord bot's id in base64, a time, a signature.
  /[MNO][A-Za-z0-9]{22,27}\.[\w-]{6,7}\.[\w-]{27,60}/,
];
// Not in the middle of a hyphenated name, but after the minus sign of a diff.
const TOKEN = new RegExp(`\\b(?<!.-)(?:${TOKEN_FORMATS.map((format) => format.source).join("|")})`, "g");
const tokenRuns = runFinder(/[\w.-]/, 20);
const TELEGRAM = /:(?<=(\d{6,12}):)[\w-]{34,46}(?![\w-])/g;
const WEBHOOK = /\/(?:services\/T\w{6,14}\/B\w{6,14}|api\/webhooks\/\d{15,22})\/([\w-]{20,100})/g;
const URL_PASSWORD = /:\/\/[^\s:/@]{0,64}:([^\s/@]{6,128})(?=@)/g;
const ASSIGNED =
  /(?:key|token|secret|passw(?:or)?d|pwd|pass|credentials?|auth|key_base)(?:["']\]?)?[ \t]{0,4}(?::=|=>|[:=]|(?<=[A-Z]["']),)[ \t]{0,4}["'`]?([\w+/=!@#%^&*~.-]{8,512})/gi;
const DATABASE_PASSWORD = /(?:mysql|sshpass|redis-cli)[^\n]{0,60}? -[pa] ?["']?([\w+/=!@#%^&*~-]{8,128})/g;
const valueRuns = runFinder(/[\w+/=!@#%^&*~-]/, 8);
// What stands before a value. The first leaves no doubt that a password follows; the second needs a random value.
const BEFORE_PASSWORD =
  /(?<=(?: (?:-u|--user) ["']?[\w.@-]{1,40}:|--(?:password|token|api-key) |<password>|SecureString |IDENTIFIED BY |PASSWORD |[Pp]assword is |(?:login|user(?:name)?) \S{1,40} (?:and |with )?(?:the )?password |(?:\.login|[aA]uth=?)\([^\n,]{1,60}, ?)["'`]?)/y;
const BEFORE_TOKEN = /(?<=\b(?:API key|api key|token|secret|password)\b[A-Za-z ]{0,30}(?::| is) ["'`]?)/y;
const AUTHORIZATION = /\b(?:[Bb]earer|Basic|Authorization["']?: ?["']?[Tt]oken) ([\w+/=.~-]{20,2048})/g;
const NAMES_A_SECRET = /(?<=(?:api|access|secret|private|auth|account|signing|encryption|master)[_-]?)/iy;
const PLACEHOLDER =
  /example|your|placeholder|changeme|redacted|dummy|sample|fake|here\b|xxxx|\*\*\*|\.\.\.|[<>{}$]|(.)\1{7}|1234567|abcdef/i;

const STAND_IN = /^(?:my|test|secure|strong|new|wrong|valid)?[_-]?(?:pass|secret|test|token)|-$/i;

const KEY_BEGIN = /-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_BODY =
  /(?:[\s"',>#-]|\\[nr]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}|\+(?=[\s"'A-Z]{2}(?<!\w))){0,60}?([A-Za-z0-9+/=]{16,65536})/y;

function kindOf(code: number): number {
  if (code >= 0x61 && code <= 0x7a) return 1;
  if (code >= 0x41 && code <= 0x5a) return 2;
  return code >= 0x30 && code <= 0x39 ? 4 : 0;
}

/** Generated values switch between lower case, upper case and digits far more often than names do. */
export function looksRandom(value: string): boolean {
  let switches = 0;
  let seen = 0;
  let previous = 0;
  for (let at = 0; at < value.length; at++) {
    const kind = kindOf(value.charCodeAt(at));
    if (kind && previous && kind !== previous && !(previous === 2 && kind === 1)) switches++;
    seen |= kind;
    previous = kind;
  }
  return switches >= Math.max(3, value.length / ((seen & 4) === 0 ? 5 : 7));
}

/** A marker word does not excuse a value that is long and random without it. */
function isPlaceholder(value: string): boolean {
  if (!PLACEHOLDER.test(value)) return false;
  if (/EXAMPLE(?:KEY)?$/.test(value)) return true;
  return !value.split(new RegExp(PLACEHOLDER.source, "i")).some((part) => part?.length >= 24 && looksRandom(part));
}

function spansOf(text: string, format: RegExp, accept: (value: string, at: number) => boolean): TextSpan[] {
  const spans: TextSpan[] = [];
  format.lastIndex = 0;
  for (let match = format.exec(text); match; match = format.exec(text)) {
    const value = match[1] ?? match[0];
    const end = format.lastIndex;
    if (accept(value, match.index) && !isPlaceholder(value)) spans.push({ start: end - value.length, end });
  }
  return spans;
}

function telegramTokens(text: string): TextSpan[] {
  return [...text.matchAll(TELEGRAM)]
    .filter(([secret]) => !isPlaceholder(secret) && (secret.startsWith(":AA") || /[A-Z]/.test(secret)))
    .map((match) => ({ start: match.index - (match[1]?.length ?? 0), end: match.index + match[0].length }));
}

const byStart = (a: TextSpan, b: TextSpan) => a.start - b.start;

/** Tokens whose format names the service that issued them. */
export function findTokens(text: string): TextSpan[] {
  const isIssued = (value: string) => /^A[KS]IA/.test(value) || looksRandom(value.slice(-24)) || looksRandom(value);
  const inRun = ({ start, end }: TextSpan) =>
    spansOf(text.slice(start, end), TOKEN, isIssued).map((span) => ({
      start: start + span.start,
      end: start + span.end,
    }));
  return [...tokenRuns(text).flatMap(inRun), ...spansOf(text, WEBHOOK, () => true), ...telegramTokens(text)].sort(
    byStart,
  );
}

const couldBePassword = (value: string) => /\d/.test(value) && /[a-z]/i.test(value) && !STAND_IN.test(value);

function announcedValues(text: string): TextSpan[] {
  return valueRuns(text).filter(({ start, end }) => {
    const value = text.slice(start, end);
    if (value.length > 128 || !couldBePassword(value)) return false;
    BEFORE_PASSWORD.lastIndex = BEFORE_TOKEN.lastIndex = start;
    const isToken = value.length >= 20 && looksRandom(value) && BEFORE_TOKEN.test(text);
    return (isToken || BEFORE_PASSWORD.test(text)) && !isPlaceholder(value);
  });
}

/** Values that only their surroundings show to be secret. */
export function findPasswords(text: string): TextSpan[] {
  const isSecretValue = (value: string, at: number) => {
    const name = text.slice(at, at + 3).toLowerCase();
    if (/public_?key$/i.test(text.slice(Math.max(0, at - 10), at))) return false;
    if (name === "pas" || name === "pwd") {
      const isLiteral = /[A-Z]/.test(value) || /["']/.test(text.slice(at, text.indexOf(value, at)).slice(-1));
      if (isLiteral && /\d/.test(value) && /[a-z]/.test(value) && !/^\w+\.\w/.test(value) && !STAND_IN.test(value))
        return true;
    } else if (name === "key") {
      NAMES_A_SECRET.lastIndex = at;
      if (!NAMES_A_SECRET.test(text) && !(text[at - 1] === "_" && text[at] === "K")) return false;
    }
    return value.length >= 16 && /\d/.test(value) && !/^0x[\da-f]{40}$/i.test(value) && looksRandom(value);
  };
  return [
    ...spansOf(text, ASSIGNED, isSecretValue),
    ...spansOf(text, DATABASE_PASSWORD, couldBePassword),
    ...announcedValues(text),
    ...spansOf(text, AUTHORIZATION, looksRandom),
    ...spansOf(text, URL_PASSWORD, (value) => /\d/.test(value) && !/^(?:pass|secret|test|%)/i.test(value)),
  ].sort(byStart);
}

/** For each private key, the lines of its body. */
export function findPrivateKeys(text: string): TextSpan[][] {
  const keys: TextSpan[][] = [];
  KEY_BEGIN.lastIndex = 0;
  while (KEY_BEGIN.test(text)) {
    const body: TextSpan[] = [];
    KEY_BODY.lastIndex = KEY_BEGIN.lastIndex;
    for (let match = KEY_BODY.exec(text); match; match = KEY_BODY.exec(text)) {
      const end = KEY_BODY.lastIndex;
      const start = end - (match[1] as string).length;
      body.push({ start: text[start] === "+" && text[start - 1] === "\n" ? start + 1 : start, end });
      KEY_BEGIN.lastIndex = end;
    }
    // Examples show the format's fixed opening and cut it off.
    const isCutOff = body.length === 1 && text.startsWith("...", body[0]?.end);
    if (!isCutOff && body.some(({ start, end }) => end - start >= 32 && looksRandom(text.slice(start, end))))
      keys.push(body);
  }
  return keys;
}
