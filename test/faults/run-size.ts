import { createHash } from "node:crypto";

const IS_LONG = Boolean(process.env.STRESS);

/** `STRESS_SEED` picks another sequence. The moment at which a signal lands is the machine's, whatever the seed. */
export const SEED = Number(process.env.STRESS_SEED ?? 1);

/** `short` in `npm test`, `long` in `npm run stress`. */
export const sized = (short, long) => (IS_LONG ? long : short);

export function report(title, counts) {
  const figures = Object.entries(counts).map(([name, value]) => `${name}: ${value}`);
  if (IS_LONG) process.stdout.write(`\n${title} (seed ${SEED})\n  ${figures.join("\n  ")}\n`);
}

export function seededDice() {
  let throws = 0;
  const below = (limit) => createHash("sha256").update(`${SEED}:${throws++}`).digest().readUInt32BE() % limit;
  return { below, oneIn: (times) => below(times) === 0, pick: (choices) => choices[below(choices.length)] };
}
