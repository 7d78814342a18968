import { diffArrays } from "diff/lib/diff/array.js";

/** Lines `from` up to `to` of the old text became lines `newFrom` up to `newTo` of the new. */
export interface Hunk {
  from: number;
  to: number;
  newFrom: number;
  newTo: number;
}

// The search is quadratic in the number of moved lines. Past this, the stretch is shown as replaced.
const MAX_MOVED_LINES = 1000;
const MAX_COMPARISONS = 20_000_000;

export function hunksBetween(before: readonly string[], after: readonly string[]): Hunk[] {
  const [removed, added] = [new Uint8Array(before.length + 1), new Uint8Array(after.length + 1)];
  let start = 0;
  let [end, newEnd] = [before.length, after.length];
  while (start < end && start < newEnd && before[start] === after[start]) start++;
  while (start < end && start < newEnd && before[end - 1] === after[newEnd - 1]) [end, newEnd] = [end - 1, newEnd - 1];
  removed.fill(1, start, end);
  added.fill(1, start, newEnd);

  if (start < end && start < newEnd) {
    for (const [old, current] of keptLines(before.slice(start, end), after.slice(start, newEnd))) {
      removed[start + old] = 0;
      added[start + current] = 0;
    }
  }
  slideRuns(before, removed, added);
  slideRuns(after, added, removed);

  const hunks: Hunk[] = [];
  for (let [to, newTo] = [0, 0]; to < before.length || newTo < after.length; to++, newTo++) {
    const [from, newFrom] = [to, newTo];
    while (removed[to]) to++;
    while (added[newTo]) newTo++;
    if (to > from || newTo > newFrom) hunks.push({ from, to, newFrom, newTo });
  }
  return hunks;
}

/** Lines on one side only are set aside first: they are most of a rewrite, and cost nothing to find. */
function* keptLines(before: string[], after: string[]): Iterable<[number, number]> {
  const sharedIn = (lines: string[], others: Set<string>) =>
    [...lines.keys()].filter((at) => others.has(lines[at] ?? ""));
  const [old, current] = [sharedIn(before, new Set(after)), sharedIn(after, new Set(before))];
  const parts = diffArrays(
    old.map((at) => before[at]),
    current.map((at) => after[at]),
    { maxEditLength: Math.min(MAX_MOVED_LINES, Math.ceil(MAX_COMPARISONS / (old.length + 1))) },
  );
  let [i, j] = [0, 0];
  for (const { added, removed, count } of parts ?? []) {
    if (!added && !removed) for (let k = 0; k < count; k++) yield [old[i + k] ?? 0, current[j + k] ?? 0];
    if (!added) i += count;
    if (!removed) j += count;
  }
}

/**
 * Among repeated lines a run of changes fits in several places. Like git, this puts it opposite a
 * change on the other side, or else last, so that two diffs of one text agree and merge as git would.
 */
function slideRuns(lines: readonly string[], changed: Uint8Array, opposite: Uint8Array): void {
  // A run is known by how many kept lines precede it, which is the same count on both sides.
  const facesChange = new Set<number>();
  let kept = 0;
  for (const flag of opposite) {
    if (flag) facesChange.add(kept);
    else kept++;
  }

  kept = 0;
  for (let start = 0; start < lines.length; start++, kept++) {
    if (!changed[start]) continue;
    let end = start;
    while (changed[end]) end++;
    const up = () => {
      changed[--start] = 1;
      changed[--end] = 0;
      kept--;
      while (changed[start - 1]) start--;
    };

    let size: number;
    let facing: number | undefined;
    do {
      size = end - start;
      while (start > 0 && lines[start - 1] === lines[end - 1]) up();
      facing = facesChange.has(kept) ? end : undefined;
      while (end < lines.length && lines[start] === lines[end]) {
        changed[start++] = 0;
        changed[end++] = 1;
        kept++;
        while (changed[end]) end++;
        if (facesChange.has(kept)) facing = end;
      }
    } while (end - start !== size);
    while (facing !== undefined && end > facing) up();
    start = end;
  }
}
