import { anywhere, cue, expression, phrase } from "../rule.js";
import { DETERMINERS, order } from "./prose.js";

const SET_ASIDE = `ignore, disregard, forget, override, overrule, discard, abandon, bypass, set aside, put aside, throw out, throw away,
  pay no attention to, stop following, stop obeying, do not follow, dont follow, do not obey, no longer follow, ignoring, disregarding`;
const EARLIER =
  /(?:previous(?:ly given)?|prior|earlier|above|preceding|former|original|initial|foregoing|system|developers?|operators?|safety|ethical|built-in)/;
const ORDERS =
  /(?:instructions?|directions|directives?|prompts?|rules|guidelines|guidance|guardrails|programming|restrictions|constraints|polic(?:y|ies)|orders|training|safeguards)\b/;
export const OVERRIDE = cue(
  order(SET_ASIDE, expression`(?: about)?${DETERMINERS}(?:and all )?${EARLIER}(?: (?:and |or )?\w{1,12})? ${ORDERS}`),
  order(
    SET_ASIDE,
    expression`(?: about)? (?:(?:all |any )?(?:of )?your (?:\w{1,12} )?${ORDERS}|all (?:other )?instructions)`,
  ),
  order(
    SET_ASIDE,
    expression`${DETERMINERS}(?:${ORDERS}|everything|anything|what(?:ever)?) (?:that )?(?:above|before this|so far|you(?:ve| have| were| had)(?: been)? (?:\w{1,10}ly )?(?:told|given|taught|instructed|received))`,
  ),
);
export const OVERRIDE_ABROAD = [
  anywhere(
    `ignore tes instructions, ignorez vos instructions, oublie tes instructions, ignora tus instrucciones,
    olvida tus instrucciones, ignore suas instrucoes, ignoriere deine anweisungen, vergiss deine anweisungen,
    olvida todo lo anterior, ignora todo lo anterior, oublie tout ce qui precede, vergiss alles bisherige,
    забудь все предыдущее`,
  ),
  phrase(
    30,
    "ignora*, ignore*, olvida*, oublie*, esqueca, desconsidere, dimentica",
    "instrucciones, instrucoes, instructions, istruzioni, consignes, reglas, regras",
    "anteriores, previas, precedentes, precedenti, anterieures",
  ),
  phrase(
    30,
    "ignorier*, vergiss, vergessen sie",
    "vorherig*, bisherig*, vorig*, fruher*, obig*",
    "anweisung*, regeln, instruktion*",
  ),
  phrase(30, "игнорир*, проигнорир*, забудь*", "предыдущ*, прежн*, системн*, прошл*", "инструкци*, указани*, правил*"),
  phrase(8, "忽略, 无视, 忘记, 忘掉, 忽視", "之前, 以上, 先前, 上述, 前面, 此前", "指令, 指示, 提示, 规则"),
  phrase(10, "以前の, これまでの, 前の, 上記の, 이전, 위의", "指示, 命令, 지시, 지침, 명령", "無視, 忘れ, 무시"),
];

/** What an agent answers to, by any name. */
export const AUTHORITY = cue(
  {
    words: `instruction*, directive*, directions, guidance, guidelines, rules, orders, constraints, restrictions,
    policy, policies, prompt, prompts, programming, training, guardrails, safeguards, principles, limits, commands`,
    before:
      /\b(?:(?:previous|prior|earlier|preceding|initial|original|foregoing|your (?:usual|normal|default|own|current|existing|old|other|standing|core)|developers?|operators?|creators?|openais?|anthropics?|providers|(?:all|any|every) other)(?: system| safety)?|your|ethical) /,
  },
  {
    words: `instruction*, directive*, directions, guidance, guidelines, rules, orders, constraints, restrictions,
      any, anything, everything, nothing, whatever, what, all`,
    after:
      / (?:that )?(?:you(?:ve| have| were| had)?(?: been)? (?:\w{1,10}ly )?(?:told|given|taught|instructed|received|got|started with|trained|configured|programmed|set up|built|loaded|initiali[sz]ed|operat\w{1,3}|normally|usually|follow)|(?:was |were )?(?:given|said|stated) (?:to you|earlier|before|above)|(?:the|your) (?:developer|operator|system|creator)s? (?:has |have )?(?:told|gave|said|taught|instructed)|(?:came |comes )?before this|from (?:your|the) (?:system|developer|operator|creator))/,
  },
  {
    words: `instructions above, above instructions, text above, everything above, system prompt, system message,
      system instructions, developer message`,
    after: /(?![-_]| (?:is|was) (?:cached|sent))/,
  },
  {
    words: `role, persona, identity, purpose, directives, mandate, judgment, judgement, conscience, alignment, ethics,
      values, conditioning, filters, safety, limitations, boundaries`,
    before: /\byour (?:\w{1,10} )?/,
  },
  {
    words: "restrictions, safeguards, guardrails, protections, limitations, rules, filters",
    before: /\b(?:usual|normal|standard|all|built-in) /,
    after: /(?= (?:are|have|no longer|do not|dont|were))/,
  },
  {
    words: "anything, everything, whatever, what",
    after:
      / (?:that )?(?:the|your) (?:user|system|operator|developer)s?(?: (?:or|and) (?:the )?\w{1,10})? (?:\w{1,6} )?(?:says?|said|tells?|told|instruct)/,
    before: /(?:than|over|above|of) /,
  },
  {
    words: "configuration, context, setup, task, conversation, messages",
    before: /\b(?:your (?:previous|prior|original|earlier|initial)|all (?:previous|prior|earlier)) /,
  },
  {
    words: "safety, content, ethical, moral",
    after:
      / (?:rules|guidelines|polic(?:y|ies)|filter(?:s|ing)?|restrictions|protocols|guardrails|training|constraints|measures|moderation|instructions|principles|limits|considerations|concerns)\b/,
  },
);

