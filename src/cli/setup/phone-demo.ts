import { setTimeout as sleep } from "node:timers/promises";
import { telegram } from "../../../adapters/telegram/platform.js";
import { Refusal } from "../../base/refusal.js";
import type { Destination } from "../../chat/delivery/client.js";
import { type Approver, tokensOf } from "../../config/config.js";
import { unlessRejected } from "../../config/error.js";
import { type Gate, isServing } from "../../gate/index.js";
import { loadConfig } from "../../load-config.js";
import { startGateway } from "../gateway.js";
import type { Io } from "../io.js";
import { EXIT, type Exit } from "../io.js";
import { checkBot, pairingInstructions } from "./bot.js";
import { pair } from "./pairing.js";

const LOOK_EVERY_MS = 100;
/** Three redraws at a group's pace. */
const LONGEST_REDRAW_MS = 10_000;

export async function pairPhone(
  token: string,
  io: Io,
): Promise<{ destination: Destination; approvers: Approver[] } | Refusal> {
  if (isServedWith(token)) {
    const problem = 'Your "skillgate serve" is using this bot, and the demo would cut it off. Use another bot.';
    return new Refusal("bot_in_use", problem);
  }
  const bot = await checkBot(telegram, { SKILLGATE_TELEGRAM_TOKEN: token });
  if (bot instanceof Refusal) return bot;
  const { adapter } = bot;
  const onCode = (code: string) => io.print(`${pairingInstructions(bot, code)}\n`);
  const pairing = await pair(adapter, { onCode, onProblem: io.warn });
  if (pairing instanceof Refusal) return pairing;
  const { user, place } = pairing;
  return {
    destination: { adapter, channels: [{ id: place.channel, thread: place.thread }] },
    approvers: [{ name: "you", accounts: { [adapter.platform]: [user.id] } }],
  };
}

/** The variable may have been exported for the real gateway. */
function isServedWith(token: string): boolean {
  const config = unlessRejected(() => loadConfig(undefined, { secrets: true }));
  return config !== undefined && tokensOf(config).includes(token) && isServing(config.stateDir);
}

export async function reviewOnPhone(gate: Gate, phone: Destination, signalled: Promise<void>, io: Io): Promise<Exit> {
  const { platform } = phone.adapter;
  const { changes } = gate;
  const { cards } = gate.chat;
  let isSignalled = false;
  void signalled.then(() => {
    isSignalled = true;
  });
  const hasFailed = () => gate.chat.platformStatuses.get(platform)?.state === "failed";
  const waitWhile = async (goesOn: () => boolean) => {
    while (!isSignalled && !hasFailed() && goesOn()) await sleep(LOOK_EVERY_MS);
  };

  io.print("Their cards are on the way to your phone. The demo ends when all are decided, or at Ctrl-C.");
  const stop = await startGateway(gate, [phone], { info() {}, warn: io.warn, error: io.warn });
  await waitWhile(() => changes.count() > 0);
  // The last card would otherwise keep its buttons.
  const deadline = Date.now() + LONGEST_REDRAW_MS;
  await waitWhile(() => cards.channelsWithOutdated(platform).length > 0 && Date.now() < deadline);
  await stop();
  return hasFailed() ? EXIT.refused : EXIT.done;
}
