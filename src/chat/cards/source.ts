import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { type Change, type Gate, isOpen, waitsInStore } from "../../gate/index.js";
import { installerBehind } from "../../sources/installer.js";
import type { Line } from "../adapter.js";
import { literal, literals, sentence } from "../text.js";
import type { Part, Section } from "./card.js";
import { list, vital } from "./card.js";
import { shortCommit } from "./source-lists.js";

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
