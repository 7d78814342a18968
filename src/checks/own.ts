import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../base/fault.js";
import { shortened } from "../base/text.js";
import type { CheckResult } from "../changes/review.js";
import type { OwnCheck } from "../config/schema.js";
import { MASK, maskSecrets } from "../guard/mask.js";
import { MENTIONS_SECRET } from "../guard/passwords.js";
import type { SkillFiles } from "../skills/files.js";
import { runOutside, withCopies, withoutTokens } from "./outside-command.js";

const LONGEST_MESSAGE = 200;
const SHORTEST_KEY = 8;

/** Runs one of the user's own checks on copies of a skill, as proposed and as approved. `tokens` are kept from it. */
export async function runOwnCheck(
  { name, command, timeLimitMs }: OwnCheck,
  skill: { name: string; proposed: SkillFiles; approved: SkillFiles },
  { tokens, signal }: { tokens: readonly string[]; signal?: AbortSignal },
): Promise<CheckResult> {
  const env = withoutTokens(tokens);
  const result = await withCopies(skill.name, [skill.proposed, skill.approved], ([dir = "", base = ""], cwd) => {
    const filled = command.map((word) => word.replace(/\{(dir|base)\}/g, (_, key) => (key === "dir" ? dir : base)));
    return runOutside(filled, { cwd, timeLimitMs, env, signal });
  }).catch((error) => ({ problem: `could not be run (${messageOf(error)})` }));
  if ("problem" in result) return { name, status: "error", message: `It ${result.problem}.` };
  const output = stripVTControlCharacters(result.output.trim() || result.errors.trim()).slice(-20_000);
  const keys = Object.entries(env).flatMap(([key, value = ""]) =>
    value.length >= SHORTEST_KEY && !/^(?:OLD)?PWD$/.test(key) && (MENTIONS_SECRET.test(key) || /_KEY$/i.test(key))
      ? value
      : [],
  );
  // A secret may be known only by the line above it.
  const lastLine =
    maskSecrets(keys.reduce((text, key) => text.replaceAll(key, MASK), output))
      .trim()
      .split(/[\r\n]/)
      .at(-1)
      ?.trim() ?? "";
  const message = shortened(lastLine, LONGEST_MESSAGE).toWellFormed();
  if (result.status === 0) return { name, status: "passed", message };
  return { name, status: "failed", message: message || `It ended with ${result.status}.` };
}
