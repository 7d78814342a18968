import { splitLines } from "../../base/text.js";
import { hunksBetween } from "../../changes/diff.js";
import type { HistoryEvent } from "../../ledger/history.js";
import type { FileRef } from "../../skills/edit.js";
import type { Gate } from "../gate.js";
import type { SkillVersion } from "./read-skill.js";
import { writesTo } from "./writes.js";

/** The apply that brought a line. A line that came by no approved change has none. */
type Source = HistoryEvent | undefined;

/** One file, with the source of each line, as it goes from version to version. */
class Annotated {
  sources: Source[] = [];
  #lines: string[] = [];

  /** Gives the sources of the lines that went, by their text. */
  become(lines: string[], sourceOf: (line: string) => Source = () => undefined): Map<string, Source[]> {
    const removed = new Map<string, Source[]>();
    const parts: Source[][] = [];
    let kept = 0;
    for (const { from, to, newFrom, newTo } of hunksBetween(this.#lines, lines)) {
      for (const [at, line] of this.#lines.slice(from, to).entries()) {
        if (!removed.has(line)) removed.set(line, []);
        removed.get(line)?.push(this.sources[from + at]);
      }
      parts.push(this.sources.slice(kept, from), lines.slice(newFrom, newTo).map(sourceOf));
      kept = to;
    }
    this.sources = [...parts, this.sources.slice(kept)].flat();
    this.#lines = lines;
    return removed;
  }
}

/** The source of each line of one of a live skill's text files. */
export function blame(gate: Gate, skill: SkillVersion, path: string): Source[] {
  const linesOf = (ref: FileRef | undefined) => splitLines(ref ? gate.ledger.blobs.get(ref).bytes.toString() : "");
  const file = new Annotated();
  const removedBy = new Map<number, Map<string, Source[]>>();
  let known: FileRef | undefined;
  for (const { event, change, files } of writesTo(gate, skill).reverse()) {
    const { before, after } = files.find((each) => each.path === path) ?? {};
    if (!before && !after) continue;
    // Whatever differs between one write and the next was done outside the gate.
    if (before?.hash !== known?.hash) file.become(linesOf(before));
    const broughtBack = (line: string) => removedBy.get(change.seq)?.get(line)?.shift();
    if (event.event === "undone") file.become(linesOf(after), broughtBack);
    else
      removedBy.set(
        change.seq,
        file.become(linesOf(after), () => event),
      );
    known = after;
  }
  file.become(splitLines(skill.files.get(path)?.bytes.toString() ?? ""));
  return file.sources;
}
