import { text as readText } from "node:stream/consumers";
import { chooseGateway } from "../../agents/gateway/gateway.js";
import type { HookHost } from "../../agents/hosts/host.js";
import { isUnrelatedInput, readHookInput } from "../../agents/hosts/read-call.js";
import type { HookAnswer } from "../../agents/judge/protocol.js";
import { failureAnswer, HOST_TIMEOUT_S } from "../../agents/judge/protocol.js";
import type { ToolCall } from "../../agents/judge/tool-call.js";
import { attempt, messageOf } from "../../base/fault.js";
import { ConfigError } from "../../config/error.js";
import { maskSecrets } from "../../guard/mask.js";
import type { Io } from "../io.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";

const TIME_LIMIT_S = HOST_TIMEOUT_S - 30;

/** Most hosts let the write through on any exit code but 0 and 2, so every failure here becomes an answer. */
export async function run(_: string[], options: CommonOptions & { host: HookHost }): Promise<Exit> {
  const { io, host: named, config } = options;
  const { input, call, host } = await readCall(named, io);
  // The verdict must be the same as when the entry has screened the call.
  if (attempt(() => isUnrelatedInput(input, named, config), false)) return EXIT.done;
  let exit: Exit = EXIT.done;
  let hasAnswered = false;
  const answer = (given: HookAnswer | undefined, then?: () => void) => {
    if (hasAnswered || !given) then?.();
    else {
      const text = given.kind === "brief" ? `[skillgate]\n${given.text}` : `skillgate: ${maskSecrets(given.text)}`;
      // Whoever sent an unknown event may not read this JSON, but every known host takes exit 2 for a denial.
      if (call.event === "unknown" && given.kind === "deny") {
        io.stderr.write(`${text}\n`);
        exit = EXIT.usage;
      }
      // A host that runs another's hook may expect either one's answer.
      const worded = ({ hook }: HookHost) => hook[given.kind]?.(text, given.hasNewSkills);
      io.stdout.write(`${JSON.stringify({ ...worded(named), ...worded(host) })}\n`, then);
    }
    hasAnswered = true;
  };
  const giveUp = (error: unknown) => answer(failureAnswer(call, error), () => process.exit(exit));
  process.on("uncaughtException", giveUp);
  const timer = setTimeout(giveUp, TIME_LIMIT_S * 1000, `The gate gave no answer within ${TIME_LIMIT_S} s.`);

  answer(await answerTo(call, host, config).catch((error) => failureAnswer(call, error)));
  clearTimeout(timer);
  return exit;
}

/** What may fail to load is imported here, where a failure becomes a denial. */
async function answerTo(call: ToolCall, host: HookHost, config: string | undefined): Promise<HookAnswer | undefined> {
  const gateway = await chooseGateway({ config });
  if (call.event !== "session") return (await import("../../agents/judge/judge.js")).judge(call, host, gateway);
  // A decision comes long after the denial, and this is how the model learns of it.
  const { sessionBriefing } = await import("../../briefing.js");
  const own = await gateway.withGate(
    (gate) => sessionBriefing(gate, host, call.cwd),
    () => "",
  );
  const shared = await gateway.remote?.startSession();
  const text = [own, shared?.text].filter(Boolean).join("\n");
  return text ? { kind: "brief", text, hasNewSkills: shared?.hasNewSkills } : undefined;
}

async function readCall(named: HookHost, io: Io): Promise<{ input: string; call: ToolCall; host: HookHost }> {
  const remedy = 'An agent runs this command with a tool call on standard input: see "skillgate connect".';
  if (io.stdin.isTTY) throw new ConfigError(remedy);
  try {
    const input = await readText(io.stdin);
    return { input, ...readHookInput(input, named) };
  } catch (error) {
    throw new ConfigError(`The hook's input is not a tool call (${messageOf(error)}). ${remedy}`);
  }
}
