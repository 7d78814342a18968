import { splitLines } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { isPersonalChange } from "../../changes/change.js";
import { maskSecrets } from "../../guard/mask.js";
import type { HistoryEvent, HistoryQuery } from "../../ledger/history.js";
import { mapEdit, storeFiles, versionsOf } from "../../skills/edit.js";
import { isText, type SkillFile } from "../../skills/files.js";
import { disclosedDiffs, disclosureOf } from "../disclosure.js";
import type { Gate } from "../gate.js";
import { newPause } from "../pause.js";
import { blame } from "./blame.js";
import type { SkillVersion } from "./read-skill.js";
import { changeWrittenBy } from "./writes.js";

// Only what could be shown is searched, or a secret could be guessed letter by letter from what is found.

/** Neither case nor the spacing counts, since a phone changes the one and a wrapped line the other. */
function folded(text: string): string {
  return text.toLowerCase().replace(/\s+/g, " ").trim();
}

interface Search extends HistoryQuery {
  grep?: string | undefined;
  /** Whoever asks may not see personal items, and so learns nothing of their text. */
  skipsPersonal?: boolean;
}

/** As `History.read`. With `grep`, only the applies and undos that added or removed that text. */
export async function searchHistory(gate: Gate, { grep, skipsPersonal, ...query }: Search) {
  if (grep === undefined) return gate.history.read(query);
  const [pause, text] = [newPause(), folded(grep)];
  const found: HistoryEvent[] = [];
  for (const event of gate.history.read({ ...query, kinds: ["applied", "undone"], limit: -1 }).events) {
    await pause();
    const change = changeWrittenBy(gate, event);
    if (change && !(skipsPersonal && isPersonalChange(change)) && addsOrRemoves(gate, change, text)) found.push(event);
  }
  return { total: found.length, events: found.slice(Math.max(0, found.length - query.limit)) };
}

function addsOrRemoves(gate: Gate, change: Change, text: string): boolean {
  const edit = mapEdit(change.edit, gate.ledger.blobs.get);
  // Comparing and masking take much longer than this.
  if (!versionsOf(storeFiles(edit)).some(({ bytes }) => folded(bytes.toString()).includes(text))) return false;
  const countIn = (lines: string[]) => folded(maskSecrets(lines.join(""))).split(text).length;
  return disclosedDiffs(disclosureOf(gate, change), edit).some(
    ({ isOwn, oldLines, newLines }) => !isOwn && countIn(oldLines) !== countIn(newLines),
  );
}

export interface FoundLine {
  path: string;
  line: number;
  /** Masked. */
  text: string;
  /** The apply that brought it, if one did. */
  source: HistoryEvent | undefined;
}

/** The live lines that hold these words in this order or, failing that, in any. */
export function linesWith(gate: Gate, skill: SkillVersion, words: string): FoundLine[] {
  const linesOf = ({ bytes }: SkillFile) => (isText(bytes) ? splitLines(maskSecrets(bytes.toString())) : []);
  const lines = [...skill.files].flatMap(([path, file]) =>
    linesOf(file).map((text, at) => ({ path, line: at + 1, text: text.trim() })),
  );
  const holding = (parts: string[]) => lines.filter(({ text }) => parts.every((part) => folded(text).includes(part)));
  const exact = holding([folded(words)]);
  const found = exact.length > 0 ? exact : holding(folded(words).split(" "));
  const paths = new Set(found.map(({ path }) => path));
  const sources = new Map([...paths].map((path) => [path, blame(gate, skill, path)]));
  return found.map((each) => ({ ...each, source: sources.get(each.path)?.[each.line - 1] }));
}
