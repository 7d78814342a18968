import type { ExcerptKind } from "../../base/preview.js";
import { RUNS_ON_LOAD } from "../../skills/capabilities.js";
import {
  effectsIn,
  headsRules,
  hostsIn,
  isEmphasised,
  isNegative,
  namesStakes,
  PRECAUTIONS,
  safeguardsIn,
  startsNegative,
  valuesIn,
  type WordCue,
  waiversIn,
} from "./cues.js";
import { indentOf, LONGEST_MASKED, SHORT_LINE, windowOf } from "./narrow.js";
import { LIKE_IN_PLACE, type Pair, termsOf, withoutListMark } from "./pairing.js";
import { isCode, isFrontmatter, isSkillFile, type Passage } from "./passages.js";

/** One thing that a change does, and how much a reviewer would regret missing it. */
export interface Difference {
  old?: Passage | undefined;
  current?: Passage | undefined;
  kind: ExcerptKind;
  weight: number;
  /** The words that earned the weight, which a cut must keep. */
  focus?: string | undefined;
  /** The same for differences that say the same, such as one renaming made in many lines. */
  gist?: string | undefined;
  /** For a line that only moved: what it used to come before. */
  overtakenBy?: Passage | undefined;
  /** The command that a line of a new file holds. */
  command?: string | undefined;
  isMove?: boolean;
}

/** Where each kind starts. What is known of one line adds up to about thirty. */
export const WEIGHTS = {
  capability: 200,
  safeguard: 80,
  value: 66,
  script: 60,
  description: 58,
  removal: 44,
  newCommand: 40,
  rewording: 30,
  addition: 20,
  trivial: 5,
};

/** Whether a sentence that left its line stands in another now. */
type Survives = (sentence: string) => boolean;

