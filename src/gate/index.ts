// What can be asked of the gate. A change itself is a plain value, in changes/change.ts.
// The linter keeps all other code from importing past it, or from reaching into the ledger.

export {
  type Announcement,
  type AnnouncementKind,
  type AnnouncementQuery,
  MOST_CARDS_AT_ONCE,
} from "../ledger/announcements.js";
export type { PostedCard } from "../ledger/cards.js";
export type { Scope } from "../ledger/changes.js";
export type { Batch, CursorState, OpenQuestion, PlatformStatus } from "../ledger/chat-records.js";
export type { FollowedSkill, Outgoing, Version } from "../ledger/fleet-records.js";
export type { HistoryEvent } from "../ledger/history.js";
export { isServing, takeLock } from "../ledger/process-lock.js";
export type { Sighting } from "../ledger/source-records.js";
export { MAY_PASS_LATER, type ProposalResult, refused } from "./answers.js";
export { approvedSkill, writtenBetween } from "./approved.js";
export { scanSkill } from "./assess.js";
export { watchedSkills } from "./baseline.js";
export { allOpen, type BulkPlan, type Combined, combine, decideAll, planBulk, type Seen } from "./decide/bulk.js";
export { type ControlFact, controlSkill, type SkillControl } from "./decide/controls.js";
export { apply, discard } from "./decide/decide.js";
export {
  type Decision,
  type DecisionResult,
  type Fact,
  findChange,
  type Outcome,
  orFault,
  resultOf,
} from "./decide/deciding.js";
export { editChange, editToRevise, resolveConflict } from "./decide/edit.js";
export { type FreezeFact, freeze, unfreeze } from "./decide/freeze.js";
export { explain, withdraw } from "./decide/own-changes.js";
export { outdated, type ReviewStep, whyNot } from "./decide/refusals.js";
export { announcePutOff, putOff, sendBack, takeBackVote } from "./decide/review.js";
export { undo } from "./decide/undo.js";
export { appliedFrom, chainAfter, undoAll } from "./decide/undo-all.js";
export { disclosedDiffs, disclosureOf } from "./disclosure.js";
export { CONTENT_KEPT_DAYS, expiresAt } from "./expire.js";
export type { Gate, Store } from "./gate.js";
export { isLedgerNewer, requireKnownSchema, requireSoundLedger, stuckWrites, vanishedStores } from "./health.js";
export { historyFilters } from "./history-filters.js";
export { alertOfDeadHooks, type HookStatus } from "./hook-states.js";
export { blame } from "./library/blame.js";
export { scopeOfSkill, shownNameOf } from "./library/locate.js";
export { fileIn, readSkill, type SkillVersion } from "./library/read-skill.js";
export { type LibraryIssue, reportOnLibrary } from "./library/report.js";
export { restore } from "./library/restore.js";
export { type FoundLine, linesWith, searchHistory } from "./library/search.js";
export { allows, reread } from "./lifecycle.js";
export { catchUp, closeGate, openGate, usingGate } from "./open.js";
export type { Pause } from "./pause.js";
export type { Approvals } from "./policy/authorize.js";
export { isUngated } from "./policy/authorize.js";
export { freezesOn } from "./policy/freezes.js";
export { idleSkillGlobs, ruleHiding, unknownOrigins } from "./policy/idle-rules.js";
export { pinOn, pinRefusal } from "./policy/pins.js";
export { fitsGlobs, isAllAuto, modesOf } from "./policy/rules.js";
export { hasVoted, localActor } from "./policy/votes.js";
export type { Base } from "./propose/base.js";
export { waitingBases } from "./propose/follow-up.js";
export { storesBehind } from "./propose/links.js";
export { permitOrPropose } from "./propose/permit.js";
export { type ProposeOptions, plan } from "./propose/plan.js";
export { propose, receiptsUnder } from "./propose/propose.js";
export { atRevision, diffOf, exactDiffsOf, fileDiffsOf, getChange, listChanges, originalOf } from "./queries.js";
export { rebase } from "./rebase/rebase.js";
export { sessionWordsOf } from "./sessions.js";
export { approvalsOn, type Standing, standingOf, votersNeeded } from "./standing.js";
export { type LedgerContents, onlyInLedger, saveAllEditedCopies } from "./uninstall.js";
export { startUpkeep } from "./upkeep.js";
export { gitProblemOf } from "./write/git-queue.js";
export { isMounted, requireMounted, vanishedMessage } from "./write/mounted.js";
export { removeViews } from "./write/pending-folder.js";
export { recordWrite } from "./write/permits.js";
