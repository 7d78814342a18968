import { messageOf } from "../base/fault.js";
import { DAY_MS } from "../base/time.js";
import { type Gate, MAY_PASS_LATER, type Outgoing, type ProposalResult } from "../gate/index.js";
import { nameOf } from "../skills/edit.js";
import { namesIn } from "./base.js";
import { type Client, RESENDS_HEADER, Unreachable } from "./client.js";

const KEPT_MS = 7 * DAY_MS;

/**
 * A follower's requests, each saved before it is sent, and always sent under the same idempotency key. A gateway that
 * has started anew may have been restored from a backup, so it is sent the last week's again, and acts on those that it
 * lacks.
 */
export class Outbox {
  readonly #gate: Gate;
  readonly #client: Client;

  constructor(gate: Gate, client: Client) {
    this.#gate = gate;
    this.#client = client;
  }

  /** For an agent that waits for the answer. Only a request that could not be sent stays here unanswered. */
  async propose(key: string, outgoing: Outgoing): Promise<ProposalResult> {
    const { outbox } = this.#gate.fleet;
    if (!outbox.get(key)) await this.#gate.transaction(() => outbox.set(key, outgoing));
    try {
      // It may build on one that is still here.
      for (const earlier of this.#due().filter((each) => each !== key)) await this.#sendOrWarn(earlier);
      const answer = await this.#send(key, outbox.get(key) ?? outgoing);
      if (!answer.success) await this.#gate.transaction(() => outbox.delete(key));
      return answer;
    } catch (error) {
      if (!(error instanceof Unreachable)) {
        await this.#gate.transaction(() => outbox.delete(key));
        throw error;
      }
      await this.#gate.transaction(() => outbox.set(key, { ...(outbox.get(key) ?? outgoing), wasQueued: true }));
      const message = `Not saved yet: the gateway at ${this.#client.url} cannot be reached, so this waits on this machine, and is sent for review at the next sync. The live skill is unchanged. Carry on, and do not send it again.`;
      return { success: true, status: "pending", staged: true, queued: true, id: key, revision: 1, message };
    }
  }

  /** Sends what is due, oldest first, and tells whether anything was. */
  async flush(): Promise<boolean> {
    const due = this.#due();
    for (const key of due) await this.#sendOrWarn(key);
    const { outbox } = this.#gate.fleet;
    const edits = this.#gate.fleet.unsettled.keys().map((folder) => this.#gate.fleet.skills.get(folder)?.edit?.key);
    const isOld = ([key, { reply }]: [string, Outgoing]) =>
      reply && Date.now() - reply.at > KEPT_MS && !edits.includes(key);
    const old = [...outbox.all()].filter(isOld);
    if (old.length > 0) await this.#gate.transaction(() => old.map(([key]) => outbox.delete(key)));
    return due.length > 0;
  }

  /** Why the gateway refused those whose agent had been told that they wait. Each is told once. */
  async lateRefusals(): Promise<string[]> {
    const { outbox } = this.#gate.fleet;
    const answered = [...outbox.all()].filter(([, { wasQueued, reply }]) => wasQueued && reply);
    if (answered.length === 0) return [];
    await this.#gate.transaction(() =>
      answered.map(([key, each]) => outbox.set(key, { ...each, wasQueued: undefined })),
    );
    return answered.flatMap(([, { request, reply }]) =>
      reply && !reply.answer.success
        ? `A change to ${namesIn(request).map(nameOf).join(", ") || "a skill"} that had waited here was refused: ${reply.answer.error}`
        : [],
    );
  }

  #due(): string[] {
    const { run } = this.#gate.fleet.following.get("") ?? {};
    const isDue = ({ reply }: Outgoing) =>
      !reply ||
      (reply.run !== run && reply.url === this.#client.url && ["pending", "applied"].includes(reply.answer.status));
    return [...this.#gate.fleet.outbox.all()].flatMap(([key, outgoing]) => (isDue(outgoing) ? key : []));
  }

  /** One request that the gateway cannot take holds up no other. */
  async #sendOrWarn(key: string): Promise<void> {
    const outgoing = this.#gate.fleet.outbox.get(key);
    try {
      if (outgoing) await this.#send(key, outgoing);
    } catch (error) {
      if (error instanceof Unreachable) throw error;
      this.#gate.warn(`A change still waits on this machine. ${messageOf(error)}`);
    }
  }

  async #send(key: string, { request, headers, reply: earlier }: Outgoing): Promise<ProposalResult> {
    const { outbox, following } = this.#gate.fleet;
    const run = following.get("")?.run ?? "";
    const resends = earlier && "id" in earlier.answer && { [RESENDS_HEADER]: earlier.answer.id };
    const answer = await this.#client.send(request, { receipt: key, headers: { ...headers, ...resends } });
    if (!answer.success && MAY_PASS_LATER.includes(answer.code)) return answer;
    await this.#gate.transaction(() => {
      const saved = outbox.get(key);
      const reply = { answer, url: this.#client.url, run, at: saved?.reply?.at ?? Date.now() };
      if (saved) outbox.set(key, { ...saved, reply });
    });
    return answer;
  }
}
