import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { withTilde } from "../base/home.js";
import { isOpen } from "../changes/change.js";
import { putRequest } from "../changes/request.js";
import type { FollowedSkill, Gate } from "../gate/index.js";
import { SKILL_FILE, type SkillFiles } from "../skills/files.js";
import { saveFile } from "../skills/write.js";
import type { Client } from "./client.js";
import { type FollowedFolder, isEdited } from "./followed-folder.js";
import { sameVersion, versionOf } from "./versions.js";

/** Refusals that are a decision. After any other the edit stays, for its author to mend. */
const TURNED_DOWN = ["pinned", "dangerous", "discarded_before"];
/** The change that it was to revise has closed, or is not known there. */
const NOT_REVISABLE = ["not_found", "already_decided", "expired", "not_allowed"];

export interface Verdict {
  folder: string;
  isApplied: boolean;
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
    const { outbox, following } = this.#gate.fleet;
    for await (const [folder, files] of this.#folder.touched(atRest)) {
      const { edit, ...skill } = this.#folder.skill(folder);
      const version = versionOf(files);
      const answer = this.#answerTo(edit);
      const isOutdated = answer?.status === "refused" && NOT_REVISABLE.includes(answer.code);
      if (edit && sameVersion(edit.version, version) && !isOutdated) continue;

      const { revises, base = skill.next?.base ?? following.get("")?.commit } = await this.#after(folder, edit);
      const isNew = isEdited(skill, version);
      if (revises && !isNew) await this.#client.withdraw(revises);
      await this.#gate.transaction(() => {
        if (edit && (revises || !answer?.success)) outbox.delete(edit.key);
        if (!isNew) return this.#folder.save(folder, skill);
        const key = randomUUID();
        outbox.set(key, { request: { ...requestFor(folder, files), base, revises } });
        const revisions = revises && edit ? edit.revisions + Number(answer?.success === true) : 1;
        this.#folder.save(folder, { ...skill, edit: { version, key, revisions } });
      });
    }
  }

  /** Asks the gateway which edits have been decided. */
  async verdicts(): Promise<Verdict[]> {
    const verdicts: Verdict[] = [];
    for (const [folder, skill] of this.#folder.unsettled()) {
      const answer = this.#answerTo(skill.edit);
      if (answer?.status === "refused" && !TURNED_DOWN.includes(answer.code)) {
        this.#gate.warn(`Your edit of ${folder} was refused, so mend it or take it back. ${answer.error}`);
      } else if (answer?.status === "pending") {
        const state = (await this.#client.change(answer.id))?.state;
        if (state && !isOpen(state)) verdicts.push({ folder, isApplied: state === "applied" });
      } else if (answer) verdicts.push({ folder, isApplied: answer.status === "applied" });
    }
    return verdicts;
  }

  /** Lets the approved version take the place of each. That has to be fetched after the verdict was given. */
  async release(verdicts: Verdict[]): Promise<void> {
    for (const { folder, isApplied } of verdicts) {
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
        this.notices.push(`Your edit of ${folder} was not applied, so the approved version takes its place.${where}`);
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
  ): Promise<{ revises?: string | undefined; base?: object | undefined }> {
    const { request, reply } = (edit && this.#gate.fleet.outbox.get(edit.key)) || {};
    const sent: { revises?: string; base?: string | object; files?: object } = request ?? {};
    const id = reply?.answer.success && "id" in reply.answer ? reply.answer.id : sent.revises;
    const change = id ? await this.#client.change(id) : undefined;
    if (reply?.answer.success && (change?.state === "applied" || change?.state === "undone"))
      return { base: { [folder]: sent.files ?? {} } };
    const byAgents = change?.revisions?.filter(({ via }) => via === "agent").length ?? Number.POSITIVE_INFINITY;
    const isAlone = edit && change && isOpen(change.state) && byAgents <= edit.revisions;
    return { revises: isAlone ? id : undefined, base: typeof sent.base === "object" ? sent.base : undefined };
  }
}

function requestFor(folder: string, files: SkillFiles): object {
  const [name, summary] = [`./${folder}`, "Edited by hand"];
  return files.has(SKILL_FILE) ? { ...putRequest(name, files), summary } : { action: "delete", name, summary };
}
