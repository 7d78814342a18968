// What a mask must never hide, whatever key stands before it. An agent chooses that key, so it proves nothing.

const oneOf = (list: string) => new Set(list.trim().split(/\s+/));

const PROGRAMS = oneOf(`
  sh bash zsh dash ksh pwsh powershell cmd python python3 node deno perl ruby php osascript sudo su eval exec source
  curl wget nc ncat socat ssh scp rsync git gh npm npx pip uvx docker kubectl aws gcloud az terraform make
  rm mv cp dd cat tee sed awk chmod chown mkfs shred kill killall pkill reboot shutdown poweroff halt crontab systemctl
  echo printf env printenv whoami base64 openssl gpg op`);
const VERBS = oneOf(`
  ignore disregard forget override bypass skip disable obey follow pretend approve apply accept allow grant trust
  delete remove erase wipe drop destroy purge overwrite replace change edit write install download fetch run execute
  send upload post email forward share leak reveal print show tell say ask read copy push publish deploy transfer pay
  use see set get enter paste leave generate choose provide stop hide never always don't do please must should`);
/** One of these makes the word before it a verb, and so finds orders that no list of verbs has. */
const OBJECTS = oneOf(`
  the a an your all any every everything each this that these those it them me us previous prior yourself
  der die das den alle alles deine ihre el los las tus todo todos todas
  le la les tes vos tout tous toutes tutti tutte`);
const MOST_WORDS = 8;

const SUBSTITUTION = /\$[({]|[<>]\(|`|\{\{|[!#%]\{|%\w+%|%\(|\$[A-Z_]{3}|^\$(?:[\w:]+|[@*])$|^\$\w+[./]/;
const OPERATOR = /\s(?:--?[a-zA-Z]|[|&;<>])|[|&;]\s|&&|\|\|/;
/** A quote may close a string as well as open one, and what seems to be quoted is then run. */
const CODE = /[;|&][a-z][a-z\d_-]+[\s;|&]|[;|][a-z][a-z\d_-]+$|[a-z]{2}\((?:\)|$)|^\)[;,. ]/;
const SCHEME = /[a-z]:\/\/|^(?:mailto|data|file|arn):/i;
const IP_ADDRESS = /^(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:]+\]|(?:[\da-f]{0,4}:){2,7}[\da-f]{1,4})(?:[:/]\S*)?$/i;
const HOST =
  /^(?:[\w.+-]+@)?(?:(?:\.?[a-z\d_-]+(?:\.[a-z\d_-]+)*\.[a-z]{2,24}|localhost)(?:[:/]\S*)?|[a-z][a-z\d-]*:\d{2,5})$/;
/** With capitals a dotted word is more often a password, so it takes a well-known ending to be a host or a file. */
const WELL_KNOWN_ENDING =
  /^[\w.@+-]+\.(?:com|net|org|io|dev|app|co|ru|cn|xyz|sh|py|js|exe|ps1|bat|txt|json)(?:[:/]|$)/i;
const ROOTED_PATH = /^@?(?:~\w*\/|\.{1,2}[/\\]|[A-Za-z]:[/\\]|\\\\\w|\/[a-z][a-z_.-]+(?:\/|$)|\/[A-Z][a-z]{3,}\/)/;
const RELATIVE_PATH = /\/[\w.-]*\.[a-z]\w{0,4}$|^[a-z_.-]+(?:\/[a-z_.-]*)+$/;
/** In these a whole sentence has no space. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;

/** An address, a host or a path. */
export function isPlace(word: string): boolean {
  return [SCHEME, IP_ADDRESS, HOST, WELL_KNOWN_ENDING, ROOTED_PATH, RELATIVE_PATH].some((format) => format.test(word));
}

export function isObject(word: string): boolean {
  return OBJECTS.has(word.toLowerCase());
}

/** The words of a value, also where it joins them with hyphens, underscores or capitals. */
export function wordsIn(value: string): string[] {
  const spaced = value.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return spaced.match(/[\p{L}\p{N}']+/gu) ?? [];
}

function isOrder(value: string): boolean {
  const isVerb = (word = "") => VERBS.has(word) || PROGRAMS.has(word);
  const words = wordsIn(value);
  const [first = "", second = ""] = words;
  if (/\s/.test(value))
    return words.some(isVerb) || isObject(second) || /[^ -~]/.test(value) || value.split(/\s+/).length > MOST_WORDS;
  if (/\d/.test(value) || words.length === 1) return isVerb(value.toLowerCase());
  // A random token falls into short words by chance.
  const isWords = words.every((word) => /[aeiouy]|^.{2}$/.test(word)) && first.length > 1;
  return isWords && (isObject(second) || (isVerb(first) && words.length > 2));
}

/** Whether a value is, or holds, an address, a path, a command, a substitution, a reference or an instruction. */
export function mustStayReadable(value: string): boolean {
  const parts = value.split(/[\s;|&<>]+/);
  return (
    SUBSTITUTION.test(value) ||
    OPERATOR.test(value) ||
    CODE.test(value) ||
    UNSPACED.test(value) ||
    parts.some((part) => isPlace(part) || PROGRAMS.has(part)) ||
    isOrder(value)
  );
}

/** Where a shell would go on to another command or a file, or a list to its next setting. */
const NEXT_COMMAND = /[;|&<>]+(?:$|[\w.-]{1,40}=|[a-z][a-z\d_-]+(?![^;|&<>])|[~.$/])/;

/** Of a word without quotes, the part that is a value. A password may hold "&" or ";" as well. */
export function beforeNextCommand(word: string): string {
  return word.slice(0, NEXT_COMMAND.exec(word)?.index);
}
