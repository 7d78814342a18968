export function percentile(samples, share) {
  return samples.toSorted((a, b) => a - b)[Math.min(samples.length - 1, Math.floor(samples.length * share))];
}

export const median = (samples) => percentile(samples, 0.5);

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

/** One row of the table. Without a target the figure is only context. */
export function report(measure, value, unit, { atMost, atLeast, below } = {}) {
  const [sign, limit, isMet] =
    [
      ["≤", atMost, value <= atMost],
      ["≥", atLeast, value >= atLeast],
      ["<", below, value < below],
    ].find(([, given]) => given !== undefined) ?? [];
  const [target, verdict] = sign ? [`${sign} ${limit}${unit}`, isMet ? "met" : "MISSED"] : ["", ""];
  console.log(`| ${measure} | ${Number(value.toPrecision(3))}${unit} | ${target} | ${verdict} |`);
}

/** A figure from work that went wrong is no figure. */
export function insist(answer, key, expected) {
  if (answer[key] !== expected) throw new Error(`Expected ${key} ${expected}: ${JSON.stringify(answer).slice(0, 400)}`);
  return answer;
}
