/**
 * Where `wanted` first occurs from `from` on, or -1, in linear time (Knuth, Morris and Pratt). `indexOf` takes
 * hours over a long passage that nearly fits a repetitive file everywhere.
 */
export function search<Item>(items: ArrayLike<Item>, wanted: ArrayLike<Item>, from = 0): number {
  if (wanted.length > items.length - from) return -1;
  const fallback = new Int32Array(wanted.length);
  const extended = (matched: number, item: Item | undefined) => {
    while (matched > 0 && item !== wanted[matched]) matched = fallback[matched - 1] ?? 0;
    return item === wanted[matched] ? matched + 1 : 0;
  };
  for (let at = 1; at < wanted.length; at++) fallback[at] = extended(fallback[at - 1] ?? 0, wanted[at]);

  let [at, matched] = [from, 0];
  while (matched < wanted.length && at < items.length) matched = extended(matched, items[at++]);
  return matched === wanted.length ? at - matched : -1;
}
