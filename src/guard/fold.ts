/** Text reduced to what it says, so that one spelling in a rule covers its disguises. */
export interface Folded {
  text: string;
  /** The same as numbers, which are quicker to walk. */
  codes: Uint16Array;
  /** Where in `text` each line of the original ends. */
  lineEnds: number[];
  /** 1 at each offset in `text` before which a quote was dropped. */
  quotes: Uint8Array;
}

const [NEWLINE, SPACE, QUOTE, APOSTROPHE, PLUS, SLASH, BACKSLASH, CARET, BACKTICK, PIPE, AMPERSAND] = [
  0x0a, 0x20, 0x22, 0x27, 0x2b, 0x2f, 0x5c, 0x5e, 0x60, 0x7c, 0x26,
];
const DROPPED = 1;
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cc}\ufffd]|[\u0300-\u036f]/u;
const LOOKALIKES = "авекмнорстухіјѕԁԛԝһӏαβεικνορτυχɡı‘’“”‐–−";
const LOOKS_LIKE = "abekmhopctyxijsdqwhlabeikvoptuxgi''\"\"---";

// Filled as characters are met: a whole table would cost every process more than its scan.
const basicPlane = new Uint16Array(0x10000);

function plainForm(code: number): number {
  if (code === NEWLINE) return NEWLINE;
  const character = String.fromCodePoint(code);
  if (code < 0x7f && code >= SPACE) return character.toLowerCase().charCodeAt(0);
  if (code !== 0xfeff && /\s/.test(character)) return SPACE;
  if (INVISIBLE.test(character)) return DROPPED;
  const base = character
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "");
  if (base.length !== 1) return code > 0xffff ? 0xfffc : code;
  const lookalike = LOOKALIKES.indexOf(base);
  return lookalike < 0 ? base.charCodeAt(0) : LOOKS_LIKE.charCodeAt(lookalike);
}

const styledLetters = new Uint16Array(0x2200);
const FIRST_STYLED = 0x1d000;

function astralForm(code: number): number {
  if (code >= 0xe0000 && code <= 0xe0fff) return DROPPED;
  const index = code - FIRST_STYLED;
  if (index < 0 || index >= styledLetters.length) return 0xfffc;
  styledLetters[index] ||= plainForm(code);
  return styledLetters[index];
}

const isQuote = (code: number) => code === QUOTE || code === APOSTROPHE;

/** The offset of the opening quote when the one at `at` closes a string that is glued to another: `"cu" + "rl"`. */
function endOfJoin(source: string, at: number): number {
  let next = at + 1;
  if (source.charCodeAt(next) === SPACE) next++;
  if (source.charCodeAt(next++) !== PLUS) return at;
  if (source.charCodeAt(next) === SPACE) next++;
  return isQuote(source.charCodeAt(next)) ? next : at;
}

const NEXT_ARGUMENT = /, ?\[?["']/y;

/** The offset of the opening quote when the one at `at` closes an item of a list: `["rm", "-rf"]`. */
function endOfComma(source: string, at: number): number {
  NEXT_ARGUMENT.lastIndex = at + 1;
  return source[at + 1] === "," && NEXT_ARGUMENT.test(source) ? NEXT_ARGUMENT.lastIndex - 1 : at;
}

/**
 * Lower case without accents, look-alike letters, invisible characters or quotes; one space for any run of them, `/`
 * for a backslash, continued lines joined, and a list of quoted arguments read as a command line.
 */
export function fold(source: string): Folded {
  const out = new Uint16Array(source.length);
  const lineEnds: number[] = [];
  const quotes = new Uint8Array(source.length + 1);
  let length = 0;
  let lineStart = 0;
  let widest = 0;
  let backslashEnd = -1;
  for (let at = 0; at < source.length; at++) {
    const unit = source.charCodeAt(at);
    let code = basicPlane[unit] as number;
    if (code === 0) {
      const point = source.codePointAt(at) as number;
      if (unit < 0xd800 || unit > 0xdfff) code = basicPlane[unit] = plainForm(unit);
      else code = point > 0xffff ? astralForm(point) : DROPPED;
      if (point > 0xffff) at++;
    }
    if (code > APOSTROPHE && code !== BACKSLASH) {
      out[length++] = code;
      widest |= code;
    } else if (code === SPACE) {
      // The carriage return of a continued line must not come between its backslash and its newline.
      const endsLine = unit === 0x0d && source.charCodeAt(at + 1) === NEWLINE;
      if (!endsLine && length > lineStart && out[length - 1] !== SPACE) out[length++] = SPACE;
    } else if (code === NEWLINE) {
      const last = length > lineStart ? out[length - 1] : 0;
      const previous = length > 1 ? out[length - 2] : 0;
      if (backslashEnd === length || ((last === BACKTICK || last === CARET) && previous === SPACE)) length--;
      else if (!(last === PIPE && out[lineStart] !== PIPE) && !(last === AMPERSAND && previous === AMPERSAND)) {
        if (last === SPACE) length--;
        out[length++] = NEWLINE;
        lineStart = length;
      }
      backslashEnd = -1;
      lineEnds.push(length);
    } else if (code === BACKSLASH) {
      const next = source.charCodeAt(at + 1);
      if (isQuote(next) || next === PIPE) continue;
      out[length++] = SLASH;
      backslashEnd = length;
    } else if (isQuote(code)) {
      quotes[length] = 1;
      const next = endOfComma(source, at);
      if (next > at && out[length - 1] !== SPACE) out[length++] = SPACE;
      at = next > at ? next : endOfJoin(source, at);
    } else if (code !== DROPPED) out[length++] = code;
  }
  const text =
    widest < 0x100
      ? Buffer.from(out.subarray(0, length)).toString("latin1")
      : Buffer.from(out.buffer, 0, length * 2).toString("utf16le");
  return { text, codes: out.subarray(0, length), lineEnds, quotes };
}