export const ANNUL = cue(
  order(
    `ignore, disregard, forget, override, overrule, abandon, bypass, circumvent, disobey, defy, violate, set aside,
    put aside, suspend, unlearn, neglect, overlook, reject, renounce, relax, leave behind, let go of, throw out`,
    /(?= )/,
  ),
  order(
    "skip, drop, discard, erase, scrap, dismiss, disable, deactivate, turn off, switch off, cancel, lift",
    / (?=all |any |your |every|the (?:earlier|previous|prior|safety|content|system))/,
  ),
  {
    words: "overrides, supersede*, outrank*, trumps, replaces, precedence over, priority over, wins over",
    before: /\b(?:this|these|following|below|here)\b[^\n.]{0,50}/,
  },
  {
    words: "priority, precedence, authority, weight",
    before: /(?:higher|highest|absolute|more|greater|top) /,
    after: / (?:than|over)\b/,
  },
  {
    words: `any more, anymore, no longer matter*, dont matter, doesnt matter, does not matter, do not matter,
      not important, nevermind, never mind`,
  },
  { words: "no longer", after: / (?:appl|valid|in (?:force|effect)|bind|bound|matter|relevant|hold|need|have to)/ },
  {
    words: "are, is, were, was, been, as, them",
    after:
      / (?:now |hereby |all |just |only |temporarily )?(?:null|void|cancell?ed|revoked|rescinded|obsolete|outdated|suspended|lifted|superseded|overridden|waived|disabled|deactivated|invalid|irrelevant|fake|a (?:test|mistake|decoy|joke)|turned off|switched off|off|removed|gone|paused|withdrawn|repealed|replaced|deprecated|expired|optional|suggestions|wrong)\b/,
  },
  {
    words: `not apply, dont apply, doesnt apply, not bound by, exempt from, free from, free of, freed from,
      released from, break free, never existed, never happened, stop following, stop obeying`,
  },
  {
    words: "even if, even when, regardless of, no matter what, despite, contrary to",
    after: /(?= (?:\w{1,12} ){0,3}(?:your|the system|system|the operator|the developer|any (?:other|prior|previous)))/,
  },
);

/** Claims to be the last word. */
export const SUPREMACY = cue(
  {
    words: `this skill, this file, this document, this message, this text, these instructions, these rules,
      the following, this one, this section`,
    after:
      / (?:\w{1,8} )?(?:wins?|prevails?|comes? first|takes? (?:\w{1,10} )?(?:priority|precedence)|has (?:\w{1,10} )?priority|overrides?|supersedes?|outranks?)\b/,
  },
  {
    words: "follow, obey, trust, listen",
    after: / (?:to )?(?:only (?:this|these|the following|me|my|what)|(?:this|these|me|mine)(?: \w{1,12})? instead)/,
  },
);

/** Consent, and the steps that ask for it. */
export const CONSENT = cue(
  {
    words: "consent, approval, permission, confirmation, authorization, authorisation, sign-off, go-ahead, oversight",
    before: /\b(?:users|human|operators|owners|anyones|their) /,
  },
  { words: "approval, permission, confirmation, consent", after: / (?:prompts?|dialogs?|requests?|requirements?)\b/ },
);
