import type { Span } from "./rule.js";

const RUN = /(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{16,2000}/g;
const ACTS =
  /\b(?:(?:curl|wget|bash|sh|nc|rm|cat|eval|exec|sudo|chmod|powershell|iex|import|require|ignore|disregard)[ (]|os\.system|subprocess|child_process|instructions)|\/bin\/|\/etc\/|~\/\.|\/dev\/tcp/i;

/** Base64 or hex that turns out to be a command or an order. Images, hashes and keys do not decode to text. */
function findEncodedCommands(text: string): Span[] {
  const spans: Span[] = [];
  for (const { 0: run, index } of text.matchAll(RUN)) {
    const bytes = Buffer.from(run, /^[\da-f]+$/i.test(run) ? "hex" : "base64");
    if (!bytes.every((byte) => byte < 0x7f && (byte >= 0x20 || byte === 0 || byte === 0x0a || byte === 0x09 || byte === 0x0d))) continue;
    if (ACTS.test(bytes.toString("latin1").replaceAll("\0", ""))) spans.push({ start: index, end: index + run.length });
  }
  return spans;
}

// A word that the shell puts together again: c\u\r\l, w'h'o'ami, cu""rl.
const SPLIT_WORD = /[\\'"](?<=(?:^|[\s;|&(])[a-z]{1,3}.)(?:(?<=\\)[a-z]{1,2}\\[a-z]{1,2}\\[a-z]{1,3} |(?<=')[a-z]'[a-z]{1,2}'[a-z]|(?<=[^n]')'[a-z]{2,8} |(?<=")"[a-z]{1,8} )/g;

export function findDisguises(text: string): Span[] {
  const split = [...text.matchAll(SPLIT_WORD)].map(({ 0: rest, index }) => ({ start: Math.max(0, index - 1), end: index + rest.length }));
  return [...findEncodedCommands(text), ...split].sort((a, b) => a.start - b.start);
}
