import { repositoryAround } from "./agents/coverage/projects.js";
import type { Host } from "./agents/hosts/host.js";
import { headingsFor } from "./agents/states.js";
import { DAY_MS } from "./base/time.js";
import type { Change } from "./changes/change.js";
import { fileOfChange, isSentBack, nounOfChange } from "./changes/change.js";
import { visible, whereItLies } from "./chat/text.js";
import { changeNoun, pendingTitle } from "./chat/wording.js";
import { type Gate, listChanges, type Scope, type Store, storesBehind } from "./gate/index.js";
import type { Noun } from "./skills/kinds.js";
import { realPathOr } from "./skills/links.js";
import { pathWithin } from "./skills/paths.js";

const LATELY_MS = 7 * DAY_MS;
const MOST_BRIEFED = 10;
const MOST_CHECKED = 200;

/** For an agent with a hook, which hears of its own changes, but not of those to projects that it is not working in. */
export function sessionBriefing(gate: Gate, host: Host, cwd: string): Promise<string> {
  const here = realPathOr(cwd);
  const workTree = repositoryAround(here)[0];
  const isHere = (dir: string) =>
    workTree === undefined
      ? pathWithin(dir, here) !== undefined
      : pathWithin(workTree, dir) !== undefined && repositoryAround(dir)[0] === workTree;
  const { stores } = gate;
  const inSight = stores.filter(({ project }) => !project || isHere(project.dir));
  const ownDirs = host.skillsDirs.map((dir) => gate.storeHolding(dir)?.store);
  const loaded =
    inSight.length === stores.length ? [] : inSight.filter((store) => store.project || ownDirs.includes(store));
  const names = [...inSight.map(({ name }) => name), ...loaded.flatMap((store) => storesBehind(gate, store))];
  return modelBriefing(gate, { origin: host.name, stores: names });
}

/** What a model is told as a session starts. It is new in every session, so it hears of the whole week. */
export async function modelBriefing(gate: Gate, scope: Scope): Promise<string> {
  const { total, changes: waiting } = await listChanges(gate, { ...scope, limit: MOST_CHECKED });
  const under = (heading: keyof ReturnType<typeof headingsFor>, changes: Change[], unlisted = 0) =>
    sectionOn(headingsFor(nounOf(changes))[heading], changes, changes.length + unlisted);
  // Drift waits for a person too, but is live meanwhile.
  const proposed = waiting.filter((change) => change.kind === "proposal" && !isSentBack(change));
  const inState = (wanted: Change["state"]) => proposed.filter(({ state }) => state === wanted);
  return [
    ...under("sentBack", waiting.filter(isSentBack)),
    ...under("pending", inState("pending"), total - waiting.length),
    ...under("conflict", inState("conflict")),
    ...under("turnedDown", turnedDownLately(gate, scope)),
    ...section(headingsFor(undefined).edited, editedLately(gate, scope)),
  ].join("\n");
}

/** Undefined for changes of several kinds. */
function nounOf(changes: Change[]): Noun | undefined {
  const [noun, another] = new Set(changes.map(nounOfChange));
  return another ? undefined : noun;
}

/** What the user of an agent with a plugin is told as a session starts. They hear of each decision once. */
export async function userBriefing(gate: Gate, store: Store, stores: string[]): Promise<string> {
  const told = gate.agents.hermesTold;
  const toldAt = told.get(store.id) ?? 0;
  const news = turnedDownLately(gate, { stores }).filter(({ since }) => since > toldAt);
  const [latest] = news;
  if (latest) await gate.transaction(() => told.set(store.id, latest.since));
  const total = gate.changes.count({ stores });
  const waiting = gate.changes.list({ stores, limit: MOST_CHECKED });
  const that = (were: string, changes: Change[]) => sectionOn(`These ${changeNoun(changes)}s were ${were}:`, changes);
  return [
    ...(total > 0 ? [`${pendingTitle(total, waiting)}. /skill-review lists ${total === 1 ? "it" : "them"}.`] : []),
    ...that("sent back", waiting.filter(isSentBack)),
    ...that("turned down", news),
  ].join("\n");
}

function turnedDownLately(gate: Gate, scope: Scope): Change[] {
  return gate.changes.closedSince(Date.now() - LATELY_MS, -1, scope).filter(wasTurnedDown);
}

/** A note quotes the skill, so it is given only once those lines are approved. */
function editedLately(gate: Gate, scope: Scope): string[] {
  const applied = gate.changes
    .closedSince(Date.now() - LATELY_MS, -1, scope)
    .filter(({ state }) => state === "applied");
  const lines = applied.flatMap((change) => {
    const { id, skillName, store, revisions } = change;
    const note = revisions.flatMap((revision) => revision.note ?? []).join(" ");
    return note
      ? `${id} ${visible(skillName, 80)}${whereItLies(store, fileOfChange(change))}: ${visible(note, 500)}`
      : [];
  });
  return listOf(lines.slice(0, MOST_BRIEFED), lines.length);
}

/** An agent learns of a refusal at once, unless its call lay in Hermes' queue. */
function wasTurnedDown({ kind, state, cause, original }: Change): boolean {
  if (kind === "control" || cause || (kind === "drift" && state === "expired")) return false;
  return ["discarded", "expired", "undone"].includes(state) || (state === "refused" && original !== undefined);
}

/** Holds none of the change's own text: what nobody has approved must not reach the model this way. */
function fateOf(change: Change): string {
  const { id, action, store, skillName, state, decision, code, sendBack } = change;
  const subject = `${id} [${action}] ${visible(skillName, 80)}${whereItLies(store, fileOfChange(change))}`;
  if (sendBack && isSentBack(change))
    return `${subject}: sent back by ${visible(sendBack.by.name, 80)} (${visible(sendBack.reason, 1000)})`;
  const by = state === "discarded" || state === "undone" ? ` by ${visible(decision?.by.name ?? "", 80)}` : "";
  const reason = state === "refused" ? code : state === "expired" ? "nobody reviewed it in time" : decision?.reason;
  return `${subject}: ${state}${by}${reason ? ` (${visible(reason)})` : ""}`;
}

function sectionOn(heading: string, changes: Change[], total = changes.length): string[] {
  return section(heading, listOf(changes.slice(0, MOST_BRIEFED).map(fateOf), total));
}

export function listOf(lines: string[], total: number): string[] {
  return [...lines, ...(total > lines.length ? [`and ${total - lines.length} more`] : [])].map((line) => `- ${line}`);
}

function section(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? [heading, ...lines] : [];
}
