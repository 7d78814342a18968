import { counted } from "../../base/text.js";
import { originsOf } from "../../changes/summary.js";
import type { Config } from "../../config/config.js";
import type { Combined } from "../../gate/index.js";
import { button, changePayload } from "../payload.js";
import { literal } from "../text.js";
import { changeNoun, originWords, subjectOf } from "../wording.js";
import type { Drawing } from "./card.js";
import { card, list } from "./card.js";
import { excerpts } from "./change.js";
import { noteList, passedChecks } from "./findings.js";
import { combinedCommandsPart } from "./session.js";

/** All that waits on one skill and can be decided together, as one diff. `token` stands for exactly those revisions. */
export function backlogCard(config: Config, { changes, asOne }: Combined, apart: number, token: string): Drawing {
  const { review } = asOne;
  const origins = [...new Set(changes.flatMap(originsOf))];
  return card(`💾 ${counted(changes.length, changeNoun(changes))} together`, {
    subject: subjectOf(asOne),
    tone: "waiting",
    lines: [
      ["From ", literal(originWords(config, origins))],
      list([...new Set(changes.map(({ summary }) => summary))], { most: 3, least: 0, priority: "minor" }, (shown) =>
        shown.map((summary) => ["• ", literal(summary, 100)]),
      ),
      combinedCommandsPart(changes),
      ...passedChecks(review),
      noteList(review.notes),
      apart > 0 && [`${counted(apart, "other change")} to it will be shown apart.`],
    ],
    code: excerpts(asOne, "Page"),
    footer: [["Each stays a change of its own, and can be undone alone."]],
    buttons: [
      [
        button(`Apply ${changes.length}`, "confirm", token, "primary"),
        { label: "One by one", payload: changePayload("singly", changes[0] ?? asOne) },
        button("Page", "whole", token),
      ],
    ],
  });
}
