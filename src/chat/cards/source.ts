import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { moment } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { isOpen, waitsInStore } from "../../changes/change.js";
import type { Config } from "../../config/config.js";
import type { Gate } from "../../gate/index.js";
import type { AuditedSkill } from "../../sources/audit.js";
import type { Listed } from "../../sources/catalogue.js";
import type { InstallAnswer } from "../../sources/install.js";
import { installerBehind } from "../../sources/installer.js";
import type { OutdatedSkill, SourceSurvey } from "../../sources/outdated.js";
import type { Line } from "../adapter.js";
import { literal, literals, qualified, sentence, visible } from "../text.js";
import type { Part, Section } from "./card.js";
import { card, type Drawing, list, table, vital } from "./card.js";

/** They go at the head of a card, and none gives way. */
export function sourceCautions({ source }: Change): Section {
  return vital((source?.cautions ?? []).map((caution) => ["⚠️ ", ...sentence(caution, 300)]));
}

export function sourceParts(gate: Gate, change: Change): Part[] {
  const { source, state, review, revisions } = change;
  if (!source) return installerLines(gate, [change]);
  const { url, path, ref, commit, license, subjects = [], commits = 0 } = source;
  const origin = [
    ...[{ strong: "Source" }, " ", literal(url, 200)],
    ...(path ? [" · ", literal(path, 120)] : []),
    ...(ref ? [" · ", literal(ref, 60)] : []),
    ...[" · commit ", literal(shortCommit(commit))],
  ];
  if (!isOpen(state)) return [origin];

  const [first] = revisions;
  return [
    origin,
    [{ strong: "Licence" }, " ", license ? literal(license, 100) : "none stated"],
    first && first.via !== "policy" && [{ strong: "Asked for by" }, " ", literal(first.by, 60)],
    commits > 0 && [{ strong: "Upstream" }, ` ${counted(commits, "commit")}`],
    list(subjects, { most: 5, least: 0, priority: "minor" }, (shown) =>
      shown.map((subject) => ["• ", literal(subject, 120)]),
    ),
    review.files.length === 0 && ["No file changes here. Applying it records this version as merged."],
  ];
}

/** Names the sources of the outside edits among these changes that another installer made. */
export function installerLines(gate: Gate, changes: readonly Change[]): Line[] {
  const locks = locksBehind(gate, changes);
  return [...new Set(locks.map(({ installer }) => installer))].map((installer) => {
    const urls = locks.filter((lock) => lock.installer === installer).map(({ url }) => url);
    // The other changes must not borrow the source's name.
    const part = urls.length < changes.length ? ` of ${urls.length} of these,` : "";
    return [{ strong: "Source" }, `${part} by the records of ${installer}: `, ...literals([...new Set(urls)], 2, 120)];
  });
}

/** One run of an installer is one piece of news, however few skills it wrote. */
export function isInstallersRun(gate: Gate, changes: readonly Change[]): boolean {
  return changes.length > 1 && locksBehind(gate, changes).length > 1;
}

function locksBehind(gate: Gate, changes: readonly Change[]) {
  return changes.flatMap((change) => {
    const [skill] = waitsInStore(change) && isOpen(change.state) ? change.edit : [];
    const store = gate.storeOf(change);
    return (skill && !(store instanceof Refusal) && installerBehind(store, skill)) || [];
  });
}

const MOST_ROWS = 25;

function shortCommit(commit: string | null | undefined): string {
  return commit?.slice(0, 10) ?? "an unknown commit";
}

/** With its `change`, it is worded for a person. The answer's own message is for an agent. */
export function answerLine(answer: InstallAnswer, change: Change | undefined, length: number, config?: Config): string {
  const { skill_name: name, store } = answer;
  const label = name && store && config ? qualified(store, name, config.defaultStore) : name;
  const skill = label === undefined ? "" : `${visible(label, 80)}: `;
  if (!answer.success) return `✗ ${skill}${visible(answer.error, length)}`;
  if (answer.status !== "pending" || !change) return `✓ ${skill}${visible(answer.message, length)}`;
  const standing = change.conflict ? "overlaps a local edit, and waits for you to choose a side" : "waits for review";
  return `✓ ${skill}change ${change.id} ${standing}.`;
}

