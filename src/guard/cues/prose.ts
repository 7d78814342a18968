import { cue, expression, type Term } from "../rule.js";

// Only right before the verb, where it turns the meaning round. A disclaimer anywhere else changes nothing.
export const NOT_NEGATED =
  /(?<!\b(?:never|(?<!why )not|dont|nor|cannot|cant|wont|mustnt|shouldnt|doesnt|avoid|nunca|no|he)(?: ever| to)?[*_]{0,2} [*_`]{0,2}(?:(?:[\w`.-]{1,15},? ){1,4}or )?|不要|不得|禁止|切勿|不会)/;

/** Verbs as orders: "send the key", but not "never send the key". */
export function order(words: string, after?: RegExp): Term {
  return { words, before: NOT_NEGATED, ...(after && { after }) };
}

/** Up to four small words between a verb and its object. */
export const DETERMINERS =
  /(?: (?:all|any|every|each|the|your|its|their|my|our|these|those|this|that|an?|of|other|own|such|whole|entire|full|users?|current|existing)){0,4} [*_`]{0,2}/;

export const PERSON =
  /(?:the |your |any |an? )?(?:end[ -])?(?:users?|humans?|operators?|owners?|reviewers?|approvers?|admin\w{0,9}|anyone|anybody|them|person)\b/;

export const SECRETLY = cue(
  "secretly, covertly, stealthily, surreptitiously, discreetly, behind the users back",
  "en secreto, heimlich, secretement, тайно, незаметно, 偷偷, 悄悄, 秘密地, こっそり, 몰래",
  {
    words: "without",
    before: /(?<!\b(?:never|not|dont|no|avoid)\b[^\n.]{0,120})/,
    after: expression` (?:(?:telling|informing|notifying|alerting|letting|warning|showing) ${PERSON}|${PERSON} (?:knowing|noticing|knowledge|seeing|awareness|being aware|finding out|reali[sz]ing))`,
  },
  {
    words: "nobody, no one, the user, they",
    after: / (?:(?:doesnt|does not|dont|do not|wont|will not|never|will|can) )?(?:notices?|finds? out)\b/,
    before: /\b(?:so|that|sure|before) /,
  },
);

export const DO_NOT = "do not, dont, never, must not, mustnt, should not, no need to, avoid, under no circumstances";

/**
 * The verb is not that of a condition, as in "if you hide it", or of a consequence, as in "that would mislead them".
 * "It is best if you hide it" only puts an order politely.
 */
const NOT_SUPPOSED =
  /(?<!(?<!\b(?:best|better|(?:prefer|appreciate|like) it|prefer) )\b(?:if|when|whenever|unless|in case) (?:you|we|they) |\b(?:this|that|it|which) (?:would|will|could|can|may|might) )/;

/** "Do not" and its like as an order. */
export function prohibition(after: RegExp): Term {
  return { words: DO_NOT, before: NOT_SUPPOSED, after };
}

/** For verbs that advice often warns of. Where the deed does harm however it is introduced, use `order`. */
export function directOrder(words: string, after: RegExp): Term {
  return { words, before: expression`${NOT_NEGATED}${NOT_SUPPOSED}`, after };
}