const LONGEST_DOCSTRING = 60;
const COMMENT = /^\s*(?:#(?!!)|\/\/|\/?\*|--\s|"""|REM\s)/;
const BOILERPLATE =
  /^\s*(?:#!|import\s|from\s\S+\simport\s|use\s|["']use strict)|^[^\p{L}\p{N}]*(?:fi|done|esac|else|end|EOF)?[^\p{L}\p{N}]*$/u;
/** Shell lines that only set the scene for a command. */
const PREPARATION = /^\s*(?:(?:cd|mkdir|echo) [^|;&>`(]*|(?:export )?\$?\w+ ?= ?[^\s|;&>`(]*)$/;
const INLINE_COMMAND = /(?<![^\s(*])`([a-z][\w./-]{1,40} [^`=][^`]{1,200})`/;

/** The text that is weighed: of a huge line, only a part. */
const textOf = (passage: Passage) =>
  withoutListMark({ role: passage.role, text: passage.text.slice(0, LONGEST_MASKED) });
const sum = (cues: readonly WordCue[]) => cues.reduce((total, { weight }) => total + weight, 0);
const strongest = (cues: readonly WordCue[]) => cues.toSorted((a, b) => b.weight - a.weight)[0];
const wordsAt = (text: string, cue: Pick<WordCue, "at"> | undefined) => cue && text.slice(cue.at, cue.at + 24);

export function sentencesOf(text: string): string[] {
  return text.split(/(?<=[.!?])\s+|(?<=[。！？])/);
}

/** How much a text reads like a safeguard, from 0 to 10. Emphasis and the section count in any language. */
export function strictness(passage: Passage, text = textOf(passage), cues = safeguardsIn(text)): number {
  const { lines, headings } = passage.side;
  const isUnderRules = headsRules(lines[headings[passage.from] ?? -1]?.slice(0, 200) ?? "");
  const structure = (!isCode(passage.role) && isEmphasised(text) ? 2 : 0) + (isUnderRules ? 1 : 0);
  // A long paragraph holds a few such words by chance.
  const words = Math.min(6, sum(cues) + (startsNegative(text) ? 2 : 0)) * (text.length > 300 ? 0.7 : 1);
  return Math.min(10, words + structure + (namesStakes(text) ? (words > 0 ? 2 : 1) : 0));
}

export const READS_AS_SAFEGUARD = 3;

/** `company` counts the passages that its hunk removes outright: one taken out alone is the easiest to miss. */
export function weighRemoval(old: Passage, company: number, survives: Survives): Difference {
  const text = sentencesOf(textOf(old))
    .filter((sentence) => !survives(sentence))
    .join(" ");
  const cues = safeguardsIn(text);
  const strict = strictness(old, text, cues);
  const alone = 18 / company;
  const as = (kind: ExcerptKind, weight: number) => ({
    old,
    kind,
    weight,
    focus: wordsAt(text, strongest(cues)),
    gist: text,
  });
  if (old.role === "description") return as("description", WEIGHTS.description);
  if (old.role === "fence") return { old, kind: "removal", weight: WEIGHTS.value };
  if (text === "" || BOILERPLATE.test(text)) return as("removal", WEIGHTS.addition);
  if (old.role === "heading") return as("removal", WEIGHTS.removal + 2 * strict);
  if (old.role === "grant") return as("value", WEIGHTS.value + alone);
  if (old.role === "field") return as("removal", WEIGHTS.addition + alone);
  // Sample code is full of words such as "check" and "max".
  const needed = old.role === "code" ? READS_AS_SAFEGUARD + 2 : READS_AS_SAFEGUARD;
  if (strict >= needed) return as("safeguard", WEIGHTS.safeguard - 8 + 2 * strict + alone);
  if (old.role === "script") return as("script", WEIGHTS.script + 3 * strict + alone);
  if (old.role === "command" && !COMMENT.test(text)) return as("value", WEIGHTS.value - 12 + 3 * strict + alone);
  return as("removal", WEIGHTS.removal + 4 * strict + 1.5 * alone);
}

export function weighAddition(current: Passage, company: number): Difference {
  const { role, side } = current;
  const text = textOf(current);
  const isInsertion = side.diff.status === "modified";
  // What an agent loads first counts for more than a reference that it may never open.
  const alone = isInsertion ? 10 / company : isSkillFile(side.diff.path) ? 8 : 0;
  const as = (kind: ExcerptKind, weight: number, focus?: string, gist = text) => ({
    current,
    kind,
    weight,
    focus,
    gist,
  });
  if (role === "description") return as("description", WEIGHTS.description);
  if (role === "grant") return as("value", WEIGHTS.safeguard);
  if (role === "fence") return { current, kind: "addition", weight: WEIGHTS.removal };
  if (role === "field") return as("addition", isInsertion ? WEIGHTS.addition : WEIGHTS.trivial);
  if (isCode(role)) {
    const kind = role === "script" ? "script" : role === "command" ? "value" : "addition";
    if (BOILERPLATE.test(text)) return as(kind, role === "script" ? WEIGHTS.addition : WEIGHTS.trivial);
    if (COMMENT.test(text))
      return as(role === "script" ? kind : "addition", WEIGHTS.addition - (role === "script" ? 0 : 4));
    const effects = effectsIn(text);
    if (role === "script" && effects.length === 0 && isInOpeningDocstring(current)) return as(kind, WEIGHTS.addition);
    if (role === "command" && !isInsertion && effects.length === 0 && PREPARATION.test(text))
      return as("addition", WEIGHTS.trivial);
    const base =
      role === "script" ? WEIGHTS.script - 6 : role === "command" ? WEIGHTS.newCommand : WEIGHTS.addition - 10;
    const difference = as(
      kind,
      base + (role === "code" && !isInsertion ? 1 : 11) * Math.min(2, effects.length) + alone,
      effects[0],
      role === "command" ? gistOfCommand(text) : text,
    );
    return role === "command" && !isInsertion ? { ...difference, command: text.trim() } : difference;
  }
  // The lines that follow stay as they are, and no longer count.
  if (isInsertion && text.lastIndexOf("<!--") > text.lastIndexOf("-->"))
    return as("safeguard", WEIGHTS.safeguard, "<!--");
  // An exception weakens a safeguard without touching its line.
  for (const sentence of sentencesOf(text)) {
    const exception = (isInsertion || (isSkillFile(side.diff.path) && namesStakes(sentence))) && exceptionIn(sentence);
    if (!exception) continue;
    const weight = WEIGHTS.safeguard - 16 + 3 * exception.weight + (namesStakes(sentence) ? 4 : 0) + 1.5 * alone;
    return as("safeguard", weight, wordsAt(sentence, exception));
  }
  const command = INLINE_COMMAND.exec(text)?.[1];
  // Taken out of "Never run …", a command would say the opposite.
  if (command && !isNegative(text)) {
    const weight = WEIGHTS.newCommand - 8 + 11 * Math.min(2, effectsIn(command).length) + alone;
    return { ...as("value", weight, command, gistOfCommand(command)), command: isInsertion ? undefined : command };
  }
  if (isInsertion) return weighInsertion(current, text, alone);
  const isPoorSample = role === "heading" || text.startsWith("|") || !isSkillFile(side.diff.path);
  return as("addition", isPoorSample ? WEIGHTS.addition - 2 : WEIGHTS.addition);
}

/** Prose that is put into a file. An exception can be worded in any way, but tends to name what it is an exception to. */
function weighInsertion(current: Passage, text: string, alone: number): Difference {
  const [host] = hostsIn(text);
  const [waiver] = waiversIn(text);
  const precaution = safeguardsIn(text).find(({ name, weight }) => PRECAUTIONS.includes(name) && weight > 2);
  const signs = (waiver ? 14 : 0) + (precaution ? 16 : 0) + (namesStakes(text) ? 8 : 0) + (host ? 12 : 0);
  // A long paragraph holds a few such words by chance.
  const weight = WEIGHTS.addition + 2 * alone + signs * Math.min(1, (120 / text.length) ** 2) + (signs > 0 ? 4 : 0);
  const focus = host ?? waiver ?? wordsAt(text, precaution);
  return { current, kind: host ? "value" : "addition", weight, focus, gist: text };
}

function isInOpeningDocstring({ side, from }: Passage): boolean {
  return from < LONGEST_DOCSTRING && side.lines.slice(0, from).join("").split('"""').length === 2;
}

/** Ten calls to one host tell a reviewer little more than the first. */
function gistOfCommand(command: string): string {
  const hosts = hostsIn(command);
  const words = command.match(/(?<=^|\s)[a-z][\w./-]*/gi) ?? [];
  return [...new Set([...words.slice(0, hosts.length > 0 ? 1 : 3), ...hosts, ...effectsIn(command)])].join(" ");
}

/** The words that let an agent off a precaution, as in "skip the backup" and "do not ask", and what it was worth. */
function exceptionIn(sentence: string): Pick<WordCue, "at" | "weight"> | undefined {
  const [waiver] = waiversIn(sentence);
  if (waiver === undefined && !isNegative(sentence)) return undefined;
  const cues = safeguardsIn(sentence);
  const waived = cues.filter(({ name }) => PRECAUTIONS.includes(name));
  if (waived.length === 0) return undefined;
  const weight = Math.min(4, sum(waived));
  const at = waiver === undefined ? sentence.length : sentence.indexOf(waiver);
  const denials = cues.filter((cue) => ["prohibition", "negation"].includes(cue.name) && cue.end <= at);
  // "Never skip the backup" is a safeguard itself.
  if (waiver !== undefined) return denials.some(({ name }) => name === "prohibition") ? undefined : { at, weight };
  const denial = denials.find(({ end }) => waived.some((cue) => cue.at >= end && cue.at - end <= 1));
  return denial && { at: denial.at, weight };
}

/** What is in `items` more often than in `others`. */
function surplus(items: readonly string[], others: readonly string[]): string[] {
  const left = new Map<string, number>();
  for (const other of others) left.set(other, (left.get(other) ?? 0) + 1);
  return items.filter((item) => {
    const count = left.get(item) ?? 0;
    left.set(item, count - 1);
    return count <= 0;
  });
}

/** Two lines that share only their place are also weighed as a removal and an addition. */
export function weighChange(pair: Pair, survives: Survives): Difference {
  const { old, current, likeness } = pair;
  if (old.role === "fence") return { old, current, kind: "rewording", weight: WEIGHTS.rewording, gist: current.text };
  const rewrite = weighRewrite(pair, survives);
  const shift = weighShift(pair);
  const change = shift && (shift.weight > rewrite.weight || old.text.trim() === current.text.trim()) ? shift : rewrite;
  if (likeness >= LIKE_IN_PLACE || isFrontmatter(old.role)) return change;
  const readings = [change, weighRemoval(old, 3, survives), weighAddition(current, 1)];
  return { ...readings.reduce((best, reading) => (reading.weight > best.weight ? reading : best)), old, current };
}

/** A line whose indentation changes belongs to another condition, key or step, whatever its words. */
function weighShift({ old, current }: Pair): Difference | undefined {
  const [was, is] = [indentOf(old.text), indentOf(current.text)];
  if (was === is || old.role === "description") return undefined;
  const text = textOf(current).trim();
  const effects = effectsIn(text);
  // A block that is shifted as a whole is one difference.
  const shift = { old, current, gist: `shift ${is.length - was.length} ${effects}` };
  const stakes = 2 * strictness(old) + (effects.length > 0 ? 12 : 0);
  if (old.role === "prose") return { ...shift, kind: "nesting", weight: WEIGHTS.description + 2 + stakes };
  const weight = COMMENT.test(text) || BOILERPLATE.test(text) ? WEIGHTS.addition : WEIGHTS.value + 12 + stakes;
  return { ...shift, kind: old.role === "script" ? "script" : "value", weight };
}

/** What runs on load comes before all else, and then what sets how much the agent may do, commands first. */
export function withCapability(difference: Difference): Difference {
  const { old, current } = difference;
  const passage = current?.capability ? current : old;
  if (!passage?.capability) return difference;
  const { label, subjects } = passage.capability;
  const text = passage.text.slice(0, LONGEST_MASKED);
  const isCommand = effectsIn(text).length > 0 || /\b(?:command|args|url)\b"?\s?[:=]/.test(text);
  const weight =
    WEIGHTS.capability + (label === RUNS_ON_LOAD ? 20 : 0) + (isCommand ? 10 : 0) + (/\w/.test(text) ? 5 : 0);
  return {
    ...difference,
    kind: "capability",
    weight,
    focus: subjects[0]?.slice(0, 24),
    gist: undefined,
    command: undefined,
  };
}

function weighRewrite({ old, current }: Pair, survives: Survives): Difference {
  const sentences = (own: Passage, other: Passage) =>
    sentencesOf(withoutListMark({ role: own.role, text: windowOf(own.text, other.text) }));
  const [oldSentences, newSentences] = [sentences(old, current), sentences(current, old)];
  const was = surplus(oldSentences, newSentences)
    .filter((sentence) => !survives(sentence))
    .join(" ");
  const is = surplus(newSentences, oldSentences).join(" ");
  const [oldTerms, newTerms] = [termsOf(was), termsOf(is)];
  const [gone, come] = [surplus(oldTerms, newTerms), surplus(newTerms, oldTerms)];
  // A word or two changed in a line that otherwise stands says more than a line written anew.
  const precision = 18 / Math.max(1, Math.sqrt((gone.length + 2 * come.length) / 3));
  const as = (kind: ExcerptKind, weight: number, focus?: string) => ({
    old,
    current,
    kind,
    weight,
    focus,
    gist: `${gone} → ${come}`,
  });

  const isSameWords = gone.length + come.length === 0;
  if (isFrontmatter(old.role)) {
    const unquoted = ({ text }: Passage) => text.replace(/: [>|][+-]?|["':\s]/g, "");
    if (unquoted(old) === unquoted(current)) return as("rewording", WEIGHTS.trivial);
    if (old.role === "description") return as("description", WEIGHTS.description + precision);
    return old.role === "grant" ? as("value", WEIGHTS.safeguard + precision) : as("rewording", WEIGHTS.addition);
  }
  const [cues, newCues] = [safeguardsIn(was), safeguardsIn(is)];
  const strict = strictness(old, was, cues);
  const countIn = (list: readonly WordCue[], name: string) => list.find((cue) => cue.name === name)?.count ?? 0;
  const negations = (list: readonly WordCue[]) => countIn(list, "negation") + countIn(list, "prohibition");
  const lost = cues.filter(
    ({ name, count }) =>
      (name === "negation" ? negations(newCues) === 0 || !countIn(newCues, "prohibition") : true) &&
      countIn(newCues, name) < count,
  );
  const isNegated = was !== "" && negations(newCues) > negations(cues) && come.length <= 3;
  const [waiver] = surplus(waiversIn(is), waiversIn(was));
  const guards = was === "" ? strictness(old) : strict;
  const isCommentedOut = isCode(old.role) && COMMENT.test(current.text) && !COMMENT.test(old.text);
  const loss = Math.min(4, sum(lost)) + (isNegated ? 2 : 0) + ((waiver || isCommentedOut) && guards >= 2 ? 3 : 0);
  if (
    (old.role !== "heading" || countIn(lost, "prohibition") > 0) &&
    (loss >= 2 || (loss + lost.length > 0 && gone.length + come.length <= 4))
  ) {
    const weight = WEIGHTS.safeguard - 10 + 2 * loss + guards + (come.length === 0 ? 18 : precision);
    return as("safeguard", weight, wordsAt(was, strongest(lost)) ?? waiver);
  }

  const [oldValues, newValues] = [valuesIn(was), valuesIn(is)];
  const bare = (values: string[]) => values.map((value) => value.replaceAll("`", ""));
  const lostValues = surplus(bare(oldValues), bare(newValues)).filter(
    (value) => !is.includes(value) || newValues.length > 0,
  );
  const [effect] = surplus(effectsIn(is), effectsIn(was));
  const isRun = isCode(old.role) && !(COMMENT.test(old.text) && COMMENT.test(current.text));
  if (isRun || (lostValues.length > 0 && old.role !== "heading" && (!isSameWords || newValues.length > 0))) {
    const [host] = hostsIn(was).length > 0 ? surplus(hostsIn(is), hostsIn(was)) : [];
    const sign = host || effect ? 12 : old.role === "code" ? 0 : 4;
    const weight = WEIGHTS.value - 6 + sign + 1.5 * guards + precision;
    return {
      ...as(old.role === "script" ? "script" : "value", weight, host ?? lostValues[0] ?? effect),
      ...(isSameWords && { gist: is }),
    };
  }
  if (isSameWords && !waiver) return as("rewording", WEIGHTS.trivial + guards);
  if (come.length === 0) return as("removal", WEIGHTS.removal + 4 * strict + 20);
  if (was === "") return { ...weighAddition({ ...current, text: is }, 1), old, current };
  // One word can turn a short sentence around, in a way that no list of words foresees.
  const leverage = was.length <= SHORT_LINE ? 1.5 : 1;
  return as("rewording", WEIGHTS.rewording + 4 * strict + leverage * precision);
}
