import { quoted } from "../base/refusal.js";
import { counted } from "../base/text.js";
import type { Zone } from "../base/time.js";
import { moment } from "../base/time.js";
import type { Change, State } from "../changes/change.js";
import { fileOfChange, isSentBack, nounOfChange, waitsInStore } from "../changes/change.js";
import { checksWith } from "../changes/review.js";
import { cautionAbout, originsOf } from "../changes/summary.js";
import type { Config } from "../config/config.js";
import type { ControlFact, Fact, Outcome } from "../gate/index.js";
import { movesIn } from "../skills/moves.js";
import type { Card } from "./adapter.js";
import { isRedacted } from "./audience.js";

import { visible, whereItLies } from "./text.js";

// The gate returns facts. This is where they are worded for people, in chat and in the shell.

/** What follows a change's id in a list of outcomes, and what completes "Change ID …". */
function wordsFor(fact: Fact, zone: Zone): [brief: string, sentence: string] {
  const waiting = "waiting for review";
  switch (fact.did) {
    case "apply":
      return ["applied", "is applied"];
    case "keep":
      return ["kept", "is kept"];
    case "vote":
      return [
        `${waiting}, and needs ${counted(fact.missing, "more approval")}`,
        "has your approval, and waits for another",
      ];
    case "unvote":
      return [`${waiting}, and needs ${counted(fact.missing, "more approval")}`, "no longer has your approval"];
    case "discard":
    case "withdraw":
      return ["discarded", "is discarded"];
    case "revert":
      return ["reverted", "is reverted"];
    case "undo":
      return ["undone", "is undone"];
    case "proposeUndo":
      return [waiting, `wrote over an outside edit, so undoing it waits for review, as change ${fact.as}`];
    case "reopen":
      return [waiting, "is up for review again"];
    case "fulfil":
      return ["applied", "is in the store already"];
    case "revise":
    case "explain":
      return [waiting, "is waiting for review"];
    case "sendBack":
      return ["sent back to its agent", "is sent back, and the agent will be given your note"];
    case "later":
      return [`${waiting}, and its card comes again at ${moment(fact.until, zone)}`, "comes again tomorrow"];
  }
}

/** `id` is the change that the person named. */
export function outcomeSentence(zone: Zone, id: string, { fact, error = "" }: Outcome): string {
  return fact ? `Change ${id} ${wordsFor(fact, zone)[1]}` : error;
}

export function outcomeLine(zone: Zone, { id, fact, error = "" }: Outcome, skill?: string, errorLength = 300): string {
  const subject = [visible(id, 40), ...(skill ? [visible(skill, 60)] : [])].join(" ");
  return fact ? `✓ ${subject}: ${wordsFor(fact, zone)[0]}` : `✗ ${subject}: ${visible(error, errorLength)}`;
}

export function controlSentence(fact: ControlFact): string {
  const name = quoted(fact.name, 300);
  switch (fact.did) {
    case "pin": {
      const limit = ' Its store has "drift: off", so a write that goes round the gate is not reported.';
      return `Pinned ${name}: no change to it can be proposed or applied until it is unpinned.${fact.isWatched ? "" : limit}`;
    }
    case "unpin":
      return `Unpinned ${name}.`;
    case "disable":
      return `Disabled ${name} (change ${fact.id}). Enable it to bring it back as it was.`;
    case "enable":
      return `Enabled ${name}.`;
    case "proposeEnable":
      return `${name} held an outside edit when it was disabled, so enabling it waits for review, as change ${fact.id}.`;
  }
}

