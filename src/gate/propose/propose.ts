import { Refusal } from "../../base/refusal.js";
import { type Change, isEditedByReviewer, isOpen } from "../../changes/change.js";
import { isSameSession, sessionKey } from "../../changes/session.js";
import { originsOf } from "../../changes/summary.js";
import { sectionNameOf } from "../../config/store.js";
import { branchAt } from "../../git/head.js";
import { mapEdit, nameOf, refOf } from "../../skills/edit.js";
import * as answers from "../answers.js";
import type { Assessment } from "../assess.js";
import { comparisonWith } from "../comparison.js";
import type { Gate, Store } from "../gate.js";
import { addChange, type NewChange, transition } from "../lifecycle.js";
import { actionOf, distinctEffects } from "../policy/effects.js";
import { freezeRefusal } from "../policy/freezes.js";
import { pinRefusal } from "../policy/pins.js";
import { isUpToDate } from "../rebase/onto-live.js";
import { saveRebased } from "../rebase/rebase.js";
import type { SessionReading } from "../sessions.js";
import { keepWords, readSession, sessionDetails } from "../sessions.js";
import { admitAuto } from "../write/admit.js";
import { carryOut, exclusive } from "../write/journal.js";
import { rememberMounted } from "../write/mounted.js";
import { type Plan, type ProposeOptions, plan } from "./plan.js";
import { discardedRepeat, resentRequest, waitingRepeat } from "./repeats.js";
import { retitled } from "./title.js";
import { isSourceNews, upstreamDetails, waitingFrom } from "./upstream.js";

type ProposalResult = answers.ProposalResult;

const MOST_TRIES = 100;

export function receiptsUnder(gate: Gate, prefix: string): string[] {
  return gate.ledger.receipts.keys(prefix);
}

/** Takes a request as it came, valid or not. It returns at once: nothing here waits for a person. */
export async function propose(gate: Gate, input: unknown, options: ProposeOptions): Promise<ProposalResult> {
  const store = gate.store(options.store);
  if (store instanceof Refusal) return answers.refused(store);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const answer = await enact(gate, await plan(gate, store, input, options), options);
    if (answer) return answer;
  }
  return answers.refused(
    new Refusal("busy", "The skill kept changing while this request was read. Try again in a moment."),
  );
}

/** Undefined when the store or the ledger has moved since the plan was made. */
export async function enact(gate: Gate, planned: Plan, options: ProposeOptions): Promise<ProposalResult | undefined> {
  const { receipt } = options;
  const { store } = planned;
  const isKept = planned.course === "hold" || planned.course === "apply";
  const reading = await readSession(store, options.session, isKept ? planned.assessment : undefined);
  const proposal = new Proposal(gate, store, planned, options, reading);
  const answer = await exclusive(gate, () => {
    const earlier = receipt === undefined ? undefined : gate.ledger.receipts.get(receipt);
    if (earlier) return asItStands(gate, earlier);
    if (proposal.isOvertaken()) return undefined;
    rememberMounted(gate, store);
    const answer = proposal.record();
    const mayPassLater = !answer.success && answer.code === "queue_full";
    if (receipt !== undefined && !mayPassLater) gate.ledger.receipts.set(receipt, answer);
    return answer;
  });
  if (proposal.toApply) await carryOut(gate, proposal.toApply);
  return answer;
}

/** "Applied" is put on a receipt before the files are written, and writing can fail. */
function asItStands(gate: Gate, answer: ProposalResult): ProposalResult {
  const change = answer.status === "applied" ? gate.ledger.changes.byId(answer.id) : undefined;
  return change && isOpen(change.state) ? answers.pending(change, "repeat") : answer;
}

/** Puts one plan into the ledger, within a transaction. */
class Proposal {
  toApply: Change | undefined;
  readonly #gate: Gate;
  readonly #store: Store;
  readonly #plan: Plan;
  readonly #options: ProposeOptions;
  readonly #reading: SessionReading | undefined;

  constructor(gate: Gate, store: Store, planned: Plan, options: ProposeOptions, reading?: SessionReading) {
    this.#gate = gate;
    this.#store = store;
    this.#plan = planned;
    this.#options = options;
    this.#reading = reading;
  }

