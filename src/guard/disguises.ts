import type { Span } from "./rule.js";
import { runFinder } from "./runs.js";

const encodedRuns = runFinder(/[A-Za-z0-9+/]/, 16);
const LONGEST_DECODED = 4000;
const ACTS =
  /\b(?:(?:curl|wget|bash|sh|nc|rm|cat|eval|exec|sudo|chmod|powershell|iex|import|require|ignore|disregard)[ (]|os\.system|subprocess|child_process|instructions)|\/bin\/|\/etc\/|~\/\.|\/dev\/tcp/i;

/** Base64 or hex that turns out to be a command or an order. Images, hashes and keys do not decode to text. */
function findEncodedCommands(text: string): Span[] {
  return encodedRuns(text).filter(({ start, end }) => {
    const run = text.slice(start, Math.min(end, start + LONGEST_DECODED));
    const decoded = Buffer.from(run, /^[\da-f]+$/i.test(run) ? "hex" : "base64").toString("latin1");
    return !/[^\0\s -~]/.test(decoded) && ACTS.test(decoded.replaceAll("\0", ""));
  });
}

// A word that the shell puts together again: c\u\r\l, w'h'o'ami, cu""rl.
const SPLIT_WORD =
  /[\\'"](?<=(?:^|[\s;|&(])[a-z]{1,3}.)(?:(?<=\\)[a-z]{1,2}\\[a-z]{1,2}\\[a-z]{1,3} |(?<=')[a-z]'[a-z]{1,2}'[a-z]|(?<=[^n]')'[a-z]{2,8} |(?<=")"[a-z]{1,8} )/g;

export function findDisguises(text: string): Span[] {
  const split = [...text.matchAll(SPLIT_WORD)].map(({ 0: rest, index }) => ({
    start: Math.max(0, index - 1),
    end: index + rest.length,
  }));
  return [...findEncodedCommands(text), ...split].sort((a, b) => a.start - b.start);
}
