import { quoted, Refusal } from "../base/refusal.js";
import { HOUR_MS, moment } from "../base/time.js";
import { GATE_ITSELF, isOpen } from "../changes/change.js";
import {
  type Gate,
  MOST_CARDS_AT_ONCE,
  type Pause,
  pinRefusal,
  refused,
  type Sighting,
  type Store,
} from "../gate/index.js";
import { nameOf } from "../skills/edit.js";
import { type Asker, hasBeenUsed, isPerson, noteUse } from "./asker.js";
import { type Answer, offer } from "./offer.js";
import {
  type CheckedSource,
  type SourceSurvey,
  sightingKey,
  survey,
  type Tracked,
  trackedSkills,
  VANISHED,
} from "./outdated.js";

export interface UpdateOptions {
  stores: readonly Store[];
  /** Names or paths, with `store:` before one where stores share it. None means every skill with a source. */
  skills?: readonly string[] | undefined;
  /** Skips the cool-down, for a person. */
  now?: boolean | undefined;
  pause?: Pause | undefined;
}

/** Proposes the updates that are due. A skill that is up to date gets an answer only if it was named. */
export async function update(gate: Gate, options: UpdateOptions, asker: Asker): Promise<Answer[]> {
  const { stores, skills: names = [] } = options;
  const tracked = await trackedSkills(gate, stores);
  const unknown = names.filter((name) => !tracked.some((skill) => isCalled(skill, name)));
  const chosen = tracked.filter((skill) => names.length === 0 || names.some((name) => isCalled(skill, name)));
  if (chosen.length > 0) await noteUse(gate, asker);
  const found = await survey(gate, chosen, asker);
  return [
    ...unknown.map((name) => {
      const error = `No skill ${quoted(name)} has a known source. "audit" shows which have one, and "install" gives it one.`;
      return { ...refused(new Refusal("skill_not_found", error)), skill_name: name };
    }),
    ...found.failed.flatMap(({ refusal, skills }) => skills.map((skill) => about(skill, refused(refusal)))),
    ...(await offerUpdates(gate, found, options, asker)),
  ];
}

function about({ store, folder }: Tracked, answer: Answer): Answer {
  return { ...answer, skill_name: nameOf(folder), store: store.name };
}

function isCalled({ store, folder }: Tracked, name: string): boolean {
  return [folder, nameOf(folder)].some((own) => name === own || name === `${store.name}:${own}`);
}

export async function offerUpdates(
  gate: Gate,
  { checked }: SourceSurvey,
  { skills: names = [], now = false, pause }: Omit<UpdateOptions, "stores">,
  asker: Asker,
): Promise<Answer[]> {
  const isNamed = names.length > 0;
  const plans = checked
    .filter((skill) => skill.news || isNamed || waitingUpdate(gate, skill))
    .map((skill) => ({ skill, obstacle: obstacleTo(gate, skill, asker, now && isPerson(asker)) }));
  const inDigest = plans.filter(({ obstacle }) => !obstacle).length > MOST_CARDS_AT_ONCE;
  const answers: Answer[] = [];
  for (const { skill, obstacle } of plans) {
    await pause?.();
    const answer = obstacle ?? (await offerUpdate(gate, skill, asker, inDigest));
    if (!(answer instanceof Refusal)) answers.push(about(skill, answer));
    else answers.push(about(skill, isNamed ? refused(answer) : unchanged(answer.error)));
  }
  return answers;
}

/** With no news, this takes back an update that upstream has taken back. */
async function offerUpdate(gate: Gate, skill: CheckedSource, asker: Asker, inDigest: boolean): Promise<Answer> {
  const { store, folder, repository, source, head, news } = skill;
  const version = { ...source, commit: head, tree: news?.tree ?? source.tree ?? "" };
  const answer = await offer(gate, { store, folder, repository, version, asker, inDigest });
  const offered = "id" in answer && answer.id;
  if (news && offered)
    await gate.transaction(() => gate.sources.sightings.set(sightingKey(skill), { ...news, offered }));
  return answer;
}

function waitingUpdate(gate: Gate, { store, folder, source }: Tracked) {
  return gate.changes
    .ofSkill(store.name, nameOf(folder), { open: true, limit: -1, origin: "update" })
    .find((change) => change.effects[0]?.folder === folder && change.source && change.source.ref === source.ref);
}

