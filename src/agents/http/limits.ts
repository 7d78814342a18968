import { createHash, timingSafeEqual } from "node:crypto";
import type { HttpConfig } from "../../config/config.js";
import type { Caller } from "../caller.js";

/** Per agent. One agent may fill a queue of the default max_pending in a single burst. */
const BURST = 10_000;
const REQUESTS_A_SECOND = 200;
const REQUESTS_AT_ONCE = 1000;

/** Of all agents together. With one for each agent, a stalled upload holds up only its own. */
const LARGE_BODIES_AT_ONCE = 4;

/** Of all agents together, and again one for each. */
const GITS_AT_ONCE = 16;

/** Lets a number of holders in at once. The rest wait in the order in which they came. */
class Turns {
  #free: number;
  readonly #waiting: (() => void)[] = [];

  constructor(atOnce: number) {
    this.#free = atOnce;
  }

  async take(): Promise<void> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  give(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#free++;
  }
}

const largeBodies = new Turns(LARGE_BODIES_AT_ONCE);
const gits = new Turns(GITS_AT_ONCE);

/** One request's share of the server, from its admission to its answer. */
export interface Admission {
  /** Resolves when there is room in memory for a large body. */
  roomForLargeBody(): Promise<void>;
  /** Resolves when it may start git. */
  roomForGit(): Promise<void>;
  end(): void;
}

/** What one agent may still ask of the server. */
class Allowance {
  #left = BURST;
  #countedAt = performance.now();
  #running = 0;
  readonly #largeBody = new Turns(1);
  readonly #git = new Turns(1);

  /** Gives the limit that was reached, in words, when the request must be turned away. */
  admit(): Admission | string {
    const now = performance.now();
    this.#left = Math.min(BURST, this.#left + ((now - this.#countedAt) / 1000) * REQUESTS_A_SECOND);
    this.#countedAt = now;
    if (this.#left < 1) return `${REQUESTS_A_SECOND} requests a second, after a burst of ${BURST}`;
    if (this.#running >= REQUESTS_AT_ONCE) return `${REQUESTS_AT_ONCE} requests at once`;
    this.#left--;
    this.#running++;

    const held: Turns[] = [];
    const take = async (...all: Turns[]) => {
      for (const turns of all.filter((each) => !held.includes(each))) {
        await turns.take();
        held.push(turns);
      }
    };
    return {
      roomForLargeBody: () => take(this.#largeBody, largeBodies),
      roomForGit: () => take(this.#git, gits),
      end: () => {
        this.#running--;
        for (const turns of held) turns.give();
      },
    };
  }
}

interface Agent {
  caller: Caller;
  allowance: Allowance;
}

const digestOf = (token: string) => createHash("sha256").update(token).digest();

export type AgentLookup = (authorization?: string) => Agent | undefined;

/**
 * Returns the look-up of an agent by a request's Authorization header, among those that are configured at that moment.
 */
export function agentsByToken(configured: () => HttpConfig["agents"]): AgentLookup {
  // By name, so that a reload refills nobody's allowance.
  const allowances = new Map<string, Allowance>();
  return (authorization = "") => {
    const sent = /^Bearer +(\S.*)$/i.exec(authorization)?.[1];
    if (!sent) return undefined;
    // Digests are of one length, and every one is compared, so the time taken says nothing of any token.
    const given = digestOf(sent);
    // A header loses the white space around it, and a token from a file often ends in a line break.
    const isGiven = (token: string) => timingSafeEqual(digestOf(token.trim()), given);
    const [agent] = configured().filter(({ tokens }) => tokens.filter(isGiven).length > 0);
    if (!agent) return undefined;
    const { name, store, stores } = agent;
    const allowance = allowances.get(name) ?? new Allowance();
    allowances.set(name, allowance);
    return { caller: { origin: `http:${name}`, store, reach: stores, seesOnlyItsOwn: true }, allowance };
  };
}
