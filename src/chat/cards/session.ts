import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import type { CommandResult, SessionCommand } from "../../changes/session.js";
import { type Gate, sessionWordsOf } from "../../gate/index.js";
import type { Line } from "../adapter.js";
import type { Audience } from "../audience.js";
import { literal } from "../text.js";
import { list, type Part } from "./card.js";

export interface SessionOptions {
  /** Without one, nothing is quoted. */
  audience?: Audience | undefined;
  /** Also on the short card of a change that is closed. */
  withSession?: boolean | undefined;
}

/** A mark and what follows the command, in the order in which a reviewer would regret missing them. */
const RESULTS: Record<CommandResult, [string, string]> = {
  failed: ["✗", " failed"],
  not_run: ["?", " was not run"],
  ran: ["•", " ran, outcome unknown"],
  succeeded: ["✓", ""],
};

/** Where the change came from, what was said there, and how the commands that it adds ended. */
export function sessionParts(gate: Gate, change: Change, audience?: Audience): Part[] {
  const { session } = change;
  const words = audience?.seesPersonal ? sessionWordsOf(gate, change) : undefined;
  const commands = commandsOf(change);
  const quote = (who: string, text?: string): Part =>
    text !== undefined && list([text], { most: 1, priority: "minor" }, () => [[{ strong: who }, " ", literal(text)]]);
  const title = session && gate.config.agentTitles.get(session.agent);
  const where = session?.project ? [", in ", literal(session.project, 60)] : [];
  // The card has said already whom the change is from.
  const isOrigin = title === gate.config.agentTitles.get(change.origin);
  const hasNews = where.length > 0 || (!isOrigin && (words !== undefined || commands.length > 0));
  return [
    session && hasNews && [title ?? literal(session.agent, 40), ...where],
    quote("You:", words?.userSaid),
    quote("Agent:", words?.agentSaid),
    commands.length > 0 && commandLine(commands, Boolean(change.failedCommands)),
  ];
}

/** For changes that are shown as one. Where their sessions differ about a command, the worst result stands. */
export function combinedCommandsPart(changes: readonly Change[]): Part {
  const all = worstFirst(changes.flatMap(commandsOf));
  const distinct = all.filter((entry) => entry === all.find(({ command }) => command === entry.command));
  return distinct.length > 0 && commandLine(distinct, false);
}

/** For the question that Apply asks. */
export function failedCommandsPart({ failedCommands = [] }: Change): Part {
  return list(failedCommands, { most: 3, priority: "vital" }, (shown) =>
    shown.map((command) => [{ strong: "⚠️ Only ever failed:" }, " ", literal(command, 200)]),
  );
}

/** With those that failed in the session of an earlier revision. */
function commandsOf({ session, failedCommands = [] }: Change): SessionCommand[] {
  const others = session?.commands?.filter(({ command }) => !failedCommands.includes(command)) ?? [];
  return worstFirst([...failedCommands.map((command) => ({ command, result: "failed" as const })), ...others]);
}

function worstFirst(commands: SessionCommand[]): SessionCommand[] {
  return Object.keys(RESULTS).flatMap((wanted) => commands.filter(({ result }) => result === wanted));
}

function commandLine(commands: SessionCommand[], isCaution: boolean): Part {
  const rest = (count: number): Line => [`and ${counted(count, "more command")}`];
  return list(commands, { most: 6, priority: isCaution ? "vital" : "normal", rest }, (shown) => [
    shown.flatMap(({ command, result }, index) => {
      const [mark, ending] = RESULTS[result];
      return [`${index > 0 ? " · " : ""}${mark} `, literal(command, 100), ...(ending ? [ending] : [])];
    }),
  ]);
}
