import { mainFileOf } from "../skills/kinds.js";
import type { Check, Problem } from "./check.js";

/** Below these sizes, doubling or halving is ordinary editing. */
const SMALLEST_BLOATED = 3000;
const SMALLEST_WORTH_KEEPING = 200;

/** A main file that has doubled since it was first approved, and any file that loses most of its text. */
export const growth: Check = ({ item, before, written, past }) =>
  written.flatMap(({ path, file }): Problem[] => {
    const [was, is] = [before.get(path)?.bytes.length, file.bytes.length];
    const warning = (message: string): Problem[] => [{ status: "warning", file: path, message }];
    if (was === undefined) return [];
    if ((was >= SMALLEST_WORTH_KEEPING || is === 0) && 2 * is < was)
      return warning(`It loses most of its text, from ${sizeIn(was)} to ${sizeIn(is)}.`);
    if (path !== mainFileOf(item) || is <= was || is < SMALLEST_BLOATED) return [];
    const first = Math.max(1, past.firstSize() ?? was);
    // It is said once for each doubling, and not of every change that follows.
    const doublings = (size: number) => Math.max(0, Math.floor(Math.log2(size / first)));
    return doublings(is) > doublings(was)
      ? warning(
          `It has grown from ${sizeIn(first)}, when it was first approved, to ${sizeIn(is)}. Move detail into other files.`,
        )
      : [];
  });

function sizeIn(bytes: number): string {
  return bytes < 1000 ? `${bytes} bytes` : `${(bytes / 1000).toFixed(1)} KB`;
}
