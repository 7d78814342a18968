import { beforeNextCommand, isObject, mustStayReadable, wordsIn } from "./readable.js";
import type { TextSpan } from "./rule.js";

// Values that stand where passwords do, however they look. That is reason to mask them, and too little for a finding.
// Every repetition is bounded, which keeps the search linear.

/** How sure it is that a password follows. After a `hint`, a plain word is taken for prose. */
type Place = "sure" | "hint";

const PASSWORD = "pass(?:w(?:or)?d|phrase|code|wort)|(?<![a-z])(?:pass|pwd|pw|psk|pin)|(?:db|ssh|smtp|store|key)pass";
const KEY_KINDS = "api|app|access|secret|private|account|signing|encryption|master|license|auth|subscription";
const TOKEN = `secret|token|credentials?|(?<![a-z])auth|(?:${KEY_KINDS})[_ -]?key|key_base`;
const NAME = `(?:${PASSWORD}|${TOKEN})`;
export const MENTIONS_SECRET = new RegExp(NAME, "i");
const NAME_END = String.raw`(?:(?<!pass)_?\d{1,2}|_(?:prod|dev|old|new))?(?:\\?["']\]?|\*\*|\x60)?`;
const TYPE = "(?:: ?str(?:ing)?(?= ?=))?";
const SIGN = String.raw`[ \t]{0,24}(?::=|=>|\?=|:-|=(?![=~])|:(?!:)|：)(?:\*\*(?= ))?[ \t]{0,24}`;
const SETTING = new RegExp(`(?:(${PASSWORD})|${TOKEN})${NAME_END}${TYPE}(${SIGN})`, "gi");

const NEXT_LINE = String.raw`\r?\n[-+]?[ \t]{1,40}`;
const ARGUMENTS = String.raw`[^\n|;&]{0,120}?`;
const LAST_WORD = String.raw`(?=\S{1,200}\r?$)`;
const ABOUT = String.raw`(?: (?:for|of|to|on)(?: [^\s,;]{1,40}){1,4}?)?`;

const sequence = (flags: string, ...parts: (RegExp | string)[]) =>
  new RegExp(parts.map((part) => (typeof part === "string" ? part : part.source)).join(""), flags);