function unchanged(message: string): Answer {
  return { success: true, status: "unchanged", message };
}

/** Why this version is not proposed now. A refusal fails only an update that named the skill. */
function obstacleTo(
  gate: Gate,
  skill: CheckedSource,
  asker: Asker,
  skipsCooldown: boolean,
): Answer | Refusal | undefined {
  const { store, folder, news } = skill;
  if (!news) return waitingUpdate(gate, skill) ? undefined : unchanged("It is up to date.");
  if (!news.tree) return new Refusal("vanished", VANISHED);
  if (skill.isPinnedByInstaller) return new Refusal("pinned", "It is pinned in gh skill. Unpin it there first.");
  const readyAt = news.firstSeen + gate.config.sources.cooldownMs;
  const isCooling = !skipsCooldown && Date.now() < readyAt;
  const until = () => moment(Math.min(readyAt, 2.5e14), gate.config);
  return (
    pinRefusal(gate, store, [{ folder }]) ??
    earlierOffer(gate, news, asker) ??
    (isCooling ? unchanged(`Its update cools down until ${until()}. A person can skip that with --now.`) : undefined)
  );
}

function earlierOffer(gate: Gate, { offered }: Sighting, asker: Asker): Answer | Refusal | undefined {
  const change = offered === undefined ? undefined : gate.changes.byId(offered);
  if (!change) return undefined;
  const { id, state, revision, cause, contentDropped } = change;
  if (isOpen(state)) {
    const message = `Not saved yet: this update is already waiting for review, as change ${id}.`;
    return { success: true, status: "pending", staged: true, id, revision, message };
  }
  // A person may have mended what stopped it, or be unable to bring it back any other way.
  const isTurnedDown =
    state === "refused" || state === "suppressed" || contentDropped
      ? !isPerson(asker) && state !== "expired"
      : state === "undone" || (state === "discarded" && !cause);
  if (!isTurnedDown) return undefined;
  return new Refusal(
    "discarded_before",
    `This version was ${state} as change ${id}, and is not offered again until upstream changes.${isPerson(asker) ? " Undo brings that change back." : ""}`,
  );
}

const LAST_CHECK = "last-check";
const SCHEDULE: Asker = { role: "schedule", by: GATE_ITSELF };
const RETRY_AFTER_MS = HOUR_MS;

/** For `serve`: looks upstream when that is due, and proposes the updates that have cooled down. */
export async function checkSources(gate: Gate, pause: Pause): Promise<void> {
  const { isConfigured, checkEveryMs } = gate.config.sources;
  const { times, sightings } = gate.sources;
  const isDue = checkEveryMs > 0 && Math.abs(Date.now() - (times.get(LAST_CHECK) ?? 0)) >= checkEveryMs;
  if (!isDue || !(isConfigured || hasBeenUsed(gate))) return;

  const [{ sightingKey, survey, trackedSkills, VANISHED }, { offerUpdates }] = await Promise.all([
    import("./outdated.js"),
    import("./update.js"),
  ]);
  const startedAt = Date.now();
  // Should this check be cut short, the next comes neither at once nor a whole day later.
  await gate.transaction(() => times.set(LAST_CHECK, startedAt - Math.max(0, checkEveryMs - RETRY_AFTER_MS)));
  const found = await survey(gate, await trackedSkills(gate, gate.stores, pause), SCHEDULE);
  for (const { refusal } of found.failed) gate.warn(refusal.error);
  for (const answer of await offerUpdates(gate, found, { pause }, SCHEDULE)) {
    if (!answer.success) gate.warn(`The update of ${quoted(answer.skill_name ?? "")} was refused. ${answer.error}`);
  }
  for (const skill of found.checked) {
    const { store, folder, source, news } = skill;
    if (!news || news.tree || news.isTold) continue;
    await gate.alert(`The skill ${quoted(nameOf(folder))} came from ${quoted(source.url, 200)}. ${VANISHED}`, store);
    await gate.transaction(() => sightings.set(sightingKey(skill), { ...news, isTold: true }));
  }
  await gate.transaction(() => times.set(LAST_CHECK, startedAt));
}
