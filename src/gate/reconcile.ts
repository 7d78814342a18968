import { join } from "node:path";
import { Refusal } from "../base/refusal.js";
import type { Change, Vote } from "../changes/change.js";
import { isOpen } from "../changes/change.js";
import { rankedPreview } from "../changes/preview.js";
import { maskSecrets } from "../guard/mask.js";
import { mapEdit, nameOf } from "../skills/edit.js";
import { listSkill } from "../skills/listing.js";
import { confidentialUnder, touchesOwn } from "../skills/own-files.js";
import { ownFileFinding } from "./assess.js";
import type { Disclosure } from "./disclosure.js";
import { disclosedDiffs, disclosureOf } from "./disclosure.js";
import type { Gate } from "./gate.js";
import { amend } from "./lifecycle.js";
import { sessionWordsOf } from "./sessions.js";
import { exclusive } from "./write/journal.js";
import { PROPOSED } from "./write/snapshot.js";

// What is stored was made under an earlier config, or by an earlier release. This brings it into line with today's.

export async function reconcile(gate: Gate): Promise<void> {
  const { config, ledger } = gate;
  await dropUnquotedWords(gate);
  const lists = [...config.stores, ...(config.projects ? [config.projects.settings] : [])].map(({ dir, ignore }) =>
    ignore.length > 0 ? [dir, ignore] : [],
  );
  const classes = JSON.stringify(lists.flat());
  const hasApprovers = config.unset.every(({ section }) => section !== "approvers");
  const byName = () => (hasApprovers ? ledger.votesByName.keys() : []);
  if (ledger.classedUnder.get("") === classes && byName().length === 0) return;
  await exclusive(gate, () => {
    for (const id of byName()) giveVotesAccounts(gate, id);
    if (ledger.classedUnder.get("") !== classes)
      for (const change of ledger.changes.withQuotes()) clearOfOwnFiles(gate, change);
    ledger.classedUnder.set("", classes);
  });
}

/** Amending a change draws its cards again, so the words also leave the chat. */
async function dropUnquotedWords(gate: Gate): Promise<void> {
  const { config, ledger } = gate;
  const sections = [...config.stores, ...(config.projects ? [config.projects.settings] : [])];
  const quoting = sections.flatMap(({ name, quotesSessions }) => (quotesSessions ? name : [])).join(" ");
  if ((ledger.quotedUnder.get("") ?? "") === quoting) return;
  await exclusive(gate, () => {
    for (const id of ledger.sessionWords.keys()) {
      const change = gate.changes.byId(id);
      if (!change || sessionWordsOf(gate, change)) continue;
      ledger.sessionWords.delete(id);
      amend(gate, change, {});
    }
    ledger.quotedUnder.set("", quoting);
  });
}

function giveVotesAccounts(gate: Gate, id: string): void {
  const change = gate.changes.byId(id);
  const withAccount = (vote: Vote & { listed?: boolean }): Vote => {
    const { accounts = {} } = gate.config.approvers.find(({ name }) => vote.listed && name === vote.name) ?? {};
    const platform = [vote.via, "local", ...Object.keys(accounts)].find((each) => accounts[each]?.length);
    return platform ? { account: `${platform}:${accounts[platform]?.[0]}`, ...vote } : vote;
  };
  if (change) amend(gate, change, { votes: change.votes.map(withAccount) });
  gate.ledger.votesByName.delete(id);
}

/** Amending a change draws its cards and its view again. */
function clearOfOwnFiles(gate: Gate, change: Change): void {
  const disclosure = disclosureOf(gate, change);
  const mayTouchOwn = change.edit.some(({ files }) =>
    files.some((file) => touchesOwn(confidentialUnder(disclosure.isOwn), file)),
  );
  if (!mayTouchOwn) {
    if (isOpen(change.state) && hasOwnFileInView(gate, change, disclosure)) amend(gate, change, {});
    return;
  }
  const diffs = change.contentDropped ? [] : disclosedDiffs(disclosure, mapEdit(change.edit, gate.ledger.blobs.get));
  const own = diffs.filter(({ isOwn }) => isOwn);
  const { review, conflict } = change;
  const isWrite = change.kind === "proposal" && change.edit.some(({ kind }) => kind !== "delete");
  const added = isWrite ? own.filter(({ path }) => !review.own?.includes(path)).map(ownFileFinding) : [];
  amend(gate, change, {
    review: {
      ...review,
      own: own.map(({ path }) => path),
      findings: [...review.findings, ...added],
      preview: review.preview && rankedPreview(diffs, maskSecrets),
      quotes: undefined,
    },
    conflict: conflict && { ...conflict, live: [], proposed: [] },
    comparison: undefined,
  });
}

function hasOwnFileInView(gate: Gate, change: Change, { isOwn }: Disclosure): boolean {
  const store = gate.storeOf(change);
  if (store instanceof Refusal) return false;
  return change.edit.some(({ folder }) =>
    listSkill(join(store.pendingDir, change.id, nameOf(folder))).files.some((path) =>
      isOwn(path.slice(0, -PROPOSED.length)),
    ),
  );
}
