import { createHash } from "node:crypto";
import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { doubtOf, nounOfChange } from "../../changes/change.js";
import type { FileDiff } from "../../changes/diff.js";
import type { CheckResult } from "../../changes/review.js";
import { checksWith } from "../../changes/review.js";
import type { Config } from "../../config/config.js";
import { acrossMoves, movesIn } from "../../skills/moves.js";
import type { Attachment } from "../adapter.js";
import { checkLine } from "../cards/findings.js";
import { plainText, visible } from "../text.js";
import { actionAndOrigin, capitalised, summaryWords } from "../wording.js";
import { findingInSummary, type PlacedFinding } from "./file-lines.js";
import { type FileSection, fileList, fileSection, lineCounts, sectionsOf } from "./files.js";
import { agentText, type Content, Html, html } from "./html.js";
import { STYLE } from "./style.js";

const MOST_FINDINGS = 100;
const MOST_NOTES = 30;
const MOST_SUBJECTS = 10;

/** One HTML file that shows a change. It holds no script and asks for nothing, and its policy forbids both. */
export function reviewPage(config: Config, change: Change, diffs: readonly FileDiff[], together = 1): Attachment {
  const { id, revision, skillName, review } = change;
  const findings = review.findings
    .slice(0, MOST_FINDINGS)
    .map((finding, index) => ({ ...finding, anchor: `finding-${index + 1}` }));
  const sections = sectionsOf(diffs, findings);
  const style = createHash("sha256").update(STYLE).digest("base64");
  const page = html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${style}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="format-detection" content="telephone=no, address=no, email=no, date=no">
<title>${visible(skillName, 80)} · ${id}</title>
<style>${new Html(STYLE)}</style>
</head>
<body>
<header>
${introduction(config, change)}${warnings(change, findings, sections)}${checks(change)}${notes(change)}${contents(change, diffs, sections)}</header>
<main>
${sections.map((section) => fileSection(section, diffs.length > 1))}</main>
<footer><p>This is a copy of revision ${revision} of change ${id}${together > 1 && `, together with ${counted(together - 1, "other change")}`}. To decide, go back to its card.</p>
<p>Secrets are masked and hidden characters are spelled out. The files hold them as proposed.</p></footer>
</body>
</html>
`;
  return { name: `${id}${revision > 1 ? `-r${revision}` : ""}.html`, text: page.source };
}

function introduction(config: Config, change: Change): Html {
  const { id, revision, state, skillName, review } = change;
  const labelled = (label: string, text: string | undefined) =>
    text && html`<p><small>${label}</small>${agentText(text, 1200)}</p>\n`;
  return html`<div><h1>${agentText(skillName, 200)}</h1>
<small>${agentText(capitalised(actionAndOrigin(config, change)), 200)} · ${state}<br>${id} · revision ${revision}</small></div>
${labelled("Summary", summaryWords(change, 1200))}${labelled("Description", review.description)}`;
}

function warnings(change: Change, findings: PlacedFinding[], sections: FileSection[]): Content {
  const { review, conflict, edit } = change;
  const warning = (label: string, text: string | undefined) =>
    text && html`<aside class="caution"><b>${label}</b> ${agentText(text, 600)}</aside>\n`;
  const removed = acrossMoves(edit)
    .filter(({ kind }) => kind === "delete")
    .map(({ folder }) => folder);
  const inPlace = new Set(sections.flatMap((section) => section.findings));
  const rest = review.findings.length - findings.length;
  return [
    warning(`Removes the ${nounOfChange(change)}`, removed.join(", ")),
    warning(
      "Moves",
      movesIn(edit)
        .map(({ from, to }) => `${from} → ${to}`)
        .join(", "),
    ),
    warning("In conflict", conflict?.cause),
    findings.map((finding) => findingInSummary(finding, inPlace.has(finding))),
    rest > 0 && html`<p class="cut">${counted(rest, "more finding")} not shown</p>\n`,
    warning("Only ever failed", change.failedCommands?.join(", ")),
    warning("Not scanned", review.unscanned),
    warning("May be stale", doubtOf(change)),
  ];
}

function checks({ review }: Change): Content {
  const lineOf = (check: CheckResult) => agentText(plainText(checkLine(check)), 600);
  const passed = checksWith(review, "passed");
  const plain = passed.filter(({ message }) => !message).map(({ name }) => name);
  const lines = [
    ...[...checksWith(review, "warning", "running"), ...passed.filter(({ message }) => message)].map(lineOf),
    ...(plain.length > 0 ? [agentText(`✓ Passed: ${plain.join(", ")}`, 600)] : []),
  ];
  return [
    checksWith(review, "failed", "error").map((check) => html`<aside class="caution">${lineOf(check)}</aside>\n`),
    lines.length > 0 && html`<p><small>Checks</small>${lines}</p>\n`,
  ];
}

function notes({ review }: Change): Content {
  const items = review.notes.slice(0, MOST_NOTES).map(({ text, subjects }) => {
    const named = subjects
      .slice(0, MOST_SUBJECTS)
      .map((subject, index) => html`${index > 0 ? ", " : ": "}<code>${agentText(subject, 120)}</code>`);
    const more = subjects.length - named.length;
    return html`<li>${agentText(text, 300)}${named}${more > 0 && ` and ${more} more`}</li>`;
  });
  const rest = review.notes.length - items.length;
  return items.length > 0 && html`<ul>${items}${rest > 0 && html`<li>and ${counted(rest, "more note")}</li>`}</ul>\n`;
}

function contents({ id }: Change, diffs: readonly FileDiff[], sections: FileSection[]): Content {
  const total = (side: "added" | "removed") => diffs.reduce((sum, diff) => sum + diff[side], 0);
  const cut = sections.filter(({ lines }) => lines.isCut).length;
  const missing = diffs.length - sections.length;
  const cuts = [cut > 0 && `${counted(cut, "file")} cut short`, missing > 0 && `${counted(missing, "file")} left out`];
  return [
    cut + missing > 0 &&
      html`<p class="cut">Too large for one page: ${cuts.filter(Boolean).join(", ")}. <code>skillgate diff ${id}</code> has it all.</p>\n`,
    diffs.length > 1 && [
      html`<h2 id="files">${counted(diffs.length, "file")} ${lineCounts(total("added"), total("removed"))}</h2>\n`,
      fileList(sections),
    ],
  ];
}
