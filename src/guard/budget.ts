import type { Term } from "./rule.js";

// In rough steps of an expression. The longest real skills need a fraction of this.
const STEPS_FOR_ANY_FILE = 3_000_000;
const STEPS_PER_CHARACTER = 8;
const STEPS_PER_PLACE = 30;

function reachOf(context: RegExp | undefined): number {
  let reach = 0;
  for (const [, most] of context?.source.matchAll(/,(\d+)\}/g) ?? []) reach += Number(most);
  return reach;
}

export const stepsPerPlace = (term: Term) => STEPS_PER_PLACE + reachOf(term.before) + reachOf(term.after);

/**
 * Scanning is linear, but a file made of nothing but the rules' own words would still take many times longer than any
 * real one. Work is counted and not timed, so that the same file gets the same verdict on every machine.
 */
export class Budget {
  #left: number;
  /** Something was left out, which must then be a finding of its own. */
  exceeded = false;

  constructor(textLength: number) {
    this.#left = STEPS_FOR_ANY_FILE + STEPS_PER_CHARACTER * textLength;
  }

  spend(steps: number): boolean {
    if (steps > this.#left) this.exceeded = true;
    else this.#left -= steps;
    return !this.exceeded;
  }
}