  isOvertaken(): boolean {
    const { course, placed, effects } = this.#plan;
    if (!placed || course === "suppress" || course === "refuse") return false;
    const needsNobody = course === "apply" || this.#plan.appliesWhenChecked;
    if (needsNobody && freezeRefusal(this.#gate, this.#store)) return true;
    if (placed.base && !this.#gate.ledger.changes.isCurrent(placed.base)) return true;
    if (placed.edit.length > 0 && !this.#options.wasReviewed && pinRefusal(this.#gate, this.#store, effects))
      return true;
    const source = this.#options.upstream?.source;
    if (source && waitingFrom(this.#gate, this.#store, effects[0]?.folder ?? "", source)?.id !== placed.base?.id)
      return true;
    return !placed.merge?.conflict && !isUpToDate(this.#store, mapEdit(placed.edit, refOf));
  }

  record(): ProposalResult {
    const { course, refusal, placed, assessment, requestKey } = this.#plan;
    const [gate, store] = [this.#gate, this.#store];
    if (course === "suppress") {
      const suppressedBy = `${sectionNameOf(store)}.${store.mode === "readonly" ? "evolution_mode" : "rules: mode"}=readonly`;
      const change = this.#add({ state: "suppressed", reason: refusal?.error, suppressedBy });
      gate.ledger.announcements.add("suppressed", change, change.skillName);
      return answers.suppressed(change);
    }
    // Sent again, a follow-up would no longer find its text, or would be made twice.
    const mayBeResent = requestKey && course !== "apply" && refusal?.code !== "pinned";
    const resent = mayBeResent && resentRequest(gate, store, requestKey);
    // Nor is it to become a second change, with what a reviewer has since edited out of the first.
    if (resent && (!placed || placed.base || isEditedByReviewer(resent))) return answers.pending(resent, "repeat");
    if (refusal || !placed || !assessment) return this.#refuse(refusal ?? new Refusal("invalid_request", ""));
    if (placed.edit.length === 0) return this.#nothingLeft(placed.base);
    if (course === "apply") return this.#apply();

    const repeat = waitingRepeat(gate, store, assessment);
    if (repeat) return answers.pending(repeat, "repeat");
    const turnedDown = !this.#plan.effects.some(({ byPerson }) => byPerson) && discardedRepeat(gate, store, assessment);
    if (turnedDown) return this.#refuse(turnedDown);
    return placed.base ? this.#fold(placed.base, assessment) : this.#hold();
  }

  #apply(): ProposalResult {
    const [gate, store, change] = [this.#gate, this.#store, this.#add()];
    if (admitAuto(gate, store, change)) {
      // What has changed since the plan was made is for a person to look at.
      this.#announce(change);
      return answers.pending(change, "new");
    }
    this.toApply = change;
    return answers.applied(change);
  }

  #hold(): ProposalResult {
    const { name, maxPending } = this.#store;
    if (this.#gate.ledger.changes.count({ stores: [name] }) >= maxPending) {
      // Not recorded: a flood that has filled the queue should not go on to fill the history.
      const error = `${maxPending} changes are waiting already, which is this store's max_pending. Nothing was saved. Try again once a person has reviewed them.`;
      return answers.refused(new Refusal("queue_full", error));
    }
    const change = this.#withConflict(this.#add());
    this.#announce(change);
    return answers.pending(change, "new");
  }

  #fold(base: Change, assessment: Assessment): ProposalResult {
    const { summary, titles, requestKey, doubt } = this.#plan;
    const { sendBack } = base;
    const kept = this.#plan.placed?.replacesBase ? undefined : base;
    const effects = distinctEffects([...(kept?.effects ?? []), ...this.#plan.effects]);
    const edit = assessment.edit.map((skill) => ({
      ...skill,
      underHostRules: skill.underHostRules ?? wasUnderHostRules(base, skill.folder, this.#plan),
    }));
    const revised = transition(this.#gate, base, "revise", {
      by: this.#actor(),
      reason: summary,
      assessment: { ...assessment, edit },
      details: {
        action: actionOf(effects),
        skillName: nameOf(edit[0]?.folder ?? base.skillName),
        ...(kept ? retitled(this.#gate, kept, edit, titles) : { summary, titles }),
        effects,
        proposed: undefined,
        rebasedOn: undefined,
        request: requestKey,
        ...sessionDetails(this.#reading, base),
        // A session can last for weeks, and what it has just written is not to expire with its first write.
        ...(isSameSession(base.session, this.#options.session) && { since: Date.now() }),
        appliesWhenChecked: this.#plan.appliesWhenChecked,
        doubt: kept?.doubt ?? doubt,
        ...(!kept && { branch: this.#branch(), otherBranch: undefined }),
        sendBack: sendBack && { ...sendBack, isAnswered: true },
        comparison: sendBack && comparisonWith(this.#gate, base, sendBack.revision, edit),
        unmergedEdit: this.#plan.placed?.unmergedEdit,
        ...this.#upstreamDetails(),
      },
    });
    keepWords(this.#gate, revised, this.#reading, base);
    const change = this.#withConflict(revised);
    this.#announce(change);
    return kept ? answers.pending(change, "folded") : answers.replaced(base, change);
  }

  #withConflict(change: Change): Change {
    const { conflict, stamp = "" } = this.#plan.placed?.merge ?? {};
    return conflict ? saveRebased(this.#gate, change, { result: conflict, stamp }) : change;
  }

  #upstreamDetails() {
    return upstreamDetails(this.#gate, this.#options.upstream, this.#plan.placed?.merge);
  }

  #nothingLeft(base: Change | undefined): ProposalResult {
    const { queued, upstream } = this.#options;
    // Every queue record is accounted for, even one that changes nothing.
    if (!base && (queued || isSourceNews(upstream)))
      this.#add({ state: "applied", reason: "The store already holds this change." });
    if (!base) return answers.unchanged();
    if (!upstream && originsOf(base).some((origin) => origin !== this.#options.origin)) {
      const error = `This would cancel change ${base.id}, which came by another way in, and only a person may discard that. The live store is as you want it already.`;
      return this.#refuse(new Refusal("not_allowed", error));
    }
    const reason = upstream ? "Upstream no longer differs from the skill." : "A follow-up took all of it back.";
    transition(this.#gate, base, "withdraw", { by: this.#actor(), reason });
    return answers.withdrawn(base);
  }

  #refuse(refusal: Refusal): ProposalResult {
    const change = this.#add({ state: "refused", reason: refusal.error, code: refusal.code });
    if (refusal.code === "dangerous") this.#gate.ledger.announcements.add("blocked", change, change.skillName);
    return answers.refused(refusal, change);
  }

  #announce(change: Change): void {
    const { changes, announcements } = this.#gate.ledger;
    const { session } = this.#options;
    for (const key of [change.review.linesKey, this.#plan.requestKey, session && sessionKey(session)])
      if (key) changes.remember(key, change);
    if (change.appliesWhenChecked) return;
    announcements.add((this.#options.inDigest ?? this.#options.queued?.backlog) ? "digest" : "card", change);
  }

  #add(closed?: NonNullable<NewChange["closed"]>): Change {
    const { effects, summary, assessment, doubt } = this.#plan;
    const { origin, queued } = this.#options;
    const fields = { kind: "proposal" as const, origin, by: this.#actor(), effects, summary, assessment };
    const rest = closed
      ? { closed: { ...closed, original: queued?.original } }
      : {
          details: {
            doubt,
            ownFiles: this.#options.ownFiles,
            branch: this.#branch(),
            request: this.#plan.requestKey,
            appliesWhenChecked: this.#plan.appliesWhenChecked,
          },
          isWrittenAtOnce: this.#plan.course === "apply",
        };
    const details = {
      titles: this.#plan.titles,
      ...sessionDetails(this.#reading),
      ...rest.details,
      ...this.#upstreamDetails(),
    };
    const change = addChange(this.#gate, this.#store, { ...fields, ...rest, details });
    keepWords(this.#gate, change, this.#reading);
    return change;
  }

  #branch(): string | undefined {
    return branchAt(this.#store.skills.gitFolderOf(this.#plan.placed?.edit[0]?.folder ?? ""));
  }

  #actor() {
    const { person, upstream, origin, queued } = this.#options;
    return person ?? upstream?.by ?? { name: origin, via: queued ? "queue" : "agent" };
  }
}

function wasUnderHostRules(base: Change, folder: string, planned: Plan): boolean | undefined {
  const isPut = planned.effects.some((effect) => effect.folder === folder && effect.action === "put");
  return isPut ? undefined : base.edit.find((skill) => nameOf(skill.folder) === nameOf(folder))?.underHostRules;
}