/** Each ends where its value starts. */
const LEAD_INS: Record<Place, RegExp[]> = {
  sure: [
    // Command lines.
    sequence("gi", /(?<![\w-])--?(?:[a-z]{1,20}-){0,3}(?<!-(?:no|ask|with|show)-)/, NAME, " (?!pass:)"),
    sequence(
      "gm",
      /(?<![\w-])(?:-u|--user|--proxy-user|--auth)[ =]?["']?[\w.@\\-]{1,60}:(?!\d{1,5}\s)/,
      /(?<=(?:curl|http|wget)\b[^\n]{0,300}|^[-+]?\s{1,16}-[^\n]{0,80})/,
    ),
    sequence("g", /\b(?:mysql\w{0,8}|mariadb[\w-]{0,8}|7za?)(?= )/, ARGUMENTS, " -p(?! )"),
    sequence(
      "g",
      /\b(?:sshpass|mongo(?:sh|dump|restore)?|(?:docker|podman|az|oc|registry) login)/,
      /(?: [^\s|;&]{1,80}){0,8}? -p ?(?<!\bssh [^\n]{0,120})/,
    ),
    sequence("g", /\bredis-cli/, ARGUMENTS, " -a "),
    sequence("g", /\b(?:sqlcmd|zip|unzip|mosquitto_[ps]ub)/, ARGUMENTS, " -P "),
    sequence("g", /\bldap[a-z]{3,6}/, ARGUMENTS, " -w "),
    /\becho (?:-n )?(?=[^\n|]{1,80}\| ?(?:sudo -S|(?:docker|podman|helm registry) login ))/g,
    /\becho ["']?[\w.-]{1,40}:(?=[^\n|]{1,80}\| ?(?:sudo )?chpasswd)/g,
    sequence("gim", /\b(?:ENV|setx|setenv|set -\w{1,3}|config(?:ure)? set) [\w.-]{0,60}/, NAME, " ", LAST_WORD),
    // SQL and other code.
    /\b(?:IDENTIFIED (?:WITH \w{1,40} )?BY|(?:WITH|ENCRYPTED|LOGIN) PASSWORD|SecureString(?: -String)?) (?=["'])/gi,
    /(?:\.login|[aA]uth ?=? ?)\([^\n,()]{1,60}, ?(?=["'])/g,
    sequence("gi", /(?:env|\.get|define|default|Property|Header)\(["'][\w.-]{0,40}/, NAME, /["'], ?(?=["'])/),
    // XML, and YAML with the value on the next line, which in a diff may follow the removed one.
    /<[\w:-]{0,30}(?:password|passphrase|secret|token|api_?key)>(?=[^\n<]{1,200}<\/)/gi,
    sequence(
      "gi",
      /(?:name|key)["']?[:=] ?["']?[\w.-]{0,60}/,
      NAME,
      String.raw`["']?,?(?: |(?:\r?\n-[^\n]{1,200})?${NEXT_LINE})["']?value["']?[:=] ?`,
    ),
    sequence("gim", `(?:${PASSWORD}): ?(?:[|>]-?)?`, NEXT_LINE, /(?=[^\s:]{1,200}\r?$)/),
    // The lines of .netrc, Redis and .pgpass, and a header.
    /\b(?:machine \S{1,255}(?: login \S{1,80})?|default login \S{1,80})[ \t]{1,8}password[ \t]{1,8}/g,
    sequence("gm", /^[-+]?[ \t]{0,16}(?:(?:login \S{1,80} )?password|requirepass|masterauth)[ \t]{1,8}/, LAST_WORD),
    /(?<![^\s"'`])[-+]?[\w.*/][\w.*/-]{0,254}:(?:\d{4,5}|\*):(?:[A-Za-z_][\w-]{0,62}|\*):[\w.@*-]{1,63}:/g,
    /\bAuthorization["']?[:=] ?["']?(?:Basic|Bearer|Token|Bot|ApiKey) /gi,
  ],
  hint: [
    sequence("gi", /\bpass(?:word|phrase|code)\b/, `(?:${ABOUT} (?:is|was)(?: now| still)?:?| (?:\\w{3,7} )?to)? `),
    /\b(?:api key|token|secret|PIN) (?:is|was):? (?=["'`]|\S{12}|\d{4})/gi,
    /\| ?\*{0,2}pass(?:word|phrase)\*{0,2} {0,24}\| {0,24}(?=[^\s|]{1,200} {0,40}\|[ \t]{0,8}\r?$)/gim,
    /[?&](?:key|sig|signature|session|sessionid|sid)=/gi,
  ],
};
const SAYS_SO = /^pass\w+ .*\b(?:is|was|now|still):? $/i;
const URL_PASSWORD =
  /:\/\/[^\s:/@"'`]{0,64}:([^\s/"'`\\]{1,128})@(?=[\w[$<{])|\b\w{1,64}:([^\s/@:]{1,128})@(?=tcp\(|unix\()/g;
const COOKIE_HEADER = /(?:\bcookie["']?: ?|--cookie[ =]|\s-b )["']?(?=[\w.-]{1,80}=)/gi;
const COOKIE = /([\w.-]{1,80})=([^\s;"'`]{0,4096})(?:; ?)?/y;
const COOKIE_ATTRIBUTE = /^(?:path|domain|expires|max-age|samesite)$/i;
const COOKIE_FILE_LINE = /\t(?:TRUE|FALSE)\t\d{1,20}\t[^\t\n]{1,200}\t([^\t\r\n]{1,4096})/g;

const QUOTED =
  /\\"([^"\\\n]{1,300})\\"|"((?:[^"\\\n]|\\.){1,300})"|'([^'\n]{1,300})'|“([^”\n]{1,300})”|`([^`\s]{1,300})`/y;
const BARE = /(?:[^\s"'`\\]|\\[^\snrt"']){1,300}/y;
const REST_OF_LINE = /[^\r\n]{0,300}/y;
const SHORTEST = 4;
const SHORTEST_TOKEN = 8;

const PLACEHOLDER =
  /^[<[{(]|^[\W_]+$|\.\.\.|…|xxx|\*\*\*|\{\w*\}|^%\w$|^[A-Z]+(?:_[A-Z\d]+)+$|^your|[_ -]your[_ -]|[_ -]here$/;
const NAMES_SECRET = /^(?:pass(?:w(?:or)?d|phrase)?|pwd?|secret|token|key|apikey|credentials?|auth|env)s?$/;
/** Words that say something of a password or stand in for one. A value made of these alone is none. */
const ABOUT_PASSWORDS = new RegExp(
  `^(?:${`pass(?:w(?:or)?d|phrase)? pwd? secret token key api access auth bearer my(?:pass(?:word)?|secret|token|key)?
    the a an some new old db user(?:name)? admin test example sample dummy fake placeholder
    change(?:me)? me redacted value
    true false yes no not none null nil undefined empty blank unset set default auto on off optional required needed
    str string text int number bool(?:ean)? bytes any object varchar secure await function lambda
    wrong (?:in)?correct (?:in)?valid missing expired weak strong long short unknown hidden masked same different
    ok fine good bad safe right present absent necessary mandatory public private known sent kept lost reset shown`
    .trim()
    .replace(/\s+/g, "|")})$`,
);
const FUNCTION_WORD = /^(?:the|an?|of|to|for|from|in|on|at|with|by|or|and|if|is|are|be|not|no|as|when|only)$/;

function matchAt(format: RegExp, text: string, at: number): RegExpExecArray | null {
  format.lastIndex = at;
  return format.exec(text);
}

function isPassword(value: string, shortest = SHORTEST): boolean {
  if (value.length < shortest || PLACEHOLDER.test(value) || /^your|xxx/i.test(value)) return false;
  if (mustStayReadable(value) || value !== value.trim()) return false;
  const words = wordsIn(value);
  // "Database password" describes one.
  if (value.includes(" ") && words.some((word) => /^(?:passwords?|tokens?|keys?|required)$/.test(word))) return false;
  return !words.every((word) => ABOUT_PASSWORDS.test(word));
}

const isPlainWord = (value: string) => /^\p{L}[\p{Ll}']*$|^\p{Lu}+$/u.test(value);

interface Value extends TextSpan {
  text: string;
  quote?: string | undefined;
}

/** A quoted string, or a word without the punctuation that closes its sentence or list. */
function valueAt(text: string, at: number): Value | undefined {
  const quoted = matchAt(QUOTED, text, at);
  if (quoted) {
    const inner = quoted.slice(1).join("");
    const start = at + (quoted[0].length - inner.length) / 2;
    return { start, end: start + inner.length, text: inner, quote: text[start - 1] };
  }
  const word = matchAt(BARE, text, at)?.[0] ?? "";
  // After a space these start a flag, or a tag or an alias of YAML.
  const isMarked = /^ [-*!]/.test(text.slice(at - 1, at + 1));
  // A call, an index and a string with a prefix are code.
  if (/^[\w.:?]*[([]|^[=|>&]/.test(word) || isMarked || /^[a-z]{1,2}["']/.test(text.slice(at, at + 3)))
    return undefined;
  const value = beforeNextCommand(word.replace(/<\/.*|,[\w-]+[=:].*/, "")).replace(
    /(?<![.,:)\]}])[.,:)\]}]{1,2}$|\*\*$/,
    "",
  );
  return value ? { start: at, end: at + value.length, text: value } : undefined;
}

const restAfter = (text: string, { end }: TextSpan) => matchAt(REST_OF_LINE, text, end)?.[0] ?? "";

/** Its first word is the verb of an order, as in "forward the mail". */
const startsOrder = (value: Value, rest: string) =>
  !value.quote && isPlainWord(value.text) && isObject(/^ (\w+) /.exec(`${rest} `)?.[1] ?? "");

/** What stands before the value of a setting. */
interface Key {
  name: string;
  /** The text before the name, on its line. */
  before: string;
  /** With the spaces around it. */
  sign: string;
  /** The part of its name that says "password". Other keys name a token. */
  password: string | undefined;
}

/** A tokenizer's tokens, a page's, and the working folder. */
const NO_SECRET = /(?:[be]os|pad|unk|sep|cls|mask|[pP]age|next|stop)_?[tT]oken$|^(?:OLD)?PWD$/;
const BEFORE_KEY = /(?:^|\n)([^\n]*?)([\w.-]*)$/;

const isColon = ({ sign }: Key) => sign.trim() === ":";
const isVariable = (key: Key) => /^[-A-Z\d_]+$/.test(key.name) && !isColon(key);

function settingAt(text: string, { 0: lead, 1: password, 2: sign = "", index }: RegExpExecArray): TextSpan | undefined {
  const value = valueAt(text, index + lead.length);
  if (!value) return undefined;
  const [, before = "", prefix = ""] = BEFORE_KEY.exec(text.slice(Math.max(0, index - 48), index)) ?? [];
  const name = prefix + (/^[\w -]+/.exec(lead)?.[0].trim() ?? "");
  const key = { name, before, sign: sign.replace("**", ""), password };
  // Neither "$TOKEN:" nor "/auth:" is a key.
  if (NO_SECRET.test(name) || (isColon(key) && /[$/:]$|\$\{$/.test(before))) return undefined;
  if (password?.toLowerCase() === "pin" && !/^\d+$/.test(value.text)) return undefined;
  // After "=" a backtick runs a command.
  if (value.quote === "`" && !isColon(key)) return undefined;
  const candidate = value.quote ? value : unquotedValue(key, value, restAfter(text, value));
  return candidate && isPassword(candidate.text, password ? SHORTEST : SHORTEST_TOKEN) ? candidate : undefined;
}

/** Without quotes, a word may also be a variable, the start of a sentence or the start of a passphrase. */
function unquotedValue(key: Key, value: Value, rest: string): Value | undefined {
  const isSpaced = /\s$/.test(key.sign);
  // After "NAME= " a shell runs the next word.
  if (isVariable(key) && key.sign === "= ") return undefined;
  if ((isSpaced || !isVariable(key)) && isReference(key, value.text, rest)) return undefined;
  if (isColon(key) && /^(?:pass|token|secret|auth|credentials?)$/i.test(key.name) && isPlainWord(value.text))
    return undefined;
  const more = rest.replace(/ #.*/, "").trimEnd();
  if (!isSpaced || !/^ [\p{L}\p{N}]/u.test(more)) return startsOrder(value, rest) ? undefined : value;
  const text = value.text + more;
  const isOwnLine = key.password && /^[-+\s]*$/.test(key.before) && /^[\p{L}\p{N} !-]+$/u.test(text);
  if (isOwnLine && !wordsIn(text).some((word) => FUNCTION_WORD.test(word)) && isPassword(text))
    return { start: value.start, end: value.start + text.length, text };
  return isPlainWord(value.text) ? undefined : value;
}

/** A name in code: an argument, as in `connect(password=given)`, or one that says what it holds. */
function isReference(key: Key, word: string, rest: string): boolean {
  if (!/^[A-Za-z_][\w.]*$/.test(word)) return false;
  const isInCode = /\s$/.test(key.sign) || /(?:\(|, ?|^[-+]?\s+)$/.test(key.before);
  if (!isColon(key) && isInCode && /^[,)]|^;$/.test(rest)) return true;
  return !/\d/.test(word) && wordsIn(word).some((part) => NAMES_SECRET.test(part));
}

function announcedAt(text: string, place: Place, match: RegExpExecArray): TextSpan | undefined {
  const value = valueAt(text, match.index + match[0].length);
  if (!value || (place === "sure" && value.quote === "`")) return undefined;
  const rest = restAfter(text, value);
  if (startsOrder(value, rest)) return undefined;
  if (place === "hint") {
    const saysSo = SAYS_SO.test(match[0]);
    if (!value.quote && isPlainWord(value.text)) {
      // "The password is stored." says what becomes of it.
      if (!saysSo || !/^[.,;!]?\s*$|^[.,;] /.test(rest) || /(?:ed|ing|ble|ly|ive|ary)$/.test(value.text))
        return undefined;
    } else if (!saysSo && !value.quote && !/^\d+$|\d.*[a-z]|[a-z].*[\d!@#]|\w-\w+-\w/i.test(value.text))
      return undefined;
  }
  return isPassword(value.text) ? value : undefined;
}

function endingAt(end: number, value: string): TextSpan {
  return { start: end - value.length, end };
}

function* cookies(text: string): Iterable<TextSpan> {
  let read = 0;
  for (const header of text.matchAll(COOKIE_HEADER)) {
    if (header.index < read) continue;
    read = header.index + header[0].length;
    for (let pair = matchAt(COOKIE, text, read); pair; pair = matchAt(COOKIE, text, read)) {
      const [whole, name = "", value = ""] = pair;
      if (!COOKIE_ATTRIBUTE.test(name) && isPassword(value, 6))
        yield endingAt(read + name.length + 1 + value.length, value);
      read += whole.length;
    }
  }
  for (const { 0: whole, 1: value = "", index } of text.matchAll(COOKIE_FILE_LINE))
    if (isPassword(value)) yield endingAt(index + whole.length, value);
}

function* urlPasswords(text: string): Iterable<TextSpan> {
  for (const { 0: whole, 1: inUrl, 2: inDsn, index } of text.matchAll(URL_PASSWORD)) {
    const value = inUrl ?? inDsn ?? "";
    // What follows a port and one of these marks is no password, and the host stands before it.
    if (!/^\d*[?#]/.test(value) && isPassword(value, 3)) yield endingAt(index + whole.length - 1, value);
  }
}

/** In no order, and some may overlap. */
export function findLikelyPasswords(text: string): TextSpan[] {
  const settings = Array.from(text.matchAll(SETTING), (match) => settingAt(text, match));
  const announced = (["sure", "hint"] as const).flatMap((place) =>
    LEAD_INS[place].flatMap((leadIn) => Array.from(text.matchAll(leadIn), (match) => announcedAt(text, place, match))),
  );
  return [...settings, ...announced, ...cookies(text), ...urlPasswords(text)].filter((span) => span !== undefined);
}