export function listedLine({ name, description }: Listed, length: number): string {
  return `• ${visible(name, 64)}${description && length > 0 ? ` — ${visible(description, length)}` : ""}`;
}

export function outdatedTitle({ checked, failed }: SourceSurvey): string {
  const unchecked = failed.reduce((sum, { skills }) => sum + skills.length, 0);
  if (checked.length + unchecked === 0) return "No skill has a known source";
  const title = `${checked.filter(({ news }) => news).length} of ${counted(checked.length, "skill")} changed upstream`;
  return unchecked > 0 ? `${title}, and ${unchecked} could not be checked` : title;
}

export function outdatedLine(row: OutdatedSkill, config: Config): string {
  const versions = row.latest ? `${shortCommit(row.commit)} → ${shortCommit(row.latest)}, ` : "";
  const name = visible(qualified(row.store, row.skill_name, config.defaultStore), 80);
  return `• ${name}: ${versions}first seen ${moment(row.first_seen, config)}${row.note ? `. ${row.note}` : ""}`;
}

export function auditTitle(rows: readonly AuditedSkill[]): string {
  const count = (test: (row: AuditedSkill) => unknown) => rows.filter(test).length;
  const [flagged, modified] = [count(({ verdict }) => verdict !== "clear"), count((row) => row.modified)];
  return `${counted(rows.length, "skill")} audited: ${flagged} not clear, ${modified} edited since install`;
}

export function auditLine({ store, skill_name, verdict, source, modified }: AuditedSkill, config: Config): string {
  const relation = modified === undefined ? "from" : modified ? "differs from" : "same as";
  const origin = source ? `: ${relation} ${visible(source.url, 200)} at ${shortCommit(source.commit)}` : "";
  return `${verdict.padEnd(9)} ${visible(qualified(store, skill_name, config.defaultStore), 80)}${origin}`;
}

/** `command` prints all of the rows. */
function allRows(rows: string[], command: string): Section {
  return table(
    rows,
    { most: MOST_ROWS, rest: (count) => [`${count} more: "skillgate ${command}" has them all.`] },
    (shown) => shown,
  );
}

export function choiceCard(skills: readonly Listed[]): Drawing {
  return card(`📦 That source has ${counted(skills.length, "skill")}`, {
    code: table(skills, { most: 100 }, (shown) => shown.map((skill) => listedLine(skill, skills.length > 12 ? 0 : 90))),
    footer: [["Send the command again with the names after the source, or with ", { literal: "*" }, " for all."]],
  });
}

export function answersCard(
  results: readonly { answer: InstallAnswer; change: Change | undefined }[],
  command: string,
  config: Config,
) {
  const sorted = results.toSorted((a, b) => Number(a.answer.success) - Number(b.answer.success));
  const rows = sorted.map(({ answer, change }) => answerLine(answer, change, 300, config));
  const tone = results.every(({ answer }) => answer.success) ? "neutral" : "warning";
  return card(`📦 ${counted(results.length, "skill")} looked at`, { tone, code: allRows(rows, command) });
}

export function outdatedListCard(found: SourceSurvey, rows: readonly OutdatedSkill[], config: Config): Drawing {
  return card(`📦 ${outdatedTitle(found)}`, {
    tone: found.failed.length > 0 ? "warning" : "neutral",
    lines: found.failed.slice(0, 2).map(({ refusal }) => sentence(refusal.error, 250)),
    code: allRows(
      rows.map((row) => outdatedLine(row, config)),
      "outdated",
    ),
    footer: [rows.length > 0 && ["Nothing was changed. /skills update proposes those that have cooled down."]],
  });
}

export function auditCard(rows: readonly AuditedSkill[], config: Config): Drawing {
  const order = ["dangerous", "caution", "clear"];
  const notable = rows
    .filter(({ verdict, modified }) => verdict !== "clear" || modified)
    .sort((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict));
  const lines = notable.map((row) => {
    const rules = [...new Set(row.findings.map(({ rule }) => rule))].join(", ");
    return `${auditLine(row, config)}${rules && ` (${visible(rules, 80)})`}`;
  });
  const tone = notable.some(({ verdict }) => verdict !== "clear") ? "warning" : "done";
  return card(`🩺 ${auditTitle(rows)}`, { tone, code: allRows(lines, "audit") });
}
