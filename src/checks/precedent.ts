import { beyond, type Check, type Problem, sharedPart, wordsIn } from "./check.js";

const NEARLY_THE_SAME = 0.8;

interface Lines {
  added: string[];
  removed: string[];
}

/** A near repeat of a change that a person turned down, and the reversal of one that they approved. */
export const precedent: Check = ({ written, past }) => {
  const decided = written.length > 0 ? past.decided() : [];
  if (decided.length === 0) return [];
  const own = linesOf(written);
  const problems = decided.flatMap(({ id, outcome, reason, files }): Problem[] => {
    const earlier = linesOf(files);
    const warning = (message: string): Problem[] => [{ status: "warning", message }];
    if (outcome === "applied")
      return reverses(own, earlier) ? warning(`It reverses change ${id}, which was approved.`) : [];
    const why = reason ? `, with the reason ${JSON.stringify(reason)}` : "";
    return repeats(own, earlier) ? warning(`It nearly repeats change ${id}, which was discarded${why}.`) : [];
  });
  return problems.slice(0, 2);
};

function linesOf(files: readonly { was: string | undefined; text: string }[]): Lines {
  const split = (text = "") => text.split("\n").flatMap((line) => line.trim() || []);
  const only = (these: string[], those: string[]) => beyond(these, those, (line) => line);
  const sides = files.map(({ was, text }) => [split(was), split(text)] as const);
  return {
    added: sides.flatMap(([was, is]) => only(is, was)),
    removed: sides.flatMap(([was, is]) => only(was, is)),
  };
}

/** By the words that each brings in and takes out, since two different edits of one line share all its other words. */
function repeats(own: Lines, earlier: Lines): boolean {
  const netOf = ({ added, removed }: Lines) => {
    const [now, was] = [wordsIn(added.join(" ")), wordsIn(removed.join(" "))];
    const only = (these: Set<string>, those: Set<string>) => [...these].filter((word) => !those.has(word));
    return new Set([...only(now, was), ...only(was, now).map((word) => `-${word}`)]);
  };
  const [one, other] = [netOf(own), netOf(earlier)];
  const shared = [...one].filter((word) => other.has(word)).length;
  const differsByAWord = shared >= 2 && Math.max(one.size, other.size) - shared <= 1;
  return differsByAWord || sharedPart(one, other) >= NEARLY_THE_SAME;
}

function reverses(own: Lines, earlier: Lines): boolean {
  const holdsMostOf = (these: string[], those: string[]) =>
    beyond(those, these, (line) => line).length <= (1 - NEARLY_THE_SAME) * those.length;
  if (earlier.added.length + earlier.removed.length === 0) return false;
  if (!holdsMostOf(own.removed, earlier.added) || !holdsMostOf(own.added, earlier.removed)) return false;
  // Rewording an added line takes it out too.
  return earlier.removed.length > 0 || sharedPart(wordsIn(own.added.join(" ")), wordsIn(earlier.added.join(" "))) < 0.3;
}
