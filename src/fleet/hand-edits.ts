import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { withTilde } from "../base/home.js";
import { isOpen } from "../changes/change.js";
import { wholeSkillsRequest } from "../changes/request.js";
import type { FollowedSkill, Gate } from "../gate/index.js";
import { SKILL_FILE, type SkillFiles } from "../skills/files.js";
import type { SkillVersions } from "../skills/moves.js";
import { groupedByMove } from "../skills/moves.js";
import { saveFile } from "../skills/write.js";
import type { Client } from "./client.js";
import { type FollowedFolder, isEdited } from "./followed-folder.js";
import { sameVersion, versionOf } from "./versions.js";

/** Refusals that are a decision. After any other the edit stays, for its author to mend. */
const TURNED_DOWN = ["pinned", "dangerous", "discarded_before"];
/** The change that it was to revise has closed, or is not known there. */
const NOT_REVISABLE = ["not_found", "already_decided", "expired", "not_allowed"];

interface Sent {
  name?: string;
  revises?: string;
  base?: string | object;
  files?: object;
  operations?: Sent[];
}

export interface Verdict {
  folder: string;
  isApplied: boolean;
  reason?: string | undefined;
}

/** Edits that were made in the followed folder. Each stays there, as a proposal, until it is decided. */
export class HandEdits {
  /** What their author should know. */
  readonly notices: string[] = [];
  readonly #gate: Gate;
  readonly #folder: FollowedFolder;
  readonly #client: Client;

  constructor(gate: Gate, folder: FollowedFolder, client: Client) {
    this.#gate = gate;
    this.#folder = folder;
    this.#client = client;
  }

  /** Puts each new edit into the outbox, and withdraws one that was taken back. */
  async propose(atRest: boolean): Promise<void> {
    const fresh: SkillVersions[] = [];
    for await (const [folder, files] of this.#folder.touched(atRest)) {
      const { edit, ...skill } = this.#folder.skill(folder);
      const mayBeHalfOfMove = !edit && !skill.next && skill.held.length > 0 !== files.has(SKILL_FILE);
      if (mayBeHalfOfMove) fresh.push({ folder, before: await this.#folder.filesHeld(folder), after: files });
      else await this.#proposeEdit(folder, files);
    }
    const base = this.#gate.fleet.following.get("")?.commit;
    for (const skills of groupedByMove(fresh)) await this.#gate.transaction(() => this.#queue(skills, { base }, 1));
  }

  async #proposeEdit(folder: string, files: SkillFiles): Promise<void> {
    const { outbox, following } = this.#gate.fleet;
    const { edit, ...skill } = this.#folder.skill(folder);
    const version = versionOf(files);
    const answer = this.#answerTo(edit);
    // The other half of a move may have taken their request back.
    const isOutdated =
      (edit && !outbox.get(edit.key)) || (answer?.status === "refused" && NOT_REVISABLE.includes(answer.code));
    if (edit && sameVersion(edit.version, version) && !isOutdated) return;

    const isNew = isEdited(skill, version);
    const { revises, base = skill.next?.base ?? following.get("")?.commit } = await this.#after(folder, edit, isNew);
    if (revises && !isNew) await this.#client.withdraw(revises);
    await this.#gate.transaction(() => {
      if (edit && (revises || !answer?.success)) outbox.delete(edit.key);
      if (!isNew) return this.#folder.save(folder, skill);
      const revisions = revises && edit ? edit.revisions + Number(answer?.success === true) : 1;
      this.#queue([{ folder, after: files }], { base, revises }, revisions);
    });
  }

  /** Within a transaction. */
  #queue(skills: Omit<SkillVersions, "before">[], fields: object, revisions: number): void {
    const key = randomUUID();
    this.#gate.fleet.outbox.set(key, {
      request: { ...wholeSkillsRequest(skills), summary: "Edited by hand", ...fields },
    });
    for (const { folder, after } of skills)
      this.#folder.save(folder, { ...this.#folder.skill(folder), edit: { version: versionOf(after), key, revisions } });
  }

  /** Asks the gateway which edits have been decided. */
  async verdicts(): Promise<Verdict[]> {
    const verdicts: Verdict[] = [];
    for (const [folder, skill] of this.#folder.unsettled()) {
      const answer = this.#answerTo(skill.edit);
      if (answer?.status === "refused" && !TURNED_DOWN.includes(answer.code)) {
        this.#gate.warn(`Your edit of ${folder} was refused, so mend it or take it back. ${answer.error}`);
      } else if (answer?.status === "pending") {
        const { state, reason } = (await this.#client.change(answer.id)) ?? {};
        if (state && !isOpen(state)) verdicts.push({ folder, isApplied: state === "applied", reason });
      } else if (answer)
        verdicts.push({
          folder,
          isApplied: answer.status === "applied",
          reason: answer.success ? undefined : answer.error,
        });
    }
    return verdicts;
  }

  /** Lets the approved version take the place of each. That has to be fetched after the verdict was given. */
  async release(verdicts: Verdict[]): Promise<void> {
    for (const { folder, isApplied, reason } of verdicts) {
      const { held, next, edit } = this.#folder.skill(folder);
      const files = this.#folder.filesOf(folder);
      if (!edit || !sameVersion(edit.version, versionOf(files))) continue;
      if (!isApplied) {
        const copy = join(
          this.#gate.config.stateDir,
          "edited-copies",
          `${new Date().toISOString().replaceAll(":", "-")}`,
          folder,
        );
        for (const [path, file] of files) saveFile(join(copy, path), file);
        const where = files.size > 0 ? ` A copy of it is in ${withTilde(copy)}.` : "";
        this.notices.push(
          `Your edit of ${folder} was not applied, so the approved version takes its place.${where}${reason ? ` Reason: ${reason}` : ""}`,
        );
      }
      const approved = next ?? { version: held, base: this.#gate.fleet.following.get("")?.commit ?? "" };
      await this.#gate.transaction(() => this.#folder.save(folder, { held: edit.version, next: approved }));
    }
  }

  #answerTo(edit: FollowedSkill["edit"]) {
    return edit && this.#gate.fleet.outbox.get(edit.key)?.reply?.answer;
  }

  /**
   * How a further edit follows on this one. It revises its change, unless an agent has built on that. If this one was
   * applied meanwhile it is the base, so that its lines are not proposed again.
   */
  async #after(
    folder: string,
    edit: FollowedSkill["edit"],
    isNew: boolean,
  ): Promise<{ revises?: string | undefined; base?: object | undefined }> {
    const { request, reply } = (edit && this.#gate.fleet.outbox.get(edit.key)) || {};
    const sent: Sent = request ?? {};
    const { files = {} } = sent.operations?.find(({ name }) => name === `./${folder}`) ?? sent;
    const id = reply?.answer.success && "id" in reply.answer ? reply.answer.id : sent.revises;
    const change = id ? await this.#client.change(id) : undefined;
    if (reply?.answer.success && (change?.state === "applied" || change?.state === "undone"))
      return { base: { [folder]: files } };
    const byAgents = change?.revisions?.filter(({ via }) => via === "agent").length ?? Number.POSITIVE_INFINITY;
    const isAlone = edit && change && isOpen(change.state) && byAgents <= edit.revisions;
    // A revision of one half of a move would drop the other.
    return {
      revises: isAlone && !(isNew && sent.operations) ? id : undefined,
      base: typeof sent.base === "object" ? sent.base : undefined,
    };
  }
}
