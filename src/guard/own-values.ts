import { hasScriptName } from "../skills/files.js";
import { beforeNextCommand, isPlace, mustStayReadable } from "./readable.js";
import type { TextSpan } from "./rule.js";
import { looksRandom } from "./secrets.js";

// The values in a file of credentials. It is read line by line, since a card shows only some of its lines.

const DOCUMENT = /\.(?:md|mdx|markdown|rst|html?|log(?:\.[\d-]+)?)$/i;
const TEXT_OR_DATA = /\.(?:txt|out|err|[ct]sv|jsonl|ndjson|sql)$|(?:^|\/)logs?(?:\/|$)/i;
const NAMED_FOR_SECRETS = /(?:cookie|token|key|pass|secret|cred|auth|env)[^/]*$/i;

/** A diff's prefix, indentation, and the dash of a list or the mark of a comment. */
const MARGIN = /^[-+]?\s*(?:- |[#;] ?|\/\/ )?/;
const NO_VALUE =
  /^(?:@@ |(?:---|\+\+\+) |diff --git |\\ No newline|[-+ ]?-----(?:BEGIN|END) )|^[-+]?\s*\[[\w ."/:-]*\]\s*$/;
const SETTING =
  /^(?:export |set )?((?:\/\/[\w./-]{1,200}\/:)?[\w.$@[\]-]{1,100})(?:\s{0,40}=\s{0,40}|:(?!\/\/)\s{0,40})/;
const QUOTED = /"((?:[^"\\]|\\.)*)(?:"|\\?$)|'([^']*)(?:'|$)|(?<=>)([^<>]+)(?=<\/)/;
const UNQUOTED = /(?<=[:=[,]\s{0,8})([^\s"'{}[\],:=]+)(?=\s{0,8}(?:[,}\]]|$))/;
const STRING = new RegExp(`${QUOTED.source}|${UNQUOTED.source}`, "g");
const NETRC_LINE = /^(?:machine|default|login|password|account)\s/;
const NETRC_VALUE = /(?<=\b(?:login|password|account)\s{1,8})(?:"[^"]{0,300}"|\S+)/g;
const LAST_FIELD = /^(?:[^\t]*\t){6}|^[\w.*/-]+:(?:\d+|\*):[^:\s]*:[^:\s]*:/;
const IN_ADDRESS =
  /:\/\/[^\s:/@]{0,64}:([^\s/]{1,300})(?=@)|:\/\/([\w-]{12,300})(?=@)|[?&][\w.-]{1,60}=([\w%+/=.~-]{8,2048})/g;

const NUMBER_OR_TIME = /^(?:-?\d{1,5}(?:\.\d{1,6})?|[12]\d{9}(?:\d{3})?|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?)$/;
const PLAINLY_NONE = /^(?:true|false|yes|no|on|off|null|none|[^\p{L}\p{N}]{0,3}|\[secret masked\])$/iu;
/** Under such a key, even one word may be a host, a file or a program. */
const KEY_OF_A_PLACE =
  /(?:host(?:name)?|server|domain|path|dir|file|cmd|command|exec|process|helper|program|shell|editor|args)$/i;
const LONGEST_JUDGED = 2048;

export function holdsSettings(path: string, text: string): boolean {
  if (DOCUMENT.test(path) || hasScriptName(path)) return false;
  return !TEXT_OR_DATA.test(path) || NAMED_FOR_SECRETS.test(path) || (/^\S+\s*$/.test(text) && looksRandom(text));
}

function credentialsIn(value: string, start: number, key = ""): TextSpan[] {
  if (NUMBER_OR_TIME.test(value) || PLAINLY_NONE.test(value)) return [];
  const isLong = value.length > LONGEST_JUDGED;
  const isReadable = isLong
    ? /[\s`$]|:\/\//.test(value)
    : mustStayReadable(value) || (KEY_OF_A_PLACE.test(key) && !looksRandom(value));
  if (!isReadable) return [{ start, end: start + value.length }];
  return [...value.matchAll(IN_ADDRESS)].flatMap(({ 0: whole, 1: password, 2: user, 3: parameter, index }) => {
    const secret = password ?? user ?? parameter ?? "";
    const end = start + index + whole.length;
    return mustStayReadable(secret) || (parameter && !looksRandom(secret)) ? [] : [{ start: end - secret.length, end }];
  });
}

/** A line of JSON or XML, or a quoted value. A string before a colon or an equals sign is a key. */
function stringsIn(line: string, start: number, firstKey = ""): TextSpan[] {
  let key = firstKey;
  return [...line.matchAll(STRING)].flatMap((match) => {
    const value = match.slice(1).join("");
    const end = match.index + match[0].length;
    if (!/^\s*[:=]/.test(line.slice(end, end + 8)))
      return credentialsIn(value, start + match.index + Number(/^["']/.test(match[0])), key);
    key = value;
    return [];
  });
}

/** A shell takes only the first word for the value, and runs what follows it. */
function unquotedIn(rest: string, start: number, key: string): TextSpan[] {
  const value = rest.replace(/\s#.*/, "").trimEnd();
  const whole = credentialsIn(value, start, key);
  const first = beforeNextCommand(value.split(/\s/, 1)[0] ?? "");
  const isCommand = /^[;|&]/.test(value.slice(first.length));
  if (first === value || (whole[0]?.start === start && !isCommand)) return whole;
  const isOwnWord = isCommand || (/[^\p{L}:,]/u.test(first) && !isPlace(first));
  const inRest = whole.filter((span) => span.start > start);
  return isOwnWord ? [...credentialsIn(first, start, key), ...inRest] : inRest;
}

function valuesInLine(line: string, lineStart: number): TextSpan[] {
  if (NO_VALUE.test(line)) return [];
  const margin = MARGIN.exec(line)?.[0] ?? "";
  const [text, start] = [line.slice(margin.length).trimEnd(), lineStart + margin.length];
  const fields = LAST_FIELD.exec(text)?.[0];
  if (fields) return credentialsIn(text.slice(fields.length), start + fields.length);
  if (NETRC_LINE.test(text) && !SETTING.test(text))
    return [...text.matchAll(NETRC_VALUE)].flatMap((match) => credentialsIn(match[0], start + match.index));

  const [lead = "", key = ""] = SETTING.exec(text) ?? [];
  const rest = text.slice(lead.length);
  // Base64 ends in equals signs, and an address with a port is no key either.
  const isPadded = /^[\w+/-]{12,}==?$/.test(text) && !/^[A-Z\d_]+=$|^[a-z_]+=$/.test(text);
  if (isPadded) return [{ start, end: start + text.length }];
  if (/^["'{[<]/.test(rest)) return stringsIn(rest, start + lead.length, key);
  if (lead) return unquotedIn(rest, start + lead.length, key);
  const isRemark = /[#;/]/.test(margin) && !(/^\S+$/.test(text) && /[\d-]/.test(text));
  return isRemark ? [] : unquotedIn(text, start, "");
}

/** Every value that may be a credential, whatever its key. */
export function findOwnValues(text: string): TextSpan[] {
  return [...text.matchAll(/[^\r\n]+/g)].flatMap((line) => valuesInLine(line[0], line.index));
}