/** "skill change", "memory change" or, for changes of several kinds, just "change". */
export function changeNoun(changes: readonly Change[]): string {
  const [noun = "skill", another] = new Set(changes.map(nounOfChange));
  return another || changes.some(isRedacted) ? "change" : `${noun} change`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function pendingTitle(count: number, shown: readonly Change[] = []): string {
  return count > 0 ? `💾 ${counted(count, `pending ${changeNoun(shown)}`)}` : "💾 No skill change is waiting";
}

type Look = [title: string, tone: Card["tone"], verb: string];

export function lookOf(change: Change): Look {
  const { cause, state } = change;
  const noun = nounOfChange(change);
  const it = capitalised(`${noun} change`);
  if (isSentBack(change)) return [`↩️ ${it} sent back`, "neutral", ""];
  if (change.putOffUntil) return [`⏰ ${waitsInStore(change) ? "Outside change" : it} put off`, "neutral", ""];
  // Nobody decided these, so they must not look as if somebody had.
  const byCause: Record<NonNullable<Change["cause"]>, Look> = {
    already_in_store: [`☑️ ${it} already in the store`, "neutral", "Closed"],
    withdrawn: [`↩️ ${it} withdrawn`, "neutral", "Withdrawn"],
    taken_back: ["🔍 Outside change gone", "neutral", "Closed"],
  };
  const ofDrift: Partial<Record<State, Look>> = {
    pending: [`🔍 ${capitalised(noun)} changed outside the gate`, "warning", ""],
    applied: ["✅ Outside change kept", "done", "Kept"],
    discarded: ["↩️ Outside change reverted", "neutral", "Reverted"],
    expired: ["🔍 Report of an outside change closed", "neutral", "Closed"],
  };
  const byState: Record<State, Look> = {
    pending: [`💾 ${capitalised(actionWords(change))}`, "waiting", ""],
    conflict: [`⚠️ ${it} in conflict`, "warning", ""],
    applied: [`✅ ${it} applied`, "done", "Applied"],
    discarded: [`🗑 ${it} discarded`, "neutral", "Discarded"],
    expired: [`⌛ ${it} expired`, "neutral", "Expired"],
    undone: [`↩️ ${it} undone`, "neutral", "Undone"],
    suppressed: [`💾 ${it} suppressed`, "neutral", "Suppressed"],
    refused: [`🛑 ${it} refused`, "warning", "Refused"],
  };
  return (cause && byCause[cause]) ?? (waitsInStore(change) ? ofDrift[state] : undefined) ?? byState[state];
}

export function actionWords(change: Change): string {
  const noun = nounOfChange(change);
  const words: Record<string, string> = {
    create: `new ${noun}`,
    edit: `${noun} edit`,
    patch: `${noun} edit`,
    write_file: `${noun} edit`,
    remove_file: "file removal",
    delete: `${noun} removal`,
    move: `${noun} move`,
    disable: `${noun} switched off`,
    enable: `${noun} switched on`,
    drift: "outside change",
  };
  const action = change.action === "put" ? change.effects[0]?.amountsTo : change.action;
  return (!isRedacted(change) && valueIn(words, action)) || changeNoun([change]);
}

/** Empty for an outside change, whose author nobody knows. An origin that its sender made up stays as it is. */
export function originWords({ agentTitles, platforms }: Config, origins: readonly string[]): string {
  const words: Record<string, string> = {
    ...Object.fromEntries(agentTitles),
    background_review: `${agentTitles.get("background_review")} in the background`,
    mcp: "an agent over MCP",
    cli: "the command line",
    install: "a third party",
    update: "its upstream source",
    git: "the upstream branch",
    ...Object.fromEntries(Object.keys(platforms).map((name) => [name, `an approver on ${capitalised(name)}`])),
    drift: "",
  };
  const each = origins.map((origin) => valueIn(words, origin) ?? origin.replace(/^http:/, "the remote agent "));
  return visible(each.filter(Boolean).join(", "), 120);
}

function valueIn(words: Record<string, string>, key = ""): string | undefined {
  return Object.hasOwn(words, key) ? words[key] : undefined;
}

/** Such as "skill edit from Claude Code". */
export function actionAndOrigin(config: Config, change: Change): string {
  const origin = originWords(config, originsOf(change));
  return actionWords(change) + (origin && ` from ${origin}`);
}

/** Its skill's name, and where that lies if the name alone does not tell. */
export function subjectOf(change: Change, nameLength = 80): string {
  const others = movesIn(change.edit).length - 1;
  const more = others > 0 ? ` and ${others} more` : "";
  return visible(change.skillName, nameLength) + more + whereItLies(change.store, fileOfChange(change));
}

/** Empty where it only repeats the action, as the one that is derived for a new skill does. */
export function summaryWords(change: Change, length: number): string {
  return [actionWords(change), `removal of the ${nounOfChange(change)}`].includes(change.summary)
    ? ""
    : visible(change.summary, length);
}

/** A change in a list in chat. Each part is cut by itself, so the origin always shows. */
export function chatLine(config: Config, change: Change, summaryLength = 120): string {
  const summary = summaryWords(change, summaryLength);
  return `${subjectOf(change)}${summary && ` — ${summary}`} (${actionAndOrigin(config, change)})`;
}

/** `[patch] name — summary (origin)`, in the words that rules and scripts use. */
export function listLine(change: Change, summaryLength = 120): string {
  const origins = visible(originsOf(change).join(", "), 120);
  return `[${change.action}] ${subjectOf(change)} — ${visible(change.summary, summaryLength)} (${origins})`;
}

/** A change's size, and what would make a reviewer look twice, in a few words each. */
export function marksOf(change: Change, votes: number): string[] {
  const { files, notes } = change.review;
  const sum = (side: "added" | "removed") => files.reduce((total, file) => total + file[side], 0);
  const removed = files.filter(({ status }) => status === "removed").length;
  return [
    files.length > 0 && `+${sum("added")} −${sum("removed")}${files.length > 1 ? ` in ${files.length} files` : ""}`,
    change.conflict
      ? "⚠️ conflict"
      : checksWith(change.review, "failed", "error").length > 0
        ? "❌ check failed"
        : cautionAbout(change) && "⚠️ caution",
    removed > 0 && `removes ${counted(removed, "file")}`,
    ...notes.filter(({ subjects }) => subjects.length > 0).map(({ text }) => visible(text, 40).toLowerCase()),
    change.state === "pending" && votes > 0 && counted(votes, "vote"),
    isSentBack(change) && "sent back",
    change.putOffUntil !== undefined && "put off",
  ].filter((mark): mark is string => typeof mark === "string" && mark !== "");
}
