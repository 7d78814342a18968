import { attempt } from "../base/fault.js";
import { Refusal } from "../base/refusal.js";
import { shortened } from "../base/text.js";
import type { Change } from "../changes/change.js";
import type { FileDiff } from "../changes/diff.js";
import type { SessionSource, SessionWords, TriedCommand } from "../changes/session.js";
import { isSameSession } from "../changes/session.js";
import { commandsAddedBy, shownCommand, triedIn, withinBound } from "../checks/commands/added.js";
import { maskSecrets } from "../guard/mask.js";
import type { Assessment } from "./assess.js";
import type { Gate, Store } from "./gate.js";

// What a change keeps of the session behind it. The agent's own user could edit a transcript, so this approves nothing.

/** Worked out before the lock is taken. */
export interface SessionReading {
  source: SessionSource;
  commands: TriedCommand[];
  words?: SessionWords | undefined;
}

type SessionDetails = Pick<Change, "session" | "failedCommands">;

const LONGEST_QUOTE = 300;
/** Half a secret is no longer recognised, so more is masked than is kept. */
const LONGEST_MASKED = 10_000;

/** Without an assessment nothing is held or recorded, and the transcript is left alone. */
export async function readSession(
  store: Store,
  source: SessionSource | undefined,
  assessment: Assessment | undefined,
): Promise<SessionReading | undefined> {
  if (!source || !assessment) return source && { source, commands: [] };
  const transcript = await source.read?.();
  const diffs = shownDiffs(assessment);
  if (!transcript) return { source, commands: source.reported?.filter(isAddedBy(diffs)) ?? [] };
  const words = { userSaid: quoteOf(transcript.userSaid), agentSaid: quoteOf(transcript.agentSaid) };
  const hasWords = store.quotesSessions && (words.userSaid || words.agentSaid);
  const commands = attempt(() => triedIn(transcript, commandsAddedBy(diffs)), []);
  return { source, commands, words: hasWords ? words : undefined };
}

/** For a new change, or for the next revision of `base`. A failure stays a caution until a session has seen it work. */
export function sessionDetails(reading: SessionReading | undefined, base?: Change): SessionDetails {
  const { source, commands: now = [] } = reading ?? {};
  const earlier = isSameSession(source, base?.session) ? (base?.session?.commands ?? []) : [];
  const resultNow = (command: string) => now.find((each) => each.command === command)?.result;
  // A transcript that has since grown too long to read whole says nothing of what an earlier reading saw.
  const commands = withinBound([...earlier.filter(({ command }) => !resultNow(command)), ...now]);
  const failed = new Set([
    ...(base?.failedCommands ?? []).filter((command) => resultNow(command) !== "succeeded"),
    ...now.filter(({ onlyFailed }) => onlyFailed).map(({ command }) => command),
  ]);
  return {
    session: source && {
      agent: source.agent,
      id: source.id,
      project: source.project,
      commands: commands.map(({ command, result }) => ({ command, result })),
    },
    failedCommands: failed.size > 0 ? [...failed] : undefined,
  };
}

/** After a follow-up, a reviewer's edit or a merge: without the commands that the change no longer adds. */
export function sessionDetailsAfter({ session, failedCommands }: Change, assessment: Assessment): SessionDetails {
  if (!session?.commands?.length && !failedCommands) return {};
  const isAdded = isAddedBy(shownDiffs(assessment));
  const failed = failedCommands?.filter((command) => isAdded({ command }));
  return {
    session: session && { ...session, commands: session.commands?.filter(isAdded) },
    failedCommands: failed?.length ? failed : undefined,
  };
}

/** Within the transaction that records the request. An earlier session's words do not explain this one's write. */
export function keepWords({ ledger }: Gate, change: Change, reading: SessionReading | undefined, base?: Change): void {
  if (reading?.words) ledger.sessionWords.set(change.id, reading.words);
  else if (base && !isSameSession(reading?.source, base.session)) ledger.sessionWords.delete(change.id);
}

/** Personal, and so only for a private chat or a person's own shell. */
export function sessionWordsOf(gate: Gate, change: Change): SessionWords | undefined {
  const store = gate.storeOf(change);
  return store instanceof Refusal || !store.quotesSessions ? undefined : gate.ledger.sessionWords.get(change.id);
}

function shownDiffs({ diffs, review }: Assessment): FileDiff[] {
  return diffs.filter(({ path }) => !review.own?.includes(path));
}

function isAddedBy(diffs: readonly FileDiff[]): (entry: { command: string }) => boolean {
  const added = new Set(commandsAddedBy(diffs).map(shownCommand));
  return ({ command }) => added.has(command);
}

function quoteOf(text = ""): string | undefined {
  const line = maskSecrets(text.trim().slice(0, LONGEST_MASKED)).replace(/\s+/g, " ");
  return shortened(line, LONGEST_QUOTE).toWellFormed() || undefined;
}
