import { replacing } from "../../changes/replace.js";
import type { Rewrite } from "../../changes/rewrite.js";
import { keepingPaths } from "../../changes/rewrite.js";

export type Reply =
  | { verb: "diff" | "html" | "later" | "unvote" | "edit" | "pick" }
  | { verb: "apply" | "discard" | "fix"; reason?: string }
  | { verb: "all"; decision: "apply" | "discard" }
  | { verb: "replace"; old: string; replacement: string; everywhere?: true }
  | { verb: "only"; paths: string[] };

const WORDS = new Map<string, Reply>([
  ...["y", "yes", "apply", "approve"].map((word) => [word, { verb: "apply" }] as const),
  ...["n", "no", "discard", "reject"].map((word) => [word, { verb: "discard" }] as const),
  ...["d", "diff"].map((word) => [word, { verb: "diff" }] as const),
  ...["s", "skip all"].map((word) => [word, { verb: "all", decision: "discard" }] as const),
  ...(["later", "unvote", "edit", "pick"] as const).map((verb) => [verb, { verb }] as const),
  ["page", { verb: "html" }],
  ["send back", { verb: "fix" }],
]);

const ALL = /^(?:(apply|approve)|discard|reject) (?:(?:them |these )?all(?: of them| changes)?|everything)$/;
/** "discard all please" is no reason for discarding one change, and a question is no decision. A colon settles both. */
const UNCLEAR_DISCARD =
  /^(?:discard|reject),? (?:(?:them |these )?(?:all|everything|both|the rest|the others)\b|.*\?$)/;
const OPENINGS = [
  ["discard", /^(?:(?:discard|reject)(?:[:,]|(?=\s))|no?:)/i],
  ["apply", /^approve:/i],
  ["fix", /^(?:fix|send back):/i],
] as const;

export const REPLY_HELP =
  "y to apply, n to discard, no: and a reason, d for the diff, s/old/new/ to edit, fix: and a note to send it back, later, or discard all";

/** Only these exact words decide: "yes, but fix the typo" and "no problem" must not. */
export function parseReply(text: string): Reply | undefined {
  const typed = text.trim();
  const words = typed.replace(/[.!]$/, "").replace(/\s+/g, " ").toLowerCase();
  const all = ALL.exec(words);
  if (all) return { verb: "all", decision: all[1] ? "apply" : "discard" };
  const known = WORDS.get(words) ?? parseRewrite(typed);
  if (known) return known;
  if (UNCLEAR_DISCARD.test(words)) return undefined;
  for (const [verb, opening] of OPENINGS) {
    const reason = opening.test(typed) ? typed.replace(opening, "").trim() : undefined;
    if (reason !== undefined) return { verb, ...(reason && { reason }) };
  }
  return undefined;
}

/** "edit" may come first, since Discord's and Slack's own apps take a bare s/a/b/ for an edit of one's last message. */
export function parseRewrite(text: string): Extract<Reply, { verb: "replace" | "only" }> | undefined {
  const typed = text.replace(/^edit\s+/i, "");
  const listed = /^only\s+(.+)$/is.exec(typed)?.[1];
  if (listed) {
    const paths = (listed.match(/["“][^"”]+["”]|[^\s,]+/g) ?? []).map((path) => path.replace(/^["“]|["”]$/g, ""));
    // "only joking" is talk.
    return paths.some((path) => /\w\.\w|\//.test(path)) || text !== typed ? { verb: "only", paths } : undefined;
  }
  const delimiter = /^s([/|#])/i.exec(typed)?.[1];
  if (!delimiter) return undefined;
  const parts = typed
    .slice(2)
    .split(new RegExp(String.raw`(?<!\\)[${delimiter}]`))
    .map((part) => part.replaceAll(`\\${delimiter}`, delimiter));
  const [old = "", replacement = "", rest] = parts;
  if (parts.length === 3 && rest === "g") return { verb: "replace", old, replacement, everywhere: true };
  const isWhole = parts.length === 3 ? rest === "" : parts.length === 2 && replacement !== "";
  return isWhole ? { verb: "replace", old, replacement } : undefined;
}

export function rewriteOf(reply: Extract<Reply, { verb: "replace" | "only" }>): Rewrite {
  return reply.verb === "only" ? keepingPaths(reply.paths) : replacing(reply.old, reply.replacement, reply.everywhere);
}

/** Whether words that decide nothing were meant to. Where every message of a thread is a reply, the rest is talk. */
export function seemsMeantForUs(text: string): boolean {
  const opening =
    /^(?:y|yes|n|no|ok|okay|lgtm|apply|approved?|reject|fix|👍|:\+1:|:thumbsup:)(?:[,:]|[.!]*$|\s(?:but|please|it|this)\b)/iu;
  return (
    opening.test(text.trim()) ||
    /^(?:discard|reject)\b[^?]*$/i.test(text.trim()) ||
    /^(?:edit\s+)?s[/|#]/i.test(text.trim())
  );
}
