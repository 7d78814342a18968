import { counted } from "../../base/text.js";
import type { Change } from "../../gate/index.js";
import { firstOfEachRule } from "../../guard/distinct.js";
import type { Finding } from "../../guard/finding.js";
import type { Note } from "../../guard/notes.js";
import type { Line } from "../adapter.js";
import { literal, literals, sentence } from "../text.js";
import { share } from "./card.js";

/** How earlier releases stored the number of a note's subjects: in its text. */
const COUNT_IN_TEXT = / \(\d+ of (\d+)\)$/;

/** Each finding with its line quoted. A rule's further findings follow its first, without the message. */
export function findingLines({ review, doubt, unmergedEdit }: Change, room: number): Line[] {
  const firsts = firstOfEachRule(review.findings).slice(0, share(room, 10));
  const shown = [...new Set([...firsts, ...review.findings])].slice(0, Math.max(firsts.length, share(room, 5)));
  const quote = (finding: Finding): Line[] => {
    const text = review.quotes?.[review.findings.indexOf(finding)];
    return text ? [["↳ ", literal(text, share(room, 400, 260))]] : [];
  };
  const isLike = (a: Finding) => (b: Finding) =>
    a.rule === b.rule && a.message === b.message && labelOf(a) === labelOf(b);
  const lines = shown.flatMap((first): Line[] => {
    const [head, ...further] = shown.filter(isLike(first));
    if (head !== first) return [];
    const message = sentence(first.message, share(room, 200, 60));
    return [
      [{ strong: labelOf(first) }, " ", positionOf(first), " ", ...message, " ", literal(first.rule, 50)],
      ...quote(first),
      ...further.flatMap((finding) => [["Also at ", positionOf(finding)], ...quote(finding)]),
    ];
  });
  const rest = review.findings.length - shown.length;
  if (rest > 0) lines.push([`⚠️ and ${counted(rest, "more finding")}`]);
  if (review.unscanned)
    lines.push([{ strong: "⚠️ Not scanned:" }, " ", ...sentence(review.unscanned, share(room, 200, 60))]);
  if (unmergedEdit) {
    const { by, more } = unmergedEdit;
    const quoted = unmergedEdit.lines.slice(0, share(room, 8, 3));
    const rest = more + unmergedEdit.lines.length - quoted.length;
    lines.push(
      [
        { strong: "⚠️ An edit did not merge." },
        " The agent changed the same lines, so this revision lacks what ",
        literal(by, 40),
        " did:",
      ],
      ...quoted.map((line) => [literal(line, share(room, 200, 80))]),
      ...(rest > 0 ? [[`and ${rest} more`]] : []),
    );
  }
  if (doubt) lines.push([{ strong: "⚠️ May be stale:" }, " ", ...sentence(doubt, share(room, 240, 80))]);
  return lines;
}

function labelOf({ allowed, severity }: Finding): string {
  return allowed ? "☑️ Allowed by the operator" : severity === "dangerous" ? "🛑 Dangerous" : "⚠️ Caution";
}

function positionOf({ file, line }: Finding) {
  return literal(`${file.length > 60 ? `…${file.slice(-60)}` : file}:${line}`, 90);
}

export function noteLines(notes: readonly Note[], room: number): Line[] {
  const shown = notes.slice(0, share(room, 8));
  const lines = shown.map(({ text, subjects, total }): Line => {
    const named = subjects.slice(0, share(room, 5));
    const rest = (total ?? Number(COUNT_IN_TEXT.exec(text)?.[1] ?? subjects.length)) - named.length;
    const list = [
      ": ",
      ...literals(named, named.length, share(room, 80, 30)),
      ...(rest > 0 ? [` and ${rest} more`] : []),
    ];
    if (named.length === 0) return ["• ", ...sentence(text, share(room, 160, 60))];
    return ["• ", ...sentence(text.replace(COUNT_IN_TEXT, ""), share(room, 160, 60)), ...list];
  });
  return notes.length > shown.length
    ? [...lines, [`• and ${counted(notes.length - shown.length, "more note")}`]]
    : lines;
}
